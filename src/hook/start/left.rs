//! Works out which session a terminal left by `/clear`, in a host that does not say.
//!
//! A wrong guess would hand one terminal's work to another. So every session that could have been left counts,
//! whether it saved or not, and only a lone one is taken.

use jiff::SignedDuration;

use crate::app::{ledger, threads};
use crate::briefing::quote;
use crate::hook::{Hook, reply};
use crate::host::event::{ClearClues, Reply};
use crate::nudge::FRESH_TURNS;
use crate::state::{SessionState, SessionStatus};
use crate::sys::liveness::Liveness;

/// How far a session's end may lie from the time at which it is due.
const SLACK: SignedDuration = SignedDuration::from_secs(5);
const MOST_NAMED: usize = 10;

pub enum Left<'a> {
    Certain(&'a SessionState),
    /// Any of these, or a session that the hooks never saw.
    Uncertain(Vec<&'a SessionState>),
}

pub fn find<'a>(hook: &Hook, clues: &ClearClues, others: &'a [SessionState]) -> Left<'a> {
    let workspace = &hook.workspace;
    let (mut open, mut ended) = (Vec::new(), Vec::new());
    for other in others {
        if other.host != hook.host || other.root != workspace.project.root {
            continue;
        }
        let is_idle_since = other.last_seen() <= clues.cleared_at + SignedDuration::from_millis(1);
        match other.status {
            SessionStatus::Open if is_idle_since && other.liveness() != Liveness::Gone => {
                open.push(other);
            }
            SessionStatus::Ended if other.last_seen() >= clues.cleared_at => ended.push(other),
            _ => {}
        }
    }
    let waited = workspace.now.duration_since(clues.cleared_at);
    let delay = SignedDuration::try_from(clues.unload_delay).unwrap_or(SignedDuration::MAX);
    if waited - SLACK > delay {
        // The session that was left has ended by now, and on time. One that is still open was not left.
        let is_on_time = |other: &SessionState| {
            (other.last_seen().duration_since(clues.cleared_at) - delay).abs() <= SLACK
        };
        ended.retain(|other| is_on_time(other));
        return match ended[..] {
            [only] => Left::Certain(only),
            [] => Left::Uncertain(open),
            _ => Left::Uncertain(ended),
        };
    }
    open.extend(ended);
    // Hooks hear of a session, new or resumed, only with its next prompt.
    let is_unheard_of = |id: &String| {
        let known = others.iter().find(|other| *other.id == **id);
        let is_candidate = open.iter().any(|other| *other.id == **id);
        !is_candidate
            && known.is_none_or(|other| {
                matches!(other.status, SessionStatus::Ended | SessionStatus::Crashed)
            })
    };
    let has_rival = clues.loaded.iter().any(is_unheard_of);
    match open[..] {
        [only] if !has_rival => Left::Certain(only),
        _ => Left::Uncertain(open),
    }
}

/// Names the handoffs that these sessions have just saved, for the user to choose from.
pub fn name_saves(hook: &Hook, candidates: &[&SessionState]) -> Option<Reply> {
    let workspace = &hook.workspace;
    let mut saves = Vec::new();
    for session in candidates.iter().take(MOST_NAMED) {
        let receipts = workspace.state.receipts().of_session(&session.id);
        if let Some(receipt) = ledger::last_save(receipts)
            && session.turn() < receipt.turn + FRESH_TURNS
            && let Some(stored) = threads::of_receipt(workspace, &receipt)
        {
            let title = quote::line(&stored.handoff.body.objective, 70);
            saves.push(format!("\"{title}\" ({})", stored.id()));
        }
    }
    if saves.is_empty() {
        return None;
    }
    let text = format!(
        "{} does not say which session was cleared, so no handoff was loaded. Just saved here: {}. \
         `{} resume ID` loads one",
        hook.host.facts().name,
        saves.join(", "),
        hook.host.skill("handoff")
    );
    let to_model = format!("Session state: {text}, if the user wants that work.");
    reply(to_model, format!("handoff: {text}."))
}
