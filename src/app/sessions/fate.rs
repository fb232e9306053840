//! What became of a session, and what work it left unsaved.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::{Session, inherit, list, seen, short_id};
use crate::app::records::{self, Extent};
use crate::app::workspace::Workspace;
use crate::app::{ledger, threads};
use crate::briefing::quote;
use crate::host::Host;
use crate::record::{
    Ending, Halt, PASTE, Place, Predecessor, REQUEST_BYTES, Receipt, ReceiptKind, Record, Said,
    SessionId, Trigger, TriggerKind,
};
use crate::state::{SessionState, SessionStatus};
use crate::store::StoredHandoff;

use crate::text::{ago, hash};

/// How long to spend on what an open session has written since its last hook.
const PEEK: Duration = Duration::from_millis(300);

/// A shorter request says less about the work than what the session took over.
const TOPIC_BYTES: usize = 16;
/// Each session's record has to be read, so a list looks at no more than so many.
const LOOKED_AT: usize = 100;

/// A session that did some work after its last save, or was cut off.
#[derive(Clone, Serialize)]
pub struct Unsaved {
    pub session: SessionId,
    pub state: Fate,
    pub last_active: Timestamp,
    pub turns: usize,
    /// The first thing that the user asked for.
    pub request: String,
    /// What the unsaved work is about.
    pub topic: String,
    /// The shortest start of its id that means it alone.
    pub name: String,
    /// What a person types to pick it up.
    pub command: String,
    pub host: Host,
    pub branch: Option<String>,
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
    /// Another session went on with it, and now stands for the work.
    Recovered,
    /// It was given to a shell or to an agent without hooks, at this time. Nothing tells that anyone went on.
    HandedOn(Timestamp),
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
            Fate::Recovered | Fate::HandedOn(_) => "already recovered",
            Fate::Ended => "ended without a save",
        }
    }
}

impl Fate {
    /// For people, before a time. The JSON has one name for both of the host's ways to stop a session.
    pub fn label(self) -> &'static str {
        match self {
            Fate::UsageLimit => "hit a usage limit",
            Fate::HostError => "stopped on an error",
            Fate::Open => "still open, last used",
            Fate::NotSeenByHooks => "last used",
            Fate::NotSeenToEnd => "maybe still open, last used",
            Fate::Recovered => "picked up since, last used",
            Fate::HandedOn(_) => "handed on, last used",
            Fate::Ended => "closed",
            Fate::Crashed | Fate::Cleared => self.into(),
        }
    }

    /// Whether the session stopped against the user's will.
    pub fn was_cut_off(self) -> bool {
        matches!(self, Fate::Crashed | Fate::UsageLimit | Fate::HostError)
    }
}

impl Unsaved {
    /// Whether it is there for someone to pick up.
    pub fn is_left(&self) -> bool {
        !matches!(self.state, Fate::Open | Fate::Recovered)
    }

    /// Its topic and its end, as in `"Fix the upload" (crashed 2 hours ago)`.
    pub fn describe(&self, now: Timestamp) -> String {
        let when = ago(self.last_active, now);
        format!("\"{}\" ({} {when})", self.topic, self.state.label())
    }
}

pub fn fate(workspace: &Workspace, session: &Session) -> Fate {
    let (end, turns) = own_end(workspace, session);
    if end == Fate::Open {
        return end;
    }
    let mut fate = end;
    for (owner, link) in takeovers(workspace, session, turns) {
        match workspace.state.session(&owner) {
            Some(_) if end.was_cut_off() && !went_on(workspace, &owner, &link) => {}
            Some(other) if other.is_script() && !session.is_script => {}
            Some(_) => return Fate::Recovered,
            None => fate = Fate::HandedOn(link.at),
        }
    }
    fate
}

/// Whether the session with this link went on with the work. It did not if it rewound the takeover, or was a fork for
/// a side question: at most one turn of its own, and no edit.
fn went_on(workspace: &Workspace, id: &SessionId, link: &Receipt) -> bool {
    let record = records::load(workspace, id, Extent::Recent);
    let is_aside = matches!(record.predecessor, Some(Predecessor::Fork { .. }))
        && record.turns <= record.turns_before() + 1
        && record.files_edited.is_empty();
    !is_aside && !record.rewound_turns(Place::END).contains(link.turn)
}

