//! What the agent and its subagents did: edits, shell commands, todos and background tasks.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    pub line: usize,
    pub last_line: usize,
    /// The turn of the last edit.
    #[serde(default)]
    pub turn: usize,
}

/// A shell command that ran. A subagent's has the line and turn that the main transcript had reached.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub command: String,
    /// The host called it an error. It does not when `grep`, `test` or `diff` exit with 1.
    pub failed: bool,
    pub exit_code: Option<i64>,
    pub line: usize,
    pub turn: usize,
    /// When it returned.
    pub at: Option<Timestamp>,
    /// The end of the output. Empty when that is unknown, and for all but the latest runs.
    pub output: String,
    /// The lines of a failed run's output that say what failed. Empty for all but the latest runs.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub errors: String,
    /// It failed, and the same command has passed since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub passed_later: bool,
    /// Its place among all the session's runs, from 1.
    pub number: usize,
    /// The earliest that it can have begun.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The subagent that ran it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub what: String,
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
