//! `handoff recover`: the briefing for a session that left no handoff, or went on after its last.

use anyhow::Result;
use jiff::Timestamp;

use super::{Report, receipt_lines, section, unsaved_lines};
use crate::app::brief::Recovered;
use crate::app::sessions::Unsaved;
use crate::app::workspace::Workspace;
use crate::ops::recover::{self, Recovery};

#[derive(clap::Args)]
pub struct Args {
    /// A session's id, or the start of one [default: the only one that was cut off]
    #[arg(value_name = "SESSION")]
    id: Option<String>,
    /// List the sessions, even if there is only one
    #[arg(short, long)]
    list: bool,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Recovery> {
    recover::recover(workspace, args.id.as_deref(), args.list)
}

impl Report for Recovery {
    fn text(&self) -> String {
        match self {
            Recovery::Briefed(Recovered {
                receipt,
                link,
                briefing,
                ..
            }) => format!("{}\n{briefing}", receipt_lines(receipt.iter().chain(link)))
                .trim_start()
                .to_owned(),
            Recovery::Listed { sessions, now } => listing(sessions, *now),
        }
    }

    fn has_headings(&self) -> bool {
        matches!(self, Recovery::Listed { .. })
    }
}

fn listing(sessions: &[Unsaved], now: Timestamp) -> String {
    let lines = sessions.iter().map(|work| {
        let text = unsaved_lines(work, now);
        if work.last_prompt == work.topic || work.last_prompt.is_empty() {
            return text;
        }
        format!("{text}\n  last prompt: {}", work.last_prompt)
    });
    section("Sessions with unsaved work", lines)
        .trim_start()
        .to_owned()
}
