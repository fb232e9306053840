//! Finds tagged blocks, such as `<context>…</context>`, in a message. Apps wrap their own text in them, under
//! any name, so no block counts as typed.

use super::PASTE;

/// How many tags that never close are searched to the text's end. This keeps a huge paste from costing its square.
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

/// The text with [`PASTE`] for each block that starts a line or ends the text.
pub fn mask(text: &str) -> String {
    let (mut masked, mut rest) = (String::new(), text);
    let mut unclosed = 0;
    while let Some(at) = rest.find('<')
        && unclosed < UNCLOSED
    {
        masked += &rest[..at];
        rest = &rest[at..];
        let before = masked.trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with(['\n', PASTE]);
        let could_end_text =
            opening(rest).is_some_and(|name| rest.ends_with(&format!("</{name}>")));
        let found = if starts_line || could_end_text {
            block(rest)
        } else {
            None
        };
        match found {
            Some((_, after)) if starts_line || after.is_empty() => {
                masked.push(PASTE);
                rest = after;
            }
            _ => {
                unclosed += usize::from((starts_line || could_end_text) && opening(rest).is_some());
                masked.push('<');
                rest = &rest[1..];
            }
        }
    }
    // So many stray tags are markup, and the rest was not typed either.
    if unclosed == UNCLOSED {
        masked.push(PASTE);
        return masked;
    }
    masked + rest
}

/// The name in the opening tag that `text` starts with.
fn opening(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('<')?;
    let end = rest.find(|c: char| !c.is_alphanumeric() && !"_-:.".contains(c))?;
    let is_tag =
        rest.starts_with(char::is_alphabetic) && rest[end..].starts_with(['>', ' ', '\t', '\n']);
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
            ("<T> needs a bound", "<T> needs a bound"),
        ] {
            assert_eq!(mask(text).replace(PASTE, "_"), expected);
        }
    }
}
