//! Reads drafts and stored handoffs, of ours and of other tools.

use serde_json::Value;

pub use super::layout::Draft;
use super::layout::{self, Headings};
use super::{
    Dialect, FORMAT, Handoff, Section, dialect, front_matter, inline_stamp, markdown, schema,
};

/// Reads any file as a handoff. `name` is its path within the project, which hints at a dialect.
pub fn handoff(text: &str, name: &str) -> Result<Handoff, String> {
    let mut lines = markdown::unwrapped(text);
    let mut front = front_matter::take(&mut lines);
    let Some(version) = front.get("handoff").and_then(number) else {
        return Ok(dialect::read(&lines, &front, text, name));
    };
    if version > FORMAT {
        return Err(format!(
            "it has format {version} and this release reads up to {FORMAT}; upgrade handoff"
        ));
    }
    front.retain(|key, value| key != "handoff" && key != "sum" && !value.is_null());
    let meta = serde_json::from_value(front.into())
        .map_err(|error| format!("its front matter is damaged ({error})"))?;
    let mut body = layout::read(&lines, Headings::Native).body;
    for row in body.sections.values_mut().flatten() {
        inline_stamp::read(row);
    }
    Ok(Handoff {
        dialect: Dialect::Native,
        meta,
        body,
    })
}

/// Reads a draft. Whatever stamps it has are discarded.
pub fn draft(text: &str) -> Draft {
    let mut lines = markdown::unwrapped(text);
    let front = front_matter::take(&mut lines);
    let mut draft = match schema::read(&lines) {
        Some(draft) => draft,
        None => Draft {
            front,
            ..layout::read(&lines, Headings::Native)
        },
    };
    draft.body.take(Section::SinceParent);
    for (section, rows) in &mut draft.body.sections {
        for row in rows.iter_mut() {
            inline_stamp::discard(*section, row);
        }
        rows.retain(|row| !row.text.is_empty());
    }
    draft.body.sections.retain(|_, rows| !rows.is_empty());
    draft
}

/// An editor that tidies YAML may have put a number in quotes.
fn number(value: &Value) -> Option<u64> {
    match value {
        Value::String(text) => text.parse().ok(),
        _ => value.as_u64(),
    }
}
