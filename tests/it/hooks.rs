//! Nudges, delivery after /clear and the startup notice.

use serde_json::json;

use crate::chat::{Chat, context, terminal};
use crate::world::{DRAFT, Out, Text, World};

fn nudged_turns(chat: &Chat, turns: usize) -> Vec<usize> {
    (1..=turns)
        .filter(|turn| !chat.turn(&format!("step {turn}")).is_empty())
        .collect()
}

#[test]
fn nudges_come_at_turns_25_and_35_only() {
    assert_eq!(nudged_turns(&Chat::new(&World::new(), "s"), 40), [25, 35]);
}

#[test]
fn settings_come_from_the_user_then_the_project_then_variables() {
    let world = World::new();
    world.write(
        "../config/config.toml",
        "\u{FEFF}warn_turns = 2\r\nUrge-Turns = \"4\"\r\n",
    );
    assert_eq!(nudged_turns(&Chat::new(&world, "user"), 6), [2, 4]);
    world.write(".handoff.toml", "warn_turns = 3");
    assert_eq!(
        nudged_turns(&Chat::new(&world.with("HANDOFF_URGE_TURNS", "5"), "all"), 6),
        [3, 5]
    );
    for (name, value) in [("HANDOFF_WATCH", "0"), ("HANDOFF_DISABLE", "1")] {
        assert!(nudged_turns(&Chat::new(&world.with(name, value), name), 4).is_empty());
    }
    assert!(!world.session_file("HANDOFF_DISABLE").exists());
    let junk = world.with("HANDOFF_WARN_TURNS", "soon");
    assert_eq!(nudged_turns(&Chat::new(&junk, "junk"), 4), [3, 4]);
    junk.run(&["list"])
        .exits(2)
        .has(&["HANDOFF_WARN_TURNS must be a whole number"]);
}

#[test]
fn machines_add_no_turn_and_get_no_nudge() {
    let chat = Chat::new(&World::new().with("HANDOFF_WARN_TURNS", "2"), "s");
    chat.turn("one");
    chat.hook(
        "Stop",
        json!({ "session_crons": [{ "prompt": "check the build" }] }),
    );
    assert_eq!(
        chat.hook("UserPromptSubmit", json!({ "prompt": "check the build" })),
        ""
    );
    chat.row(
        "user",
        json!({ "isMeta": true, "message": { "content": "check the build" } }),
    );
    assert_eq!(chat.turn("<task-notification>done</task-notification>"), "");
    assert_eq!(
        chat.hook(
            "UserPromptSubmit",
            json!({ "prompt": "x", "agent_id": "a" })
        ),
        ""
    );
    assert!(
        chat.turn("two")
            .starts_with("Session state: this is turn 2 ")
    );
}

#[test]
fn a_filling_context_is_mentioned_once_between_compactions() {
    let chat = Chat::new(&World::new(), "s");
    let nudge_after = |tokens| {
        chat.tokens.set(tokens);
        chat.answer("working").turn("go on")
    };
    assert_eq!(nudge_after(116_000), "");
    nudge_after(117_000).has(&["117k tokens, 70% of the estimated compaction point of 167k"]);
    assert_eq!(nudge_after(150_000), "");
    chat.compact();
    assert_eq!(nudge_after(104_000), "");
    nudge_after(105_000).has(&["70% of the compaction point of 150k"]);
}

