//! A text that a command was given, screened for secrets before anything is stored.

use serde::Serialize;

use crate::document::Finding;
use crate::document::Section;
use crate::secrets::Secrets;

/// A text that a command was given.
pub struct GivenText {
    /// What to call it in findings.
    pub name: String,
    pub text: String,
}

/// What is wrong with one file, in the order of its lines.
#[derive(Serialize)]
pub struct FileFindings {
    pub file: String,
    pub findings: Vec<Finding>,
}

impl FileFindings {
    pub fn new(file: &str, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| finding.line);
        Self {
            file: file.to_owned(),
            findings,
        }
    }
}

/// What to do about a secret in a draft.
#[derive(Clone, Copy)]
pub enum OnSecret {
    Refuse,
    Redact,
    Keep,
}

/// The text to go on with. Adds a finding for each secret, unless the user has said what to do.
pub fn screen(
    secrets: &Secrets,
    text: &str,
    on_secret: OnSecret,
    findings: &mut Vec<Finding>,
) -> String {
    match on_secret {
        OnSecret::Keep => text.to_owned(),
        OnSecret::Redact => secrets.redact(text),
        OnSecret::Refuse => {
            findings.extend(secrets_in(secrets, text));
            secrets.redact(text)
        }
    }
}

fn secrets_in(secrets: &Secrets, text: &str) -> Vec<Finding> {
    let mut found = secrets.find(text).into_iter().peekable();
    let mut findings = Vec::new();
    let mut section = None;
    let mut line_end = 0;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        line_end += line.len();
        if line.starts_with('#') {
            section = Section::named(line.trim_end());
        }
        while let Some(secret) = found.next_if(|secret| secret.range.start < line_end) {
            let place = match section {
                Some(section) => format!("{} row", section.name()),
                None => "line".to_owned(),
            };
            let message = format!(
                "this {place} holds what looks like a secret ({}); remove it, or pass --secrets \
                 redact, or --secrets keep if the user says so",
                secret.kind
            );
            findings.push(Finding::new(number, message));
        }
    }
    findings
}
