//! The stamp at the end of a row, as format 1 stores it: `text | "quote" | stamp {JSON}`.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Row, Section, Stamp, fields, markdown};
use crate::text::one_line;

pub(super) const MARK: &str = "| stamp ";

/// Moves the stamp and the quote out of a row's text.
pub(super) fn read(row: &mut Row) {
    let Some(stamp) = take_json::<Stamp>(&mut row.text, MARK, "{") else {
        return;
    };
    if stamp.proof.is_some() && row.quote.is_none() {
        row.quote = take_json(&mut row.text, "| ", "\"");
    }
    row.stamp = stamp;
}

/// Leaves only what the author claims: the text and, in Rules and Decided, a quote.
pub(super) fn discard(section: Section, row: &mut Row) {
    read(row);
    row.stamp = Stamp::default();
    while take_json::<Value>(&mut row.text, MARK, "{").is_some() {}
    if !section.is_quoted() {
        if let Some(quote) = row.quote.take() {
            row.text += &format!(" | \"{}\"", one_line(&quote));
        }
    } else if row.quote.is_none()
        && let Some((reading, quote)) = fields::split_quote(&row.text)
    {
        row.text = reading;
        row.quote = Some(quote);
    }
    // What is left must read the same when it is written as a row again.
    row.text = markdown::as_row(&row.text);
    if section == Section::Progress {
        for (checkbox, label) in [("[x] ", "done: "), ("[X] ", "done: "), ("[ ] ", "todo: ")] {
            if let Some(rest) = row.text.strip_prefix(checkbox) {
                row.text = format!("{label}{rest}");
            }
        }
    }
}

/// Cuts a last field that is `mark` and then JSON.
fn take_json<T: DeserializeOwned>(text: &mut String, mark: &str, opening: &str) -> Option<T> {
    let start = format!("{mark}{opening}");
    let places: Vec<usize> = text
        .rmatch_indices(&start)
        .take(3)
        .map(|hit| hit.0)
        .collect();
    for at in places {
        if let Ok(value) = serde_json::from_str(&text[at + mark.len()..]) {
            text.truncate(text[..at].trim_end().len());
            return Some(value);
        }
    }
    None
}
