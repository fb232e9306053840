//! Checks a file's structure without saving it.

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::screen::{OnSecret, screen};
use super::workspace::Workspace;
use crate::document::{Dialect, Finding, lint, parse, plan};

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

#[derive(Clone, Copy)]
pub enum LintAs {
    Handoff,
    Plan,
}

impl FileFindings {
    pub fn new(file: &str, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_cached_key(|finding| finding.line);
        Self {
            file: file.to_owned(),
            findings,
        }
    }
}

pub fn lint(workspace: &Workspace, given: &GivenText, kind: LintAs) -> Result<FileFindings> {
    let GivenText { name, text } = given;
    let original = workspace.store.original_of(text);
    let text = original.as_ref().map_or(text, |original| &original.text);
    let mut findings = Vec::new();
    let secrets = &workspace.settings.secrets;
    let text = screen(secrets, text, OnSecret::Refuse, &mut findings);
    let handoff =
        parse::handoff(&text, name).map_err(|cause| anyhow!("cannot open {name}: {cause}"))?;
    findings.extend(match (kind, handoff.dialect) {
        (LintAs::Plan, _) => plan::parse(&text).lint(false),
        (LintAs::Handoff, Dialect::Native) => lint::stored(parse::draft(&text)),
        (LintAs::Handoff, _) => lint::draft(&parse::draft(&text)),
    });
    Ok(FileFindings::new(name, findings))
}
