//! `handoff resume`: the briefing for a handoff.

use anyhow::Result;
use serde_json::json;

use super::Untyped;
use crate::briefing::{COMMAND_BUDGET, NO_BUDGET};
use crate::ops::conversation::Conversation;
use crate::ops::select;
use crate::record::ReceiptKind;
use crate::store::root_copy;

pub fn run(conversation: &Conversation, id: Option<&str>) -> Result<Untyped> {
    let turn = conversation
        .checked_record()?
        .cloned()
        .map_or(0, |record| record.turns);
    let workspace = conversation.workspace;
    let catalog = workspace.store.everything();
    let entry = select::pick(conversation, &catalog, id)?;
    let briefing = conversation.brief_handoff(&entry, "for `handoff resume`");
    // Another tool's file has no ranks to trim it by, so it is shown whole.
    let text = briefing.render(if entry.is_native() {
        COMMAND_BUDGET
    } else {
        NO_BUDGET
    });
    let receipt = conversation.receipt(&entry, ReceiptKind::Received, turn);
    conversation.store_receipt(&receipt);
    let mut notes: Vec<String> =
        root_copy::mark_read(&workspace.store, &workspace.git, &entry.hash)
            .err()
            .iter()
            .map(|error| format!("Note: {error:#}"))
            .collect();
    let others = catalog.live().filter(|other| {
        other.is_native() && other.id() != entry.id() && workspace.is_in_worktree(other)
    });
    notes.extend(others.take(3).map(|other| {
        format!(
            "Also live: {}",
            select::describe(conversation.workspace, other)
        )
    }));
    let waits = workspace.must_wait(&entry);
    notes.push(format!(
        "Restate the objective and the state, then {}.",
        if waits {
            "wait for the user"
        } else {
            "continue with First"
        }
    ));
    let json = json!({
        "receipt": receipt.line(), "id": entry.id(), "path": entry.path.to_string_lossy(), "objective": entry.handoff.body.objective,
        "first": entry.handoff.body.first(), "drift": briefing.handoff.map(|shown| shown.drift), "waits": waits, "briefing": text,
    });
    Ok(Untyped::new(
        format!("{}\n\n{text}\n\n{}", receipt.line(), notes.join("\n")),
        json,
    ))
}
