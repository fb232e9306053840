//! A hook exits 0 with an empty stderr, whatever it meets. `context` checks both. Where a hook could hang,
//! the thing it waits for never ends, so a test that returns has seen the deadline work.

use std::fs::File;
use std::io::Write;

use serde_json::json;

use crate::chat::{Chat, context};
use crate::world::{BINARY, Out, Text, World};

const EVENTS: [&str; 5] = [
    "UserPromptSubmit",
    "Stop",
    "PreCompact",
    "SessionEnd",
    "SessionStart",
];

/// Fires every event, and returns the briefing from the last.
fn fire_all(chat: &Chat, fields: serde_json::Value) -> String {
    let mut fields = fields;
    (fields["source"], fields["prompt"]) = ("compact".into(), "hello".into());
    EVENTS.map(|name| chat.hook(name, fields.clone()))[4].clone()
}

fn chat() -> Chat {
    let chat = Chat::new(&World::new(), "s");
    chat.say("Keep the old URLs.").answer("ok");
    chat
}

#[test]
fn bad_input_is_swallowed_and_logged() {
    let world = World::new();
    let huge = format!("{{\"prompt\":\"{}\"}}", "x".repeat(33 << 20));
    for input in [
        &b""[..],
        b"{",
        b"[]",
        b"null",
        b"\xFF\xFE",
        b"{\"hook_event_name\":7}",
        b"{\"hook_event_name\":\"New\"}",
        "[".repeat(100_000).as_bytes(),
        huge.as_bytes(),
    ] {
        assert_eq!(world.pipe(&["hook"], input).ok().text, "");
    }
    world.errors().has(&["the event is not JSON"]);
}

#[test]
fn a_bom_unknown_flags_and_unknown_fields_do_no_harm() {
    let chat = chat();
    let event = chat
        .event(
            "SessionStart",
            json!({ "source": "compact", "new": { "a": ["HALF"] } }),
        )
        .replace("HALF", "\\ud83d");
    context(chat.world.pipe(
        &["--what", "hook", "--nope", "extra"],
        format!("\u{FEFF}{event}\r\n"),
    ))
    .has(&["Keep the old URLs."]);
}

#[test]
fn stdin_that_never_closes_is_not_waited_for() {
    let chat = chat();
    for (input, is_briefed) in [
        (
            chat.event("SessionStart", json!({ "source": "compact" })),
            true,
        ),
        ("{\"half\":".into(), false),
        (String::new(), false),
    ] {
        let mut hook = chat.world.command(BINARY).arg("hook").spawn().unwrap();
        let mut stdin = hook.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).unwrap();
        assert_eq!(
            context(Out::of(hook)).contains("Keep the old URLs."),
            is_briefed
        );
    }
}

#[test]
fn missing_paths_fall_back_on_the_session_id() {
    for path in [json!(null), json!(""), json!(7), json!("/no/such/file")] {
        fire_all(&chat(), json!({ "transcript_path": path, "cwd": null }))
            .has(&["Keep the old URLs."]);
    }
}

#[test]
fn a_transcript_that_shrank_or_vanished_loses_no_words() {
    let chat = chat();
    fire_all(&chat, json!({}));
    chat.world.write(&chat.transcript, "");
    chat.say("New words.");
    fire_all(&chat, json!({})).has(&["Keep the old URLs.", "New words."]);
    std::fs::remove_file(&chat.transcript).unwrap();
    fire_all(&chat, json!({})).has(&["Keep the old URLs.", "New words."]);
}

#[test]
#[cfg(unix)]
fn a_pipe_or_a_device_is_not_read() {
    let chat = chat();
    assert!(
        chat.world
            .command("mkfifo")
            .arg("../pipe")
            .status()
            .unwrap()
            .success()
    );
    for path in [
        chat.world.home.join("pipe"),
        "/dev/zero".into(),
        chat.world.home.clone(),
    ] {
        fire_all(&chat, json!({ "transcript_path": path })).has(&["Branch `main`"]);
    }
    chat.world
        .errors()
        .has(&["not a regular file"])
        .lacks(&["ran out of time"]);
}

#[test]
fn a_session_id_cannot_name_a_path() {
    let chat = chat();
    fire_all(&chat, json!({ "session_id": "../../escaped\0" })).has(&["Keep the old URLs."]);
    assert!(
        crate::world::tree(&chat.world.home)
            .keys()
            .all(|path| !path.to_string_lossy().contains("escaped"))
    );
}

#[test]
fn git_may_be_absent_or_the_repository_empty() {
    let mut chat = chat();
    chat.world = chat.world.with("PATH", "");
    fire_all(&chat, json!({}))
        .has(&["Keep the old URLs."])
        .lacks(&["## Git"]);
    let world = World::without_git();
    world.git("init -q");
    fire_all(&Chat::new(&world, "s"), json!({})).has(&["Branch `main` with no commit"]);
}

#[test]
#[cfg(unix)]
fn a_hung_git_or_tracker_costs_only_its_own_section() {
    let mut chat = chat();
    chat.world.program("git", "sleep 1000");
    chat.world = chat.world.with("HANDOFF_TRACKER", "sleep 1000");
    chat.start("compact")
        .has(&["Keep the old URLs."])
        .lacks(&["## Git"]);
}

#[test]
#[cfg(unix)]
fn the_prompt_and_stop_hooks_start_no_process() {
    let chat = chat();
    let draft = "# Work\n## First\n- go\n## Rules\n- Use tabs | \"unsaid\"";
    let sandbox = chat.world.with(
        "HANDOFF_STATE_DIR",
        chat.world.write("../a file", "").join("state"),
    );
    chat.say("save")
        .bash("handoff save", &sandbox.pipe(&["save"], draft).ok().text);
    chat.world.program("git", "touch \"$HOME/ran\"");
    chat.turn("go");
    let told = chat.world.pipe(&["hook"], chat.event("Stop", json!({})));
    assert!(told.ok().text.contains("only as a proposal"));
    assert!(!chat.world.has("../ran"));
    chat.hook("PreCompact", json!({}));
    assert!(chat.world.has("../ran"));
}

#[test]
fn an_unwritable_state_directory_does_not_cost_the_briefing() {
    let chat = chat();
    chat.world.write("../state", "a file in the way");
    chat.say("Never touch the auth module.");
    let said = fire_all(&chat, json!({}));
    assert_eq!(said.matches("# Briefing from").count(), 1, "{said}");
    assert!(said.contains("Never touch the auth module."), "{said}");
}

#[test]
fn a_held_lock_is_given_up_on() {
    let chat = chat();
    let lock = File::create(chat.world.write(chat.world.state("sessions/s.lock"), "")).unwrap();
    lock.lock().unwrap();
    assert_eq!(chat.hook("SessionEnd", json!({})) + &chat.turn("go"), "");
    chat.world.errors().has(&["holds the lock"]);
}

#[test]
fn a_corrupt_state_file_is_rebuilt_and_a_newer_one_is_kept() {
    let chat = Chat::new(&World::new().with("HANDOFF_WARN_TURNS", "2"), "s");
    chat.turn("one");
    chat.world.write(chat.world.session_file("s"), "{\"form");
    chat.turn("two").has(&["turn 2"]);
    let newer = chat
        .world
        .write(chat.world.session_file("s"), "{\"format\":2}");
    chat.turn("three");
    assert_eq!(chat.world.read(newer), "{\"format\":2}");
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_is_logged() {
    let chat = Chat::new(&World::new().with("HANDOFF_TEST_PANIC", "1"), "s");
    assert_eq!(fire_all(&chat, json!({})), "");
    chat.world.errors().has(&["panic"]);
}
