//! The dialogue through the mod, instant compaction, and Rules for subagents.

use serde_json::json;

use crate::model::{Kind, bash, text, tool};
use crate::rig::{Rig, Terminal, wait_until};
use crate::world::{DRAFT, Text};
use crate::{BRIEFING, save};

const FINDING: &str = "The root cause is that the clock is read twice.";

/// A session whose finding stands in the middle of more text than a plain hook can carry.
fn with_finding(rig: &Rig) -> Terminal {
    let mut terminal = rig.open(&["--allowedTools=Bash"]);
    let filler = "Some more of the analysis. ".repeat(400);
    terminal.send(
        "Why does the test flake?",
        &[text(&format!("{filler}{FINDING} {filler}"))],
    );
    terminal
}

fn instant() -> Rig {
    let rig = Rig::new();
    rig.world
        .write("../config/config.toml", "compaction = 'instant'");
    rig
}

/// Has the host compact between two tool calls, and returns what the model was sent last.
fn fill_in_mid_turn(terminal: &mut Terminal) -> String {
    let replies = [
        bash("echo first-$((1+1))"),
        bash("echo last-$((2+2))").at(180_000),
        bash("echo after-$((3+3))"),
        text("Fixed."),
    ];
    terminal.send("Now fix the flake.", &replies)
}

#[test]
#[ignore = "needs Claude Code"]
fn a_finding_from_three_compactions_ago_arrives_unseen() {
    let rig = Rig::new();
    let mut terminal = with_finding(&rig);
    for round in 1..=3 {
        terminal.send(&format!("Do part {round} of the work."), &[text("Done.")]);
        terminal.send("/compact", &[]);
    }
    let sent = terminal.send("What did you find?", &[]);
    sent.has(&[FINDING, "[turn 4] Do part 3"])
        .lacks(&["Not all fits"]);
    assert_eq!(sent.matches(BRIEFING).count(), 1);
    assert_eq!(rig.model.sent(Kind::Summary).len(), 3);
    assert_unseen(&rig, &terminal);
}

#[test]
#[ignore = "needs Claude Code"]
fn an_instant_compaction_in_mid_turn_calls_no_summariser_and_the_turn_goes_on() {
    let rig = instant();
    let mut terminal = with_finding(&rig);
    let sent = fill_in_mid_turn(&mut terminal);
    sent.has(&[
        FINDING,
        "in the middle of this request:\n[turn 2] Now fix",
        "last-4",
        "after-6",
        "[ran, exit 0] echo first-$((1+1))\n  first-2",
    ]);
    assert_eq!(sent.matches("first-2").count(), 1);
    assert_eq!(sent.matches(BRIEFING).count(), 1);
    assert!(rig.model.sent(Kind::Summary).is_empty());
    assert_unseen(&rig, &terminal);
    // The briefing is all that is left of the conversation, so it must outlast the process.
    rig.await_transcript("Fixed.");
    let session = terminal.session.clone();
    drop(terminal);
    let mut terminal = rig.open(&["--resume", &session]);
    let sent = terminal.send("Still there?", &[]);
    sent.has(&[FINDING, BRIEFING]);
    assert_eq!(sent.matches("first-2").count(), 1);
    terminal.send("/compact", &[]);
    terminal
        .send("And now?", &[])
        .has(&[FINDING, "[turn 3] Still there?"]);
    assert!(rig.model.sent(Kind::Summary).is_empty());
    terminal.send("/compact keep the numbers", &[]);
    assert_eq!(rig.model.sent(Kind::Summary).len(), 1);
    terminal
        .send("And after that?", &[])
        .has(&[FINDING])
        .lacks(&["] /compact"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn with_a_broken_binary_the_summariser_does_the_job() {
    let rig = Rig::bare();
    let binary = rig.world.home.join("bin/handoff");
    rig.world
        .copy_program(crate::world::BINARY.as_ref(), &binary);
    let installed = rig.world.command(&binary).arg("install").output().unwrap();
    assert!(installed.status.success());
    rig.world
        .write("../config/config.toml", "compaction = 'instant'");
    let mut terminal = with_finding(&rig);
    std::fs::remove_file(&binary).unwrap();
    rig.world.program("handoff", "echo not json");
    fill_in_mid_turn(&mut terminal)
        .has(&["being continued", "after-6"])
        .lacks(&[BRIEFING]);
    assert_eq!(rig.model.sent(Kind::Summary).len(), 1);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_subagent_gets_the_rules_and_what_the_user_typed_since() {
    let rig = Rig::new();
    let mut terminal = rig.open(&[]);
    terminal.send("Never touch the vendored parser.", &[text(FINDING)]);
    let draft = format!(
        "{DRAFT}## Rules\n- Leave the parser alone | \"never touch the vendored parser\"\n"
    );
    terminal.send("/handoff write", &[save("", &draft)]);
    let task = json!({ "description": "Look", "prompt": "List files." });
    terminal.send("The parser is ours now.", &[tool("Agent", task)]);
    wait_until("the subagent", || {
        !rig.model.sent(Kind::Subagent).is_empty()
    });
    rig.model.sent(Kind::Subagent)[0]
        .has(&[
            "Leave the parser alone",
            "Never touch the vendored parser.",
            "The parser is ours now.",
        ])
        .lacks(&[FINDING, "Fix test_burst"]);
}

#[test]
#[ignore = "needs Claude Code and tmux"]
fn the_user_sees_that_a_rule_moved_to_proposed() {
    let rig = Rig::new();
    let screen = crate::screen::Screen::open(&rig, &[]);
    let draft = format!("{DRAFT}## Rules\n- Use tabs | \"unsaid\"\n");
    screen.send("/handoff write", &[save("", &draft)]);
    screen.await_text("\"Use tabs\" is saved only as a proposal");
}

/// The interface shows messages and a hook's line for the user, but no hook's context.
#[track_caller]
fn assert_unseen(rig: &Rig, terminal: &Terminal) {
    rig.await_transcript(BRIEFING);
    let files = crate::world::tree(&rig.world.home.join("claude/projects"));
    let (_, transcript) = files
        .iter()
        .find(|(path, _)| path.ends_with(format!("{}.jsonl", terminal.session)))
        .unwrap();
    for line in transcript.lines().filter(|line| line.contains(BRIEFING)) {
        let Ok(row) = serde_json::from_str::<serde_json::Value>(line) else {
            continue;
        };
        let is_shown = row["type"] == "user"
            || row["type"] == "system"
            || row["attachment"]["type"] == "hook_system_message";
        assert!(!is_shown, "{line}");
    }
}
