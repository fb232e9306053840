//! Removes old state. Only files that read as our own are touched, as `HANDOFF_STATE_DIR` may name a shared
//! folder.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::transcript::Keeper;
use super::{KEEP, StateDir, safe_id};
use crate::record::ReceiptKind;
use crate::snapshot::Snapshot;
use crate::sys::files;

const EVERY: Duration = Duration::from_hours(24);

impl StateDir {
    /// Removes sessions that have been silent for 30 days. It looks at every project, so it does that only
    /// once a day.
    pub fn prune(&self) -> Result<()> {
        let last_time = self.0.join("projects/pruned");
        if last_time.exists() && !files::is_older(&last_time, EVERY) {
            return Ok(());
        }
        files::write(&last_time, "")?;
        for path in [self.expired_sessions(), self.expired_snapshots()].concat() {
            self.or_log(files::remove(&path));
        }
        for project in self.projects() {
            self.or_log(project.retain_sessions(|id| self.session_file(id).exists()));
        }
        for folder in ["sessions", "snapshots", "records"] {
            files::sweep(&self.0.join(folder));
        }
        // What the user saved stays trusted until they have it forgotten. Other receipts go with what they
        // are for.
        let receipts = self.receipts();
        let long_ago = Timestamp::now() - KEEP;
        receipts.remove(|_, receipt| {
            receipt.action == ReceiptKind::Received
                && receipt.at < long_ago
                && !receipt.path.exists()
                && !receipts.has(&receipt.hash, ReceiptKind::Saved)
        })?;
        Ok(())
    }

    fn expired_sessions(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for id in self.ids_in("sessions") {
            let path = self.session_file(&id);
            if id == safe_id(&id)
                && files::is_older(&path, KEEP)
                && self.session(&id).is_some_and(|session| session.id == id)
            {
                paths.extend([path, self.spare_file(&id), self.lock_file(&id)]);
                paths.extend(Keeper::files(&self.record_file(&id)));
            }
        }
        paths
    }

    fn expired_snapshots(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for id in self.ids_in("snapshots") {
            let path = self.snapshot_file(&id);
            if files::is_older(&path, KEEP)
                && let Ok(Some(snapshot)) = files::read_json::<Snapshot>(&path)
                && snapshot.session == id
            {
                paths.push(path);
            }
        }
        paths
    }
}
