//! The sessions of a project that crashed or were stopped by their host, and that nobody has taken over.

use jiff::Timestamp;
use serde::Serialize;

use crate::ops::chain::Purpose;
use crate::ops::conversation::Conversation;
use crate::ops::sessions::{self, Fate};
use crate::state::{RECENT_SESSIONS, SessionStatus};

const LISTED: usize = 5;

#[derive(Clone, Serialize)]
pub struct StoppedSession {
    pub session: String,
    pub last_active: Timestamp,
    pub state: Fate,
    /// The first thing that the user really asked for.
    pub request: Option<String>,
    /// Set if it is not this worktree.
    pub worktree: Option<String>,
    #[serde(skip)]
    pub short_id: String,
}

/// Latest first.
pub fn stopped_sessions(conversation: &Conversation) -> Vec<StoppedSession> {
    let workspace = conversation.workspace;
    let all = workspace
        .state
        .sessions_of(&workspace.project, RECENT_SESSIONS);
    let mut stopped = Vec::new();
    for session in &all {
        // Whoever cleared a session has seen how it stood.
        if !session.was_used()
            || session.status == SessionStatus::Cleared
            || Some(&session.id) == conversation.session.as_ref()
        {
            continue;
        }
        let state = sessions::fate(workspace, session);
        if !state.was_cut_off() {
            continue;
        }
        let record = conversation.kept_record(&session.id, None, Purpose::Briefing);
        let is_elsewhere = workspace.project.is_sibling(&session.root);
        stopped.push(StoppedSession {
            session: session.id.clone(),
            last_active: session.last_seen(),
            state,
            request: sessions::request(&record),
            worktree: is_elsewhere.then(|| super::from_here(workspace, &session.root)),
            short_id: sessions::short_id(&session.id, &all).to_owned(),
        });
        if stopped.len() == LISTED {
            break;
        }
    }
    stopped
}
