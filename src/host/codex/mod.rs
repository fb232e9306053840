//! Everything that knows Codex's formats: hook events, rollouts, locks and settings.

mod calls;
pub mod config;
pub mod event;
pub mod history;
pub mod inspect;
pub mod paths;
mod prompt;
pub mod rollout;
pub mod rows;
pub mod sessions;
pub mod setup;
mod subagents;

use std::time::Duration;

use super::HostFacts;
use crate::briefing::Budget;

pub const FACTS: HostFacts = HostFacts {
    name: "Codex",
    skill_prefix: "$",
    project_folder: ".codex",
    instructions_file: "AGENTS.md",
    critique_log: ".codex/critique-log",
    transcripts_are: "the rollout files under Codex's sessions/ folder",
    // Past 10,000, Codex cuts the middle out of a hook's output.
    hook_budget: Budget::bytes(9_500),
    // Codex shows the model 40,000 bytes of a command's output, in which a script escapes quotes and line ends.
    command_budget: Budget::bytes(29_000),
    // All but the prompt itself is written before a hook fires.
    runs_mods: false,
    transcript_lag: Duration::ZERO,
    hook_deadline: Duration::from_millis(4600),
    // Codex kills SessionEnd at 1 s, unless the registration asks for more.
    end_deadline: Duration::from_millis(900),
};
