//! A turn ended, or the session did. Both take notes, and a turn's end tells the user what a save did to their rules.

use anyhow::Result;
use jiff::Timestamp;

use super::{CATCH_UP, Hook};
use crate::app::sessions::secure;
use crate::app::{ledger, threads};
use crate::document::{Body, news};
use crate::host::event::{EndCause, Reply, TurnEnd};
use crate::record::{ReceiptKind, Task};
use crate::state::{AtTurnEnd, SessionState, SessionStatus};
use crate::store::StoredHandoff;
use crate::text::{clip, hash, tail};

pub fn run(hook: &Hook, end: TurnEnd) -> Result<Option<Reply>> {
    let secrets = &hook.workspace.settings.secrets;
    let answer = end.answer.map(|text| tail(&secrets.redact(&text), 1200));
    let redacted = |task: &Task| Task {
        id: clip(&task.id, 40),
        what: clip(&secrets.redact(&task.what), 200),
    };
    let background = end
        .background
        .map(|tasks| tasks.iter().map(redacted).collect());
    let session = hook.update(|session| {
        session.window = end.window.or(session.window);
        hook.workspace.state.catch_up(session, CATCH_UP);
        hook.earn_receipt(session);
        let turn = session.turn();
        // The user may have erased this turn while it ran.
        let is_kept = !hook
            .workspace
            .state
            .dropped_turns(&session.id)
            .contains(turn);
        session.answer = answer
            .filter(|_| is_kept)
            .map(|value| AtTurnEnd { turn, value });
        session.background = background
            .filter(|_| is_kept)
            .map(|value| AtTurnEnd { turn, value });
        session.scheduled = end.scheduled.iter().map(hash).collect();
        session.clone()
    })?;
    let state = &hook.workspace.state;
    state.or_log(secure(&hook.workspace, &session));
    news_of_saves(hook, &session)
}

/// A save's own output is folded away, and the model may not pass it on.
fn news_of_saves(hook: &Hook, session: &SessionState) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let mut saves = workspace.user_receipts().of_session(&session.id);
    saves.retain(|save| save.action == ReceiptKind::Saved && Some(save.at) > session.announced);
    saves.sort_by_key(|save| save.at);
    let Some(latest) = saves.last().map(|save| save.at) else {
        return Ok(None);
    };
    if hook.update(|session| session.announced.replace(latest))? == Some(latest) {
        return Ok(None);
    }
    let (times, saved): (Vec<Timestamp>, Vec<StoredHandoff>) = (saves.iter())
        .filter_map(|save| Some((save.at, threads::of_receipt(workspace, save)?)))
        // A fork also holds the receipts of the session that it came from.
        .filter(|(_, stored)| stored.session().as_ref() == Some(&session.id))
        .unzip();
    let (Some(first_at), Some(last)) = (times.first(), saved.last()) else {
        return Ok(None);
    };
    let mut before = ledger::of(workspace, &session.id);
    before.retain(|receipt| receipt.at < *first_at);
    let left = ledger::last_handoff(before)
        .and_then(|receipt| threads::of_receipt(workspace, &receipt))
        .filter(|had| had.is_own && had.thread() != last.thread())
        .map(|had| threads::rows(workspace, &had));
    let bodies: Vec<Body> = saved.into_iter().map(|save| save.handoff.body).collect();
    let news = news::text(&bodies, left.as_ref());
    Ok((!news.is_empty()).then(|| Reply {
        to_model: None,
        to_user: format!("handoff: {news}. If that is wrong, say the rule again and save."),
    }))
}

pub fn end(hook: &Hook, cause: EndCause) -> Result<Option<Reply>> {
    let state = &hook.workspace.state;
    let has_transcript = hook.transcript.as_ref().is_some_and(|path| path.exists());
    let status = state.session(&hook.session).map(|session| session.status);
    // The host also reports the end of sessions that never started.
    if status.is_none() && !has_transcript {
        return Ok(None);
    }
    let session = hook.update(|session| {
        state.catch_up(session, CATCH_UP / 4);
        session.status = match cause {
            // A host may end a cleared session only after the next one has begun.
            EndCause::Exit if status == Some(SessionStatus::Cleared) => SessionStatus::Cleared,
            EndCause::Exit => SessionStatus::Ended,
            EndCause::Clear => SessionStatus::Cleared,
            EndCause::ClearForPlan => SessionStatus::ClearedForPlan,
        };
        session.clone()
    })?;
    secure(&hook.workspace, &session)?;
    Ok(None)
}
