//! Takes a snapshot of a session on request.

use anyhow::{Context, Result};
use serde::Serialize;

use super::conversation::{Conversation, Role};
use super::workspace::Workspace;
use crate::snapshot::Snapshot;

#[derive(Serialize)]
pub struct TakenSnapshot {
    pub session: String,
    pub path: String,
    pub snapshot: Snapshot,
}

pub fn take(conversation: &Conversation) -> Result<TakenSnapshot> {
    let workspace = conversation.workspace;
    let id = conversation.session.clone().with_context(|| {
        format!(
            "there is no session to take a snapshot of; run this inside {}, or pass --session or \
             --transcript",
            conversation.host.facts().name
        )
    })?;
    let record = conversation
        .checked_record()?
        .with_context(|| format!("found no transcript of session {id}; pass --transcript"))?;
    let snapshot = workspace.snapshot(&id, || record.clone());
    // Hooks brief from what is in the state directory, so a transcript that a flag named stays out of it.
    let is_own_transcript = conversation.role == Role::Running
        || conversation.transcript == workspace.find_transcript(conversation.host, &id);
    let mut path = workspace.state.snapshot_file(&id);
    if !is_own_transcript || Workspace::keep(&snapshot, &path).is_err() {
        let folder = workspace.store.any_private("snapshots")?;
        path = folder.join(format!("{id}.json"));
        Workspace::keep(&snapshot, &path)?;
    }
    Ok(TakenSnapshot {
        session: id,
        path: path.display().to_string(),
        snapshot,
    })
}
