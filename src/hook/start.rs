//! A session started: after a compaction, a `/clear`, a resume, or afresh.

mod left;

use anyhow::Result;

use super::{CATCH_UP, Hook, clear, compact, notice, reply};
use crate::briefing::messages;
use crate::host::Host;
use crate::host::event::{Reply, StartCause};
use crate::state::{RECENT_SESSIONS, SeenStart, Session, SessionStatus};
use crate::sys::liveness::Process;
use crate::text::count;
use left::Left;

/// The same start within this many seconds, with nothing in between, is one event delivered twice.
const REPEAT_SECONDS: i64 = 3;

pub fn run(hook: &Hook, cause: StartCause) -> Result<Option<Reply>> {
    let state = &hook.workspace.state;
    state.or_log(hook.host.export_path());
    let session = match hook.update(|session| take_event(hook, session, cause)) {
        Ok(Some(session)) => session,
        Ok(None) => return Ok(None),
        // The transcript alone makes a briefing, and a full disk must not cost the user's words.
        Err(error) if cause == StartCause::Compact => {
            state.or_log::<()>(Err(error));
            let mut session = state.session(&hook.session).unwrap_or_default();
            session.id.clone_from(&hook.session);
            hook.stamp(&mut session);
            session
        }
        Err(error) => return Err(error),
    };
    if cause == StartCause::Compact {
        return Ok(compact::after(hook, &session));
    }
    let mut others = state.sessions_of(&hook.workspace.project, RECENT_SESSIONS);
    others.retain(|other| other.id != session.id);
    let mut previous = in_same_process(&session, &others);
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
    let previous = previous
        .map(|previous| close(hook, previous, cause))
        .transpose()?;
    match (cause, previous) {
        (StartCause::Clear | StartCause::Startup, Some(cleared)) => {
            clear::run(hook, &session, &cleared)
        }
        (StartCause::Startup, None) => {
            let notice = notice::run(hook, &hook.conversation(&session), &others);
            state.or_log(state.prune());
            notice
        }
        (StartCause::Fork, Some(forked)) => {
            for receipt in state.receipts().of_session(&forked.id) {
                state.receipts().add(&session.id, &receipt)?;
            }
            hook.update(|session| session.nudges = forked.nudges)?;
            Ok(undelivered(hook, &session))
        }
        (StartCause::Resume | StartCause::Fork, _) => Ok(undelivered(hook, &session)),
        (StartCause::Clear | StartCause::Compact, _) => Ok(None),
    }
}

/// The session, unless another copy of this hook has already taken the event.
fn take_event(hook: &Hook, session: &mut Session, cause: StartCause) -> Option<Session> {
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
fn in_same_process<'a>(session: &Session, others: &'a [Session]) -> Option<&'a Session> {
    let process = session.process.as_ref()?;
    let is_same = |other: &&Session| {
        let theirs = other.process.as_ref();
        theirs.is_some_and(|theirs| theirs.is_same(process))
    };
    others
        .iter()
        .filter(is_same)
        .max_by_key(|other| other.last_seen())
}

/// A terminal runs one session at a time, so the one that it ran last is over, whether or not the host said so.
fn close(hook: &Hook, previous: &Session, cause: StartCause) -> Result<Session> {
    let state = &hook.workspace.state;
    state.update(&previous.id, |previous| {
        state.catch_up(previous, CATCH_UP);
        previous.status = match (previous.status, cause) {
            (SessionStatus::Open | SessionStatus::Ended, StartCause::Clear)
            | (SessionStatus::Open, StartCause::Startup) => SessionStatus::Cleared,
            (SessionStatus::Open, _) => SessionStatus::Ended,
            (status, _) => status,
        };
        previous.clone()
    })
}

/// A resumed session has all of its history but for what was still in the queue.
fn undelivered(hook: &Hook, session: &Session) -> Option<Reply> {
    let conversation = hook.conversation(session);
    let record = conversation.recent_record();
    let waiting: Vec<_> = record.said.iter().filter(|said| said.waiting).collect();
    if waiting.is_empty() {
        return None;
    }
    let queued = count(waiting.len(), "message");
    reply(
        messages::undelivered(&waiting, &session.id, hook.host.facts().hook_budget),
        format!("handoff: passed on {queued} that you had queued and that never arrived."),
    )
}
