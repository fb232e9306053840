//! What happened in a conversation, in terms that any host's transcript can be read into.
//! Nothing here is redacted yet.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Answer, Image, Kind, Outcome, Predecessor, Task, Todo, TodoStatus, Tool, TriggerKind};

#[derive(Debug, Default, Clone, Copy)]
pub struct Position {
    pub line: usize,
    pub at: Option<Timestamp>,
}

#[derive(Debug)]
pub enum Event {
    /// A row's place in the conversation tree. Comes before the row's other events.
    Node {
        id: u64,
        parent: Option<u64>,
    },
    Place {
        folder: Option<String>,
        branch: Option<String>,
        host_version: Option<String>,
    },
    Follows(Predecessor),
    /// All up to and with this line is a fork's copy of its parent's rows. Where the two may differ in lines and
    /// turns, `stamp` is the time on the last of those rows.
    Copied {
        line: usize,
        stamp: Option<Timestamp>,
    },
    /// A script runs the session, and no person watches it.
    Scripted,
    Said(Input),
    /// The file that an image in the user's latest message came from.
    ImagePath(String),
    /// Text under the user's role that no person wrote, as the queue would have held it.
    Machine(String),
    /// What is worth keeping of such a text.
    Trigger {
        kind: TriggerKind,
        text: String,
        opens_turn: bool,
    },
    PlanApproved(String),
    Queue(QueueStep),
    /// The agent's text.
    Answer(String),
    /// A subagent's report. A transcript may tell of one several times.
    Report {
        agent: String,
        task: String,
        text: String,
    },
    /// The host says that the agent's last text was no answer yet.
    TurnGoesOn,
    /// The turn ended well, whatever was said of its last text.
    TurnEnded,
    Interrupted,
    /// The host ended the turn with this error.
    Failed {
        text: String,
        halt: Halt,
    },
    Usage {
        tokens: u64,
        model: String,
    },
    /// What the host reports of the model's context window and of the user's quota.
    Limits {
        window: Option<u64>,
        quota: Option<Quota>,
    },
    /// The user took back all from this line up to here.
    Rewound {
        line: usize,
    },
    Called(Call),
    Returned {
        id: String,
        outcome: CallResult,
    },
    /// A step begins. One call can begin several, as a patch of several files does. A reader that skims
    /// tells neither this nor `Ended`.
    Began(Action),
    /// Every step with this id ends. A shell command needs no such event: [`CallResult::Ran`] ends the step
    /// with its id, and adds one if none was begun.
    Ended {
        id: String,
        outcome: Outcome,
        /// Empty where it says nothing, or is the text of a file that was read.
        output: String,
    },
    /// All that a call returned. Only a reader that was asked for it tells this.
    Output {
        call: String,
        text: String,
    },
    TaskEnded(String),
    Compacted {
        automatic_at: Option<u64>,
    },
    /// The lines of the user's messages that a compaction left whole in the context.
    KeptByHost(Vec<usize>),
}

/// How much of what the user's plan allows for a period is used.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    pub percent: u64,
    pub resets: Option<Timestamp>,
}

/// Why the host ended a turn.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    UsageLimit,
    Error,
}

#[derive(Debug, Default, Clone)]
pub struct Input {
    pub kind: Kind,
    pub text: String,
    pub typed: Option<String>,
    pub answers: Vec<Answer>,
    pub images: Vec<Image>,
    /// Counts as a turn, as a prompt or a skill does and a built-in command does not.
    pub is_turn: bool,
    /// A command that the host carries out itself.
    pub spent: bool,
    /// The call that a note was about.
    pub about: Option<String>,
}

impl Input {
    /// Whether it sets an idle agent to work.
    pub fn opens_turn(&self) -> bool {
        self.is_turn || self.kind == Kind::Plan
    }
}

#[derive(Debug)]
pub enum QueueStep {
    /// `input` is `None` for a machine's message.
    Add {
        text: String,
        input: Option<Input>,
    },
    /// The next message is taken to start a turn; its own row follows.
    Next,
    /// The message with this text, or else the oldest, is handed over in mid-turn.
    Remove(Option<String>),
    /// A mid-turn message as the model saw it. It may or may not have a twin `Remove`.
    Shown(Input),
    /// A mid-turn message turns out to be a machine's, though the queue could not tell.
    Disowned(String),
    TakenBack,
}

#[derive(Debug)]
pub struct Call {
    pub id: String,
    pub summary: String,
    /// Runs `handoff`, or one of its skills.
    pub ours: bool,
}

/// What a step sets out to do. All of it is whole: the fold redacts and cuts.
#[derive(Debug)]
pub struct Action {
    pub id: String,
    pub tool: Tool,
    /// The path, pattern, command, task or address.
    pub subject: String,
    pub given: Given,
}

/// What a tool was given beside its subject.
#[derive(Debug, Clone)]
pub enum Given {
    Nothing,
    Text(String),
    /// Each old text of a file, and the new one in its place. Lines that both have are left out later.
    Replacements(Vec<(String, String)>),
}

impl Action {
    pub fn new(id: &str, tool: Tool, subject: &str) -> Self {
        Self {
            id: id.to_owned(),
            tool,
            subject: subject.to_owned(),
            given: Given::Nothing,
        }
    }

    /// The subject for a tool that we know nothing of. Texts lose JSON's escapes, which would hide a secret.
    pub fn arguments(input: &Value) -> String {
        let show = |(name, value): (&String, &Value)| match value {
            Value::String(text) => format!("{name}: {text}"),
            Value::Object(_) => format!("{name}: {{ {} }}", Self::arguments(value)),
            other => format!("{name}: {other}"),
        };
        let shown: Vec<String> = input.as_object().into_iter().flatten().map(show).collect();
        shown.join("\n")
    }
}

impl Given {
    pub(super) fn len(&self) -> usize {
        match self {
            Given::Nothing => 0,
            Given::Text(text) => text.len(),
            Given::Replacements(pairs) => {
                pairs.iter().map(|(old, new)| old.len() + new.len()).sum()
            }
        }
    }
}

#[derive(Debug)]
pub enum CallResult {
    Ran(Ran),
    Edited(String),
    Todos(Vec<Todo>),
    TodoAdded {
        id: String,
        content: String,
    },
    TodoChanged {
        id: String,
        content: Option<String>,
        status: Option<TodoStatus>,
    },
    TodoRemoved(String),
    Launched(Task),
    Stopped(String),
    /// The session died during the call, and the host filled in a result on resuming.
    Lost,
    Other,
}

/// A shell command that ran.
#[derive(Debug, Default)]
pub struct Ran {
    pub command: String,
    pub failed: bool,
    pub exit_code: Option<i64>,
    pub output: String,
    /// `output` lacks its end.
    pub is_cut: bool,
    /// Where the host says that it put all of the output.
    pub output_file: Option<PathBuf>,
    pub background: Option<Task>,
    /// The earliest that it can have begun.
    pub started: Option<Timestamp>,
    pub folder: Option<String>,
}