/// How a session ended, whoever took it over, and after how many turns.
fn own_end(workspace: &Workspace, session: &Session) -> (Fate, usize) {
    let Some(state) = &session.state else {
        let record = records::load(workspace, &session.id, Extent::Recent);
        let end = match record.ending {
            Ending::Failed(_) if record.usage_limit => Fate::UsageLimit,
            Ending::Failed(_) => Fate::HostError,
            _ => Fate::NotSeenByHooks,
        };
        return (end, record.turns);
    };
    let state = caught_up(workspace, state);
    let end = match (state.meter.halt, state.status) {
        (_, SessionStatus::Recovered) => Fate::Recovered,
        (None, _) if state.is_running() => Fate::Open,
        _ if state.has_crashed() => Fate::Crashed,
        (Some(Halt::UsageLimit), _) => Fate::UsageLimit,
        (Some(Halt::Error), _) => Fate::HostError,
        (None, SessionStatus::Open) => Fate::NotSeenToEnd,
        (None, SessionStatus::Cleared | SessionStatus::ClearedForPlan) => Fate::Cleared,
        (None, SessionStatus::Ended | SessionStatus::Crashed) => Fate::Ended,
    };
    (end, state.meter.turns())
}

/// `None` if a save covers all that the session did, or if it did nothing.
pub fn unsaved(workspace: &Workspace, session: &Session) -> Option<Unsaved> {
    let record = records::load(workspace, &session.id, Extent::Recent);
    let receipts = ledger::of(workspace, &session.id);
    let saved = ledger::last_save(receipts.clone());
    let is_later = |turn: usize| saved.as_ref().is_none_or(|saved| turn > saved.turn);
    let mut messages = record.user_messages();
    messages.retain(|said| said.is_request());
    let prompts = messages
        .iter()
        .filter(|said| said.opens_turn && is_later(said.turn));
    // The turn that resumes a handoff has no words, and goes straight on to work. Nor have a goal's turns.
    let has_worked = record.files_edited.iter().any(|edit| is_later(edit.turn))
        || goal(&record).is_some_and(|goal| goal.at > saved.as_ref().map(|saved| saved.at));
    // Work that it picked up unsaved is now its own to leave.
    let has_picked_up = receipts.iter().any(|receipt| {
        let is_unsaved = |(id, place): (SessionId, Option<Place>)| {
            let saved = ledger::last_save(workspace.user_receipts().of_session(&id));
            saved.is_none_or(|saved| place.is_some_and(|place| place.turn > saved.turn))
        };
        record.turns > 0 && is_later(receipt.turn) && receipt.linked().is_some_and(is_unsaved)
    });
    let unsaved_turns = prompts
        .count()
        .max(usize::from(has_worked || has_picked_up));
    let state = fate(workspace, session);
    // A terminal that dies after the save has cut nothing off.
    let is_put_away = saved.is_some() && record.ending == Ending::Answered;
    if unsaved_turns == 0 && (!state.was_cut_off() || is_put_away || record.has_no_entries()) {
        return None;
    }
    let project = &workspace.project;
    let worktree = project
        .is_sibling(&session.root)
        .then(|| project.way_to(&session.root));
    let (name, host) = (
        short_id(workspace, &session.id),
        workspace.host_of(&session.id),
    );
    Some(Unsaved {
        session: session.id.clone(),
        state,
        last_active: session.last_active,
        turns: record.turns,
        request: request(&messages).unwrap_or_default(),
        topic: topic(workspace, &session.id),
        name: name.to_owned(),
        command: workspace.pick_up(name, host, worktree.as_deref()),
        host,
        branch: record.branch.clone(),
        last_prompt: messages
            .last()
            .map_or(String::new(), |said| quote::line(&said.text, 80)),
        unsaved_turns,
        is_script: session.is_script,
        worktree,
    })
}

/// The other sessions with unsaved work, in the order of [`list`]. Each is read only when it is asked for.
pub fn all_unsaved(
    workspace: &Workspace,
    since: Option<Timestamp>,
) -> impl Iterator<Item = Unsaved> {
    let others = list(workspace, LOOKED_AT)
        .into_iter()
        .filter(move |session| {
            !workspace.is_caller(&session.id) && Some(session.last_active) > since
        });
    others
        .take(LOOKED_AT)
        .filter_map(|session| unsaved(workspace, &session))
}

