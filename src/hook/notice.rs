//! The one line at startup, when a handoff waits on this branch or work was cut off. It names the newest work first.

use std::cmp::Reverse;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::{CATCH_UP, Hook, reply};
use crate::app::sessions::{self, Fate, Session, Unsaved};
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
/// How much fits on a line.
const MOST_NAMED: usize = 3;
/// How long an agent may take to start.
const AGENT_START: Duration = Duration::from_secs(60);

struct Notice {
    /// The session's id or the handoff's hash, by which repeats are counted.
    subject: String,
    time: Timestamp,
    is_script: bool,
    /// Which work, and what to type.
    text: String,
}

pub fn run(hook: &Hook, own: &SessionState, others: &[SessionState]) -> Result<Option<Reply>> {
    let workspace = &hook.workspace;
    // Notices are counted in the sessions that got them, and those expire. An older handoff could outlive
    // its count and be announced all over again.
    let catalog = threads::since(workspace, &day(workspace.now - KEEP / 2));
    let mut here: Vec<&SessionState> = others.iter().collect();
    here.retain(|other| {
        other.root == workspace.project.root
            && other.was_used()
            && workspace.is_on_branch(other.meter.branch.as_ref())
            && !is_being_continued(workspace, &other.id)
    });
    let is_news = |subject: &str| times_heard(subject, others) < REPEATS;
    let unheard = here.iter().filter(|session| is_news(&session.id));
    let cut_off = unheard.filter_map(|session| cut_off(workspace, session));
    let mut notices: Vec<Notice> = cut_off
        .take(MOST_NAMED + 1)
        .map(|work| of_session(workspace, &work))
        .collect();
    let waiting = catalog
        .live()
        .filter(|stored| threads::is_waiting(workspace, stored));
    // Once the newest has been heard of often enough, the older ones are no news either.
    let waiting = waiting
        .take(MOST_NAMED + 1)
        .take_while(|stored| is_news(&stored.hash));
    notices.extend(waiting.map(|stored| of_handoff(workspace, &catalog, stored)));
    if notices.is_empty() {
        let follow_up =
            unsaved_follow_up(workspace, &catalog).filter(|work| is_news(&work.session));
        notices.extend(follow_up.map(|work| of_session(workspace, &work)));
    }
    let Some((_, newest)) = notices
        .iter()
        .map(|notice| (!notice.is_script, notice.time))
        .max()
    else {
        return Ok(None);
    };
    let subjects = notices
        .iter()
        .map(|notice| notice.subject.clone())
        .collect();
    hook.update(|session| session.noticed = subjects)?;
    // A script's ordinary run is no news to a person.
    let is_news = |session: &SessionState| {
        session.last_seen() > newest && (own.is_script() || !session.is_script())
    };
    let later = here.iter().filter(|session| is_news(session));
    let mut later =
        later.filter_map(|&session| sessions::unsaved(workspace, &session.clone().into()));
    notices.extend(
        later
            .find(Unsaved::is_left)
            .map(|work| of_session(workspace, &work)),
    );
    notices.sort_by_key(|notice| (notice.is_script, Reverse(notice.time)));
    let mut named: Vec<&str> = notices
        .iter()
        .take(MOST_NAMED)
        .map(|notice| notice.text.as_str())
        .collect();
    named.dedup();
    let mut text = named.join("; for ");
    if notices.len() > MOST_NAMED {
        text += &format!(". `{}` offers more", hook.host.skill("handoff"));
    }
    Ok(reply(
        format!(
            "Session state: there is earlier work, to be loaded only if the user wants it. To pick up {text}."
        ),
        format!("handoff: to pick up {text}."),
    ))
}

/// A notice counts as heard only in a session where a person went on to type something.
fn times_heard(subject: &str, others: &[SessionState]) -> usize {
    let listeners = others
        .iter()
        .filter(|other| other.prompted > 0 && !other.is_script());
    listeners
        .filter(|other| other.noticed.iter().any(|known| known == subject))
        .count()
}

fn cut_off(workspace: &Workspace, state: &SessionState) -> Option<Unsaved> {
    let session = Session::from(state.clone());
    match sessions::fate(workspace, &session) {
        Fate::Crashed => mark_crashed(workspace, &session.id),
        Fate::UsageLimit if state.status != SessionStatus::Cleared => {}
        Fate::NotSeenToEnd if state.process.is_some() => {}
        _ => return None,
    }
    sessions::unsaved(workspace, &session)
}

/// The agent that `handoff continue` has just started gets the whole briefing with its first prompt.
fn is_being_continued(workspace: &Workspace, session: &SessionId) -> bool {
    let copy = workspace.project.root.join(root_copy::NAME);
    copy.exists()
        && !files::is_older(&copy, AGENT_START)
        && matches!(root_copy::source_at(&copy), Some(CopySource::Session { id }) if id == *session)
}

/// Stores the verdict, since a command in a sandbox cannot see other processes.
fn mark_crashed(workspace: &Workspace, id: &SessionId) {
    workspace
        .state
        .or_log(workspace.state.update(id, |session| {
            // The session may have been resumed since we looked.
            if session.has_crashed() {
                session.status = SessionStatus::Crashed;
                workspace.state.catch_up(session, CATCH_UP / 2);
            }
        }));
}

/// A session that took a handoff up and then ended without saving. The work is not put away.
fn unsaved_follow_up(workspace: &Workspace, catalog: &Catalog) -> Option<Unsaved> {
    let mut ends = catalog
        .live()
        .filter(|stored| workspace.is_in_worktree(stored))
        .take(10);
    ends.find_map(|stored| {
        let is_on_branch = || workspace.is_on_branch(stored.handoff.meta.branch.as_ref());
        let work = sessions::unsaved_after(workspace, stored)?;
        (work.state == Fate::Ended
            && Some(&work.session) != stored.saver().as_ref()
            && is_on_branch())
        .then_some(work)
    })
}

fn of_session(workspace: &Workspace, work: &Unsaved) -> Notice {
    Notice {
        subject: work.session.to_string(),
        time: work.last_active,
        is_script: work.is_script,
        text: format!("{}, type `{}`", work.describe(workspace.now), work.command),
    }
}

/// Even the id of a file that this user did not save could be an instruction, so only its time is given.
fn of_handoff(workspace: &Workspace, catalog: &Catalog, stored: &StoredHandoff) -> Notice {
    let time = stored.handoff.meta.time.unwrap_or_default();
    let text = if stored.is_own {
        let title = quote::line(&stored.handoff.body.objective, 70);
        let command = threads::pick_up(workspace, stored, catalog.short_name(stored));
        format!(
            "\"{title}\" (saved {}), type `{command}`",
            ago(time, workspace.now)
        )
    } else {
        let skill = workspace.caller.host.skill("handoff");
        format!(
            "a handoff dated {}, with no record of this user saving it, type `{skill} resume`",
            minute(time)
        )
    };
    Notice {
        subject: stored.hash.clone(),
        is_script: threads::is_by_script(workspace, stored),
        time,
        text,
    }
}
