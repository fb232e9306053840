//! Briefs a conversation from a handoff, and notes that it received it.

use anyhow::Result;
use serde::Serialize;

use super::chain::Purpose;
use super::conversation::Conversation;
use super::select;
use crate::briefing::Budget;
use crate::document::drift::Drift;
use crate::record::ReceiptKind;
use crate::store::root_copy;

#[derive(Serialize)]
pub struct Resumed {
    pub receipt: String,
    pub id: String,
    pub path: String,
    pub objective: String,
    pub first: Option<String>,
    pub drift: Option<Vec<Drift>>,
    pub waits: bool,
    pub briefing: String,
    /// The user said more after the save, so First may be done or withdrawn.
    pub overridden: bool,
    /// Why `HANDOFF.md` could not be marked as read.
    #[serde(skip)]
    pub note: Option<String>,
    /// A line for each of the first few other threads of this worktree.
    #[serde(skip)]
    pub also_live: Vec<String>,
}

pub fn resume(conversation: &Conversation, name: Option<&str>) -> Result<Resumed> {
    let turn = conversation
        .checked_record()?
        .map_or(0, |record| record.turns);
    let workspace = conversation.workspace;
    let catalog = workspace.store.everything();
    let stored = select::pick(conversation, &catalog, name)?;
    let briefing = conversation.brief_handoff(&stored, "for `handoff resume`", Purpose::Briefing);
    // Another tool's file has no ranks to trim it by, so it is shown whole.
    let text = if stored.is_native() {
        conversation.for_command(&briefing)
    } else {
        briefing.render(Budget::UNLIMITED)
    };
    let receipt = conversation.receipt(&stored, ReceiptKind::Received, turn);
    conversation.store_receipt(&receipt);
    let marked = workspace
        .writing_own_files(|| root_copy::mark_read(&workspace.store, &workspace.git, &stored.hash));
    let also_live = catalog
        .live()
        .filter(|other| other.is_native() && other.id() != stored.id())
        .filter(|other| workspace.is_in_worktree(other))
        .take(3)
        .map(|other| select::describe(workspace, other));
    let body = &stored.handoff.body;
    Ok(Resumed {
        receipt: receipt.line(),
        id: stored.id().to_owned(),
        path: stored.path.display().to_string(),
        objective: body.objective.clone(),
        first: body.first().map(str::to_owned),
        waits: workspace.must_wait(&stored),
        briefing: text,
        overridden: briefing.is_overridden(),
        drift: briefing.handoff.map(|handoff| handoff.drift),
        note: marked.err().map(|error| format!("{error:#}")),
        also_live: also_live.collect(),
    })
}
