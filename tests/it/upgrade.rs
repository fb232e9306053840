//! Homes in which a release stored every kind of file. Never edit those fixtures: every later release must open them.
//! The tests here are of the home in format 1, and `format_2` has those of the next.
//!
//! The sessions `old`, `first` and `second` each saved a handoff, and the last two make one thread.
//! `third` resumed that thread and ended unsaved, and `boxed` took a snapshot in a sandbox.

mod format_2;

use serde_json::json;

use crate::chat::{Chat, column};
use crate::world::{DRAFT, Text, World, fixture, tree};

const WRITTEN_IN: &str = "/tmp/example";
const NEWEST: &str = "2026-12-25-1553-finish-rate-limiting-h5tr";

/// In the fixture, a leading `_` stands for a dot, so that git neither obeys nor skips those files.
fn home_from(name: &str) -> World {
    let (world, source) = (World::new(), fixture(name));
    let home = world.home.to_str().unwrap().replace('\\', "/");
    for (path, mut text) in tree(&source) {
        let name = path.strip_prefix(&source).unwrap().to_str().unwrap();
        let name = format!("/{name}").replace('\\', "/").replace("/_", "/.")[1..].to_owned();
        // Handoffs, records and skills are checked by hash, so the paths in them must stay.
        if (name.starts_with("state/") && !name.contains("/handoffs/"))
            || name.contains("/receipts/")
        {
            text = text.replace(WRITTEN_IN, &home);
        }
        world.write(format!("../{name}"), text);
    }
    world
}

fn released_home() -> World {
    home_from("format-1-home")
}

#[test]
fn threads_plans_and_proofs_open_unchanged() {
    let world = released_home();
    let stored = |world: &World| {
        let mut files = tree(&world.project.join(".handoff"));
        files.retain(|path, _| path.to_str().unwrap().contains("2026-12-25-1553"));
        files
    };
    let before = stored(&world);
    world.run(&["list", "--all"]).ok().text.has(&[
        "Rename the loader",
        "Add rate limiting",
        "Finish rate limiting",
        "Draft the guide",
    ]);
    let shown = world.json(&["show", NEWEST]);
    assert_eq!(
        shown["supersedes"],
        "2026-12-25-1553-add-rate-limiting-qd48"
    );
    let chat = Chat::new(&world, "new");
    chat.turn("Go on.");
    let briefing = chat.handoff(&["resume", NEWEST], "").ok().text;
    briefing.has(&[
        "the user wrote on 2026-12-25",
        "Do not touch the auth module.",
        "Serve it on port 81.",
        "A token bucket or a sliding window?",
        "The limiter resets on reload",
        "Phase 1",
    ]);
    briefing.lacks(&["unchecked:", "edited after"]);
    let next = chat.save(DRAFT);
    assert_eq!(next["supersedes"], NEWEST);
    let rules =
        |handoff: &serde_json::Value| column(&handoff["sections"]["rules"], "quote").join("|");
    assert_eq!(rules(&next), rules(&shown));
    let after = stored(&world);
    for (path, text) in before {
        assert_eq!(after.get(&path), Some(&text), "{path:?}");
    }
    assert_eq!(world.errors().lines().count(), 1);
}

#[test]
fn records_and_snapshots_keep_the_users_words() {
    let world = released_home();
    for (arguments, words) in [
        (&["show", NEWEST, "--words"][..], "Log every rejection."),
        (&["show", "third"], "Count the rejections too."),
        (&["show", "boxed"], "Remember the changelog."),
        (&["recover", "third"], "Count the rejections too."),
        (
            &["search", "config", "loader"],
            "keep the old name as an alias",
        ),
        (&["lint", ".handoff/drafts/long.md"], "no findings"),
    ] {
        world.run(arguments).ok().text.has(&[words]);
    }
}

#[test]
fn settings_and_what_the_hooks_learned_still_apply() {
    let world = released_home();
    let settings = &world.json(&["status"])["settings"];
    assert_eq!(
        json!([settings["confirm"], settings["commit"], settings["resume"]]),
        json!(["never", "never", "wait"])
    );
    let chat = Chat::new(&world.with("HANDOFF_WARN_TURNS", "30"), "new");
    chat.tokens.set(110_000);
    chat.turn("Deploy to db.corp.internal.");
    chat.turn("Go on.").has(&["compaction point of 150k"]);
    chat.compact().has(&["Deploy to"]).lacks(&["corp.internal"]);
    let checks = world.json(&["doctor"])["checks"].to_string();
    checks.lacks(&["SessionEnd never"]);
}

#[test]
fn the_root_copies_are_still_ours_to_replace() {
    let world = released_home();
    world.save(&["--new"], DRAFT);
    world.read("HANDOFF.md").has(&["Fix test_burst"]);
    world.run(&["resume", "HANDOFF.md"]).ok();
    world.read("HANDOFF.md.read").has(&["Fix test_burst"]);
}

#[test]
fn the_installation_uninstalls_after_an_upgrade_or_without_one() {
    for upgrades in [false, true] {
        let world = released_home();
        if upgrades {
            world.run(&["install"]).ok();
        }
        world.run(&["uninstall"]).ok();
        assert_eq!(
            world.read("../claude/settings.json"),
            "{\n  \"model\": \"opus\"\n}\n"
        );
        assert_eq!(world.read("../claude/CLAUDE.md"), "# My notes\n");
        assert!(!world.has("../claude/skills"));
    }
}

#[test]
fn turns_that_a_save_left_out_stay_out_though_the_transcript_has_them() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.turn("A private aside.");
    chat.turn("Back to the limiter.");
    chat.handoff(&["save", "--last-turns", "1"], DRAFT).ok();
    chat.answer("Saved.");
    // Format 1 left no trace of it but in the handoff.
    for folder in ["forgotten", "records", "sessions"] {
        std::fs::remove_dir_all(world.state(folder)).unwrap();
    }
    world.run(&["search", "private"]).exits(1);
    world
        .run(&["recover", "s"])
        .ok()
        .text
        .has(&["Back to the limiter."])
        .lacks(&["private"]);
    world.run(&["continue"]).ok();
    world.all_stored().lacks(&["private"]);
}
