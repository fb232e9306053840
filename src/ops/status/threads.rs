//! The live threads of a project, each with what has happened since its last save.

use std::cell::LazyCell;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use crate::document::Body;
use crate::git::BranchFate;
use crate::ops::chain::Purpose;
use crate::ops::conversation::Conversation;
use crate::ops::receipts::latest_save;
use crate::ops::sessions::{self, Fate};
use crate::ops::summary::HandoffSummary;
use crate::record::ReceiptKind;
use crate::state::Session;
use crate::store::{Catalog, StoredHandoff};

#[derive(Serialize)]
pub struct LiveThread {
    /// What to call it in a command.
    pub name: String,
    #[serde(flatten)]
    pub latest: HandoffSummary,
    /// Set if it is not this worktree.
    pub worktree: Option<String>,
    pub branch_fate: Option<BranchFate>,
    pub unsaved: Option<UnsavedWork>,
    /// The project's own file is gone, and this was read from the state directory.
    pub from_backup: bool,
    #[serde(skip)]
    pub body: Body,
}

/// What a session did after it saved or received a handoff.
#[derive(Serialize)]
pub struct UnsavedWork {
    pub session: String,
    pub state: Fate,
    pub turns: usize,
    pub last_active: Timestamp,
}

/// The first `limit` of them: this worktree's and this branch's first, and otherwise newest first.
pub fn live_threads(
    conversation: &Conversation,
    catalog: &Catalog,
    limit: usize,
) -> Vec<LiveThread> {
    let workspace = conversation.workspace;
    let mut ends: Vec<&StoredHandoff> = catalog.live().collect();
    ends.sort_by_cached_key(|end| {
        let is_on_branch = workspace.is_on_branch(end.handoff.meta.branch.as_ref());
        (
            !end.is_native(),
            !is_on_branch,
            !workspace.is_in_worktree(end),
        )
    });
    let branches = LazyCell::new(|| workspace.git.branches().ok());
    let mut threads = Vec::new();
    for end in ends.into_iter().take(limit) {
        let meta = &end.handoff.meta;
        let mut branch_fate = None;
        // A redacted name is that of no branch.
        if let Some(branch) = meta.branch.as_ref().filter(|name| !name.contains('['))
            && end.is_native()
            && workspace.project.git_dir.is_some()
            && let Some(branches) = &*branches
        {
            branch_fate = branches.fate(branch);
        }
        // The branch that is checked out has no ref until its first commit.
        if branch_fate == Some(BranchFate::Deleted) && workspace.is_on_branch(meta.branch.as_ref())
        {
            branch_fate = None;
        }
        let mut worktree = None;
        if let Some(folder) = &meta.worktree
            && !workspace.is_in_worktree(end)
        {
            worktree = Some(super::from_here(workspace, Path::new(folder)));
        }
        threads.push(LiveThread {
            name: if end.is_native() {
                catalog.short_name(end).to_owned()
            } else {
                workspace.project.name(&end.path)
            },
            latest: HandoffSummary::of(conversation, end),
            worktree,
            branch_fate,
            unsaved: unsaved_work(conversation, end),
            from_backup: workspace.store.is_backup(end),
            body: end.handoff.body.clone(),
        });
    }
    threads
}

fn unsaved_work(conversation: &Conversation, end: &StoredHandoff) -> Option<UnsavedWork> {
    let workspace = conversation.workspace;
    let receipts = workspace.user_receipts();
    if let Some(session) = sessions::unsaved_since(workspace, end) {
        let received = receipts.of_hash(&end.hash, ReceiptKind::Received);
        let (_, receipt) = received.iter().find(|(id, _)| *id == session.id)?;
        let is_saver = end.handoff.meta.session.as_ref() == Some(&session.id);
        // The turn that resumes a handoff goes straight on to work on it.
        let first_turn = receipt.turn + usize::from(is_saver);
        if let Some(work) = work_from(conversation, &session, first_turn) {
            return Some(work);
        }
    }
    let saver = workspace
        .state
        .session(end.handoff.meta.session.as_ref()?)?;
    let saved = latest_save(receipts.of_session(&saver.id))?;
    if saved.hash != end.hash || saver.prompted.max(saver.meter.turns()) <= saved.turn {
        return None;
    }
    work_from(conversation, &saver, saved.turn + 1)
}

fn work_from(
    conversation: &Conversation,
    session: &Session,
    first_turn: usize,
) -> Option<UnsavedWork> {
    let mut record = conversation.kept_record(&session.id, None, Purpose::Briefing);
    record.keep_from_turn(first_turn);
    let messages = record.user_messages().into_iter();
    let turns = messages
        .filter(|said| said.opens_turn && said.is_content())
        .count();
    if turns == 0 && record.files_edited.is_empty() {
        return None;
    }
    Some(UnsavedWork {
        session: session.id.clone(),
        state: sessions::fate(conversation.workspace, session),
        turns: turns.max(1),
        last_active: session.last_seen(),
    })
}
