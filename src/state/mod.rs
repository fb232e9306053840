//! The user's state directory: what hooks know of each session, snapshots, receipts and the error log.
//! A project cannot write here, which is why hooks trust it.

pub mod log;
mod receipts;
pub mod transcript;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::nudge::NudgesGiven;
use crate::record::{Ending, Meter, Receipt, Record, Task};
use crate::snapshot::Snapshot;
use crate::swap::Swap;
use crate::sys::files::{self, WriteOptions};
pub use crate::sys::liveness::Process;
use crate::text;
pub use receipts::{ReceiptFolder, ReceiptIndex};
use transcript::Cursor;

pub const KEEP: Duration = Duration::from_hours(30 * 24);
const LOCK_PATIENCE: Duration = Duration::from_secs(1);

pub struct StateDir(pub PathBuf);

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: String,
    pub host: Host,
    pub root: PathBuf,
    pub transcript: Option<PathBuf>,
    pub process: Option<Process>,
    pub life: SessionStatus,
    /// When each event last fired.
    pub fired: BTreeMap<String, Timestamp>,
    pub cursor: Cursor,
    pub meter: Meter,
    /// The turn that the latest human prompt began, which the transcript may not hold yet.
    pub prompted: usize,
    pub told: NudgesGiven,
    pub window: Option<u64>,
    /// The last answer, which the transcript often lacks when a turn ends, and its turn.
    pub answer: Option<(usize, String)>,
    /// Tasks running when a turn last ended, and that turn.
    pub background: Option<(usize, Vec<Task>)>,
    /// Hashes of prompts that the model scheduled.
    pub scheduled: Vec<String>,
    /// The receipt for a briefing, held until the session shows that it is in use.
    pub briefed_with: Option<Receipt>,
    /// The handoffs and crashes that this session was told of when it started.
    pub noticed: Vec<String>,
    /// What the last SessionStart was about, to tell when it is delivered twice.
    pub last_start: Option<(String, Timestamp)>,
    pub swap: Swap,
    #[serde(flatten)]
    other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionStatus {
    #[default]
    Open,
    Cleared,
    Crashed,
    Recovered,
    #[serde(other)]
    Ended,
}

/// A session id that is safe in a file name.
pub fn safe_id(id: &str) -> String {
    let is_safe = (1..=100).contains(&id.len())
        && id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_safe {
        id.to_owned()
    } else {
        text::hash(id)
    }
}

impl StateDir {
    pub fn locate() -> Result<Self> {
        crate::sys::env::state_dir().map(Self)
    }

    pub fn receipts(&self) -> ReceiptFolder {
        ReceiptFolder(self.0.join("receipts"))
    }

    pub fn session(&self, id: &str) -> Option<Session> {
        files::read_json(&self.file("sessions", id, "json")).ok()?
    }

    pub fn sessions(&self) -> Vec<Session> {
        files::names(&self.0.join("sessions"))
            .iter()
            .filter_map(|name| self.session(name.strip_suffix(".json")?))
            .collect()
    }

    /// Changes a session under its lock. Nothing is returned unless the change was stored, so whatever must
    /// happen once can be decided in `change`.
    pub fn update<T>(&self, id: &str, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
        let _lock = files::lock(&self.file("sessions", id, "lock"), LOCK_PATIENCE)?;
        let path = self.file("sessions", id, "json");
        let mut session = match files::read_json::<Session>(&path) {
            Err(error) if error.is::<files::Newer>() => return Err(error),
            // The transcript holds all that matters, so a damaged file is simply rebuilt.
            session => self.or_log(session).flatten().unwrap_or_default(),
        };
        id.clone_into(&mut session.id);
        // Not an unknown key: it is written anew.
        session.other.remove("format");
        let result = change(&mut session);
        WriteOptions {
            skip_sync: true,
            ..WriteOptions::default()
        }
        .write(&path, files::to_json(&session)?)?;
        Ok(result)
    }

    /// Reads what the transcript gained, and copies the receipts in it. Returns whether the end was reached.
    pub fn catch_up(&self, session: &mut Session, patience: Duration) -> bool {
        let Some(path) = &session.transcript else {
            return false;
        };
        let done = self.or_log(transcript::advance(
            path,
            &mut session.cursor,
            &mut session.meter,
            patience,
        ));
        for receipt in std::mem::take(&mut session.meter.receipts) {
            self.or_log(self.receipts().add(&session.id, &receipt));
        }
        if let (Some(tokens), Some(key)) = (session.meter.compacted_at.take(), session.model_key())
        {
            let mut seen = self.compactions();
            seen.tokens.insert(key, tokens);
            self.or_log(
                files::to_json(&seen)
                    .and_then(|json| files::write(&self.0.join("compactions.json"), json)),
            );
        }
        done == Some(true)
    }

