//! A project's other sessions: finding one by name, and telling which of them left work unsaved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::chain::Purpose;
use super::conversation::Conversation;
use super::guard;
use super::receipts::latest_save;
use super::workspace::Workspace;
use crate::briefing::quote;
use crate::host::Host;
use crate::record::{Ending, Halt, ReceiptKind, Record};
use crate::state::{RECENT_SESSIONS, Session, SessionStatus, safe_id};
use crate::store::{Catalog, StoredHandoff};
use crate::sys::files;
use crate::sys::liveness::Liveness;
use crate::text::{hash, words};

/// Listing reads each session's record, so it stops at this many.
const LISTED: usize = 20;
/// How many of the latest sessions with work are read, to find the one in which someone spoke last.
const COMPARED: usize = 8;
/// How long to spend on what an open session has written since its last hook.
const PEEK: Duration = Duration::from_millis(300);

#[derive(Serialize)]
pub struct UnsavedSession {
    pub session: String,
    pub state: Fate,
    pub last_active: Timestamp,
    pub turns: usize,
    /// The first thing that the user really asked for.
    pub request: String,
    pub last_prompt: String,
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

/// A session that the hooks know, or one of which there is only a transcript.
struct Trace {
    id: String,
    last_active: Timestamp,
    session: Option<Session>,
}

/// The one session of this project whose id starts with `name`.
pub fn find(conversation: &Conversation, name: &str) -> Option<String> {
    let mut ids: BTreeSet<String> = conversation.session.iter().cloned().collect();
    ids.extend(
        traces(conversation.workspace, usize::MAX)
            .into_iter()
            .map(|trace| trace.id),
    );
    if ids.contains(name) {
        return Some(name.to_owned());
    }
    ids.retain(|id| id.starts_with(name) || *id == safe_id(name));
    if ids.len() == 1 {
        ids.pop_first()
    } else {
        None
    }
}

/// The session that a name means, where it could also mean a handoff. A whole id always counts, and the start
/// of one only if no handoff goes by that name.
pub fn meant_by(conversation: &Conversation, catalog: &Catalog, name: &str) -> Option<String> {
    let ids = all_ids(conversation, catalog);
    if ids.iter().any(|id| id == name) {
        return Some(name.to_owned());
    }
    let matching: Vec<&String> = ids.iter().filter(|id| id.starts_with(name)).collect();
    match matching[..] {
        [only] if catalog.matching(name).is_empty() => Some(only.clone()),
        _ => None,
    }
}

/// Every session of this project, in any worktree, of which something is left: the hooks' state, a
/// transcript, or a handoff that this user saved.
pub fn all_ids(conversation: &Conversation, catalog: &Catalog) -> BTreeSet<String> {
    let workspace = conversation.workspace;
    let known = workspace.state.sessions_of(&workspace.project, usize::MAX);
    let mut ids: BTreeSet<String> = known.into_iter().map(|session| session.id).collect();
    ids.extend(conversation.session.clone());
    for stored in &catalog.entries {
        if let Some(id) = &stored.handoff.meta.session
            && conversation.vouches(&stored.hash, ReceiptKind::Saved)
        {
            ids.insert(safe_id(id));
        }
    }
    for (id, path) in transcripts(workspace) {
        if !ids.contains(&id) && guard::started_in_project(workspace, &path) {
            ids.insert(id);
        }
    }
    ids
}

/// The sessions that are over and went on after their last save, latest first.
pub fn unsaved(conversation: &Conversation) -> Vec<UnsavedSession> {
    let workspace = conversation.workspace;
    let mut traces = traces(workspace, RECENT_SESSIONS);
    traces.retain(|trace| Some(&trace.id) != conversation.session.as_ref());
    traces
        .into_iter()
        .take(5 * LISTED)
        .filter_map(|trace| unsaved_work(workspace, trace))
        .take(LISTED)
        .collect()
}

/// The session with work in which someone spoke last, open or not. A hook's time would not tell, since a
/// session can end long after it was used.
pub fn newest_with_work(workspace: &Workspace) -> Option<String> {
    let mut newest: Option<(Option<Timestamp>, String)> = None;
    let mut with_work = 0;
    for trace in traces(workspace, RECENT_SESSIONS)
        .into_iter()
        .take(5 * LISTED)
    {
        let conversation = Conversation::of_session(workspace, &trace.id, None);
        let record = conversation.recent_record();
        let folder = record.folder.as_deref().map(Path::new);
        let is_here = trace.session.is_some()
            || folder.is_some_and(|folder| workspace.project.contains(folder));
        let is_recorded = !record.said.is_empty() || !record.replies.is_empty();
        if !is_here || !is_recorded || !record.has_work() {
            continue;
        }
        let said = record.said.iter().map(|said| said.at);
        let replies = record.replies.iter().map(|reply| reply.at);
        let runs = record.commands.iter().map(|run| run.at);
        newest = newest.max(Some((
            said.chain(replies).chain(runs).max().flatten(),
            trace.id,
        )));
        with_work += 1;
        if with_work == COMPARED {
            break;
        }
    }
    newest.map(|(_, id)| id)
}

/// What became of a session, told without reading its record.
pub fn fate(workspace: &Workspace, session: &Session) -> Fate {
    if last_takeover(workspace, &session.id) > Some(session.last_seen()) {
        return Fate::Recovered;
    }
    if session.has_crashed() {
        return Fate::Crashed;
    }
    let halt = match session.status {
        // No hook fires when a turn stops on the host's error, so only the transcript shows it.
        SessionStatus::Open => {
            let mut latest = session.clone();
            workspace.state.catch_up(&mut latest, PEEK);
            latest.meter.halt
        }
        _ => session.meter.halt,
    };
    match (halt, session.status) {
        (_, SessionStatus::Recovered) => Fate::Recovered,
        (Some(Halt::UsageLimit), _) => Fate::UsageLimit,
        (Some(Halt::Error), _) => Fate::HostError,
        (None, SessionStatus::Open) if session.liveness() == Liveness::Running => Fate::Open,
        (None, SessionStatus::Open) => Fate::NotSeenToEnd,
        (None, SessionStatus::Cleared | SessionStatus::ClearedForPlan) => Fate::Cleared,
        (None, SessionStatus::Ended | SessionStatus::Crashed) => Fate::Ended,
    }
}

/// The session that last received a handoff, if it was used and has saved nothing since.
pub fn unsaved_since(workspace: &Workspace, stored: &StoredHandoff) -> Option<Session> {
    let folder = workspace.user_receipts();
    let mut receivers = folder.of_hash(&stored.hash, ReceiptKind::Received);
    receivers.sort_by_cached_key(|(_, receipt)| std::cmp::Reverse(receipt.at));
    let (session, received) = receivers.into_iter().find_map(|(id, receipt)| {
        let session = workspace.state.session(&id)?;
        session.was_used().then_some((session, receipt))
    })?;
    match latest_save(folder.of_session(&session.id)) {
        Some(saved) if saved.at > received.at => None,
        _ => Some(session),
    }
}

/// What a session is about, on one line: the first message that is more than "yes" or "go on".
pub fn request(record: &Record) -> Option<String> {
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

/// The shortest start of an id, of eight characters or more, that no other of these sessions shares.
pub fn short_id<'a>(id: &'a str, sessions: &[Session]) -> &'a str {
    let is_shared = |start: &str| {
        sessions
            .iter()
            .any(|other| other.id != id && other.id.starts_with(start))
    };
    // A UUID of version 7 starts with the time, which a session that begins a minute later shares.
    let is_timed = id.len() == 36 && id.as_bytes()[14] == b'7';
    let shortest = if is_timed { 18 } else { 8 };
    let mut starts = (shortest..id.len()).filter_map(|length| id.get(..length));
    starts.find(|start| !is_shared(start)).unwrap_or(id)
}

