//! `handoff stage`: for the mod, puts the draft on stdin in a private file, and prints its path.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::{Report, read_draft};
use crate::app::workspace::Workspace;
use crate::ops::draft;

#[derive(clap::Args)]
pub struct Args {
    /// Remove a file that was staged, and stage none
    #[arg(long, value_name = "FILE")]
    remove: Option<PathBuf>,
}

#[derive(Serialize)]
pub struct StagedDraft {
    path: String,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<StagedDraft> {
    let path = match &args.remove {
        Some(path) => draft::unstage(path)?,
        None => draft::stage(workspace, &read_draft(workspace, None)?.text)?,
    };
    Ok(StagedDraft {
        path: path.display().to_string(),
    })
}

impl Report for StagedDraft {
    fn text(&self) -> String {
        self.path.clone()
    }
}
