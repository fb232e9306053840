//! Makes and lists folders, and reads what the file system knows about a path.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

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

/// Whether no part of `path` below `root` is a link, which a cloned repository could point anywhere.
pub fn has_no_link(root: &Path, path: &Path) -> bool {
    path.ancestors()
        .take_while(|part| part.starts_with(root) && *part != root)
        .all(|part| !part.is_symlink())
}
