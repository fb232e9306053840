//! Finds the handoffs of a project: ours, the archive, and other tools' in their usual places.

use std::path::{Path, PathBuf};

use super::{Catalog, Store, StoredHandoff};
use crate::document::dialect;
use crate::host::Host;
use crate::sys::files;

impl Store {
    pub fn everything(&self) -> Catalog {
        let mut folders = self.folders();
        for folder in self.folders() {
            folders.extend(files::subfolders(&folder.join("archive")));
        }
        folders.extend(self.foreign_folders());
        folders.retain(|folder| self.is_safe(folder));

        let mut paths = Vec::new();
        for folder in &folders {
            // A `dir` of "." must not turn every Markdown file at the top into a handoff.
            let is_top = *folder == self.project.root;
            paths.extend(markdown_in(folder, |name| {
                may_be_handoff(name) && (!is_top || is_dated(name))
            }));
        }
        paths.extend(markdown_in(&self.project.root, |name| {
            dialect::ROOT_NAMES
                .iter()
                .any(|root| name.eq_ignore_ascii_case(root))
        }));
        self.catalog_of(paths)
    }

    /// Our handoffs whose names, which start with their time, sort at or after `start`.
    pub fn since(&self, start: &str) -> Catalog {
        let mut paths = Vec::new();
        for folder in self.folders() {
            paths.extend(markdown_in(&folder, |name| name >= start && is_dated(name)));
        }
        self.catalog_of(paths)
    }

    pub fn by_id(&self, id: &str) -> Option<StoredHandoff> {
        let name = format!("{}.md", dialect::id_stem(id));
        self.folders()
            .iter()
            .find_map(|folder| Some(self.read(&folder.join(&name)).ok()?.0))
    }

    fn foreign_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        let in_hosts = Host::ALL.map(|host| format!("{}/handoffs", host.facts().project_folder));
        for name in dialect::FOLDERS
            .into_iter()
            .chain(in_hosts.iter().map(String::as_str))
        {
            let folder = self.project.root.join(name);
            if self.is_safe(&folder) {
                let subfolders = files::subfolders(&folder).into_iter();
                folders.extend(subfolders.filter(|subfolder| !subfolder.ends_with("plans")));
                folders.push(folder);
            }
        }
        folders
    }

    fn catalog_of(&self, paths: Vec<PathBuf>) -> Catalog {
        let mut entries = Vec::new();
        let mut skipped = Vec::new();
        for path in paths {
            match self.read(&path) {
                Ok((entry, _)) if self.is_for_project(&entry) => entries.push(entry),
                Ok(_) => {}
                Err(error) => skipped.push(format!("{error:#}")),
            }
        }
        Catalog::new(entries, skipped)
    }

    /// Whether a handoff is this project's. A `dir` outside the project may serve several.
    fn is_for_project(&self, entry: &StoredHandoff) -> bool {
        let is_inside = self
            .checkouts()
            .iter()
            .any(|checkout| entry.path.starts_with(checkout));
        if is_inside && !entry.path.iter().any(|part| part == "..") {
            return true;
        }
        let Some(worktree) = entry.handoff.meta.worktree.as_deref().map(Path::new) else {
            return true;
        };
        worktree == self.project.root || !worktree.exists() || self.project.is_sibling(worktree)
    }
}

fn may_be_handoff(name: &str) -> bool {
    !name.starts_with("PLAN_") && !name.eq_ignore_ascii_case("README.md")
}

/// Whether a file's name starts with a year, as ours do.
fn is_dated(name: &str) -> bool {
    name.starts_with("20")
}

fn markdown_in(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    files::names(folder)
        .into_iter()
        .filter(|name| name.to_ascii_lowercase().ends_with(".md") && is_wanted(name))
        .map(|name| folder.join(name))
        .collect()
}
