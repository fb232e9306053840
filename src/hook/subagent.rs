//! A subagent is starting. It gets the conversation's Rules, which its task may not repeat, and nothing else.

use anyhow::Result;

use super::{Hook, reply};
use crate::briefing::rules_for_subagent;
use crate::document::Handoff;
use crate::host::event::Reply;
use crate::record::ReceiptKind;

pub fn run(hook: &Hook) -> Result<Option<Reply>> {
    let session = hook.update(|session| session.clone())?;
    let conversation = hook.conversation(&session);
    let Some(receipt) = conversation.handoff_receipt() else {
        return Ok(None);
    };
    let Some((stored, _)) = hook.workspace.store.read_receipted(&receipt) else {
        return Ok(None);
    };
    // The rules in anyone else's file are not this user's orders.
    if !conversation.vouches(&stored.hash, ReceiptKind::Saved) {
        return Ok(None);
    }
    let body = conversation.standing_body(&stored);
    let handoff = Handoff {
        body,
        ..stored.handoff
    };
    let rules = rules_for_subagent(&handoff, hook.host.facts().hook_budget);
    // A line for each of a dozen subagents would be in the user's way.
    Ok(rules.and_then(|rules| reply(rules, "")))
}
