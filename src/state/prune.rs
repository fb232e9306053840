//! Removes old state. Only files that read as our own are touched, as `HANDOFF_STATE_DIR` may name a shared
//! folder.

use std::path::PathBuf;

use super::{KEEP, StateDir, safe_id};
use crate::snapshot::Snapshot;
use crate::sys::files;

impl StateDir {
    /// Removes sessions that have been silent for 30 days, and receipts as old whose handoff is gone.
    pub fn prune(&self) {
        let mut expired = self.expired_sessions();
        expired.extend(self.expired_snapshots());
        expired.extend(self.receipts().orphans(KEEP));
        for path in expired {
            self.or_log(files::remove(&path));
        }
        for folder in ["sessions", "snapshots", "receipts"] {
            files::sweep(&self.0.join(folder));
        }
    }

    fn expired_sessions(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for id in self.ids_in("sessions") {
            let path = self.session_file(&id);
            if id == safe_id(&id)
                && files::is_older(&path, KEEP)
                && self.session(&id).is_some_and(|session| session.id == id)
            {
                paths.extend([path, self.lock_file(&id)]);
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
