//! Reads the syntax between a name and its value, and finds where that value ends.

use std::ops::Range;

use super::name::is_listed;
use super::value::{Look, look};
use crate::text::is_unspaced;

/// How far a name's value is looked for, and judged. A bound keeps the search linear.
pub const REACH: usize = 400;
/// After these, a name and its value need only a space between them: `ENV NAME value`, `set -x NAME value`.
const SETTERS: &str = "env arg set setx setenv -x -gx -ux";

/// How a value is tied to its name.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tie {
    /// `NAME=value`, `<name>value<`, or the `value:` beside a `name:`.
    Setting,
    /// `name: value` or `name = value`, which code and talk use too.
    Colon,
    /// "name is value", `set name value`, a table's cell, an argument, or the next line.
    Loose,
    /// `name value`.
    Space,
}

pub struct Value<'a> {
    pub text: &'a str,
    pub quote: Option<char>,
    /// What follows it, after any closing quote.
    pub after: &'a str,
}

/// How the text after a name ties a value to it, and the text from that value on.
pub fn tie<'a>(name: &str, before: &str, after: &'a str) -> Option<(Tie, &'a str)> {
    if before.ends_with('<') {
        let content = after.split_once('>')?.1.trim_start();
        // The closing tag of a long value is out of reach.
        let is_closed = content.contains("</") || content.split_whitespace().next()?.len() > 40;
        return is_closed.then_some((Tie::Setting, content));
    }
    if let Some(rest) = after.strip_prefix("'s ") {
        return Some((Tie::Loose, rest));
    }
    if before.ends_with("name=\"")
        && let Some(content) = after.strip_prefix("\">")
    {
        return Some((Tie::Setting, content));
    }
    let closed = after.trim_start_matches(['\\', '"', '\'', '`', '*', ']']);
    let rest = closed.trim_start_matches([' ', '\t']);
    if let Some(rest) = paired_value(rest) {
        return Some((Tie::Setting, rest));
    }
    if ["==", "::", "://"]
        .iter()
        .any(|sign| rest.starts_with(sign))
    {
        return None;
    }
    for sign in [":=", "=>", "?=", "=", ":", "："] {
        let Some(signed) = rest.strip_prefix(sign) else {
            continue;
        };
        let value = signed
            .strip_prefix("** ")
            .or(signed.strip_prefix("_ "))
            .unwrap_or(signed)
            .trim_start_matches([' ', '\t']);
        let is_tight = sign == "=" && rest.len() == closed.len() && value.len() == signed.len();
        let tie = if is_tight { Tie::Setting } else { Tie::Colon };
        return next_line(value).or(Some((tie, past_type(value))));
    }
    // A string that is passed to the name, passed along with it, or its default.
    let opening = before.trim_end_matches('#');
    let is_first_argument = opening.ends_with("(\"") || opening.ends_with("('");
    for sign in ["(", ",", "||", "??", ") or ", ") ||", ") ??"] {
        if let Some(value) = rest.strip_prefix(sign).map(str::trim_start)
            && (sign != "," || is_first_argument)
        {
            return value
                .starts_with(['"', '\''])
                .then_some((Tie::Loose, value));
        }
    }
    if let Some(value) = ["-> ", "- ", "→ ", "| "]
        .iter()
        .find_map(|arrow| rest.strip_prefix(arrow))
    {
        return Some((Tie::Loose, value.trim_start()));
    }
    if rest.len() == closed.len() {
        return None;
    }
    if name.starts_with('-') {
        return Some((
            Tie::Loose,
            rest.strip_prefix("\\\n").unwrap_or(rest).trim_start(),
        ));
    }
    match sentence_value(rest) {
        Some(value) => next_line(value).or(Some((Tie::Loose, value))),
        None if is_listed(SETTERS, last_word(before)) => Some((Tie::Loose, rest)),
        None => Some((Tie::Space, rest)),
    }
}

/// After the name in `name: DB_PASSWORD`, passes the `value:` that Kubernetes, ECS and XML settings put next.
fn paired_value(rest: &str) -> Option<&str> {
    let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ",\"".contains(c));
    let rest = rest.strip_prefix("value").or(rest.strip_prefix("Value"))?;
    let rest = rest.trim_start_matches('"').strip_prefix([':', '='])?;
    Some(rest.trim_start_matches(' '))
}

/// A value that stands alone on the line after its name.
fn next_line(rest: &str) -> Option<(Tie, &str)> {
    let rest = rest.trim_start_matches('\\');
    if !rest.starts_with(['\n', '\r']) {
        return None;
    }
    let mut rest = rest.trim_start();
    if rest.starts_with("```") {
        rest = rest.split_once('\n')?.1;
    }
    let line = rest.lines().next()?.trim_end();
    let is_alone = !line.trim_end_matches('=').contains([' ', '=']) && !line.ends_with(':');
    is_alone.then_some((Tie::Loose, rest))
}

/// Passes the type in `password: str = "..."`.
fn past_type(rest: &str) -> &str {
    let after = rest.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "&?[]".contains(c));
    match after.strip_prefix(" = ") {
        Some(value) if value.starts_with(['"', '\'']) => value,
        _ => rest,
    }
}

