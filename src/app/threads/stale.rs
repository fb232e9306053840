//! Which threads look finished: their branch is gone or merged, or nobody has saved in them for a long time.

use std::cell::LazyCell;

use jiff::SignedDuration;

use super::all;
use crate::app::workspace::Workspace;
use crate::git::BranchFate;
use crate::store::StoredHandoff;

const LONG_AGO: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The latest handoff of each thread, newest first, with what became of its branch.
#[derive(Default)]
pub struct Ends<'a> {
    pub current: Vec<(&'a StoredHandoff, Option<BranchFate>)>,
    pub stale: Vec<(&'a StoredHandoff, Option<BranchFate>)>,
}

pub fn ends(workspace: &Workspace) -> Ends<'_> {
    let branches = LazyCell::new(|| workspace.git.branches().ok());
    let mut fates = std::collections::HashMap::new();
    let mut ends = Ends::default();
    for end in all(workspace).live() {
        let meta = &end.handoff.meta;
        // A redacted name is that of no branch.
        let branch = meta
            .branch
            .as_ref()
            .filter(|name| !name.contains('[') && end.is_native());
        let branch = branch.filter(|_| workspace.project.git_dir.is_some());
        let mut fate = branch.and_then(|name| {
            *fates
                .entry(name)
                .or_insert_with(|| branches.as_ref()?.fate(name))
        });
        // The branch that is checked out has no ref until its first commit, and no merge took what is uncommitted.
        fate.take_if(|fate| {
            (*fate == BranchFate::Deleted || !meta.uncommitted.is_empty())
                && workspace.is_on_branch(branch)
        });
        // After a long holiday, the last work is still the work in hand. A teammate's is not ours to put away.
        let is_old = !ends.current.is_empty()
            && end.is_own
            && meta
                .time
                .is_some_and(|time| workspace.now.duration_since(time) > LONG_AGO);
        if fate.is_some() || is_old {
            ends.stale.push((end, fate));
        } else {
            ends.current.push((end, fate));
        }
    }
    ends
}
