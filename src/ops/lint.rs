//! Checks a file's structure without saving it.

use anyhow::{Result, anyhow};

use crate::app::saving::{FileFindings, GivenText, OnSecret, screen};
use crate::app::workspace::Workspace;
use crate::document::{Dialect, lint, parse, plan};

#[derive(Clone, Copy)]
pub enum LintAs {
    Handoff,
    Plan,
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
