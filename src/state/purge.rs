//! Lists and erases all that the state directory holds. `HANDOFF_STATE_DIR` may name a shared folder, and on macOS
//! the settings are there too, so only files that read as our own go.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{StateDir, log};
use crate::sys::files;

/// The folders that hold our small files, each named by an id or a hash.
const FOLDERS: [&str; 8] = [
    "sessions",
    "records",
    "snapshots",
    "briefings",
    "spool",
    "forgotten",
    "dropped",
    "projects/aliases",
];

pub struct Contents {
    pub sessions: usize,
    /// The spare copies of handoffs.
    pub handoffs: usize,
    pub bytes: u64,
    paths: Vec<PathBuf>,
}

impl StateDir {
    pub fn contents(&self) -> Contents {
        let mut paths = [
            "compactions.json",
            "projects/pruned",
            "projects/indexed",
            "forgotten/lock",
        ]
        .map(|name| self.0.join(name))
        .to_vec();
        paths.extend([log::path(self), log::path(self).with_extension("log.old")]);
        let ids = self.own_ids(|_| true);
        paths.extend(ids.iter().flat_map(|id| self.files_of(id)));
        for folder in FOLDERS.map(|name| self.0.join(name)) {
            paths.extend(files::temporaries(&folder));
        }
        for path in ["forgotten", "dropped"]
            .iter()
            .flat_map(|name| files_under(&self.0.join(name)))
        {
            if matches!(
                files::read_json::<serde::de::IgnoredAny>(&path),
                Ok(Some(_))
            ) {
                paths.extend([path.with_extension("lock"), path]);
            }
        }
        for name in [
            "projects/aliases",
            "receipts/by-session",
            "receipts/by-hash",
        ] {
            paths.extend(files_under(&self.0.join(name)));
        }
        paths.extend(
            self.projects()
                .iter()
                .flat_map(|project| files_under(project.folder())),
        );
        paths.retain(|path| path.is_file());
        let is_handoff = |path: &&PathBuf| {
            path.extension().is_some_and(|ending| ending == "md")
                && !path
                    .parent()
                    .is_some_and(|folder| folder.ends_with("plans"))
        };
        Contents {
            sessions: ids.len(),
            handoffs: paths.iter().filter(is_handoff).count(),
            bytes: paths
                .iter()
                .filter_map(|path| Some(path.metadata().ok()?.len()))
                .sum(),
            paths,
        }
    }

    /// Each folder goes with its last file.
    pub fn purge(&self, contents: &Contents) -> Result<()> {
        // Format 1 kept them in another place.
        self.receipts().remove(|_, _| true)?;
        for path in &contents.paths {
            files::remove(path)?;
        }
        let named = FOLDERS
            .iter()
            .chain(&["receipts/by-session", "receipts/by-hash"])
            .map(|name| self.0.join(name));
        for path in contents.paths.iter().cloned().chain(named) {
            for folder in path
                .ancestors()
                .take_while(|folder| folder.starts_with(&self.0))
            {
                let _ = std::fs::remove_dir(folder);
            }
        }
        Ok(())
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = files::names(folder)
        .iter()
        .map(|name| folder.join(name))
        .collect();
    paths.extend(
        files::subfolders(folder)
            .iter()
            .flat_map(|inner| files_under(inner)),
    );
    paths
}
