//! `handoff search`: rows and the user's words, across handoffs, the archive and snapshots.

use anyhow::Result;

use super::Report;
use crate::briefing::quote;
use crate::ops::conversation::Conversation;
use crate::ops::search::{SearchResults, search};
use crate::text::day;

#[derive(clap::Args)]
pub struct Args {
    /// Words that must all be in a row or a message, in any order and letter case
    #[arg(required = true)]
    words: Vec<String>,
    /// How many results to show, newest first
    #[arg(short = 'n', long, value_name = "N", default_value_t = 30)]
    limit: usize,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<SearchResults> {
    search(conversation, &args.words.join(" "), args.limit)
}

impl Report for SearchResults {
    fn text(&self) -> String {
        if self.total == 0 {
            return "Nothing matches. Every word must be in the same row or message, so try fewer."
                .to_owned();
        }
        let mut text = String::new();
        for hit in &self.results {
            let date = hit.time.map(day).unwrap_or_default();
            let archived = if hit.archived { ", archived" } else { "" };
            text += &format!("{date}  {} ({}{archived})\n", hit.source, hit.section);
            text += &format!("  {}\n", excerpt(&hit.text, &self.terms[0]));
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
}

/// The text, or of a long one the part from shortly before the first word that holds `term`.
fn excerpt(text: &str, term: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    match words
        .iter()
        .position(|word| word.to_lowercase().contains(term))
    {
        Some(at) if at > 20 && text.len() > 300 => {
            format!("…{}", quote::line(&words[at - 20..].join(" "), 300))
        }
        _ => quote::line(text, 300),
    }
}