    /// The context size at the last automatic compaction of this session's model.
    pub fn last_compaction(&self, session: &Session) -> Option<u64> {
        self.compactions()
            .tokens
            .get(&session.model_key()?)
            .copied()
    }

    pub fn snapshot_file(&self, id: &str) -> PathBuf {
        self.file("snapshots", id, "json")
    }

    pub fn snapshot(&self, id: &str) -> Option<Snapshot> {
        self.or_log(files::read_json(&self.snapshot_file(id)))?
    }

    /// Every file about a session, receipts aside.
    pub fn files_of(&self, id: &str) -> [PathBuf; 3] {
        [
            self.snapshot_file(id),
            self.file("sessions", id, "json"),
            self.file("sessions", id, "lock"),
        ]
    }

    /// Removes sessions that have been silent for 30 days, and receipts as old whose handoff is gone. Only
    /// files that read as our own are touched, as `HANDOFF_STATE_DIR` may name a shared folder.
    pub fn prune(&self, sessions: &[Session]) {
        let is_old = |path: &Path| files::is_older(path, KEEP);
        let old_sessions = sessions.iter().filter(|session| {
            session.id == safe_id(&session.id)
                && is_old(&self.file("sessions", &session.id, "json"))
        });
        let mut doomed: Vec<PathBuf> = old_sessions
            .flat_map(|session| self.files_of(&session.id).into_iter().skip(1))
            .collect();
        for id in files::names(&self.0.join("snapshots"))
            .iter()
            .filter_map(|name| name.strip_suffix(".json"))
        {
            let path = self.snapshot_file(id);
            if is_old(&path)
                && files::read_json(&path).is_ok_and(|found| {
                    found.is_some_and(|snapshot: Snapshot| snapshot.session == id)
                })
            {
                doomed.push(path);
            }
        }
        doomed.extend(self.receipts().orphans(KEEP));
        for path in doomed {
            self.or_log(files::remove(&path));
        }
        ["sessions", "snapshots", "receipts"]
            .iter()
            .for_each(|folder| files::sweep(&self.0.join(folder)));
    }

    /// For a failure that should cost only its own part of the work.
    pub fn or_log<T>(&self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| log::append(self, &format!("{error:#}")))
            .ok()
    }

    fn compactions(&self) -> Compactions {
        files::read_json(&self.0.join("compactions.json"))
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    fn file(&self, folder: &str, id: &str, extension: &str) -> PathBuf {
        self.0.join(folder).join(format!("{id}.{extension}"))
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Compactions {
    tokens: BTreeMap<String, u64>,
}

impl Session {
    pub fn last_seen(&self) -> Timestamp {
        self.fired.values().copied().max().unwrap_or_default()
    }

    /// Whether the process died, or was seen to have died, with the session open.
    pub fn has_crashed(&self) -> bool {
        self.life == SessionStatus::Crashed
            || (self.life == SessionStatus::Open
                && self.process.as_ref().is_some_and(Process::is_gone))
    }

    pub fn was_used(&self) -> bool {
        self.prompted > 0 || self.meter.turns > 0 || self.meter.model.is_some()
    }

    /// Adds to a record what hooks were told and the transcript may lack.
    pub fn complete(&self, record: &mut Record) {
        let is_last = |turn: usize| turn == record.turns && record.unreturned.is_empty();
        let (answer, background) = (
            self.answer.clone().filter(|noted| is_last(noted.0)),
            self.background.clone().filter(|noted| is_last(noted.0)),
        );
        if let Some((_, answer)) = answer.filter(|_| record.ending == Ending::Working) {
            (record.last_answer, record.ending) = (Some(answer), Ending::Answered);
        }
        if let Some((_, running)) = background.filter(|_| record.ending == Ending::Answered) {
            record.background = running;
        }
    }

    /// One model has different compaction points under different windows.
    fn model_key(&self) -> Option<String> {
        let large = if self.window.is_some_and(|window| window > 200_000) {
            "+large"
        } else {
            ""
        };
        Some(format!("{}{large}", text::slug(self.meter.model.as_ref()?)))
    }
}
