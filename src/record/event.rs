//! What happened in a conversation, in terms that any host's transcript can be read into.

use jiff::Timestamp;

use super::{Answer, Kind, Task, Todo, TodoStatus};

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
    Said(Input),
    /// Text under the user's role that no person wrote.
    Machine(String),
    PlanApproved(String),
    Queue(QueueStep),
    Answer(String),
    Interrupted,
    Failed(String),
    Usage {
        tokens: u64,
        model: String,
    },
    Called(Call),
    Returned {
        id: String,
        outcome: CallResult,
    },
    TaskEnded(String),
    Compacted {
        automatic_at: Option<u64>,
    },
}

#[derive(Debug, Default, Clone)]
pub struct Input {
    pub kind: Kind,
    pub text: String,
    pub typed: Option<String>,
    pub answers: Vec<Answer>,
    /// Starts a turn of the model's, as a prompt or a skill does and a built-in command does not.
    pub is_turn: bool,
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

#[derive(Debug)]
pub enum CallResult {
    Ran {
        command: String,
        failed: bool,
        exit_code: Option<i64>,
        output: String,
        background: Option<Task>,
    },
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
