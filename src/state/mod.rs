//! The user's state directory: what hooks know of each session, snapshots, receipts and the error log.
//! A project cannot write here, which is why hooks trust it.

mod compactions;
mod dropped;
mod forgotten;
pub mod log;
mod project;
mod prune;
mod receipts;
mod session;
mod spare;
mod spool;
pub mod transcript;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::snapshot::Snapshot;
use crate::sys::env;
use crate::sys::files;
pub use project::ProjectState;
pub use receipts::ReceiptFolder;
pub use session::{AtTurnEnd, SeenStart, Session, SessionStatus, safe_id};

/// How long the state of a silent session is kept.
pub const KEEP: Duration = Duration::from_hours(30 * 24);
/// How many of a project's sessions are looked at where time is short.
pub const RECENT_SESSIONS: usize = 150;
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

pub struct StateDir(pub PathBuf);

impl StateDir {
    pub fn locate() -> Result<Self> {
        env::state_dir().map(Self)
    }

    pub fn receipts(&self) -> ReceiptFolder {
        ReceiptFolder::open(self.0.join("receipts")).upgraded()
    }

    pub fn session(&self, id: &str) -> Option<Session> {
        files::read_json(&self.session_file(id)).ok()?
    }

    /// The sessions of every project.
    pub fn sessions(&self) -> Vec<Session> {
        let ids = self.ids_in("sessions");
        ids.iter().filter_map(|id| self.session(id)).collect()
    }

    /// Changes a session under its lock. Nothing is returned unless the change was stored, so whatever must
    /// happen once can be decided in `change`.
    pub fn update<T>(&self, id: &str, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
        let _lock = files::lock(&self.lock_file(id), LOCK_PATIENCE)?;
        let path = self.session_file(id);
        let mut session = match files::read_json::<Session>(&path) {
            Err(error) if error.is::<files::Newer>() => return Err(error),
            // The transcript holds all that matters, so a damaged file is simply rebuilt.
            session => self.or_log(session).flatten().unwrap_or_default(),
        };
        session.id = id.to_owned();
        // The version was read as an unknown key, and `to_json` writes it anew.
        session.other.remove("format");
        let result = change(&mut session);
        spare::rewrite_json(&path, &self.spare_file(id), &files::to_json(&session)?)?;
        Ok(result)
    }

    /// Reads what the transcript gained, and copies the receipts in it. Returns whether the end was reached.
    pub fn catch_up(&self, session: &mut Session, patience: Duration) -> bool {
        let Some(path) = &session.transcript else {
            return false;
        };
        let advanced = transcript::advance(path, &mut session.cursor, &mut session.meter, patience);
        session.unstored.append(&mut session.meter.receipts);
        session.unstored.retain(|receipt| {
            self.or_log(self.receipts().add(&session.id, receipt))
                .is_none()
        });
        if let Some(tokens) = session.meter.compacted_at.take() {
            self.or_log(self.store_compaction(session, tokens));
        }
        self.or_log(advanced) == Some(true)
    }

    /// Where the reading of a session's transcript is kept.
    pub fn record_file(&self, id: &str) -> PathBuf {
        self.0.join("records").join(format!("{id}.json"))
    }

    pub fn snapshot_file(&self, id: &str) -> PathBuf {
        self.0.join("snapshots").join(format!("{id}.json"))
    }

    pub fn snapshot(&self, id: &str) -> Option<Snapshot> {
        self.or_log(files::read_json(&self.snapshot_file(id)))?
    }

    /// Every file about a session, receipts aside.
    pub fn files_of(&self, id: &str) -> Vec<PathBuf> {
        let mut files = vec![
            self.snapshot_file(id),
            self.session_file(id),
            self.spare_file(id),
            self.lock_file(id),
            self.spool_file(id),
        ];
        files.extend(transcript::Keeper::files(&self.record_file(id)));
        files
    }

    /// For a failure that should cost only its own part of the work.
    pub fn or_log<T>(&self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            log::append(self, &format!("{error:#}"));
        }
        result.ok()
    }

    fn session_file(&self, id: &str) -> PathBuf {
        self.0.join("sessions").join(format!("{id}.json"))
    }

    fn spare_file(&self, id: &str) -> PathBuf {
        self.0.join("sessions").join(format!("{id}.spare"))
    }

    fn lock_file(&self, id: &str) -> PathBuf {
        self.0.join("sessions").join(format!("{id}.lock"))
    }

    /// The sessions that have a file in this subfolder.
    fn ids_in(&self, folder: &str) -> Vec<String> {
        let names = files::names(&self.0.join(folder));
        let ids = names.iter().filter_map(|name| name.strip_suffix(".json"));
        ids.map(str::to_owned).collect()
    }
}
