//! Writes that a `kill -9` cannot tear: a temporary file beside the target, then a rename.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::TempPath;

use super::folder::{create_dir, is_older, names};
use super::read::is_absent;

pub const TEMP_PREFIX: &str = ".handoff-tmp-";

/// How to put a file in place. A new file is private to the user unless given other permissions.
#[derive(Default)]
pub struct WriteOptions {
    pub only_if_absent: bool,
    /// A sync costs more than the whole of a hook.
    pub skip_sync: bool,
    pub permissions: Option<Permissions>,
}

impl WriteOptions {
    pub fn write(self, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.try_write(path, bytes.as_ref())
            .with_context(|| format!("cannot write {}", path.display()))
    }

    fn try_write(self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
        let create = || {
            tempfile::Builder::new()
                .prefix(TEMP_PREFIX)
                .tempfile_in(folder)
        };
        let mut temp = create().or_else(|_| create_dir(folder).and_then(|()| create()))?;
        temp.as_file_mut().write_all(bytes)?;
        if let Some(permissions) = self.permissions {
            temp.as_file().set_permissions(permissions)?;
        }
        if !self.skip_sync {
            sync(temp.as_file())?;
        }
        let mut temp = temp.into_temp_path();
        retry(|| {
            // This handle only names the file. `temp` removes it if every attempt fails.
            let mut attempt = TempPath::try_from_path(&*temp)?;
            attempt.disable_cleanup(true);
            if self.only_if_absent {
                place_if_absent(attempt, path)
            } else {
                Ok(attempt.persist(path)?)
            }
        })?;
        temp.disable_cleanup(true);
        Ok(())
    }
}

/// Not `sync_all`, which on macOS empties the whole drive's cache: that is slow, and network shares refuse it.
/// A volume that has no sync at all still takes the file.
#[cfg(unix)]
fn sync(file: &fs::File) -> io::Result<()> {
    use rustix::io::{Errno, retry_on_intr};
    const NO_SYNC: [Errno; 4] = [Errno::INVAL, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP];
    match retry_on_intr(|| rustix::fs::fsync(file)) {
        Err(error) if NO_SYNC.contains(&error) => Ok(()),
        result => Ok(result?),
    }
}

#[cfg(not(unix))]
fn sync(file: &fs::File) -> io::Result<()> {
    file.sync_all()
}

/// Some volumes have no exclusive rename. Some of those have no hard links either, and there a name is
/// looked at and then taken, which is safe enough for names that hold a random part.
fn place_if_absent(temp: TempPath, path: &Path) -> io::Result<()> {
    let Err(failure) = temp.persist_noclobber(path) else {
        return Ok(());
    };
    if failure.error.kind() == ErrorKind::AlreadyExists {
        return Err(failure.error);
    }
    if fs::hard_link(&failure.path, path).is_ok() {
        return fs::remove_file(&failure.path);
    }
    if path.symlink_metadata().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    fs::rename(&failure.path, path)
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    WriteOptions::default().write(path, bytes)
}

/// For what can be rebuilt.
pub fn write_unsynced(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let options = WriteOptions {
        skip_sync: true,
        ..WriteOptions::default()
    };
    options.write(path, bytes)
}

/// For a file of the user's, which keeps its permissions.
pub fn rewrite(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let permissions = path.metadata().ok().map(|metadata| metadata.permissions());
    let options = WriteOptions {
        permissions,
        ..WriteOptions::default()
    };
    options.write(path, bytes)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    let failed = || format!("cannot move {} to {}", from.display(), to.display());
    if let Some(folder) = to.parent() {
        create_dir(folder).with_context(failed)?;
    }
    retry(|| fs::rename(from, to)).with_context(failed)
}

/// Returns whether there was such a file.
pub fn remove(path: &Path) -> Result<bool> {
    match retry(|| fs::remove_file(path)) {
        Ok(()) => Ok(true),
        Err(error) if is_absent(&error) => Ok(false),
        Err(error) => Err(error).with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// The files of writers that are at work, or were killed.
pub fn temporaries(folder: &Path) -> Vec<PathBuf> {
    let names = names(folder).into_iter();
    names
        .filter(|name| name.starts_with(TEMP_PREFIX))
        .map(|name| folder.join(name))
        .collect()
}

/// Removes what killed writers left behind.
pub fn sweep(folder: &Path) {
    for path in temporaries(folder) {
        if is_older(&path, Duration::from_hours(1)) {
            let _ = remove(&path);
        }
    }
}

/// On Windows, a virus scanner or an indexer may hold a file for a moment.
fn retry(mut action: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    if cfg!(windows) {
        for attempt in 1..10 {
            match action() {
                Err(error)
                    if error.kind() == ErrorKind::PermissionDenied
                        || error.raw_os_error() == Some(SHARING_VIOLATION) =>
                {
                    std::thread::sleep(Duration::from_millis(10 * attempt));
                }
                result => return result,
            }
        }
    }
    action()
}
