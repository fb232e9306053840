//! The record: facts folded from one transcript. Pure, and ignorant of any host's field names.

mod changes;
mod dialogue;
mod event;
mod fold;
mod id;
mod meter;
mod narrow;
mod output;
mod parts;
mod place;
pub mod private;
mod queue;
mod receipt;
mod restore;
mod rewind;
mod step;
pub mod tagged;
mod turn_set;
mod turns;
mod work;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use dialogue::{
    AgentText, Answer, IMAGE_ONLY, Image, Kind, PASTE, REQUEST_BYTES, Said, Spoken, SubagentReport,
    Trigger, TriggerKind,
};
pub use event::{
    Action, Call, CallResult, Event, Given, Halt, Input, Position, QueueStep, Quota, Ran,
};
pub use fold::Fold;
pub use id::SessionId;
pub use meter::Meter;
pub use parts::Omitted;
pub use place::{Copied, Link, Place};
pub use receipt::{Receipt, ReceiptKind};
pub use rewind::Rewind;
pub use step::{Outcome, Step, Tool};
pub use turn_set::TurnSet;
pub use turns::Turns;
pub use work::{Edit, Run, Task, Todo, TodoStatus};

/// Every text in a record is already redacted.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The id of the host that wrote the transcript.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub host: String,
    pub said: Vec<Said>,
    /// Plans that the agent wrote and the user approved in place.
    pub approved_plans: Vec<Said>,
    pub replies: Vec<AgentText>,
    pub reports: Vec<SubagentReport>,
    pub triggers: Vec<Trigger>,
    pub files_edited: Vec<Edit>,
    /// Shell commands that ran. Evidence cites each by its `number`.
    pub commands: Vec<Run>,
    /// The agent's own tool calls, in order.
    pub steps: Vec<Step>,
    pub todos: Vec<Todo>,
    /// For each of `todos`, the turn in which it was last written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub todo_turns: Vec<usize>,
    pub context_tokens: Option<u64>,
    pub compactions: usize,
    /// The lines of the user's messages that the last compaction left whole in the context.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept_by_host: Vec<usize>,
    pub turns: usize,
    /// Tool calls other than ours.
    pub calls: usize,
    pub unreturned: Vec<String>,
    pub background: Vec<Task>,
    /// By the id of a background task, the turn that started it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub background_turns: BTreeMap<String, usize>,
    pub last_answer: Option<String>,
    pub ending: Ending,
    /// The last turn failed, and a usage limit was the cause.
    pub usage_limit: bool,
    #[serde(skip)]
    pub receipts: Vec<Receipt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predecessor: Option<Predecessor>,
    /// What a fork's transcript copied from its parent, if the record leaves that to the parent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copied: Option<Copied>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rewinds: Vec<Rewind>,
    /// It comes from a file that a clone can have brought, so it proves nothing.
    #[serde(skip)]
    pub is_unvouched: bool,
    pub started: Option<Timestamp>,
    pub folder: Option<String>,
    pub branch: Option<String>,
    pub host_version: Option<String>,
    pub lines: Lines,
    /// How many older entries this record leaves out, to stay small.
    #[serde(skip_serializing_if = "Omitted::is_empty")]
    pub omitted: Omitted,
    /// How much of the transcript's end there was no time to read.
    #[serde(skip_serializing_if = "is_zero")]
    pub unread_bytes: u64,
}

/// The session that a transcript says it continues.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Predecessor {
    /// The transcript starts with a copy of that session's rows.
    Fork { session: String },
    /// A plan was approved there, and the context cleared. Not every host names the session.
    Plan { session: Option<String> },
}

/// How the last turn stands.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Working,
    Answered,
    Interrupted,
    /// The host's own error, such as a usage limit.
    Failed(String),
}

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
#[serde(default)]
pub struct Lines {
    pub total: usize,
    /// Rows that hold a message in a shape we know.
    pub messages: usize,
    /// Valid JSON of any other kind.
    pub other: usize,
    pub broken: usize,
    pub too_long: usize,
    /// Rows that hold a message in a shape we do not know.
    pub unreadable: usize,
    /// Tool calls of which it cannot be told what they ran.
    pub unread_calls: usize,
}

impl Record {
    /// What the user said and approved, in order, without what they rewound.
    pub fn user_messages(&self) -> Vec<&Said> {
        let mut words: Vec<&Said> = self
            .said
            .iter()
            .chain(&self.approved_plans)
            .filter(|said| !said.rewound)
            .collect();
        words.sort_by_key(|said| said.line);
        words
    }

    /// All sides in order, without what the user rewound.
    pub fn dialogue(&self) -> Vec<Spoken<'_>> {
        let mut dialogue = self.dialogue_with_rewound();
        dialogue.retain(|spoken| !spoken.is_rewound());
        dialogue
    }

    pub fn dialogue_with_rewound(&self) -> Vec<Spoken<'_>> {
        let mut dialogue = Vec::new();
        dialogue.extend(self.triggers.iter().map(Spoken::Trigger));
        dialogue.extend(self.said.iter().map(Spoken::User));
        dialogue.extend(self.approved_plans.iter().map(Spoken::User));
        dialogue.extend(self.reports.iter().map(Spoken::Report));
        dialogue.extend(self.replies.iter().map(Spoken::Agent));
        // Entries that the transcript has lost have no line, so their times order them.
        dialogue.sort_by_key(|spoken| (spoken.line(), spoken.at()));
        dialogue
    }

    /// Whether the agent proposed this plan in the last turn.
    pub fn proposes(&self, plan: &str) -> bool {
        let mut latest = self.replies.iter().filter(|reply| reply.turn == self.turns);
        latest.any(|reply| reply.text == plan && !reply.rewound)
    }

    /// Files the agent's proposal of this plan as approved.
    pub fn approve(&mut self, plan: &str) {
        if let Some(at) = self.replies.iter().rposition(|reply| reply.text == plan) {
            let reply = self.replies.remove(at);
            self.approved_plans.push(Said {
                kind: Kind::Plan,
                text: reply.text,
                line: reply.line,
                turn: reply.turn,
                at: reply.at,
                ..Said::default()
            });
        }
    }

    /// What last set the agent to work.
    pub fn starter(&self) -> Option<Spoken<'_>> {
        self.dialogue()
            .into_iter()
            .rfind(|spoken| spoken.opens_turn())
    }

    /// Whether the conversation holds work that a handoff could describe. A greeting is not work.
    pub fn has_work(&self) -> bool {
        let is_finished = |said: &Said| {
            said.turn < self.turns || self.ending != Ending::Working || said.kind == Kind::Plan
        };
        let mut characters = 0;
        for said in self.user_messages() {
            if is_finished(said) && said.is_content() {
                characters += said.text.chars().take(11).count();
            }
        }
        self.calls > 0 || self.compactions > 0 || characters > 10
    }
}

impl Predecessor {
    pub fn session(&self) -> Option<SessionId> {
        match self {
            Predecessor::Fork { session } => Some(SessionId::new(session)),
            Predecessor::Plan { session } => session.as_deref().map(SessionId::new),
        }
    }
}

fn is_zero(number: &u64) -> bool {
    *number == 0
}