/// Those of them that stopped against the user's will. No other session's record is read.
pub fn cut_off(workspace: &Workspace) -> impl Iterator<Item = Unsaved> {
    let mut known = workspace
        .state
        .sessions_of(&workspace.project, super::RECENT);
    known.retain(|state| state.was_used() && !workspace.is_caller(&state.id));
    let known = known.into_iter().map(Session::from);
    known.filter_map(|session| cut_off_work(workspace, &session))
}

/// What a session left if it stopped against the user's will. Whoever cleared it since has seen how it stood.
pub fn cut_off_work(workspace: &Workspace, session: &Session) -> Option<Unsaved> {
    let status = session.state.as_ref().map(|state| state.status);
    if status == Some(SessionStatus::Cleared) || !fate(workspace, session).was_cut_off() {
        return None;
    }
    unsaved(workspace, session)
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

/// What a session's latest work is about, in the user's words: the request that began it or, where that says too
/// little, what the session had taken over.
pub fn topic(workspace: &Workspace, id: &SessionId) -> String {
    let receipts = ledger::of(workspace, id);
    let saved = ledger::last_save(receipts.clone()).map_or(0, |saved| saved.turn);
    let record = records::load(workspace, id, Extent::Recent);
    let mut messages = record.user_messages();
    messages.retain(|said| said.turn > saved);
    let asked = request(&messages);
    let taken_over = || {
        let handoff = ledger::last_handoff(receipts)
            .and_then(|receipt| threads::of_receipt(workspace, &receipt));
        match handoff.filter(|stored| stored.is_own) {
            Some(stored) => Some(quote::line(&stored.handoff.body.objective, 80)),
            None => request(
                &inherit::earlier(workspace, id, Extent::Recent)
                    .first()?
                    .1
                    .user_messages(),
            ),
        }
    };
    let telling = asked.clone().filter(|text| text.len() >= TOPIC_BYTES);
    telling
        .or_else(taken_over)
        .or(asked)
        .or_else(|| Some(quote::line(&goal(&record)?.text, 80)))
        .unwrap_or_else(|| format!("Session {}", short_id(workspace, id)))
}

/// What began the last turn in pursuit of a goal.
fn goal(record: &Record) -> Option<&Trigger> {
    let mut triggers = record.triggers.iter();
    triggers.rfind(|trigger| trigger.kind == TriggerKind::Goal && !trigger.rewound)
}

/// The first of these prompts that says enough, or else the longest. What was pasted is left out.
fn request(messages: &[&Said]) -> Option<String> {
    let prompts = messages
        .iter()
        .filter(|said| said.opens_turn && said.is_request());
    let typed = prompts.map(|said| {
        said.typed
            .as_ref()
            .unwrap_or(&said.text)
            .replace(PASTE, " ")
    });
    let lines: Vec<String> = typed
        .map(|text| quote::line(text.trim_start_matches(['#', ' ']), 80))
        .collect();
    let first = lines.iter().find(|line| line.len() >= REQUEST_BYTES);
    let chosen = first.or_else(|| lines.iter().rev().max_by_key(|line| line.len()));
    chosen.filter(|line| !line.is_empty()).cloned()
}

/// No hook fires when a turn stops on the host's error, so only the transcript shows it.
fn caught_up(workspace: &Workspace, state: &SessionState) -> SessionState {
    let mut state = state.clone();
    if state.status == SessionStatus::Open {
        workspace.state.catch_up(&mut state, PEEK);
    }
    state
}

/// The takeovers of all of a session that has had so many turns, each with its owner.
fn takeovers(workspace: &Workspace, session: &Session, turns: usize) -> Vec<(SessionId, Receipt)> {
    let mut links = workspace
        .user_receipts()
        .of_hash(&hash(&*session.id), ReceiptKind::Linked);
    links.retain(|(_, link)| match link.linked() {
        Some((_, Some(place))) => place.turn >= turns,
        _ => link.at > session.last_active,
    });
    links
}

/// Who made the last of them, for a person.
pub fn successor(workspace: &Workspace, session: &Session, turns: usize) -> Option<String> {
    let links = takeovers(workspace, session, turns).into_iter();
    let (owner, link) = links.max_by_key(|(_, link)| link.at)?;
    let who = match workspace.state.session(&owner) {
        Some(other) => format!("another {} session", other.host.facts().name),
        None if *owner == *ledger::SHELL => "another agent".to_owned(),
        None => owner.to_string(),
    };
    Some(format!(
        "{who} took this work over {}",
        ago(link.at, workspace.now)
    ))
}
