//! Reads that are bounded, and never block on a pipe or a device.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};

use crate::text;

/// A draft, a plan or a settings file.
pub const DRAFT_BYTES: u64 = 1 << 20;
/// A stored handoff, which adds stamps and carried rows to a draft.
pub const HANDOFF_BYTES: u64 = 4 << 20;

/// Opens a regular file. A pipe or a device would block, or never end.
pub fn open(path: &Path) -> io::Result<File> {
    open_with(OpenOptions::new().read(true), path)
}

pub fn open_with(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.custom_flags(libc::O_NONBLOCK).mode(0o600);
    }
    let file = options.open(path)?;
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

pub fn read_up_to(source: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    source.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!(
            "it is over the limit of {} MiB",
            limit >> 20
        )));
    }
    Ok(bytes)
}

/// `None` if there is no such file.
pub fn read(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    match open(path).and_then(|file| read_up_to(file, limit)) {
        Err(error) if is_absent(&error) => Ok(None),
        bytes => bytes
            .map(Some)
            .with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn read_text(path: &Path, limit: u64) -> Result<Option<String>> {
    Ok(read(path, limit)?.map(|bytes| text::decode(&bytes)))
}

/// Whether an error says that there is no such file.
pub fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}
