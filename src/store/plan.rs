//! The plan that a handoff follows: its own, or that of an earlier handoff in its thread.

use std::path::PathBuf;

use super::{Store, StoredHandoff, plan_beside};
use crate::document::plan::{self, Plan};
use crate::sys::files;
use crate::text::hash;

pub struct StoredPlan {
    pub path: PathBuf,
    pub hash: String,
    pub plan: Plan,
    /// The numbers of the phases that are done.
    pub done: Vec<usize>,
}

impl Store {
    pub fn plan_followed_by(&self, entry: &StoredHandoff) -> Option<StoredPlan> {
        // A plan of its own came after the save, and starts afresh.
        if let Some(plan) = self.read_plan(entry.plan_file(), Vec::new()) {
            return Some(plan);
        }
        let meta = &entry.handoff.meta;
        let owner = meta.plan.as_ref()?;
        // After the store was wiped, a thread's earlier handoffs are in another folder than its later ones.
        let path = match self.path_of(owner) {
            Some(path) => plan_beside(&path),
            None => entry.plan_file_of(owner),
        };
        self.read_plan(path, meta.phases_done.clone())
    }

    fn read_plan(&self, path: PathBuf, done: Vec<usize>) -> Option<StoredPlan> {
        if !self.is_safe(&path) {
            return None;
        }
        let text = files::read_text(&path, files::HANDOFF_BYTES).ok()??;
        Some(StoredPlan {
            path,
            hash: hash(&text),
            plan: plan::parse(&text),
            done,
        })
    }
}
