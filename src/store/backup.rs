//! Copies of this user's handoffs in their state directory, laid out like the store. `git clean -fdx` and
//! removing a worktree both delete ignored files, and the store is then read from these.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Store, StoredHandoff};
use crate::sys::files;

impl Store {
    /// Copies a handoff with its plan. Stored files never change, so a copy is made only once.
    pub fn back_up(&self, entry: &StoredHandoff) -> Result<()> {
        if self.is_backup(entry) {
            return Ok(());
        }
        let path = self.backup_path(entry);
        if !path.exists() {
            files::write(&path, &*entry.text)?;
        }
        let plan_path = plan_beside(&path);
        if !plan_path.exists()
            && let Some(plan) = self.plan(entry)
        {
            files::write(&plan_path, plan)?;
        }
        Ok(())
    }

    /// Whether this is a copy, read because the project's own file is gone.
    pub fn is_backup(&self, entry: &StoredHandoff) -> bool {
        entry.path.starts_with(self.backup_folder())
    }

    /// Every copy of a handoff and of its plan that there is, archived or not.
    pub fn backups_of(&self, entry: &StoredHandoff) -> Vec<PathBuf> {
        let mut folders = vec![self.backup_folder()];
        folders.extend(files::subfolders(&self.backup_folder().join("archive")));
        let mut paths = Vec::new();
        for folder in folders {
            let path = folder.join(format!("{}.md", entry.id()));
            paths.extend([plan_beside(&path), path]);
        }
        paths.retain(|path| path.exists());
        paths
    }

    /// Where the copy of a handoff belongs.
    pub fn backup_path(&self, entry: &StoredHandoff) -> PathBuf {
        let mut folder = self.backup_folder();
        if entry.archived
            && let Some(month) = entry.path.parent().and_then(Path::file_name)
        {
            folder = folder.join("archive").join(month);
        }
        folder.join(format!("{}.md", entry.id()))
    }
}

/// Where the plan of the handoff at `path` goes.
pub fn plan_beside(path: &Path) -> PathBuf {
    path.with_file_name("plans")
        .join(path.file_name().unwrap_or_default())
}
