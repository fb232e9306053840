//! `handoff forget`: erases a handoff or a session from everything that we stored.

use std::path::Path;

use anyhow::Result;

use super::Report;
use crate::app::workspace::Workspace;
use crate::ops::forget::{Forgotten, forget};
use crate::record::TurnSet;
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// A handoff's id or a session's, or a unique part of one
    id: String,
    /// Erase only these turns of the session, such as 4-6,9
    #[arg(long, value_name = "TURNS")]
    turns: Option<TurnSet>,
}

pub fn run(workspace: &Workspace, args: Args) -> Result<Forgotten> {
    forget(workspace, &args.id, args.turns)
}

impl Report for Forgotten {
    fn text(&self) -> String {
        let mut text = match &self.turns {
            Some(turns) => format!(
                "Erased turns {turns} of {} from all that handoff stored.\n",
                self.name
            ),
            None => format!(
                "Erased {} from all that handoff stored: {}.\n",
                self.name,
                count(self.erased.len(), "file")
            ),
        };
        // The others are our own bookkeeping.
        for path in self
            .erased
            .iter()
            .filter(|path| Path::new(path).is_relative() && path.contains(".md"))
        {
            text += &format!("  {path}\n");
        }
        for note in &self.notes {
            text += &format!("{note}\n");
        }
        text + &format!(
            "{}'s own transcript, files in .handoff/drafts/ and git history are not ours, and are \
             untouched.",
            self.host.facts().name
        )
    }

    fn is_flagged(&self) -> bool {
        self.is_incomplete
    }
}
