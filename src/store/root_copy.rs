//! `HANDOFF.md` at the top of the checkout: a copy of the latest save, for any agent in any tool. Its last
//! line holds a hash of the rest, by which we know that it is ours and that nobody has edited it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{Store, StoredHandoff};
use crate::git::Git;
use crate::sys::files::{self, WriteOptions};
use crate::text::hash;

pub const NAME: &str = "HANDOFF.md";
/// The copy's name once a session has resumed from it.
const READ_NAME: &str = "HANDOFF.md.read";
const FOOTER: &str = "\n<!-- copied by handoff -->\n";

/// The stored handoff within a copy.
pub fn original(text: &str) -> Option<&str> {
    Some(signed_part(text)?.rsplit_once(FOOTER)?.0)
}

/// `others` describes the other live threads.
pub fn write(
    store: &Store,
    git: &Git,
    text: &str,
    stored_at: &Path,
    others: &[String],
) -> Result<()> {
    let _lock = lock(store)?;
    let path = store.project.root.join(NAME);
    if is_taken(&path) && (copied_hash(&path).is_none() || git.tracks(NAME)) {
        bail!(
            "{NAME} was left as it is, since handoff did not write it, or it was edited or committed"
        );
    }
    if let Some(git_dir) = &store.project.git_dir {
        let excluded = exclude(&git_dir.join("info/exclude"));
        if excluded.is_err() && !git.ignores(&path) {
            excluded.with_context(|| {
                format!("{NAME} was not written, since it could not be hidden from git")
            })?;
        }
    }
    let mut copy = format!(
        "{text}{FOOTER}This is a copy of {}.\n",
        store.project.name(stored_at)
    );
    if !others.is_empty() {
        copy += "\nOther live threads:\n";
        for thread in others {
            copy += &format!("- {thread}\n");
        }
    }
    write_signed(store, &path, &copy)?;
    let read_path = store.project.root.join(READ_NAME);
    if copied_hash(&read_path).is_some() {
        files::remove(&read_path)?;
    }
    Ok(())
}

/// Renames the copy, if it is of the handoff with this hash, so that the next agent does not start on it too.
pub fn mark_read(store: &Store, git: &Git, handoff_hash: &str) -> Result<()> {
    let path = store.project.root.join(NAME);
    let read_path = store.project.root.join(READ_NAME);
    let is_due = || {
        copied_hash(&path).as_deref() == Some(handoff_hash)
            && (!is_taken(&read_path) || copied_hash(&read_path).is_some())
    };
    if !is_due() || git.tracks(NAME) {
        return Ok(());
    }
    let _lock = lock(store)?;
    // A save may have replaced the copy while we waited for the lock.
    if is_due() {
        files::rename(&path, &read_path)?;
    }
    Ok(())
}

/// Whether the copy in this checkout is of the handoff with this hash.
pub fn is_of(store: &Store, handoff_hash: &str) -> bool {
    [NAME, READ_NAME]
        .iter()
        .any(|name| copied_hash(&store.project.root.join(name)).as_deref() == Some(handoff_hash))
}

/// Removes a handoff's copies, and its line from the copies of others. Returns the files removed.
pub fn withdraw(store: &Store, entry: &StoredHandoff) -> Result<Vec<PathBuf>> {
    let mut checkouts = store.checkouts();
    if let Some(worktree) = entry.handoff.meta.worktree.as_deref().map(Path::new)
        && store.project.is_sibling(worktree)
    {
        checkouts.push(worktree);
    }
    let paths = checkouts
        .into_iter()
        .flat_map(|checkout| [checkout.join(NAME), checkout.join(READ_NAME)]);
    let mut removed = Vec::new();
    for path in paths {
        let text = read(&path).unwrap_or_default();
        let Some((handoff, footer)) = signed_part(&text).and_then(|part| part.rsplit_once(FOOTER))
        else {
            continue;
        };
        if hash(handoff) == entry.hash {
            files::remove(&path)?;
            removed.push(path);
        } else if footer.contains(entry.id()) {
            let footer: String = footer
                .split_inclusive('\n')
                .filter(|line| !line.contains(entry.id()))
                .collect();
            write_signed(store, &path, &format!("{handoff}{FOOTER}{footer}"))?;
        }
    }
    Ok(removed)
}

/// Signs a copy and moves it into place from the ignored folder, so that a kill leaves no stray file at the top.
fn write_signed(store: &Store, path: &Path, copy: &str) -> Result<()> {
    let staged = store
        .private(path.parent().unwrap_or(path), "locks")?
        .join(format!("{}{}", files::TEMP_PREFIX, std::process::id()));
    files::write(&staged, format!("{copy}<!-- {} -->\n", hash(copy)))?;
    files::rename(&staged, path)
}

fn read(path: &Path) -> Option<String> {
    if path.is_symlink() {
        return None;
    }
    files::read_text(path, files::HANDOFF_BYTES).ok()?
}

/// Whether anything has this name, a broken link included.
fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn lock(store: &Store) -> Result<File> {
    let path = store.private(&store.project.root, "locks")?.join("root");
    ensure!(
        !path.is_symlink(),
        "{} is a link; remove it",
        path.display()
    );
    files::lock(&path, Duration::from_secs(10))
}

/// The hash of the handoff in an untouched copy.
fn copied_hash(path: &Path) -> Option<String> {
    original(&read(path)?).map(hash)
}

fn signed_part(text: &str) -> Option<&str> {
    let (part, sum) = text.strip_suffix(" -->\n")?.rsplit_once("<!-- ")?;
    (hash(part) == sum).then_some(part)
}

/// Adds both of the copy's names to git's exclude file.
fn exclude(file: &Path) -> Result<()> {
    let mut bytes = files::read(file, files::DRAFT_BYTES)?.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let mut missing = String::new();
    for name in [NAME, READ_NAME] {
        let rule = format!("/{name}");
        if !text.lines().any(|line| line == rule) {
            missing += &format!("{rule}\n");
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    if !text.is_empty() && !text.ends_with('\n') {
        bytes.push(b'\n');
    }
    bytes.extend(missing.bytes());
    let options = WriteOptions {
        permissions: file.metadata().ok().map(|metadata| metadata.permissions()),
        ..WriteOptions::default()
    };
    options.write(file, bytes)
}
