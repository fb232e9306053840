//! Ties a claim to the command that it came from.

use jiff::Timestamp;

use super::{RunStamp, fields};
use crate::record::{Record, Run};
use crate::shell::{self, own_verb};
use crate::text::{clip, one_line};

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

/// `changed` is when an uncommitted file last changed, which catches edits made through the shell.
pub fn tie(text: &str, record: &Record, changed: Option<Timestamp>) -> Option<RunStamp> {
    // Our own commands hold the draft, and with it every citation.
    let is_work = |run: &&Run| own_verb(&run.command).is_none();
    let run = match citation(fields::split(text)[1..].last()?)? {
        Citation::Number(number) => record
            .commands
            .get(number.checked_sub(1)?)
            .filter(is_work)?,
        Citation::Command(part) => {
            let part = one_line(&part.replace("\\|", "|"));
            let runs = |run: &&Run| one_line(shell::before_document(&run.command)).contains(&part);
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
pub fn exit_status(run: &Run) -> String {
    match run.exit_code {
        Some(code) if run.failed || !hides_status(&run.command) => code.to_string(),
        None if run.failed => "failed".to_owned(),
        _ => "unknown".to_owned(),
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
