//! A prompt was submitted: count it, and nudge when the conversation has grown long. Starts no process,
//! but for git on the opening prompt of `handoff continue`.

use anyhow::Result;

use super::{CATCH_UP, Hook, reply};
use crate::app::brief::{self, Takeover};
use crate::app::sessions::{self, inherit};
use crate::app::workspace::Workspace;
use crate::app::{ledger, threads};
use crate::briefing::opening;
use crate::host::Host;
use crate::host::event::Reply;
use crate::nudge::SessionLength;
use crate::state::SessionState;
use crate::store::root_copy::{self, CopySource};
use crate::swap;
use crate::text::{hash, is_our_skill};

/// Below this no compaction point is near, so the host's settings are not read.
const SMALL_CONTEXT: u64 = 10_000;

/// `text` is `None` when a machine submitted the prompt.
pub fn run(hook: &Hook, text: Option<&str>) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let mut overtaken = None;
    let nudged = hook.update(|session| {
        let is_current = workspace.state.catch_up(session, CATCH_UP);
        hook.earn_receipt(session);
        session.answer = None;
        overtaken = overtaken_note(workspace, session);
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
        return take_over(hook, found.session);
    }
    if text.is_some_and(|text| text.contains(root_copy::NAME)) {
        note_root_copy(hook)?;
    }
    let news = overtaken.or(nudged);
    Ok(news.and_then(|news| reply(format!("Session state: {news}"), format!("handoff: {news}"))))
}

/// The user opened this session with `handoff continue`.
fn take_over(hook: &Hook, name: &str) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let turn = hook.update(|session| {
        // A hook can be registered twice.
        let subject = format!("{name} in turn {}", session.prompted);
        let is_first = !session.noticed.contains(&subject);
        session.noticed.push(subject);
        is_first.then_some(session.prompted)
    })?;
    let Some(turn) = turn else {
        return Ok(None);
    };
    let taken = sessions::find(workspace, name).and_then(|id| {
        let occasion = brief::on_continuing(workspace, &id);
        Ok((
            brief::take_over_session(workspace, &id, &occasion, turn)?,
            id,
        ))
    });
    Ok(match taken {
        Ok((Takeover { briefing, receipts }, id)) => {
            workspace.state.or_log(ledger::store(workspace, &receipts));
            let done = format!("picked up \"{}\"", sessions::topic(workspace, &id));
            Some(brief::reply(workspace, &briefing, &done))
        }
        Err(error) => Some(Reply {
            to_model: None,
            to_user: format!("handoff: the earlier session could not be picked up: {error:#}"),
        }),
    })
}

/// A session that opens by naming `HANDOFF.md` takes over what the file holds now, as any later save rewrites it.
fn note_root_copy(hook: &Hook) -> Result<()> {
    let workspace = &hook.workspace;
    let session = workspace.state.session(&hook.session).unwrap_or_default();
    if session.prompted > 1 || !ledger::of_caller(workspace).is_empty() {
        return Ok(());
    }
    let receipts = match root_copy::source(&workspace.store) {
        Some(CopySource::Handoff { id, hash }) => {
            let Some(stored) = threads::by_id(workspace, &id).filter(|found| found.hash == hash)
            else {
                return Ok(());
            };
            ledger::takeover_of(
                workspace,
                &stored,
                &inherit::behind(workspace, &stored),
                session.prompted,
            )
        }
        // A clone can bring a copy that names any session.
        Some(CopySource::Session { id }) if sessions::find(workspace, &id).is_ok() => {
            let handoff = ledger::last_handoff(ledger::of(workspace, &id));
            ledger::takeover(
                workspace,
                handoff.as_ref(),
                &[inherit::link_to(workspace, &id)],
                session.prompted,
            )
        }
        _ => Vec::new(),
    };
    ledger::store(workspace, &receipts)
}

/// A host may wake a session by itself once a limit has reset, and two agents would then edit one tree. Told once.
fn overtaken_note(workspace: &Workspace, session: &mut SessionState) -> Option<String> {
    let turn = session.meter.limited_in?;
    let subject = format!("overtaken in turn {turn}");
    // The prompt that wakes it may be in the transcript already.
    if session.meter.turns() > turn + 1 || session.noticed.contains(&subject) {
        return None;
    }
    let news = sessions::successor(workspace, &session.clone().into(), turn)?;
    session.noticed.push(subject);
    Some(format!(
        "while this session stood at its usage limit, {news}. The files may have changed since, and it may still be \
         editing them, so only one of the two should go on."
    ))
}

/// Someone who is handing off this moment needs no reminder.
fn is_handing_off(host: Host, prompt: &str) -> bool {
    let first_word = prompt.split(' ').next().unwrap_or("");
    first_word.starts_with(host.facts().skill_prefix) && is_our_skill(first_word)
}

fn quota_nudge(workspace: &Workspace, session: &mut SessionState) -> Option<String> {
    let (quota, command) = (session.meter.quota?, session.host.skill("handoff"));
    session.nudges.quota_nudge(quota, workspace.now, &command)
}

fn length_nudge(workspace: &Workspace, session: &mut SessionState) -> Option<String> {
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
        && let Some(point) = brief::compaction_point(workspace, session)
    {
        length.fill = Some((tokens, point));
    }
    // Receipts are looked up only when there is something that they could silence.
    let command = session.host.skill("handoff");
    if session.nudges.clone().nudge(&length, &command).is_some() {
        let saved = ledger::last_save(workspace.state.receipts().of_session(&session.id));
        length.saved_turn = saved.map(|receipt| receipt.turn);
    }
    session.nudges.nudge(&length, &command)
}
