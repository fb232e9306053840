//! `handoff hook`: a file for each event, and here what they share. `shell` keeps any fault in them from
//! reaching the host.

mod clear;
mod compact;
mod notice;
mod prompt;
mod settings;
pub mod shell;
mod start;
mod stop;
mod subagent;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::SignedDuration;

use crate::host::event::{HookEvent, Moment, Reply, StartCause};
use crate::host::{Host, HostSession};
use crate::ops::conversation::{Conversation, Role};
use crate::ops::open::project_of;
use crate::ops::workspace::Workspace;
use crate::state::{Session, SessionStatus, StateDir, log, safe_id};
use crate::sys::liveness::Process;

const GIT_DEADLINE: Duration = Duration::from_secs(2);
/// How long to spend on a transcript's unread part. The next event goes on from there.
const CATCH_UP: Duration = Duration::from_millis(800);
/// How long to spend on records. The rest of a hook's time is for storing them, for drift and for the briefing.
const READING: Duration = Duration::from_millis(2500);
const RELIST: SignedDuration = SignedDuration::from_mins(10);

/// One event, and where it fired.
struct Hook {
    host: Host,
    workspace: Workspace,
    /// The host's name for the event.
    name: &'static str,
    is_start: bool,
    session: String,
    transcript: Option<PathBuf>,
}

fn handle(host: Host, event: HookEvent) -> Result<Option<Reply>> {
    let hook = Hook::open(host, &event)?;
    let Workspace {
        settings, state, ..
    } = &hook.workspace;
    let restrictions = settings::restrictions(&hook, &event.moment);
    if settings.disable {
        return Ok(settings::tell(None, restrictions));
    }
    for error in &settings.errors {
        log::append(state, error);
    }
    if let Some(fault) = &settings.privacy_fault {
        return Ok(settings::report_fault(fault, &event.moment));
    }
    let reply = match event.moment {
        Moment::Prompt(text) => prompt::run(&hook, text.as_deref()),
        Moment::BeforeCompaction => compact::before(&hook),
        Moment::Start(cause) => start::run(&hook, cause),
        Moment::SubagentStart => subagent::run(&hook),
        Moment::Stop(end) => stop::run(&hook, end),
        Moment::End(cause) => stop::end(&hook, cause),
    };
    Ok(settings::tell(reply.context(hook.name)?, restrictions))
}

impl Hook {
    fn open(host: Host, event: &HookEvent) -> Result<Self> {
        let state = StateDir::locate()?;
        let session = safe_id(&event.session);
        let folder = match event.folder.clone().or_else(|| host.launch_dir()) {
            Some(folder) => folder,
            None => std::env::current_dir().context("the event names no folder")?,
        };
        let home = match event.moment {
            Moment::Start(cause) if cause != StartCause::Compact => None,
            _ => state.session(&session).map(|session| session.root),
        };
        let project = project_of(&folder, home.or_else(|| host.launch_dir()));
        let mut workspace = Workspace::open(project, folder, state, GIT_DEADLINE);
        workspace.read_until = Some(Instant::now() + READING);
        Ok(Self {
            host,
            workspace,
            name: event.name,
            is_start: matches!(event.moment, Moment::Start(_)),
            session,
            transcript: event.transcript.clone(),
        })
    }

    fn conversation(&self, session: &Session) -> Conversation<'_> {
        let named = HostSession {
            host: session.host,
            id: session.id.clone(),
        };
        let transcript = session.transcript.clone();
        Conversation::new(&self.workspace, Some(named), transcript, Role::Observed)
    }

    /// Stores that the event fired, and where, and makes `change` under the session's lock.
    fn update<T>(&self, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
        self.workspace.state.update(&self.session, |session| {
            self.stamp(session);
            let result = change(session);
            if let Some(branch) = &mut session.meter.branch {
                *branch = self.workspace.settings.secrets.redact_patterns(branch);
            }
            result
        })
    }

    fn stamp(&self, session: &mut Session) {
        session.host = self.host;
        session
            .fired
            .insert(self.name.to_owned(), self.workspace.now);
        self.list_in_project(session);
        if !self.knows_process(session) {
            session.process = self.host.pid().map(Process::identify);
        }
        session.status = SessionStatus::Open;
        if !self.is_start {
            session.last_start = None;
        }
        let transcript = self.find_transcript(session);
        if session.transcript != transcript {
            session.transcript = transcript;
            session.cursor = Default::default();
            session.meter = Default::default();
        }
    }

    /// Keeps the session among its project's recent ones for as long as it is in use.
    fn list_in_project(&self, session: &mut Session) {
        let Workspace {
            state,
            project,
            now,
            ..
        } = &self.workspace;
        let is_recent = session
            .indexed
            .is_some_and(|time| now.duration_since(time).abs() < RELIST);
        if is_recent && session.root == project.root {
            return;
        }
        session.root.clone_from(&project.root);
        let added = state
            .project(project)
            .add_sessions(std::slice::from_ref(&session.id));
        session.indexed = state.or_log(added).map(|()| *now);
    }

    /// Identifying a process takes several reads, so it is not done again on every prompt.
    fn knows_process(&self, session: &Session) -> bool {
        let Some(process) = &session.process else {
            return false;
        };
        session.status == SessionStatus::Open
            && self.host.pid().is_none_or(|pid| process.has_pid(pid))
    }

    /// Some hosts give no path, or a wrong one after a resume or in a worktree.
    fn find_transcript(&self, session: &Session) -> Option<PathBuf> {
        for path in [&self.transcript, &session.transcript]
            .into_iter()
            .flatten()
        {
            if path.exists() {
                return Some(path.clone());
            }
        }
        let found = self.host.find_transcript(&self.session);
        found.or_else(|| self.transcript.clone())
    }

    /// Now that the session is in use, the briefing that it started with counts as received.
    fn earn_receipt(&self, session: &mut Session) {
        let state = &self.workspace.state;
        if let Some(receipt) = &session.briefed_with
            && state
                .or_log(state.receipts().add(&session.id, receipt))
                .is_some()
        {
            session.briefed_with = None;
        }
    }
}

fn reply(to_model: String, to_user: impl Into<String>) -> Option<Reply> {
    Some(Reply {
        to_model: Some(to_model),
        to_user: to_user.into(),
    })
}
