//! The one place that prints. Stored text passes through here before it can reach a terminal.

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use crate::app::error::{NotFound, Unstored};
use crate::app::saving::FileFindings;
use crate::app::sessions::{Fate, Unsaved};
use crate::briefing::quote;
use crate::host::Host;
use crate::sys::env;
use crate::sys::process::Successor;
use crate::text::{ago, count, is_control, printable};

/// What a command has to say. Its fields are its JSON, which is a promise: add fields, and never rename one.
pub trait Report: Serialize {
    fn text(&self) -> String;

    /// Whether the lines that start in column 0 are headings, to be set off on a terminal.
    fn has_headings(&self) -> bool {
        false
    }

    /// Whether to exit 1: there are findings, or nothing was found.
    fn is_flagged(&self) -> bool {
        false
    }

    /// Lines for stderr, in both forms of output.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// A program that takes over the terminal once the report is printed.
    fn successor(&self) -> Option<Successor> {
        None
    }
}

/// For a command with two kinds of report.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Either<L, R> {
    Left(L),
    Right(R),
}

impl<L: Report, R: Report> Report for Either<L, R> {
    fn text(&self) -> String {
        match self {
            Either::Left(report) => report.text(),
            Either::Right(report) => report.text(),
        }
    }

    fn is_flagged(&self) -> bool {
        match self {
            Either::Left(report) => report.is_flagged(),
            Either::Right(report) => report.is_flagged(),
        }
    }
}

/// A report of any type, in both of its forms.
pub struct Rendered {
    text: String,
    json: String,
    warnings: Vec<String>,
    has_headings: bool,
    is_flagged: bool,
    successor: Option<Successor>,
}

#[derive(Serialize)]
struct Failure {
    error: String,
}

impl Rendered {
    pub fn of(report: impl Report) -> Result<Self> {
        Ok(Self {
            text: printable(&report.text()),
            json: json_text(&report)?,
            warnings: report.warnings(),
            has_headings: report.has_headings(),
            is_flagged: report.is_flagged(),
            successor: report.successor(),
        })
    }
}

/// A heading and its rows, indented, after an empty line. Nothing if there are no rows.
pub fn section(heading: &str, rows: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for row in rows {
        for line in row.lines() {
            text += &format!("  {line}\n");
        }
    }
    if text.is_empty() {
        return text;
    }
    format!("\n{heading}\n{text}")
}

/// The lines with which a command's output must start inside a session, for a hook to find them in the transcript.
/// A person at a shell has no use for them.
pub fn receipt_lines<'a>(receipts: impl IntoIterator<Item = &'a String>) -> String {
    if Host::enclosing().is_none() {
        return String::new();
    }
    receipts
        .into_iter()
        .map(|line| format!("{line}\n"))
        .collect()
}

/// A session in a list: its topic, and below that how it stands and what to type.
pub fn unsaved_lines(work: &Unsaved, now: Timestamp) -> String {
    let mut facts = vec![format!(
        "{} {}",
        work.state.label(),
        ago(work.last_active, now)
    )];
    facts.extend(
        work.branch
            .iter()
            .map(|branch| format!("on {}", quote::line(branch, 60))),
    );
    facts.extend(
        work.worktree
            .iter()
            .map(|folder| format!("in {}", quote::line(folder, 120))),
    );
    facts.extend((work.unsaved_turns > 0).then(|| count(work.unsaved_turns, "unsaved turn")));
    facts.extend(work.is_script.then(|| "run by a script".to_owned()));
    let command = if work.state == Fate::Open {
        "go on in its terminal"
    } else {
        &work.command
    };
    format!("{}\n  {}: {command}", work.topic, facts.join(", "))
}

/// Findings as a compiler prints them.
pub fn findings_text(found: &FileFindings) -> String {
    let mut text = String::new();
    for finding in &found.findings {
        text += &format!("{}:{}: {}\n", found.file, finding.line, finding.message);
    }
    text
}

pub fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "handoff: {}", printable(message));
}

fn print(text: &str) -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    if !text.is_empty() && !text.ends_with('\n') {
        stdout.write_all(b"\n")?;
    }
    stdout.flush()
}

pub fn finish(result: Result<Rendered>, as_json: bool) -> ExitCode {
    let output = match result {
        Ok(output) => output,
        Err(error) => return fail(&error, as_json),
    };
    for warning in &output.warnings {
        warn(warning);
    }
    let text = if as_json {
        output.json
    } else if output.has_headings && has_colour() {
        with_bold_headings(&output.text)
    } else {
        output.text
    };
    match print(&text) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            warn(&format!("cannot write the output: {error}"));
            ExitCode::from(2)
        }
        _ => match output.successor {
            Some(successor) => successor.run().unwrap_or_else(|error| fail(&error, false)),
            None => ExitCode::from(u8::from(output.is_flagged)),
        },
    }
}

fn fail(error: &anyhow::Error, as_json: bool) -> ExitCode {
    if let Some(Unstored(handoff)) = error.downcast_ref() {
        let _ = print(&printable(handoff));
    }
    let failure = Failure {
        error: format!("{error:#}"),
    };
    warn(&failure.error);
    if as_json && let Ok(json) = json_text(&failure) {
        let _ = print(&json);
    }
    ExitCode::from(if error.is::<NotFound>() { 1 } else { 2 })
}

fn has_colour() -> bool {
    std::io::stdout().is_terminal()
        && env::var("NO_COLOR").is_none()
        && env::var("TERM").is_some_and(|term| term != "dumb")
}

fn with_bold_headings(text: &str) -> String {
    let mut result = String::new();
    for line in text.lines() {
        if line.is_empty() || line.starts_with(' ') {
            result += &format!("{line}\n");
        } else {
            result += &format!("\u{1B}[1m{}\u{1B}[0m\n", line.trim_end());
        }
    }
    result
}

/// JSON itself escapes only the control characters below the space, and a terminal obeys others too.
fn json_text(value: &impl Serialize) -> Result<String> {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value)?.chars() {
        if is_control(c) {
            text += &format!("\\u{:04x}", u32::from(c));
        } else {
            text.push(c);
        }
    }
    Ok(text)
}