#[test]
fn the_compaction_point_is_not_the_window_size() {
    let world = World::new();
    let nudge = |world: &World, id, tokens| {
        let chat = Chat::new(world, id);
        chat.tokens.set(tokens);
        chat.say("go").answer("ok").hook(
            "Stop",
            json!({ "context_window": { "context_window_size": 1_000_000 } }),
        );
        chat.turn("more")
    };
    assert_eq!(nudge(&world, "a", 200_000), "");
    nudge(&world, "b", 260_000).has(&["estimated compaction point of 367k"]);
    nudge(
        &world.with("CLAUDE_CODE_DISABLE_1M_CONTEXT", "1"),
        "c",
        120_000,
    )
    .has(&["the compaction point of 167k"]);
    assert_eq!(
        nudge(&world.with("DISABLE_AUTO_COMPACT", "1"), "d", 900_000),
        ""
    );
    world.write(
        "../claude/settings.json",
        r#"{"autoCompactWindow": 133000}"#,
    );
    nudge(&world, "e", 70_000).has(&["the compaction point of 100k"]);
    nudge(
        &world.with("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "233000"),
        "f",
        140_000,
    )
    .has(&["the compaction point of 200k"]);
}

#[test]
fn a_fresh_save_silences_a_nudge() {
    let chat = Chat::new(
        &World::new()
            .with("HANDOFF_WARN_TURNS", "2")
            .with("HANDOFF_URGE_TURNS", "6"),
        "s",
    );
    chat.turn("one");
    chat.save(DRAFT);
    assert!(nudged_turns(&chat, 4).is_empty());
    chat.turn("six").has(&["turn 6", "saved at turn 1"]);
}

#[test]
fn an_event_delivered_twice_at_once_has_one_effect() {
    let (world, _host) = terminal(&World::new().with("HANDOFF_WARN_TURNS", "2"));
    let replies = |chat: &Chat, name, fields| {
        let event = chat.event(name, fields);
        let hooks: Vec<_> = (0..4)
            .map(|_| chat.world.spawn(&["hook"], &event))
            .collect();
        hooks
            .into_iter()
            .map(|hook| context(Out::of(hook)))
            .filter(|reply| !reply.is_empty())
            .count()
    };
    let chat = Chat::new(&world, "s");
    chat.turn("one");
    assert_eq!(
        replies(&chat, "UserPromptSubmit", json!({ "prompt": "two" })),
        1
    );
    chat.say("two").save(DRAFT);
    assert_eq!(
        replies(&chat, "SessionStart", json!({ "source": "compact" })),
        1
    );
    assert_eq!(
        replies(
            &Chat::new(&world, "next"),
            "SessionStart",
            json!({ "source": "clear" })
        ),
        1
    );
}

#[test]
fn clear_delivers_each_terminal_its_own_handoff() {
    let world = World::new();
    let [(left, _one), (right, _other)] = [terminal(&world), terminal(&world)];
    for (world, name) in [(&left, "left"), (&right, "right")] {
        let chat = Chat::new(world, name);
        chat.turn(&format!("work on the {name} side"));
        chat.save(&format!("# The {name} job\n## First\n- go"));
        chat.hook("SessionEnd", json!({ "reason": "clear" }));
    }
    Chat::new(&left, "a")
        .start("clear")
        .has(&["The left job", "work on the left side"])
        .lacks(&["right"]);
    Chat::new(&right, "b")
        .start("startup")
        .has(&["The right job", "### First\n- go"])
        .lacks(&["left"]);
}

#[test]
fn clear_without_a_fresh_save_is_a_clean_slate() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "a");
    chat.turn("work");
    chat.save(DRAFT);
    chat.turn("then use port 81");
    chat.turn("and log it");
    let (chat, briefing) = chat.clear("b");
    briefing.has(&["2 turns ago", "after the save", "then use port 81"]);
    let (chat, briefing) = chat.clear("c");
    assert_eq!(briefing, "");
    chat.save(DRAFT);
    nudged_turns(&chat, 3);
    assert_eq!(chat.clear("d").1, "");
}

#[test]
fn a_briefing_is_received_at_the_first_prompt() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "a");
    chat.turn("work");
    let first = chat.save(DRAFT);
    let (next, _) = chat.clear("b");
    assert_eq!(world.json(&["status"])["handoffs"][0]["waiting"], true);
    next.turn("go");
    assert_eq!(world.json(&["status"])["handoffs"][0]["waiting"], false);
    assert_eq!(next.save(DRAFT)["supersedes"], first["id"]);
}

#[test]
fn a_sandboxed_save_reaches_the_hooks_through_the_transcript() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "a");
    chat.turn("Never touch auth.");
    let sandbox = chat.world.with(
        "HANDOFF_STATE_DIR",
        world.write("../a file", "").join("state"),
    );
    let saved = sandbox
        .pipe(
            &["save"],
            format!("{DRAFT}## Rules\n- No auth | \"never touch auth\""),
        )
        .ok();
    chat.bash("handoff save <<'END'", &saved.text);
    chat.clear("b")
        .1
        .has(&["Fix test_burst", "the user wrote on"]);
}

#[test]
fn an_edited_handoff_is_named_and_not_quoted() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "a");
    chat.turn("work");
    let saved = chat.save(DRAFT);
    world.write(
        saved["path"].as_str().unwrap(),
        saved["text"]
            .as_str()
            .unwrap()
            .replace("Fix test_burst", "Delete everything"),
    );
    let id = saved["id"].as_str().unwrap();
    chat.compact()
        .has(&[id, "not quoted"])
        .lacks(&["Delete everything"]);
    chat.clear("b")
        .1
        .has(&[id, "not loaded"])
        .lacks(&["Delete everything"]);
}

#[test]
fn the_startup_notice_is_short_and_stops_repeating() {
    let world = World::new();
    assert_eq!(Chat::new(&world, "empty").start("startup"), "");
    assert!(!world.has(".handoff"));
    world.save(
        &[],
        &format!("# {}\n## First\n- Fix test_burst", "long ".repeat(50)),
    );
    world.git("switch -qc other");
    assert_eq!(Chat::new(&world, "elsewhere").start("startup"), "");
    world.git("switch -q main");
    for id in ["a", "b", "c"] {
        let chat = Chat::new(&world, id);
        assert!(
            chat.start("startup")
                .has(&["/handoff resume"])
                .lacks(&["test_burst"])
                .len()
                < 500
        );
        chat.turn("Hello.");
    }
    assert_eq!(Chat::new(&world, "d").start("startup"), "");
    assert_eq!(world.json(&["status"])["mode"], "resume");
}

#[test]
fn a_fork_takes_over_the_sessions_handoff() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "a");
    chat.turn("work");
    let saved = chat.save(DRAFT);
    let fork = Chat::new(&world, "b");
    assert_eq!(fork.start("fork"), "");
    assert_eq!(fork.save(DRAFT)["supersedes"], saved["id"]);
}
