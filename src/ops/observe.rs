//! Measures the files and commits that a handoff speaks of, when it is saved and when it is read.

use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::workspace::Workspace;
use crate::document::drift::{self, Drift, Observed};
use crate::document::{Body, FileStamp, Section, fields};
use crate::snapshot::History;
use crate::store::{StoredHandoff, root_copy};
use crate::sys::files;
use crate::text::hash;

/// A larger State file is stamped with its size alone.
const STATE_BYTES: u64 = 32 << 20;
/// Reading stops here, and the other changed files count by size and time.
const TREE_BYTES: u64 = 64 << 20;

/// The files that differ from a commit.
pub struct WorkTreeStamp {
    pub hash: String,
    pub last_change: Option<Timestamp>,
}

impl Workspace {
    /// Stamps each State row that names something in the project. Returns the files that are not there.
    pub fn stamp_state(&self, body: &mut Body, started_in: &Path) -> Vec<String> {
        let mut missing = Vec::new();
        for row in body.sections.get_mut(&Section::State).into_iter().flatten() {
            let named = fields::path(&row.text);
            // Stored paths start at the top of the checkout, so that they hold in any clone or worktree.
            let found = [self.project.root.join(&named), started_in.join(&named)]
                .into_iter()
                .find(|path| !named.is_empty() && self.project.contains(path));
            row.stamp.file = found.as_deref().map(measure);
            if let Some(name) = found.map(|path| self.project.name(&path)).filter(|name| {
                !name.is_empty() && *name != named.trim_end_matches('/') && !named.starts_with("./")
            }) {
                row.text = row.text.replacen(named.trim_end_matches('/'), &name, 1);
            }
            missing.extend(
                (row.stamp.file.is_none()
                    && fields::is_path(&named)
                    && !Path::new(&named).is_absolute())
                .then_some(named),
            );
        }
        missing
    }

    pub fn tree(&self, base: Option<&str>) -> Option<WorkTreeStamp> {
        self.project.git_dir.as_ref()?;
        let store: Vec<PathBuf> = self
            .settings
            .dir
            .iter()
            .filter(|dir| dir.file_name().is_some())
            .map(|dir| self.project.root.join(dir))
            .collect();
        let (mut listing, mut last_change, mut budget) = (String::new(), None, TREE_BYTES);
        for name in self.git.paths_changed_from(base).ok()? {
            let path = self.project.root.join(&name);
            if name.starts_with(root_copy::NAME)
                || name.starts_with(".handoff")
                || store.iter().any(|folder| path.starts_with(folder))
            {
                continue;
            }
            let (size, modified) = (
                path.symlink_metadata().map(|metadata| metadata.len()).ok(),
                files::modified(&path),
            );
            let fits = size
                .and_then(|size| budget.checked_sub(size))
                .filter(|_| !path.is_symlink());
            budget = fits.unwrap_or(budget);
            let content = fits
                .and_then(|_| files::read(&path, TREE_BYTES).ok()?)
                .map_or_else(|| format!("{size:?} {modified:?}"), hash);
            listing += &format!("{name}\0{content}\0");
            last_change = last_change.max(modified);
        }
        Some(WorkTreeStamp {
            hash: hash(listing),
            last_change,
        })
    }

    pub fn drift(&self, entry: &StoredHandoff) -> Vec<Drift> {
        let (meta, body) = (&entry.handoff.meta, &entry.handoff.body);
        let mut now = Observed {
            branch: self.branch(),
            edited: entry.edited,
            ..Observed::default()
        };
        let later = self.store.since(
            meta.id
                .get(..10)
                .filter(|_| entry.is_native())
                .unwrap_or(""),
        );
        now.superseded_by = later
            .children(&meta.id)
            .map(|child| child.id().to_owned())
            .collect();
        if let Some(saved) = meta
            .head
            .as_ref()
            .filter(|_| self.project.git_dir.is_some())
        {
            now.history = self
                .git
                .history(saved, &self.settings.secrets)
                .unwrap_or(History::NoAnswer);
        }
        if meta.tree.is_some() && !body.rows(Section::Evidence).is_empty() {
            now.tree_changed =
                Some(self.tree(meta.head.as_deref()).map(|tree| tree.hash) != meta.tree);
        }
        for named in body
            .rows(Section::State)
            .iter()
            .take(50)
            .map(|row| fields::path(&row.text))
        {
            let path = self.project.root.join(&named);
            // A handoff from elsewhere learns nothing about files outside the project, not even that they exist.
            if self.project.contains(&path) {
                now.files.insert(named, Some(measure(&path)));
            } else if !path.exists()
                && path.starts_with(&self.project.root)
                && !named.contains("..")
            {
                now.files.insert(named, None);
            }
        }
        drift::report(&entry.handoff, &now)
    }
}

fn measure(path: &Path) -> FileStamp {
    let Ok(file) = files::open(path) else {
        return FileStamp::default();
    };
    let size = file.metadata().map(|metadata| metadata.len()).ok();
    let mut bytes = Vec::new();
    if size > Some(STATE_BYTES) || file.take(STATE_BYTES).read_to_end(&mut bytes).is_err() {
        return FileStamp {
            bytes: size,
            ..FileStamp::default()
        };
    }
    let lines = memchr::memchr_iter(b'\n', &bytes).count()
        + usize::from(bytes.last().is_some_and(|last| *last != b'\n'));
    FileStamp {
        lines: Some(lines as u64),
        bytes: size,
        hash: Some(hash(&bytes)),
    }
}
