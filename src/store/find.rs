//! Finds the handoffs of a project: ours, the archive, and other tools' in their usual places.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::entry::is_archived;
use super::root_copy::{self, CopySource};
use super::{Catalog, Skipped, Store, StoredHandoff};
use crate::document::dialect;
use crate::host::Host;
use crate::sys::files;

/// How many handoffs are read where time is short.
const LATEST: usize = 50;

impl Store {
    pub fn everything(&self) -> Catalog {
        self.catalog_of([self.own_paths(|_| true), self.foreign_paths()].concat())
    }

    /// The latest of our handoffs whose names, which start with their time, sort at or after `start`.
    pub fn since(&self, start: &str) -> Catalog {
        let mut paths = self.paths_since(start);
        paths.sort_by_cached_key(|path| std::cmp::Reverse(path.file_name().map(OsStr::to_owned)));
        paths.truncate(LATEST);
        self.catalog_of(paths)
    }

    /// The ids of the handoffs that continue this one.
    pub fn successors(&self, entry: &StoredHandoff) -> Vec<String> {
        let day = entry.id().get(..10).filter(|_| entry.is_native());
        let mut paths = self.paths_since(day.unwrap_or(""));
        // Only a file that names it is worth parsing.
        let id = memchr::memmem::Finder::new(entry.id());
        paths.retain(|path| matches!(files::read(path, files::HANDOFF_BYTES), Ok(Some(bytes)) if id.find(&bytes).is_some()));
        let later = self.catalog_of(paths);
        later
            .children(entry.id())
            .map(|child| child.id().to_owned())
            .collect()
    }

    fn paths_since(&self, start: &str) -> Vec<PathBuf> {
        let mut paths = self.own_paths(|name| name >= start && is_dated(name));
        paths.retain(|path| !is_archived(path));
        paths
    }

    /// Looks in the store, then its archive, then among the copies.
    pub fn by_id(&self, id: &str) -> Option<StoredHandoff> {
        self.read(&self.path_of(id)?).ok()
    }

    pub(super) fn path_of(&self, id: &str) -> Option<PathBuf> {
        let name = format!("{}.md", dialect::id_stem(id));
        let mut paths = self
            .folders_and_archives()
            .into_iter()
            .map(|folder| folder.join(&name));
        paths.find(|path| path.is_file() && self.is_safe(path))
    }

    /// Another file of the same name, for one that is damaged.
    pub(super) fn read_copy_of(&self, path: &Path) -> Option<StoredHandoff> {
        let name = path.file_name()?;
        let folders = self.folders_and_archives().into_iter();
        let mut copies = folders
            .map(|folder| folder.join(name))
            .filter(|copy| copy != path && self.is_safe(copy));
        copies.find_map(|copy| self.read(&copy).ok())
    }

    /// The files in our own folders. Of several with one name only the first counts, so a copy never hides
    /// that its original was edited.
    fn own_paths(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        let folders = self.folders_and_archives();
        let mut paths: Vec<PathBuf> = folders
            .iter()
            .flat_map(|folder| self.files_in(folder, &is_wanted))
            .collect();
        let mut names = HashSet::new();
        paths.retain(|path| names.insert(path.file_name().map(OsStr::to_owned)));
        paths
    }

    /// The files in other tools' folders, and at the top of the checkout.
    fn foreign_paths(&self) -> Vec<PathBuf> {
        let folders = self.foreign_folders();
        let mut paths: Vec<PathBuf> = folders
            .iter()
            .flat_map(|folder| self.files_in(folder, |_| true))
            .collect();
        paths.extend(markdown_in(&self.project.root, |name| {
            dialect::ROOT_NAMES
                .iter()
                .any(|root| name.eq_ignore_ascii_case(root))
        }));
        // What `handoff continue` wrote is a session's briefing, and no handoff.
        let copy = self.project.root.join(root_copy::NAME);
        if let Some(CopySource::Session { .. }) = root_copy::source_at(&copy) {
            paths.retain(|path| *path != copy);
        }
        paths
    }

    fn folders_and_archives(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for folder in self.folders() {
            let archives = files::subfolders(&folder.join("archive"));
            folders.push(folder);
            folders.extend(archives);
        }
        folders
    }

    fn files_in(&self, folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
        if !self.is_safe(folder) {
            return Vec::new();
        }
        // A `dir` of "." must not turn every Markdown file at the top into a handoff.
        let is_top = folder == self.project.root;
        markdown_in(folder, |name| {
            is_wanted(name) && may_be_handoff(name) && (!is_top || is_dated(name))
        })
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
                Ok(entry) if self.is_for_project(&entry) => entries.push(entry),
                Ok(_) => {}
                Err(error) => match self.read_copy_of(&path) {
                    Some(copy) => {
                        let cause = format!("{error:#}; its copy is read instead");
                        skipped.push(Skipped { path, cause });
                        entries.push(copy);
                    }
                    None => skipped.push(Skipped {
                        path,
                        cause: format!("{error:#}"),
                    }),
                },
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
        if self.is_backup(entry) || (is_inside && !entry.path.iter().any(|part| part == "..")) {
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
        .filter(|name| is_wanted(name) && name.to_ascii_lowercase().ends_with(".md"))
        .map(|name| folder.join(name))
        .collect()
}
