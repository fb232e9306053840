//! A project's handoffs, thread by thread.

use jiff::Timestamp;
use serde::Serialize;

use super::conversation::Conversation;
use super::summary::HandoffSummary;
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
    pub handoffs: Vec<ListedHandoff>,
}

#[derive(Serialize)]
pub struct ListedHandoff {
    #[serde(flatten)]
    pub summary: HandoffSummary,
    /// What sets it apart from a handoff that this user saved here, such as another branch or author.
    #[serde(skip)]
    pub differences: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Archive {
    Include,
    LeaveOut,
}

pub fn list(conversation: &Conversation, archive: Archive) -> Listing {
    let catalog = conversation.workspace.store.everything();
    let mut threads = Vec::new();
    for mut thread in catalog.threads() {
        if archive == Archive::LeaveOut {
            thread.retain(|stored| !stored.archived);
        }
        let Some(first) = thread.first() else {
            continue;
        };
        let handoffs = thread.iter().map(|stored| ListedHandoff {
            summary: HandoffSummary::of(conversation, stored),
            differences: differences(conversation, stored),
        });
        threads.push(ListedThread {
            thread: first.thread().to_owned(),
            fork: thread.iter().filter(|stored| stored.live).count() > 1,
            handoffs: handoffs.collect(),
        });
    }
    Listing {
        threads,
        skipped: catalog.skipped,
        now: conversation.workspace.now,
        host: conversation.host,
    }
}

fn differences(conversation: &Conversation, stored: &StoredHandoff) -> Vec<String> {
    let workspace = conversation.workspace;
    let meta = &stored.handoff.meta;
    let mut differences = Vec::new();
    if let Some(branch) = &meta.branch
        && !workspace.is_on_branch(Some(branch))
    {
        differences.push(format!("on {branch}"));
    }
    if !workspace.is_in_worktree(stored) {
        differences.push("in another worktree".to_owned());
    }
    if let Some(author) = &meta.author
        && meta.author != workspace.author()
    {
        differences.push(format!("by {author}"));
    }
    if !stored.is_native() {
        differences.push(workspace.project.name(&stored.path));
    }
    differences
}
