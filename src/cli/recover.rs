//! `handoff recover`: the briefing for a session that left no handoff, or went on after its last.

use anyhow::Result;
use jiff::Timestamp;

use super::Report;
use crate::app::brief::Recovered;
use crate::app::sessions::Unsaved;
use crate::app::workspace::Workspace;
use crate::ops::recover::{self, Recovery};
use crate::text::{ago, count};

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
            }) => {
                let lines: Vec<&str> = receipt.iter().chain(link).map(String::as_str).collect();
                format!("{}\n\n{briefing}", lines.join("\n"))
                    .trim_start()
                    .to_owned()
            }
            Recovery::Listed { sessions, now } => listing(sessions, *now),
        }
    }

    fn has_headings(&self) -> bool {
        matches!(self, Recovery::Listed { .. })
    }
}

fn listing(sessions: &[Unsaved], now: Timestamp) -> String {
    let mut text = "Sessions with unsaved work\n".to_owned();
    for found in sessions {
        text += &format!(
            "  {}\n    {}, {}, {}: handoff recover {}\n",
            found.request,
            found.state.label(),
            ago(found.last_active, now),
            count(found.turns, "turn"),
            found.session
        );
        if found.last_prompt != found.request {
            text += &format!("    last prompt: {}\n", found.last_prompt);
        }
    }
    text
}
