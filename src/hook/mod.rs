//! `handoff hook`: a file for each event, and here what they share. `shell` keeps any fault in them from
//! reaching the host.

pub mod borrowed;
mod clear;
mod compact;
mod notice;
mod plan;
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

use crate::app::caller::{Caller, Via, project_of};
use crate::app::workspace::Workspace;
use crate::host::Host;
use crate::host::event::{HookEvent, Moment, Reply, StartCause};
use crate::record::SessionId;
use crate::state::{SessionState, SessionStatus, StateDir, log};
use crate::sys::liveness::Process;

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
    session: SessionId,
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
        Moment::Plan(plan) => prompt::run(&hook, None).and_then(|_| plan::prompted(&hook, &plan)),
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
        let session = SessionId::new(&event.session);
        let folder = match event.folder.clone().or_else(|| host.launch_dir()) {
            Some(folder) => folder,
            None => std::env::current_dir().context("the event names no folder")?,
        };
        let home = match event.moment {
            Moment::Start(cause) if cause != StartCause::Compact => None,
            _ => state.session(&session).map(|session| session.root),
        };
        let project = project_of(&folder, home.or_else(|| host.launch_dir()));
        let caller = Caller {
            host,
            session: Some(session.clone()),
            transcript: None,
            via: Via::Hook,
        };
        let mut workspace = Workspace::open(project, folder, state, caller);
        workspace.read_until = Some(
            Instant::now()
                + match event.moment {
                    Moment::End(_) => CATCH_UP / 4,
                    _ => READING,
                },
        );
        Ok(Self {
            host,
            workspace,
            name: event.name,
            is_start: matches!(event.moment, Moment::Start(_)),
            session,
            transcript: event.transcript.clone(),
        })
    }

    /// Stores that the event fired, and where, and makes `change` under the session's lock.
    fn update<T>(&self, change: impl FnOnce(&mut SessionState) -> T) -> Result<T> {
        self.workspace.state.update(&self.session, |session| {
            let was_script = session.is_script();
            self.stamp(session);
            let result = change(session);
            if was_script != session.is_script() {
                session.indexed = None;
            }
            self.list_in_project(session);
            if let Some(branch) = &mut session.meter.branch {
                *branch = self.workspace.settings.secrets.redact_patterns(branch);
            }
            result
        })
    }

    fn stamp(&self, session: &mut SessionState) {
        session.host = self.host;
        if session.root != self.workspace.project.root {
            session.root.clone_from(&self.workspace.project.root);
            session.indexed = None;
        }
        session
            .fired
            .insert(self.name.to_owned(), self.workspace.now);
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
    fn list_in_project(&self, session: &mut SessionState) {
        let Workspace {
            state,
            project,
            now,
            ..
        } = &self.workspace;
        let is_recent = session
            .indexed
            .is_some_and(|time| now.duration_since(time).abs() < RELIST);
        if is_recent {
            return;
        }

        let known = state.project(project);
        session.project = Some(known.key());
        session.indexed = state.or_log(state.enrol(&known, session)).map(|()| *now);
    }

    /// Identifying a process takes several reads, so it is not done again on every prompt.
    fn knows_process(&self, session: &SessionState) -> bool {
        let Some(process) = &session.process else {
            return false;
        };
        session.status == SessionStatus::Open
            && self.host.pid().is_none_or(|pid| process.has_pid(pid))
    }

    /// Some hosts give no path, or a wrong one after a resume or in a worktree.
    fn find_transcript(&self, session: &SessionState) -> Option<PathBuf> {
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

    /// Now that the session is in use, the briefing that it started with counts as taken over.
    fn earn_receipt(&self, session: &mut SessionState) {
        let state = &self.workspace.state;
        session.briefed_with.retain(|receipt| {
            state
                .or_log(state.receipts().add(&session.id, receipt))
                .is_none()
        });
    }
}

fn reply(to_model: String, to_user: impl Into<String>) -> Option<Reply> {
    Some(Reply {
        to_model: Some(to_model),
        to_user: to_user.into(),
    })
}
