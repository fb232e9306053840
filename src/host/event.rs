//! What a hook is told and what it answers, in terms that hold for any host.

use std::path::PathBuf;

use crate::record::Task;

/// The events we register for, in the order in which a session meets them.
pub const EVENTS: [&str; 6] = [
    "SessionStart",
    "UserPromptSubmit",
    "SubagentStart",
    "Stop",
    "PreCompact",
    "SessionEnd",
];

pub struct HookEvent {
    pub name: &'static str,
    pub session: String,
    pub transcript: Option<PathBuf>,
    pub folder: Option<PathBuf>,
    pub moment: Moment,
}

pub enum Moment {
    /// `None` for a notification or other text that is plainly a machine's.
    Prompt(Option<String>),
    /// The prompt that the host wrote when the user approved this plan.
    Plan(String),
    BeforeCompaction,
    Start(StartCause),
    SubagentStart,
    Stop(TurnEnd),
    End(EndCause),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EndCause {
    Exit,
    Clear,
    /// The user approved a plan, to be carried out in a fresh context.
    ClearForPlan,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StartCause {
    Startup,
    Clear,
    Compact,
    Resume,
    Fork,
}

pub struct TurnEnd {
    pub window: Option<u64>,
    pub answer: Option<String>,
    /// `None` if this host does not say.
    pub background: Option<Vec<Task>>,
    /// Prompts that the model scheduled. They will look typed when they fire.
    pub scheduled: Vec<String>,
}

/// What a hook has to say.
pub struct Reply {
    pub to_model: Option<String>,
    /// Empty if the user is told nothing.
    pub to_user: String,
}

/// What there is to go by, in a host that does not say which session `/clear` left.
pub struct ClearClues {
    pub cleared_at: jiff::Timestamp,
    /// How long after its terminal left it a session ends.
    pub unload_delay: std::time::Duration,
    /// The sessions that are loaded now, began before the `/clear`, and may be this project's.
    pub loaded: Vec<String>,
}
