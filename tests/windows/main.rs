//! The Windows binary, in what differs there: drive letters, file locks, processes, a program in use.
//! From Linux, run `scripts/test-under-wine.sh`.

#![cfg(windows)]
#![allow(clippy::disallowed_methods)]

#[allow(dead_code)] // These tests use part of it.
#[path = "../it/chat.rs"]
mod chat;
#[allow(dead_code)]
#[path = "../it/codex/chat.rs"]
mod codex_chat;
mod install;
mod paths;
mod sessions;
#[path = "../it/world.rs"]
mod world;

use std::process::Child;

use world::World;

/// A process to be the host's: a shell that waits for its input.
fn terminal(world: &World) -> (World, Child) {
    let child = world.command("cmd.exe").spawn().unwrap();
    (world.with("CLAUDE_PID", child.id().to_string()), child)
}

/// Hooks exit 0 whatever happens, so only their log tells.
#[track_caller]
fn assert_no_hook_failed(world: &World) {
    let log = std::fs::read_to_string(world.state("errors.log"));
    assert_eq!(log.unwrap_or_default(), "");
}
