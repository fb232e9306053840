//! What a list says of one handoff.

use jiff::Timestamp;
use serde::Serialize;

use super::{is_waiting, was_received};
use crate::app::workspace::Workspace;
use crate::document::Dialect;
use crate::store::StoredHandoff;

#[derive(Serialize)]
pub struct HandoffSummary {
    pub id: String,
    pub thread: String,
    pub seq: usize,
    pub supersedes: Option<String>,
    pub dialect: Dialect,
    pub objective: String,
    pub first: Option<String>,
    pub path: String,
    pub time: Option<Timestamp>,
    pub author: Option<String>,
    pub branch: Option<String>,
    pub context: Option<String>,
    pub feeling: Option<String>,
    pub live: bool,
    pub waiting: bool,
    pub archived: bool,
    #[serde(skip)]
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// Live, this user's, for this worktree and branch, and no session has had it yet.
    Waiting,
    /// Live, and a session has had it.
    Received,
    Live,
    Superseded,
    Archived,
}

impl HandoffSummary {
    pub fn of(workspace: &Workspace, stored: &StoredHandoff) -> Self {
        let meta = stored.handoff.meta.clone();
        let body = &stored.handoff.body;
        let standing = Standing::of(workspace, stored);
        Self {
            id: meta.id,
            thread: meta.thread,
            seq: meta.seq,
            supersedes: meta.supersedes,
            dialect: stored.handoff.dialect,
            objective: body.objective.clone(),
            first: body.first().map(str::to_owned),
            path: stored.path.display().to_string(),
            time: meta.time,
            author: meta.author,
            branch: meta.branch,
            context: meta.context,
            feeling: meta.feeling,
            live: stored.live,
            waiting: standing == Standing::Waiting,
            archived: stored.archived,
            standing,
        }
    }
}

impl Standing {
    fn of(workspace: &Workspace, stored: &StoredHandoff) -> Self {
        if stored.archived {
            Standing::Archived
        } else if !stored.live {
            Standing::Superseded
        } else if is_waiting(workspace, stored) {
            Standing::Waiting
        } else if was_received(workspace, stored) {
            Standing::Received
        } else {
            Standing::Live
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Standing::Waiting => "not picked up yet",
            Standing::Received => "picked up",
            Standing::Live => "latest",
            Standing::Superseded => "earlier",
            Standing::Archived => "archived",
        }
    }
}
