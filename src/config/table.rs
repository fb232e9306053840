//! Every setting, once: its key, type, default, parser, and what a project's file may set it to.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use toml::Value;

use super::value::{self, Choice};
use crate::secrets::Secrets;

/// How a key is read.
pub struct Key {
    pub name: &'static str,
    pub set: fn(&mut Settings, &Value) -> Result<(), String>,
    pub project_may: ProjectMay,
}

/// What a project's file, which can come with a clone, may set a key to.
pub enum ProjectMay {
    Anything,
    Nothing,
    /// Only what makes us store less. The user is told, in these words, since it can hide their work.
    Restrict(&'static str),
    /// Any value but those that this picks.
    AllBut(fn(&Value) -> bool),
    /// A path inside the project.
    PointInside,
}

/// Makes `Settings`, its defaults and `KEYS` from one row per setting.
macro_rules! settings {
    ($($(#[$doc:meta])* $key:literal => $field:ident: $type:ty = $default:expr, $parser:path, $may:expr;)*) => {
        pub struct Settings {
            $($(#[$doc])* pub $field: $type,)*
            /// Junk that was passed over. A hook logs it; a command stops on it.
            pub errors: Vec<String>,
            /// Keys that are unknown, or not the project's to set.
            pub ignored: Vec<String>,
            /// Why `redact` or `disable` could not be read, if so. Hooks then store nothing.
            pub privacy_fault: Option<String>,
            /// What the project's file restricts, for the user.
            pub restrictions: Vec<String>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* errors: Vec::new(), ignored: Vec::new(), privacy_fault: None, restrictions: Vec::new() }
            }
        }

        pub const KEYS: &[Key] = &[$(Key {
            name: $key,
            set: |settings, value| $parser(&mut settings.$field, value),
            project_may: $may,
        }),*];
    };
}

use ProjectMay::{AllBut, Anything, Nothing, PointInside, Restrict};

settings! {
    "warn_turns" => warn_turns: usize = 25, value::number, Anything;
    "urge_turns" => urge_turns: usize = 35, value::number, Anything;
    "watch" => watch: bool = true, value::switch, Anything;
    "disable" => disable: bool = false, value::switch, Restrict("turns handoff's hooks off");
    "compact_at" => compact_at: Option<u64> = None, value::number_unless_zero, Anything;
    "dir" => dir: Option<PathBuf> = None, value::path, PointInside;
    "confirm" => confirm: Confirm = Confirm::Topics, value::choice, Anything;
    "resume" => resume: Resume = Resume::Continue, value::choice, Anything;
    "commit" => commit: Commit = Commit::Ask, value::choice, AllBut(value::is_always);
    "auto_swap" => auto_swap: bool = false, value::switch, AllBut(value::is_on);
    "briefing_chars" => briefing_chars: usize = 50_000, value::number, Anything;
    "compaction" => compaction: Compaction = Compaction::Host, value::choice, Nothing;
    /// A program and its arguments.
    "tracker" => tracker: Vec<String> = Vec::new(), value::program, Nothing;
    "journal" => journal: Option<PathBuf> = None, value::path, PointInside;
    "redact" => secrets: Secrets = Secrets::default(), value::patterns, Restrict("hides what its patterns match");
}

/// Makes the enum of a setting that is one of a few words. It is read, printed and serialised as that word.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal),* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
        pub enum $name {
            $(#[serde(rename = $word)] $variant),*
        }

        impl Choice for $name {
            const ALL: &[Self] = &[$(Self::$variant),*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(match self { $(Self::$variant => $word),* })
            }
        }
    };
}

choice! {
    /// When the model asks the user about a handoff's scope before it writes one.
    Confirm { Always = "always", Topics = "topics", Never = "never" }
}

choice! {
    /// Who compacts a conversation: the host's summariser, or the mod with a briefing.
    Compaction { Host = "host", Instant = "instant" }
}

choice! {
    /// Whether the model starts on First after resuming.
    Resume { Continue = "continue", Wait = "wait" }
}

choice! {
    /// Whether the model commits the session's work after a save.
    Commit { Ask = "ask", Always = "always", Never = "never" }
}
