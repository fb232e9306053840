//! What the `handoff` skill does when the user gives it no mode. Code decides, so that the model need not guess.

use jiff::Timestamp;
use serde::Serialize;

use crate::app::workspace::Workspace;
use crate::app::{ledger, threads};
use crate::record::{ReceiptKind, Record};
use crate::store::StoredHandoff;

/// With more turns than this, even a conversation that changed nothing is worth a handoff of its own.
const GLANCE_TURNS: usize = 3;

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
    /// Either could be meant, so the user is asked.
    Ask,
    Nothing,
}

pub fn choose(workspace: &Workspace, record: Option<&Record>) -> BareChoice {
    let has_used_one =
        workspace.caller.session.is_some() && !ledger::of_caller(workspace).is_empty();
    let waiting = what_waits(workspace);
    let (mode, reason) = match (has_used_one || has_work(workspace, record), waiting) {
        (true, Some(waiting)) if !has_used_one && record.is_some_and(is_only_a_glance) => (
            BareMode::Ask,
            format!(
                "This conversation is short and has edited no file. Ask the user whether to resume \
                 or to write, and do that. {waiting}"
            ),
        ),
        (true, _) => (
            BareMode::Write,
            "This conversation has work of its own, or has already used a handoff.".to_owned(),
        ),
        (false, Some(waiting)) => (BareMode::Resume, waiting),
        (false, None) => (BareMode::Nothing, why_nothing(workspace)),
    };
    BareChoice { mode, reason }
}

impl BareMode {
    pub fn name(self) -> &'static str {
        match self {
            BareMode::Write => "write",
            BareMode::Resume => "resume",
            BareMode::Ask => "ask",
            BareMode::Nothing => "nothing",
        }
    }
}

fn what_waits(workspace: &Workspace) -> Option<String> {
    let mut waiting = threads::candidates(workspace);
    waiting.retain(|stored| threads::is_waiting(workspace, stored));
    match waiting[..] {
        [] => None,
        [only] => Some(format!("Waiting: {}", threads::describe(workspace, only))),
        _ => Some(format!(
            "{} handoffs wait; `handoff resume` lists them.",
            waiting.len()
        )),
    }
}

fn why_nothing(workspace: &Workspace) -> String {
    let mut reason = "No handoff waits, and this conversation has nothing to save yet.".to_owned();
    if let Some(stored) = last_resumed(workspace) {
        let name = threads::describe(workspace, stored);
        reason += &format!(" Last resumed: {name}");
    }
    reason
}

/// People often ask a question or two before they remember to pick up yesterday's work.
fn is_only_a_glance(record: &Record) -> bool {
    let messages = record.user_messages().into_iter();
    let turns = messages.filter(|said| said.opens_turn && said.is_content());
    record.files_edited.is_empty() && record.compactions == 0 && turns.count() <= GLANCE_TURNS
}

fn has_work(workspace: &Workspace, record: Option<&Record>) -> bool {
    if let Some(record) = record {
        return record.has_work();
    }
    // With no transcript, only the hooks can tell that there was a turn before this one.
    let state = &workspace.state;
    let session = workspace
        .caller
        .session
        .as_ref()
        .and_then(|id| state.session(id));
    session.is_some_and(|session| session.window.is_some() || session.background.is_some())
}

fn last_resumed(workspace: &Workspace) -> Option<&StoredHandoff> {
    threads::all(workspace)
        .live()
        .filter(|stored| {
            threads::was_received(workspace, stored) && workspace.is_in_worktree(stored)
        })
        .take(20)
        .max_by_key(|stored| last_receipt_time(workspace, stored))
}

fn last_receipt_time(workspace: &Workspace, stored: &StoredHandoff) -> Option<Timestamp> {
    let folders = workspace
        .project_receipts()
        .iter()
        .chain([workspace.user_receipts()]);
    folders
        .flat_map(|folder| folder.of_hash(&stored.hash, ReceiptKind::Received))
        .map(|(_, receipt)| receipt.at)
        .max()
}
