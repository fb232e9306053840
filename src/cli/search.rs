//! `handoff search`: handoffs, and all that was said and printed in this project's sessions.

use anyhow::Result;

use super::Report;
use crate::app::workspace::Workspace;
use crate::briefing::quote;
use crate::ops::search::{Hit, SearchResults, search};
use crate::text::day;

#[derive(clap::Args)]
pub struct Args {
    /// Words that must all be in one row, message or output, in any order and letter case
    #[arg(required = true)]
    words: Vec<String>,
    /// How many results to show, best and newest first
    #[arg(short = 'n', long, value_name = "N", default_value_t = 30)]
    limit: usize,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<SearchResults> {
    search(workspace, &args.words.join(" "), args.limit)
}

impl Report for SearchResults {
    fn text(&self) -> String {
        if self.total == 0 {
            return "Nothing matches. Every word must be in the same row, message or output, so try \
                    fewer.".to_owned();
        }
        let mut text = String::new();
        for Hit { place, excerpt, .. } in &self.results {
            let date = place.time.map(day).unwrap_or_default();
            let archived = if place.archived { ", archived" } else { "" };
            text += &format!("{date}  {}{archived}: {}\n", place.section, place.command);
            text += &format!("  {}\n", quote::line(excerpt, usize::MAX));
        }
        let more = self.total - self.results.len();
        if more > 0 {
            text += &format!("{more} more; -n {} shows all.", self.total);
        }
        text
    }

    fn has_headings(&self) -> bool {
        true
    }

    fn is_flagged(&self) -> bool {
        self.total == 0
    }

    fn warnings(&self) -> Vec<String> {
        let skipped = self.skipped.iter();
        skipped.map(|cause| format!("skipped: {cause}")).collect()
    }
}
