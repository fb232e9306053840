//! The user's state directory: what hooks know of each session, records, receipts and the error log.
//! A project cannot write here, which is why hooks trust it.

mod briefing;
mod compactions;
mod dropped;
mod forgotten;
pub mod log;
mod project;
mod prune;
mod purge;
mod receipts;
mod roster;
mod session;
mod spare;

pub mod transcript;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::host::Host;
use crate::record::{Record, SessionId};
use crate::snapshot::Snapshot;
use crate::sys::env;
use crate::sys::files;
pub use briefing::LastBriefing;
pub use project::ProjectState;
pub use receipts::ReceiptFolder;
pub use session::{AtTurnEnd, SeenStart, SessionState, SessionStatus};

/// How long the state of a silent session is kept.
pub const KEEP: Duration = Duration::from_hours(30 * 24);
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

/// The folders with a file for each session. Only release 0.1 wrote to `spool`.
const SESSION_FOLDERS: [&str; 5] = ["sessions", "records", "snapshots", "briefings", "spool"];

#[derive(Clone)]
pub struct StateDir(pub PathBuf);

impl StateDir {
    pub fn locate() -> Result<Self> {
        env::state_dir().map(Self)
    }

    pub fn receipts(&self) -> ReceiptFolder {
        ReceiptFolder::open(self.0.join("receipts")).upgraded()
    }

    pub fn session(&self, id: &SessionId) -> Option<SessionState> {
        files::read_json(&self.session_file(id)).ok()?
    }

    pub fn host_of(&self, id: &SessionId) -> Host {
        if let Some(stored) = self.session(id) {
            return stored.host;
        }
        let has_it = |host: &Host| host.find_transcript(id).is_some();
        Host::ALL.into_iter().find(has_it).unwrap_or_default()
    }

    /// The sessions of every project.
    pub fn sessions(&self) -> Vec<SessionState> {
        let ids = self.ids_in("sessions");
        ids.iter().filter_map(|id| self.session(id)).collect()
    }

    /// Changes a session under its lock. Nothing is returned unless the change was stored, so whatever must
    /// happen once can be decided in `change`.
    pub fn update<T>(
        &self,
        id: &SessionId,
        change: impl FnOnce(&mut SessionState) -> T,
    ) -> Result<T> {
        let _lock = files::lock(&self.lock_file(id), LOCK_PATIENCE)?;
        let path = self.session_file(id);
        let mut session = match files::read_json::<SessionState>(&path) {
            Err(error) if error.is::<files::Newer>() => return Err(error),
            // The transcript holds all that matters, so a damaged file is simply rebuilt.
            session => self.or_log(session).flatten().unwrap_or_default(),
        };
        session.id = id.clone();
        // The version was read as an unknown key, and `to_json` writes it anew.
        session.other.remove("format");
        let result = change(&mut session);
        spare::rewrite_json(&path, &self.spare_file(id), &files::to_json(&session)?)?;
        Ok(result)
    }

    /// Reads what the transcript gained, and copies the receipts in it. Returns whether the end was reached.
    pub fn catch_up(&self, session: &mut SessionState, patience: Duration) -> bool {
        let Some(path) = &session.transcript else {
            return false;
        };
        let advanced = transcript::advance(path, &mut session.cursor, &mut session.meter, patience);
        // The transcript still has the receipts of an erased handoff, whose file is named after its title.
        session.meter.receipts.retain(|receipt| {
            !receipt.is_of_handoff()
                || receipt.path().exists()
                || !(self.dropped_turns(&session.id)).has_all_through(receipt.turn)
        });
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
    pub fn record_file(&self, id: &SessionId) -> PathBuf {
        self.0.join("records").join(format!("{id}.json"))
    }

    pub fn snapshot_file(&self, id: &SessionId) -> PathBuf {
        self.0.join("snapshots").join(format!("{id}.json"))
    }

    /// Stores all of a snapshot but its words, which are in the record.
    pub fn note_snapshot(&self, id: &SessionId, snapshot: &Snapshot) -> Result<()> {
        let path = self.snapshot_file(id);
        let noted = Snapshot {
            session: snapshot.session.clone(),
            time: snapshot.time,
            record: Record::default(),
            git: snapshot.git.clone(),
            tasks: snapshot.tasks.clone(),
        };
        files::ensure_not_newer(&path)?;
        files::write(&path, files::to_json(&noted)?)
    }

    pub fn record_files(&self, id: &SessionId) -> [PathBuf; 3] {
        transcript::Keeper::files(&self.record_file(id))
    }

    /// Every file about a session, but for its receipts and the note of its dropped turns.
    pub fn files_of(&self, id: &SessionId) -> Vec<PathBuf> {
        let mut files = vec![
            self.snapshot_file(id),
            self.session_file(id),
            self.spare_file(id),
            self.lock_file(id),
            self.briefing_file(id),
            self.0.join("spool").join(format!("{id}.txt")),
        ];
        files.extend(self.record_files(id));
        files
    }

    /// The folders in which a writer that was killed may have left a session's words.
    pub fn session_folders(&self) -> Vec<PathBuf> {
        SESSION_FOLDERS.map(|name| self.0.join(name)).into()
    }

    /// For a failure that should cost only its own part of the work.
    pub fn or_log<T>(&self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            log::append(self, &format!("{error:#}"));
        }
        result.ok()
    }

    pub fn session_file(&self, id: &SessionId) -> PathBuf {
        self.0.join("sessions").join(format!("{id}.json"))
    }

    pub fn spare_file(&self, id: &SessionId) -> PathBuf {
        self.0.join("sessions").join(format!("{id}.spare"))
    }

    fn lock_file(&self, id: &SessionId) -> PathBuf {
        self.0.join("sessions").join(format!("{id}.lock"))
    }

    /// The sessions that have a file in this subfolder.
    fn ids_in(&self, folder: &str) -> Vec<SessionId> {
        let names = files::names(&self.0.join(folder));
        let stems = names
            .iter()
            .filter_map(|name| name.strip_suffix(".json").or(name.strip_suffix(".txt")));
        stems.filter_map(SessionId::exact).collect()
    }
}
