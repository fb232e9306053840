//! Where a project's work stands: recent handoffs, tracker tasks and crashed sessions.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::bare::{self, BareChoice};
use super::conversation::Conversation;
use super::select;
use super::summary::HandoffSummary;
use crate::config::{Commit, Confirm, Resume};
use crate::document::Body;
use crate::tracker;

const CRASHED_SESSIONS: usize = 5;

#[derive(Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub bare: BareChoice,
    pub handoffs: Vec<RecentHandoff>,
    pub tasks: Vec<String>,
    pub crashed: Vec<CrashedSession>,
    pub skipped: Vec<String>,
    pub settings: SkillSettings,
    #[serde(skip)]
    pub has_handoffs: bool,
    #[serde(skip)]
    pub tracker_failure: Option<String>,
    #[serde(skip)]
    pub now: Timestamp,
}

#[derive(Serialize)]
pub struct RecentHandoff {
    #[serde(flatten)]
    pub summary: HandoffSummary,
    #[serde(skip)]
    pub description: String,
    #[serde(skip)]
    pub body: Body,
}

#[derive(Serialize)]
pub struct CrashedSession {
    pub session: String,
    pub last_active: Timestamp,
}

/// The settings that the skills act on.
#[derive(Serialize)]
pub struct SkillSettings {
    pub confirm: Confirm,
    pub resume: Resume,
    pub commit: Commit,
}

pub fn status(conversation: &Conversation, limit: usize) -> Result<Status> {
    let record = conversation.checked_record()?;
    let workspace = conversation.workspace;
    let settings = &workspace.settings;
    let catalog = workspace.store.everything();
    let recent = catalog.entries.iter().filter(|stored| !stored.archived);
    let handoffs = recent.take(limit).map(|stored| RecentHandoff {
        summary: HandoffSummary::of(conversation, stored),
        description: select::describe(workspace, stored),
        body: stored.handoff.body.clone(),
    });
    let (tasks, tracker_failure) = match tracker::tasks(&workspace.project, settings) {
        Ok(tasks) => (tasks, None),
        Err(error) => (Vec::new(), Some(format!("{error:#}"))),
    };
    Ok(Status {
        bare: bare::choose(conversation, &catalog, record),
        handoffs: handoffs.collect(),
        tasks,
        crashed: crashed_sessions(conversation),
        settings: SkillSettings {
            confirm: settings.confirm,
            resume: settings.resume,
            commit: settings.commit,
        },
        has_handoffs: !catalog.entries.is_empty(),
        skipped: catalog.skipped,
        tracker_failure,
        now: workspace.now,
    })
}

fn crashed_sessions(conversation: &Conversation) -> Vec<CrashedSession> {
    let sessions = conversation
        .workspace
        .sessions(crate::state::RECENT_SESSIONS)
        .into_iter();
    sessions
        .filter(|session| Some(&session.id) != conversation.session.as_ref())
        .filter(|session| session.was_used() && session.has_crashed())
        .take(CRASHED_SESSIONS)
        .map(|session| CrashedSession {
            last_active: session.last_seen(),
            session: session.id,
        })
        .collect()
}
