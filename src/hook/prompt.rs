//! A prompt was submitted: count it, and nudge when the conversation has grown long. Starts no process,
//! but for git on the opening prompt of `handoff continue`.

use anyhow::Result;

use super::{CATCH_UP, Hook, reply};
use crate::briefing::opening;
use crate::host::Host;
use crate::host::event::Reply;
use crate::nudge::SessionLength;
use crate::ops::carry_on;
use crate::ops::receipts::latest_save;
use crate::ops::workspace::Workspace;
use crate::state::Session;
use crate::swap;
use crate::text::hash;

/// Below this no compaction point is near, so the host's settings are not read.
const SMALL_CONTEXT: u64 = 10_000;

/// `text` is `None` when a machine submitted the prompt.
pub fn run(hook: &Hook, text: Option<&str>) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let nudged = hook.update(|session| {
        let is_current = workspace.state.catch_up(session, CATCH_UP);
        hook.earn_receipt(session);
        session.answer = None;
        let text = text?;
        let key = hash(text);
        if swap::is_from_mod(text, hook.host.facts().skill_prefix)
            || session.scheduled.contains(&key)
        {
            return None;
        }
        // The prompt's own row is normally not written yet.
        let is_counted = session.meter.unanswered == Some(key);
        session.prompted = session.meter.turns() + usize::from(!is_counted);
        session.swap.human_prompt(workspace.now);
        if !workspace.settings.watch || !is_current || is_handing_off(hook.host, text) {
            return None;
        }
        let nudges = [
            length_nudge(workspace, session),
            quota_nudge(workspace, session),
        ];
        nudges
            .into_iter()
            .flatten()
            .reduce(|first, second| format!("{first} {second}"))
    })?;
    if let Some(found) = text.and_then(opening::find) {
        return Ok(take_over(hook, found.session));
    }
    Ok(nudged.and_then(|text| reply(text.clone(), text)))
}

/// The user opened this session with `handoff continue`.
fn take_over(hook: &Hook, earlier: &str) -> Option<Reply> {
    let session = hook.workspace.state.session(&hook.session)?;
    let conversation = hook.conversation(&session);
    match carry_on::take_over(&conversation, earlier, session.meter.turns()) {
        Ok(briefing) => reply(
            conversation.for_hook(&briefing, hook.host.facts().hook_budget),
            "handoff: carried the conversation over.",
        ),
        Err(error) => Some(Reply {
            to_model: None,
            to_user: format!("handoff: this session was not linked to the earlier one: {error:#}"),
        }),
    }
}

/// Someone who is handing off this moment needs no reminder.
fn is_handing_off(host: Host, prompt: &str) -> bool {
    let first_word = prompt.split(' ').next().unwrap_or("");
    first_word.starts_with(host.facts().skill_prefix) && first_word.contains("handoff")
}

fn quota_nudge(workspace: &Workspace, session: &mut Session) -> Option<String> {
    let (quota, command) = (session.meter.quota?, session.host.skill("handoff"));
    session.nudges.quota_nudge(quota, workspace.now, &command)
}

fn length_nudge(workspace: &Workspace, session: &mut Session) -> Option<String> {
    let mut length = SessionLength {
        turn: session.prompted,
        marks: [workspace.settings.warn_turns, workspace.settings.urge_turns],
        compactions: session.meter.compactions,
        fill: None,
        saved_turn: None,
    };
    if let Some(tokens) = session.meter.tokens
        && tokens > SMALL_CONTEXT
        && session.nudges.awaits_fill(length.compactions)
        && let Some(point) = workspace.compaction_point(session)
    {
        length.fill = Some((tokens, point));
    }
    // Receipts are looked up only when there is something that they could silence.
    let command = session.host.skill("handoff");
    if session.nudges.clone().nudge(&length, &command).is_some() {
        let saved = latest_save(workspace.state.receipts().of_session(&session.id));
        length.saved_turn = saved.map(|receipt| receipt.turn);
    }
    session.nudges.nudge(&length, &command)
}
