//! The binary's side of the mod in hooks/register.ts, which reports what happens and carries out the answer.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::conversation::Conversation;
use super::workspace::Workspace;
use crate::nudge::fill_percent;
use crate::record::{Receipt, ReceiptKind};
use crate::store::StoredHandoff;
use crate::swap::{CONTINUE, SwapAction, SwapStage, TurnReport};

/// What the mod saw when a turn ended.
#[derive(Clone, Copy)]
pub struct EndedTurn {
    pub aborted: bool,
    pub tokens: Option<u64>,
    pub threshold: Option<u64>,
}

/// What the mod is to do.
#[derive(Serialize)]
#[serde(untagged)]
pub enum ModOrder {
    Nothing {},
    Warn { toast: String },
    Save { save: bool, toast: String },
    Replace { replace: bool },
    Deliver { text: Option<String> },
    Submit { prompt: Option<&'static str> },
}

pub fn turn_ended(workspace: &Workspace, id: &str, turn: EndedTurn) -> Result<ModOrder> {
    let (state, host) = (&workspace.state, workspace.host_of(id));
    let requested = || last_request(&state.receipts().of_session(id));
    // A sandboxed save could write only to the project, and the transcript that vouches for it may lag.
    let folders = workspace.project_receipts();
    if folders
        .iter()
        .any(|folder| last_request(&folder.of_session(id)) > requested())
    {
        std::thread::sleep(host.facts().transcript_lag);
    }
    let action = state.update(id, |session| {
        state.catch_up(session, Duration::from_secs(1));
        session.swap.turn_ended(TurnReport {
            now: workspace.now,
            aborted: turn.aborted,
            tokens: turn.tokens,
            threshold: turn.threshold,
            requested: requested(),
            automatic: workspace.settings.auto_swap,
        })
    })?;
    let percent = fill_percent(turn.tokens.unwrap_or(0), turn.threshold.unwrap_or(0));
    let fill = format!("The context is at {percent}% of the compaction point.");
    Ok(match action {
        SwapAction::Warn if workspace.settings.watch => {
            let skill = host.skill("compact-handoff");
            let toast = format!("{fill} {skill} swaps it for a handoff.");
            ModOrder::Warn { toast }
        }
        SwapAction::Save => ModOrder::Save {
            save: true,
            toast: format!("{fill} Saving a handoff to swap it for."),
        },
        SwapAction::Replace => ModOrder::Replace {
            replace: saved(&Conversation::of_session(workspace, id, None)).is_some(),
        },
        SwapAction::Nothing | SwapAction::Warn => ModOrder::Nothing {},
    })
}

/// The briefing that replaces the conversation. It is given once, and only when a swap is due.
pub fn text(workspace: &Workspace, id: &str) -> Result<Option<String>> {
    let state = &workspace.state;
    if !state.update(id, |session| session.swap.leave(SwapStage::Due))? {
        return Ok(None);
    }
    let conversation = Conversation::of_session(workspace, id, None);
    let Some(entry) = saved(&conversation) else {
        return Ok(None);
    };
    let occasion = "in place of the conversation, which was just saved as a handoff";
    let text = conversation
        .brief_handoff(&entry, occasion)
        .render(conversation.host.facts().command_budget);
    state.update(id, |session| {
        session.swap.stage = SwapStage::Delivered;
        let receipt = conversation.receipt(&entry, ReceiptKind::Received, session.meter.turns);
        session.briefed_with = Some(receipt);
    })?;
    Ok(Some(text))
}

/// The prompt that restarts the work, if the conversation really was replaced and need not wait for the user.
pub fn prompt(workspace: &Workspace, id: &str) -> Option<&'static str> {
    if workspace.state.session(id)?.swap.stage != SwapStage::Delivered {
        return None;
    }
    let entry = saved(&Conversation::of_session(workspace, id, None))?;
    (!workspace.must_wait(&entry)).then_some(CONTINUE)
}

/// When a save last asked for a swap.
fn last_request(receipts: &[Receipt]) -> Option<Timestamp> {
    let requests = receipts.iter().filter(|receipt| receipt.swap);
    requests.map(|receipt| receipt.at).max()
}

fn saved(conversation: &Conversation) -> Option<StoredHandoff> {
    let store = &conversation.workspace.store;
    let (entry, _) = store.read_receipted(&conversation.save_receipt()?)?;
    Some(entry)
}
