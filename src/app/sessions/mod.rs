//! The project's sessions, in all of its worktrees: one list, and one way to tell what a name means.

mod erase;
mod fate;
pub mod inherit;
mod secure;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::caller::Via;
use super::error::NotFound;
use super::records::{self, Extent};
use super::workspace::Workspace;
use super::{guard, threads};
use crate::host::Host;
use crate::record::SessionId;
use crate::state::{SessionState, transcript};
use crate::store::StoredHandoff;
use crate::sys::files;
pub use erase::{drop_turns, erase, erase_briefings_of};
pub use fate::{
    Fate, Unsaved, all_unsaved, cut_off, cut_off_work, fate, successor, topic, unsaved,
    unsaved_after,
};
pub use secure::{is_refusal, secure, secure_save};

/// How many of a project's sessions are looked at where time is short.
pub const RECENT: usize = 150;

pub struct Session {
    pub id: SessionId,
    /// The top of its worktree.
    pub root: PathBuf,
    pub last_active: Timestamp,
    pub is_script: bool,
    /// `None` if there is only a transcript, as from before the install.
    pub state: Option<SessionState>,
}

/// What a name can mean.
pub enum Work {
    Handoff(Box<StoredHandoff>),
    Session(SessionId),
}

/// The latest sessions: people's before scripts', and otherwise latest first.
pub fn list(workspace: &Workspace, limit: usize) -> Vec<Session> {
    let known = workspace.state.sessions_of(&workspace.project, limit);
    let mut sessions: Vec<Session> = known.into_iter().map(Session::from).collect();
    let mut unseen = unseen_transcripts(workspace);
    unseen.sort_by_cached_key(|(_, path)| std::cmp::Reverse(files::modified(path)));
    for (id, path) in unseen.into_iter().take(limit) {
        if let Some(folder) = guard::started_in(workspace, &path) {
            sessions.push(Session {
                id,
                root: workspace.project.checkout_of(&folder),
                last_active: files::modified(&path).unwrap_or_default(),
                is_script: transcript::head(&path).is_script,
                state: None,
            });
        }
    }
    sessions.sort_by_key(|session| (session.is_script, std::cmp::Reverse(session.last_active)));
    sessions
}

/// A session that the hooks know.
pub fn seen(workspace: &Workspace, id: &SessionId) -> Option<Session> {
    let mut state = workspace.state.session(id)?;
    state.root = workspace
        .state
        .project(&workspace.project)
        .present_path(&state.root);
    Some(state.into())
}

/// The top of the worktree that a session worked in, if that is another and is still there.
pub fn other_worktree(workspace: &Workspace, id: &SessionId) -> Option<PathBuf> {
    let started_in = || guard::started_in(workspace, &records::transcript_of(workspace, id)?);
    let folder = seen(workspace, id)
        .map(|session| session.root)
        .or_else(started_in)?;
    Some(workspace.project.checkout_of(&folder)).filter(|root| *root != workspace.project.root)
}

/// The top of the worktree that a session worked in, if that is gone.
pub fn lost_worktree(workspace: &Workspace, id: &SessionId) -> Option<PathBuf> {
    Some(seen(workspace, id)?.root).filter(|root| !root.exists())
}

/// The ids that start with `start`, of every session of which something is left: the hooks' state, a handoff that
/// this user saved, or a transcript.
pub fn ids(workspace: &Workspace, start: &str) -> BTreeSet<SessionId> {
    let state = &workspace.state;
    let mut ids: BTreeSet<SessionId> = state
        .session_ids(&state.project(&workspace.project))
        .into_iter()
        .collect();
    ids.retain(|id| id.starts_with(start) && state.session(id).is_some());
    ids.extend(workspace.caller.session.clone());
    ids.extend(
        threads::all(workspace)
            .entries
            .iter()
            .filter_map(StoredHandoff::saver),
    );
    ids.retain(|id| id.starts_with(start));
    for (id, path) in unseen_transcripts(workspace) {
        if id.starts_with(start) && guard::started_in(workspace, &path).is_some() {
            ids.insert(id);
        }
    }
    ids
}

/// The session with this id, or the only one whose id starts so.
pub fn find(workspace: &Workspace, name: &str) -> Result<SessionId> {
    let exact = SessionId::new(name);
    let mut ids = ids(workspace, &exact);
    // A flag would otherwise make any name a session.
    if workspace.caller.via == Via::Flag && workspace.caller.transcript.is_none() {
        let is_real = |id: &SessionId| {
            workspace.state.session(id).is_some()
                || records::load(workspace, id, Extent::Recent).lines.messages > 0
        };
        ids.retain(|id| !workspace.is_caller(id) || is_real(id));
    }
    if ids.contains(&exact) {
        return Ok(exact);
    }
    match ids.pop_first() {
        Some(only) if ids.is_empty() => Ok(only),
        _ => bail!(NotFound(format!(
            "no one session of this project matches `{name}`; `handoff recover --list` shows them"
        ))),
    }
}

/// A whole name goes before a part of one, and among equals a handoff goes before a session.
pub fn resolve(workspace: &Workspace, name: &str) -> Result<Work> {
    let catalog = threads::all(workspace);
    let matching = catalog.matching(name);
    let is_whole = matching
        .iter()
        .any(|stored| stored.id() == name || stored.thread() == name);
    let is_handoff = !matching.is_empty()
        || catalog.skipped_named(name).is_some()
        || name.contains(['/', '\\'])
        || workspace.folder.join(name).is_file();
    match find(workspace, name) {
        Ok(id) if (*id == *name && !is_whole) || !is_handoff => Ok(Work::Session(id)),
        _ if is_handoff => Ok(Work::Handoff(threads::pick(workspace, Some(name))?.into())),
        _ => bail!(NotFound(format!(
            "no handoff matches `{name}`, and no one session of this project does; `handoff` lists the recent work"
        ))),
    }
}

/// The shortest start of an id, of eight characters or more, that no other session of the project shares.
pub fn short_id<'a>(workspace: &Workspace, id: &'a SessionId) -> &'a str {
    let others = workspace
        .state
        .session_ids(&workspace.state.project(&workspace.project));
    let is_shared = |start: &str| {
        others
            .iter()
            .any(|other| other != id && other.starts_with(start))
    };
    // A UUID of version 7 starts with the time, which a session that begins a minute later shares.
    let is_timed = id.len() == 36 && id.as_bytes()[14] == b'7';
    let shortest = if is_timed { 18 } else { 8 };
    let mut starts = (shortest..id.len()).filter_map(|length| id.get(..length));
    starts.find(|start| !is_shared(start)).unwrap_or(id)
}

impl From<SessionState> for Session {
    fn from(state: SessionState) -> Self {
        Self {
            id: state.id.clone(),
            root: state.root.clone(),
            last_active: state.last_seen(),
            is_script: state.is_script(),
            state: Some(state),
        }
    }
}

/// The transcripts that may be this project's, and that the hooks know nothing of.
fn unseen_transcripts(workspace: &Workspace) -> Vec<(SessionId, PathBuf)> {
    let mut found = std::collections::BTreeMap::new();
    for root in workspace.project.checkouts() {
        for path in Host::ALL
            .iter()
            .flat_map(|host| host.transcripts_under(&root))
        {
            if let Some(session) = Host::session_of(&path) {
                found.insert(SessionId::new(&session.id), path);
            }
        }
    }
    found.retain(|id, _| !workspace.state.session_file(id).exists());
    found.into_iter().collect()
}
