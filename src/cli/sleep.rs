//! `handoff sleep`: a handoff in one line.

use anyhow::Result;

use super::SaveFlags;
use crate::app::saving::{SaveOptions, SaveOutcome, SavedHandoff};
use crate::app::workspace::Workspace;
use crate::ops::sleep::{SleepNote, sleep};

#[derive(clap::Args)]
#[command(
    after_help = "Each list is comma-separated or repeated. Commas in backticks, quotes, brackets or numbers, and `\\,`, do not split.\n\n\
    Example:\n  handoff sleep \"Limiter half done\" -n \"fix test_burst, update the docs\" -b \"staging is down\" -f tired"
)]
pub struct Args {
    /// What you were working on
    summary: String,
    /// What comes next; the first is the first action
    #[arg(short, long, value_name = "LIST")]
    next: Vec<String>,
    /// What is in the way
    #[arg(short, long, value_name = "LIST")]
    blocked: Vec<String>,
    /// What you decided
    #[arg(short, long, value_name = "LIST")]
    decisions: Vec<String>,
    /// What is still open
    #[arg(short, long, value_name = "LIST")]
    questions: Vec<String>,
    /// How it feels, in a word or two
    #[arg(short, long)]
    feeling: Option<String>,
    #[command(flatten)]
    flags: SaveFlags,
}

pub fn run(workspace: &Workspace, args: Args) -> Result<SaveOutcome<SavedHandoff>> {
    let note = SleepNote {
        summary: args.summary,
        next: args.next,
        blocked: args.blocked,
        decisions: args.decisions,
        questions: args.questions,
    };
    let options = SaveOptions {
        feeling: args.feeling,
        ..args.flags.options()
    };
    sleep(workspace, &note, &options)
}
