//! `handoff save`: checks a draft, stamps it and stores it.

use std::path::PathBuf;

use anyhow::Result;

use super::{
    Either, Report, SaveFlags, findings_text, given_text, onward_text, read_draft, receipt_lines,
};
use crate::app::saving::{SaveOptions, SaveOutcome, SavedHandoff};
use crate::app::workspace::Workspace;
use crate::ops::save::{self, SavedPlan};
use crate::text::count;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  handoff save <<'END'\n  # Add rate limiting\n  ## First\n  - Fix test_burst\n  END"
)]
pub struct Args {
    /// The draft [default: stdin]
    file: Option<PathBuf>,
    /// The draft itself, in place of a file
    #[arg(long, conflicts_with = "file", allow_hyphen_values = true)]
    text: Option<String>,
    /// Attach a plan to the handoff just saved
    #[arg(long)]
    plan: bool,
    /// Go on in a fresh context, from this handoff, when this turn ends
    #[arg(long)]
    swap: bool,
    /// How the work feels, in a word or two
    #[arg(long)]
    feeling: Option<String>,
    #[command(flatten)]
    flags: SaveFlags,
}

pub type SaveReport = Either<SaveOutcome<SavedPlan>, SaveOutcome<SavedHandoff>>;

pub fn run(workspace: &Workspace, args: Args) -> Result<SaveReport> {
    let given = match &args.text {
        Some(text) => given_text("<text>".to_owned(), text.as_bytes())?,
        None => read_draft(workspace, args.file.as_deref())?,
    };
    let options = SaveOptions {
        feeling: args.feeling,
        swap: args.swap,
        ..args.flags.options()
    };
    if args.plan {
        save::attach_plan(workspace, &given, &options).map(Either::Left)
    } else {
        save::save(workspace, &given, &options).map(Either::Right)
    }
}

impl Report for SaveOutcome<SavedPlan> {
    fn text(&self) -> String {
        match self {
            SaveOutcome::Stored(saved) => plan_text(saved),
            SaveOutcome::Refused(findings) => {
                findings_text(findings)
                    + "The plan was not saved. Fix these and save it again; \
                       `handoff draft --plan` prints the template."
            }
        }
    }

    fn is_flagged(&self) -> bool {
        matches!(self, SaveOutcome::Refused(_))
    }
}

fn plan_text(saved: &SavedPlan) -> String {
    let tasks = save::task_list(&saved.tasks);
    let tracker = match &saved.tracker_failure {
        Some(error) => format!(
            "{tasks}Note: creating beads stopped ({error}); create the remaining tasks by hand.\n"
        ),
        None if tasks.is_empty() => {
            "No tracker tasks were created, as this project does not use the beads tracker.\n"
                .to_owned()
        }
        None => format!("Created these beads, with their dependencies:\n{tasks}"),
    };
    let notes: String = saved
        .notes
        .iter()
        .map(|note| format!("Note: {note}\n"))
        .collect();
    format!(
        "{}Saved a plan of {} as {}.\n{tracker}{notes}{}",
        receipt_lines([&saved.receipt]),
        count(saved.phases, "phase"),
        saved.short_path,
        onward_text(&saved.onward)
    )
}
