//! Tells a person's words from the other text that the host files under the user's role.

use crate::record::{Input, Kind, PASTE};

/// The argument with which our mod runs the host's `/compact`.
pub const SWAP_MARK: &str = "handoff-swap";

const HOST_TEXT: [&str; 18] = [
    "<local-command-",
    "<bash-stdout",
    "<bash-stderr",
    "<task-notification",
    "<bash-notification",
    "<agent-notification",
    "<teammate-message",
    "<cross-session-message",
    "<ci-monitor-event",
    "<user-memory-input",
    "<user-prompt-submit-hook",
    "<system-reminder",
    "Caveat: The messages below were generated",
    "Unknown skill: ",
    "Unknown slash command: ",
    "Stop hook feedback:",
    "{\"task_id\":",
    SUMMARY,
];
pub const SUMMARY: &str = "This session is being continued from a previous conversation";
pub const INTERRUPT: &str = "[Request interrupted by user";
pub const PLAN: &str = "Implement the following plan:";

/// The text without the context that the host or an IDE put in front.
pub fn without_preface(text: &str) -> &str {
    let mut text = text.trim();
    while let Some(rest) = ["system-reminder", "ide_opened_file", "ide_selection"]
        .iter()
        .find_map(|name| {
            let inside = text
                .strip_prefix('<')?
                .strip_prefix(name)?
                .strip_prefix('>')?;
            Some(inside.split_once(&format!("</{name}>"))?.1)
        })
    {
        text = rest.trim_start();
    }
    text
}

pub fn is_human(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with(INTERRUPT)
        && !HOST_TEXT.iter().any(|start| text.starts_with(start))
}

/// Reads a message that starts a turn or runs a command. `None` if no person wrote it.
pub fn read(text: &str) -> Option<Input> {
    if !is_human(text) {
        None
    } else if text.starts_with("<command-name>") || text.starts_with("<command-message>") {
        let (name, arguments) = (
            tag("command-name", text)?,
            tag("command-args", text).unwrap_or(""),
        );
        // A skill's row starts with its message, a built-in's with its name.
        let is_turn = text.starts_with("<command-message>");
        (arguments != SWAP_MARK).then(|| Input {
            is_turn,
            ..input(Kind::Slash, format!("{name} {arguments}").trim())
        })
    } else if text.starts_with("<bash-input>") {
        Some(input(Kind::Shell, tag("bash-input", text)?))
    } else {
        Some(Input {
            is_turn: true,
            ..input(Kind::Typed, text)
        })
    }
}

/// Reads a message from the queue, where a command is still as it was typed.
pub fn read_queued(text: &str) -> Option<Input> {
    let name = text
        .strip_prefix('/')
        .and_then(|rest| rest.split(char::is_whitespace).next())
        .unwrap_or("");
    let is_command = !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_:-".contains(c));
    let kind = if is_command {
        Kind::Slash
    } else {
        Kind::Queued
    };
    (is_human(text) && text.strip_prefix("/compact ") != Some(SWAP_MARK)).then(|| Input {
        is_turn: !is_command,
        ..input(kind, text)
    })
}

pub fn input(kind: Kind, text: &str) -> Input {
    Input {
        kind,
        text: text.to_owned(),
        typed: without_pastes(text),
        ..Input::default()
    }
}

pub fn tag<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    Some(
        text.split_once(&format!("<{name}>"))?
            .1
            .split_once(&format!("</{name}>"))?
            .0
            .trim(),
    )
}

fn without_pastes(text: &str) -> Option<String> {
    let (mut typed, mut rest) = (String::new(), text);
    while let Some((before, paste)) = rest.split_once("<pasted_content") {
        // The closing tag repeats the id, so a paste cannot end itself early.
        let attributes = paste
            .split_once('>')
            .map_or("", |(attributes, _)| attributes);
        let closing = paste.split_once(&format!("</pasted_content{attributes}>"));
        rest = closing
            .or_else(|| paste.rsplit_once("</pasted_content>"))
            .map_or("", |(_, after)| after);
        typed += before;
        typed.push(PASTE);
    }
    (!typed.is_empty()).then(|| typed + rest)
}
