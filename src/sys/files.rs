//! Bounded reads, atomic writes and locks. Every file we read or store passes through here.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::document::FORMAT;
use crate::text;

/// A draft, a plan or a settings file.
pub const DRAFT_BYTES: u64 = 1 << 20;
/// A stored handoff, which adds stamps and carried rows to a draft.
pub const HANDOFF_BYTES: u64 = 4 << 20;
const JSON_BYTES: u64 = 64 << 20;
pub const TEMP_PREFIX: &str = ".handoff-tmp-";

/// A stored file from a later release, which must be neither read nor replaced.
#[derive(Debug)]
pub struct Newer(PathBuf);

impl std::fmt::Display for Newer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "{} has a newer format than this release reads; upgrade handoff",
            self.0.display()
        )
    }
}

impl std::error::Error for Newer {}

/// Opens a regular file. A pipe or a device would block, or never end.
pub fn open(path: &Path) -> io::Result<File> {
    open_with(OpenOptions::new().read(true), path)
}

pub fn open_with(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        std::os::unix::fs::OpenOptionsExt::custom_flags(options, libc::O_NONBLOCK),
        0o600,
    );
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
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        bytes => bytes
            .map(Some)
            .with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn read_text(path: &Path, limit: u64) -> Result<Option<String>> {
    Ok(read(path, limit)?.map(|bytes| text::decode(&bytes)))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read(path, JSON_BYTES)?
        .map(|bytes| from_json(&bytes, path))
        .transpose()
}

/// Reads a stored value, if its bytes have this hash.
pub fn read_json_with_hash<T: DeserializeOwned>(path: &Path, hash: &str) -> Option<T> {
    from_json(
        &read(path, JSON_BYTES)
            .ok()?
            .filter(|bytes| text::hash(bytes) == hash)?,
        path,
    )
    .ok()
}

fn from_json<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }
    let damaged = || format!("{} is damaged", path.display());
    if serde_json::from_slice::<Version>(bytes)
        .with_context(damaged)?
        .format
        > FORMAT
    {
        bail!(Newer(path.to_owned()));
    }
    serde_json::from_slice(bytes).with_context(damaged)
}

pub fn to_json(value: &impl Serialize) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Versioned<T> {
        format: u64,
        #[serde(flatten)]
        value: T,
    }
    Ok(serde_json::to_vec(&Versioned {
        format: FORMAT,
        value,
    })?)
}

/// How to put a file in place. A new file is private to the user unless given other permissions.
#[derive(Default)]
pub struct WriteOptions {
    pub only_if_absent: bool,
    /// For what can be rebuilt: a sync costs more than the whole of a hook.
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
            temp.as_file().sync_all()?;
        }
        let mut temp = Some(temp.into_temp_path());
        retry(|| {
            let Some(taken) = temp.take() else {
                return Ok(());
            };
            let result = if self.only_if_absent {
                taken.persist_noclobber(path)
            } else {
                taken.persist(path)
            };
            result.map_err(|failure| {
                temp = Some(failure.path);
                failure.error
            })
        })
    }
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    WriteOptions::default().write(path, bytes)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    let moved = to
        .parent()
        .map_or(Ok(()), create_dir)
        .and_then(|()| retry(|| fs::rename(from, to)));
    moved.with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

/// Returns whether there was such a file.
pub fn remove(path: &Path) -> Result<bool> {
    match retry(|| fs::remove_file(path)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(false)
        }
        result => result
            .map(|()| true)
            .with_context(|| format!("cannot remove {}", path.display())),
    }
}

/// On Windows, a virus scanner or an indexer may hold a file for a moment.
fn retry(mut action: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    const SHARING_VIOLATION: i32 = 32;
    for pause in (1..10).filter(|_| cfg!(windows)) {
        match action() {
            Err(error)
                if error.kind() == ErrorKind::PermissionDenied
                    || error.raw_os_error() == Some(SHARING_VIOLATION) =>
            {
                std::thread::sleep(Duration::from_millis(10 * pause));
            }
            result => return result,
        }
    }
    action()
}

pub fn create_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// The names of the regular files in a folder. Links are left out.
pub fn names(folder: &Path) -> Vec<String> {
    names_where(folder, fs::FileType::is_file)
}

pub fn subfolders(folder: &Path) -> Vec<PathBuf> {
    names_where(folder, fs::FileType::is_dir)
        .into_iter()
        .map(|name| folder.join(name))
        .collect()
}

fn names_where(folder: &Path, keep: fn(&fs::FileType) -> bool) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| keep(&kind)))
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect()
}

pub fn modified(path: &Path) -> Option<jiff::Timestamp> {
    fs::symlink_metadata(path)
        .ok()?
        .modified()
        .ok()?
        .try_into()
        .ok()
}

pub fn is_older(path: &Path, age: Duration) -> bool {
    let modified = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| {
        SystemTime::now()
            .duration_since(time)
            .is_ok_and(|found| found > age)
    })
}

/// Removes what killed writers left behind.
pub fn sweep(folder: &Path) {
    let temps = names(folder)
        .into_iter()
        .filter(|name| name.starts_with(TEMP_PREFIX))
        .map(|name| folder.join(name));
    temps
        .filter(|path| is_older(path, Duration::from_hours(1)))
        .for_each(|path| drop(remove(&path)));
}

/// Whether no part of `path` below `root` is a link, which a cloned repository could point anywhere.
pub fn has_no_link(root: &Path, path: &Path) -> bool {
    path.ancestors()
        .take_while(|part| part.starts_with(root) && *part != root)
        .all(|part| !part.is_symlink())
}

/// Holds a lock until the file is dropped or the process dies.
pub fn lock(path: &Path, patience: Duration) -> Result<File> {
    let open = || {
        open_with(
            OpenOptions::new().write(true).create(true).truncate(false),
            path,
        )
    };
    let file = open().or_else(|_| {
        path.parent()
            .map_or(Ok(()), create_dir)
            .and_then(|()| open())
    });
    let file = file.with_context(|| format!("cannot write {}", path.display()))?;
    let start = Instant::now();
    // Where locks are not supported at all, atomic writes still keep every file whole.
    while let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
        if start.elapsed() > patience {
            bail!("another process holds the lock {}", path.display());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(file)
}
