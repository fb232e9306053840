//! The record that is kept with a session: what it spares, what it holds, and when it starts again.

use serde_json::{Value, json};

use crate::chat::{Chat, column};
use crate::world::{DRAFT, Text, World, tree};

/// The session's whole record, as commands get it from what was kept.
fn kept(chat: &Chat) -> Value {
    chat.world.json(&["snapshot"])["snapshot"]["record"].take()
}

/// The briefing after a compaction that adds nothing to the transcript.
fn brief(chat: &Chat) -> String {
    chat.hook("PreCompact", json!({}));
    chat.start("compact")
}

fn stored_text(chat: &Chat) -> String {
    let files = tree(&chat.world.state(""));
    files.into_values().collect()
}

/// More turns than a briefing loads.
fn long_session() -> Chat {
    let chat = Chat::new(&World::without_git(), "the-session");
    chat.turn("Never touch the billing code.");
    for number in 0..1100 {
        chat.say(&format!("step {number}"))
            .answer(&format!("did {number}"));
        if number % 2 == 0 {
            let path = format!("/p/{}.rs", number % 700);
            chat.tool("Edit", json!({ "file_path": path }), "", false)
                .bash("make", "ok");
        }
        if number == 900 {
            chat.compact();
        }
    }
    chat.compact();
    chat
}

#[test]
fn a_briefing_loads_only_the_recent_part_and_the_rest_still_proves() {
    let chat = long_session();
    assert!(!chat.world.stored_record("the-session").contains("billing"));
    assert_eq!(kept(&chat), chat.record());
    brief(&chat).has(&["older messages. `handoff show the-session` prints all."]);
    let all = chat.world.run(&["show", "the-session"]).ok().text;
    all.has(&["billing", "did 0\n"]).lacks(&["Left out"]);
    let draft = format!("{DRAFT}## Rules\n- Leave billing | \"Never touch the billing code\"\n");
    chat.handoff(&["save"], &draft).ok();
    chat.world
        .run(&["show"])
        .ok()
        .text
        .has(&["\"Never touch the billing code.\""]);
    let all = chat.world.run(&["show", "--briefing"]).ok().text;
    all.has(&["step 0\n"]).lacks(&["Left out"]);

    chat.world.run(&["forget", "the-session"]).ok();
    assert!(!stored_text(&chat).contains("billing"));
}

#[test]
fn an_early_answer_outlasts_any_number_of_remarks() {
    let chat = Chat::new(&World::without_git(), "s");
    chat.say("Why is it slow?").answer("The index is unused.");
    chat.say("Fix it.");
    for number in 0..700 {
        chat.answer(&format!("Let me try {number}:"))
            .bash("make", "");
    }
    chat.compact().has(&["The index is unused.", "try 699"]);
    assert_eq!(kept(&chat), chat.record());
}

#[test]
fn only_new_bytes_are_read() {
    let chat = Chat::new(&World::without_git(), "s");
    chat.turn("the first words");
    chat.bash("ls", &"x".repeat(1000)).answer("Done.").compact();
    let changed = chat.world.read(&chat.transcript).replace("first", "FIRST");
    chat.world.write(&chat.transcript, changed);
    chat.say("the next words")
        .compact()
        .has(&["the first words", "the next words"]);
}

#[test]
fn a_rewritten_transcript_loses_no_words_and_doubles_none() {
    let chat = Chat::new(&World::without_git(), "s");
    chat.turn("cut from the file");
    let start = chat.world.read(&chat.transcript).len();
    chat.say("still in the file").answer("Noted.").compact();
    chat.world.write(
        &chat.transcript,
        &chat.world.read(&chat.transcript)[start..],
    );
    chat.say(&"longer than what was cut ".repeat(50)).compact();
    let record = kept(&chat);
    assert_eq!(
        column(&record["said"], "text")[..2],
        ["cut from the file", "still in the file"]
    );
    assert_eq!(column(&record["replies"], "text"), ["ok", "Noted."]);
    std::fs::remove_file(&chat.transcript).unwrap();
    brief(&chat).has(&["cut from the file", "still in the file"]);
}

