//! `handoff list`: threads as chains.

use anyhow::Result;

use super::Report;
use crate::briefing::quote;
use crate::ops::conversation::Conversation;
use crate::ops::list::{Archive, ListedHandoff, Listing, list};
use crate::text::ago;

#[derive(clap::Args)]
pub struct Args {
    /// Include archived threads
    #[arg(short, long)]
    all: bool,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<Listing> {
    let archive = if args.all {
        Archive::Include
    } else {
        Archive::LeaveOut
    };
    Ok(list(conversation, archive))
}

impl Report for Listing {
    fn text(&self) -> String {
        if self.threads.is_empty() {
            let skill = self.host.skill("handoff");
            return format!("No handoffs in this project. {skill} or `handoff sleep` saves one.");
        }
        let mut text = String::new();
        for thread in &self.threads {
            text += &quote::line(&thread.thread, 80);
            if thread.fork {
                let ends = thread
                    .handoffs
                    .iter()
                    .filter(|handoff| handoff.summary.live);
                text += &format!(" (fork: {} live ends)", ends.count());
            }
            text.push('\n');
            let mut previous = None;
            for handoff in &thread.handoffs {
                text += &handoff_text(self, handoff, previous);
                previous = Some(&handoff.summary.id);
            }
        }
        text
    }

    fn has_headings(&self) -> bool {
        true
    }

    fn warnings(&self) -> Vec<String> {
        let skipped = self.skipped.iter();
        skipped.map(|cause| format!("skipped: {cause}")).collect()
    }
}

/// `previous` is the id of the handoff on the lines above.
fn handoff_text(listing: &Listing, handoff: &ListedHandoff, previous: Option<&String>) -> String {
    let summary = &handoff.summary;
    let mut facts = Vec::new();
    facts.extend(summary.time.map(|time| ago(time, listing.now)));
    facts.push(summary.standing.label().to_owned());
    if let (Some(parent), Some(previous)) = (&summary.supersedes, previous)
        && parent != previous
    {
        facts.push(format!("after {parent}"));
    }
    facts.extend(summary.context.clone());
    facts.extend_from_slice(&handoff.differences);
    let facts: Vec<String> = facts.iter().map(|fact| quote::line(fact, 100)).collect();
    format!(
        "  {:>2}. {}\n      {}  {}\n",
        summary.seq,
        quote::line(&summary.objective, 100),
        summary.id,
        facts.join(", ")
    )
}
