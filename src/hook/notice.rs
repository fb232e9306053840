//! The short notice at startup, when work waits on this branch: a session that was cut off, or a handoff.

use std::time::Duration;

use anyhow::Result;

use super::{CATCH_UP, Hook, reply};
use crate::app::sessions::{self, Fate};
use crate::app::threads;
use crate::app::workspace::Workspace;
use crate::briefing::quote;
use crate::host::event::Reply;
use crate::record::SessionId;
use crate::state::{KEEP, SessionState, SessionStatus};
use crate::store::root_copy::{self, CopySource};
use crate::store::{Catalog, StoredHandoff};
use crate::sys::files;
use crate::text::{ago, day, minute};

/// How many starts hear of one thing.
const REPEATS: usize = 3;
/// How long an agent may take to start.
const AGENT_START: Duration = Duration::from_secs(60);
const IF_WANTED: &str = ", if the user wants that work";

struct Notice {
    /// The session's id or the handoff's hash, by which repeats are counted.
    subject: String,
    /// A sentence without its full stop.
    text: String,
    /// What only the model is told, at the end of the sentence.
    caution: &'static str,
}

pub fn run(hook: &Hook, others: &[SessionState]) -> Result<Option<Reply>> {
    let mut notices = Vec::new();
    let workspace = &hook.workspace;
    // Notices are counted in the sessions that got them, and those expire. An older handoff could outlive
    // its count and be announced all over again.
    let first_day = day(workspace.now - KEEP / 2);
    let catalog = threads::since(workspace, &first_day);
    notices.extend(cut_off_session(workspace, others));
    notices.extend(waiting_handoff(workspace, &catalog, others));
    if notices.is_empty() {
        notices.extend(unsaved_follow_up(workspace, &catalog, others));
    }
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

/// A notice counts as heard only in a session where a person went on to type something.
fn is_news(subject: &str, others: &[SessionState]) -> bool {
    let has_heard = |other: &&SessionState| {
        other.noticed.iter().any(|known| known == subject)
            && other.prompted > 0
            && !other.is_script()
    };
    others.iter().filter(has_heard).count() < REPEATS
}

fn cut_off_session(workspace: &Workspace, others: &[SessionState]) -> Option<Notice> {
    let here = others
        .iter()
        .filter(|other| other.root == workspace.project.root && other.was_used());
    for session in here.filter(|other| is_news(&other.id, others)) {
        if is_being_continued(workspace, &session.id) {
            continue;
        }
        let fate = sessions::fate(workspace, &session.clone().into());
        let what = match fate {
            Fate::Crashed => "stopped without ending",
            Fate::UsageLimit if session.status != SessionStatus::Cleared => {
                "stopped on a usage limit"
            }
            Fate::NotSeenToEnd if session.process.is_some() => {
                "was not seen to end, and may be open elsewhere"
            }
            _ => continue,
        };
        let session = match fate {
            Fate::Crashed => mark_crashed(workspace, &session.id),
            _ => Some(session.clone()),
        };
        if let Some(session) = session
            && workspace.is_on_branch(session.meter.branch.as_ref())
        {
            let text = format!(
                "A session here, last active {}, {what}; `handoff recover {}` shows where it stood",
                ago(session.last_seen(), workspace.now),
                sessions::short_id(workspace, &session.id)
            );
            return Some(Notice {
                subject: session.id.to_string(),
                text,
                caution: "",
            });
        }
    }
    None
}

/// The agent that `handoff continue` has just started gets the whole briefing with its first prompt.
fn is_being_continued(workspace: &Workspace, session: &SessionId) -> bool {
    let copy = workspace.project.root.join(root_copy::NAME);
    !files::is_older(&copy, AGENT_START)
        && matches!(root_copy::source_at(&copy), Some(CopySource::Session { id }) if id == *session)
}

/// Stores the verdict, since a command in a sandbox cannot see other processes.
fn mark_crashed(workspace: &Workspace, id: &SessionId) -> Option<SessionState> {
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

/// A handoff that was taken up by a session which then ended without saving. It waits no longer, yet the
/// work is not put away.
fn unsaved_follow_up(
    workspace: &Workspace,
    catalog: &Catalog,
    others: &[SessionState],
) -> Option<Notice> {
    for stored in catalog
        .live()
        .filter(|stored| workspace.is_in_worktree(stored))
        .take(10)
    {
        let work = sessions::unsaved_after(workspace, stored)
            .filter(|work| Some(&work.session) != stored.saver().as_ref());
        let Some(session) = work.and_then(|work| workspace.state.session(&work.session)) else {
            continue;
        };
        if session.status == SessionStatus::Ended
            && is_news(&session.id, others)
            && workspace.is_on_branch(stored.handoff.meta.branch.as_ref())
        {
            let text = format!(
                "A session here went on from a handoff ({}) and ended {} without saving. `{} resume` loads both",
                describe(workspace, stored),
                ago(session.last_seen(), workspace.now),
                workspace.caller.host.skill("handoff")
            );
            return Some(Notice {
                subject: session.id.to_string(),
                text,
                caution: IF_WANTED,
            });
        }
    }
    None
}

fn waiting_handoff(
    workspace: &Workspace,
    catalog: &Catalog,
    others: &[SessionState],
) -> Option<Notice> {
    let waiting: Vec<&StoredHandoff> = catalog
        .live()
        .filter(|handoff| handoff.is_native() && threads::is_waiting(workspace, handoff))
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
        describe(workspace, newest),
        workspace.caller.host.skill("handoff")
    );
    Some(Notice {
        subject: newest.hash.clone(),
        text,
        caution: IF_WANTED,
    })
}

/// Even the id of a file that this user did not save could be an instruction, so only its time is given.
fn describe(workspace: &Workspace, handoff: &StoredHandoff) -> String {
    let time = handoff.handoff.meta.time.unwrap_or_default();
    if handoff.is_own {
        let objective = quote::line(&handoff.handoff.body.objective, 70);
        format!("\"{objective}\", saved {}", ago(time, workspace.now))
    } else {
        format!(
            "a file dated {}, with no record of this user saving it",
            minute(time)
        )
    }
}
