//! A step: one tool call, with what it was given and what came of it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::output;
use crate::shell::sole_own_verb;
use crate::text::is_our_skill;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub tool: Tool,
    /// The file, the pattern, the command or the task, on one line.
    pub subject: String,
    /// An edit's changed lines, a script that `subject` leaves out, or a subagent's instructions.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub detail: String,
    /// The start and the end of what it returned. Only the latest steps have this, or `detail`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    /// It names a file of secrets or of another session's words, so its detail and output are not kept.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
    pub line: usize,
    pub turn: usize,
    pub at: Option<Timestamp>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rewound: bool,
}

#[derive(Debug, Default, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    Read,
    Search,
    Edit,
    /// Makes a file, or replaces all of it.
    Write,
    Delete,
    /// A shell command.
    #[default]
    Run,
    Subagent,
    Skill,
    Web,
    /// Any other, such as an MCP server's, by its own name.
    #[serde(untagged)]
    Other(String),
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It may have run in part, in full or not at all.
    #[default]
    NoResult,
    Done,
    /// It failed, or was refused.
    Failed,
    /// It went on in the background.
    Started,
}

impl Tool {
    pub fn changes_a_file(&self) -> bool {
        matches!(self, Tool::Edit | Tool::Write | Tool::Delete)
    }
}

impl Outcome {
    /// About `chars` characters of the output of a step that ended this way.
    pub fn excerpt(self, output: &str, chars: usize) -> String {
        output::excerpt(output, self == Self::Failed, chars)
    }
}

impl Step {
    /// Whether it only runs `handoff` or loads one of its skills, which is no part of the work.
    pub fn is_ours(&self) -> bool {
        let path = self.subject.trim_end_matches("/SKILL.md");
        match self.tool {
            Tool::Run => sole_own_verb(&self.subject).is_some(),
            // After a name come the skill's arguments.
            Tool::Skill => is_our_skill(path) || path.split(' ').next().is_some_and(is_our_skill),
            Tool::Read => path.replace('\\', "/").contains("handoff/references/"),
            _ => false,
        }
    }
}
