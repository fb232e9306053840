//! The real Claude Code and Codex against a scripted model: each test asserts on what the model was sent.
//! Opt in with `HANDOFF_TEST_CLAUDE=/path/to/claude cargo test --test host -- --ignored`.

#![cfg(unix)]
#![allow(clippy::disallowed_methods)]

mod chain;
mod codex;
mod delivery;
mod evidence;
mod forks;
mod model;
mod rig;
mod screen;
mod sessions;
mod setups;
mod steps;
mod story;
mod swap;
mod way_in;
#[path = "../it/world.rs"]
mod world;

const BRIEFING: &str = "# Briefing from handoff";

fn save(flags: &str, draft: &str) -> model::Reply {
    model::bash(&format!(
        "handoff save {flags} <<'HANDOFF_END'\n{draft}\nHANDOFF_END"
    ))
}
