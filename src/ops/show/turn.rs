//! One turn of a session, whole: all sides and the tools' output, in order.

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde::Serialize;

use crate::app::error::NotFound;
use crate::app::records::{self, Extent, ToolOutput};
use crate::app::sessions::{self, Work};
use crate::app::threads;
use crate::app::workspace::Workspace;
use crate::record::{Record, SessionId, Spoken};

#[derive(Serialize)]
pub struct WholeTurn {
    pub session: SessionId,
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
pub fn whole_turn(workspace: &Workspace, name: Option<&str>, turn: usize) -> Result<WholeTurn> {
    turn_of(workspace, session_named(workspace, name)?, turn)
}

fn turn_of(workspace: &Workspace, id: SessionId, turn: usize) -> Result<WholeTurn> {
    let record = records::load(workspace, &id, Extent::Whole);
    let is_dropped = records::dropped(workspace, &id).contains(turn);
    let dialogue = record.dialogue_with_rewound().into_iter();
    let mut entries: Vec<TurnEntry> = dialogue
        .filter(|spoken| spoken.turn() == turn)
        .map(TurnEntry::of_spoken)
        .collect();
    records::tool_output(
        workspace,
        &id,
        |output| output.turn == turn,
        |output| entries.push(TurnEntry::of_output(output)),
    )?;
    entries.sort_by_key(|entry| entry.line);
    // What a fork copied is in its parent's record.
    if entries.is_empty()
        && !is_dropped
        && (1..=record.turns_before()).contains(&turn)
        && let Some((parent, theirs)) =
            records::in_parent(workspace, &record, &(turn..turn + 1).into(), Extent::Whole)
        && let Some(theirs) = theirs.last()
    {
        return turn_of(workspace, parent.session, theirs);
    }
    ensure!(
        !entries.is_empty(),
        NotFound(why_missing(&id, &record, turn, is_dropped))
    );
    Ok(WholeTurn {
        has_transcript: records::transcript_of(workspace, &id).is_some(),
        session: id,
        turn,
        turns: record.turns,
        entries,
    })
}

fn session_named(workspace: &Workspace, name: Option<&str>) -> Result<SessionId> {
    let stored = match (name, &workspace.caller.session) {
        (None, Some(id)) => return Ok(id.clone()),
        (None, None) => threads::pick(workspace, None)?,
        (Some(name), _) => match sessions::resolve(workspace, name)? {
            Work::Session(id) => return Ok(id),
            Work::Handoff(stored) => *stored,
        },
    };
    match stored.saver() {
        Some(id) => Ok(id),
        None => bail!(NotFound(format!(
            "{} was not saved from a session of this user's, so it has no turns",
            stored.id()
        ))),
    }
}

fn why_missing(id: &SessionId, record: &Record, turn: usize, is_dropped: bool) -> String {
    if is_dropped {
        format!("turn {turn} of session {id} was dropped, by `--last-turns`, `--omit` or `forget`")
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
            label: spoken.label(),
            about,
            text,
            line: spoken.line(),
            at: spoken.at(),
            rewound: spoken.is_rewound(),
        }
    }

    fn of_output(output: ToolOutput) -> Self {
        Self {
            from: Speaker::Tool,
            label: ToolOutput::LABEL,
            about: Some(output.call),
            text: output.text,
            line: output.line,
            at: output.at,
            rewound: false,
        }
    }
}
