//! The small grammar inside a row: fields, quotes, labels, paths and dates.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

use crate::text::one_line;

/// Languages differ on which of a pair opens.
const OPENING_QUOTES: [char; 8] = ['"', '“', '”', '„', '«', '»', '「', '『'];
const CLOSING_QUOTES: [char; 7] = ['"', '”', '“', '»', '«', '」', '』'];
const OPENING_SINGLE_QUOTES: [char; 2] = ['\'', '‘'];
const CLOSING_SINGLE_QUOTES: [char; 2] = ['\'', '’'];
const EMPHASIS: [char; 2] = ['*', '_'];

/// Splits at each `|` that has a space beside it and is not escaped, quoted or in backticks.
pub fn split(text: &str) -> Vec<&str> {
    let mut fields = Vec::new();
    let mut start = 0;
    for bar in separators(text) {
        fields.push(text[start..bar].trim());
        start = bar + 1;
    }
    fields.push(text[start..].trim());
    fields
}

/// Where the bars between fields are.
fn separators(text: &str) -> Vec<usize> {
    let mut bars = Vec::new();
    let mut skip_to = 0;
    for (at, c) in text.char_indices() {
        if at < skip_to {
            continue;
        }
        let before = &text[..at];
        let after = &text[at + c.len_utf8()..];
        if c == '`' {
            skip_to = at + code_length(&text[at..]);
        } else if OPENING_QUOTES.contains(&c) && !before.ends_with(char::is_alphanumeric) {
            skip_to = at + c.len_utf8() + quoted_length(after);
        } else if c == '|'
            && !before.ends_with(['\\', '|'])
            && !after.starts_with('|')
            && (before.ends_with(char::is_whitespace) || after.starts_with(char::is_whitespace))
        {
            bars.push(at);
        }
    }
    bars
}

/// The length of the code span that opens the text, or of its backticks if nothing closes them.
fn code_length(text: &str) -> usize {
    let inside = text.trim_start_matches('`');
    let ticks = &text[..text.len() - inside.len()];
    match inside.find(ticks) {
        Some(close) => close + 2 * ticks.len(),
        None => ticks.len(),
    }
}

/// How far a quote runs after its opening mark. 0 if that mark was stray.
fn quoted_length(after_mark: &str) -> usize {
    let Some((close, mark)) = after_mark.match_indices(CLOSING_QUOTES).next() else {
        return 0;
    };
    let end = close + mark.len();
    // A mark that has a word right after it opens another quote.
    if after_mark[end..].starts_with(char::is_alphanumeric) {
        0
    } else {
        end
    }
}

/// Splits `reading | "words"` into its two parts. What follows the quote belongs to the reading, and a row that is
/// only a quote is its own reading.
pub fn split_quote(text: &str) -> Option<(String, String)> {
    let bars = separators(text);
    let (reading, field) = if bars.is_empty() {
        ("", text)
    } else {
        let is_quote = |bar: &usize| opened_quote(&text[bar + 1..]).is_some();
        let bar = bars.into_iter().find(is_quote)?;
        (text[..bar].trim_end(), &text[bar + 1..])
    };
    let (inside, closing) = opened_quote(field)?;
    let (quote, rest) = inside.rsplit_once(closing)?;
    let quote = quote.trim().replace("\\|", "|").replace("\\\"", "\"");
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "*_|-.,;".contains(c));
    let has_rest = rest.contains(char::is_alphanumeric);
    let reading = match (reading, has_rest) {
        ("", true) => return None,
        ("", false) => text.to_owned(),
        (reading, true) => format!("{reading}; {}", one_line(rest)),
        (reading, false) => reading.to_owned(),
    };
    (!quote.is_empty()).then_some((reading, quote))
}

/// If the field opens a quote: what follows the mark, and the marks that can close it.
fn opened_quote(field: &str) -> Option<(&str, &'static [char])> {
    let field = field.trim_start().trim_start_matches(EMPHASIS);
    match field.strip_prefix(OPENING_QUOTES) {
        Some(inside) => Some((inside, &CLOSING_QUOTES)),
        None => Some((
            field.strip_prefix(OPENING_SINGLE_QUOTES)?,
            &CLOSING_SINGLE_QUOTES,
        )),
    }
}

