//! What differs between hosts and is plain data. Each host's module fills in one of these.

use std::time::Duration;

use crate::briefing::Budget;

pub struct HostFacts {
    /// For people.
    pub name: &'static str,
    /// What the user types before a skill's name.
    pub skill_prefix: &'static str,
    /// The host's own folder in a project. What lands there instructs the model.
    pub project_folder: &'static str,
    /// The file of standing instructions that the host reads at the top of a project.
    pub instructions_file: &'static str,
    /// Where a project's `critique` skill logs its findings.
    pub critique_log: &'static str,
    /// Where a person finds the transcripts. It completes "transcripts are".
    pub transcripts_are: &'static str,
    /// How much of a hook's output reaches the model whole.
    pub hook_budget: Budget,
    /// How much of a briefing that a command prints reaches the model whole.
    pub command_budget: Budget,
    /// Whether it can run our mod, which replaces the conversation.
    pub runs_mods: bool,
    /// How far a transcript can trail the conversation.
    pub transcript_lag: Duration,
    /// How long a hook may take.
    pub hook_deadline: Duration,
    /// How long the hook at a session's end may take, before the host would kill it.
    pub end_deadline: Duration,
}
