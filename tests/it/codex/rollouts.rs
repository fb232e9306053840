//! Reading rollouts: real captures, the files of one history, and text that only looks like the user's.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::chat::{CodexChat, Shape, new_id};
use crate::chat::column;
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World, fixture};

const SESSION: &str = "01a2adb1-d71e-7883-be18-fbfc6c3cab7f";

/// Puts a capture where Codex would have it, under a name that ends in `ids`.
fn place(world: &World, capture: &str, ids: &str) -> PathBuf {
    let path = format!("../.codex/sessions/2026/12/25/rollout-2026-12-25T14-54-03-{ids}");
    world.write(
        path,
        fs::read(fixture(&format!("codex/{capture}"))).unwrap(),
    )
}

fn after_rewind(world: &World) -> PathBuf {
    let ids = format!("{SESSION}_01a2adb2-b000-7000-8000-000000000000.jsonl");
    place(world, "after-rewind.jsonl", &ids)
}

fn standing(record: &Value) -> Vec<&str> {
    let said = record["said"].as_array().unwrap().iter();
    let standing = said.filter(|said| said["rewound"] == false);
    standing
        .map(|said| said["text"].as_str().unwrap())
        .collect()
}

#[test]
fn real_captures() {
    let (world, mut screen) = (World::new(), Screen::default());
    place(&world, "interactive.jsonl", &format!("{SESSION}.jsonl"));
    after_rewind(&world);
    screen.run(&world, &format!("record --session {SESSION}"));
    let crash = fixture("codex/direct-tools-crash.jsonl");
    world.write("crash.jsonl", fs::read(crash).unwrap());
    screen.run(&world, "record crash.jsonl");
    let record = world.json(&["record", "--session", SESSION]);
    assert_eq!(record["host"], "codex");
    assert_eq!(column(&record["reports"], "text"), ["One file."]);
    screen.pin(&world, "codex-record");
}

#[test]
fn a_compressed_rollout_reads_like_the_plain_one() {
    let read = |capture: &str, ending: &str| {
        let world = World::without_git();
        place(&world, capture, &format!("{SESSION}{ending}"));
        world.json(&["record", after_rewind(&world).to_str().unwrap()])
    };
    let plain = read("interactive.jsonl", ".jsonl");
    assert_eq!(
        standing(&plain).last_chunk(),
        Some(&["One more.", "Keep the token bucket."])
    );
    assert_eq!(read("interactive.jsonl.zst", ".jsonl.zst"), plain);
}

#[test]
fn a_rollout_that_cannot_be_read_says_why() {
    let world = World::without_git();
    let rewound = after_rewind(&world);
    let record = world.json(&["record", rewound.to_str().unwrap()]);
    assert_eq!(standing(&record), ["Keep the token bucket."]);
    record["triggers"]
        .to_string()
        .has(&["start of this session is missing", SESSION]);
    let packed = place(
        &world,
        "interactive.jsonl.zst",
        &format!("{SESSION}.jsonl.zst"),
    );
    fs::write(&packed, &fs::read(&packed).unwrap()[..2000]).unwrap();
    let failed = world.run(&["record", packed.to_str().unwrap()]).exits(2);
    failed.has(&["does not unpack", "zstd -d"]);
}

#[test]
fn a_damaged_line_costs_only_itself() {
    let world = World::without_git();
    let text = fs::read_to_string(fixture("codex/direct-tools-crash.jsonl")).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    for (at, line) in lines.iter().enumerate().step_by(3) {
        let mut damaged = lines.clone();
        damaged[at] = &line[..line.floor_char_boundary(line.len() / 2)];
        world.write("copy.jsonl", damaged.join("\n"));
        let record = world.json(&["record", "copy.jsonl"]);
        let prompts = 3 - usize::from(line.contains("\"UserMessage\""));
        assert_eq!(
            json!([record["turns"], record["lines"]["broken"]]),
            json!([prompts, 1]),
            "{at}"
        );
    }
}

#[test]
fn hooks_that_read_a_rollout_in_pieces_end_with_the_same_record() {
    for capture in ["interactive", "every-tool-newer", "every-tool-older"] {
        read_in_pieces(&fs::read(fixture(&format!("codex/{capture}.jsonl"))).unwrap());
    }
}

fn read_in_pieces(bytes: &[u8]) {
    let world = World::new();
    let whole = world.json(&[
        "record",
        world.write("whole.jsonl", bytes).to_str().unwrap(),
    ]);
    let chat = CodexChat::with(&world, Shape::Items, json!({ "id": SESSION }));
    let mut random = fastrand::Rng::with_seed(1);
    let mut length = 0;
    while length < bytes.len() {
        length = bytes.len().min(length + random.usize(1..bytes.len() / 7));
        fs::write(&*chat.rollout.borrow(), &bytes[..length]).unwrap();
        chat.fire("Stop", json!({}));
        chat.fire("PreCompact", json!({}));
    }
    assert_eq!(chat.world.json(&["record"]), whole);
}

