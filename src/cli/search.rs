//! `handoff search`: handoffs, and all that was said and printed in this project's sessions.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::Report;
use crate::app::workspace::Workspace;
use crate::briefing::quote;
use crate::ops::search::{Hit, Scope, SearchResults, search};
use crate::text::day;

#[derive(clap::Args)]
pub struct Args {
    /// Words that must all be in one message, output or line of a handoff. Order, case and accents do not matter
    #[arg(required = true)]
    words: Vec<String>,
    /// How many results to show, best and newest first
    #[arg(short = 'n', long, value_name = "N", default_value_t = 30)]
    limit: usize,
    /// Only from this date (2026-03-01), or from the last so many hours, days or weeks (12h, 7d, 2w)
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<Timestamp>,
    /// Only your own words
    #[arg(long)]
    mine: bool,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<SearchResults> {
    let scope = Scope {
        since: args.since,
        is_mine: args.mine,
    };
    search(workspace, &args.words.join(" "), scope, args.limit)
}

/// A date is in UTC, as the results' dates are.
fn moment(text: &str) -> Result<Timestamp, String> {
    let text = text.to_lowercase();
    let ago = |(unit, hours): (char, i64)| {
        let number: u32 = text.strip_suffix(unit)?.trim().parse().ok()?;
        Timestamp::now()
            .checked_sub(SignedDuration::from_hours(i64::from(number) * hours))
            .ok()
    };
    let date = || format!("{text}T00:00:00Z").parse().ok();
    let found = [('h', 1), ('d', 24), ('w', 7 * 24)]
        .into_iter()
        .find_map(ago)
        .or_else(date);
    found.ok_or_else(|| {
        "write a date such as 2026-03-01, or an age such as 12h, 7d or 2w".to_owned()
    })
}

impl Report for SearchResults {
    fn text(&self) -> String {
        let mut text = match (self.total, self.nearest.len()) {
            (0, 0) => "Nothing matches, even in part. Try other words.",
            (0, _) => "Nothing has all of those words. The nearest, which match only in part:\n",
            _ => "",
        }
        .to_owned();
        for Hit { place, excerpt, .. } in self.results.iter().chain(&self.nearest) {
            let date = place.time.map(day).unwrap_or_default();
            let archived = if place.archived { ", archived" } else { "" };
            text += &format!(
                "{date}  \"{}\"{archived}, {}: {}\n",
                quote::line(&place.topic, 50),
                place.section,
                place.command
            );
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
