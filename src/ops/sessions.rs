//! A project's other sessions: finding one by name, and telling which of them left work unsaved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::conversation::Conversation;
use super::workspace::Workspace;
use crate::briefing::quote;
use crate::host::Host;
use crate::record::Ending;
use crate::state::{Session, SessionStatus, safe_id};
use crate::sys::files;

/// Listing reads each session's record, so it stops at this many.
const LISTED: usize = 20;

#[derive(Serialize)]
pub struct UnsavedSession {
    pub session: String,
    pub state: Fate,
    pub last_active: Timestamp,
    pub turns: usize,
    pub last_prompt: String,
}

/// What became of a session.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(into = "&str")]
pub enum Fate {
    Crashed,
    StoppedByHost,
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
            Fate::StoppedByHost => "stopped by a usage limit or an error",
            Fate::NotSeenByHooks => "not seen by the hooks",
            Fate::NotSeenToEnd => "not seen to end",
            Fate::Cleared => "cleared",
            Fate::Recovered => "already recovered",
            Fate::Ended => "ended without a save",
        }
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
        traces(conversation.workspace)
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

/// The sessions that are over and went on after their last save, latest first.
pub fn unsaved(conversation: &Conversation) -> Vec<UnsavedSession> {
    let workspace = conversation.workspace;
    let mut traces = traces(workspace);
    traces.retain(|trace| {
        Some(&trace.id) != conversation.session.as_ref()
            && trace.session.as_ref().is_none_or(is_over)
    });
    traces
        .into_iter()
        .take(5 * LISTED)
        .filter_map(|trace| unsaved_work(workspace, trace))
        .take(LISTED)
        .collect()
}

fn is_over(session: &Session) -> bool {
    session.status != SessionStatus::Open || session.process.is_none() || session.has_crashed()
}

/// Latest first.
fn traces(workspace: &Workspace) -> Vec<Trace> {
    let mut traces = Vec::new();
    let mut known = BTreeSet::new();
    for session in workspace.sessions() {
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
                id,
                last_active: files::modified(&path).unwrap_or_default(),
                session: None,
            });
        }
    }
    traces.sort_by_key(|trace| std::cmp::Reverse(trace.last_active));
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
    let conversation = Conversation::of_session(workspace, &trace.id, None);
    let record = conversation.record();
    if trace.session.is_none()
        && !workspace
            .project
            .contains(Path::new(record.folder.as_ref()?))
    {
        return None;
    }
    let messages = record.user_messages();
    let last_prompt = messages.iter().rfind(|said| said.is_content())?;
    let state = fate(trace.session.as_ref(), &record.ending);
    let is_saved = conversation
        .save_receipt()
        .is_some_and(|receipt| receipt.turn >= record.turns);
    if is_saved && state != Fate::Crashed {
        return None;
    }
    Some(UnsavedSession {
        session: trace.id,
        state,
        last_active: trace.last_active,
        turns: record.turns,
        last_prompt: quote::line(&last_prompt.text, 80),
    })
}

fn fate(session: Option<&Session>, ending: &Ending) -> Fate {
    if session.is_some_and(Session::has_crashed) {
        return Fate::Crashed;
    }
    if matches!(ending, Ending::Failed(_)) {
        return Fate::StoppedByHost;
    }
    match session.map(|session| session.status) {
        None => Fate::NotSeenByHooks,
        Some(SessionStatus::Cleared) => Fate::Cleared,
        Some(SessionStatus::Recovered) => Fate::Recovered,
        Some(SessionStatus::Open) => Fate::NotSeenToEnd,
        Some(SessionStatus::Ended | SessionStatus::Crashed) => Fate::Ended,
    }
}
