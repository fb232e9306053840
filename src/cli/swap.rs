//! `handoff swap`: what the mod in hooks/register.ts asks. It reports, and carries out the answer.

use std::time::Duration;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::Untyped;
use crate::briefing::COMMAND_BUDGET;
use crate::ops::conversation::Conversation;
use crate::ops::open::SessionChoice;
use crate::ops::workspace::Workspace;
use crate::record::{Receipt, ReceiptKind};
use crate::state::safe_id;
use crate::store::StoredHandoff;
use crate::swap::{self, CONTINUE, SwapStage, TurnReport};

#[derive(clap::Subcommand)]
pub enum Step {
    /// A turn ended; say what to do
    Turn {
        #[arg(long)]
        aborted: bool,
        #[arg(long)]
        tokens: Option<u64>,
        #[arg(long)]
        threshold: Option<u64>,
    },
    /// Print the text that replaces the conversation, once
    Text,
    /// Print the prompt that restarts the work, if the conversation really was replaced
    Prompt,
}

pub fn run(step: &Step, session: Option<&str>) -> Result<Untyped> {
    let id = safe_id(session.context("pass --session")?);
    let choice = SessionChoice {
        session: Some(id.clone()),
        transcript: None,
    };
    let workspace = choice.workspace()?;
    let answer = match *step {
        _ if workspace.settings.disable => json!({}),
        Step::Turn {
            aborted,
            tokens,
            threshold,
        } => turn(&workspace, &id, aborted, tokens, threshold)?,
        Step::Text => json!({ "text": text(&workspace, &id)? }),
        Step::Prompt => {
            let delivered = workspace
                .state
                .session(&id)
                .is_some_and(|session| session.swap.stage == SwapStage::Delivered);
            let goes_on = delivered
                && saved(&workspace, &id).is_some_and(|entry| !workspace.must_wait(&entry));
            json!({ "prompt": goes_on.then_some(CONTINUE) })
        }
    };
    Ok(Untyped::new(answer.to_string(), answer))
}

fn turn(
    workspace: &Workspace,
    id: &str,
    aborted: bool,
    tokens: Option<u64>,
    threshold: Option<u64>,
) -> Result<serde_json::Value> {
    let requested = |receipts: Vec<Receipt>| {
        receipts
            .iter()
            .filter(|receipt| receipt.swap)
            .map(|receipt| receipt.at)
            .max()
    };
    let copied = || requested(workspace.state.receipts().of_session(id));
    // A sandboxed save could write only to the project, and the transcript that vouches for it may lag.
    if requested(
        workspace
            .store
            .receipt_folders()
            .iter()
            .flat_map(|ledger| ledger.of_session(id))
            .collect(),
    ) > copied()
    {
        std::thread::sleep(workspace.host_of(id).facts().transcript_lag);
    }
    let step = workspace.state.update(id, |session| {
        workspace.state.catch_up(session, Duration::from_secs(1));
        let report = TurnReport {
            now: workspace.now,
            aborted,
            tokens,
            threshold,
            requested: copied(),
            automatic: workspace.settings.auto_swap,
        };
        session.swap.turn_ended(report)
    })?;
    let percent = tokens
        .zip(threshold)
        .and_then(|(tokens, threshold)| tokens.saturating_mul(100).checked_div(threshold))
        .unwrap_or(0);
    let fill = format!("The context is at {percent}% of the compaction point.");
    Ok(match step {
        swap::SwapAction::Warn if workspace.settings.watch => {
            json!({ "toast": format!("{fill} /compact-handoff swaps it for a handoff.") })
        }
        swap::SwapAction::Save => {
            json!({ "save": true, "toast": format!("{fill} Saving a handoff to swap it for.") })
        }
        swap::SwapAction::Replace => json!({ "replace": saved(workspace, id).is_some() }),
        swap::SwapAction::Nothing | swap::SwapAction::Warn => json!({}),
    })
}

fn text(workspace: &Workspace, id: &str) -> Result<Option<String>> {
    let due = workspace
        .state
        .update(id, |session| session.swap.leave(SwapStage::Due))?;
    let Some(entry) = due.then(|| saved(workspace, id)).flatten() else {
        return Ok(None);
    };
    let context = Conversation::of_session(workspace, id, None);
    let occasion = "in place of the conversation, which was just saved as a handoff";
    let text = context
        .brief_handoff(&entry, occasion)
        .render(COMMAND_BUDGET);
    workspace.state.update(id, |session| {
        session.swap.stage = SwapStage::Delivered;
        session.briefed_with =
            Some(context.receipt(&entry, ReceiptKind::Received, session.meter.turns));
    })?;
    Ok(Some(text))
}

fn saved(workspace: &Workspace, id: &str) -> Option<StoredHandoff> {
    Some(
        workspace
            .store
            .read_receipted(&Conversation::of_session(workspace, id, None).save_receipt()?)?
            .0,
    )
}
