//! Writes a handoff as it is stored, in format 2. `parse::handoff` reads back exactly what went in.

use serde_json::Value;

use super::layout::NOTES_MARK;
use super::stamps::{self, RowStamp, Stamps};
use super::{Body, FORMAT, Handoff, Row, Section, front_matter, remark};
use crate::text::{clip, hash};

/// The fields of `Meta` that a person wants to see, and that keep a thread together without the stamps.
const FRONT_KEYS: [&str; 9] = [
    "id",
    "thread",
    "seq",
    "supersedes",
    "time",
    "author",
    "branch",
    "context",
    "feeling",
];

pub fn handoff(handoff: &Handoff) -> String {
    let mut text = format!("---\nhandoff: {FORMAT}\n");
    let mut stamps = Stamps {
        withdrawals: handoff.body.withdrawals.clone(),
        ..Stamps::default()
    };
    if let Ok(Value::Object(meta)) = serde_json::to_value(&handoff.meta) {
        for (key, value) in meta {
            if FRONT_KEYS.contains(&key.as_str()) {
                text += &front_matter::line(&key, &value);
            } else if !value.is_null() && value != Value::Array(Vec::new()) {
                stamps.meta.insert(key, value);
            }
        }
    }
    for (section, row, twin) in rows_with_twins(&handoff.body) {
        stamps.rows.extend(RowStamp::of(section, row, twin));
    }
    text += &format!("---\n\n{}\n{}", body(&handoff.body), stamps.write());
    let closing = format!("{}\n", stamps::CLOSING);
    let sum = hash(format!("{text}{closing}"));
    format!("{text}sum: \"{sum}\"\n{closing}")
}

/// Whether a stored handoff is still as `save` wrote it. This detects edits, and not forgeries.
pub fn is_intact(text: &str) -> bool {
    const SUM: &str = "\nsum: \"";
    // Format 1 has its sum at the top and format 2 at the end. The notes between can hold anything.
    let places = [text.split_once(SUM), text.rsplit_once(SUM)];
    places.into_iter().flatten().any(|(before, rest)| {
        rest.split_once("\"\n")
            .is_some_and(|(sum, after)| hash(format!("{before}\n{after}")) == sum)
    })
}

/// A stored handoff's text without the stamps at its end, which only code reads.
pub fn without_stamps(text: &str) -> &str {
    text.rfind(stamps::OPENING)
        .map_or(text, |at| text[..at].trim_end())
}

pub fn body(body: &Body) -> String {
    let mut text = format!("# {}\n", body.objective);
    if !body.why.is_empty() {
        text += &format!("\n> {}\n", body.why);
    }
    text += &sections(body, |_| "");
    if !body.notes.is_empty() {
        text += &format!("\n{NOTES_MARK}\n\n{}\n", body.notes);
    }
    text
}

/// Every section with its rows. `gloss` gives what to add to a heading.
pub fn sections(body: &Body, gloss: fn(Section) -> &'static str) -> String {
    let mut text = String::new();
    let mut current = None;
    for (section, row, twin) in rows_with_twins(body) {
        if current != Some(section) {
            current = Some(section);
            text += &format!("\n## {}{}\n", section.name(), gloss(section));
        }
        text += &row_lines(row, twin);
    }
    text
}

/// Each row, with the first row above it that has the same words, if that has an id to be known by.
fn rows_with_twins(body: &Body) -> Vec<(Section, &Row, Option<&Row>)> {
    let mut all = Vec::new();
    let mut quoting: Vec<&Row> = Vec::new();
    for (section, rows) in &body.sections {
        for row in rows {
            let twin = quoting
                .iter()
                .find(|other| row.has_same_words(other))
                .copied();
            if twin.is_none() && row.quote.is_some() && row.stamp.id.is_some() {
                quoting.push(row);
            }
            all.push((*section, row, twin));
        }
    }
    all
}

fn row_lines(row: &Row, twin: Option<&Row>) -> String {
    let mut text = format!("- {}\n", stamps::escape(&row.text).replace('\n', "\n  "));
    let remarks = match twin {
        Some(twin) => {
            let other = format!("\"{}\"", clip(&twin.text, 50));
            text += &stamps::write_note(remark::SAME_WORDS, &other);
            Vec::new()
        }
        None => row.remarks(),
    };
    for remark in &remarks {
        text += &stamps::write_remark(remark);
    }
    if let Some(run) = &row.stamp.run {
        let command = clip(&run.command.replace('`', "'"), 100);
        let mut outcome = format!("`{command}`: exit {}", run.exit);
        if run.stale {
            outcome += ", but files changed before the save";
        } else if run.doubt.is_some() {
            outcome += ", and files may have changed before the save";
        }
        text += &stamps::write_note(stamps::RAN, &outcome);
    }
    text
}
