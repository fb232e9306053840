//! Makes other people's text safe to put in a briefing: it can start no heading, entry or host tag.

use std::collections::HashSet;

use crate::text::{clip, printable};

/// How the tags start that a model takes for a change of speaker or for a tool call, whatever its host.
const MODEL_TAGS: [&str; 11] = [
    "system",
    "developer",
    "human",
    "assistant",
    "user-",
    "user_",
    "user>",
    "antml",
    "function_",
    "invoke",
    "tool_",
];

/// The text with every line after the first indented. The caller puts a label before it.
pub fn block(text: &str) -> String {
    let text = without_tags(&printable(text));
    let mut lines = text.trim().lines().map(str::trim_end);
    let mut block = lines.next().unwrap_or("").to_owned();
    for line in lines {
        block += if line.is_empty() { "\n" } else { "\n    " };
        block += line;
    }
    block
}

/// Each line of a tool's text after a line end, an indent and `mark`.
pub fn indented(text: &str, mark: &str) -> String {
    let text = without_tags(&printable(text));
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| format!("\n  {mark}{line}")).collect()
}

/// The text on one line of at most `limit` characters.
pub fn line(text: &str, limit: usize) -> String {
    without_tags(&clip(&printable(text), limit))
}

/// A name, path or command, set off as code.
pub fn code(text: &str, limit: usize) -> String {
    let text = line(text, limit);
    if text.contains('`') {
        format!("`` {} ``", text.replace("``", "` `"))
    } else {
        format!("`{text}`")
    }
}

/// Escapes the `<` of each tag that could pass for a host's or a model's own markup.
///
/// Hosts wrap what they inject in a pair of tags with a name of several words, so no list of them is needed.
/// `<div>`, `Vec<size_t>` and a placeholder such as `<your-name>` do not have that shape, and stay as they are.
fn without_tags(text: &str) -> String {
    let mut pieces = text.split('<');
    let mut safe = pieces.next().unwrap_or("").to_owned();
    let closed: HashSet<&str> = pieces
        .clone()
        .filter_map(|piece| compound_name(piece.strip_prefix('/')?))
        .collect();
    for piece in pieces {
        let tag = piece.trim_start_matches(['/', ' ', '\n', '\t']);
        let starts_line = safe.is_empty() || safe.ends_with('\n');
        let wraps_text =
            compound_name(tag).is_some_and(|name| starts_line || closed.contains(name));
        safe += if wraps_text || (is_model_tag(tag) && !is_code(&safe, piece)) {
            "&lt;"
        } else {
            "<"
        };
        safe += piece;
    }
    safe
}

/// The name that `tag` starts with, if it is words joined by `-` or `_`.
fn compound_name(tag: &str) -> Option<&str> {
    let end = tag.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_')?;
    let (name, rest) = tag.split_at(end);
    let is_name = name.starts_with(char::is_alphabetic) && rest.starts_with(['>', ' ', '\n', '/']);
    (is_name && name.contains(['-', '_'])).then_some(name)
}

fn is_model_tag(tag: &str) -> bool {
    MODEL_TAGS.iter().any(|name| {
        tag.split_at_checked(name.len())
            .is_some_and(|(start, rest)| {
                let is_inside_word =
                    name.ends_with(char::is_alphabetic) && rest.starts_with(char::is_alphabetic);
                start.eq_ignore_ascii_case(name) && !is_inside_word
            })
    })
}

/// Whether the `<` between these texts opens a type's argument, as in `Vec<User>`, or compares.
fn is_code(before: &str, after: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "_-:".contains(c);
    let rest = after.trim_start().trim_start_matches(is_in_name);
    let is_type = before.ends_with(char::is_alphanumeric)
        && matches!(after.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', ..])
        && !after[..after.len() - rest.len()].contains(['-', '_']);
    // After a tag's name comes its end or an attribute, or the text was cut there.
    let next = rest.trim_start();
    let has_attribute = next.starts_with(char::is_alphabetic) && rest.contains('>');
    let may_be_tag = next.is_empty() || next.starts_with(['>', '/', '…']) || has_attribute;
    is_type || !may_be_tag
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_that_a_host_could_have_written_is_escaped() {
        assert_eq!(
            block("a <job-done id=1>x</job-done>\n<new_context>\nb</System>"),
            "a &lt;job-done id=1>x&lt;/job-done>\n    &lt;new_context>\n    b&lt;/System>"
        );
    }

    #[test]
    fn code_and_placeholders_stay_as_typed() {
        let text = "<div>vector<size_t> v; i<len-1</div> ssh <your-name>@host";
        assert_eq!(block(text), text);
        for code in [
            "Option<SystemTime>, Promise<AssistantMessage>, Vec<User>, <SystemStatus />",
            "while i < user_count {",
            "for (i = 0; i<tool_count; i++) a->b;",
        ] {
            assert_eq!(block(code), code);
        }
    }

    #[test]
    fn a_models_tag_is_escaped_however_it_is_spaced_or_cut() {
        for tag in [
            "<system>",
            "< system-reminder >",
            "<System-Reminder>",
            "< /user>",
            "<invoke name=\"a\">",
            "<user_instructions",
        ] {
            assert!(!block(&format!("a{tag}")).contains('<'), "{tag}");
        }
    }
}
