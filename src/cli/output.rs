//! The one place that prints. Stored text passes through here before it can reach a terminal.

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use crate::document::lint::Finding;
use crate::ops::error::NotFound;
use crate::sys::env;
use crate::text::{is_control, printable};

pub struct Report {
    text: String,
    json: Value,
    /// Exit 1: there are findings, or nothing was found.
    flagged: bool,
    /// The lines that start in column 0 are headings, to be set off on a terminal.
    outlined: bool,
}

impl Report {
    pub fn new(text: String, json: Value) -> Self {
        Self {
            text,
            json,
            flagged: false,
            outlined: false,
        }
    }

    pub fn lines(lines: &[String], json: Value) -> Self {
        Self::new(lines.join("\n"), json)
    }

    /// Findings as a compiler prints them, then `verdict`.
    pub fn findings(file: &str, mut findings: Vec<Finding>, verdict: &str) -> Self {
        findings.sort_by_key(|finding| finding.line);
        let lines: String = findings
            .iter()
            .map(|finding| format!("{file}:{}: {}\n", finding.line, finding.message))
            .collect();
        Self::new(
            lines + verdict,
            json!({ "file": file, "findings": findings }),
        )
        .flag(!findings.is_empty())
    }

    pub fn flag(self, flagged: bool) -> Self {
        Self { flagged, ..self }
    }

    pub fn outlined(self) -> Self {
        Self {
            outlined: true,
            ..self
        }
    }
}

pub fn warn(message: &str) {
    let _ = writeln!(std::io::stderr(), "handoff: {}", printable(message));
}

pub fn print(text: &str) -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.write_all(if text.is_empty() || text.ends_with('\n') {
        b""
    } else {
        b"\n"
    })?;
    stdout.flush()
}

pub fn finish(result: Result<Report>, as_json: bool) -> ExitCode {
    let report = match result {
        Ok(report) => report,
        Err(error) => {
            let message = format!("{error:#}");
            warn(&message);
            if as_json {
                let _ = print(&json_text(&json!({ "error": message })));
            }
            return ExitCode::from(if error.is::<NotFound>() { 1 } else { 2 });
        }
    };
    let in_colour = report.outlined
        && std::io::stdout().is_terminal()
        && env::var("NO_COLOR").is_none()
        && env::var("TERM").is_some_and(|term| term != "dumb");
    let bold = |line: &str| {
        if line.starts_with([' ', '\n']) {
            line.to_owned()
        } else {
            format!("\u{1B}[1m{}\u{1B}[0m\n", line.trim_end())
        }
    };
    let text = match (as_json, in_colour) {
        (true, _) => json_text(&report.json),
        (false, true) => printable(&report.text)
            .split_inclusive('\n')
            .map(bold)
            .collect(),
        (false, false) => printable(&report.text),
    };
    match print(&text) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            warn(&format!("cannot write the output: {error}"));
            ExitCode::from(2)
        }
        _ => ExitCode::from(u8::from(report.flagged)),
    }
}

/// JSON itself escapes only the control characters below the space.
fn json_text(value: &Value) -> String {
    let text = format!("{value:#}");
    text.matches(is_control)
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .fold(text.clone(), |text, found| {
            text.replace(
                found,
                &found
                    .encode_utf16()
                    .map(|unit| format!("\\u{unit:04x}"))
                    .collect::<String>(),
            )
        })
}
