//! A fast atomic write, for a JSON file that changes on every turn.
//!
//! On ext4, a rename over a file sends the new one to the disk at once, which adds a fifth to a
//! hook's time. So the bytes go into a spare file that already has its blocks, and the two files trade names in one step.
//! A `kill -9` can tear only the spare, which nobody reads. After a power cut, the file may be some writes behind.

use std::path::Path;

use anyhow::Result;

use crate::sys::files;

/// The caller must hold a lock that keeps other writers from `spare`.
pub fn rewrite_json(path: &Path, spare: &Path, json: &[u8]) -> Result<()> {
    // It fails when `path` is new, and where the file system cannot trade names.
    if trade(path, spare, json).is_ok() {
        return Ok(());
    }
    files::write_unsynced(path, json)
}

#[cfg(target_os = "linux")]
fn trade(path: &Path, spare: &Path, json: &[u8]) -> std::io::Result<()> {
    use std::io::Write;
    use std::os::unix::fs::OpenOptionsExt;

    use rustix::fs::{CWD, RenameFlags, renameat_with};

    const BLOCK: usize = 4096;
    let mut file = std::fs::OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(spare)?;
    // Spaces fill the file, which never shrinks: a new length could reach the disk before the new bytes do.
    let present = usize::try_from(file.metadata()?.len()).map_err(std::io::Error::other)?;
    let mut padded = json.to_vec();
    padded.resize(json.len().next_multiple_of(BLOCK).max(present), b' ');
    file.write_all(&padded)?;
    Ok(renameat_with(CWD, spare, CWD, path, RenameFlags::EXCHANGE)?)
}

#[cfg(not(target_os = "linux"))]
fn trade(_: &Path, _: &Path, _: &[u8]) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn nothing_of_a_longer_or_torn_write_shows_in_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let (path, spare) = (folder.path().join("file"), folder.path().join("spare"));
        fs::write(&spare, "{\"torn").unwrap();
        for length in [10, 9000, 20, 30, 4094, 5000, 0, 1] {
            let json = format!("\"{}\"", "x".repeat(length));
            rewrite_json(&path, &spare, json.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap().trim_end(), json);
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_link_is_replaced_and_never_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let [path, spare, other] = ["file", "spare", "other"].map(|name| folder.path().join(name));
        fs::write(&other, "theirs").unwrap();
        std::os::unix::fs::symlink(&other, &path).unwrap();
        for json in ["1", "2", "3"] {
            rewrite_json(&path, &spare, json.as_bytes()).unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap().trim_end(), json);
        }
        assert_eq!(fs::read_to_string(&other).unwrap(), "theirs");
    }
}
