//! The agents that we run in. Each has a row of facts and a private module, which turns its events, files and
//! variables into neutral values. Nothing outside this folder knows one host from another.

pub mod claude;
pub mod event;
mod facts;
pub mod json;
pub mod reader;
pub mod registration;
pub mod setup;
mod setup_of;

use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::nudge::CompactionPoint;
use event::{HookEvent, Reply};
pub use facts::HostFacts;

/// Stored files name their host. One that names none is from the default.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Host {
    #[default]
    Claude,
}

/// A session, as its host names it.
pub struct HostSession {
    pub host: Host,
    pub id: String,
}

/// How much of its context a session has used, from which a host works out when it will compact.
pub struct ContextUse<'a> {
    pub tokens: u64,
    pub window: Option<u64>,
    pub model: Option<&'a str>,
    /// The size at this model's last automatic compaction.
    pub last_seen: Option<u64>,
}

impl Host {
    pub const ALL: [Host; 1] = [Host::Claude];

    pub fn facts(self) -> &'static HostFacts {
        match self {
            Host::Claude => &claude::FACTS,
        }
    }

    /// The session whose shell this command runs in.
    pub fn running_session() -> Option<HostSession> {
        Some(HostSession {
            host: Host::Claude,
            id: claude::variables::session_id()?,
        })
    }

    /// The host whose model may be the one running this command.
    pub fn enclosing() -> Option<Host> {
        claude::variables::is_inside().then_some(Host::Claude)
    }

    /// The session that a transcript file is of.
    pub fn session_of(transcript: &Path) -> Option<HostSession> {
        Some(HostSession {
            host: Host::Claude,
            id: transcript.file_stem()?.to_string_lossy().into_owned(),
        })
    }

    /// A skill of ours as the user types it, such as `/handoff`.
    pub fn skill(self, name: &str) -> String {
        format!("{}{name}", self.facts().skill_prefix)
    }

    /// Reads a hook's input. `None` for an event that is not ours to act on.
    pub fn read_event(self, input: impl BufRead) -> Result<Option<HookEvent>> {
        match self {
            Host::Claude => claude::event::read(input),
        }
    }

    /// A hook's output, for the event of this name.
    pub fn write_reply(self, event: &str, reply: &Reply) -> String {
        match self {
            Host::Claude => claude::event::write(event, reply),
        }
    }

    /// In a hook, the process of the terminal that the session runs in.
    pub fn pid(self) -> Option<u32> {
        match self {
            Host::Claude => claude::variables::pid(),
        }
    }

    /// In a hook, whether a person watches the session.
    pub fn is_attended(self) -> bool {
        match self {
            Host::Claude => claude::variables::is_attended(),
        }
    }

    /// In a hook, the folder that the session started in.
    pub fn launch_dir(self) -> Option<PathBuf> {
        match self {
            Host::Claude => claude::variables::launch_dir(),
        }
    }

    /// When a session starts, lets the model's shell find this binary.
    pub fn export_path(self) -> Result<()> {
        match self {
            Host::Claude => claude::variables::export_path(),
        }
    }

    pub fn find_transcript(self, session: &str) -> Option<PathBuf> {
        match self {
            Host::Claude => claude::paths::find_transcript(session),
        }
    }

    /// The transcripts of sessions that may have started at or under `root`. The caller must check each.
    pub fn transcripts_under(self, root: &Path) -> Vec<PathBuf> {
        match self {
            Host::Claude => claude::paths::transcripts_under(root),
        }
    }

    /// `None` when automatic compaction is off.
    pub fn compaction_point(self, usage: &ContextUse, root: &Path) -> Option<CompactionPoint> {
        match self {
            Host::Claude => claude::compaction::point(usage, root),
        }
    }
}
