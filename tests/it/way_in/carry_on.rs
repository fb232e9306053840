//! `handoff continue`, with any agent.

#[cfg(unix)]
use serde_json::json;

use super::{closed, hit_limit, worked};
use crate::chat::{Chat, terminal};
use crate::world::{DRAFT, Text, World};

#[test]
fn a_session_that_was_cut_off_goes_before_later_side_questions() {
    let (world, _host) = terminal(&World::new());
    let limited = Chat::new(&world, "limited");
    limited.turn("Migrate the users table.");
    hit_limit(&limited);
    for number in 0..9 {
        closed(
            &world,
            &format!("aside{number}"),
            "What does this regex mean?",
        );
    }
    world.run(&["continue"]).ok().text.has(&[
        "\"Migrate the users table.\"",
        "hit a usage limit",
        "Close that Claude Code session",
    ]);
    let named = world.run(&["continue", "--session", "limited"]).ok();
    named.text.has(&["Close that Claude Code session"]);
}

#[test]
fn a_session_that_was_cleared_or_had_saved_is_not_cut_off() {
    let (world, _host) = terminal(&World::new());
    let limited = Chat::new(&world, "limited");
    limited.turn("Migrate the users table.");
    hit_limit(&limited);
    limited.clear("empty");
    let killed = worked(&world, "killed", "Add rate limiting.");
    killed.save(DRAFT);
    killed.answer("Saved.");
    let offer = || world.json(&["status"])["reason"].to_string();
    offer().has(&["(saved"]).lacks(&["(crashed"]);
    closed(&world, "later", "Write the changelog.");
    assert_eq!(world.json(&["continue"])["session"], "later");
}

#[test]
#[cfg(unix)]
fn the_first_double_dash_is_ours_wherever_it_stands() {
    let world = World::new();
    closed(&world, "s", "Write the changelog.");
    world.program("agent", r#"echo "got $1 $2 $3.""#);
    for (typed, got) in [
        (["--model", "x", "--", "-s"], "got --model x -s."),
        (["--", "-s", "--", "y"], "got -s -- y."),
    ] {
        let out = world.run(&[&["continue", "agent"], &typed[..]].concat());
        out.exits(0).has(&[got]);
    }
}

#[test]
#[cfg(unix)]
fn each_agent_gets_the_prompt_in_its_own_way_in_the_sessions_worktree() {
    let world = World::new();
    world.git("worktree add -q ../guide");
    let chat = closed(&world.at("guide"), "one", "Write the user guide.");
    chat.answer(&"A long paragraph. ".repeat(300));
    world
        .run(&["continue", "absent"])
        .exits(2)
        .has(&["absent is not on PATH", "nothing was written"]);
    world
        .run(&["continue", "./limit.py"])
        .exits(2)
        .has(&["cannot be run"]);
    assert!(!world.has("HANDOFF.md") && !world.has("../guide/HANDOFF.md"));
    for (agent, expected) in [
        ("pi", "guide|--fast|Carry on"),
        ("opencode", "guide|--fast|--prompt|Carry on"),
        ("copilot", "guide|--fast|-i|Carry on"),
        ("qwen", "guide|--fast|-i|Carry on"),
        ("amp", "guide|--fast|Carry on"),
        ("anything", "guide|--fast|Carry on"),
    ] {
        let input = if agent == "amp" { "cat" } else { "" };
        world.program(
            agent,
            &format!("printf '%s|' \"${{PWD##*/}}\" \"$@\"; {input}"),
        );
        world
            .run(&["continue", agent, "--session", "one", "--fast"])
            .ok()
            .text
            .has(&["in ../guide", expected]);
    }
    let briefing = world.read("../guide/HANDOFF.md");
    briefing.has(&["Branch `guide`", "A long paragraph."]);
    assert!(briefing.lines().all(|line| line.len() < 2000));
}

#[test]
#[cfg(unix)]
fn a_session_that_wakes_after_its_limit_is_told_once_who_took_over() {
    let (world, _host) = terminal(&World::new());
    let limited = Chat::new(&world, "limited");
    limited.turn("Migrate the users table.");
    hit_limit(&limited);
    world.program("opencode", "true");
    world.run(&["continue", "opencode"]).ok();
    assert_eq!(world.json(&["wake"])["stopped"], json!([]));
    let woken = || {
        limited
            .world
            .pipe(
                &["hook"],
                limited.event("UserPromptSubmit", json!({ "prompt": "Continue." })),
            )
            .ok()
            .text
    };
    assert_eq!(
        woken().matches("opencode took this work over").count(),
        2,
        "the user and the model"
    );
    assert_eq!(woken(), "");
    limited.hook("SessionEnd", json!({ "reason": "prompt_input_exit" }));
    assert_eq!(
        Chat::new(&World::clone(&world).with("CLAUDE_PID", "0"), "next").start("startup"),
        ""
    );
}

#[test]
fn a_worktree_that_is_gone_is_named_to_the_user_and_the_model() {
    let world = World::new();
    world.git("worktree add -q ../guide");
    closed(&world.at("guide"), "one", "Write the user guide.");
    world.git("worktree remove --force ../guide");
    world
        .run(&["continue"])
        .ok()
        .text
        .has(&["guide was moved or removed"]);
    world.read("HANDOFF.md").has(&["guide`, which is gone"]);
}

#[test]
fn later_work_goes_before_a_session_that_was_handed_on_or_forked_to_go_on() {
    let world = World::new();
    let killed = super::worked(&world, "killed", "Migrate the users table.");
    let fork = Chat::new(&world, "fork");
    fork.copy(&killed, true);
    fork.start("fork");
    fork.turn("Go on with the orders.");
    fork.turn("Now the invoices.");
    assert_eq!(world.json(&["continue"])["session"], "fork");
    world.run(&["resume", "fork"]).ok();
    closed(&world, "later", "Rename the config loader.");
    assert_eq!(world.json(&["continue"])["session"], "later");
}
