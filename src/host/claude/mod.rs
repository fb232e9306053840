//! Everything that knows Claude Code's formats: hook events, transcript rows, settings and variables.
//! It turns them into the neutral types of `record` and `hook`; no other module names a host's fields.

pub mod compaction;
pub mod event;
pub mod host;
mod prompt;
mod rows;
pub mod settings;
mod tools;
pub mod transcript;
