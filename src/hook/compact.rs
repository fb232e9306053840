//! Around a compaction: a snapshot before it, and the briefing after.

use anyhow::Result;

use super::Hook;
use crate::app::brief;
use crate::host::event::Reply;
use crate::state::SessionState;
use crate::swap::SwapStage;
use crate::text::count;

/// Says nothing: whatever it printed would be added to the summariser's instructions.
pub fn before(hook: &Hook) -> Result<Option<Reply>> {
    let session = hook.update(|session| {
        session.swap.leave(SwapStage::Delivered);
        session.clone()
    })?;
    brief::take_snapshot(&hook.workspace, &session);
    Ok(None)
}

pub fn after(hook: &Hook, session: &SessionState) -> Option<Reply> {
    let workspace = &hook.workspace;
    if session.swap.stage == SwapStage::Delivered {
        brief::take_snapshot(workspace, session);
        return None;
    }
    let briefing = brief::after_compaction(workspace, session)?;
    let messages = count(briefing.user_messages(), "message");
    let mut to_user =
        format!("gave the new context what was said and done, with {messages} of yours");
    if briefing.handoff.is_some() {
        to_user += " and your handoff";
    }
    if briefing.snapshot.record.unread_bytes > 0 {
        to_user += ", but time ran out before the latest ones were read";
    }

    Some(brief::reply(workspace, &briefing, &to_user))
}
