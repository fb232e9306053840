//! `handoff forget`: erases a handoff or a session from everything that we stored.

use anyhow::Result;

use super::Report;
use crate::ops::conversation::Conversation;
use crate::ops::forget::{Forgotten, forget};
use crate::text::count;

pub fn run(conversation: &Conversation, id: &str) -> Result<Forgotten> {
    forget(conversation, id)
}

impl Report for Forgotten {
    fn text(&self) -> String {
        let mut text = format!("Erased {}:\n", count(self.erased.len(), "file"));
        for path in &self.erased {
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
        self.spared_a_file
    }
}
