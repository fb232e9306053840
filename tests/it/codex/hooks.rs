//! Codex's limits, and one host inside another.

use serde_json::json;

use super::chat::CodexChat;
use crate::chat::{Chat, column, terminal};
use crate::world::{DRAFT, Text, World};

#[test]
fn the_cap_is_counted_in_bytes() {
    let chat = CodexChat::new(&World::new());
    for _ in 0..30 {
        chat.say("調べて。")
            .answer(&"原因はキャッシュです。".repeat(30));
    }
    assert!((5_000..=10_000).contains(&chat.compact().len()));
}

#[test]
fn the_compaction_point_comes_from_the_rollout_and_the_settings() {
    let world = World::new();
    let nudge = |tokens| {
        let chat = CodexChat::new(&world);
        chat.say("go").usage(tokens, 1);
        chat.turn("more")
    };
    assert_eq!(nudge(170_000), "");
    nudge(172_000).has(&["70% of the compaction point of 244k", "$handoff saves one"]);
    world.write(
        "../.codex/config.toml",
        "model_auto_compact_token_limit = 100000",
    );
    nudge(80_000).has(&["80% of the compaction point of 100k"]);
}

#[test]
fn codex_inside_claude_code_leaves_the_outer_session_alone() {
    let (world, _host) = terminal(&World::new());
    let outer = Chat::new(&world, "outer");
    outer.start("startup");
    outer.turn("Outer words.");
    outer.save(DRAFT);
    let before = world.read(world.session_file("outer"));
    let inner = CodexChat::new(&outer.world);
    assert_eq!(inner.start("clear"), "");
    inner.turn("Inner words.");
    // A hook of Claude Code's that Codex imported.
    let event = json!({
        "hook_event_name": "SessionStart", "source": "clear",
        "session_id": inner.id, "transcript_path": *inner.rollout.borrow(),
    });
    assert_eq!(outer.world.pipe(&["hook"], event.to_string()).ok().text, "");
    inner.fire("SessionEnd", json!({ "session_id": null }));
    outer.answer("The outer transcript is the newer one.");
    assert_eq!(
        column(&inner.world.json(&["record"])["said"], "text"),
        ["Inner words."]
    );
    assert_eq!(world.read(world.session_file("outer")), before);
}

#[test]
fn claude_code_inside_codex_is_the_running_session() {
    let outer = CodexChat::new(&World::new());
    outer.start("startup");
    let inner = Chat::new(&outer.world, "inner");
    inner.start("startup");
    inner.turn("Inner words.");
    outer.turn("Outer words.");
    assert_eq!(column(&inner.record()["said"], "text"), ["Inner words."]);
    assert_eq!(
        column(&outer.world.json(&["record"])["said"], "text"),
        ["Outer words."]
    );
}

#[test]
fn inside_codex_commands_read_only_the_projects_text() {
    let chat = CodexChat::new(&World::new());
    let outside = chat.world.write("../notes.md", DRAFT);
    let refused = chat.world.run(&["lint", outside.to_str().unwrap()]);
    refused.exits(2).has(&["inside a Codex session"]);
}

#[test]
fn the_fullest_quota_counts_until_it_is_reset() {
    let nudge = |resets: u64| {
        let chat = CodexChat::new(&World::new());
        chat.say("go");
        for (id, percent, resets) in [("codex", 95, resets), ("other", 2, 4_000_000_000)] {
            let primary = json!({ "used_percent": percent, "resets_at": resets });
            let limits = json!({ "limit_id": id, "primary": primary });
            chat.event("token_count", json!({ "rate_limits": limits }));
            chat.fire("Stop", json!({}));
        }
        chat.turn("more")
    };
    nudge(4_000_000_000).has(&["95%"]);
    assert_eq!(nudge(1_000_000_000), "");
}

#[cfg(unix)]
#[test]
fn a_session_that_began_in_a_linked_folder_is_found() {
    let world = World::new();
    let link = world.home.join("link");
    std::os::unix::fs::symlink(&world.project, &link).unwrap();
    let chat = CodexChat::with(&world, super::chat::Shape::Items, json!({ "cwd": link }));
    chat.say("Mind the zebra.").answer("ok");
    world
        .run(&["search", "zebra"])
        .ok()
        .text
        .has(&["Mind the zebra."]);
}
