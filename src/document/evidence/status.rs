//! The exit status of the commands that a row cites, which is not always that of their run.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::citation::{CitedRun, is_incidental};
use crate::record::Run;
use crate::shell::Command;

const SHELL_COMPLAINTS: [&str; 5] = [
    "cd: ",
    "cd:1: ",
    "source:",
    "bash: line",
    "Cannot find path",
];

/// Stored and printed as a number, `failed` or `unknown`.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub enum ExitStatus {
    Code(i64),
    /// The host reported a failure, and no number.
    Failed,
    #[default]
    Unknown,
}

impl ExitStatus {
    pub fn is_failure(self) -> bool {
        !matches!(self, ExitStatus::Code(0) | ExitStatus::Unknown)
    }
}

impl fmt::Display for ExitStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ExitStatus::Code(code) => code.fmt(formatter),
            ExitStatus::Failed => formatter.write_str("failed"),
            ExitStatus::Unknown => formatter.write_str("unknown"),
        }
    }
}

impl From<ExitStatus> for String {
    fn from(status: ExitStatus) -> String {
        status.to_string()
    }
}

impl From<String> for ExitStatus {
    fn from(text: String) -> ExitStatus {
        match text.parse() {
            Ok(code) => ExitStatus::Code(code),
            Err(_) if text == "failed" => ExitStatus::Failed,
            Err(_) => ExitStatus::Unknown,
        }
    }
}

/// The status of all the work in a run.
pub fn exit_status(run: &Run) -> ExitStatus {
    of_cited(&CitedRun::whole(run))
}

/// A run's status is the cited commands' own only if no other command can have replaced or supplied it.
pub fn of_cited(cited: &CitedRun) -> ExitStatus {
    let CitedRun {
        run,
        commands,
        cited,
    } = cited;
    let status = match run.exit_code {
        Some(code) => ExitStatus::Code(code),
        None if run.failed => ExitStatus::Failed,
        None => ExitStatus::Unknown,
    };
    // `echo $(t)` ends well whatever `t` does.
    let is_own = |command: &Command| {
        command.decides_status && !(command.substitutes && is_incidental(command))
    };
    if !cited.iter().all(|at| is_own(&commands[*at])) {
        return ExitStatus::Unknown;
    }
    for (at, other) in commands.iter().enumerate() {
        if !status.is_failure() || cited.contains(&at) {
            continue;
        }
        // A `cd` or a `source` that fails says so. After `set -e`, any earlier command can end the run.
        let has_complained = other.only_prepares()
            && SHELL_COMPLAINTS
                .iter()
                .any(|text| run.output.contains(text));
        let sets_errexit = other.program() == "set"
            && other
                .arguments()
                .iter()
                .any(|flag| flag.starts_with('-') && flag.contains('e'));
        let has_others = || {
            commands
                .iter()
                .filter(|command| !is_incidental(command))
                .count()
                > cited.len()
        };
        if (other.decides_status && (!is_incidental(other) || has_complained))
            || (sets_errexit && has_others())
        {
            return ExitStatus::Unknown;
        }
    }
    status
}
