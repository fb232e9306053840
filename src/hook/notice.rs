//! The short notice at startup, when a crashed session or an unread handoff waits on this branch.

use anyhow::Result;

use super::{CATCH_UP, Hook, reply};
use crate::briefing::quote;
use crate::host::event::Reply;
use crate::ops::conversation::Conversation;
use crate::ops::workspace::Workspace;
use crate::record::ReceiptKind;
use crate::state::{KEEP, Session, SessionStatus};
use crate::store::StoredHandoff;
use crate::text::{ago, day, minute};

/// How many starts hear of one thing.
const REPEATS: usize = 3;

pub fn run(hook: &Hook, conversation: &Conversation, others: &[Session]) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    let is_news = |key: &str| {
        others
            .iter()
            .filter(|other| other.noticed.iter().any(|noticed| noticed == key))
            .count()
            < REPEATS
    };
    let (mut lines, mut keys) = (Vec::new(), Vec::new());
    let mut crashed: Vec<&Session> = others
        .iter()
        .filter(|other| other.root == workspace.project.root && other.has_crashed())
        .collect();
    crashed.sort_by_key(|session| std::cmp::Reverse(session.last_seen()));
    let mut crashed = crashed
        .into_iter()
        .filter(|session| is_news(&session.id))
        .take(3)
        .filter_map(|session| mark_crashed(workspace, session));
    if let Some(session) = crashed
        .find(|session| session.was_used() && workspace.is_on_branch(session.meter.branch.as_ref()))
    {
        let (when, id) = (
            ago(session.last_seen(), workspace.now),
            session.id.get(..8).unwrap_or(&session.id),
        );
        lines.push(format!("A session here, last active {when}, stopped without ending; `handoff recover {id}` shows where it stood."));
        keys.push(session.id);
    }
    // Past half the time for which sessions are kept, the count of notices could lapse and start again.
    let catalog = workspace.store.since(&day(workspace.now - KEEP / 2));
    let waiting: Vec<&StoredHandoff> = catalog
        .live()
        .filter(|entry| entry.is_native() && conversation.is_waiting(entry))
        .collect();
    if let Some(entry) = waiting.first().filter(|entry| is_news(&entry.hash)) {
        let more = if waiting.len() > 1 {
            format!(", and {} more", waiting.len() - 1)
        } else {
            String::new()
        };
        lines.push(format!("A handoff waits on this branch: {}{more}. `/handoff resume` loads it, if the user wants that work.", describe(conversation, entry)));
        keys.push(entry.hash.clone());
    }
    if lines.is_empty() {
        return Ok(None);
    }
    hook.update(|session| session.noticed = keys)?;
    let text = lines.join(" ");
    Ok(reply(
        format!("Session state: {text}"),
        format!(
            "handoff: {}",
            text.replace(", if the user wants that work", "")
        ),
    ))
}

/// Stores the verdict, since a command in a sandbox cannot see other processes.
fn mark_crashed(workspace: &Workspace, session: &Session) -> Option<Session> {
    let marked = workspace.state.update(&session.id, |session| {
        // It may have been resumed since we looked.
        session.has_crashed().then(|| {
            session.life = SessionStatus::Crashed;
            workspace.state.catch_up(session, CATCH_UP / 2);
            session.clone()
        })
    });
    workspace.state.or_log(marked)?
}

/// Even the id of a file that this user did not save could be an instruction, so only its time is given.
fn describe(conversation: &Conversation, entry: &StoredHandoff) -> String {
    let workspace = conversation.workspace;
    let time = entry.handoff.meta.time.unwrap_or_default();
    match conversation.vouches(&entry.hash, ReceiptKind::Saved) {
        true => format!(
            "\"{}\", saved {}",
            quote::line(&entry.handoff.body.objective, 70),
            ago(time, workspace.now)
        ),
        false => format!(
            "a file dated {}, with no record of this user saving it",
            minute(time)
        ),
    }
}
