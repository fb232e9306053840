//! Other agents load Claude Code's hook settings, and run us with payloads of their own. These are modelled on
//! their documents; none of them was run.

use std::io::Write;

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::{BINARY, DRAFT, Out, Text, World};

fn events(world: &World) -> Vec<Value> {
    let cwd = &world.project;
    let log = world.write(
        "../.copilot/s/events.jsonl",
        "{\"type\":\"session.start\"}\n".repeat(20),
    );
    let mut events = vec![
        json!({ "hookEventName": "session_start", "sessionId": "g", "cwd": cwd }),
        json!({ "hookEventName": "stop", "hook_event_name": "Stop", "cwd": cwd }),
        json!({ "hook_event_name": "beforeSubmitPrompt", "cursor_version": "2", "prompt": "x".repeat(200_000) }),
        json!({ "hook_event_name": "SessionStart", "cursor_version": "2", "session_id": "c", "cwd": cwd }),
    ];
    for name in ["SessionStart", "UserPromptSubmit", "Stop", "PreCompact"] {
        events.push(json!({
            "hook_event_name": name, "session_id": "s", "timestamp": "2026-01-02T03:04:05Z", "cwd": cwd,
            "source": "new", "prompt": "Add a limiter.", "transcript_path": (name == "Stop").then_some(&log),
        }));
    }
    events
}

#[test]
fn they_get_nothing_and_leave_no_trace_whatever_the_settings_hold() {
    for settings in ["", "briefing_chars = [", "redact = ['(']"] {
        let world = World::new();
        world.save(&[], DRAFT);
        world.write(".handoff.toml", settings);
        let state = || crate::world::tree(&world.home.join("state"));
        let before = state();
        let hooked = world.with("CLAUDE_PROJECT_DIR", &world.project);
        for event in events(&world) {
            for arguments in [&[][..], &["hook"]] {
                assert_eq!(hooked.pipe(arguments, event.to_string()).ok().text, "");
            }
        }
        assert_eq!(state(), before);
    }
}

#[test]
fn claude_codes_own_event_counts_even_with_a_field_of_theirs() {
    let chat = Chat::new(&World::new(), "s");
    chat.say("Mind the zebra.");
    let start = json!({ "source": "compact", "timestamp": "2026-01-02T03:04:05Z" });
    chat.hook("SessionStart", start).has(&["Mind the zebra."]);
}

#[test]
fn a_bare_handoff_does_not_wait_for_input() {
    let world = World::new();
    world.save(&[], DRAFT);
    for input in ["", "not an event\n"] {
        let mut child = world.command(BINARY).spawn().unwrap();
        let mut left_open = child.stdin.take().unwrap();
        // It may have ended already.
        let _ = left_open.write_all(input.as_bytes());
        Out::of(child).ok().text.has(&["Add rate limiting"]);
    }
}
