//! A session started: after a compaction, a `/clear`, a resume, or afresh.

mod left;

use anyhow::Result;

use super::{CATCH_UP, Hook, clear, compact, notice, reply, settings};
use crate::app::ledger;
use crate::app::records::{self, Extent};
use crate::app::sessions::{self, inherit};
use crate::briefing::messages;
use crate::host::Host;
use crate::host::event::{Reply, StartCause};
use crate::record::{Predecessor, SessionId};
use crate::state::{SeenStart, SessionState, SessionStatus};
use crate::sys::liveness::Process;
use crate::text::count;
use left::Left;

/// The same start within this many seconds, with nothing in between, is one event delivered twice.
const REPEAT_SECONDS: i64 = 3;

pub fn run(hook: &Hook, cause: StartCause) -> Result<Option<Reply>> {
    let state = &hook.workspace.state;
    state.or_log(hook.host.export_path());
    let mut unstored = None;
    let session = match hook.update(|session| take_event(hook, session, cause)) {
        Ok(Some(session)) => session,
        Ok(None) => return Ok(None),
        // The transcript alone makes a briefing, and a full disk must not cost the user's words.
        Err(error) if matches!(cause, StartCause::Compact | StartCause::Clear) => {
            state.or_log::<()>(Err(error));
            let mut session = state.session(&hook.session).unwrap_or_default();
            session.id.clone_from(&hook.session);
            hook.stamp(&mut session);
            unstored = Some(format!(
                "nothing can be stored in {}; free some space there, or run `handoff doctor`.",
                state.0.display()
            ));
            session
        }
        Err(error) => return Err(error),
    };
    let reply = match cause {
        StartCause::Compact => compact::after(hook, &session),
        _ => begin(hook, &session, cause)?,
    };
    Ok(settings::tell(reply, unstored))
}

/// A session began, or was opened again.
fn begin(hook: &Hook, session: &SessionState, cause: StartCause) -> Result<Option<Reply>> {
    let state = &hook.workspace.state;
    let mut others = state.sessions_of(&hook.workspace.project, sessions::RECENT);
    others.retain(|other| other.id != session.id);
    let mut previous = in_same_process(session, &others);
    if cause == StartCause::Clear
        && let Some(clues) = hook.host.clear_clues(
            &session.id,
            session.transcript.as_deref(),
            &session.root,
            hook.workspace.now,
        )
    {
        match left::find(hook, &clues, &others) {
            Left::Certain(left) => previous = Some(left),
            Left::Uncertain(candidates) => return Ok(left::name_saves(hook, &candidates)),
        }
    }
    let previous = previous.map(|previous| close(hook, previous, cause));
    match (cause, previous) {
        (StartCause::Clear | StartCause::Startup, Some(cleared)) => clear::run(hook, &cleared),
        (StartCause::Startup, None) => {
            let notice = notice::run(hook, session, &others);
            state.or_log(state.prune());
            notice
        }
        (StartCause::Fork, previous) => {
            link_fork(hook, session, previous)?;
            Ok(undelivered(hook))
        }
        (StartCause::Resume, _) => Ok(undelivered(hook)),
        (StartCause::Clear | StartCause::Compact, _) => Ok(None),
    }
}

/// The session, unless another copy of this hook has already taken the event.
fn take_event(hook: &Hook, session: &mut SessionState, cause: StartCause) -> Option<SessionState> {
    let now = hook.workspace.now;
    session.process = hook.host.pid().map(Process::identify);
    let mut around = Host::running_sessions().into_iter();
    session.within = around
        .find(|outer| outer.host != hook.host)
        .map(|outer| outer.id);
    session.is_unattended = !hook.host.is_attended();
    // After a compaction the time is needed for the briefing.
    if cause != StartCause::Compact {
        hook.workspace.state.catch_up(session, CATCH_UP);
    }
    let signature = format!("{cause:?} {:?}", hook.host.pid());
    if let Some(last) = &session.last_start
        && last.signature == signature
        && now.duration_since(last.at).as_secs() < REPEAT_SECONDS
    {
        return None;
    }
    session.last_start = Some(SeenStart { signature, at: now });
    Some(session.clone())
}

/// The session that this one's terminal ran last.
fn in_same_process<'a>(
    session: &SessionState,
    others: &'a [SessionState],
) -> Option<&'a SessionState> {
    let process = session.process.as_ref()?;
    let is_same = |other: &&SessionState| {
        let theirs = other.process.as_ref();
        theirs.is_some_and(|theirs| theirs.is_same(process))
    };
    others
        .iter()
        .filter(is_same)
        .max_by_key(|other| other.last_seen())
}

/// A terminal runs one session at a time, so the one that it ran last is over, whether or not the host said so.
fn close(hook: &Hook, previous: &SessionState, cause: StartCause) -> SessionState {
    let state = &hook.workspace.state;
    let close = |previous: &mut SessionState| {
        state.catch_up(previous, CATCH_UP);
        previous.status = match (previous.status, cause) {
            (SessionStatus::Open | SessionStatus::Ended, StartCause::Clear)
            | (SessionStatus::Open, StartCause::Startup) => SessionStatus::Cleared,
            (SessionStatus::Open, _) => SessionStatus::Ended,
            (status, _) => status,
        };
        previous.clone()
    };
    let stored = state.or_log(state.update(&previous.id, close));
    stored.unwrap_or_else(|| close(&mut previous.clone()))
}

/// Every kind of fork is a takeover. Its transcript may name the parent, or it is the session that this terminal has
/// just left, or else the host may say what the process was started from. One that only its transcript will name is
/// linked when that is written.
fn link_fork(hook: &Hook, session: &SessionState, left: Option<SessionState>) -> Result<()> {
    let workspace = &hook.workspace;
    let told = hook.host.fork_parent().map(|id| SessionId::new(&id));
    let parent = left.or_else(|| workspace.state.session(&told?));
    let named = session
        .meter
        .predecessor
        .as_ref()
        .and_then(Predecessor::session);
    if let Some(parent) = parent.filter(|parent| parent.id != session.id) {
        if named.as_ref() != Some(&parent.id) {
            let link = inherit::link_to(workspace, &parent.id);
            ledger::store(
                workspace,
                &ledger::fork(workspace, &link, session.meter.turns(), workspace.now),
            )?;
        }
        hook.update(|session| session.nudges = parent.nudges)?;
    }
    sessions::secure(workspace, session)
}

/// A resumed session has all of its history but for what was still in the queue.
fn undelivered(hook: &Hook) -> Option<Reply> {
    let record = records::load(&hook.workspace, &hook.session, Extent::Recent);
    let waiting: Vec<_> = record.said.iter().filter(|said| said.waiting).collect();
    if waiting.is_empty() {
        return None;
    }
    let queued = count(waiting.len(), "message");
    reply(
        messages::undelivered(&waiting, &hook.session, hook.host.facts().hook_budget),
        format!("handoff: passed on {queued} that you had queued and that never arrived."),
    )
}
