//! What the hooks remember of one session between events.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::transcript::Cursor;
use crate::host::Host;
use crate::nudge::NudgesGiven;
use crate::record::{Ending, Meter, Receipt, Record, SessionId, Task};
use crate::secrets::Secrets;
use crate::swap::Swap;
use crate::sys::liveness::{Liveness, Process};

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionState {
    pub id: SessionId,
    pub host: Host,
    pub root: PathBuf,
    /// The key of its project's folder.
    pub project: Option<String>,
    /// When it was last put at the recent end of its project's list.
    pub indexed: Option<Timestamp>,
    pub transcript: Option<PathBuf>,
    pub process: Option<Process>,
    /// The session of another host, from whose shell this one was started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    #[serde(rename = "life")]
    pub status: SessionStatus,
    /// When each event last fired.
    pub fired: BTreeMap<String, Timestamp>,
    pub cursor: Cursor,
    pub meter: Meter,
    /// The turn that the latest human prompt began, which the transcript may not hold yet.
    pub prompted: usize,
    #[serde(rename = "told")]
    pub nudges: NudgesGiven,
    /// The model's context window, in tokens.
    pub window: Option<u64>,
    /// The end of the last answer, which the transcript often lacks when a turn ends.
    pub answer: Option<AtTurnEnd<String>>,
    /// The tasks that were running when a turn last ended.
    pub background: Option<AtTurnEnd<Vec<Task>>>,
    /// Hashes of prompts that the model scheduled.
    pub scheduled: Vec<String>,
    /// The receipts for a briefing, held until the session shows that it is in use.
    #[serde(deserialize_with = "none_one_or_many")]
    pub briefed_with: Vec<Receipt>,
    /// The time of its latest receipt whose files are safe in the state directory.
    pub secured: Option<Timestamp>,
    /// The time of its latest save whose news the user has had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub announced: Option<Timestamp>,
    /// Receipts from the transcript that could not be stored yet.
    pub unstored: Vec<Receipt>,
    /// The handoffs and sessions that this one got a notice of when it started.
    pub noticed: Vec<String>,
    /// The host told a hook that no person watches it.
    pub is_unattended: bool,
    /// The latest event, if that was a start. It tells when a start is delivered twice.
    pub last_start: Option<SeenStart>,
    pub swap: Swap,
    /// Keys of a later release, which are written back as they were.
    #[serde(flatten)]
    pub(super) other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionStatus {
    #[default]
    Open,
    Cleared,
    /// Cleared by the approval of a plan, which the next session carries out.
    ClearedForPlan,
    Crashed,
    /// Only format 1 has this. A `Linked` receipt says the same.
    Recovered,
    #[serde(other)]
    Ended,
}

/// What a hook was told when a turn ended. It holds only until the next turn begins.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AtTurnEnd<T> {
    pub turn: usize,
    pub value: T,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SeenStart {
    /// Its cause and its process.
    pub signature: String,
    pub at: Timestamp,
}

impl SessionState {
    pub fn last_seen(&self) -> Timestamp {
        self.fired.values().copied().max().unwrap_or_default()
    }

    /// Whether the process died, or was seen to have died, with the session open.
    pub fn has_crashed(&self) -> bool {
        match self.status {
            SessionStatus::Crashed => true,
            SessionStatus::Open => self.liveness() == Liveness::Gone,
            _ => false,
        }
    }

    pub fn is_running(&self) -> bool {
        self.status == SessionStatus::Open && self.liveness() == Liveness::Running
    }

    pub fn liveness(&self) -> Liveness {
        match &self.process {
            Some(process) => process.liveness(),
            None => self.host.liveness(&self.id, self.transcript.as_deref()),
        }
    }

    /// Whether it is a run from a script, which a person's session always outranks.
    pub fn is_script(&self) -> bool {
        self.is_unattended || self.meter.is_script
    }

    /// The latest turn, which the transcript may not hold yet.
    pub fn turn(&self) -> usize {
        self.meter.turns().max(self.prompted)
    }

    pub fn was_used(&self) -> bool {
        self.prompted > 0 || self.meter.turns() > 0 || self.meter.model.is_some()
    }

    /// Adds to a record what hooks were told and the transcript may lack.
    pub fn complete(&self, record: &mut Record, secrets: &Secrets) {
        if !record.unreturned.is_empty() {
            return;
        }
        if let Some(answer) = &self.answer
            && answer.turn == record.turns
            && record.ending == Ending::Working
        {
            record.add_answer(secrets.redact(&answer.value));
        }
        if let Some(running) = &self.background
            && running.turn == record.turns
            && record.ending == Ending::Answered
        {
            record.background.clone_from(&running.value);
            for task in &mut record.background {
                task.what = secrets.redact(&task.what);
            }
        }
    }
}

/// Release 0.1 held at most one.
fn none_one_or_many<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<Receipt>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Held {
        Many(Vec<Receipt>),
        One(Option<Receipt>),
    }
    Ok(match Held::deserialize(from)? {
        Held::Many(receipts) => receipts,
        Held::One(receipt) => Vec::from_iter(receipt),
    })
}
