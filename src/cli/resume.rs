//! `handoff resume`: the briefing for a handoff.

use anyhow::Result;

use super::Report;
use super::common::output::receipt_lines;
use crate::app::workspace::Workspace;
use crate::ops::resume::{Resumed, resume};

pub fn run(workspace: &Workspace, id: Option<&str>) -> Result<Resumed> {
    resume(workspace, id)
}

impl Report for Resumed {
    fn text(&self) -> String {
        let mut text = format!(
            "{}\n{}\n\n",
            receipt_lines(&self.receipt, &self.links),
            self.briefing
        );
        if let Some(note) = &self.note {
            text += &format!("Note: {note}\n");
        }
        for other in &self.also_live {
            text += &format!("Also live: {other}\n");
        }
        if self.first.is_none() {
            return text
                + "No next step was recognised, so read the whole file. Restate its objective, \
                   the state and what it says comes next, then wait for the user.";
        }
        let next = if self.waits {
            "wait for the user"
        } else if self.overridden {
            "go on from what was said after the save, which overrides First"
        } else {
            "continue with First"
        };
        text + &format!("Restate the objective and the state, then {next}.")
    }
}
