//! Finds values that a name marks as secret, in settings, code, markup, flags and prose.
//!
//! The name only says where to look. How secret the value must look depends on how it is tied to the name:
//! anything in `DB_PASSWORD=...` counts, while "the password is ..." is mostly followed by a plain word.

use std::ops::Range;

use memchr::memmem;

use super::FoundSecret;
use super::name::{self, Label, is_listed};
use super::value::{self, Look};

const NAME_BYTES: usize = 80;
/// How far a name's value is looked for, and judged. A bound keeps the search linear.
const REACH: usize = 400;

/// How a value is tied to its name.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Tie {
    /// `NAME=value`, `<name>value<`, or the `value:` beside a `name:`.
    Setting,
    /// `name: value` or `name = value`, which code and talk use too.
    Colon,
    /// "name is value", a table's cell, an argument, or the next line.
    Loose,
    /// `name value`.
    Space,
}

struct Value<'a> {
    text: &'a str,
    quote: Option<char>,
    /// What follows it, after any closing quote.
    after: &'a str,
}

/// `lower` is `text` in ASCII lower case.
pub fn find(text: &str, lower: &str, found: &mut Vec<FoundSecret>) {
    let mut stems: Vec<usize> = name::STEMS
        .iter()
        .flat_map(|stem| memmem::find_iter(lower.as_bytes(), stem))
        .collect();
    stems.sort_unstable();
    let mut done = 0;
    for stem in stems {
        if stem < done || name::starts_other_word(&lower[stem..]) {
            continue;
        }
        let start = text[..stem].trim_end_matches(is_name_char).len();
        done = text.len() - text[stem..].trim_start_matches(is_name_char).len();
        let end = start + text[start..done].trim_end_matches(['.', '-']).len();
        if end - start <= NAME_BYTES
            && let Some(secret) = secret_after(text, start..end)
        {
            done = secret.range.end;
            found.push(secret);
        }
    }
}

fn secret_after(text: &str, place: Range<usize>) -> Option<FoundSecret> {
    let name = &text[place.clone()];
    let before =
        &text[text.ceil_char_boundary(place.start.saturating_sub(NAME_BYTES))..place.start];
    let previous = before.strip_suffix(' ').unwrap_or("");
    let previous = &previous[previous.trim_end_matches(is_name_char).len()..];
    let label = name::judge(name, previous)?;
    let near = &text[place.end..text.floor_char_boundary(place.end + REACH)];
    let kind = match label {
        Label::Password => "a password",
        Label::Credential | Label::Doubtful => "a secret-named value",
    };
    let (tie, rest) = tie(name, before, near)?;
    let rest_at = place.end + near.len() - rest.len();
    if tie != Tie::Space
        && let Some(block) = block_scalar(&text[rest_at..])
    {
        let first = text[rest_at + block.start..].lines().next()?.trim();
        let is_secret = value::look(first) >= least_look(label, Tie::Colon) && !first.contains(' ');
        let range = rest_at + block.start..rest_at + block.end;
        return is_secret.then_some(FoundSecret { kind, range });
    }
    let judged = read_value(rest, before)?;
    if !is_secret(name, label, tie, before, &judged) {
        return None;
    }
    // A value that reaches the end of what was judged goes on beyond it.
    let whole = match judged.after {
        "" => read_value(&text[rest_at..], before)?,
        _ => judged,
    };
    let start = whole.text.as_ptr().addr() - text.as_ptr().addr();
    let range = start..start + whole.text.len();
    Some(FoundSecret { kind, range })
}

