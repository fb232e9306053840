//! Reads drafts and stored handoffs, of ours and of other tools.

use serde_json::{Map, Value};

use super::layout::{self, Headings};
use super::stamps::{Stamps, WrittenRemarks};
use super::{
    Body, Dialect, Draft, FORMAT, Handoff, Row, dialect, fields, front_matter, inline_stamp,
    markdown, schema,
};
use crate::text::BRIEFING;

/// Reads any file as a handoff. `name` is its path within the project, which hints at a dialect.
pub fn handoff(text: &str, name: &str) -> Result<Handoff, String> {
    let mut lines = markdown::unwrapped(text);
    let mut front = front_matter::take(&mut lines);
    let Some(version) = front.get("handoff").and_then(number) else {
        // A copy whose original is gone is like any other tool's file, but for its remarks.
        if !text.starts_with(BRIEFING.0) {
            return Ok(dialect::read(&lines, &front, text, name));
        }
        if let Some(end) = lines.iter().rposition(|line| *line == BRIEFING.1) {
            lines.truncate(end);
        }
        let remarks = WrittenRemarks::take(&mut lines);
        let mut handoff = dialect::read(&lines, &front, text, name);
        remarks.apply(&mut handoff.body);
        handoff.body.distrust();
        return Ok(handoff);
    };
    if version > FORMAT {
        return Err(format!(
            "it has format {version} and this release reads up to {FORMAT}; upgrade handoff"
        ));
    }
    let body = if version < 2 {
        format_1(&lines)
    } else {
        format_2(&mut lines, &mut front)
    };
    front.retain(|key, value| key != "handoff" && key != "sum" && !value.is_null());
    let meta = serde_json::from_value(front.into())
        .map_err(|error| format!("its front matter is damaged ({error})"))?;
    Ok(Handoff {
        dialect: Dialect::Native,
        meta,
        body,
    })
}

/// Whether a stored file has lost its end, and not only been edited. Format 1 has no last line to know that
/// by, so there only a missing First or half a stamp shows it.
pub fn is_cut_short(text: &str, handoff: &Handoff) -> bool {
    let mut lines = markdown::unwrapped(text);
    let version = front_matter::take(&mut lines)
        .get("handoff")
        .and_then(number);
    if version >= Some(2) {
        return Stamps::take(&mut lines).is_none();
    }
    let mut rows = handoff.body.sections.values().flatten();
    handoff.body.first().is_none() || rows.any(|row| row.text.contains(inline_stamp::MARK))
}

fn format_1(lines: &[&str]) -> Body {
    let mut body = layout::read(lines, Headings::Native).body;
    for row in body.sections.values_mut().flatten() {
        inline_stamp::read(row);
    }
    body
}

/// Adds to `front` what the closing comment holds of it. Without the comment, the rows and their quotes
/// still open.
fn format_2(lines: &mut [&str], front: &mut Map<String, Value>) -> Body {
    let mut stamps = Stamps::take(lines).unwrap_or_default();
    for (key, value) in std::mem::take(&mut stamps.meta) {
        front.entry(key).or_insert(value);
    }
    let remarks = WrittenRemarks::take(lines);
    let mut body = layout::read(lines, Headings::Native).body;
    remarks.apply(&mut body);
    stamps.apply(&mut body);
    body
}

/// Reads a draft. Whatever stamps it has are discarded.
pub fn draft(text: &str) -> Draft {
    let mut lines = markdown::unwrapped(text);
    let mut front = front_matter::take(&mut lines);
    // A draft may be a stored handoff, or be written after one.
    front.extend(Stamps::take(&mut lines).unwrap_or_default().meta);
    let remarks = WrittenRemarks::take(&mut lines);
    let mut draft = match schema::read(&lines) {
        Some(draft) => draft,
        None => Draft {
            front,
            ..layout::read(&lines, Headings::Native)
        },
    };
    remarks.apply(&mut draft.body);
    for (section, rows) in &mut draft.body.sections {
        if section.is_quoted() {
            *rows = rows.drain(..).flat_map(unnested).collect();
        }
        for row in rows.iter_mut() {
            inline_stamp::discard(*section, row);
        }
        rows.retain(|row| !row.text.is_empty());
    }
    draft.body.sections.retain(|_, rows| !rows.is_empty());
    draft
}

/// A row, and then each item under it that has a quote of its own.
fn unnested(row: Row) -> Vec<Row> {
    let lines: Vec<&str> = row.text.lines().collect();
    let items = markdown::rows(&lines, row.line.saturating_sub(1));
    let has_quote = |item: &Row| fields::split_quote(&item.text).is_some();
    if row.quote.is_some() || items.iter().filter(|item| has_quote(item)).count() < 2 {
        return vec![row];
    }
    let mut rows: Vec<Row> = Vec::new();
    for item in items {
        match rows.last_mut() {
            Some(last) if !has_quote(&item) => last.text += &format!("\n- {}", item.text),
            _ => rows.extend(unnested(item)),
        }
    }
    rows
}

/// An editor that tidies YAML may have put a number in quotes.
fn number(value: &Value) -> Option<u64> {
    match value {
        Value::String(text) => text.parse().ok(),
        _ => value.as_u64(),
    }
}
