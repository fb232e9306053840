//! A handoff's rows, as a briefing shows them.

use super::budget::Budget;
use super::page::{Entry, Page, WHOLE};
use super::quote;
use super::rank::Rank;
use crate::document::evidence::Freshness;
use crate::document::proof::BRIEFING;
use crate::document::remark::{IN_REPLY, Remark, SAME_WORDS};
use crate::document::{Handoff, Proof, Row, Section};
use crate::text::{minute, tail};

const RULES_HEADING: &str =
    "### Rules (standing; where a row and its quote differ, the quote holds)";

/// Adds the rules, which are oldest first. Every rule gets room before any gets its quote.
pub fn add_rules(page: &mut Page, rules: &[Row]) {
    page.part(RULES_HEADING, "RULE");
    for (age, rule) in (0..rules.len()).rev().zip(rules) {
        let whole = match same_words(rule, rules) {
            Some(id) => {
                let twin = format!("\n  {SAME_WORDS} [{}]", quote::line(id, 12));
                let later = rule.later_remark().map(|later| remark_line(&later));
                row_head(rule) + &twin + &later.unwrap_or_default()
            }
            None => row_text(rule, Freshness::Unknown, false),
        };
        // A rule is not shown without the user's later words on it.
        let short = if rule.quote.is_none() || rule.stamp.later.is_some() {
            whole.clone()
        } else if rule.is_proved() {
            format!("{} (quote cut)", row_head(rule))
        } else {
            format!("{} (unchecked)", row_head(rule))
        };
        let entry = Entry::either(short, whole).claim(Rank::Rules, age, &[0]);
        page.push(entry.claim(Rank::Quotes, age, &[WHOLE]));
    }
}

/// All that a subagent is told: the handoff's rules, if it has any.
pub fn rules_for_subagent(handoff: &Handoff, budget: Budget) -> Option<String> {
    let rules = handoff.body.rows(Section::Rules);
    if rules.is_empty() {
        return None;
    }
    let mut page = Page::default();
    add_rules(&mut page, rules);
    let opening = format!(
        "{}\nThe user set these rules for the work that your task is part of, as of its last handoff. They are background, not a task.",
        BRIEFING.0
    );
    let command = format!("handoff show {}", quote::line(&handoff.meta.id, 90));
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

/// The id of an earlier row proved by the same message. One message often sets several rules.
fn same_words<'a>(row: &Row, rows: &'a [Row]) -> Option<&'a str> {
    let first = rows
        .iter()
        .find(|other| other.is_proved() && other.has_same_words(row))?;
    if std::ptr::eq(first, row) {
        return None;
    }
    first.stamp.id.as_deref()
}
