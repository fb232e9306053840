//! What the file system knows about a file, without reading it.

use std::fs::{self, Metadata};
use std::path::Path;

use jiff::Timestamp;

use super::read::open;

/// How much may be read to compare a project's files, so that a hook stays within its deadline.
pub struct Allowance {
    bytes: u64,
    files: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            bytes: Self::BYTES,
            files: 5_000,
        }
    }
}

impl Allowance {
    pub const BYTES: u64 = 64 << 20;

    /// Whether a file can be opened and fits in what is left, from which it is then taken.
    pub fn admits(&mut self, path: &Path) -> bool {
        if self.files == 0 {
            return false;
        }
        match open(path).and_then(|file| file.metadata()) {
            Ok(metadata) if metadata.len() <= self.bytes => {
                self.bytes -= metadata.len();
                self.files -= 1;
                true
            }
            _ => false,
        }
    }
}

/// When anything about a file last changed. On Unix no program can set this time.
#[cfg(unix)]
pub fn changed(metadata: &Metadata) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;
    Timestamp::new(metadata.ctime(), metadata.ctime_nsec().try_into().ok()?).ok()
}

/// A copy keeps the time of its last write, and gets a new time of creation.
#[cfg(not(unix))]
pub fn changed(metadata: &Metadata) -> Option<Timestamp> {
    metadata
        .modified()
        .ok()
        .max(metadata.created().ok())?
        .try_into()
        .ok()
}

/// When a file's content was last written, which cannot be later than its last change.
pub fn written(metadata: &Metadata) -> Option<Timestamp> {
    let modified: Timestamp = metadata.modified().ok()?.try_into().ok()?;
    Some(modified.min(changed(metadata)?))
}

#[cfg(unix)]
pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.is_file() && std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
pub fn is_executable(_: &Metadata) -> bool {
    false
}

/// Whether another user owns a path. Under `sudo`, the caller's files are ours too.
#[cfg(unix)]
pub fn is_anothers(path: &Path) -> bool {
    let Ok(metadata) = path.symlink_metadata() else {
        return false;
    };
    let owner = std::os::unix::fs::MetadataExt::uid(&metadata);
    // SAFETY: the call takes nothing and cannot fail.
    let user = unsafe { libc::geteuid() };
    owner != user && !(user == 0 && crate::sys::env::var("SUDO_UID") == Some(owner.to_string()))
}

#[cfg(not(unix))]
pub fn is_anothers(_: &Path) -> bool {
    false
}

/// A device, a pipe or a socket. A host's sandbox mounts `/dev/null` over names such as `.bashrc`, and
/// git takes those for new files.
pub fn is_device(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// A device, or a folder that has entries and nothing else in them.
pub fn holds_only_devices(path: &Path) -> bool {
    if path.is_symlink() || !path.is_dir() {
        return is_device(path);
    }
    let mut entries = fs::read_dir(path)
        .into_iter()
        .flatten()
        .flatten()
        .peekable();
    entries.peek().is_some() && entries.all(|entry| holds_only_devices(&entry.path()))
}
