//! `handoff lint`: a file's structure, without saving it.

use std::path::PathBuf;

use anyhow::Result;

use super::{Report, findings_text, read_draft};
use crate::app::saving::FileFindings;
use crate::app::workspace::Workspace;
use crate::ops::lint::{LintAs, lint};

#[derive(clap::Args)]
pub struct Args {
    /// A draft, a stored handoff, or a file in the schema dialect [default: stdin]
    file: Option<PathBuf>,
    /// The file is a plan
    #[arg(long)]
    plan: bool,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<FileFindings> {
    let given = read_draft(workspace, args.file.as_deref())?;
    let kind = if args.plan {
        LintAs::Plan
    } else {
        LintAs::Handoff
    };
    lint(workspace, &given, kind)
}

impl Report for FileFindings {
    fn text(&self) -> String {
        if self.findings.is_empty() {
            return format!("{}: no findings", self.file);
        }
        findings_text(self)
    }

    fn is_flagged(&self) -> bool {
        !self.findings.is_empty()
    }
}
