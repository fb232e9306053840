//! Reads the text of a message under the user's role: commands, pastes, images, and signs of a machine.

use memchr::memmem;

use crate::record::tagged;
use crate::record::{Input, Kind, PASTE, TriggerKind};

/// The argument with which our mod runs the host's `/compact`.
pub const SWAP_MARK: &str = "handoff-swap";
pub const SUMMARY: &str = "This session is being continued from a previous conversation";
pub const INTERRUPT: &str = "[Request interrupted by user";
pub const PLAN: &str = "Implement the following plan:";
pub const AFTER_PLAN: &str = "If you need specific details";

/// Built-in commands whose arguments are for the host, and are done with once it has run them.
#[rustfmt::skip]
const SPENT: [&str; 28] = [
    "add-dir", "autocompact", "branch", "btw", "clear", "color", "compact", "config", "context", "copy", "effort",
    "exit", "export", "fast", "feedback", "bug", "help", "login", "mcp", "model", "output-style", "permissions",
    "plugin", "rename", "resume", "rewind", "sandbox", "theme",
];

/// How a note of a background task starts, in the queue of an older host.
pub const TASK_NOTE: &str = "{\"task_id\":\"";

/// How texts start that are the host's own bookkeeping, and not worth keeping.
const NOISE: [&str; 11] = [
    "<local-command-",
    "<bash-stdout",
    "<bash-stderr",
    "<user-memory-input",
    "<user-prompt-submit-hook",
    "<system-reminder",
    "Caveat: The messages below were generated",
    "Unknown skill: ",
    "Unknown slash command: ",
    TASK_NOTE,
    SUMMARY,
];
const STARTS: [(&str, TriggerKind); 10] = [
    ("<task-notification", TriggerKind::Notification),
    ("<bash-notification", TriggerKind::Notification),
    ("<agent-notification", TriggerKind::Notification),
    ("<ci-monitor-event", TriggerKind::Notification),
    ("Stop hook feedback:", TriggerKind::Notification),
    ("<teammate-message", TriggerKind::Teammate),
    ("<cross-session-message", TriggerKind::Teammate),
    (
        "Another Claude session sent a message",
        TriggerKind::Teammate,
    ),
    ("<channel ", TriggerKind::Channel),
    ("<scheduled-task", TriggerKind::Scheduled),
];

/// Whether the text alone shows that no person wrote it.
pub fn is_machines(text: &str) -> bool {
    is_noise(text) || kind_by_text(text).is_some() || text.starts_with(INTERRUPT)
}

/// Whether the text of a prompt, as a hook is told it, may be a person's.
pub fn is_human(text: &str) -> bool {
    !text.is_empty() && !is_machines(text)
}

pub fn is_noise(text: &str) -> bool {
    NOISE.iter().any(|start| text.starts_with(start))
}

pub fn kind_by_text(text: &str) -> Option<TriggerKind> {
    STARTS
        .iter()
        .find(|(start, _)| text.starts_with(start))
        .map(|(_, kind)| *kind)
}

/// The text without the context that the host or an IDE put in front.
pub fn without_preface(text: &str) -> &str {
    let mut text = text.trim();
    while let Some((name, rest)) = tagged::block(text)
        && ["system-reminder", "ide_opened_file", "ide_selection"].contains(&name)
    {
        text = rest.trim_start();
    }
    text
}

/// Whether the text is the host's record of a slash command or a shell command.
pub fn is_command(text: &str) -> bool {
    ["<command-name>", "<command-message>", "<bash-input>"]
        .iter()
        .any(|start| text.starts_with(start))
}

/// Whether the text is such a record in full, and not a sentence that opens with one of its tags.
pub fn is_whole_command(text: &str) -> bool {
    let has_command = tag("command-name", text)
        .or(tag("bash-input", text))
        .is_some();
    is_command(text) && has_command && tagged::split_preface(text).1.is_empty()
}

/// Reads such a record. `None` for a command that our mod ran.
pub fn command(text: &str) -> Option<Input> {
    if !is_command(text) {
        return None;
    }
    if text.starts_with("<bash-input>") {
        return Some(input(Kind::Shell, tag("bash-input", text)?));
    }
    let (name, arguments) = (
        tag("command-name", text)?,
        tag("command-args", text).unwrap_or(""),
    );
    // A skill's row starts with its message, a built-in's with its name. A goal also sets the agent to work.
    let is_skill = text.starts_with("<command-message>");
    let sets_goal = name == "/goal" && !["", "clear", "stop", "off", "cancel"].contains(&arguments);
    let command = slash(name, arguments)?;
    Some(Input {
        is_turn: is_skill || sets_goal,
        spent: command.spent && !is_skill,
        ..command
    })
}

/// A message from the queue, where a command is still as it was typed.
pub fn as_queued(input: Input) -> Option<Input> {
    if input.kind != Kind::Typed {
        return Some(Input {
            is_turn: false,
            ..input
        });
    }
    let (first, arguments) = input
        .text
        .split_once(char::is_whitespace)
        .unwrap_or((&input.text, ""));
    let name = first.strip_prefix('/').unwrap_or_default();
    if name.is_empty()
        || !name
            .chars()
            .all(|c| c.is_alphanumeric() || "_:-".contains(c))
    {
        return Some(Input {
            kind: Kind::Queued,
            ..input
        });
    }
    let spent = slash(first, arguments)?.spent;
    Some(Input {
        kind: Kind::Slash,
        is_turn: false,
        spent,
        ..input
    })
}

pub fn input(kind: Kind, text: &str) -> Input {
    let typed = tagged::mask(&without_pastes(text));
    Input {
        kind,
        text: text.to_owned(),
        typed: Some(typed).filter(|typed| typed != text),
        ..Input::default()
    }
}

pub fn tag<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let (opening, closing) = (format!("<{name}>"), format!("</{name}>"));
    let rest = &text[memmem::find(text.as_bytes(), opening.as_bytes())? + opening.len()..];
    Some(rest[..memmem::find(rest.as_bytes(), closing.as_bytes())?].trim())
}

/// Splits off the last lines, where the host says which files a message's images came from.
pub fn without_image_paths(text: &str) -> (&str, Vec<String>) {
    let (mut text, mut paths) = (text, Vec::new());
    while text.ends_with(']') {
        let (before, line) = text.rsplit_once('\n').unwrap_or(("", text));
        let Some(note) = line
            .strip_prefix("[Image: source: ")
            .or(line.strip_prefix("[Image source: "))
        else {
            break;
        };
        let note = note.trim_end_matches(']');
        paths.insert(
            0,
            note.split_once(", original ")
                .map_or(note, |(path, _)| path)
                .to_owned(),
        );
        text = before.trim_end();
    }
    (text, paths)
}

fn slash(name: &str, arguments: &str) -> Option<Input> {
    if arguments == SWAP_MARK {
        return None;
    }
    let spent = !arguments.is_empty() && SPENT.contains(&name.trim_start_matches('/'));
    Some(Input {
        spent,
        ..input(Kind::Slash, format!("{name} {arguments}").trim())
    })
}

fn without_pastes(text: &str) -> String {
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
    typed + rest
}

/// The session whose transcript the host points to, after a plan or a summary.
pub fn session_named(text: &str) -> Option<&str> {
    let (_, rest) = text.rsplit_once("transcript at: ")?;
    rest.split_once(".jsonl")?.0.rsplit(['/', '\\']).next()
}
