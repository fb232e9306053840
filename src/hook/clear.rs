//! The user cleared the conversation. The new session gets the handoff that was just saved, or the
//! conversation in which a plan was just approved, or nothing.

use anyhow::Result;

use super::{Hook, plan, reply};
use crate::app::brief::{self, Takeover};
use crate::app::sessions::inherit;
use crate::app::{ledger, threads};
use crate::briefing::quote;
use crate::host::event::Reply;
use crate::nudge::FRESH_TURNS;
use crate::record::Receipt;
use crate::state::{SessionState, SessionStatus};
use crate::text::count;

pub fn run(hook: &Hook, cleared: &SessionState) -> Result<Option<Reply>> {
    if cleared.status == SessionStatus::ClearedForPlan {
        return plan::carry_out(hook, &cleared.id, None);
    }
    let workspace = &hook.workspace;
    let Some(receipt) = ledger::last_save(ledger::of(workspace, &cleared.id)) else {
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
    let Some(handoff) = threads::of_receipt(workspace, &receipt) else {
        return Ok(changed_since(hook, &receipt));
    };
    let occasion = "after /clear, from the handoff that this terminal had just saved";
    let links = [inherit::link_to(workspace, &cleared.id)];
    let Takeover { briefing, receipts } =
        brief::take_over_handoff(workspace, &handoff, &links, occasion, 0);

    // A full disk must not cost the briefing.
    workspace
        .state
        .or_log(hook.update(|session| session.briefed_with = receipts));
    let body = &handoff.handoff.body;
    let to_user = format!(
        "loaded \"{}\". First: {}",
        quote::line(&body.objective, 70),
        quote::line(body.first().unwrap_or(""), 110)
    );
    Ok(Some(brief::reply(workspace, &briefing, &to_user)))
}

fn changed_since(hook: &Hook, receipt: &Receipt) -> Option<Reply> {
    if !receipt.path().exists() {
        return None;
    }
    let text = format!(
        "The handoff {} was changed after it was saved, so it was not loaded. {} resume reads it.",
        quote::code(&hook.workspace.project.name(receipt.path()), 200),
        hook.host.skill("handoff")
    );
    reply(text.clone(), format!("handoff: {text}"))
}
