//! `handoff show`: one handoff or one session, whole.

use anyhow::Result;

use super::Report;
use crate::briefing::messages;
use crate::ops::conversation::Conversation;
use crate::ops::show::{ShowOutcome, ShowPart, show};

#[derive(clap::Args)]
pub struct Args {
    /// A handoff's id or file, or a session's id [default: this session's handoff, else the only candidate]
    id: Option<String>,
    /// Print what the user said in the session that saved the handoff
    #[arg(long)]
    words: bool,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<ShowOutcome> {
    let part = if args.words {
        ShowPart::Words
    } else {
        ShowPart::Whole
    };
    show(conversation, args.id.as_deref(), part)
}

impl Report for ShowOutcome {
    fn text(&self) -> String {
        match self {
            ShowOutcome::Handoff(handoff) => match &handoff.plan {
                Some(plan) => format!("{}\n{plan}", handoff.text),
                None => handoff.text.clone(),
            },
            ShowOutcome::Session(session) => session.text.clone(),
            ShowOutcome::Words { said, .. } => {
                let lines: Vec<String> = said.iter().map(messages::whole).collect();
                lines.join("\n")
            }
        }
    }
}
