//! A plan was approved with "clear context". That asks for room to work in: the user's rules still hold, so the
//! new session takes over from the one that planned.

use anyhow::Result;

use super::Hook;
use crate::app::brief::{self, Takeover};
use crate::app::records::{self, Extent};
use crate::app::{ledger, sessions};
use crate::host::event::Reply;
use crate::record::{Receipt, SessionId};

/// How many of the project's latest sessions may have proposed a plan.
const CANDIDATES: usize = 10;

/// `plan` is for a host in whose transcript the plan is still a proposal.
pub fn carry_out(hook: &Hook, planning: &SessionId, plan: Option<&str>) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let occasion = "from the session in which the user approved the plan that follows";
    let Takeover {
        mut briefing,
        receipts,
    } = brief::take_over_session(workspace, planning, occasion, 0)?;
    workspace.state.or_log(ledger::store(workspace, &receipts));
    briefing.has_approved_plan = true;
    if let Some(plan) = plan {
        briefing.snapshot.record.approve(plan);
    }

    Ok(Some(brief::reply(
        workspace,
        &briefing,
        "gave the new context what was said while planning",
    )))
}

/// In a host that tells only by the new session's first prompt. The session that planned is the one that ends
/// on this very plan, however many others are open.
pub fn prompted(hook: &Hook, plan: &str) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let subject = "its plan".to_owned();
    let is_first = hook.update(|session| {
        // A hook can be registered twice.
        let is_first = session.meter.turns() == 0 && !session.noticed.contains(&subject);
        session.noticed.extend(is_first.then_some(subject));
        is_first
    })?;
    if !is_first {
        return Ok(None);
    }
    let plan = workspace.settings.secrets.redact(plan);
    let mut others = workspace
        .state
        .sessions_of(&workspace.project, sessions::RECENT);
    others.retain(|other| other.host == hook.host && other.id != hook.session);
    others.sort_by_key(|other| std::cmp::Reverse(other.last_seen()));
    others.truncate(CANDIDATES);
    others.retain(|other| records::load(workspace, &other.id, Extent::Recent).proposes(&plan));
    let [planning] = &others[..] else {
        let to_user = "handoff: cannot tell which session made this plan, so what you said there was not \
                       passed on. `handoff` lists this project's sessions.";
        return Ok(Some(Reply {
            to_model: None,
            to_user: to_user.to_owned(),
        }));
    };
    // After a save, the clear itself has brought that conversation.
    let receipts = ledger::of_caller(workspace);
    let mut linked = receipts.iter().filter_map(Receipt::linked);
    if linked.any(|(id, _)| id == planning.id) {
        return Ok(None);
    }
    carry_out(hook, &planning.id, Some(&plan))
}
