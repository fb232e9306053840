//! `handoff snapshot`.

use anyhow::Result;

use super::Report;
use crate::app::workspace::Workspace;
use crate::ops::snapshot::{TakenSnapshot, take};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(workspace: &Workspace, _: Args) -> Result<TakenSnapshot> {
    take(workspace)
}

impl Report for TakenSnapshot {
    fn text(&self) -> String {
        let messages = count(self.snapshot.record.user_messages().len(), "message");
        format!(
            "Took a snapshot with {messages} of the user's, in {}.\n`handoff show {}` prints it.",
            self.path, self.session
        )
    }
}