/// Passes "is", "is now:", "to" or "for the staging database is".
fn sentence_value(rest: &str) -> Option<&str> {
    let first = rest.split([' ', ':']).next()?;
    let words = if is_listed("for of on to in", first) {
        6
    } else {
        1
    };
    let mut at = 0;
    for word in rest.split_inclusive([' ', '\n']).take(words) {
        at += word.len();
        let bare = word.trim_end();
        let is_colon = bare.ends_with(':') && words > 1;
        if is_colon || is_listed("is is: are are: was was: value: =", bare) {
            let value = &rest[at - (word.len() - bare.len())..];
            let value = value.trim_start_matches(' ');
            let adverbs = ["now ", "as follows: ", "still ", "just ", "set to "];
            return adverbs
                .iter()
                .find_map(|word| value.strip_prefix(word))
                .or(Some(value));
        }
        if bare.ends_with(['.', ',', '?']) || word.ends_with('\n') {
            break;
        }
    }
    rest.strip_prefix("to ")
}

/// The lines of YAML's `|` or `>`, as far as they keep the first one's indent.
pub fn block_scalar(rest: &str) -> Option<Range<usize>> {
    let header = rest.strip_prefix(['|', '>'])?;
    let body = header
        .trim_start_matches(['-', '+', ' ', '\r'])
        .strip_prefix('\n')?;
    let indent = &body[..body.len() - body.trim_start_matches(' ').len()];
    if indent.is_empty() {
        return None;
    }
    let lines = body
        .split_inclusive('\n')
        .take_while(|line| line.starts_with(indent));
    let length: usize = lines.map(str::len).sum();
    let start = rest.len() - body.len();
    let end = start + body[..length].trim_end().len();
    (start + indent.len() < end).then_some(start + indent.len()..end)
}

/// `before` is what precedes the name, which tells a URL's query from other text.
pub fn read_value<'a>(rest: &'a str, before: &str) -> Option<Value<'a>> {
    const QUOTES: [(&str, &str); 8] = [
        ("\"\"\"", "\"\"\""),
        ("\\\"", "\\\""),
        ("\"", "\""),
        ("'", "'"),
        ("`", "`"),
        ("“", "”"),
        ("‘", "’"),
        ("**", "**"),
    ];
    // Python marks kinds of strings with a letter.
    let mut rest = match rest.strip_prefix(['b', 'r']) {
        Some(string) if string.starts_with(['"', '\'']) => string,
        _ => rest,
    };
    for (open, close) in QUOTES {
        let Some(inside) = rest.strip_prefix(open) else {
            continue;
        };
        // In `grep "password=" file`, the quote closes something.
        if inside.starts_with([' ', ',', ')', ';', '.', ']', '\n']) {
            return None;
        }
        let line = inside.lines().next()?;
        let mut closes = line.match_indices(close).map(|(at, _)| at);
        if let Some(end) = closes.find(|at| !line[..*at].ends_with('\\')) {
            return Some(Value {
                text: &inside[..end],
                quote: open.chars().next_back(),
                after: &inside[end..],
            });
        }
        rest = inside;
        break;
    }
    let mut text = &rest[..rest.find(ends_bare_value).unwrap_or(rest.len())];
    if let Some(range) = amid_unspaced(text) {
        rest = &rest[range.start..];
        text = &text[range];
    }
    for (at, sign) in text.match_indices([';', '&', ',', '\\', '<']) {
        let next = &text[at + 1..];
        let past_name = next.trim_start_matches(is_name_char);
        let ends_here = match sign {
            "\\" => next.is_empty() || next.starts_with(['n', 'r']),
            "<" => next.starts_with('/'),
            "&" if next.starts_with('&') || before.ends_with(['?', '&']) => true,
            ";" if before.ends_with(';') => true,
            _ => past_name.len() > 1 && past_name.starts_with('=') && past_name != "==",
        };
        if ends_here {
            text = &text[..at];
            break;
        }
    }
    if !text.ends_with("...") && !text.ends_with("***") && !text.ends_with(super::REDACTED) {
        text = text.trim_end_matches("**");
        text = text.trim_end_matches(['.', ',', ';', ':', ')', '}', ']', '?']);
    }
    Some(Value {
        text,
        quote: None,
        after: &rest[text.len()..],
    })
}

/// Chinese and Japanese run on into a value with no space. Its place is then from the first stretch of other
/// signs that is long enough to be one, to the last that looks like one.
pub fn amid_unspaced(text: &str) -> Option<Range<usize>> {
    let start = |piece: &str| piece.as_ptr().addr() - text.as_ptr().addr();
    let mut pieces = text.split(is_unspaced).filter(|piece| piece.len() >= 4);
    let first = pieces.next()?;
    let last = pieces.rfind(|piece| look(piece) >= Look::Numbered);
    let last = last.unwrap_or(first);
    let from = if is_clause(&text[..start(first)]) {
        start(first)
    } else {
        0
    };
    Some(from..start(last) + last.len())
}

/// Whether a text has more Chinese or Japanese than the word that a password may start with.
pub fn is_clause(text: &str) -> bool {
    text.matches(is_unspaced).count() > 4
}

/// The word that stands one space before a name, if one does.
pub fn last_word(before: &str) -> &str {
    let before = before.strip_suffix(' ').unwrap_or("");
    &before[before.trim_end_matches(is_name_char).len()..]
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn ends_bare_value(c: char) -> bool {
    c.is_whitespace() || "\"'`，。）、".contains(c)
}
