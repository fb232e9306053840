//! Around a compaction: a snapshot before it, and the briefing after.

use anyhow::Result;

use super::{Hook, reply};
use crate::host::event::Reply;
use crate::ops::compaction;
use crate::state::Session;
use crate::swap::SwapStage;
use crate::text::count;

/// Says nothing: whatever it printed would be added to the summariser's instructions.
pub fn before(hook: &Hook) -> Result<Option<Reply>> {
    let session = hook.update(|session| {
        session.swap.leave(SwapStage::Delivered);
        session.clone()
    })?;
    compaction::take_snapshot(&hook.conversation(&session), &session);
    Ok(None)
}

pub fn after(hook: &Hook, session: &Session) -> Option<Reply> {
    let conversation = hook.conversation(session);
    if session.swap.stage == SwapStage::Delivered {
        compaction::take_snapshot(&conversation, session);
        return None;
    }
    let briefing = compaction::briefing(&conversation, session)?;
    let messages = count(briefing.user_messages(), "message");
    let mut to_user = format!("handoff: briefed the new context from {messages} of yours");
    if briefing.handoff.is_some() {
        to_user += ", with the handoff";
    }
    if briefing.snapshot.record.unread_bytes > 0 {
        to_user += ", but time ran out before the latest ones were read";
    }
    let cap = hook.host.facts().hook_budget;
    reply(conversation.for_hook(&briefing, cap), to_user + ".")
}
