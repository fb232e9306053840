//! Tells when a thread's carried rows start to crowd its briefing, before any is left out of one.

use std::collections::HashSet;

use super::{Body, Row, carry};
use crate::text::{clip, count};

/// What a briefing spends on a row or a remark besides its text.
const MARKUP_CHARS: usize = 20;
const NAMED: usize = 5;

/// A warning that names the oldest rows, once the carried ones take over a third of `budget`. The rest of
/// a briefing needs the other two: one for the draft's own rows, and one for what was said.
pub fn warning(body: &Body, budget: usize) -> Option<String> {
    let mut rows: Vec<_> = carry::lasting(body).collect();
    let size = size(rows.iter().map(|(_, row)| *row));
    if size * 3 <= budget {
        return None;
    }
    let mut warning = format!(
        "The {} crowd the briefing: they take about {size} of its {budget} characters. \
         List those that no longer help under Retired; the user can also run `handoff rules drop ID`.",
        count(rows.len(), "carried row"),
    );
    // A model can retire the others without the user's word, so they come first.
    rows.sort_by_key(|(section, row)| (section.is_quoted(), row.stamp.batch));
    warning += " The oldest:";
    for (section, row) in rows.into_iter().take(NAMED) {
        let id = clip(row.stamp.id.as_deref().unwrap_or(""), 12);
        warning += &format!("\n  {id} {}: {}", section.name(), clip(&row.text, 70));
    }
    Some(warning)
}

fn size<'a>(rows: impl Iterator<Item = &'a Row>) -> usize {
    let mut size = 0;
    // A briefing gives words that several rows share once.
    let mut seen = HashSet::new();
    for row in rows {
        size += row.text.chars().count() + MARKUP_CHARS;
        for remark in row.remarks() {
            let length = remark.label.len() + remark.words.chars().count();
            size += if seen.insert(remark.words) {
                length
            } else {
                MARKUP_CHARS
            };
        }
    }
    size
}
