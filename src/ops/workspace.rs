//! A project with its settings, store, git and the user's state: what hooks and commands both work in.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use crate::config::{Resume, Settings};
use crate::git::Git;
use crate::host::Host;
use crate::project::Project;
use crate::record::Record;
use crate::snapshot::Branch;
use crate::snapshot::Snapshot;
use crate::state::{ReceiptFolder, Session, StateDir};
use crate::store::{Store, StoredHandoff};
use crate::sys::{env, files};
use crate::text::{clip, printable};
use crate::tracker;

pub struct Workspace {
    pub project: Project,
    /// Where the command or the hook runs.
    pub folder: PathBuf,
    pub settings: Settings,
    pub state: StateDir,
    pub store: Store,
    pub git: Git,
    pub now: Timestamp,
    /// In a hook, when to stop reading transcripts and deliver what there is.
    pub read_until: Option<Instant>,
    user_receipts: OnceCell<ReceiptFolder>,
    project_receipts: OnceCell<Vec<ReceiptFolder>>,
    branch: OnceCell<Option<Branch>>,
    author: OnceCell<Option<String>>,
}

impl Workspace {
    pub fn open(
        project: Project,
        folder: PathBuf,
        state: StateDir,
        git_deadline: Duration,
    ) -> Self {
        let settings = Settings::load(&project);
        let state_folder = {
            let (state, project) = (StateDir(state.0.clone()), project.clone());
            move || state.project(&project).folder().to_owned()
        };
        Self {
            store: Store::new(&project, &settings, state_folder),
            git: Git::new(&project, git_deadline),
            now: Timestamp::now(),
            read_until: None,
            folder,
            user_receipts: OnceCell::new(),
            project_receipts: OnceCell::new(),
            branch: OnceCell::new(),
            author: OnceCell::new(),
            project,
            settings,
            state,
        }
    }

    /// The receipts in the user's state directory, which no project can write.
    pub fn user_receipts(&self) -> &ReceiptFolder {
        self.user_receipts.get_or_init(|| self.state.receipts())
    }

    /// The receipts in the project. A clone can bring these, so they never make anything trusted.
    pub fn project_receipts(&self) -> &[ReceiptFolder] {
        self.project_receipts.get_or_init(|| {
            let folders = self.store.private_paths("receipts");
            folders.into_iter().map(ReceiptFolder::open).collect()
        })
    }

    /// The latest sessions of this worktree, and of any that is gone, latest first.
    pub fn sessions(&self, limit: usize) -> Vec<Session> {
        let mut sessions = self.state.sessions_of(&self.project, limit);
        sessions.retain(|session| session.root == self.project.root || !session.root.exists());
        sessions
    }

    pub fn host_of(&self, session: &str) -> Host {
        if let Some(stored) = self.state.session(session) {
            return stored.host;
        }
        let has_it = |host: &Host| host.find_transcript(session).is_some();
        Host::ALL.into_iter().find(has_it).unwrap_or_default()
    }

    pub fn find_transcript(&self, host: Host, session: &str) -> Option<PathBuf> {
        match self
            .state
            .session(session)
            .and_then(|session| session.transcript)
        {
            Some(path) if path.is_file() => Some(path),
            _ => host.find_transcript(session),
        }
    }

    /// `None` if git cannot tell.
    pub fn branch(&self) -> Option<Branch> {
        let read = || {
            self.project.git_dir.as_ref()?;
            self.git.branch(&self.settings.secrets).ok()
        };
        self.branch.get_or_init(read).clone()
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
        let Some(then) = branch else { return true };
        // The present name is redacted, so the two are compared in that form.
        let then = self.settings.secrets.redact(then);
        self.branch().is_none_or(|now| now.name() == Some(&then))
    }

    /// Whether a context that takes over from this handoff must wait for the user before it starts.
    pub fn must_wait(&self, entry: &StoredHandoff) -> bool {
        self.settings.resume == Resume::Wait || entry.handoff.body.first_waits()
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

    /// Stores a snapshot, unless a later release stored the one that is there.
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
        files::ensure_not_newer(path)?;
        files::write(path, files::to_json(&stored)?)
    }
}
