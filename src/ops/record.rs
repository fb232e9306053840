//! Reads the facts in one transcript, with nothing added from hooks or from what was stored.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::app::records;
use crate::app::workspace::Workspace;
use crate::record::Record;

/// With no `file`, the caller's own transcript is read.
pub fn record_of_file(workspace: &Workspace, file: Option<PathBuf>) -> Result<Record> {
    let path = file
        .or_else(|| records::transcript_of(workspace, workspace.caller.session.as_ref()?))
        .context("there is no session here; name a transcript file")?;
    let record = records::of_file(workspace, &path)?;
    records::ensure_transcript(workspace.caller.host, &record, &path)?;
    Ok(record)
}
