//! A session started: after a compaction, a `/clear`, a resume, or afresh.

use anyhow::Result;

use super::{CATCH_UP, Hook, compact, notice, reply};
use crate::briefing::{HOOK_BUDGET, messages, quote};
use crate::host::event::{Reply, StartCause};
use crate::nudge::FRESH_TURNS;
use crate::record::ReceiptKind;
use crate::state::{Process, Session, SessionStatus};
use crate::text::count;

/// The same start within this many seconds, with nothing in between, is one event delivered twice.
const REPEAT_SECONDS: i64 = 3;

pub fn run(hook: &Hook, source: StartCause) -> Result<Option<Reply>> {
    let state = &hook.workspace.state;
    state.or_log(hook.host.export_path());
    let claimed = match hook.update(|session| claim(hook, session, source)) {
        // The transcript alone makes a briefing, and a full disk must not cost the user's words.
        Err(error) if source == StartCause::Compact => {
            state.or_log::<()>(Err(error));
            let mut session = state.session(&hook.session).unwrap_or_default();
            (session.transcript, session.id) =
                (hook.find_transcript(&session), hook.session.clone());
            Some(session)
        }
        claimed => claimed?,
    };
    let Some(session) = claimed else {
        return Ok(None);
    };
    if source == StartCause::Compact {
        return Ok(compact::after(hook, &session));
    }
    let mut others = state.sessions();
    others.retain(|other| other.id != session.id);
    // A terminal runs one session at a time, so the one it ran last is over, whether or not the host said so.
    let previous = others
        .iter()
        .filter(|other| other.process.is_some() && other.process == session.process)
        .max_by_key(|other| other.last_seen());
    let is_clear = matches!(source, StartCause::Clear | StartCause::Startup);
    let previous = previous.map(|previous| {
        state.update(&previous.id, |previous| {
            state.catch_up(previous, CATCH_UP);
            if previous.life == SessionStatus::Open {
                previous.life = if is_clear {
                    SessionStatus::Cleared
                } else {
                    SessionStatus::Ended
                };
            }
            previous.clone()
        })
    });
    match (source, previous.transpose()?) {
        (StartCause::Clear | StartCause::Startup, Some(cleared)) => after_clear(hook, &cleared),
        (StartCause::Startup, None) => {
            let notice = notice::run(hook, &hook.conversation(&session), &others);
            state.prune(&others);
            notice
        }
        (StartCause::Fork, Some(forked)) => {
            state
                .receipts()
                .of_session(&forked.id)
                .iter()
                .try_for_each(|receipt| state.receipts().add(&session.id, receipt))?;
            hook.update(|session| session.told = forked.told)?;
            Ok(undelivered(hook, &session))
        }
        (StartCause::Resume | StartCause::Fork, _) => Ok(undelivered(hook, &session)),
        (StartCause::Clear | StartCause::Compact, _) => Ok(None),
    }
}

/// The session, unless another copy of this hook has already taken the event.
fn claim(hook: &Hook, session: &mut Session, source: StartCause) -> Option<Session> {
    let (state, now) = (&hook.workspace.state, hook.workspace.now);
    session.process = hook.host.pid().map(Process::identify);
    // After a compaction the whole transcript is read anyway, and the time is needed for that.
    if source != StartCause::Compact {
        state.catch_up(session, CATCH_UP);
    }
    let start = format!("{source:?} {:?}", hook.host.pid());
    let is_repeat = |(last, at): &(String, jiff::Timestamp)| {
        *last == start && now.duration_since(*at).as_secs() < REPEAT_SECONDS
    };
    if session.last_start.as_ref().is_some_and(is_repeat) {
        return None;
    }
    session.last_start = Some((start, now));
    Some(session.clone())
}

fn after_clear(hook: &Hook, cleared: &Session) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let conversation = hook.conversation(cleared);
    let Some(receipt) = conversation.save_receipt() else {
        return Ok(None);
    };
    let turns = cleared.meter.turns.saturating_sub(receipt.turn);
    let to_user = |message: String| {
        Ok(Some(Reply {
            to_model: None,
            to_user: message,
        }))
    };
    if turns >= FRESH_TURNS {
        return to_user(format!(
            "handoff: a clean slate. The last save was {} ago; /handoff resume loads it.",
            count(turns, "turn")
        ));
    }
    let Some((entry, _)) = workspace.store.read_receipted(&receipt) else {
        if !receipt.path.exists() {
            return Ok(None);
        }
        let name = quote::code(&workspace.project.name(&receipt.path), 200);
        let text = format!(
            "The handoff {name} was changed after it was saved, so it was not loaded. /handoff resume reads it."
        );
        return Ok(reply(text.clone(), format!("handoff: {text}")));
    };
    let briefing = conversation
        .brief_handoff(
            &entry,
            "after /clear, from the handoff that this terminal had just saved",
        )
        .render(HOOK_BUDGET);
    hook.update(|session| {
        session.briefed_with = Some(conversation.receipt(&entry, ReceiptKind::Received, 0))
    })?;
    let body = &entry.handoff.body;
    Ok(reply(
        briefing,
        format!(
            "handoff: loaded \"{}\". First: {}",
            quote::line(&body.objective, 70),
            quote::line(body.first().unwrap_or(""), 110)
        ),
    ))
}

/// A resumed session has all of its history but for what was still in the queue.
fn undelivered(hook: &Hook, session: &Session) -> Option<Reply> {
    let conversation = hook.conversation(session);
    let record = conversation.record();
    let waiting: Vec<_> = record.said.iter().filter(|said| said.waiting).collect();
    if waiting.is_empty() {
        return None;
    }
    let queued = count(waiting.len(), "message");
    reply(
        messages::undelivered(&waiting, &session.id, HOOK_BUDGET.into()),
        format!("handoff: passed on {queued} that you had queued and that never arrived."),
    )
}
