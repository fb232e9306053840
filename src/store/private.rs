//! The subfolders of `.handoff/` that git never sees: receipts, drafts, snapshots and locks.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::add::write_new;
use super::{FOLDER, Store};
use crate::sys::files;

impl Store {
    /// A subfolder of a checkout's `.handoff/`, which is made to ignore itself first.
    pub fn private(&self, checkout: &Path, name: &str) -> Result<PathBuf> {
        let top = checkout.join(FOLDER);
        let folder = top.join(name);
        ensure!(
            files::has_no_link(checkout, &folder),
            "{} is or holds a link, which could lead anywhere; remove the link",
            top.display()
        );
        hide_from_git(&top)?;
        // A team may track `.handoff/` by rewriting its .gitignore; the subfolders stay private all the same.
        hide_from_git(&folder)?;
        Ok(folder)
    }

    /// The first of this project's private folders of that name that can be made.
    pub fn any_private(&self, name: &str) -> Result<PathBuf> {
        self.private(&self.project.main, name)
            .or_else(|_| self.private(&self.project.root, name))
    }

    /// Where a file of `.handoff/` may be.
    pub fn private_paths(&self, name: &str) -> Vec<PathBuf> {
        self.checkouts()
            .into_iter()
            .map(|checkout| checkout.join(FOLDER).join(name))
            .filter(|path| self.is_safe(path))
            .collect()
    }
}

fn hide_from_git(folder: &Path) -> Result<()> {
    let file = folder.join(".gitignore");
    if file.symlink_metadata().is_ok() {
        return Ok(());
    }
    match write_new(&file, "*\n") {
        // Another save wrote it first.
        Err(_) if file.exists() => Ok(()),
        written => written,
    }
}
