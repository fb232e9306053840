//! `HANDOFF.md` at the top of the checkout: a briefing for any agent in any tool. A comment after it names
//! its source. Its last line holds a hash of the rest, by which we know that it is ours and that nobody has
//! edited it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{Store, StoredHandoff};
use crate::document::dialect;
use crate::git::Git;
use crate::record::SessionId;
use crate::sys::files;
use crate::text::hash;

pub const NAME: &str = "HANDOFF.md";
/// The copy's name once a session has resumed from it.
const READ_NAME: &str = "HANDOFF.md.read";
const SOURCE_MARK: &str = "\n<!-- copied by handoff from ";
/// A copy of a handoff in format 1 is that whole file, and then this line.
const WHOLE_COPY_MARK: &str = "\n<!-- copied by handoff -->\n";

/// What a copy was written from.
pub enum CopySource {
    Handoff { id: String, hash: String },
    Session { id: SessionId },
}

/// The stored handoff behind a copy.
pub struct Original {
    pub text: String,
    /// `None` if the text was within the copy.
    pub path: Option<PathBuf>,
}

/// An untouched copy, without its last line.
struct SignedCopy<'a> {
    source: CopySource,
    /// All before the footer, with the comment that names the source.
    top: &'a str,
    footer: &'a str,
}

impl<'a> SignedCopy<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (signed, sum) = text.strip_suffix(" -->\n")?.rsplit_once("<!-- ")?;
        if hash(signed) != sum {
            return None;
        }
        // The text can quote either mark. The last one is ours.
        let start = signed
            .rfind(SOURCE_MARK)
            .max(signed.rfind(WHOLE_COPY_MARK))?;
        let (mark, footer) = signed[start..].split_once(" -->\n")?;
        let named = mark.strip_prefix(SOURCE_MARK).unwrap_or("");
        let source = match named.split(' ').collect::<Vec<_>>()[..] {
            ["handoff", id, hash] => CopySource::Handoff {
                id: id.into(),
                hash: hash.into(),
            },
            ["session", id] => CopySource::Session {
                id: SessionId::new(id),
            },
            _ => CopySource::Handoff {
                id: String::new(),
                hash: hash(&signed[..start]),
            },
        };
        let top = &signed[..signed.len() - footer.len()];
        Some(Self {
            source,
            top,
            footer,
        })
    }

    fn is_of(&self, handoff_hash: &str) -> bool {
        matches!(&self.source, CopySource::Handoff { hash, .. } if hash == handoff_hash)
    }
}

impl Store {
    /// The handoff that the text is an untouched copy of, if it is one and that can be had.
    pub fn original_of(&self, text: &str) -> Option<Original> {
        let copy = SignedCopy::parse(text)?;
        if let Some(whole) = copy.top.strip_suffix(WHOLE_COPY_MARK) {
            return Some(Original {
                text: whole.to_owned(),
                path: None,
            });
        }
        let CopySource::Handoff { id, .. } = copy.source else {
            return None;
        };
        for folder in self.folders() {
            let path = folder.join(format!("{}.md", dialect::id_stem(&id)));
            if self.is_safe(&path)
                && let Some(text) = read(&path)
            {
                return Some(Original {
                    text,
                    path: Some(path),
                });
            }
        }
        None
    }
}

/// Writes any briefing as the copy, but never over a file that is not ours or was edited. `others` describes
/// the other live threads.
pub fn write(
    store: &Store,
    git: &Git,
    briefing: &str,
    source: &CopySource,
    others: &[String],
) -> Result<()> {
    let _lock = lock(store)?;
    let path = store.project.root.join(NAME);
    if is_taken(&path) && (source_at(&path).is_none() || git.tracks(NAME)) {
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
    let source = match source {
        CopySource::Handoff { id, hash } => format!("handoff {id} {hash}"),
        CopySource::Session { id } => format!("session {id}"),
    };
    let mut copy = format!("{}\n{SOURCE_MARK}{source} -->\n", briefing.trim_end());
    if !others.is_empty() {
        copy += "\nOther live threads:\n";
        for thread in others {
            copy += &format!("- {thread}\n");
        }
    }
    write_signed(store, &path, &copy)?;
    let read_path = store.project.root.join(READ_NAME);
    if source_at(&read_path).is_some() {
        files::remove(&read_path)?;
    }
    Ok(())
}

/// Renames the copy, if it is of the handoff with this hash, so that the next agent does not start on it too.
pub fn mark_read(store: &Store, git: &Git, handoff_hash: &str) -> Result<()> {
    let path = store.project.root.join(NAME);
    let read_path = store.project.root.join(READ_NAME);
    let is_due = || {
        is_current(store, handoff_hash)
            && (!is_taken(&read_path) || source_at(&read_path).is_some())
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

/// Whether the copy in this checkout is of the handoff with this hash, and is still to be read.
pub fn is_current(store: &Store, handoff_hash: &str) -> bool {
    is_copy_of(&store.project.root.join(NAME), handoff_hash)
}

/// What the copy in this checkout, read or not, was written from.
pub fn source(store: &Store) -> Option<CopySource> {
    let mut paths = [NAME, READ_NAME]
        .map(|name| store.project.root.join(name))
        .into_iter();
    source_at(&paths.find(|path| is_taken(path))?)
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
        let Some(copy) = SignedCopy::parse(&text) else {
            continue;
        };
        let SignedCopy { top, footer, .. } = copy;
        let has_its_id = matches!(&copy.source, CopySource::Handoff { id, .. } if id == entry.id());
        if copy.is_of(&entry.hash) || has_its_id {
            files::remove(&path)?;
            removed.push(path);
        } else if footer.contains(entry.id()) {
            let footer: String = footer
                .split_inclusive('\n')
                .filter(|line| !line.contains(entry.id()))
                .collect();
            write_signed(store, &path, &format!("{top}{footer}"))?;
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

/// What the file was written from, if it is an untouched copy.
pub fn source_at(path: &Path) -> Option<CopySource> {
    Some(SignedCopy::parse(&read(path)?)?.source)
}

fn is_copy_of(path: &Path, handoff_hash: &str) -> bool {
    let text = read(path).unwrap_or_default();
    SignedCopy::parse(&text).is_some_and(|copy| copy.is_of(handoff_hash))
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
    files::rewrite(file, bytes)
}
