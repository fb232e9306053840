//! The agents that we run in. Each has a row of facts and a private module, which turns its events, files and
//! variables into neutral values. Nothing outside this folder knows one host from another.

pub mod agent;
mod claude;
mod codex;
pub mod event;
mod facts;
pub mod json;
pub mod reader;
pub mod registration;
pub mod setup;
mod setup_of;
mod wire;

use std::io::BufRead;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::nudge::CompactionPoint;
use crate::sys::liveness::Liveness;

use event::{ClearClues, HookEvent, Reply};
pub use facts::HostFacts;

/// Stored files name their host. One that names none is from the default.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Host {
    #[default]
    Claude,
    Codex,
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
    pub const ALL: [Host; 2] = [Host::Claude, Host::Codex];

    pub fn facts(self) -> &'static HostFacts {
        match self {
            Host::Claude => &claude::FACTS,
            Host::Codex => &codex::FACTS,
        }
    }

    /// The name that commands and stored files use.
    pub fn key(self) -> &'static str {
        match self {
            Host::Claude => "claude",
            Host::Codex => "codex",
        }
    }

    pub fn from_key(key: &str) -> Option<Host> {
        Host::ALL.into_iter().find(|host| host.key() == key)
    }

    /// The sessions whose shells this process runs in. Hosts inherit each other's variables, so with one host
    /// started from another's shell there are two.
    pub fn running_sessions() -> Vec<HostSession> {
        let mut sessions = Vec::new();
        for host in Host::ALL {
            let id = match host {
                Host::Claude => claude::variables::session_id(),
                Host::Codex => codex::sessions::running(),
            };
            sessions.extend(id.map(|id| HostSession { host, id }));
        }
        sessions
    }

    /// A host whose model may be the one running this command.
    pub fn enclosing() -> Option<Host> {
        Some(Host::running_sessions().first()?.host)
    }

    /// The session that a transcript file is of.
    pub fn session_of(transcript: &Path) -> Option<HostSession> {
        if let Some(id) = codex::sessions::of_rollout(transcript) {
            let host = Host::Codex;
            return Some(HostSession { host, id });
        }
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
            Host::Claude => {
                let mut event = claude::event::read(input)?;
                // Codex can import Claude Code's hooks, and runs them with an outer session's variables.
                event.take_if(|event| {
                    let transcript = event.transcript.as_deref();
                    transcript.and_then(codex::paths::RolloutName::of).is_some()
                });
                Ok(event)
            }
            Host::Codex => codex::event::read(input),
        }
    }

    /// A hook's output, for the event of this name.
    pub fn write_reply(self, event: &str, reply: &Reply) -> String {
        wire::write(event, reply)
    }

    /// Whether our hooks are registered so that a briefing of any length arrives whole.
    pub fn lifts_hook_cap(self, root: &Path) -> bool {
        match self {
            Host::Claude => false,
            Host::Codex => codex::config::lifts_hook_cap(root),
        }
    }

    /// Whether a session still runs, in a host whose sessions have no process of their own.
    pub fn liveness(self, session: &str, transcript: Option<&Path>) -> Liveness {
        match self {
            Host::Claude => Liveness::Unknown,
            Host::Codex => codex::sessions::liveness(session, transcript),
        }
    }

    /// For a session that began with `/clear`. `None` where the terminal's process tells which one it left.
    pub fn clear_clues(
        self,
        session: &str,
        transcript: Option<&Path>,
        root: &Path,
        now: jiff::Timestamp,
    ) -> Option<ClearClues> {
        match self {
            Host::Claude => None,
            Host::Codex => codex::sessions::clear_clues(session, transcript, root, now),
        }
    }

    /// In a hook, the process of the terminal that the session runs in.
    pub fn pid(self) -> Option<u32> {
        match self {
            Host::Claude => claude::variables::pid(),
            Host::Codex => None,
        }
    }

    /// When a fork starts, the session that it was made from, if the host tells a hook.
    pub fn fork_parent(self) -> Option<String> {
        match self {
            Host::Claude => claude::variables::fork_parent(),
            Host::Codex => None,
        }
    }

    /// In a hook, whether a person watches the session.
    pub fn is_attended(self) -> bool {
        match self {
            Host::Claude => claude::variables::is_attended(),
            Host::Codex => true,
        }
    }

    /// In a hook, the folder that the session started in.
    pub fn launch_dir(self) -> Option<PathBuf> {
        match self {
            Host::Claude => claude::variables::launch_dir(),
            Host::Codex => None,
        }
    }

    /// When a session starts, lets the model's shell find this binary.
    pub fn export_path(self) -> Result<()> {
        match self {
            Host::Claude => claude::variables::export_path(),
            Host::Codex => Ok(()),
        }
    }

    pub fn find_transcript(self, session: &str) -> Option<PathBuf> {
        match self {
            Host::Claude => claude::paths::find_transcript(session),
            Host::Codex => codex::paths::find_transcript(session),
        }
    }

    /// The transcripts of sessions that may have started at or under `root`. The caller must check each.
    pub fn transcripts_under(self, root: &Path) -> Vec<PathBuf> {
        match self {
            Host::Claude => claude::paths::transcripts_under(root),
            Host::Codex => codex::history::transcripts_under(root),
        }
    }

    /// `None` when automatic compaction is off.
    pub fn compaction_point(self, usage: &ContextUse, root: &Path) -> Option<CompactionPoint> {
        match self {
            Host::Claude => claude::compaction::point(usage, root),
            Host::Codex => codex::config::compaction_point(usage, root),
        }
    }

    /// Where the host really compacts, when it tells the mod that it does so at `reported` tokens.
    pub fn corrected_point(self, reported: u64) -> u64 {
        match self {
            Host::Claude => claude::compaction::with_percentage(reported),
            Host::Codex => reported,
        }
    }

    /// What keeps a briefing from replacing the conversation, if anything does.
    pub fn swap_blocker(self) -> Option<&'static str> {
        match self {
            Host::Claude => {
                claude::compaction::is_forbidden().then_some(claude::compaction::FORBID)
            }
            Host::Codex => Some(codex::FACTS.name),
        }
    }
}
