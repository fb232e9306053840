//! What became of a session, and what work it left unsaved.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::{Session, inherit, seen};
use crate::app::ledger;
use crate::app::records::{self, Extent};
use crate::app::workspace::Workspace;
use crate::briefing::quote;
use crate::record::{Ending, Halt, ReceiptKind, Record, SessionId};
use crate::state::{SessionState, SessionStatus};
use crate::store::StoredHandoff;
use crate::sys::liveness::Liveness;
use crate::text::{hash, words};

/// How long to spend on what an open session has written since its last hook.
const PEEK: Duration = Duration::from_millis(300);

/// A session that did some work after its last save, or was cut off.
#[derive(Clone, Serialize)]
pub struct Unsaved {
    pub session: SessionId,
    pub state: Fate,
    pub last_active: Timestamp,
    pub turns: usize,
    /// What the session is about.
    pub request: String,
    pub last_prompt: String,
    /// How many of its turns no save covers.
    pub unsaved_turns: usize,
    /// Set if it is not this worktree.
    pub worktree: Option<String>,
    #[serde(skip)]
    pub is_script: bool,
}

/// What became of a session.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(into = "&str")]
pub enum Fate {
    Open,
    Crashed,
    UsageLimit,
    HostError,
    NotSeenByHooks,
    NotSeenToEnd,
    Cleared,
    Recovered,
    Ended,
}

impl From<Fate> for &str {
    fn from(fate: Fate) -> Self {
        match fate {
            Fate::Crashed => "crashed",
            Fate::Open => "open",
            Fate::UsageLimit | Fate::HostError => "stopped by a usage limit or an error",
            Fate::NotSeenByHooks => "not seen by the hooks",
            Fate::NotSeenToEnd => "not seen to end",
            Fate::Cleared => "cleared",
            Fate::Recovered => "already recovered",
            Fate::Ended => "ended without a save",
        }
    }
}

impl Fate {
    /// For people. The JSON has one name for both of the host's ways to stop a session.
    pub fn label(self) -> &'static str {
        match self {
            Fate::UsageLimit => "hit a usage limit",
            Fate::HostError => "stopped on an error",
            other => other.into(),
        }
    }

    /// Whether the session stopped against the user's will.
    pub fn was_cut_off(self) -> bool {
        matches!(self, Fate::Crashed | Fate::UsageLimit | Fate::HostError)
    }
}

pub fn fate(workspace: &Workspace, session: &Session) -> Fate {
    let Some(state) = &session.state else {
        let record = records::load(workspace, &session.id, Extent::Recent);
        return match record.ending {
            _ if was_taken_over(workspace, session, record.turns) => Fate::Recovered,
            Ending::Failed(_) if record.usage_limit => Fate::UsageLimit,
            Ending::Failed(_) => Fate::HostError,
            _ => Fate::NotSeenByHooks,
        };
    };
    let state = caught_up(workspace, state);
    let is_running =
        || state.status == SessionStatus::Open && state.liveness() == Liveness::Running;
    match (state.meter.halt, state.status) {
        (None, _) if is_running() => Fate::Open,
        (_, SessionStatus::Recovered) => Fate::Recovered,
        _ if was_taken_over(workspace, session, state.meter.turns()) => Fate::Recovered,
        _ if state.has_crashed() => Fate::Crashed,
        (Some(Halt::UsageLimit), _) => Fate::UsageLimit,
        (Some(Halt::Error), _) => Fate::HostError,
        (None, SessionStatus::Open) => Fate::NotSeenToEnd,
        (None, SessionStatus::Cleared | SessionStatus::ClearedForPlan) => Fate::Cleared,
        (None, SessionStatus::Ended | SessionStatus::Crashed) => Fate::Ended,
    }
}

