//! The sessions of a project that crashed or were stopped by their host, and that nobody has taken over.

use jiff::Timestamp;
use serde::Serialize;

use crate::app::sessions::{self, Fate};
use crate::app::workspace::Workspace;
use crate::record::SessionId;
use crate::state::SessionStatus;

const LISTED: usize = 5;

#[derive(Clone, Serialize)]
pub struct StoppedSession {
    pub session: SessionId,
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
pub fn stopped_sessions(workspace: &Workspace) -> Vec<StoppedSession> {
    let mut all = workspace
        .state
        .sessions_of(&workspace.project, sessions::RECENT);
    // Whoever cleared a session has seen how it stood.
    all.retain(|session| {
        session.was_used()
            && session.status != SessionStatus::Cleared
            && !workspace.is_caller(&session.id)
    });
    let all = all.into_iter().map(sessions::Session::from);
    let cut_off = all.filter(|session| sessions::fate(workspace, session).was_cut_off());
    let stopped = cut_off.filter_map(|session| sessions::unsaved(workspace, &session));
    let listed = stopped.take(LISTED).map(|work| StoppedSession {
        short_id: sessions::short_id(workspace, &work.session).to_owned(),
        session: work.session,
        last_active: work.last_active,
        state: work.state,
        request: Some(work.request).filter(|request| !request.is_empty()),
        worktree: work.worktree,
    });
    listed.collect()
}
