//! Ties a claim to the command that it came from.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Body, Proof, Row, Section, fields};
use crate::record::{Record, Run};
use crate::shell::{self, own_verb};
use crate::text::{clip, one_line};

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStamp {
    pub command: String,
    pub time: Option<Timestamp>,
    pub exit: ExitStatus,
    pub output: String,
    pub stale: bool,
}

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

pub enum Citation<'a> {
    Number(usize),
    Command(&'a str),
}

pub fn citation(field: &str) -> Option<Citation<'_>> {
    let digits = field
        .trim_start_matches("run ")
        .trim_start_matches('`')
        .strip_prefix('#');
    let number = digits.and_then(|rest| {
        rest.split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse()
            .ok()
    });
    number
        .map(Citation::Number)
        .or_else(|| fields::code(field).map(Citation::Command))
}

/// What became of a draft's Evidence.
#[derive(Default)]
pub struct Tied {
    pub unchecked: usize,
    pub moved: Vec<String>,
    pub warnings: Vec<String>,
}

/// Stamps each Evidence row with its run. `is_own` says that the record is the running session's.
pub fn tie(
    body: &mut Body,
    record: Option<&Record>,
    is_own: bool,
    changed: Option<Timestamp>,
) -> Tied {
    let mut outcome = Tied::default();
    for mut row in body.take(Section::Evidence) {
        row.stamp.run = record.and_then(|record| stamp(&row.text, record, changed));
        let claim = clip(&row.text, 80);
        match &row.stamp.run {
            _ if !is_own || record.is_none() => {
                row.stamp.proof = Some(Proof::Unchecked);
                outcome.unchecked += 1;
            }
            None => {
                outcome
                    .moved
                    .push(format!("Evidence to Unverified: this session has no such run for \"{claim}\"."));
                body.push(
                    Section::Unverified,
                    Row::new(format!("{} | no such run in the session", one_line(&row.text))),
                );
                continue;
            }
            Some(run) if run.stale => outcome.warnings.push(format!(
                "Evidence \"{claim}\" is stale: files changed after its run. The reader is told so."
            )),
            Some(run) if run.exit.is_failure() => outcome.warnings.push(format!(
                "Evidence \"{claim}\" cites a run that failed (exit {}). That is fine if the row says so.",
                run.exit
            )),
            Some(_) => {}
        }
        body.push(Section::Evidence, row);
    }
    outcome
}

/// `changed` is when an uncommitted file last changed, which catches edits made through the shell.
fn stamp(text: &str, record: &Record, changed: Option<Timestamp>) -> Option<RunStamp> {
    // Our own commands hold the draft, and with it every citation.
    let is_work = |run: &&Run| own_verb(&run.command).is_none();
    let run = match citation(fields::split(text)[1..].last()?)? {
        Citation::Number(number) => record
            .commands
            .get(number.checked_sub(1)?)
            .filter(is_work)?,
        Citation::Command(part) => {
            let part = one_line(&part.replace("\\|", "|"));
            let runs =
                |run: &&Run| one_line(run.command.split("<<").next().unwrap_or("")).contains(&part);
            record.commands.iter().rev().filter(is_work).find(runs)?
        }
    };
    let edited = record.files_edited.iter().any(|edit| {
        edit.last_line > run.line && !edit.path.replace('\\', "/").contains(".handoff/")
    });
    Some(RunStamp {
        command: clip(&run.command, 200),
        time: run.at,
        exit: exit_status(run),
        output: run.output.clone(),
        stale: edited
            || changed
                .zip(run.at)
                .is_some_and(|(changed, ran)| changed > ran),
    })
}

/// A failure is a failure. A success says nothing about a command whose status a later one replaced.
pub fn exit_status(run: &Run) -> ExitStatus {
    match run.exit_code {
        Some(code) if run.failed || !hides_status(&run.command) => ExitStatus::Code(code),
        None if run.failed => ExitStatus::Failed,
        _ => ExitStatus::Unknown,
    }
}

fn hides_status(line: &str) -> bool {
    shell::commands(line)
        .iter()
        .any(|command| !command.decides_status && !command.only_prepares())
}

#[cfg(test)]
mod tests {
    use super::hides_status;

    #[test]
    fn a_later_command_hides_the_status() {
        for command in [
            "cd a && t 2>&1 | tail -5",
            "t; echo done",
            "t || true",
            "cd a && t; ls",
            "t &",
        ] {
            assert!(hides_status(command), "{command}");
        }
        for command in [
            "cd a && t 2>&1",
            "cd a; t",
            "t -k 'a|b;c'",
            "set -o pipefail; t | tail",
        ] {
            assert!(!hides_status(command), "{command}");
        }
    }
}
