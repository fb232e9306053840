//! `handoff resume`: the briefing for a thread, a handoff or a session.

use anyhow::Result;

use super::{Report, receipt_lines};
use crate::app::workspace::Workspace;
use crate::ops::resume::{Resumed, Resumption, resume};

pub fn run(workspace: &Workspace, id: Option<&str>) -> Result<Resumption> {
    resume(workspace, id)
}

impl Report for Resumption {
    fn text(&self) -> String {
        let (recovered, waits) = match self {
            Resumption::Handoff(resumed) => return resumed.text().trim_start().to_owned(),
            Resumption::Session { recovered, waits } => (recovered, waits),
        };
        let receipts = receipt_lines(recovered.receipt.iter().chain(&recovered.link));
        let next = if *waits {
            "wait for the user"
        } else {
            "finish the request that the agent was in the middle of; if there was none, wait for the user"
        };
        let text = format!(
            "{receipts}\n{}\n\nRestate the work and where it stood, then {next}.",
            recovered.briefing
        );
        text.trim_start().to_owned()
    }
}

impl Resumed {
    fn text(&self) -> String {
        let mut text = format!(
            "{}\n{}\n\n",
            receipt_lines([&self.receipt].into_iter().chain(&self.links)),
            self.briefing
        );
        if let Some(note) = &self.note {
            text += &format!("Note: {note}\n");
        }
        for work in &self.newer {
            text += &format!(
                "Tell the user that there is newer work, not saved and not loaded: {}. `handoff resume {}` loads it.\n",
                work.describe(self.now),
                work.name
            );
        }
        for other in &self.also_live {
            text += &format!("Another thread here: {other}\n");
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
