//! Finds tagged blocks, such as `<context>…</context>`, in a message. Apps wrap their own text in them, under
//! any name, so no block counts as typed.

use std::collections::HashMap;

use super::PASTE;

/// How many lines may start with a tag that never closes before the text counts as markup.
const UNCLOSED: usize = 20;

/// The name of the block that `text` starts with, and the text after it.
pub fn block(text: &str) -> Option<(&str, &str)> {
    let name = opening(text)?;
    let (open, close) = (format!("<{name}"), format!("</{name}>"));
    let mut depth = 0;
    let mut end = None;
    let mut searched = 0;
    for (at, _) in text.match_indices(&close) {
        let inside = &text[searched..at];
        depth += inside
            .match_indices(&open)
            .filter(|(at, _)| opening(&inside[*at..]) == Some(name))
            .count();
        searched = at + close.len();
        end = Some(searched);
        if depth <= 1 {
            break;
        }
        depth -= 1;
    }
    Some((name, &text[end?..]))
}

/// Splits a message into the blocks that it starts with and the words that follow. A paste is the user's own
/// doing, and stays with the words.
pub fn split_preface(text: &str) -> (&str, &str) {
    let mut words = text;
    while let Some((name, rest)) = block(words)
        && name != "pasted_content"
    {
        words = rest.trim_start();
    }
    (text[..text.len() - words.len()].trim_end(), words)
}

/// The text with [`PASTE`] for each block that starts a line, spans lines or ends a line.
pub fn mask(text: &str) -> String {
    let ends = last_closings(text);
    let (mut masked, mut rest) = (String::new(), text);
    let mut unclosed = 0;
    // Blocks side by side end a line together. This is where in `masked` the latest such run starts.
    let mut run = None;
    while let Some(at) = rest.find('<')
        && unclosed < UNCLOSED
    {
        if !rest[..at].trim().is_empty() {
            run = None;
        }
        masked += &rest[..at];
        rest = &rest[at..];
        let before = masked.trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with(['\n', PASTE]);
        let start = text.len() - rest.len();
        let reach = opening(rest).and_then(|name| text.get(start..*ends.get(name)?));
        let Some(length) = reach.and_then(|reach| Some(reach.len() - block(reach)?.1.len())) else {
            unclosed += usize::from(starts_line && opening(rest).is_some());
            masked.push('<');
            rest = &rest[1..];
            run = None;
            continue;
        };
        let (found, after) = rest.split_at(length);
        let next = after.trim_start_matches([' ', '\t', '\r']);
        if starts_line || found.contains('\n') || next.is_empty() || next.starts_with('\n') {
            masked.truncate(run.take().unwrap_or(masked.len()));
            masked.push(PASTE);
        } else {
            run.get_or_insert(masked.len());
            masked += found;
        }
        rest = after;
    }
    // So many stray tags are markup, and the rest was not typed either.
    if unclosed == UNCLOSED {
        masked.push(PASTE);
        return masked;
    }
    masked + rest
}

/// Where the last closing tag of each name ends. Searching no further keeps a huge paste from costing its square.
fn last_closings(text: &str) -> HashMap<&str, usize> {
    let mut ends = HashMap::new();
    for (at, _) in text.match_indices("</") {
        let rest = &text[at + 2..];
        let after = rest.trim_start_matches(is_in_name);
        if after.starts_with('>') {
            ends.insert(
                &rest[..rest.len() - after.len()],
                text.len() - after.len() + 1,
            );
        }
    }
    ends
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "_-:.".contains(c)
}

/// The name in the opening tag that `text` starts with.
fn opening(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('<')?;
    let end = rest.find(|c| !is_in_name(c))?;
    let is_tag = rest.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && rest[end..].starts_with(['>', ' ', '\t', '\n']);
    is_tag.then_some(&rest[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_masked_and_tags_in_a_sentence_are_not() {
        for (text, expected) in [
            ("<a x=\"1\">\nno\n</a>\nyes", "_\nyes"),
            ("yes\n<a><a>no</a>no</a><b>no</b>\nyes", "yes\n__\nyes"),
            ("yes <note>no</note>", "yes _"),
            (
                "make <b>this</b> bold, if a < b",
                "make <b>this</b> bold, if a < b",
            ),
            ("[app] <ctx>\nno\n</ctx>\nyes", "[app] _\nyes"),
            ("yes <ctx>no\nno</ctx> yes", "yes _ yes"),
            ("yes <ctx>no</ctx>\n<x>y</x>", "yes _\n_"),
            ("yes <ctx>no</ctx> <x>y</x>", "yes _"),
            ("yes <b>yes</b> yes <x>y</x>", "yes <b>yes</b> yes _"),
            ("yes<a-b>no</a-b> \r\nyes", "yes_ \r\nyes"),
            ("<_ctx>no</_ctx>\nyes", "_\nyes"),
            ("<T> needs a bound", "<T> needs a bound"),
        ] {
            assert_eq!(mask(text).replace(PASTE, "_"), expected);
        }
        let generics = "take a Vec<T> or Vec<_>\n".repeat(UNCLOSED);
        assert_eq!(mask(&generics), generics);
    }
}
