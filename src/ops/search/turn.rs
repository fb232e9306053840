//! One turn of a session, whole: all sides and the tools' output, in order.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::kept::{KeptSession, own_command};
use crate::ops::conversation::Conversation;
use crate::ops::error::NotFound;
use crate::ops::{select, sessions};
use crate::record::{Kind, ReceiptKind, Spoken};
use crate::state::safe_id;
use crate::state::transcript::ToolOutput;
use crate::store::Catalog;

#[derive(Serialize)]
pub struct WholeTurn {
    pub session: String,
    pub turn: usize,
    /// How many turns the session has.
    pub turns: usize,
    /// Without the transcript there is no tool output.
    pub has_transcript: bool,
    pub entries: Vec<TurnEntry>,
}

#[derive(Serialize)]
pub struct TurnEntry {
    pub from: Speaker,
    /// Whose words they are, for a reader.
    pub label: &'static str,
    /// The tool's call, the subagent's task, or what the user responded to.
    pub about: Option<String>,
    pub text: String,
    pub line: usize,
    pub at: Option<Timestamp>,
    /// The user went back to before it.
    pub rewound: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    User,
    Agent,
    Subagent,
    Tool,
    Other,
}

/// `name` means a session, or a handoff and so the session that saved it. With none, it is the running session.
pub fn whole_turn(
    conversation: &Conversation,
    name: Option<&str>,
    turn: usize,
) -> Result<WholeTurn> {
    let catalog = conversation.workspace.store.everything();
    let id = session_named(conversation, &catalog, name)?;
    let session = KeptSession::open(conversation, &catalog, &id);
    let dialogue = session.record.dialogue_with_rewound().into_iter();
    let mut entries: Vec<TurnEntry> = dialogue
        .filter(|spoken| spoken.turn() == turn)
        .map(TurnEntry::of_spoken)
        .collect();
    session.tool_output(
        |output| output.turn == turn,
        |output| entries.push(TurnEntry::of_output(output)),
    )?;
    entries.sort_by_cached_key(|entry| entry.line);
    ensure!(!entries.is_empty(), NotFound(why_missing(&session, turn)));
    Ok(WholeTurn {
        session: id,
        turn,
        turns: session.record.turns,
        has_transcript: session.has_transcript(),
        entries,
    })
}

pub fn label_of(spoken: Spoken) -> &'static str {
    match spoken {
        Spoken::User(said) => match said.kind {
            Kind::Plan => "a plan that the user approved",
            Kind::Answer => "the user's answer",
            Kind::Undelivered => "the user's words, never delivered",
            Kind::Shell => "a command that the user ran",
            _ if said.typed.is_some() => "the user's words, with a paste",
            _ => "the user's words",
        },
        Spoken::Agent(_) => "the agent's words, unchecked",
        Spoken::Report(_) => "a subagent's report, unchecked",
        Spoken::Trigger(trigger) => trigger.kind.label(),
    }
}

pub const TOOL_OUTPUT: &str = "tool output";

fn session_named(
    conversation: &Conversation,
    catalog: &Catalog,
    name: Option<&str>,
) -> Result<String> {
    let session = match name {
        Some(name) => sessions::meant_by(conversation, catalog, name),
        None => conversation.session.clone(),
    };
    if let Some(id) = session {
        return Ok(id);
    }
    if let Some(name) = name
        && catalog.matching(name).is_empty()
        && !conversation.workspace.folder.join(name).is_file()
    {
        bail!(NotFound(format!(
            "no handoff, and no one session of this project, matches `{name}`; `handoff list` and \
             `handoff recover --list` show them"
        )));
    }
    let stored = select::pick(conversation, catalog, name)?;
    // Anyone else's file could name any session of this user's, in any project.
    match &stored.handoff.meta.session {
        Some(id) if conversation.vouches(&stored.hash, ReceiptKind::Saved) => Ok(safe_id(id)),
        _ => bail!(NotFound(format!(
            "{} was not saved from a session of this user's, so it has no turns",
            stored.id()
        ))),
    }
}

fn why_missing(session: &KeptSession, turn: usize) -> String {
    let KeptSession { id, record, .. } = session;
    if turn < session.first_turn {
        format!("turn {turn} of session {id} was dropped, by `--last-turns` or `forget`")
    } else if record.turns == 0 {
        format!("session {id} has no turns, or its transcript has expired")
    } else {
        format!(
            "session {id} has no turn {turn}; its last is {}",
            record.turns
        )
    }
}

impl TurnEntry {
    fn of_spoken(spoken: Spoken) -> Self {
        let (from, about, text) = match spoken {
            Spoken::User(said) => (Speaker::User, said.asked.clone(), said.text_with_images()),
            Spoken::Agent(reply) => (Speaker::Agent, None, reply.text.clone()),
            Spoken::Report(report) => (
                Speaker::Subagent,
                Some(report.task.clone()),
                report.text.clone(),
            ),
            Spoken::Trigger(trigger) => (Speaker::Other, None, trigger.text.clone()),
        };
        Self {
            from,
            label: label_of(spoken),
            about,
            text,
            line: spoken.line(),
            at: spoken.at(),
            rewound: spoken.is_rewound(),
        }
    }

    fn of_output(mut output: ToolOutput) -> Self {
        if let Some(verb) = own_command(&output) {
            output.call = format!("handoff {verb}");
            output.text = "(Left out, as it only repeats what is stored.)".to_owned();
        }
        Self {
            from: Speaker::Tool,
            label: TOOL_OUTPUT,
            about: Some(output.call),
            text: output.text,
            line: output.line,
            at: output.at,
            rewound: false,
        }
    }
}
