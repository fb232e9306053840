//! `doctor` passes a sound install, and names each fault with its fix.

use serde_json::json;

use crate::chat::Chat;
use crate::codex::chat::{CodexChat, Shape};
use crate::world::{Text, World};

fn installed() -> World {
    let world = World::new();
    world.run(&["install"]).ok();
    world
}

/// Breaks a sound install, and expects the fault.
#[track_caller]
fn finds(fault: &str, damage: impl FnOnce(&World)) {
    let world = installed();
    damage(&world);
    world.run(&["doctor"]).exits(1).has(&[fault, "fix: "]);
}

fn replace(from: &str, to: &str) -> impl FnOnce(&World) {
    move |world| {
        drop(world.write(
            "../claude/settings.json",
            world.read("../claude/settings.json").replacen(from, to, 1),
        ))
    }
}

#[test]
fn a_sound_install_passes_and_the_sample_leaves_no_trace() {
    World::new()
        .run(&["doctor"])
        .exits(1)
        .has(&["FAIL  registration", "handoff install"]);
    let world = installed();
    world
        .run(&["doctor"])
        .ok()
        .text
        .has(&["ok  sample run", "UserPromptSubmit never"]);
    assert!(!world.has("../state"));
    Chat::new(&world, "s").turn("go");
    world
        .run(&["doctor"])
        .ok()
        .text
        .has(&["UserPromptSubmit just now", "read 1 turn"]);
}

#[test]
fn each_fault_is_found() {
    finds("no hook for PreCompact", replace("PreCompact", "Other"));
    finds(
        "which is not there",
        replace("\"command\": \"", "\"command\": \"/gone"),
    );
    finds(
        "missing: Bash(handoff save *)",
        replace("handoff save", "other"),
    );
    finds(
        "disableAllHooks in",
        replace("{", "{\"disableAllHooks\": true,"),
    );
    finds(
        "registered twice",
        replace("{", "{\"enabledPlugins\": {\"handoff@handoff\": true},"),
    );
    finds(
        "settings.json:1 is not strict JSON",
        replace("{", "{ // note"),
    );
    finds("outdated or edited: handoff/SKILL.md", |world| {
        drop(world.write("../claude/skills/handoff/SKILL.md", "old"))
    });
    finds("`commit` must be one of", |world| {
        drop(world.write(".handoff.toml", "commit = 'maybe'"))
    });
    finds("FAIL  folders", |world| {
        drop(world.write("../state", "a file"))
    });
    finds("the event is not JSON", |world| {
        drop(world.pipe(&["hook"], "{"))
    });
    finds("FAIL  transcript format", |world| {
        let chat = Chat::new(world, "s");
        chat.turn("go");
        world.write(&chat.transcript, "{\"kind\":\"utterance\"}\n");
    });
}

#[test]
#[cfg(unix)]
fn an_old_host_and_a_binary_that_does_nothing_are_found() {
    finds("the hooks (exec form) need 2.1.139", |world| {
        drop(world.program("claude", "echo '2.1.100 (Claude Code)'"))
    });
    finds("the swap (a mod) needs 2.1.287", |world| {
        drop(world.program("claude", "echo '2.1.250 (Claude Code)'"))
    });
    finds("SessionStart left no trace", |world| {
        replace(
            crate::world::BINARY,
            world.program("handoff", "true").to_str().unwrap(),
        )(world)
    });
}

#[test]
fn with_no_host_named_each_that_is_installed_is_checked() {
    let world = World::new();
    world.run(&["install", "--host", "codex"]).ok();
    let said = world.run(&["doctor"]).exits(1);
    said.has(&["not trusted", "in a terminal", "Found 1 fault."]);
    world.run(&["install"]).ok();
    let said = world.run(&["doctor"]).exits(1);
    said.has(&[
        "Claude Code:\n",
        "\nCodex:\n",
        "\nAny agent:\n",
        "Found 1 fault.",
    ]);
    world.run(&["doctor", "--host", "claude"]).ok();
}

#[test]
fn calls_that_cannot_be_read_are_noticed() {
    let chat = CodexChat::with(&World::new(), Shape::LegacyScripts, json!({}));
    let doctor = || chat.outside.run(&["doctor", "--host", "codex"]).exits(1);
    chat.say("Test it.").run("pytest", 0, "");
    chat.printed(&chat.script("tools.exec_command(made())"), "completed", &[]);
    doctor().has(&["ok  transcript format", "cannot read 1 of 2 tool calls"]);
    for _ in 0..2 {
        chat.row(
            "response_item",
            json!({ "type": "future_call", "program": "ls" }),
        );
    }
    doctor().has(&["FAIL  transcript format: cannot read 3 of 4 tool calls"]);
}

#[test]
#[cfg(unix)]
fn hooks_and_plugins_of_another_version_are_found() {
    finds("bin/handoff is another version", |world| {
        let older = world.program("handoff", "echo handoff 0.1.0");
        replace(crate::world::BINARY, older.to_str().unwrap())(world)
    });
    let world = World::new();
    world.copy_program(
        crate::world::BINARY.as_ref(),
        &world.home.join("bin/handoff"),
    );
    let enabled = r#"{"enabledPlugins": {"handoff@handoff": true}}"#;
    world.write("../claude/settings.json", enabled);
    let doctor = |copies: serde_json::Value| {
        let list = serde_json::json!({ "version": 2, "plugins": { "handoff@handoff": copies } });
        world.write("../claude/plugins/installed_plugins.json", list.to_string());
        world.run(&["doctor"])
    };
    doctor(serde_json::json!([{ "scope": "user", "version": "0.1.0" }]))
        .exits(1)
        .has(&["are version 0.1.0", "claude plugin update handoff@handoff"]);
    doctor(serde_json::json!([
        { "scope": "user", "version": env!("CARGO_PKG_VERSION") },
        { "scope": "project", "projectPath": "/elsewhere", "version": "0.1.0" },
    ]))
    .ok();
}