/// How the text after a name ties a value to it, and the text from that value on.
fn tie<'a>(name: &str, before: &str, after: &'a str) -> Option<(Tie, &'a str)> {
    if before.ends_with('<') {
        let content = after.split_once('>')?.1;
        let is_closed = content.contains("</") || content.len() > REACH / 2;
        return is_closed.then_some((Tie::Setting, content.trim_start()));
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
            .unwrap_or(signed)
            .trim_start_matches([' ', '\t']);
        let is_tight = sign == "=" && rest.len() == closed.len() && value.len() == signed.len();
        let tie = if is_tight { Tie::Setting } else { Tie::Colon };
        return next_line(value).or(Some((tie, past_type(value))));
    }
    let is_first_argument = before.ends_with("(\"") || before.ends_with("('");
    let is_argument = (is_first_argument && rest.starts_with(',')) || rest.starts_with('(');
    if is_argument || rest.starts_with("| ") {
        let value = rest[1..].trim_start();
        let is_literal = value.starts_with(['"', '\'']) || rest.starts_with('|');
        return is_literal.then_some((Tie::Loose, value));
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
        if is_colon || is_listed("is is: was was: value: =", bare) {
            let value = &rest[at - (word.len() - bare.len())..];
            let value = value.trim_start_matches(' ');
            let adverbs = ["now ", "still ", "just ", "set to "];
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
fn block_scalar(rest: &str) -> Option<Range<usize>> {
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
fn read_value<'a>(rest: &'a str, before: &str) -> Option<Value<'a>> {
    const QUOTES: [(&str, &str); 7] = [
        ("\\\"", "\\\""),
        ("\"", "\""),
        ("'", "'"),
        ("`", "`"),
        ("“", "”"),
        ("‘", "’"),
        ("**", "**"),
    ];
    let mut rest = rest;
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

fn is_secret(name: &str, label: Label, tie: Tie, before: &str, value: &Value) -> bool {
    let look = value::look(value.text);
    let is_literal = value.quote.is_some_and(|quote| !"`*".contains(quote));
    let is_variable = name::is_variable(name) && tie == Tie::Setting;
    let is_passphrase = ["phrase", "mnemonic"]
        .iter()
        .any(|long| name.to_lowercase().contains(long));
    let words = value.text.split(' ').count();
    let is_sentence = words > 1 && !is_passphrase && (label != Label::Password || words > 4);
    // "Pass" is also a verb, and test runners print `PASS: TestName1`.
    let is_verdict = name.eq_ignore_ascii_case("pass")
        && (tie == Tie::Space || (name != "pass" && tie != Tie::Setting));
    let is_code =
        !is_literal && value::is_code(value.text) && !(is_variable && look >= Look::Mixed);
    if look == Look::StandIn || value.text.len() < 4 || is_sentence || is_verdict || is_code {
        return false;
    }
    if is_variable {
        let is_amount = label != Label::Password && value.text.parse::<f64>().is_ok();
        let least = if label == Label::Doubtful {
            Look::Mixed
        } else {
            Look::Word
        };
        return look >= least && !(is_amount && value.text.len() < 12);
    }
    if value::is_name(value.text) {
        return false;
    }
    if look >= least_look(label, tie) {
        return true;
    }
    // What is left could be any word, so it counts only where nothing but a secret would stand.
    let last_part = name::parts(name).pop().unwrap_or_default();
    let is_plain_name = name::judge(&last_part, "").is_some() && last_part != "pass";
    if label == Label::Doubtful || !is_plain_name {
        return false;
    }
    if label == Label::Credential {
        let is_qualified = name::parts(name).len() > 1 || last_part.ends_with("secret");
        let is_assigned = is_literal && [Tie::Setting, Tie::Colon].contains(&tie);
        return is_qualified && is_assigned && value.text.len() >= 8;
    }
    let ends_line = value
        .after
        .trim_start_matches([' ', '`', '*'])
        .lines()
        .next()
        .is_none_or(str::is_empty);
    let starts_line = before
        .trim_end_matches([' ', '\t', '-', '*'])
        .chars()
        .next_back()
        .is_none_or(|c| c == '\n');
    match tie {
        Tie::Setting => true,
        Tie::Colon => is_literal || (starts_line && ends_line),
        Tie::Loose if name.starts_with('-') => is_literal || value.after.starts_with(" -"),
        Tie::Loose => is_literal && !before.ends_with(['"', '\'']) && words == 1,
        // SQL's `PASSWORD '...'`.
        Tie::Space => is_literal && name::is_variable(name),
    }
}

/// How a value must look to count on its looks alone.
fn least_look(label: Label, tie: Tie) -> Look {
    match (label, tie) {
        (Label::Password, Tie::Space) => Look::Mixed,
        (Label::Password, _) => Look::Numbered,
        (Label::Credential, Tie::Space) | (Label::Doubtful, _) => Look::Random,
        (Label::Credential, _) => Look::Mixed,
    }
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn ends_bare_value(c: char) -> bool {
    c.is_whitespace() || "\"'`，。）、".contains(c)
}
