//! The record: facts folded from one transcript. Pure, and ignorant of any host's field names.

mod event;
mod fold;
mod meter;
mod queue;
mod receipt;
mod rewind;
mod turns;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use event::{Call, CallResult, Event, Input, Position, QueueStep};
pub use fold::Fold;
pub use meter::Meter;
pub use receipt::{Receipt, ReceiptKind};

pub use crate::shell::own_verb;

/// Stands for a paste in [`Said::typed`].
pub const PASTE: char = '\u{FFFC}';

/// Every text in a record is already redacted.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub said: Vec<Said>,
    /// Plans that the agent wrote and the user approved in place.
    pub approved_plans: Vec<Said>,
    pub files_edited: Vec<Edit>,
    /// Shell commands that ran. Evidence cites them by position, from 1.
    pub commands: Vec<Run>,
    pub todos: Vec<Todo>,
    pub context_tokens: Option<u64>,
    pub compactions: usize,
    pub turns: usize,
    /// Tool calls other than ours.
    pub calls: usize,
    pub unreturned: Vec<String>,
    pub background: Vec<Task>,
    pub last_answer: Option<String>,
    pub ending: Ending,
    #[serde(skip)]
    pub receipts: Vec<Receipt>,
    pub started: Option<Timestamp>,
    pub folder: Option<String>,
    pub branch: Option<String>,
    pub host_version: Option<String>,
    pub lines: Lines,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Said {
    pub kind: Kind,
    pub text: String,
    pub line: usize,
    pub rewound: bool,
    pub turn: usize,
    /// Set the agent to work, unlike a note, a built-in command or a message in mid-turn.
    pub opens_turn: bool,
    pub at: Option<Timestamp>,
    /// How many compactions came before it.
    pub epoch: usize,
    /// The text with [`PASTE`] for each paste, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub typed: Option<String>,
    /// What a short reply or a note responded to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    /// Still in the queue where the transcript ends.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub waiting: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Typed,
    Queued,
    Undelivered,
    Answer,
    RejectionNote,
    ApprovalNote,
    /// A skill or a command of the host's. Its text is the name, a space and the arguments.
    Slash,
    Shell,
    Plan,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer {
    pub question: String,
    pub answer: String,
    /// One of the agent's options, not the user's own wording.
    pub picked: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    pub line: usize,
    pub last_line: usize,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub command: String,
    pub failed: bool,
    pub exit_code: Option<i64>,
    pub line: usize,
    pub turn: usize,
    pub at: Option<Timestamp>,
    /// The end of the output. Empty for all but the latest runs.
    pub output: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub content: String,
    pub status: TodoStatus,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
    #[serde(untagged)]
    Other(String),
}

impl std::fmt::Display for TodoStatus {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

impl TodoStatus {
    pub fn name(&self) -> &str {
        match self {
            TodoStatus::Pending => "pending",
            TodoStatus::InProgress => "in_progress",
            TodoStatus::Completed => "completed",
            TodoStatus::Other(name) => name,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub what: String,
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

    /// Whether the conversation holds work that a handoff could describe. A greeting is not work.
    pub fn has_work(&self) -> bool {
        let finished = |said: &&Said| {
            said.turn < self.turns || self.ending != Ending::Working || said.kind == Kind::Plan
        };
        let words = self
            .user_messages()
            .into_iter()
            .filter(finished)
            .filter(|said| said.is_content());
        self.calls > 0
            || self.compactions > 0
            || words.map(|said| said.text.chars().count()).sum::<usize>() > 10
    }

    /// Forgets all that came before turn `first`.
    pub fn keep_from_turn(&mut self, first: usize) {
        let line = self
            .said
            .iter()
            .find(|said| said.turn >= first)
            .map_or(usize::MAX, |said| said.line);
        self.said.retain(|said| said.turn >= first);
        self.approved_plans.retain(|said| said.turn >= first);
        self.commands.retain(|run| run.turn >= first);
        self.files_edited.retain(|edit| edit.last_line >= line);
    }

    /// The last five different commands that failed, oldest first.
    pub fn failures(&self) -> Vec<&Run> {
        let mut runs: Vec<&Run> = Vec::new();
        for run in self
            .commands
            .iter()
            .rev()
            .filter(|run| run.failed && own_verb(&run.command).is_none())
        {
            if runs.len() < 5 && runs.iter().all(|seen| seen.command != run.command) {
                runs.insert(0, run);
            }
        }
        runs
    }

    /// What is worth keeping on disk: everything that a briefing can show.
    pub fn for_storage(&self) -> Record {
        Record {
            commands: self.failures().into_iter().cloned().collect(),
            ..self.clone()
        }
    }

    /// Restores words that an earlier reading had and the transcript has since lost.
    pub fn restore(&mut self, earlier: Record) {
        if self.lines.messages == 0 {
            *self = earlier;
            return;
        }
        let known: std::collections::HashSet<_> =
            self.said.iter().map(|said| (said.at, &said.text)).collect();
        let lost =
            |said: &Said| said.kind != Kind::Undelivered && !known.contains(&(said.at, &said.text));
        let lost: Vec<Said> = earlier
            .said
            .into_iter()
            .filter(lost)
            .map(|said| Said { line: 0, ..said })
            .collect();
        self.said.splice(..0, lost);
    }
}

impl Said {
    /// False for a command without arguments, and for one of ours that only picks a mode.
    pub fn is_content(&self) -> bool {
        let (name, arguments) = self
            .text
            .split_once(char::is_whitespace)
            .unwrap_or((&self.text, ""));
        let mode = name.contains("handoff")
            && ["write", "resume", "read", "review", "cancel"].contains(&arguments);
        self.kind != Kind::Slash || !(arguments.is_empty() || mode)
    }
}
