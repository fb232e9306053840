//! Ways in which people set Claude Code up. The host tests of the same name show what the host does in them.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::{DRAFT, Text, World};

const SETTINGS: &str = "../claude/settings.json";

/// An install, with `extra` in the project's settings.
fn installed(extra: &Value) -> World {
    let world = World::new();
    world.run(&["install"]).ok();
    world.write(".claude/settings.json", extra.to_string());
    world
}

#[test]
fn doctor_finds_what_switches_a_part_off() {
    for (extra, fault) in [
        (
            json!({ "permissions": { "ask": ["Bash"] } }),
            "ask about handoff's commands",
        ),
        (
            json!({ "permissions": { "deny": ["Bash(handoff:*)"] } }),
            "refuse handoff's",
        ),
        (
            json!({ "skillOverrides": { "handoff": "off" } }),
            "switches /handoff off",
        ),
        (
            json!({ "enabledPlugins": { "handoff-swap@skills-dir": false } }),
            "off the mod",
        ),
        (
            json!({ "env": { "DISABLE_COMPACT": "1" } }),
            "from swapping",
        ),
    ] {
        installed(&extra).run(&["doctor"]).exits(1).has(&[fault]);
    }
}

#[test]
fn doctor_passes_what_does_no_harm() {
    let powershell = json!({ "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1" });
    for extra in [
        json!({ "allowManagedHooksOnly": true }),
        json!({ "permissions": { "ask": ["Bash(git push *)"] } }),
        json!({ "permissions": { "deny": ["Bash"] }, "env": powershell }),
        json!({ "skillOverrides": { "handoff": "user-invocable-only" } }),
    ] {
        installed(&extra).run(&["doctor"]).ok();
    }
}

#[test]
fn doctor_passes_a_project_install_from_a_linked_worktree() {
    let world = World::new();
    world.run(&["install", "--project"]).ok();
    world.git("worktree add -q ../linked");
    world.at("linked").run(&["doctor"]).ok();
}

#[test]
fn doctor_notices_a_session_that_no_hook_saw_until_the_settings_change() {
    let world = installed(&json!({}));
    // A file's time is only as fine as the system's clock tick.
    let tick = || std::thread::sleep(std::time::Duration::from_millis(30));
    tick();
    Chat::new(&world, "unseen").say("Add rate limiting.");
    world
        .run(&["doctor"])
        .exits(1)
        .has(&["no hook ran in the latest session"]);
    tick();
    world.write(SETTINGS, world.read(SETTINGS) + "\n");
    world.run(&["doctor"]).ok();
}

#[test]
#[cfg(unix)]
fn doctor_names_the_oldest_git() {
    let world = installed(&json!({}));
    world.program("git", "echo 'git version 2.17.1'");
    let said = world.run(&["doctor"]).exits(1);
    said.has(&["version 2.17.1 is too old", "install git 2.26.0 or later"]);
}

/// The first nudge of a session of `model`, with a context of a million tokens, that holds `tokens`.
fn nudge(world: &World, model: &str, tokens: u64) -> String {
    let chat = Chat::new(world, "s");
    chat.turn("go");
    let message = json!({ "model": model, "content": [], "usage": { "input_tokens": tokens } });
    chat.row("assistant", json!({ "message": message }));
    chat.hook(
        "Stop",
        json!({ "context_window": { "context_window_size": 1_000_000 } }),
    );
    chat.turn("more")
}

#[test]
fn the_compaction_point_is_where_the_host_was_seen_to_compact() {
    let (opus, sonnet) = ("claude-opus-5-6", "claude-sonnet-4-6");
    for (variable, value, model, point) in [
        ("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "50", opus, 490),
        ("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "500k", opus, 467),
        ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "100000", opus, 367),
        ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "100000", "another", 67),
        ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "", sonnet, 967),
    ] {
        nudge(&World::new().with(variable, value), model, point * 700)
            .has(&[&format!("compaction point of {point}k")]);
    }
}

#[test]
fn a_person_in_an_editors_terminal_may_name_any_file() {
    let world = World::new().with("CLAUDECODE", "1");
    world.write("../elsewhere.md", DRAFT);
    world.run(&["save", "../elsewhere.md"]).ok();
}

#[test]
fn the_percentage_lowers_what_the_mod_is_told() {
    let world = World::new().with("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "50");
    let report = [
        "swap",
        "turn",
        "--session=s",
        "--threshold=967000",
        "--tokens=1000",
    ];
    world.run(&report).ok();
    nudge(&world, "claude-opus-5-6", 350_000).has(&["the compaction point of 490k"]);
}

#[test]
fn a_swap_that_the_host_forbids_is_not_promised() {
    let chat = Chat::new(&World::new().with("DISABLE_COMPACT", "1"), "s");
    chat.turn("go");
    let saved = chat.world.pipe(&["save", "--swap"], DRAFT).ok();
    saved.text.has(&["DISABLE_COMPACT", "type /clear"]);
}