/// Splits `Label: rest` or `**Label:** rest`. The label is returned in lower case.
pub fn label(text: &str) -> Option<(String, &str)> {
    const MARKUP: [char; 3] = ['*', '_', '`'];
    let (label, mut rest) = text.split_once(':')?;
    if label.starts_with(MARKUP) && !label.ends_with(MARKUP) {
        rest = rest.trim_start_matches(EMPHASIS);
        rest = rest.strip_prefix('`').unwrap_or(rest);
    }
    let label = label.trim_matches(['*', '_', '`', ' ']).to_lowercase();
    Some((label, rest.trim()))
}

/// What follows the text's label, if that is one of `labels`.
pub fn after_label<'a>(text: &'a str, labels: &[&str]) -> Option<&'a str> {
    let (label, rest) = label(text)?;
    labels.contains(&label.as_str()).then_some(rest)
}

/// The first span in backticks.
pub fn code(text: &str) -> Option<&str> {
    let inside = text.split_once('`')?.1.trim_start_matches('`');
    Some(inside.split_once('`')?.0.trim()).filter(|code| !code.is_empty())
}

/// What a State row would name if it names a file: its first field without markup or line numbers.
pub fn path(text: &str) -> String {
    let field = split(text)[0];
    let named = link_target(field).or_else(|| code(field)).unwrap_or(field);
    let mut path = named.trim_matches(['"', '“', '”', '*']);
    let is_place = |c: char| c.is_ascii_digit() || "L-–,".contains(c);
    while let Some((file, place)) = path.rsplit_once([':', '#'])
        && place.chars().all(is_place)
    {
        path = file;
    }
    path.replace('\\', "/")
}

fn link_target(text: &str) -> Option<&str> {
    Some(text.split_once("](")?.1.split_once(')')?.0)
}

/// Whether a State row's subject can only be a file, as opposed to an install or a process.
pub fn is_path(path: &str) -> bool {
    let has_extension = path
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.starts_with(|c: char| c.is_ascii_alphabetic()));
    !path.contains([' ', ':', '@', '=', '*']) && (path.ends_with('/') || has_extension)
}

/// The first date in a text, with its time if it has one.
pub fn time(text: &str) -> Option<Timestamp> {
    text.match_indices("20")
        .find_map(|(at, _)| opening_time(&text[at..]))
}

fn opening_time(text: &str) -> Option<Timestamp> {
    if let Ok(exact) = text.split_whitespace().next()?.parse() {
        return Some(exact);
    }
    let civil = match text.get(..16).map(str::parse::<DateTime>) {
        Some(Ok(civil)) => civil,
        _ => text.get(..10)?.parse::<Date>().ok()?.into(),
    };
    TimeZone::UTC.to_timestamp(civil).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pipes_in_code_and_quotes_are_text() {
        assert_eq!(
            split(r#"run `a | b` | say "c | d" | e \| f || g"#),
            ["run `a | b`", r#"say "c | d""#, r"e \| f || g"]
        );
        assert_eq!(
            split(r#"a 5" disk, a " mark | "why""#),
            [r#"a 5" disk, a " mark"#, r#""why""#]
        );
    }

    #[test]
    fn quotes_come_in_many_marks() {
        for row in [
            r#"No | "don't""#,
            "No | “don't”",
            "No | 'don't'",
            "No | »don't«",
            "No | 『don't』",
            "No | *\"don't\"*.",
            "No |\"don't\"",
        ] {
            assert_eq!(
                split_quote(row),
                Some(("No".into(), "don't".into())),
                "{row}"
            );
        }
        assert_eq!(
            split_quote(r#"Name | "call it "x | y" now""#),
            Some(("Name".into(), r#"call it "x | y" now"#.into()))
        );
        assert_eq!(split_quote("No | because"), None);
        assert_eq!(split_quote(r#""Fast" mode stays off"#), None);
    }

    #[test]
    fn paths_lose_their_markup() {
        for row in [
            "src/a.rs | x",
            "`src/a.rs:12` | x",
            "src\\a.rs:3-9",
            "[a](src/a.rs#L4) | x",
            "src/a.rs:1:2",
        ] {
            assert_eq!(path(row), "src/a.rs");
        }
    }
}
