//! Writes a handoff as it is stored. `parse::handoff` reads back exactly what went in.

use serde_json::Value;

use super::inline_stamp::MARK as STAMP_MARK;
use super::layout::NOTES_MARK;
use super::{Body, FORMAT, Handoff, Row, Stamp, front_matter};
use crate::text::hash;

pub fn handoff(handoff: &Handoff) -> String {
    let mut front = format!("---\nhandoff: {FORMAT}\n");
    if let Ok(Value::Object(meta)) = serde_json::to_value(&handoff.meta) {
        front.extend(
            meta.iter()
                .map(|(key, value)| front_matter::line(key, value)),
        );
    }
    let rest = format!("---\n\n{}", body(&handoff.body));
    format!("{front}sum: \"{}\"\n{rest}", hash(format!("{front}{rest}")))
}

/// Whether a stored handoff is still as `save` wrote it. This detects edits, and not forgeries.
pub fn is_intact(text: &str) -> bool {
    let parts = text
        .split_once("\nsum: \"")
        .and_then(|(front, rest)| Some((front, rest.split_once("\"\n")?)));
    parts.is_some_and(|(front, (sum, rest))| hash(format!("{front}\n{rest}")) == sum)
}

pub fn body(body: &Body) -> String {
    let mut text = format!("# {}\n", body.objective);
    if !body.why.is_empty() {
        text += &format!("\n> {}\n", body.why);
    }
    for (section, rows) in &body.sections {
        text += &format!("\n## {}\n", section.name());
        text.extend(rows.iter().map(row));
    }
    if !body.notes.is_empty() {
        text += &format!("\n{NOTES_MARK}\n\n{}\n", body.notes);
    }
    text
}

fn row(row: &Row) -> String {
    let mut fields = Vec::new();
    fields.extend(
        row.quote
            .as_deref()
            .map(|quote| format!("| {}", Value::from(quote))),
    );
    if row.stamp != Stamp::default() {
        fields
            .extend(serde_json::to_string(&row.stamp).map(|stamp| format!("{STAMP_MARK}{stamp}")));
    }
    // After a list or a code block, the fields need a line of their own.
    let gap = match (fields.is_empty(), row.text.contains('\n')) {
        (true, _) => "",
        (false, true) => "\n",
        (false, false) => " ",
    };
    format!(
        "- {}\n",
        format!("{}{gap}{}", row.text, fields.join(" ")).replace('\n', "\n  ")
    )
}
