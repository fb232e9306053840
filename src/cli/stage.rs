//! `handoff stage`: for the mod, puts the draft on stdin in a private file, and prints its path.

use anyhow::Result;
use serde::Serialize;

use super::{Report, read_draft};
use crate::ops::conversation::Conversation;
use crate::ops::draft;

#[derive(Serialize)]
pub struct StagedDraft {
    path: String,
}

pub fn run(conversation: &Conversation, (): ()) -> Result<StagedDraft> {
    let given = read_draft(conversation.workspace, None)?;
    let path = draft::stage(conversation, &given.text)?;
    Ok(StagedDraft {
        path: path.display().to_string(),
    })
}

impl Report for StagedDraft {
    fn text(&self) -> String {
        self.path.clone()
    }
}