fn last_takeover(workspace: &Workspace, session: &str) -> Option<Timestamp> {
    let links = workspace
        .user_receipts()
        .of_hash(&hash(session), ReceiptKind::Linked);
    links.into_iter().map(|(_, link)| link.at).max()
}

/// Latest first.
fn traces(workspace: &Workspace, limit: usize) -> Vec<Trace> {
    let mut traces = Vec::new();
    let mut known = BTreeSet::new();
    for session in workspace.sessions(limit) {
        known.insert(session.id.clone());
        traces.push(Trace {
            id: session.id.clone(),
            last_active: session.last_seen(),
            session: Some(session),
        });
    }
    for (id, path) in transcripts(workspace) {
        if known.insert(id.clone()) {
            traces.push(Trace {
                last_active: files::modified(&path).unwrap_or_default(),
                session: None,
                id,
            });
        }
    }
    traces.sort_by_cached_key(|trace| std::cmp::Reverse(trace.last_active));
    traces
}

fn transcripts(workspace: &Workspace) -> Vec<(String, PathBuf)> {
    let mut found = Vec::new();
    for host in Host::ALL {
        for path in host.transcripts_under(&workspace.project.root) {
            if let Some(session) = Host::session_of(&path) {
                found.push((safe_id(&session.id), path));
            }
        }
    }
    found
}

fn unsaved_work(workspace: &Workspace, trace: Trace) -> Option<UnsavedSession> {
    let is_indexed = trace.session.is_some();
    let session = trace.session.or_else(|| workspace.state.session(&trace.id));
    let mut state = match &session {
        Some(session) => fate(workspace, session),
        None if last_takeover(workspace, &trace.id) > Some(trace.last_active) => Fate::Recovered,
        None => Fate::NotSeenByHooks,
    };
    if state == Fate::Open {
        return None;
    }
    let conversation = Conversation::of_session(workspace, &trace.id, None);
    let record = &conversation.kept_record(&trace.id, None, Purpose::Briefing);
    if !is_indexed
        && !workspace
            .project
            .contains(Path::new(record.folder.as_ref()?))
    {
        return None;
    }
    let messages = record.user_messages();
    let last_prompt = messages.iter().rfind(|said| said.is_content())?;
    if matches!(state, Fate::Ended | Fate::NotSeenByHooks)
        && matches!(record.ending, Ending::Failed(_))
    {
        state = Fate::HostError;
    }
    let is_saved = conversation
        .save_receipt()
        .is_some_and(|receipt| receipt.turn >= record.turns);
    if is_saved && !state.was_cut_off() {
        return None;
    }
    Some(UnsavedSession {
        session: trace.id,
        state,
        last_active: trace.last_active,
        turns: record.turns,
        request: request(record).unwrap_or_default(),
        last_prompt: quote::line(&last_prompt.text, 80),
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
