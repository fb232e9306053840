//! Whose words a row holds, and what became of a queued message.

use serde_json::{Value, json};

use super::{captured, chat, said};
use crate::chat::{Chat, column};
use crate::screen::Screen;
use crate::world::{World, fixture};

fn marked(chat: &Chat, text: &str) {
    let row = json!({ "message": { "content": text }, "origin": { "kind": "human" }, "promptSource": "typed" });
    chat.row("user", row);
}

fn case(name: &str) -> Value {
    captured(&format!("cases/{name}.jsonl"))
}

#[test]
fn every_odd_case_is_shown_as_what_it_is() {
    let (world, mut screen) = (World::without_git(), Screen::default());
    for (path, text) in crate::world::tree(&fixture("cases")) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if name.ends_with(".jsonl") && text.len() < 5000 {
            world.write(name, text);
            screen.run(&world, &format!("record {name}"));
        }
    }
    screen.pin(&world, "record-cases");
}

#[test]
fn the_record_says_what_started_the_last_turn() {
    for (name, list, kind) in [
        ("goal", "said", "slash"),
        ("image-only", "said", "typed"),
        ("offer-then-notification", "triggers", "notification"),
        ("channel", "triggers", "channel"),
        ("teammate", "triggers", "teammate"),
    ] {
        let record = case(name);
        let last = record[list].as_array().unwrap().last().unwrap();
        assert_eq!(
            json!([last["kind"], last["opens_turn"]]),
            json!([kind, true]),
            "{name}"
        );
        assert_eq!(
            record["turns"],
            if list == "said" { 2 } else { 1 },
            "{name}"
        );
    }
}

#[test]
fn a_spent_command_is_marked_and_a_monitor_runs_until_it_ends() {
    assert_eq!(case("compact-arguments")["said"][1]["spent"], true);
    let chat = chat();
    chat.append(std::fs::read(fixture("cases/monitor.jsonl")).unwrap());
    let tell = |inside: &str| {
        chat.say(&format!(
            "<task-notification>\n<task-id>m4watch</task-id>\n{inside}\n</task-notification>"
        ));
        chat.record()["background"].clone()
    };
    assert_eq!(
        tell("<event>a line</event>"),
        json!([{ "id": "m4watch", "what": "monitor: tail -f app.log" }])
    );
    assert_eq!(tell("<status>completed</status>"), json!([]));
}

#[test]
fn a_rows_mark_outranks_its_text() {
    let chat = chat();
    let texts = [
        "Stop hook feedback: is what I keep seeing. Why?",
        "This session is being continued from a previous conversation, it says. Is it?",
        "Implement the following plan: rename the flag",
    ];
    for text in texts {
        marked(&chat, text);
    }
    chat.say("Drop the table.");
    chat.row(
        "user",
        json!({ "message": { "content": "Resumed headless." }, "promptSource": "sdk" }),
    );
    let record = chat.record();
    assert_eq!(
        column(&record["said"], "text"),
        [&texts[..], &["Resumed headless."]].concat()
    );
    assert_eq!(column(&record["said"], "kind"), ["typed"; 4]);
    assert_eq!(column(&record["triggers"], "kind"), ["unrecognised"]);
    assert_eq!(record["compactions"], 0);
}

#[test]
fn a_block_typed_at_the_keyboard_stays_in_the_text_and_is_not_typed() {
    let chat = chat();
    marked(&chat, "<div>\nhello\n</div>\nWhy is this blank?");
    let said = &chat.record()["said"][0];
    assert_eq!(said["text"], "<div>\nhello\n</div>\nWhy is this blank?");
    assert_eq!(said["typed"], "\u{FFFC}\nWhy is this blank?");
}

#[test]
fn a_row_with_a_field_of_a_new_type_is_mentioned_and_gives_no_words_to_the_user() {
    let chat = chat();
    chat.say("one");
    let result = json!({ "type": "tool_result", "is_error": "no" });
    for row in [
        json!({ "message": { "content": "a skill's body" }, "isMeta": "true" }),
        json!({ "message": { "content": "whose?" }, "origin": 7 }),
        json!({ "message": { "content": 12 } }),
        json!({ "message": { "content": [result] } }),
    ] {
        chat.row("user", row);
    }
    let record = chat.record();
    assert_eq!(column(&record["said"], "text"), ["one"]);
    assert_eq!(column(&record["triggers"], "kind"), ["unreadable"; 3]);
    assert_eq!(record["lines"]["unreadable"], 4);
}

#[test]
fn a_prompt_over_the_line_limit_is_mentioned() {
    let chat = chat();
    chat.say(&format!("Read this log:\n{}", "x".repeat(17 << 20)));
    chat.bash("cat big", &"x".repeat(17 << 20)).answer("Read.");
    assert_eq!(
        column(&chat.record()["triggers"], "text"),
        ["It is too long to read."]
    );
}

#[test]
fn a_queued_message_is_neither_lost_nor_doubled() {
    let chat = chat();
    chat.say("start")
        .queue("enqueue", Some("one"))
        .queue("enqueue", Some("two"));
    chat.queue("dequeue", None)
        .queue("dequeue", None)
        .say("one\ntwo")
        .answer("ok");
    chat.queue("enqueue", Some("vanishes"))
        .queue("dequeue", None)
        .answer("ok");
    assert_eq!(
        said(&chat.record()),
        ["typed: start", "typed: one\ntwo", "undelivered: vanishes"]
    );
}

#[test]
fn a_history_written_out_again_counts_once_however_long() {
    let chat = Chat::new(&World::new(), "s");
    chat.say("first");
    for number in 0..600 {
        chat.bash(&format!("step {number}"), "");
    }
    chat.answer("Done.").turn("second");
    chat.hook("Stop", json!({}));
    chat.append(chat.world.read(&chat.transcript));
    chat.turn("third");
    chat.hook("Stop", json!({}));
    let record = chat.record();
    assert_eq!(
        column(&record["said"], "text"),
        ["first", "second", "third"]
    );
    assert_eq!(
        json!([record["calls"], column(&record["replies"], "text")]),
        json!([600, ["Done.", "ok", "ok"]])
    );
    let session: Value =
        serde_json::from_str(&chat.world.read(chat.world.session_file("s"))).unwrap();
    assert_eq!(session["meter"]["turns"], 3);
}
