//! Around a compaction: a snapshot before it, and the briefing after.

use anyhow::Result;

use super::{CATCH_UP, Hook, reply};
use crate::host::event::Reply;
use crate::ops::conversation::Conversation;
use crate::ops::workspace::Workspace;
use crate::snapshot::Snapshot;
use crate::state::Session;
use crate::swap::SwapStage;
use crate::text::count;

/// Says nothing: whatever it printed would be added to the summariser's instructions.
pub fn before(hook: &Hook) -> Result<Option<Reply>> {
    let session = hook.update(|session| {
        session.swap.leave(SwapStage::Delivered);
        session.clone()
    })?;
    take_snapshot(&hook.conversation(&session), &session);
    Ok(None)
}

pub fn after(hook: &Hook, session: &Session) -> Option<Reply> {
    let workspace = &hook.workspace;
    let conversation = hook.conversation(session);
    let snapshot = take_snapshot(&conversation, session);
    if session.swap.stage == SwapStage::Delivered {
        return None;
    }
    for receipt in &snapshot.record.receipts {
        workspace
            .state
            .or_log(workspace.state.receipts().add(&session.id, receipt));
    }
    let receipt = conversation.handoff_receipt();
    let messages = snapshot
        .record
        .user_messages()
        .iter()
        .filter(|said| said.is_content())
        .count();
    if messages == 0 && receipt.is_none() && snapshot.git.is_none() {
        return None;
    }
    let with_handoff = if receipt.is_some() {
        ", with the handoff"
    } else {
        ""
    };
    let briefing = conversation.brief_session(
        snapshot,
        receipt.as_ref(),
        "after a compaction, from the transcript and git",
    );
    reply(
        briefing.render(hook.host.facts().hook_budget),
        format!(
            "handoff: briefed the new context from {} of yours{with_handoff}.",
            count(messages, "message")
        ),
    )
}

fn take_snapshot(conversation: &Conversation, session: &Session) -> Snapshot {
    let workspace = conversation.workspace;
    let mut snapshot = workspace.snapshot(&session.id, || {
        let start = std::time::Instant::now();
        let record = conversation.record().clone();
        // A compaction can follow a prompt or a tool's result so closely that its row is not written yet.
        let is_current = record.turns >= session.prompted && record.unreturned.is_empty();
        if is_current || record.lines.messages == 0 || start.elapsed() > CATCH_UP {
            return record;
        }
        conversation.after_lag().record().clone()
    });
    // The host compacts between calls, so one that still lacks its result did return.
    snapshot.record.unreturned.clear();
    let is_recent = |earlier: &Snapshot| workspace.now.duration_since(earlier.time).as_mins() < 15;
    if snapshot.git.is_none() {
        snapshot.git = workspace
            .state
            .snapshot(&session.id)
            .filter(is_recent)
            .and_then(|earlier| earlier.git);
    }
    workspace.state.or_log(Workspace::keep(
        &snapshot,
        &workspace.state.snapshot_file(&session.id),
    ));
    snapshot
}
