//! What was said, by the user, the agent, its subagents and anything else that addressed the agent.
//! Only a [`Said`] is the user's, so only a `Said` can prove a quote.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Stands in [`Said::typed`] for what the user did not type: a paste, a tagged block or an image.
pub const PASTE: char = '\u{FFFC}';
/// A shorter message, such as "hello" or "go on", names no work.
pub const REQUEST_BYTES: usize = 10;
/// The text of a message that holds nothing but images.
pub const IMAGE_ONLY: &str = "[Image]";

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Said {
    pub kind: Kind,
    pub text: String,
    /// 0 for words that the transcript has lost.
    pub line: usize,
    pub rewound: bool,
    pub turn: usize,
    /// Set the agent to work, unlike a note, a built-in command or a message in mid-turn.
    pub opens_turn: bool,
    pub at: Option<Timestamp>,
    /// How many compactions came before it.
    pub epoch: usize,
    /// The text with [`PASTE`] for each part that was not typed, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub typed: Option<String>,
    /// What a short reply or a note responded to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Answer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// Still in the queue where the transcript ends.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub waiting: bool,
    /// A command that the host carried out itself. Its arguments ask nothing of the agent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub spent: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Typed,
    Queued,
    Undelivered,
    Answer,
    RejectionNote,
    ApprovalNote,
    /// A skill or a command of the host's. Its text is the name, a space and the arguments.
    Slash,
    Shell,
    Plan,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Answer {
    pub question: String,
    pub answer: String,
    /// One of the agent's options, not the user's own wording.
    pub picked: bool,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Image {
    pub path: Option<String>,
}

/// Text that the agent addressed to the user. It never holds the agent's thinking.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct AgentText {
    pub text: String,
    pub line: usize,
    pub turn: usize,
    pub at: Option<Timestamp>,
    /// The agent stopped after it, so it is an answer and not a remark between tool calls.
    pub ends_turn: bool,
    pub rewound: bool,
}

/// The last thing that a subagent told the agent.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct SubagentReport {
    /// The host's id for the subagent, if it has one.
    pub agent: String,
    /// What it was asked to do, in a few words.
    pub task: String,
    pub text: String,
    pub line: usize,
    pub turn: usize,
    pub at: Option<Timestamp>,
    pub rewound: bool,
}

/// Text that reached the agent under the user's role, and is not known to be the user's.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Trigger {
    pub kind: TriggerKind,
    pub text: String,
    pub line: usize,
    /// The user's latest turn. A trigger does not count as one.
    pub turn: usize,
    pub at: Option<Timestamp>,
    /// Set the agent to work, unlike one that arrived in mid-turn.
    pub opens_turn: bool,
    pub rewound: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TriggerKind {
    Goal,
    Notification,
    Teammate,
    Channel,
    Scheduled,
    Plugin,
    /// A message of a chat that was imported from another agent, where much has the user's role.
    Imported,
    /// A tagged block that an app put before the user's words.
    Attached,
    /// A message too long or too strange to read. The text is what could be made of it.
    Unreadable,
    #[default]
    #[serde(other)]
    Unrecognised,
}

/// One entry of the dialogue.
#[derive(Debug, Clone, Copy)]
pub enum Spoken<'a> {
    User(&'a Said),
    Agent(&'a AgentText),
    Report(&'a SubagentReport),
    Trigger(&'a Trigger),
}

impl Said {
    /// False for a command that is spent or has no arguments, and for one of ours that only picks a mode or
    /// names what to resume.
    pub fn is_content(&self) -> bool {
        if self.kind != Kind::Slash {
            return true;
        }
        let Some((_, arguments)) = self.text.split_once(char::is_whitespace) else {
            return false;
        };
        let is_mode = self.is_our_skill()
            && matches!(
                arguments.split_whitespace().take(3).collect::<Vec<_>>()[..],
                ["write" | "review" | "cancel"] | ["resume" | "read"] | ["resume" | "read", _]
            );
        !(self.spent || arguments.is_empty() || is_mode)
    }

    /// Content, or a skill with no arguments, which asks for work too.
    pub fn is_request(&self) -> bool {
        self.is_content() || (self.opens_turn && !self.is_our_skill())
    }

    pub fn is_our_skill(&self) -> bool {
        let name = self.text.split_whitespace().next();
        self.kind == Kind::Slash && name.is_some_and(crate::text::is_our_skill)
    }

    /// What was typed after a command's name.
    pub fn arguments(&self) -> &str {
        let typed = self.typed.as_deref().unwrap_or(&self.text);
        typed
            .split_once(char::is_whitespace)
            .map_or("", |(_, arguments)| arguments)
    }

    /// The text, and a mark for each image.
    pub fn text_with_images(&self) -> String {
        let mut parts = Vec::new();
        if self.images.is_empty() || self.text != IMAGE_ONLY {
            parts.push(self.text.clone());
        }
        for image in &self.images {
            parts.push(match &image.path {
                Some(path) => format!("[Image: {path}]"),
                None => IMAGE_ONLY.to_owned(),
            });
        }
        parts.join(" ")
    }
}

impl TriggerKind {
    /// Whose words they are, for a reader.
    pub fn label(self) -> &'static str {
        match self {
            TriggerKind::Goal => "a goal",
            TriggerKind::Notification => "a notification",
            TriggerKind::Teammate => "another agent's message",
            TriggerKind::Channel => "a channel's message",
            TriggerKind::Scheduled => "a scheduled prompt",
            TriggerKind::Plugin => "a plugin's prompt",
            TriggerKind::Imported => "a message of an imported chat",
            TriggerKind::Attached => "a block sent with the prompt",
            TriggerKind::Unreadable => "a message that could not be read",
            TriggerKind::Unrecognised => "a message of unknown origin",
        }
    }
}

impl<'a> Spoken<'a> {
    /// Whose words they are, for a reader.
    pub fn label(self) -> &'static str {
        match self {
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

    pub fn text(self) -> &'a str {
        match self {
            Spoken::User(said) => &said.text,
            Spoken::Agent(reply) => &reply.text,
            Spoken::Report(report) => &report.text,
            Spoken::Trigger(trigger) => &trigger.text,
        }
    }

    pub fn line(self) -> usize {
        match self {
            Spoken::User(said) => said.line,
            Spoken::Agent(reply) => reply.line,
            Spoken::Report(report) => report.line,
            Spoken::Trigger(trigger) => trigger.line,
        }
    }

    pub fn turn(self) -> usize {
        match self {
            Spoken::User(said) => said.turn,
            Spoken::Agent(reply) => reply.turn,
            Spoken::Report(report) => report.turn,
            Spoken::Trigger(trigger) => trigger.turn,
        }
    }

    pub fn at(self) -> Option<Timestamp> {
        match self {
            Spoken::User(said) => said.at,
            Spoken::Agent(reply) => reply.at,
            Spoken::Report(report) => report.at,
            Spoken::Trigger(trigger) => trigger.at,
        }
    }

    pub fn is_rewound(self) -> bool {
        match self {
            Spoken::User(said) => said.rewound,
            Spoken::Agent(reply) => reply.rewound,
            Spoken::Report(report) => report.rewound,
            Spoken::Trigger(trigger) => trigger.rewound,
        }
    }

    pub fn opens_turn(self) -> bool {
        match self {
            Spoken::User(said) => said.opens_turn,
            Spoken::Trigger(trigger) => trigger.opens_turn,
            Spoken::Agent(_) | Spoken::Report(_) => false,
        }
    }
}
