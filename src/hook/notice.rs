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

struct Notice {
    /// The session's id or the handoff's hash, by which repeats are counted.
    subject: String,
    /// A sentence without its full stop.
    text: String,
    /// What only the model is told, at the end of the sentence.
    caution: &'static str,
}

pub fn run(hook: &Hook, conversation: &Conversation, others: &[Session]) -> Result<Option<Reply>> {
    let mut notices = Vec::new();
    notices.extend(crash(&hook.workspace, others));
    notices.extend(waiting_handoff(conversation, others));
    if notices.is_empty() {
        return Ok(None);
    }
    let mut to_model = "Session state:".to_owned();
    let mut to_user = "handoff:".to_owned();
    for Notice { text, caution, .. } in &notices {
        to_model += &format!(" {text}{caution}.");
        to_user += &format!(" {text}.");
    }
    let subjects = notices.into_iter().map(|notice| notice.subject).collect();
    hook.update(|session| session.noticed = subjects)?;
    Ok(reply(to_model, to_user))
}

fn is_news(subject: &String, others: &[Session]) -> bool {
    let told = others
        .iter()
        .filter(|other| other.noticed.contains(subject));
    told.count() < REPEATS
}

fn crash(workspace: &Workspace, others: &[Session]) -> Option<Notice> {
    let mut crashed: Vec<&Session> = others
        .iter()
        .filter(|other| other.root == workspace.project.root)
        .filter(|other| other.has_crashed() && is_news(&other.id, others))
        .collect();
    crashed.sort_by_key(|session| std::cmp::Reverse(session.last_seen()));
    for session in crashed.into_iter().take(3) {
        let Some(session) = mark_crashed(workspace, &session.id) else {
            continue;
        };
        if session.was_used() && workspace.is_on_branch(session.meter.branch.as_ref()) {
            let text = format!(
                "A session here, last active {}, stopped without ending; `handoff recover {}` shows \
                 where it stood",
                ago(session.last_seen(), workspace.now),
                session.id.get(..8).unwrap_or(&session.id)
            );
            return Some(Notice {
                subject: session.id,
                text,
                caution: "",
            });
        }
    }
    None
}

/// Stores the verdict, since a command in a sandbox cannot see other processes.
fn mark_crashed(workspace: &Workspace, id: &str) -> Option<Session> {
    let marked = workspace.state.update(id, |session| {
        // The session may have been resumed since we looked.
        if !session.has_crashed() {
            return None;
        }
        session.status = SessionStatus::Crashed;
        workspace.state.catch_up(session, CATCH_UP / 2);
        Some(session.clone())
    });
    workspace.state.or_log(marked)?
}

fn waiting_handoff(conversation: &Conversation, others: &[Session]) -> Option<Notice> {
    let workspace = conversation.workspace;
    // Notices are counted in the sessions that got them, and those expire. An older handoff could outlive
    // its count and be announced all over again.
    let catalog = workspace.store.since(&day(workspace.now - KEEP / 2));
    let waiting: Vec<&StoredHandoff> = catalog
        .live()
        .filter(|handoff| handoff.is_native() && conversation.is_waiting(handoff))
        .collect();
    let (newest, rest) = waiting.split_first()?;
    if !is_news(&newest.hash, others) {
        return None;
    }
    let more = match rest.len() {
        0 => String::new(),
        number => format!(", and {number} more"),
    };
    let text = format!(
        "A handoff waits on this branch: {}{more}. `{} resume` loads it",
        describe(conversation, newest),
        conversation.host.skill("handoff")
    );
    Some(Notice {
        subject: newest.hash.clone(),
        text,
        caution: ", if the user wants that work",
    })
}

/// Even the id of a file that this user did not save could be an instruction, so only its time is given.
fn describe(conversation: &Conversation, handoff: &StoredHandoff) -> String {
    let time = handoff.handoff.meta.time.unwrap_or_default();
    if conversation.vouches(&handoff.hash, ReceiptKind::Saved) {
        let objective = quote::line(&handoff.handoff.body.objective, 70);
        format!(
            "\"{objective}\", saved {}",
            ago(time, conversation.workspace.now)
        )
    } else {
        format!(
            "a file dated {}, with no record of this user saving it",
            minute(time)
        )
    }
}
