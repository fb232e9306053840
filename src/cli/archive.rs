//! `handoff archive`: files a finished thread away.

use anyhow::Result;

use super::{Either, Report};
use crate::app::workspace::Workspace;
use crate::ops::archive::{ArchivedThread, ArchivedThreads, archive, archive_stale};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// Any handoff of the thread, or its name
    #[arg(required_unless_present = "stale")]
    id: Option<String>,
    /// Every thread whose branch was merged or deleted, or that has had no save for 30 days
    #[arg(long, conflicts_with = "id")]
    stale: bool,
}

pub fn run(workspace: &Workspace, args: Args) -> Result<Either<ArchivedThread, ArchivedThreads>> {
    match &args.id {
        Some(id) => archive(workspace, id).map(Either::Left),
        None => Ok(Either::Right(archive_stale(workspace))),
    }
}

impl Report for ArchivedThreads {
    fn text(&self) -> String {
        if self.threads.is_empty() && self.skipped.is_empty() {
            return "No thread looks finished. `handoff archive NAME` files one away.".to_owned();
        }
        let skipped: String = self
            .skipped
            .iter()
            .map(|cause| format!("Left: {cause}\n"))
            .collect();
        self.threads.iter().map(Report::text).collect::<String>() + &skipped
    }

    fn is_flagged(&self) -> bool {
        !self.skipped.is_empty()
    }
}

impl Report for ArchivedThread {
    fn text(&self) -> String {
        if self.handoffs == 0 {
            return format!("Thread {} is already archived.", self.thread);
        }
        let mut text = format!(
            "Archived {} of thread {}. `handoff search` still finds them.\n",
            count(self.handoffs, "handoff"),
            self.thread
        );
        for path in &self.archived {
            text += &format!("  {path}\n");
        }
        text
    }
}
