//! What the `handoff` skill does when the user gives it no mode. Code decides, so that the model need not guess.

use jiff::Timestamp;
use serde::Serialize;

use super::conversation::Conversation;
use super::select;
use crate::record::Record;
use crate::store::{Catalog, StoredHandoff};
use crate::sys::files;

#[derive(Serialize)]
pub struct BareChoice {
    pub mode: BareMode,
    pub reason: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BareMode {
    Write,
    Resume,
    Nothing,
}

pub fn choose(
    conversation: &Conversation,
    catalog: &Catalog,
    record: Option<&Record>,
) -> BareChoice {
    let workspace = conversation.workspace;
    let has_used_one = conversation.session.is_some() && !conversation.receipts().is_empty();
    if has_used_one || has_work(conversation, record) {
        return BareChoice {
            mode: BareMode::Write,
            reason: "This conversation has work of its own, or has already used a handoff.".into(),
        };
    }
    let mut waiting = select::candidates(conversation, catalog);
    waiting.retain(|stored| conversation.is_waiting(stored));
    match waiting[..] {
        [] => {
            let mut reason =
                "No handoff waits, and this conversation has nothing to save yet.".to_owned();
            if let Some(stored) = last_resumed(conversation, catalog) {
                reason += &format!(" Last resumed: {}", select::describe(workspace, stored));
            }
            BareChoice {
                mode: BareMode::Nothing,
                reason,
            }
        }
        [only] => BareChoice {
            mode: BareMode::Resume,
            reason: format!("Waiting: {}", select::describe(workspace, only)),
        },
        _ => BareChoice {
            mode: BareMode::Resume,
            reason: format!(
                "{} handoffs wait; `handoff resume` lists them.",
                waiting.len()
            ),
        },
    }
}

impl BareMode {
    pub fn name(self) -> &'static str {
        match self {
            BareMode::Write => "write",
            BareMode::Resume => "resume",
            BareMode::Nothing => "nothing",
        }
    }
}

fn has_work(conversation: &Conversation, record: Option<&Record>) -> bool {
    if let Some(record) = record {
        return record.has_work();
    }
    // With no transcript, only the hooks can tell that there was a turn before this one.
    let state = &conversation.workspace.state;
    let session = conversation
        .session
        .as_ref()
        .and_then(|id| state.session(id));
    session.is_some_and(|session| session.window.is_some() || session.background.is_some())
}

fn last_resumed<'a>(
    conversation: &Conversation,
    catalog: &'a Catalog,
) -> Option<&'a StoredHandoff> {
    let workspace = conversation.workspace;
    catalog
        .live()
        .filter(|stored| conversation.was_received(stored) && workspace.is_in_worktree(stored))
        .take(20)
        .max_by_key(|stored| last_receipt_time(conversation, stored))
}

fn last_receipt_time(conversation: &Conversation, stored: &StoredHandoff) -> Option<Timestamp> {
    let workspace = conversation.workspace;
    let mut folders = workspace.store.receipt_folders();
    folders.push(workspace.state.receipts());
    folders
        .iter()
        .flat_map(|folder| folder.files(|hash, _| hash == stored.hash))
        .filter_map(|path| files::modified(&path))
        .max()
}
