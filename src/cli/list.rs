//! `handoff list`: threads as chains.

use anyhow::Result;
use jiff::Timestamp;

use super::Report;
use crate::app::threads::HandoffSummary;
use crate::app::workspace::Workspace;
use crate::briefing::quote;
use crate::ops::list::{Archive, ListedThread, Listing, list};
use crate::text::ago;

#[derive(clap::Args)]
pub struct Args {
    /// Include archived threads
    #[arg(short, long)]
    all: bool,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Listing> {
    let archive = if args.all {
        Archive::Include
    } else {
        Archive::LeaveOut
    };
    Ok(list(workspace, archive))
}

impl Report for Listing {
    fn text(&self) -> String {
        if self.threads.is_empty() {
            let skill = self.host.skill("handoff");
            return format!("No handoffs in this project. {skill} or `handoff sleep` saves one.");
        }
        let threads = self
            .threads
            .iter()
            .map(|thread| thread_text(thread, self.now));
        threads.collect::<Vec<_>>().join("\n")
    }

    fn has_headings(&self) -> bool {
        true
    }

    fn warnings(&self) -> Vec<String> {
        let skipped = self.skipped.iter();
        skipped.map(|cause| format!("skipped: {cause}")).collect()
    }
}

/// A heading, then a line for each handoff.
fn thread_text(thread: &ListedThread, now: Timestamp) -> String {
    let mut text = quote::line(&thread.thread, 80);
    if thread.fork {
        let ends = thread.handoffs.iter().filter(|handoff| handoff.live);
        text += &format!(" (split in {})", ends.count());
    }
    if !thread.whereabouts.is_empty() {
        text += &format!("  ({})", quote::line(&thread.whereabouts.join(", "), 300));
    }
    text.push('\n');
    let titles = titles(&thread.handoffs);
    let width = titles
        .iter()
        .map(|title| title.chars().count())
        .max()
        .unwrap_or(0);
    let mut previous: Option<&HandoffSummary> = None;
    for (handoff, title) in thread.handoffs.iter().zip(&titles) {
        let mut facts = Vec::from_iter(handoff.time.map(|time| ago(time, now)));
        facts.push(handoff.standing.label().to_owned());
        if let Some(previous) = previous
            && handoff.supersedes.as_ref() != Some(&previous.id)
            && let Some(parent) = thread
                .handoffs
                .iter()
                .find(|other| Some(&other.id) == handoff.supersedes.as_ref())
        {
            facts.push(format!("after {}", parent.seq));
        }
        facts.extend(handoff.context.as_ref().map(|label| quote::line(label, 80)));
        text += &format!(
            "  {:>2}. {:width$}  {:34}  {}\n",
            handoff.seq,
            title,
            facts.join(", "),
            handoff.id
        );
        previous = Some(handoff);
    }
    text
}

/// A thread often keeps one objective throughout, and then the first step is what tells its handoffs apart.
fn titles(handoffs: &[HandoffSummary]) -> Vec<String> {
    let mut titles = Vec::new();
    let mut objective = None;
    for handoff in handoffs {
        titles.push(match &handoff.first {
            Some(first) if objective == Some(&handoff.objective) => {
                format!("  First: {}", quote::line(first, 45))
            }
            _ => quote::line(&handoff.objective, 54),
        });
        objective = Some(&handoff.objective);
    }
    titles
}
