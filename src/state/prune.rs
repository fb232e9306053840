//! Removes old state. Only files that read as our own are touched, as `HANDOFF_STATE_DIR` may name a shared
//! folder.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::de::IgnoredAny;

use super::{KEEP, SESSION_FOLDERS, StateDir};
use crate::record::{ReceiptKind, SessionId};
use crate::sys::files;

const EVERY: Duration = Duration::from_hours(24);

/// A key of a session's state, of its record, of its snapshot and of its last briefing.
const OUR_KEYS: [&str; 4] = ["cursor", "reading", "tasks", "sources"];

impl StateDir {
    /// Removes what has been silent for 30 days, but for the records that something still refers to. It looks at
    /// every project, so it does that only once a day.
    pub fn prune(&self) -> Result<()> {
        let last_time = self.0.join("projects/pruned");
        if last_time.exists() && !files::is_older(&last_time, EVERY) {
            return Ok(());
        }
        files::write(&last_time, "")?;
        let needed = self.needed_sessions();

        for folder in SESSION_FOLDERS {
            files::sweep(&self.0.join(folder));
        }
        for id in &self.own_ids(|id| self.has_expired(id)) {
            // A session's state has its project, its host and its last answer.
            let is_lasting =
                |path: &_| self.record_files(id).contains(path) || *path == self.session_file(id);
            for path in self.files_of(id) {
                if !(needed.contains(id) && is_lasting(&path)) {
                    self.or_log(files::remove(&path));
                }
            }
        }
        for project in self.projects() {
            self.or_log(self.tidy_roster(&project));
        }
        // What the user saved stays trusted until they have it forgotten. Other receipts go with what they
        // are for.
        let receipts = self.receipts();
        let long_ago = Timestamp::now() - KEEP;
        receipts.remove(|_, receipt| {
            receipt.action == ReceiptKind::Received
                && receipt.at < long_ago
                && !receipt.path().exists()
                && !receipts.has(&receipt.hash, ReceiptKind::Saved)
        })?;
        Ok(())
    }

    /// The wanted sessions that have a file which is plainly ours.
    pub(super) fn own_ids(&self, is_wanted: impl Fn(&SessionId) -> bool) -> HashSet<SessionId> {
        let is_ours = |path: &PathBuf| {
            let is_spool = path
                .parent()
                .is_some_and(|folder| folder.ends_with("spool"))
                && path.exists();
            let keys = files::read_json::<HashMap<String, IgnoredAny>>(path);
            is_spool
                || matches!(keys, Ok(Some(keys)) if OUR_KEYS.iter().any(|key| keys.contains_key(*key)))
        };
        let mut ids: HashSet<SessionId> = SESSION_FOLDERS
            .iter()
            .flat_map(|folder| self.ids_in(folder))
            .collect();
        ids.retain(|id| is_wanted(id) && self.files_of(id).iter().any(is_ours));
        ids
    }

    fn has_expired(&self, id: &SessionId) -> bool {
        let paths = self.files_of(id);
        paths
            .iter()
            .all(|path| !path.exists() || files::is_older(path, KEEP))
    }

    /// The sessions that saved a handoff or are in use, and all that these took over from.
    fn needed_sessions(&self) -> HashSet<SessionId> {
        let receipts = self.receipts();
        let has_saved = |id: &SessionId| {
            let theirs = receipts.of_session(id);
            theirs
                .iter()
                .any(|receipt| receipt.action == ReceiptKind::Saved)
        };
        let mut pending = receipts.sessions();
        pending.retain(|id| {
            has_saved(id) || (self.session_file(id).exists() && !self.has_expired(id))
        });
        let mut needed = HashSet::new();
        while let Some(id) = pending.pop() {
            if needed.insert(id.clone()) {
                let links = receipts.of_session(&id).into_iter();
                pending.extend(links.filter_map(|receipt| Some(receipt.linked()?.0)));
            }
        }
        needed
    }
}
