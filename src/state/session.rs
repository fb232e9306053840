//! What the hooks remember of one session between events.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::transcript::Cursor;
use crate::host::Host;
use crate::nudge::NudgesGiven;
use crate::record::{Ending, Meter, Receipt, Record, Task};
use crate::secrets::Secrets;
use crate::swap::Swap;
use crate::sys::liveness::{Liveness, Process};
use crate::text;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: String,
    pub host: Host,
    pub root: PathBuf,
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
    /// The receipt for a briefing, held until the session shows that it is in use.
    pub briefed_with: Option<Receipt>,
    /// Receipts from the transcript that could not be stored yet.
    pub unstored: Vec<Receipt>,
    /// The handoffs and sessions that this one got a notice of when it started.
    pub noticed: Vec<String>,
    /// No person watches it, as with a run from a script.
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
    /// Only release 0.1.0 stores this. A `Linked` receipt says the same.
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

/// A session id that is safe in a file name.
pub fn safe_id(id: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    if (1..=100).contains(&id.len()) && id.bytes().all(is_plain) {
        id.to_owned()
    } else {
        text::hash(id)
    }
}

impl Session {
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

    pub fn liveness(&self) -> Liveness {
        match &self.process {
            Some(process) => process.liveness(),
            None => self.host.liveness(&self.id, self.transcript.as_deref()),
        }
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
