//! A project's handoffs, thread by thread.

use jiff::Timestamp;
use serde::Serialize;

use crate::app::threads;
use crate::app::threads::HandoffSummary;
use crate::app::workspace::Workspace;
use crate::host::Host;
use crate::store::StoredHandoff;

#[derive(Serialize)]
pub struct Listing {
    pub threads: Vec<ListedThread>,
    pub skipped: Vec<String>,
    #[serde(skip)]
    pub now: Timestamp,
    #[serde(skip)]
    pub host: Host,
}

#[derive(Serialize)]
pub struct ListedThread {
    pub thread: String,
    pub fork: bool,
    pub handoffs: Vec<HandoffSummary>,
    /// Where its latest handoff was saved, and by whom if not by this user.
    #[serde(skip)]
    pub whereabouts: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Archive {
    Include,
    LeaveOut,
}

pub fn list(workspace: &Workspace, archive: Archive) -> Listing {
    let catalog = threads::all(workspace);
    let mut threads = Vec::new();
    for mut thread in catalog.threads() {
        if archive == Archive::LeaveOut {
            thread.retain(|stored| !stored.archived);
        }
        let Some(latest) = thread.last() else {
            continue;
        };
        let handoffs = thread
            .iter()
            .map(|stored| HandoffSummary::of(workspace, stored));
        threads.push(ListedThread {
            thread: latest.thread().to_owned(),
            whereabouts: whereabouts(workspace, latest),
            fork: thread.iter().filter(|stored| stored.live).count() > 1,
            handoffs: handoffs.collect(),
        });
    }
    Listing {
        threads,
        skipped: catalog.causes(),
        now: workspace.now,
        host: workspace.caller.host,
    }
}

fn whereabouts(workspace: &Workspace, stored: &StoredHandoff) -> Vec<String> {
    let meta = &stored.handoff.meta;
    let mut whereabouts = Vec::new();
    if let Some(branch) = &meta.branch {
        whereabouts.push(format!("on {branch}"));
    }
    whereabouts.extend(threads::other_worktree(workspace, stored).map(|way| format!("in {way}")));
    if let Some(author) = &meta.author
        && !workspace.is_by_user(stored)
    {
        whereabouts.push(format!("by {author}"));
    }
    if !stored.is_native() {
        whereabouts.push(workspace.project.name(&stored.path));
    }
    whereabouts
}
