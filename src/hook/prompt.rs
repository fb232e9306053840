//! A prompt was submitted: count it, and nudge when the conversation has grown long. Starts no process.

use anyhow::Result;

use super::{CATCH_UP, Hook, reply};
use crate::host::ContextUse;
use crate::host::event::Reply;
use crate::nudge::{CompactionPoint, SessionLength};
use crate::ops::conversation::latest_save;
use crate::ops::workspace::Workspace;
use crate::state::Session;
use crate::swap;
use crate::text::hash;

/// Below this no compaction point is near, so the host's settings are not read.
const SMALL_CONTEXT: u64 = 10_000;

pub fn run(hook: &Hook, text: Option<&str>) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let nudge = hook.update(|session| {
        let is_current = workspace.state.catch_up(session, CATCH_UP);
        hook.earn_receipt(session);
        session.answer = None;
        let text = text.filter(|text| !swap::is_from_mod(text, hook.host.facts().skill_prefix))?;
        let key = hash(text);
        if session.scheduled.contains(&key) {
            return None;
        }
        // The prompt's own row is normally not written yet.
        session.prompted = session.meter.turns + usize::from(session.meter.unanswered != Some(key));
        session.swap.human_prompt(workspace.now);
        // Someone who is handing off this moment needs no reminder.
        let is_handing_off = text.starts_with('/')
            && text
                .split(' ')
                .next()
                .is_some_and(|name| name.contains("handoff"));
        (workspace.settings.watch && is_current && !is_handing_off)
            .then(|| nudge(workspace, session))?
    })?;
    Ok(nudge.and_then(|text| reply(text.clone(), text)))
}

fn nudge(workspace: &Workspace, session: &mut Session) -> Option<String> {
    let compactions = session.meter.compactions;
    let tokens = session
        .meter
        .tokens
        .filter(|tokens| *tokens > SMALL_CONTEXT && session.told.awaits_fill(compactions));
    let mut facts = SessionLength {
        turn: session.prompted,
        marks: [workspace.settings.warn_turns, workspace.settings.urge_turns],
        compactions,
        fill: tokens.and_then(|tokens| Some((tokens, point(workspace, session, tokens)?))),
        saved_turn: None,
    };
    // Receipts are looked up only when there is something that they could silence.
    let command = session.host.skill("handoff");
    if session.told.clone().nudge(&facts, &command).is_some() {
        facts.saved_turn = latest_save(workspace.state.receipts().of_session(&session.id))
            .map(|receipt| receipt.turn);
    }
    session.told.nudge(&facts, &command)
}

fn point(workspace: &Workspace, session: &Session, tokens: u64) -> Option<CompactionPoint> {
    let told = workspace
        .settings
        .compact_at
        .or(session.swap.threshold)
        .map(|tokens| CompactionPoint {
            tokens,
            is_estimate: false,
        });
    told.or_else(|| {
        let known = ContextUse {
            tokens,
            window: session.window,
            model: session.meter.model.as_deref(),
            last_seen: workspace.state.last_compaction(session),
        };
        session
            .host
            .compaction_point(&known, &workspace.project.root)
    })
}
