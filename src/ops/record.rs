//! Reads the facts in one transcript, with nothing added from snapshots or hooks.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::conversation::{Conversation, ensure_transcript};
use crate::record::Record;
use crate::state::transcript;

/// With no `file`, the conversation's own transcript is read.
pub fn record_of_file(conversation: &Conversation, file: Option<PathBuf>) -> Result<Record> {
    let path = file
        .or_else(|| conversation.transcript.clone())
        .context("there is no session here; name a transcript file")?;
    let record = transcript::read(&path, &conversation.workspace.settings.secrets)?;
    ensure_transcript(conversation.host, &record, &path)?;
    Ok(record)
}
