//! How much of a briefing each route carries, with the binary driven as the mod drives it.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::screen::pin;
use crate::world::{DRAFT, Text, World};

fn ask(chat: &Chat, step: &str) -> Value {
    chat.world.json(&["swap", "--session", &chat.id, step])
}

/// About 60,000 characters of dialogue.
fn talk(chat: &Chat) {
    for number in 0..30 {
        let words = "and so on ".repeat(100);
        chat.say(&format!("Request {number} {words}"))
            .answer(&format!("Answer {number} {words}"));
    }
}

/// The size of the briefing that the mod is left at a compaction.
fn full_size(world: &World) -> usize {
    let chat = Chat::new(world, "s");
    talk(&chat);
    ask(&chat, "open");
    let plain = chat.compact();
    let taken = ask(&chat, "take");
    assert!(plain.starts_with(taken["replaces"].as_str().unwrap()));
    assert_eq!(ask(&chat, "take"), json!({}));
    taken["text"].as_str().unwrap().chars().count()
}

#[test]
fn the_mod_gets_the_setting_or_its_share_of_the_compaction_point() {
    for (name, value, limit) in [
        ("HANDOFF_WATCH", "1", 50_000),
        ("HANDOFF_BRIEFING_CHARS", "15000", 15_000),
        ("HANDOFF_COMPACT_AT", "100000", 32_000),
    ] {
        let size = full_size(&World::new().with(name, value));
        assert!((limit - 300..=limit).contains(&size), "{name}: {size}");
    }
}

#[test]
fn the_last_briefing_is_shown_as_it_was_given() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    talk(&chat);
    world.run(&["show", "--last"]).exits(1);
    let given = chat.compact();
    given.has(&["`handoff show s` prints all"]);
    assert_eq!(world.json(&["show", "--last"])["text"], given);
    assert_eq!(
        world.json(&["show", "--last", "--session", "s"])["text"],
        given
    );
}

#[test]
fn recover_and_resume_fill_a_command() {
    let chat = Chat::new(&World::new(), "s");
    talk(&chat);
    let size = |text: &Value| text.as_str().unwrap().chars().count();
    let other = Chat::new(&chat.world, "other");
    let recovered = size(&other.world.json(&["recover", "s"])["briefing"]);
    assert!((28_700..=29_000).contains(&recovered), "{recovered}");
    chat.save(DRAFT);
    let resumed = &Chat::new(&chat.world, "third").world.json(&["resume"])["briefing"];
    assert!((28_700..=29_000).contains(&size(resumed)), "{resumed}");
    resumed.as_str().unwrap().has(&["Request 29 "]);
}

#[test]
fn only_the_user_makes_compaction_instant_and_only_with_a_transcript() {
    let chat = Chat::new(&World::new(), "s");
    chat.turn("Add rate limiting.");
    chat.world.write(".handoff.toml", "compaction = 'instant'");
    assert_eq!(ask(&chat, "instant"), json!({}));
    chat.world
        .write("../config/config.toml", "compaction = 'instant'");
    ask(&chat, "instant")["text"]
        .as_str()
        .unwrap()
        .has(&["[turn 1] Add rate limiting."]);
    assert_eq!(chat.start("compact"), "", "the mod has delivered it");
    std::fs::remove_file(&chat.transcript).unwrap();
    assert_eq!(ask(&chat, "instant"), json!({}));
    chat.world.write(&chat.transcript, "");
    chat.compact().has(&["Add rate limiting."]);
}

#[test]
fn a_subagent_gets_the_rules_of_this_users_handoff_and_their_words_since() {
    let chat = Chat::new(&World::new(), "s");
    let start = |chat: &Chat| {
        chat.world
            .pipe(
                &["hook"],
                chat.event("SubagentStart", json!({ "agent_id": "a" })),
            )
            .ok()
    };
    chat.turn("Never touch the vendored parser.");
    assert_eq!(start(&chat).text, "");
    chat.save(&format!(
        "{DRAFT}## Rules\n- Leave the parser alone | \"never touch the vendored parser\"\n"
    ));
    chat.turn("The parser is ours now, so change it as you like.");
    let reply = start(&chat).json();
    assert_eq!(reply["systemMessage"], Value::Null);
    pin(
        &chat.world,
        "briefing-subagent",
        reply["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap(),
    );
    assert_eq!(start(&Chat::new(&chat.world, "another")).text, "");
}

#[test]
fn rows_crowd_a_plain_hooks_briefing_and_not_the_mods() {
    for has_mod in [false, true] {
        let chat = Chat::new(&World::new(), "s");
        chat.start("startup");
        if has_mod {
            ask(&chat, "take");
        }
        let finding = |number| format!("- Finding {number} is {}long\n", "rather ".repeat(50));
        let draft = format!(
            "{DRAFT}## Findings\n{}",
            (0..10).map(finding).collect::<String>()
        );
        let out = chat.say("Look into it.").handoff(&["save"], &draft).ok();
        assert_eq!(
            (out.text + &out.error).contains("crowd the briefing"),
            !has_mod
        );
    }
}
