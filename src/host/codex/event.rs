//! Reads a hook's input. Any field may be missing, null or of another type.

use std::io::BufRead;

use anyhow::{Context, Result};
use serde_json::Value;

use super::history;
use super::prompt::{self, Approval};
use crate::host::event::{EVENTS, EndCause, HookEvent, Moment, TurnEnd};
use crate::host::wire;

/// `None` for an event that is not ours to act on. No variable is consulted: a hook gets those of whichever
/// terminal started Codex's server.
pub fn read(input: impl BufRead) -> Result<Option<HookEvent>> {
    let event: Value =
        serde_json::from_str(wire::read(input)?.get()).context("the event cannot be read")?;
    let text = |key: &str| event[key].as_str().filter(|text| !text.is_empty());
    let Some(name) = EVENTS
        .into_iter()
        .find(|name| event["hook_event_name"] == *name)
    else {
        return Ok(None);
    };
    // A subagent's events come with its parent's session, and with a rollout of its own.
    let transcript = match text("agent_id") {
        None => text("transcript_path").map(Into::into),
        Some(_) if name == "SubagentStart" => None,
        Some(_) => return Ok(None),
    };
    let plan = |prompt: &str| match Approval::of(prompt)? {
        Approval::Latest => history::handed_plan(text("transcript_path")?.as_ref()),
        approval => approval.plan(),
    };
    let moment = match name {
        "UserPromptSubmit" => match text("prompt").and_then(plan) {
            Some(plan) => Moment::Plan(plan),
            None => Moment::Prompt(text("prompt").and_then(prompt::as_turn)),
        },
        "SubagentStart" => Moment::SubagentStart,
        "PreCompact" => Moment::BeforeCompaction,
        "Stop" => Moment::Stop(TurnEnd {
            window: None,
            answer: text("last_assistant_message").map(prompt::without_directives),
            background: None,
            scheduled: Vec::new(),
        }),
        // Codex gives no reason, not even after `/clear`.
        "SessionEnd" => Moment::End(EndCause::Exit),
        _ => Moment::Start(wire::start_cause(text("source"))),
    };
    Ok(Some(HookEvent {
        name,
        session: text("session_id")
            .context("the event names no session")?
            .to_owned(),
        transcript,
        folder: text("cwd").map(Into::into),
        moment,
    }))
}
