//! The live threads of a project, each with what has happened since its last save.

use std::cell::LazyCell;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use crate::app::workspace::Workspace;
use crate::document::Body;
use crate::git::BranchFate;

use crate::app::sessions::{self, Fate};
use crate::app::threads::HandoffSummary;
use crate::record::SessionId;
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
    pub session: SessionId,
    pub state: Fate,
    pub turns: usize,
    pub last_active: Timestamp,
}

/// The first `limit` of them: this worktree's and this branch's first, and otherwise newest first.
pub fn live_threads(workspace: &Workspace, catalog: &Catalog, limit: usize) -> Vec<LiveThread> {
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
            worktree = Some(workspace.project.way_to(Path::new(folder)));
        }
        threads.push(LiveThread {
            name: if end.is_native() {
                catalog.short_name(end).to_owned()
            } else {
                workspace.project.name(&end.path)
            },
            latest: HandoffSummary::of(workspace, end),
            worktree,
            branch_fate,
            unsaved: sessions::unsaved_after(workspace, end).map(|work| UnsavedWork {
                session: work.session,
                state: work.state,
                turns: work.unsaved_turns,
                last_active: work.last_active,
            }),
            from_backup: workspace.store.is_backup(end),
            body: end.handoff.body.clone(),
        });
    }
    threads
}
