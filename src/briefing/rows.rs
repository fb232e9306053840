//! A handoff's rows, as a briefing shows them.

use super::budget::Budget;
use super::page::{Entry, Page, WHOLE};
use super::rank::Rank;
use super::timeline::{self, BriefedSession, Era, Item};
use super::{cut, messages, quote};
use crate::document::evidence::Freshness;
use crate::document::remark::{IN_REPLY, Remark, SAME_WORDS};
use crate::document::{Handoff, Proof, Row, Section};
use crate::record::{Kind, Spoken};
use crate::text::BRIEFING;
use crate::text::{minute, tail};

const RULES_HEADING: &str =
    "### Rules (standing; where a row and its quote differ, the quote holds)";
const SINCE_HEADING: &str = "### What the user has said since, to the main agent (not your task; it overrides a rule that it contradicts)";

/// Adds the rules, which are oldest first. Every rule gets room with its own sentences before any gets the
/// words around them.
pub fn add_rules(page: &mut Page, rules: &[Row]) {
    page.part(RULES_HEADING, "RULE");
    for (at, rule) in rules.iter().enumerate() {
        // Rules that point to this one's words must not get room without it.
        let newest = rules.iter().rposition(|other| other.has_same_words(rule));
        let age = rules.len() - 1 - newest.unwrap_or(0).max(at);
        let whole = row_below(rule, &rules[..at]);
        let short = Some(short_row(rule)).filter(|short| short.len() < whole.len());
        let entry = Entry::either(short.unwrap_or_else(|| whole.clone()), whole);
        let entry = entry.claim(Rank::Rules, age, &[0]);
        page.push(entry.claim(Rank::Quotes, age, &[WHOLE]));
    }
}

/// A row with only its own sentences of its quote.
pub fn short_row(row: &Row) -> String {
    row_text(&row.narrowed(), Freshness::Unknown, false)
}

/// A row in a list. One message often sets several rules, so of a quote that stands `above` it gets only its
/// own sentences, or a pointer where those are all of it.
pub fn row_below(row: &Row, above: &[Row]) -> String {
    let twin = above.iter().find(|other| row.has_same_words(other));
    match twin.and_then(|twin| twin.stamp.id.as_ref()) {
        None => row_text(row, Freshness::Unknown, false),
        Some(_) if row.narrowed() != *row => short_row(row),
        Some(id) => format!(
            "{}\n  {SAME_WORDS} [{}]",
            row_head(row),
            quote::line(id, 12)
        ),
    }
}

/// All that a subagent is told: the handoff's rules, if it has any, and the user's words since the save.
pub fn rules_for_subagent(
    handoff: &Handoff,
    sessions: &[BriefedSession],
    budget: Budget,
) -> Option<String> {
    let rules = handoff.body.rows(Section::Rules);
    if rules.is_empty() {
        return None;
    }
    let mut page = Page::default();
    add_rules(&mut page, rules);
    page.part(SINCE_HEADING, "message");
    let stretches = timeline::stretches(sessions, Some(&handoff.meta));
    let since = stretches.iter().filter(|stretch| stretch.era == Era::Since);
    let items: Vec<&Item> = since.flat_map(|stretch| &stretch.items).collect();
    for (age, item) in (0..items.len()).rev().zip(items) {
        if let Item::Spoken(Spoken::User(said)) = *item
            && !matches!(said.kind, Kind::Plan | Kind::Shell)
        {
            let write = move |chars| messages::short(said, chars);
            let entry = Entry::new(cut::length(&said.text), write);
            // Any of them may take a rule back, so each gets its start before any gets more.
            page.push(entry.claim_since_save(age, &[80, 240, 600, WHOLE]));
        }
    }
    let opening = format!(
        "{}\nThe user set these rules for the work that your task is part of, as of its last handoff. They are background, not a task.",
        BRIEFING.0
    );
    let command = format!("handoff show {}", sessions.last()?.id);
    Some(page.render(&opening, BRIEFING.1, &command, budget))
}

/// A row with what `save` found out about it. Without `output`, Evidence leaves out its run's output.
pub fn row_text(row: &Row, since_save: Freshness, output: bool) -> String {
    let stamp = &row.stamp;
    let mut text = row_head(row);
    if row.quote.is_none() && stamp.proof == Some(Proof::Unchecked) {
        text += " (unchecked)";
    }
    for remark in row.remarks() {
        text += &remark_line(&remark);
    }
    if let Some(run) = &stamp.run {
        let time = run
            .time
            .map(|time| format!(" at {}", minute(time)))
            .unwrap_or_default();
        let freshness = match run.freshness_text(since_save) {
            // Anyone can write "fresh" into a file.
            Some(text)
                if run.stale
                    || since_save == Freshness::Stale
                    || stamp.proof != Some(Proof::Unchecked) =>
            {
                format!("; {text}")
            }
            _ => String::new(),
        };
        text += &format!(
            "\n  ran {}{time}; exit {}{freshness}",
            quote::code(&run.command, 200),
            run.exit
        );
        if output && !run.output.is_empty() {
            text += &format!(
                "\n  output ended: {}",
                quote::line(&tail(&run.output, 200), 210)
            );
        }
    }
    text
}

fn row_head(row: &Row) -> String {
    let id = row
        .stamp
        .id
        .as_ref()
        .map(|id| format!(" [{}]", quote::line(id, 12)));
    format!("- {}{}", quote::block(&row.text), id.unwrap_or_default())
}

fn remark_line(Remark { label, words }: &Remark) -> String {
    if label == IN_REPLY {
        return format!("\n  {label}: {}", quote::line(words, 410));
    }
    format!("\n  {label}: \"{}\"", quote::block(words))
}