#[test]
fn a_pattern_added_later_redacts_what_was_kept_and_one_removed_gives_it_back() {
    for has_transcript in [true, false] {
        let chat = Chat::new(&World::without_git(), "s");
        chat.turn("Deploy to vault7.corp.example today");
        chat.call("Bash", json!({ "command": "ping vault7.corp.example" }));
        chat.compact();
        if !has_transcript {
            std::fs::remove_file(&chat.transcript).unwrap();
        }
        chat.world
            .write("../config/config.toml", r"redact = ['\w+\.corp\.example']");
        let briefing = brief(&chat);
        assert!(briefing.contains("Deploy to [REDACTED] today") && !briefing.contains("vault7"));
        assert!(!stored_text(&chat).contains("vault7"));
        if has_transcript {
            assert_eq!(
                column(&kept(&chat)["said"], "text"),
                ["Deploy to [REDACTED] today"]
            );
            chat.world.write("../config/config.toml", "");
            assert_eq!(
                column(&kept(&chat)["said"], "text"),
                ["Deploy to vault7.corp.example today"]
            );
        }
    }
}

#[test]
fn a_call_under_way_is_kept_redacted() {
    let chat = Chat::new(&World::without_git(), "s");
    let secret = format!("sk-ant-{}", "a1".repeat(20));
    chat.turn("go");
    chat.queue("enqueue", Some(&secret))
        .call("Bash", json!({ "command": format!("use {secret}") }));
    chat.compact();
    let stored = stored_text(&chat);
    assert!(stored.contains("use [REDACTED]") && !stored.contains(&secret));
}

#[test]
fn a_damaged_file_is_rebuilt_and_a_newer_one_is_left_alone() {
    let chat = Chat::new(&World::without_git(), "s");
    chat.turn("Keep the flag.");
    chat.world
        .write(chat.world.record_file("s"), "{\"format\":1,");
    chat.compact().has(&["Keep the flag."]);
    chat.world.stored_record("s").has(&["Keep the flag."]);
    for file in [&chat.world.record_file("s"), &chat.world.snapshot_file("s")] {
        chat.world.write(file, "{\"format\":99}");
        chat.say("And the tests.")
            .compact()
            .has(&["Keep the flag.", "And the tests."]);
        assert_eq!(chat.world.read(file), "{\"format\":99}");
    }
}

#[test]
fn narrowing_drops_the_earlier_replies_todos_and_answer() {
    let chat = Chat::new(&World::without_git(), "s");
    chat.turn("Look at the payroll.");
    let todos = json!({ "todos": [{ "content": "payroll audit", "status": "pending" }] });
    chat.tool("TodoWrite", todos, "", false)
        .answer("The payroll is off. Go on?");
    chat.say("yes, the lexer").answer("The lexer is fixed.");
    chat.handoff(&["save", "--last-turns", "1"], DRAFT).ok();
    let stored = chat.world.all_stored();
    assert!(stored.contains("The lexer is fixed.") && !stored.contains("payroll"));
}

#[test]
fn the_answer_that_a_hook_was_told_is_added_once() {
    let chat = Chat::new(&World::without_git(), "s");
    chat.hook("UserPromptSubmit", json!({ "prompt": "go" }));
    chat.say("go")
        .hook("Stop", json!({ "last_assistant_message": "Started it." }));
    assert_eq!(column(&kept(&chat)["replies"], "text"), ["Started it."]);
    chat.answer("Started it.")
        .say("<task-notification>done</task-notification>")
        .bash("ls", "");
    let record = kept(&chat);
    assert_eq!(column(&record["replies"], "text"), ["Started it."]);
    assert_eq!(record["ending"], "working");
}
