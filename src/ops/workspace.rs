//! A project with its settings, store, git and the user's state: what hooks and commands both work in.

use std::cell::OnceCell;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use crate::config::Settings;
use crate::git::Git;
use crate::project::Project;
use crate::record::{Receipt, ReceiptKind, Record};
use crate::snapshot::Snapshot;
use crate::state::{StateDir, transcript};
use crate::store::{ReceiptIndex, Store, StoredHandoff};
use crate::sys::env;
use crate::text::{clip, printable};
use crate::tracker;

pub struct Workspace {
    pub project: Project,
    pub settings: Settings,
    pub state: StateDir,
    pub store: Store,
    pub git: Git,
    pub now: Timestamp,
    /// Receipts in the running session's own transcript, which a hook may not have copied yet.
    pub witnessed: Vec<Receipt>,
    own: OnceCell<ReceiptIndex>,
    all: OnceCell<ReceiptIndex>,
    branch: OnceCell<Option<Option<String>>>,
    author: OnceCell<Option<String>>,
}

impl Workspace {
    pub fn open(project: Project, state: StateDir, git_deadline: Duration) -> Self {
        let settings = Settings::load(&project);
        Self {
            store: Store::new(&project, settings.dir.as_deref()),
            git: Git::new(&project, git_deadline),
            now: Timestamp::now(),
            witnessed: Vec::new(),
            own: OnceCell::new(),
            all: OnceCell::new(),
            branch: OnceCell::new(),
            author: OnceCell::new(),
            project,
            settings,
            state,
        }
    }

    /// Whether this user's own command did that with exactly these bytes.
    pub fn vouches(&self, hash: &str, action: ReceiptKind) -> bool {
        let index = self.own.get_or_init(|| {
            let mut index = self.state.receipts().index();
            index.add(&self.witnessed);
            index
        });
        index.has(hash, action)
    }

    /// By any receipt, the project's included.
    pub fn was_received(&self, entry: &StoredHandoff) -> bool {
        let in_project = self.all.get_or_init(|| {
            self.store
                .receipt_folders()
                .iter()
                .fold(ReceiptIndex::default(), |all, ledger| {
                    all.union(ledger.index())
                })
        });
        in_project.has(&entry.hash, ReceiptKind::Received)
            || self.vouches(&entry.hash, ReceiptKind::Received)
    }

    /// `None` if git cannot tell; `Some(None)` on a detached HEAD.
    pub fn branch(&self) -> Option<Option<String>> {
        let read = || {
            self.project
                .git_dir
                .as_ref()
                .and_then(|_| self.git.branch().ok())
        };
        self.branch
            .get_or_init(|| {
                read().map(|branch| branch.map(|name| self.settings.secrets.redact(&name)))
            })
            .clone()
    }

    pub fn author(&self) -> Option<String> {
        let read = || {
            self.git
                .author()
                .or_else(|| env::var("USER"))
                .or_else(|| env::var("USERNAME"))
        };
        self.author
            .get_or_init(|| read().map(|name| clip(&printable(&name), 80)))
            .clone()
    }

    /// Whether a handoff belongs to no other worktree of this repository.
    pub fn is_in_worktree(&self, entry: &StoredHandoff) -> bool {
        entry
            .handoff
            .meta
            .worktree
            .as_ref()
            .is_none_or(|folder| !self.project.is_sibling(Path::new(folder)))
    }

    pub fn is_on_branch(&self, branch: Option<&String>) -> bool {
        branch.is_none_or(|then| self.branch().is_none_or(|now| now.as_ref() == Some(then)))
    }

    /// Whether a handoff is this user's, for this worktree and branch, and no session has had it yet.
    pub fn is_waiting(&self, entry: &StoredHandoff) -> bool {
        let meta = &entry.handoff.meta;
        let is_mine = || {
            !entry.is_native()
                || self.vouches(&entry.hash, ReceiptKind::Saved)
                || meta.author == self.author()
        };
        entry.live
            && !self.was_received(entry)
            && self.is_in_worktree(entry)
            && self.is_on_branch(meta.branch.as_ref())
            && is_mine()
    }

    /// Whether a context that takes over from this handoff must wait for the user before it starts.
    pub fn must_wait(&self, entry: &StoredHandoff) -> bool {
        self.settings.resume == "wait" || entry.handoff.body.first_waits()
    }

    /// A session's record, with what its last snapshot and its hooks know besides.
    pub fn record(&self, session: &str, path: Option<&Path>) -> Record {
        let read = |path: &Path| {
            self.state
                .or_log(transcript::read(path, &self.settings.secrets))
        };
        let mut record = path
            .filter(|path| path.exists())
            .and_then(read)
            .unwrap_or_default();
        self.state
            .snapshot(session)
            .into_iter()
            .for_each(|earlier| record.restore(earlier.record));
        self.state
            .session(session)
            .into_iter()
            .for_each(|noted| noted.complete(&mut record));
        record
    }

    /// Asks git and the tracker while `record` is read. A failure of either costs only its own part.
    pub fn snapshot(&self, session: &str, record: impl FnOnce() -> Record) -> Snapshot {
        let (project, settings, git) = (&self.project, &self.settings, &self.git);
        let (record, git, tasks) = std::thread::scope(|scope| {
            let git = scope.spawn(|| git.state(&settings.secrets));
            let tasks = scope.spawn(|| tracker::tasks(project, settings));
            (record(), git.join(), tasks.join())
        });
        let git = git.ok().and_then(|git| self.state.or_log(git)).flatten();
        let tasks = tasks
            .ok()
            .and_then(|tasks| self.state.or_log(tasks))
            .unwrap_or_default();
        Snapshot {
            session: session.to_owned(),
            time: self.now,
            record,
            git,
            tasks,
        }
    }

    pub fn keep(snapshot: &Snapshot, path: &Path) -> Result<()> {
        let Snapshot {
            session,
            time,
            record,
            git,
            tasks,
        } = snapshot;
        let stored = Snapshot {
            session: session.clone(),
            time: *time,
            record: record.for_storage(),
            git: git.clone(),
            tasks: tasks.clone(),
        };
        crate::sys::files::write(path, crate::sys::files::to_json(&stored)?)
    }
}

/// The receipt for the handoff that a session last saved or received.
pub fn latest(receipts: impl IntoIterator<Item = Receipt>) -> Option<Receipt> {
    receipts
        .into_iter()
        .filter(|receipt| receipt.action != ReceiptKind::Planned)
        .max_by_key(|receipt| receipt.at)
}

pub fn latest_save(receipts: impl IntoIterator<Item = Receipt>) -> Option<Receipt> {
    latest(
        receipts
            .into_iter()
            .filter(|receipt| receipt.action == ReceiptKind::Saved),
    )
}
