//! `handoff search`: rows and the user's words, across handoffs, the archive and snapshots.

use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::Untyped;
use crate::briefing::quote;
use crate::document::Proof;
use crate::ops::conversation::Conversation;
use crate::record::{Kind, ReceiptKind, Record};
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

#[derive(Serialize)]
struct Hit {
    time: Option<Timestamp>,
    source: String,
    section: String,
    text: String,
    archived: bool,
}

struct Search {
    terms: Vec<String>,
    hits: Vec<Hit>,
    /// A carried row or a message stands in many files, and is reported from the latest.
    seen: HashSet<(String, String)>,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<Untyped> {
    let workspace = conversation.workspace;
    let terms: Vec<String> = args
        .words
        .iter()
        .flat_map(|words| words.split_whitespace())
        .map(str::to_lowercase)
        .collect();
    anyhow::ensure!(
        !terms.is_empty(),
        "there is nothing to search for; give at least one word"
    );
    let mut search = Search {
        terms,
        hits: Vec::new(),
        seen: HashSet::new(),
    };
    for entry in &workspace.store.everything().entries {
        let (body, is_own) = (
            &entry.handoff.body,
            conversation.vouches(&entry.hash, ReceiptKind::Saved),
        );
        let mut offer = |section: &str, text: &str| {
            search.offer(
                entry.handoff.meta.time,
                entry.id(),
                section,
                text,
                entry.archived,
            )
        };
        offer(
            "Objective",
            format!("{} {}", body.objective, body.why).trim_end(),
        );
        for (section, row) in body
            .sections
            .iter()
            .flat_map(|(section, rows)| rows.iter().map(move |row| (section, row)))
        {
            let unchecked =
                row.stamp.proof == Some(Proof::Unchecked) || (section.is_quoted() && !is_own);
            let text = row.quote.as_ref().map_or_else(
                || row.text.clone(),
                |words| format!("{} | \"{words}\"", row.text),
            );
            offer(
                &format!(
                    "{}{}",
                    section.name(),
                    if unchecked { ", unchecked" } else { "" }
                ),
                &text,
            );
        }
        body.notes.lines().for_each(|line| offer("Notes", line));
        is_own
            .then(|| workspace.store.record(entry))
            .flatten()
            .iter()
            .for_each(|record| search.words(record, entry.id(), entry.archived));
    }
    for session in conversation.workspace.sessions() {
        workspace
            .state
            .snapshot(&session.id)
            .iter()
            .for_each(|snapshot| {
                search.words(&snapshot.record, &format!("session {}", session.id), false)
            });
    }
    let Search {
        mut hits, terms, ..
    } = search;
    hits.sort_by_key(|hit| std::cmp::Reverse(hit.time));
    let total = hits.len();
    hits.truncate(args.limit);
    let line = |hit: &Hit| {
        let archived = if hit.archived { ", archived" } else { "" };
        format!(
            "{}  {} ({}{archived})\n  {}",
            hit.time.map(day).unwrap_or_default(),
            hit.source,
            hit.section,
            excerpt(&hit.text, &terms[0])
        )
    };
    let mut lines: Vec<String> = hits.iter().map(line).collect();
    lines.extend((total == 0).then(|| {
        "Nothing matches. Every word must be in the same row or message, so try fewer.".to_owned()
    }));
    lines.extend(
        (total > hits.len()).then(|| format!("{} more; -n {total} shows all.", total - hits.len())),
    );
    Ok(
        Untyped::lines(&lines, json!({ "total": total, "results": hits }))
            .flag(total == 0)
            .outlined(),
    )
}

impl Search {
    fn offer(
        &mut self,
        time: Option<Timestamp>,
        source: &str,
        section: &str,
        text: &str,
        archived: bool,
    ) {
        let lower = text.to_lowercase();
        if self.terms.iter().all(|term| lower.contains(term))
            && self.seen.insert((section.to_owned(), lower))
        {
            self.hits.push(Hit {
                time,
                source: source.to_owned(),
                section: section.to_owned(),
                text: text.to_owned(),
                archived,
            });
        }
    }

    fn words(&mut self, record: &Record, source: &str, archived: bool) {
        for said in record.user_messages() {
            let section = match said.kind {
                Kind::Plan => "a plan that the user approved",
                Kind::Answer => "the user's answer",
                _ if said.typed.is_some() => "the user's words, with a paste",
                _ => "the user's words",
            };
            self.offer(said.at, source, section, &said.text, archived);
        }
    }
}

/// The text, or of a long one the part from shortly before the first line that holds `term`.
fn excerpt(text: &str, term: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let from = words
        .iter()
        .position(|word| word.to_lowercase().contains(term))
        .filter(|_| text.len() > 300)
        .map_or(0, |at| at.saturating_sub(20));
    format!(
        "{}{}",
        if from > 0 { "…" } else { "" },
        quote::line(&words[from..].join(" "), 300)
    )
}
