//! A conversation that runs on across sessions.

use serde_json::json;

use crate::model::{Kind, bash, limit, text, tool};
use crate::rig::Rig;
use crate::screen::Screen;
use crate::world::{DRAFT, Text};
use crate::{BRIEFING, save};

const RULE: &str = "Never deploy on Fridays.";

fn save_rule() -> crate::model::Reply {
    save(
        "",
        &format!("{DRAFT}## Rules\n- No Friday deploys | \"{RULE}\""),
    )
}

/// Stops at the dialog that asks for approval.
fn propose_plan(rig: &Rig) -> Screen<'_> {
    let settings = rig.world.read("../claude/settings.json");
    let settings = settings.replacen('{', "{\"showClearContextOnPlanAccept\": true,", 1);
    rig.world.write("../claude/settings.json", settings);
    let screen = Screen::open(rig, &["--permission-mode=plan"]);
    screen.send(RULE, &[text("The cache is the bottleneck.")]);
    screen.await_text("bottleneck");
    let sent = rig.model.sent(Kind::Turn).pop().unwrap();
    let (_, rest) = sent.rsplit_once("/claude/plans/").unwrap();
    let name = rest.split_inclusive(".md").next().unwrap();
    let file = rig.world.home.join("claude/plans").join(name);
    let write = tool(
        "Write",
        json!({ "file_path": file, "content": "# Plan\nShard the cache.\n" }),
    );
    screen.send("Write the plan.", &[write, tool("ExitPlanMode", json!({}))]);
    screen.await_text("clear context");
    screen
}

#[test]
#[ignore = "needs Claude Code and tmux"]
fn a_rule_outlasts_a_plan_approved_with_clear_context_and_then_proves() {
    let rig = Rig::new();
    let screen = propose_plan(&rig);
    rig.model.script(Kind::Turn, &[save_rule()]);
    screen.press("Enter");
    rig.await_request("1 quote found").has(&[
        "Implement the following plan",
        BRIEFING,
        "The cache is the bottleneck.",
    ]);
}

#[test]
#[ignore = "needs Claude Code and tmux"]
fn a_clear_typed_after_refusing_a_plan_is_a_clean_slate() {
    let rig = Rig::new();
    let screen = propose_plan(&rig);
    screen.press("Escape");
    rig.await_transcript("[Request interrupted");
    screen.send("/clear", &[]);
    crate::rig::wait_until("the clear", || !screen.text().contains("bottleneck"));
    screen.send("A fresh start.", &[]);
    rig.await_request("A fresh start.").lacks(&[RULE, BRIEFING]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_rule_outlasts_a_kill_a_recovery_and_a_compaction_and_then_proves() {
    let rig = Rig::new();
    let mut terminal = rig.open(&[]);
    terminal.send(RULE, &[text("The cache is the bottleneck.")]);
    rig.await_transcript("bottleneck");
    drop(terminal);
    let mut terminal = rig.open(&[]);
    terminal.send("What happened?", &[bash("handoff recover")]);
    terminal.send("/compact", &[]);
    terminal
        .send("Go on.", &[])
        .has(&[RULE, "The cache is the bottleneck."])
        .lacks(&["Receipt:"]);
    terminal
        .send("/handoff write", &[save_rule()])
        .has(&["1 quote found"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn resume_shows_a_later_unsaved_correction_as_overriding_first() {
    let rig = Rig::new();
    let mut terminal = rig.open(&[]);
    terminal.send(
        "/handoff write",
        &[save("", "# Tidy up\n## First\n- Sort the keys")],
    );
    terminal.send("/clear", &[]);
    terminal.send("Do NOT sort the keys.", &[]);
    terminal.exit();
    let sent = rig
        .open(&[])
        .send("/handoff resume", &[bash("handoff resume")]);
    sent.has(&["(closed just now)", "Do NOT sort the keys.", "overrides"])
        .lacks(&["continue with First"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_session_stopped_by_a_429_is_recovered_while_its_terminal_is_open() {
    let rig = Rig::new();
    let mut limited = rig.open(&[]);
    limited.send(RULE, &[]);
    limited.send("Migrate the users table.", &[limit()]);
    rig.await_transcript("isApiErrorMessage");
    let sent = rig.open(&[]).send("Take over.", &[bash("handoff recover")]);
    sent.has(&[
        "(hit a usage limit just now)",
        RULE,
        "Migrate the users table.",
    ]);
}
