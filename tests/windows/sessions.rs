//! Hooks, saves and crashes.

use serde_json::json;

use crate::chat::{Chat, context};
use crate::codex_chat::CodexChat;
use crate::world::{DRAFT, Out, Text, World};
use crate::{assert_no_hook_failed, terminal};

const RULE: &str = "Keep the old URLs, café included.";

#[test]
fn every_hook_does_its_part_in_one_conversation() {
    let (world, mut host) = terminal(&World::without_git());
    let chat = Chat::new(&world, "first");
    assert_eq!(chat.start("startup"), "");
    chat.turn(RULE);
    chat.hook("Stop", json!({ "last_assistant_message": "Noted." }));
    world.read(world.session_file("first")).has(&["Noted."]);
    chat.compact().has(&[RULE]);
    chat.save(&format!(
        "{DRAFT}## Rules\n- Old URLs stay | \"Keep the old URLs\"\n"
    ));
    let subagent = chat.event("SubagentStart", json!({ "agent_id": "a" }));
    chat.world
        .pipe(&["hook"], subagent)
        .ok()
        .text
        .has(&["Old URLs stay"]);
    let (next, briefing) = chat.clear("second");
    briefing.has(&["Fix test_burst", RULE]);
    next.turn("Go on.");
    next.hook("SessionEnd", json!({ "reason": "other" }));
    host.kill().unwrap();
    host.wait().unwrap();
    let later = Chat::new(&world, "later");
    later
        .world
        .run(&["status"])
        .ok()
        .text
        .lacks(&["crashed just now"]);
    assert_no_hook_failed(&world);
}

#[test]
fn every_codex_hook_does_its_part_and_a_dropped_lock_is_a_crash() {
    let world = World::without_git();
    let chat = CodexChat::new(&world);
    assert_eq!(chat.start("startup"), "");
    chat.turn(RULE);
    chat.answer("Shall I keep the sitemap too?").say("Yes.");
    chat.hook("Stop", json!({}));
    chat.compact().has(&["keep the sitemap"]);
    let next_door = CodexChat::new(&world);
    next_door.start("startup").lacks(&["resume"]);
    next_door.unload();
    chat.kill();
    CodexChat::new(&world).start("startup").has(&["crashed"]);
    world.run(&["recover"]).ok().text.has(&[RULE]);
    assert_no_hook_failed(&world);
}

#[test]
fn a_draft_as_powershell_writes_it_is_saved_and_resumed() {
    let world = World::without_git();
    let draft = format!("\u{feff}{DRAFT}## Next\n- Ask the café.\n").replace('\n', "\r\n");
    let utf16: Vec<u8> = draft.encode_utf16().flat_map(u16::to_le_bytes).collect();
    world.write("my notes/draft.md", utf16);
    world.run(&["save", r"my notes\draft.md"]).ok();
    let briefing = world.run(&["resume"]).ok().text;
    briefing
        .has(&["Fix test_burst", "Ask the café."])
        .lacks(&["\r"]);
}

#[test]
fn sleep_is_followed_by_wake() {
    let world = World::without_git();
    world
        .run(&["sleep", "Half way", "-n", "Fix \"the\" café"])
        .ok();
    world.run(&["wake"]).ok().text.has(&["Fix \"the\" café"]);
}

#[test]
fn saves_at_once_all_survive() {
    let world = World::without_git();
    let save = |number| world.spawn(&["save"], format!("{DRAFT}## Next\n- step {number}."));
    let saves: Vec<_> = (0..12).map(save).collect();
    for save in saves {
        Out::of(save).ok().text.lacks(&["Note:"]);
    }
    assert_eq!(world.json(&["search", "step", "-n", "99"])["total"], 12);
    world.run(&["check", "HANDOFF.md"]).ok();
}

#[test]
fn hooks_at_once_give_one_nudge() {
    let world = World::without_git().with("HANDOFF_WARN_TURNS", "2");
    let chat = Chat::new(&world, "s");
    chat.turn("One.");
    let event = chat.event("UserPromptSubmit", json!({ "prompt": "Two." }));
    let hooks: Vec<_> = (0..4)
        .map(|_| chat.world.spawn(&["hook"], &event))
        .collect();
    let replies = hooks.into_iter().map(|hook| context(Out::of(hook)));
    assert_eq!(replies.filter(|reply| !reply.is_empty()).count(), 1);
    assert_no_hook_failed(&world);
}

#[test]
fn a_killed_host_is_a_crash_and_a_running_one_is_not() {
    let world = World::without_git();
    let (first, mut host) = terminal(&world);
    Chat::new(&first, "crashed").turn(RULE);
    let start = |id| Chat::new(&world, id).start("startup");
    start("next-door").lacks(&["resume"]);
    host.kill().unwrap();
    host.wait().unwrap();
    // A process can be opened for as long as someone holds its handle, and not afterwards.
    start("while-held").has(&["`/handoff resume crashed`"]);
    drop(host);
    world.run(&["status"]).ok().text.has(&["crashed just now"]);
    world.run(&["recover"]).ok().text.has(&[RULE]);
    assert_no_hook_failed(&world);
}

#[test]
fn a_hook_whose_input_never_comes_exits_0() {
    let world = World::without_git();
    let mut hook = world.command(crate::world::BINARY);
    let mut hook = hook.arg("hook").spawn().unwrap();
    let _open = hook.stdin.take();
    assert_eq!(Out::of(hook).ok().text, "");
    world.errors().has(&["ran out of time"]);
}
