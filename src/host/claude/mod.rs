//! Everything that knows Claude Code's formats: hook events, transcript rows, settings and variables.
//! It turns them into the neutral types of `record` and `hook`; no other module names a host's fields.

pub mod compaction;
pub mod event;
pub mod inspect;
pub mod paths;
mod plan_approval;
mod prompt;
mod rows;
pub mod setup;
mod tools;
pub mod transcript;
pub mod variables;

use std::time::Duration;

use super::HostFacts;
use crate::briefing::Budget;

pub const FACTS: HostFacts = HostFacts {
    name: "Claude Code",
    skill_prefix: "/",
    project_folder: ".claude",
    instructions_file: "CLAUDE.md",
    critique_log: ".claude/critique-log",
    transcripts_are: "the .jsonl files under Claude Code's projects/ folder",
    // Past 10,000, the host cuts a hook's output to its first 2,000.
    hook_budget: Budget::utf16(9_500),
    // The host shows the model 30,000 characters of a command's output.
    command_budget: Budget::utf16(29_000),
    runs_mods: true,
    transcript_lag: Duration::from_millis(450),
    hook_deadline: Duration::from_millis(4600),
    // The host kills SessionEnd at 1.5 s.
    end_deadline: Duration::from_millis(1200),
};
