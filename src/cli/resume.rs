//! `handoff resume`: the briefing for a handoff.

use anyhow::Result;
use serde_json::json;

use super::{Context, Report};
use crate::briefing::{COMMAND_BUDGET, NO_BUDGET};
use crate::record::ReceiptKind;
use crate::store::root_copy;

pub fn run(context: &mut Context, id: Option<&str>) -> Result<Report> {
    let turn = context.record()?.map_or(0, |record| record.turns);
    let workspace = &context.workspace;
    let catalog = workspace.store.everything();
    let entry = context.pick(&catalog, id)?;
    let briefing = workspace.brief_handoff(&entry, "for `handoff resume`");
    // Another tool's file has no ranks to trim it by, so it is shown whole.
    let text = briefing.render(if entry.is_native() {
        COMMAND_BUDGET
    } else {
        NO_BUDGET
    });
    let receipt = workspace.receipt(&entry, ReceiptKind::Received, turn);
    context.note(&receipt);
    let mut notes: Vec<String> =
        root_copy::mark_read(&workspace.store, &workspace.git, &entry.hash)
            .err()
            .iter()
            .map(|error| format!("Note: {error:#}"))
            .collect();
    let others = catalog.live().filter(|other| {
        other.is_native() && other.id() != entry.id() && workspace.is_in_worktree(other)
    });
    notes.extend(
        others
            .take(3)
            .map(|other| format!("Also live: {}", context.describe(other))),
    );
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
    Ok(Report::new(
        format!("{}\n\n{text}\n\n{}", receipt.line(), notes.join("\n")),
        json,
    ))
}
