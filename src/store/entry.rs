//! One stored handoff, and how it is read.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};

use super::Store;
use crate::document::{Dialect, Handoff, dialect, parse, render};
use crate::record::{Receipt, Record, SessionId};
use crate::sys::{env, files};
use crate::text;

#[derive(Clone)]
pub struct StoredHandoff {
    pub path: PathBuf,
    /// The hash of the decoded text, so that line ends that git converts do not change it.
    pub hash: String,
    pub handoff: Handoff,
    pub text: Rc<str>,
    /// The file is ours, and was changed after it was saved.
    pub edited: bool,
    pub archived: bool,
    /// This user saved exactly these bytes. False until `app::threads` has asked the ledger.
    pub is_own: bool,
    /// Nothing supersedes it. A [`Catalog`](super::Catalog) works this out.
    pub live: bool,
}

impl StoredHandoff {
    pub fn id(&self) -> &str {
        &self.handoff.meta.id
    }

    pub fn thread(&self) -> &str {
        &self.handoff.meta.thread
    }

    /// The session that it names, whoever wrote it.
    pub fn session(&self) -> Option<SessionId> {
        self.handoff.meta.session.as_deref().map(SessionId::new)
    }

    /// The session of this user's that saved it.
    pub fn saver(&self) -> Option<SessionId> {
        self.session().filter(|_| self.is_own)
    }

    pub fn is_native(&self) -> bool {
        self.handoff.dialect == Dialect::Native
    }

    pub fn plan_file(&self) -> PathBuf {
        self.plan_file_of(self.id())
    }

    /// Where the plan of another handoff in the same folder would be.
    pub fn plan_file_of(&self, id: &str) -> PathBuf {
        self.path
            .with_file_name("plans")
            .join(format!("{}.md", dialect::id_stem(id)))
    }
}

impl Store {
    /// A handoff in any dialect.
    pub fn read(&self, path: &Path) -> Result<StoredHandoff> {
        let mut text = files::read_text(path, files::HANDOFF_BYTES)?
            .with_context(|| format!("{} does not exist", path.display()))?;
        let mut path = path.to_owned();
        if let Some(original) = self.original_of(&text) {
            text = original.text;
            path = original.path.unwrap_or(path);
        }
        let path = path.as_path();
        ensure!(
            !text.trim().is_empty() && !text.contains('\0'),
            "{} is empty or not text, so it is no handoff",
            path.display()
        );
        let mut handoff = parse::handoff(&text, &self.project.name(path))
            .map_err(|cause| anyhow!("cannot open {}: {cause}", path.display()))?;
        let is_native = handoff.dialect == Dialect::Native;
        // An id becomes part of paths and of commands that we suggest.
        let id = &handoff.meta.id;
        ensure!(
            !id.is_empty() && (!is_native || *id == dialect::id_stem(id)),
            "cannot open {}: its id is damaged",
            path.display()
        );
        if handoff.meta.time.is_none() {
            // A clone gives every file the present time.
            handoff.meta.time = match self.git.last_commit(path) {
                Ok(Some(commit)) => Some(commit.time),
                Ok(None) => files::modified(path),
                Err(_) => None,
            };
        }
        // A file in a tracked folder has `~` for the home folder.
        if let Some(worktree) = &mut handoff.meta.worktree
            && let Some(rest) = worktree.strip_prefix('~')
            && let Some(home) = env::home()
        {
            let home = dunce::canonicalize(&home).unwrap_or(home);
            *worktree = format!("{}{rest}", home.display());
        }
        // A stored file never changes, so a `redact` pattern that was added since is applied on reading.
        for text in handoff.body.texts_mut() {
            *text = self.secrets.redact_patterns(text);
        }
        Ok(StoredHandoff {
            path: path.to_owned(),
            hash: text::hash(&text),
            handoff,
            edited: is_native && !render::is_intact(&text),
            archived: is_archived(path),
            is_own: false,
            live: true,
            text: text.into(),
        })
    }

    /// Why a file that `save` wrote is no longer a whole handoff. `None` if it is one, or if it is gone.
    pub fn damage(&self, path: &Path) -> Option<String> {
        if !path.exists() {
            return None;
        }
        let entry = match self.read(path) {
            Ok(read) => read,
            Err(error) => return Some(format!("{error:#}")),
        };
        let name = self.project.name(path);
        if !entry.is_native() && has_name_of_ours(path) {
            Some(format!("{name} has lost its front matter"))
        } else if entry.edited && parse::is_cut_short(&entry.text, &entry.handoff) {
            Some(format!("{name} is cut short"))
        } else {
            None
        }
    }

    /// The handoff that a receipt is for, wherever it is by now, if its bytes are still the same.
    pub fn read_receipted(&self, receipt: &Receipt) -> Option<StoredHandoff> {
        let mut path = receipt.path().to_owned();
        // The project may have been renamed or wiped since, or the thread archived.
        if !path.exists() {
            path = self.path_of(path.file_stem()?.to_str()?)?;
        }
        let is_same = |entry: &StoredHandoff| entry.hash == receipt.hash;
        match self.read(&path) {
            Ok(found) if is_same(&found) => Some(found),
            _ if self.damage(&path).is_some() => self.read_copy_of(&path).filter(is_same),
            _ => None,
        }
    }

    /// The text of the handoff's own plan.
    pub fn plan(&self, entry: &StoredHandoff) -> Option<String> {
        let path = entry.plan_file();
        if !self.is_safe(&path) {
            return None;
        }
        files::read_text(&path, files::HANDOFF_BYTES).ok()?
    }

    /// The copy of the dialogue that release 0.1 stored beside a handoff, if it is the one that the handoff was stamped with.
    pub fn record(&self, entry: &StoredHandoff) -> Option<Record> {
        let hash = entry.handoff.meta.record.as_ref()?;
        self.record_files(entry)
            .iter()
            .find_map(|path| files::read_json_with_hash(path, hash))
    }

    pub fn record_files(&self, entry: &StoredHandoff) -> Vec<PathBuf> {
        let name = format!("records/{}.json", entry.id());
        let mut paths = self.private_paths(&name);
        paths.push(self.backup_folder().join(&name));
        paths
    }
}

/// Whether a file is named as `save` names them, `2026-03-02-0930-title-ab12.md`, and lies where it puts them.
fn has_name_of_ours(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let parts: Vec<&str> = stem.split('-').collect();
    let [year, month, day, time, _, .., tail] = parts[..] else {
        return false;
    };
    let is_dated = [year, month, day, time].concat().parse::<u64>().is_ok();
    let is_in_foreign_folder = dialect::FOLDERS
        .iter()
        .any(|folder| path.parent().is_some_and(|parent| parent.ends_with(folder)));
    is_dated && tail.len() == 4 && !is_in_foreign_folder
}

/// Whether a file lies in `archive/MONTH/`.
pub(super) fn is_archived(path: &Path) -> bool {
    path.ancestors()
        .nth(2)
        .is_some_and(|folder| folder.ends_with("archive"))
}
