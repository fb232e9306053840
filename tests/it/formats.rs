//! Files as released versions stored them. Never edit these fixtures: every later release must open them.

use std::fs;

use serde_json::json;

use crate::chat::{Chat, column};
use crate::world::{DRAFT, Text, World, fixture};

#[test]
fn format_1_opens_whole() {
    let world = World::new().with("HANDOFF_WARN_TURNS", "1");
    let read = |name: &str| fs::read_to_string(fixture(&format!("format-1/{name}"))).unwrap();
    let id = read("handoff.md")
        .lines()
        .find_map(|line| line.strip_prefix("id: "))
        .unwrap()
        .to_owned();
    world.write(format!(".handoff/{id}.md"), read("handoff.md"));
    world.write(format!(".handoff/plans/{id}.md"), read("plan.md"));
    world.write(format!(".handoff/records/{id}.json"), read("record.json"));
    world.write("HANDOFF.md", read("root-copy.md"));
    for (path, text) in crate::world::tree(&fixture("format-1/state")) {
        world.write(
            world
                .state("")
                .join(path.strip_prefix(fixture("format-1/state")).unwrap()),
            text,
        );
    }
    let sections = &world.json(&["show"])["sections"];
    assert_eq!(
        column(&sections["rules"], "quote"),
        [
            "Add rate limiting to the API. Do not touch the auth module.",
            "No new dependencies, vendor it instead"
        ]
    );
    assert_eq!(
        json!([
            sections["evidence"][0]["run"]["exit"],
            sections["state"][0]["file"]["lines"]
        ]),
        json!(["1", 1])
    );
    world
        .run(&["resume"])
        .ok()
        .text
        .has(&[
            "the user wrote on",
            "Start with Phase 1",
            "Keep the token bucket.",
        ])
        .lacks(&["edited after"]);
    assert!(world.has("HANDOFF.md.read"));
    let chat = Chat::new(&world, "fixture");
    chat.world
        .run(&["show", "fixture"])
        .ok()
        .text
        .has(&["Keep the token bucket."]);
    assert_eq!(chat.turn("go"), "", "the stored session was already nudged");
    assert_eq!(world.errors(), "");
}

#[test]
fn the_install_manifest_of_format_1_still_uninstalls() {
    let world = World::new();
    world.write(
        "../claude/skills/handoff/.installed.json",
        fs::read(fixture("format-1/installed.json")).unwrap(),
    );
    world.write(
        "../claude/settings.json",
        r#"{"a": 1, "permissions": {"allow": ["Skill(handoff)"]}}"#,
    );
    world.run(&["uninstall"]).ok();
    assert_eq!(world.read("../claude/settings.json"), r#"{"a": 1}"#);
}

#[test]
fn unknown_keys_are_kept_and_a_newer_format_is_refused() {
    let world = World::new();
    world.write(
        ".handoff/known.md",
        format!("---\nhandoff: 1\nid: known\nmood: calm\n---\n{DRAFT}## Later\n- new"),
    );
    world.write(
        ".handoff/future.md",
        format!("---\nhandoff: 3\nid: future\n---\n{DRAFT}"),
    );
    let shown = world.json(&["show"]);
    assert_eq!(
        [
            &shown["meta"]["mood"],
            &shown["sections"]["later"][0]["text"]
        ],
        ["calm", "new"]
    );
    assert_eq!(
        column(&world.json(&["list"])["threads"][0]["handoffs"], "id"),
        ["known"]
    );
    world
        .run(&["resume", "future"])
        .exits(2)
        .has(&["format 3", "upgrade handoff"]);
}

#[test]
fn later_words_and_wide_quotes_open_print_and_carry_whole() {
    const WIDE: &str =
        "The cache is slow. Use Redis for the cache. Never push to main. Do not touch the parser.";
    const LATER: &str = "Forget Redis, take Postgres.";
    let world = World::new();
    let id = "2026-12-26-1118-speed-up-the-cache-qvu1";
    let text = fs::read_to_string(fixture("later-words.md")).unwrap();
    world.write(format!(".handoff/{id}.md"), text);
    world.run(&["rules"]).ok().text.has(&[WIDE, LATER]);
    world.run(&["resume", id]).ok().text.has(&[WIDE, LATER]);
    let parent = world.json(&["show", id]);
    world.save(&["--thread", id], DRAFT);
    for shown in [parent, world.json(&["show"])] {
        let sections = &shown["sections"];
        assert_eq!(column(&sections["rules"], "quote"), [WIDE; 2]);
        assert_eq!(column(&sections["decided"], "quote"), [WIDE]);
        assert_eq!(
            sections["decided"][0]["later"],
            json!({ "quote": LATER, "date": "2026-12-26" })
        );
    }
}
