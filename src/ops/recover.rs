//! Takes over from a session that left no handoff, or went on after its last.

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::app::brief;
use crate::app::caller::Via;
use crate::app::error::NotFound;
use crate::app::sessions::{self, Fate, Unsaved};
use crate::app::workspace::Workspace;
use crate::state::SessionStatus;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Recovery {
    Briefed(brief::Recovered),
    /// The user asked for the list, or must choose from it.
    Listed {
        sessions: Vec<Unsaved>,
        #[serde(skip)]
        now: jiff::Timestamp,
    },
}

/// Listing reads each session's record, so it stops at this many.
const LISTED: usize = 20;

/// Recovers the session that `name` means, or with none, the only one that can be meant.
pub fn recover(workspace: &Workspace, name: Option<&str>, list: bool) -> Result<Recovery> {
    let by_flag = workspace
        .caller
        .session
        .as_deref()
        .filter(|_| workspace.caller.via == Via::Flag);
    if let Some(name) = name.or(by_flag) {
        return brief::recover(workspace, &sessions::find(workspace, name)?).map(Recovery::Briefed);
    }
    let unsaved = sessions::all_unsaved(workspace, None);
    let sessions: Vec<Unsaved> = unsaved
        .filter(|work| work.state != Fate::Open)
        .take(LISTED)
        .collect();
    ensure!(
        !sessions.is_empty(),
        NotFound("no session of this project has unsaved work".to_owned())
    );
    match obvious_choice(workspace, &sessions) {
        Some(only) if !list => brief::recover(workspace, &only.session).map(Recovery::Briefed),
        _ => Ok(Recovery::Listed {
            sessions,
            now: workspace.now,
        }),
    }
}

/// Of this worktree's sessions, the only one that was cut off and that the user has not closed since, else the only
/// one at all. A script's counts only where no person's does.
fn obvious_choice<'a>(workspace: &Workspace, sessions: &'a [Unsaved]) -> Option<&'a Unsaved> {
    let mut here: Vec<&Unsaved> = sessions
        .iter()
        .filter(|work| work.worktree.is_none())
        .collect();
    if here.iter().any(|work| !work.is_script) {
        here.retain(|work| !work.is_script);
    }
    let is_unclosed = |work: &Unsaved| {
        let status = workspace
            .state
            .session(&work.session)
            .map(|session| session.status);
        matches!(status, Some(SessionStatus::Open | SessionStatus::Crashed))
    };
    let cut_off: Vec<_> = here
        .iter()
        .filter(|work| work.state.was_cut_off() && is_unclosed(work))
        .collect();
    match (&cut_off[..], &here[..]) {
        ([only], _) => Some(only),
        (_, [only]) => Some(only),
        _ => None,
    }
}
