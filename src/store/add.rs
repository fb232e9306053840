//! Adds a handoff to the store. No file is ever replaced.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{FOLDER, Store};
use crate::sys::files::{self, WriteOptions};

/// Where a save goes.
#[derive(PartialEq)]
pub struct Destination {
    /// The checkout whose `.handoff/` is made ready for it.
    checkout: PathBuf,
    folder: PathBuf,
}

impl Store {
    /// Where to try saving, best first. A folder that git tracks belongs to this checkout's branch; one that
    /// it ignores would go with the worktree, so it is kept in the main one.
    pub fn destinations(&self, is_ignored: impl Fn(&Path) -> bool) -> Vec<Destination> {
        let (root, main) = (&self.project.root, &self.project.main);
        let configured = match &self.dir {
            Some(dir) if root != main && is_ignored(&dir.join("x.md")) => Some(main.join(dir)),
            Some(dir) => Some(root.join(dir)),
            None => None,
        };
        let mut destinations = Vec::new();
        for checkout in [main, root] {
            destinations.push(Destination {
                checkout: checkout.clone(),
                folder: configured.clone().unwrap_or_else(|| checkout.join(FOLDER)),
            });
        }
        destinations.push(Destination {
            checkout: root.clone(),
            folder: root.join(FOLDER),
        });
        destinations.dedup();
        destinations
    }

    pub fn add(&self, destination: &Destination, id: &str, text: &str) -> Result<PathBuf> {
        let Destination { checkout, folder } = destination;
        self.private(checkout, "receipts")?;
        ensure!(
            self.is_safe(folder),
            "{} is a link, which could lead anywhere; remove it, or set `dir`",
            folder.display()
        );
        let path = folder.join(format!("{id}.md"));
        files::sweep(folder);
        write_new(&path, text)?;
        Ok(path)
    }
}

/// Writes a file that must not exist yet.
pub fn write_new(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let options = WriteOptions {
        only_if_absent: true,
        ..WriteOptions::default()
    };
    options.write(path, bytes)
}