#[test]
fn rewinds_and_forks_build_on_each_other() {
    let chat = CodexChat::new(&World::new());
    chat.turn("one");
    let after_one = chat.here();
    chat.turn("two");
    let after_two = chat.here();
    chat.turn("three");
    chat.compact();
    chat.rewind(&after_two);
    chat.turn("four");
    let fork = chat.fork();
    chat.rewind(&after_one);
    chat.turn("five");
    fork.start("fork");
    fork.turn("six");
    assert_eq!(standing(&chat.world.json(&["record"])), ["one", "five"]);
    assert_eq!(
        standing(&fork.world.json(&["record"])),
        ["one", "two", "four", "six"]
    );
    chat.compact().lacks(&["three", "four"]);
    fork.rewind(&after_one);
    assert_eq!(standing(&fork.world.json(&["record"])), ["one"]);
}

#[test]
fn a_header_that_is_written_again_changes_nothing() {
    for shape in [Shape::Items, Shape::Legacy] {
        let chat = CodexChat::with(&World::without_git(), shape, json!({}));
        let repeat = || {
            let rows = fs::read_to_string(&*chat.rollout.borrow()).unwrap();
            let header: Value = serde_json::from_str(rows.lines().next().unwrap()).unwrap();
            chat.row("session_meta", header["payload"].clone());
        };
        chat.say("one").propose("# Export");
        repeat();
        chat.turn("Implement the plan.");
        if shape == Shape::Items {
            let place = chat.here();
            chat.turn("wrong");
            chat.rewind(&place);
        }
        chat.turn("two");
        repeat();
        let record = chat.world.json(&["record"]);
        assert_eq!(standing(&record), ["one", "two"]);
        assert_eq!(column(&record["approved_plans"], "text"), ["# Export"]);
    }
}

#[test]
fn a_subagents_work_is_the_sessions_and_its_prompts_are_not() {
    let world = World::new();
    let chat = CodexChat::with(&world, Shape::Items, json!({ "id": new_id(5) }));
    chat.say("Scan the repo.");
    let header = json!({ "id": new_id(3), "session_id": chat.id, "thread_source": "subagent" });
    let subagent = CodexChat::with(&world, Shape::Items, header);
    subagent
        .say("Delete what is unused.")
        .run("pytest", 0, "3 passed");
    subagent.edit("limit.py");
    chat.answer("Done.");
    let record = chat.world.json(&["record"]);
    assert_eq!(standing(&record), ["Scan the repo."]);
    assert_eq!(column(&record["commands"], "agent"), [&subagent.id]);
    assert_eq!(column(&record["files_edited"], "path").len(), 1);
    assert!(standing(&subagent.world.json(&["record"])).is_empty());
    let listed = world.json(&["recover", "--list"]);
    assert_eq!(column(&listed["sessions"], "session"), [&chat.id]);
}

#[test]
fn what_others_wrote_under_the_users_role_is_kept_and_proves_nothing() {
    let chat = CodexChat::with(&World::new(), Shape::Legacy, json!({}));
    chat.event(
        "task_started",
        json!({ "turn_id": "external-import-turn-1" }),
    );
    chat.steer("Imported words first.")
        .steer("Imported words again.");
    chat.say("# Context from my IDE setup:\nWords in an open file.\n## My request for Codex:\nTidy this up now.");
    chat.call(
        "request_user_input_async",
        json!({ "questions": [{ "options": ["Use MySQL here"] }] }),
    );
    let reply = json!([{ "question": "Words in a question?", "answer": "Use SQLite here" }]);
    chat.say(&format!(
        "<send_user_message_question_reply>{reply}</send_user_message_question_reply>"
    ));
    let proved = |quote: &str| {
        let draft = format!("{DRAFT}## Rules\n- A rule | \"{quote}\"");
        chat.handoff(&["save", "--new", "--json"], &draft)
            .ok()
            .json()["proved"]
            == 1
    };
    for quote in [
        "Imported words first",
        "Imported words again",
        "Words in an open file",
        "Words in a question",
    ] {
        assert!(!proved(quote), "{quote}");
    }
    assert!(proved("Tidy this up now") && proved("Use SQLite here"));
    let record = chat.world.json(&["record"]);
    assert_eq!(
        column(&record["triggers"], "kind"),
        ["imported", "imported", "attached"]
    );
}

/// Counts the rows of each kind with no help from the reader.
#[test]
#[ignore = "needs the corpus"]
fn corpus_rollouts_lose_no_message_and_no_run() {
    let corpus = PathBuf::from(std::env::var_os("HANDOFF_TEST_CORPUS").unwrap());
    let rollouts = crate::world::tree(&corpus.join("rollouts"));
    assert!(!rollouts.is_empty());
    for (path, text) in rollouts {
        let rows: Vec<Value> = text
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        let count = |is_wanted: &dyn Fn(&Value) -> bool| {
            rows.iter().filter(|row| is_wanted(&row["payload"])).count()
        };
        let has_exited = |payload: &Value| {
            let output = payload["output"].as_str().unwrap_or("");
            output
                .lines()
                .nth(2)
                .is_some_and(|line| line.starts_with("Process exited"))
        };
        let expected = [
            count(&|payload| payload["type"] == "user_message"),
            count(&|payload| payload["type"] == "agent_message"),
            count(&has_exited),
        ];
        let record = World::without_git().json(&["record", path.to_str().unwrap()]);
        let found =
            ["said", "replies", "commands"].map(|key| record[key].as_array().unwrap().len());
        assert_eq!(found, expected, "{path:?}");
    }
}
