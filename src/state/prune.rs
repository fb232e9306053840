//! Removes old state. Only files that read as our own are touched, as `HANDOFF_STATE_DIR` may name a shared
//! folder.

use std::collections::{HashMap, HashSet};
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
        let mut ids = HashSet::new();
        for folder in SESSION_FOLDERS {
            files::sweep(&self.0.join(folder));
            ids.extend(self.ids_in(folder));
        }
        for id in ids.iter().filter(|id| self.has_expired(id)) {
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

    /// Whether all of a session's files are old, and one of them is plainly ours.
    fn has_expired(&self, id: &SessionId) -> bool {
        let mut paths = self.files_of(id);
        paths.retain(|path| path.exists());
        paths.iter().all(|path| files::is_older(path, KEEP))
            && paths.iter().any(|path| {
                let is_spool = path
                    .parent()
                    .is_some_and(|folder| folder.ends_with("spool"));
                let keys = files::read_json::<HashMap<String, IgnoredAny>>(path)
                    .ok()
                    .flatten()
                    .unwrap_or_default();
                is_spool || OUR_KEYS.iter().any(|key| keys.contains_key(*key))
            })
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
