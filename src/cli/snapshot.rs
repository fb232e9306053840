//! `handoff snapshot`.

use anyhow::{Context as _, Result};
use serde_json::json;

use super::Untyped;
use crate::ops::conversation::{Conversation, Role};
use crate::ops::workspace::Workspace;
use crate::text::count;

pub fn run(conversation: &Conversation) -> Result<Untyped> {
    let id = conversation.session.clone().context("there is no session to take a snapshot of; run this inside Claude Code, or pass --session or --transcript")?;
    let record = conversation
        .checked_record()?
        .cloned()
        .with_context(|| format!("found no transcript of session {id}; pass --transcript"))?;
    let workspace = conversation.workspace;
    let snapshot = workspace.snapshot(&id, || record);
    let mut path = workspace.state.snapshot_file(&id);
    // Hooks brief from what is in the state directory, so a transcript that a flag named stays out of it.
    let is_of_session = conversation.role == Role::Running
        || conversation.transcript
            == conversation
                .workspace
                .find_transcript(conversation.host, &id);
    if !is_of_session || Workspace::keep(&snapshot, &path).is_err() {
        path = workspace
            .store
            .any_private("snapshots")?
            .join(format!("{id}.json"));
        Workspace::keep(&snapshot, &path)?;
    }
    let messages = count(snapshot.record.user_messages().len(), "message");
    let text = format!(
        "Took a snapshot with {messages} of the user's, in {}.\n`handoff show {id}` prints it.",
        path.display()
    );
    Ok(Untyped::new(
        text,
        json!({ "session": id, "path": path.to_string_lossy(), "snapshot": snapshot }),
    ))
}
