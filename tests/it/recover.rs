//! Crashes, sessions that ended unsaved, snapshots on demand, and forgetting.

use serde_json::json;

use crate::chat::{Chat, column, terminal};
use crate::world::{DRAFT, Text, World, tree};

#[test]
fn a_crash_is_announced_and_recovered_from() {
    let world = World::new();
    let (first, mut host) = terminal(&world);
    let chat = Chat::new(&first, "crashed");
    chat.turn("Add a limiter.");
    let saved = chat.save(DRAFT);
    chat.turn("Use port 81 from now on.");
    chat.say("Migrate.")
        .tool("Write", json!({ "file_path": "late.py" }), "ok", false)
        .bash("serve", "Command running in background with ID: b1. Output");
    chat.call("Bash", json!({ "command": "./migrate.sh" }));
    chat.queue("enqueue", Some("Skip the users table."));
    Chat::new(&world, "next-door")
        .start("startup")
        .lacks(&["recover"]);
    host.kill().unwrap();
    host.wait().unwrap();
    let next = Chat::new(&world, "next");
    assert!(
        next.start("startup")
            .has(&["`/handoff resume crashed`"])
            .len()
            < 500
    );
    next.world
        .run(&["status"])
        .ok()
        .text
        .has(&["crashed just now"]);
    let briefing = next.handoff(&["recover"], "").ok().text;
    briefing.has(&[
        "Fix test_burst",
        "Use port 81",
        "`late.py`",
        "never returned",
        "./migrate.sh",
        "Background task b1",
        "never delivered] Skip the users table.",
    ]);
    assert_eq!(next.save(DRAFT)["supersedes"], saved["id"]);
    Chat::new(&world, "later")
        .start("startup")
        .lacks(&["recover"]);
    chat.start("resume")
        .has(&["Skip the users table."])
        .lacks(&["Use port 81"]);
    chat.turn("Where were we?");
    assert_eq!(chat.start("resume"), "");
}

#[test]
fn sessions_that_ended_unsaved_are_listed() {
    let world = World::new();
    world.run(&["recover"]).exits(1);
    for (id, reason) in [
        ("saved", "other"),
        ("quit", "other"),
        ("cleared", "clear"),
        ("limited", "other"),
    ] {
        let chat = Chat::new(&world, id);
        chat.turn(&format!("work of {id}"));
        match id {
            "saved" => drop(chat.save(DRAFT)),
            "limited" => chat.row("assistant", json!({ "isApiErrorMessage": true, "message": { "model": "<synthetic>", "content": "Usage limit reached" } })),
            _ => {}
        }
        chat.hook("SessionEnd", json!({ "reason": reason }));
    }
    Chat::new(&world, "before-install").say("old work");
    world.write("../project-2/file", "");
    Chat::new(&world.at("project-2"), "other-project").say("not ours");
    let listed = world.json(&["recover"]);
    let mut found: Vec<_> = column(&listed["sessions"], "session")
        .into_iter()
        .zip(column(&listed["sessions"], "state"))
        .collect();
    found.sort();
    let limit = "stopped by a usage limit or an error";
    assert_eq!(
        found,
        [
            ("before-install", "not seen by the hooks"),
            ("cleared", "cleared"),
            ("limited", limit),
            ("quit", "ended without a save")
        ]
    );
    world
        .run(&["recover", "before"])
        .ok()
        .text
        .has(&["old work"]);
    world
        .run(&["recover", "limited"])
        .ok()
        .text
        .has(&["Usage limit reached"]);
}

#[test]
fn a_snapshot_outlives_its_transcript_even_from_a_sandbox() {
    let world = World::new();
    world.run(&["snapshot"]).exits(2).has(&["--session"]);
    for (id, state) in [
        ("free", world.state("")),
        ("boxed", world.write("../file", "").join("state")),
    ] {
        let chat = Chat::new(&world.with("HANDOFF_STATE_DIR", state), id);
        chat.say("Remember the milk.");
        chat.world.run(&["snapshot"]).ok();
        std::fs::remove_file(&chat.transcript).unwrap();
        chat.world
            .run(&["show", id])
            .ok()
            .text
            .has(&["Remember the milk."]);
    }
}

#[test]
fn forget_erases_every_copy() {
    for by_session in [false, true] {
        let world = World::new();
        let kept = world.save(&[], "# Other work\n## First\n- go");
        let chat = Chat::new(&world, "the-session");
        chat.turn("The codename is zebra.");
        let saved = chat.save("# About zebra\n## First\n- go");
        Chat::new(&world, "reader")
            .world
            .run(&["resume", saved["id"].as_str().unwrap()])
            .ok();
        world.save(&[], "# Later work\n## First\n- go");
        if by_session {
            chat.compact();
        }
        world
            .run(&[
                "forget",
                if by_session {
                    "the-session"
                } else {
                    saved["id"].as_str().unwrap()
                },
            ])
            .ok();
        let left = format!("{:?}{:?}", tree(&world.project), tree(&world.state("")));
        left.lacks(&["zebra"]).has(&[&kept]);
    }
}
