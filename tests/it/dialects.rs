//! Handoffs that other tools wrote.

use std::fs;

use crate::chat::{Chat, column};
use crate::world::{DRAFT, Text, World, fixture};

fn sample(dialect: &str) -> String {
    fs::read_to_string(fixture(&format!("dialects/{dialect}.md"))).unwrap()
}

#[test]
fn every_dialect_is_found_opened_whole_and_continued() {
    for (dialect, place) in [
        ("schema", "notes/handoffs/handoff-v1.md"),
        ("root", "HANDOFF.md"),
        ("chain", "plans/handoffs/HANDOFF_thumbs_2026-02-01.md"),
        ("brief", "handoffs/2026-02-01-0930-thumbs.md"),
        ("vault", "handoffs/h.md"),
        ("thoughts", "thoughts/shared/handoffs/general/h.md"),
        ("freeform", ".claude/handoffs/h.md"),
    ] {
        let world = World::new();
        world.git("switch -qc thumbs");
        let text = format!("\u{FEFF}{}", sample(dialect).replace('\n', "\r\n"));
        world.write(place, &text);
        let listed = &world.json(&["list"])["threads"][0]["handoffs"][0];
        assert_eq!(
            [&listed["dialect"], &listed["objective"], &listed["first"]],
            [
                dialect,
                "move thumbnails to a worker",
                "write the worker loop"
            ]
        );
        let chat = Chat::new(&world, "s");
        assert_eq!(chat.world.json(&["status"])["mode"], "resume");
        chat.handoff(&["resume"], "")
            .ok()
            .text
            .has(&sample(dialect).lines().map(str::trim).collect::<Vec<_>>());
        let saved = chat.save(DRAFT);
        assert_eq!(saved["supersedes"], listed["id"]);
        assert_eq!(
            Chat::new(&world, "t").world.json(&["resume"])["id"],
            saved["id"]
        );
        assert_eq!(world.read(place), text);
    }
}

#[test]
fn foreign_rows_are_carried_unchecked_and_drift_is_told() {
    let world = World::new();
    world.write("HANDOFF.md", sample("root"));
    world.run(&["check"]).exits(1).has(&[
        "The branch was `thumbs`",
        "`abc1234` is not in this repository",
    ]);
    world.run(&["resume"]).ok();
    let sections = &world.json(&["show", &world.save(&[], DRAFT)])["sections"];
    assert_eq!(
        [
            &sections["rules"][0]["text"],
            &sections["rules"][0]["proof"]
        ],
        ["keep the old URLs working", "unchecked"]
    );
    assert_eq!(
        column(&sections["dead_ends"], "text"),
        ["a thread per image ran out of memory"]
    );
    for command in ["forget", "archive"] {
        world
            .run(&[command, "HANDOFF.md"])
            .exits(2)
            .has(&["did not write"]);
    }
}

#[test]
fn a_chain_supersedes_its_own_parent() {
    let world = World::new();
    world.write(
        "plans/handoffs/HANDOFF_thumbs_2026-01-30.md",
        "# Old\n**Chain:** `thumbs` seq `1`\n",
    );
    world.write(
        "plans/handoffs/HANDOFF_thumbs_2026-02-01.md",
        sample("chain"),
    );
    assert_eq!(world.json(&["show"])["seq"], 2);
}

#[test]
fn the_schema_dialect_has_its_own_rules() {
    let (world, text) = (World::new(), sample("schema"));
    world.write("h.md", &text);
    world.run(&["lint", "h.md"]).ok();
    // Its writers may or may not count an unterminated last line.
    for (content, drift) in [
        ("123456\n", vec![]),
        ("123\n456", vec![]),
        ("1\n2\n34\n", vec!["file_changed"]),
        ("12\n", vec!["file_changed"]),
    ] {
        world.write("notes.txt", content);
        assert_eq!(
            column(&world.json(&["check", "h.md"])["drift"], "kind"),
            drift
        );
    }
    for (broken, finding) in [
        (
            text.replace(" | supersedes: none", ""),
            "header is missing or malformed",
        ),
        (
            text.replace("OBJ: move thumbnails to a worker\n", ""),
            "no OBJ",
        ),
        (text.replace("short", "long"), "context degradation"),
        (
            text.replace(
                "REJECTED\n",
                &format!("REJECTED\n{}", "  a | b\n".repeat(5)),
            ),
            "its cap is 5",
        ),
        (format!("{text}  and more\n"), "FIRST is longer than a line"),
        (format!("{text}FIRST\n  again\n"), "First is repeated"),
    ] {
        world.pipe(&["lint"], broken).exits(1).has(&[finding]);
    }
    let saved = Chat::new(&world, "s").say("hello").save(&text);
    assert_eq!(
        [
            &saved["dialect"],
            &saved["first"],
            &saved["sections"]["proposed"][0]["proof"]
        ],
        ["native", "write the worker loop", "origin-uncertain"]
    );
}
