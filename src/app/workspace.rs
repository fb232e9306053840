//! A project with its settings, store, git and the user's state: what hooks and commands both work in,
//! and the one gate that keeps words in when the user's `redact` patterns cannot be read.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::caller::{Caller, SessionChoice, Via, project_of};
use crate::config::{Resume, Settings};
use crate::git::Git;
use crate::host::Host;
use crate::project::Project;
use crate::record::{Record, SessionId};
use crate::snapshot::{Branch, Snapshot};
use crate::state::transcript::Extent;
use crate::state::{ReceiptFolder, SessionState, StateDir};
use crate::store::{Catalog, Store, StoredHandoff};
use crate::sys::env;
use crate::text::{clip, printable};
use crate::tracker;

const GIT_DEADLINE: Duration = Duration::from_secs(10);
const GIT_DEADLINE_IN_HOOK: Duration = Duration::from_secs(2);

pub struct Workspace {
    pub project: Project,
    /// Where the command or the hook runs.
    pub folder: PathBuf,
    pub caller: Caller,
    pub settings: Settings,
    pub state: StateDir,
    pub store: Store,
    pub git: Git,
    pub now: Timestamp,
    /// In a hook, when to stop reading transcripts and deliver what there is.
    pub read_until: Option<Instant>,
    /// What `records` has loaded.
    pub(super) records: RefCell<HashMap<(SessionId, Extent), Loaded>>,
    /// What `threads` has read.
    pub(super) catalog: OnceCell<Catalog>,
    user_receipts: OnceCell<ReceiptFolder>,
    project_receipts: OnceCell<Vec<ReceiptFolder>>,
    branch: OnceCell<Option<Branch>>,
    author: OnceCell<Option<String>>,
}

#[derive(Default, Clone)]
pub(super) struct Loaded {
    pub record: Rc<Record>,
    /// Why the transcript could not be read.
    pub failure: Option<String>,
}

impl Workspace {
    /// Where a command runs.
    pub fn of_command(choice: &SessionChoice) -> Result<Self> {
        let folder =
            current_folder().context("the current folder is gone; change to the project's")?;
        let state = StateDir::locate()?;
        let caller = choice.caller(&state)?;
        let session = caller.session.as_ref().and_then(|id| state.session(id));
        let root = session.map(|session| session.root);
        let project = project_of(&folder, root.filter(|root| folder.starts_with(root)));
        Ok(Self::open(project, folder, state, caller))
    }

    /// Another checkout, as a shell at its top would see it.
    pub fn at(&self, root: &Path) -> Self {
        let project = Project::locate(root, || Some(root.to_owned()));
        Self::open(
            project,
            root.to_owned(),
            self.state.clone(),
            Caller::default(),
        )
    }

    pub fn open(project: Project, folder: PathBuf, state: StateDir, caller: Caller) -> Self {
        let settings = Settings::load(&project);
        let git_deadline = match caller.via {
            Via::Hook => GIT_DEADLINE_IN_HOOK,
            Via::Command | Via::Flag => GIT_DEADLINE,
        };
        let state_folder = {
            let (state, project) = (state.clone(), project.clone());
            move || state.project(&project).folder().to_owned()
        };
        Self {
            store: Store::new(&project, &settings, state_folder),
            git: Git::new(&project, git_deadline),
            now: Timestamp::now(),
            read_until: None,
            folder,
            caller,
            records: RefCell::default(),
            catalog: OnceCell::new(),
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

    /// Whether anything may be stored or handed on. Patterns that could not be read would leave in clear what the
    /// user meant to hide.
    pub fn may_carry(&self) -> bool {
        self.settings.privacy_fault.is_none()
    }

    /// What a person types to pick some work up, in the window that they are in. `host` is the one that it was done
    /// in, and `worktree` the way to another worktree.
    pub fn pick_up(&self, name: &str, host: Host, worktree: Option<&str>) -> String {
        if self.caller.via == Via::Hook || Host::enclosing().is_some() {
            return format!("{} resume {name}", self.caller.host.skill("handoff"));
        }
        // These quotes suit every shell, but for the `$` that most would expand within them.
        let quoted = |text: &str| {
            if text.contains('$') {
                format!("'{}'", text.replace('\'', r"'\''"))
            } else {
                format!("\"{text}\"")
            }
        };
        let prompt = quoted(&format!("{} resume {name}", host.skill("handoff")));
        let start = format!("{} {prompt}", host.setup().program);
        // The shell may be in a subfolder, or in another project.
        let (root, shell) = (&self.project.root, current_folder().unwrap_or_default());
        let way = if shell == *root || (worktree.is_none() && shell.starts_with(root)) {
            worktree.map(str::to_owned)
        } else {
            let top = root.join(worktree.unwrap_or_default());
            let top = dunce::canonicalize(&top).unwrap_or(top);
            Some(top.display().to_string())
        };
        match way {
            Some(way) if way.contains([' ', '$', '&', '(', '\'', '\\']) => {
                format!("cd {} && {start}", quoted(&way))
            }
            Some(way) => format!("cd {way} && {start}"),
            None => start,
        }
    }

    /// What the hooks know of the caller's session.
    pub fn session(&self) -> Option<SessionState> {
        self.state.session(self.caller.session.as_ref()?)
    }

    pub fn is_script(&self, id: &SessionId) -> bool {
        self.state
            .session(id)
            .is_some_and(|session| session.is_script())
    }

    pub fn is_caller(&self, id: &SessionId) -> bool {
        self.caller.session.as_ref() == Some(id)
    }

    pub fn host_of(&self, id: &SessionId) -> Host {
        if self.is_caller(id) {
            return self.caller.host;
        }
        self.state.host_of(id)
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

    /// A receipt tells even if the user went by another name then.
    pub fn is_by_user(&self, stored: &StoredHandoff) -> bool {
        stored.is_own || stored.handoff.meta.author == self.author()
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
    pub fn snapshot(&self, session: &SessionId, record: impl FnOnce() -> Record) -> Snapshot {
        let (project, settings, git) = (&self.project, &self.settings, &self.git);
        let (record, git, tasks) = std::thread::scope(|scope| {
            let git = scope.spawn(|| git.state(&settings.secrets));
            let tasks = scope.spawn(|| tracker::tasks(project, settings));
            (record(), git.join(), tasks.join())
        });
        let mut git = git.ok().and_then(|git| self.state.or_log(git)).flatten();
        if let Some(git) = &mut git {
            let start = record.started.unwrap_or(self.now);
            let changed = self.git.changed_since(start, git, &settings.secrets);
            git.since_start = self.state.or_log(changed).unwrap_or_default();
        }
        let tasks = tasks
            .ok()
            .and_then(|tasks| self.state.or_log(tasks))
            .unwrap_or_default();
        Snapshot {
            session: session.to_string(),
            time: self.now,
            record,
            git,
            tasks,
        }
    }
}

fn current_folder() -> std::io::Result<PathBuf> {
    std::env::current_dir().and_then(dunce::canonicalize)
}
