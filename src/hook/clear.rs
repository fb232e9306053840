//! The user cleared the conversation. The new session gets the handoff that was just saved, or the
//! conversation in which a plan was just approved, or nothing.

use anyhow::Result;

use super::{Hook, reply};
use crate::briefing::quote;
use crate::host::event::Reply;
use crate::nudge::FRESH_TURNS;
use crate::ops::chain::Purpose;
use crate::record::{Receipt, ReceiptKind};
use crate::state::{Session, SessionStatus};
use crate::text::count;

pub fn run(hook: &Hook, session: &Session, cleared: &Session) -> Result<Option<Reply>> {
    if cleared.status == SessionStatus::ClearedForPlan {
        return Ok(carry_out_plan(hook, session, cleared));
    }
    let conversation = hook.conversation(cleared);
    let Some(receipt) = conversation.save_receipt() else {
        return Ok(None);
    };
    let turns = cleared.meter.turns().saturating_sub(receipt.turn);
    if turns >= FRESH_TURNS {
        let to_user = format!(
            "handoff: a clean slate. The last save was {} ago; {} resume loads it.",
            count(turns, "turn"),
            hook.host.skill("handoff")
        );
        return Ok(Some(Reply {
            to_model: None,
            to_user,
        }));
    }
    let Some((handoff, _)) = hook.workspace.store.read_receipted(&receipt) else {
        return Ok(changed_since(hook, &receipt));
    };
    let occasion = "after /clear, from the handoff that this terminal had just saved";
    let briefing = conversation.brief_handoff(&handoff, occasion, Purpose::Briefing);
    let briefing = hook
        .conversation(session)
        .for_hook(&briefing, hook.host.facts().hook_budget);
    let received = conversation.receipt(&handoff, ReceiptKind::Received, 0);
    hook.update(|session| session.briefed_with = Some(received))?;
    let body = &handoff.handoff.body;
    let to_user = format!(
        "handoff: loaded \"{}\". First: {}",
        quote::line(&body.objective, 70),
        quote::line(body.first().unwrap_or(""), 110)
    );
    Ok(reply(briefing, to_user))
}

/// Approving a plan with "clear context" asks for room to work in. The user's rules still hold.
fn carry_out_plan(hook: &Hook, session: &Session, planning: &Session) -> Option<Reply> {
    let workspace = &hook.workspace;
    let earlier = hook.conversation(planning);
    for receipt in hook.conversation(session).link_to(&earlier, 0) {
        workspace
            .state
            .or_log(workspace.state.receipts().add(&session.id, &receipt));
    }
    let snapshot = workspace.snapshot(&planning.id, || earlier.recent_record().clone());
    let occasion = "from the session in which the user approved the plan that follows";
    let mut briefing = earlier.brief_session(
        snapshot,
        earlier.handoff_receipt().as_ref(),
        occasion,
        Purpose::Briefing,
    );
    briefing.has_approved_plan = true;
    reply(
        hook.conversation(session)
            .for_hook(&briefing, hook.host.facts().hook_budget),
        "handoff: carried the planning conversation over.",
    )
}

fn changed_since(hook: &Hook, receipt: &Receipt) -> Option<Reply> {
    if !receipt.path.exists() {
        return None;
    }
    let text = format!(
        "The handoff {} was changed after it was saved, so it was not loaded. {} resume reads it.",
        quote::code(&hook.workspace.project.name(&receipt.path), 200),
        hook.host.skill("handoff")
    );
    reply(text.clone(), format!("handoff: {text}"))
}
