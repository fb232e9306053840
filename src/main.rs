//! `handoff` carries a coding session's working state across /clear, compaction, crashes and changes of agent.
//! docs/architecture.md has the map of these modules.
//!
//! | To add | Do this |
//! |---|---|
//! | A host | Add a variant to `Host`, and a private module in `host/` with its facts, its readers of events and transcripts, and its setup. The compiler lists the `match`es to extend. Then add it to `tests/it/contract.rs`. |
//! | A section | Add a row to `document/section.rs`, any check of its rows to `document/lint.rs`, and its rank to `briefing/handoff.rs`. |
//! | A command | Write `ops/NAME.rs`, which returns a `Serialize` struct, and `cli/NAME.rs`, with the arguments and the text. List it in `cli/mod.rs`. |
//! | A setting | Add a row to `config/table.rs`. |
//! | A skill | Write it in no host's syntax, with the plugin's front matter. Each host's `setup.rs` adapts it at install. |

mod app;
mod briefing;
mod cli;
mod config;
mod document;
mod git;
mod hook;
mod host;
mod install;
mod nudge;
mod ops;
mod project;
#[cfg(test)]
mod properties;
mod record;
mod secrets;
mod shell;
mod snapshot;
mod state;
mod store;
mod swap;
mod sys;
mod text;
mod tracker;

use std::process::ExitCode;

fn main() -> ExitCode {
    // A hook must not meet the argument parser: its exit code 2 would block the user's prompt.
    let arguments = || std::env::args_os().skip(1);
    let mut words = arguments().filter(|argument| !argument.as_encoded_bytes().starts_with(b"-"));
    if words.next().is_some_and(|command| command == "hook")
        && !arguments().any(|argument| argument == "--help" || argument == "-h")
    {
        let named = words
            .next()
            .and_then(|key| host::Host::from_key(key.to_str()?));
        hook::shell::main(named.unwrap_or_default());
        return ExitCode::SUCCESS;
    }
    if arguments().len() == 0 && hook::borrowed::is_given_event() {
        return ExitCode::SUCCESS;
    }
    cli::main()
}
