//! Locks between our own processes.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use fs4::{FileExt, TryLockError};

use super::folder::create_dir;
use super::read::{is_absent, open_with};

#[derive(Debug)]
pub struct Locked(PathBuf);

impl std::fmt::Display for Locked {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "another process holds the lock {}",
            self.0.display()
        )
    }
}

impl std::error::Error for Locked {}

/// Holds a lock until the file is dropped or the process dies.
pub fn lock(path: &Path, patience: Duration) -> Result<File> {
    let file = open_or_create(path).with_context(|| format!("cannot write {}", path.display()))?;
    let start = Instant::now();
    // Where locks are not supported at all, atomic writes still keep every file whole.
    while let Err(TryLockError::WouldBlock) = FileExt::try_lock(&file) {
        if start.elapsed() > patience {
            bail!(Locked(path.to_owned()));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(file)
}

fn open_or_create(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(false);
    match (open_with(&mut options, path), path.parent()) {
        (Err(error), Some(folder)) if is_absent(&error) => {
            create_dir(folder)?;
            open_with(&mut options, path)
        }
        (result, _) => result,
    }
}
