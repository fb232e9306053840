//! A subagent is starting. It gets the conversation's Rules, which its task may not repeat, and what the user has
//! typed since they were saved, which may take one back.

use anyhow::Result;

use super::{Hook, reply};
use crate::app::records::{self, Extent};
use crate::app::sessions::inherit;
use crate::app::{ledger, threads};
use crate::briefing::{BriefedSession, rules_for_subagent};
use crate::document::Handoff;
use crate::host::event::Reply;

pub fn run(hook: &Hook) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let prompted = hook.update(|session| session.prompted)?;
    let receipt = ledger::last_handoff(ledger::of_caller(workspace));
    let stored = receipt.and_then(|receipt| threads::of_receipt(workspace, &receipt));
    // The rules in anyone else's file are not this user's orders.
    let Some(stored) = stored.filter(|stored| stored.is_own) else {
        return Ok(None);
    };
    let body = threads::rows(workspace, &stored);
    let handoff = Handoff {
        body,
        ..stored.handoff
    };
    let earlier = inherit::earlier(workspace, &hook.session, Extent::Recent);
    let own = records::load_current(workspace, &hook.session, |own| own.turns >= prompted);
    let sessions: Vec<BriefedSession> = (earlier.iter().map(|(id, record)| (id, record)))
        .chain([(&hook.session, &*own)])
        .map(|(id, record)| BriefedSession { id, record })
        .collect();
    let rules = rules_for_subagent(&handoff, &sessions, hook.host.facts().hook_budget);
    // A line for each of a dozen subagents would be in the user's way.
    Ok(rules.and_then(|rules| reply(rules, "")))
}