/// `None` if a save covers all that the session did, or if it did nothing.
pub fn unsaved(workspace: &Workspace, session: &Session) -> Option<Unsaved> {
    let record = records::load(workspace, &session.id, Extent::Recent);
    let saved = ledger::last_save(ledger::of(workspace, &session.id));
    let is_later = |turn: usize| saved.as_ref().is_none_or(|saved| turn > saved.turn);
    let mut messages = record.user_messages();
    messages.retain(|said| said.is_content());
    let prompts = messages
        .iter()
        .filter(|said| said.opens_turn && is_later(said.turn));
    // The turn that resumes a handoff has no words, and goes straight on to work.
    let has_edited = record.files_edited.iter().any(|edit| is_later(edit.turn));
    let unsaved_turns = prompts.count().max(usize::from(has_edited));
    let state = fate(workspace, session);
    if unsaved_turns == 0 && (!state.was_cut_off() || record.has_no_entries()) {
        return None;
    }
    let project = &workspace.project;
    Some(Unsaved {
        session: session.id.clone(),
        state,
        last_active: session.last_active,
        turns: record.turns,
        request: topic(&record).unwrap_or_default(),
        last_prompt: messages
            .last()
            .map_or(String::new(), |said| quote::line(&said.text, 80)),
        unsaved_turns,
        is_script: session.is_script,
        worktree: project
            .is_sibling(&session.root)
            .then(|| project.way_to(&session.root)),
    })
}

/// The latest work that went on from a handoff: in a session that had it, or else in the one that saved it.
pub fn unsaved_after(workspace: &Workspace, stored: &StoredHandoff) -> Option<Unsaved> {
    let is_its_last = |id: &SessionId| {
        let saved = ledger::last_save(workspace.user_receipts().of_session(id));
        saved.is_some_and(|saved| saved.hash == stored.hash)
    };
    let mut ids = Vec::from_iter(stored.saver().filter(is_its_last));
    ids.extend(inherit::followers(workspace, stored, Timestamp::MAX));
    let sessions = ids.iter().rev().filter_map(|id| seen(workspace, id));
    sessions
        .filter_map(|session| unsaved(workspace, &session))
        .find(|work| work.unsaved_turns > 0)
}

/// What a session is about, on one line: the first message that is more than "yes" or "go on".
pub fn topic(record: &Record) -> Option<String> {
    let mut messages = record.user_messages();
    messages.retain(|said| said.is_content() && said.opens_turn);
    let chosen = messages.iter().find(|said| is_request(&said.text));
    let longest = messages.iter().max_by_key(|said| said.text.len());
    let text = &chosen.or(longest)?.text;
    Some(quote::line(text.trim_start_matches(['#', ' ']), 80))
}

/// Whether a message names something to do, in two words or more beyond those that only greet, assent or urge on.
fn is_request(text: &str) -> bool {
    const FILLER: &str = "a again ahead all and carry continue cool do fine from go going good great \
        handoff hello hey hi i is it keep last left let lets look looks next no now off ok okay on pick \
        please proceed resume right s sounds start sure thank thanks that the there this time up us we \
        were where with work yeah yep yes you";
    let telling = words(text).filter(|word| FILLER.split(' ').all(|filler| filler != word));
    // Some scripts put no spaces between words.
    let weight: usize = telling
        .map(|word| if word.len() > 15 { 2 } else { 1 })
        .take(2)
        .sum();
    weight >= 2
}

/// No hook fires when a turn stops on the host's error, so only the transcript shows it.
fn caught_up(workspace: &Workspace, state: &SessionState) -> SessionState {
    let mut state = state.clone();
    if state.status == SessionStatus::Open {
        workspace.state.catch_up(&mut state, PEEK);
    }
    state
}

/// Whether another session took over all of its `turns`.
fn was_taken_over(workspace: &Workspace, session: &Session, turns: usize) -> bool {
    let links = workspace
        .user_receipts()
        .of_hash(&hash(&*session.id), ReceiptKind::Linked);
    links.iter().any(|(_, link)| match link.linked() {
        Some((_, Some(place))) => place.turn >= turns,
        _ => link.at > session.last_active,
    })
}

#[cfg(test)]
mod tests {
    use super::is_request;

    #[test]
    fn assent_and_greetings_are_not_requests() {
        for text in [
            "yes",
            "go",
            "A.",
            "Yes, go ahead please!",
            "ok let's continue where we left off",
            "はい",
        ] {
            assert!(!is_request(text), "{text}");
        }
        for text in [
            "fix tests",
            "yes, but use Redis",
            "Why is CI red?",
            "テストを直してください",
        ] {
            assert!(is_request(text), "{text}");
        }
    }
}
