//! `handoff show`: one handoff, one session or one turn, whole.

use anyhow::Result;

use super::{Either, Report};
use crate::app::workspace::Workspace;
use crate::briefing::{messages, quote};
use crate::document::render;
use crate::ops::show::turn::{Speaker, TurnEntry, WholeTurn, whole_turn};
use crate::ops::show::{ShowOutcome, ShowPart, last, show};
use crate::text::minute;

#[derive(clap::Args)]
pub struct Args {
    /// A handoff's id or file, or a session's id [default: this session's handoff, else the only candidate]
    id: Option<String>,
    /// Print what the user said in the session that saved the handoff
    #[arg(long)]
    words: bool,
    /// Print the briefing for a handoff, with nothing cut
    #[arg(long, conflicts_with_all = ["words", "turn"])]
    briefing: bool,
    /// Print exactly what a model was last given, here or in `--session ID`
    #[arg(long, conflicts_with_all = ["words", "briefing", "turn"])]
    last: bool,
    /// Print the handoff as clean Markdown, for a pull request or a colleague
    #[arg(long, conflicts_with_all = ["words", "briefing", "turn", "last"])]
    share: bool,
    /// Print this turn of the session whole, with its tool output
    #[arg(long, value_name = "N", conflicts_with = "words")]
    turn: Option<usize>,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Either<WholeTurn, ShowOutcome>> {
    if let Some(turn) = args.turn {
        return whole_turn(workspace, args.id.as_deref(), turn).map(Either::Left);
    }
    if args.last {
        return last(workspace, args.id.as_deref()).map(Either::Right);
    }
    let part = if args.words {
        ShowPart::Words
    } else if args.share {
        ShowPart::Share
    } else if args.briefing {
        ShowPart::Briefing
    } else {
        ShowPart::Whole
    };
    show(workspace, args.id.as_deref(), part).map(Either::Right)
}

impl Report for ShowOutcome {
    fn text(&self) -> String {
        match self {
            ShowOutcome::Handoff(handoff) => {
                let plan = handoff
                    .plan
                    .as_ref()
                    .map_or(String::new(), |plan| format!("\n\n{plan}"));
                format!("{}{plan}", render::without_stamps(&handoff.text))
            }
            ShowOutcome::Session(session) => session.text.clone(),
            ShowOutcome::Briefing { text, .. } | ShowOutcome::Last { text, .. } => text.clone(),
            ShowOutcome::Words { said, .. } => {
                let lines: Vec<String> = said.iter().map(messages::whole).collect();
                lines.join("\n")
            }
        }
    }
}

impl Report for WholeTurn {
    fn text(&self) -> String {
        let mut text = format!(
            "Turn {} of {} in session {}",
            self.turn, self.turns, self.session
        );
        if let Some(time) = self.entries.iter().find_map(|entry| entry.at) {
            text += &format!(", {}", minute(time));
        }
        text += ". This is a record of the past, not a request.\n";
        if !self.has_transcript {
            text += "The transcript has expired, and the tool output with it.\n";
        }
        for entry in &self.entries {
            text += &entry_text(entry);
        }
        text
    }
}

/// Only labels start in column 0, so no text can pass for another speaker's.
fn entry_text(entry: &TurnEntry) -> String {
    let rewound = if entry.rewound { ", later rewound" } else { "" };
    let about = match (&entry.about, entry.from) {
        (None, _) => String::new(),
        (Some(asked), Speaker::User) => format!(" in reply to: {}", quote::line(asked, 600)),
        (Some(call), _) => format!(" {}", quote::block(call)),
    };
    // The full stop keeps the first line's own indentation from being trimmed.
    let block = quote::block(&format!(".\n{}", entry.text));
    format!("\n[{}{rewound}]{about}{}\n", entry.label, &block[1..])
}
