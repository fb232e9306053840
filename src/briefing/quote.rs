//! Makes other people's text safe to put in a briefing: it can start no heading, entry or host tag.

use crate::text::{clip, printable};

/// How the tags start that a host or a model takes for its own markup.
const TAGS: [&str; 21] = [
    "system",
    "human",
    "assistant",
    "user-",
    "user>",
    "antml",
    "function_",
    "invoke",
    "tool_",
    "command-",
    "local-command",
    "bash-",
    "task-",
    "agent-",
    "teammate-",
    "cross-session",
    "ci-monitor",
    "ide_",
    "pasted_content",
    "persisted-output",
    "hook_",
];

/// The text with every line after the first indented. The caller puts a label before it.
pub fn block(text: &str) -> String {
    let text = without_tags(&printable(text));
    let mut lines = text.trim().lines().map(str::trim_end);
    let first = lines.next().unwrap_or("").to_owned();
    lines.fold(first, |all, line| {
        all + if line.is_empty() { "\n" } else { "\n    " } + line
    })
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

fn without_tags(text: &str) -> String {
    let mut pieces = text.split('<');
    let first = pieces.next().unwrap_or("").to_owned();
    pieces.fold(first, |all, piece| {
        let name = piece.trim_start_matches(['/', ' ', '\n', '\t']);
        let is_tag = TAGS.iter().any(|tag| {
            name.get(..tag.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(tag))
        });
        all + if is_tag { "&lt;" } else { "<" } + piece
    })
}
