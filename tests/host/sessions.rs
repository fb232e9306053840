//! Saving, clearing, compacting and crashing.

use serde_json::json;

use crate::model::{Kind, bash, text, tool};
use crate::rig::{Rig, wait_until};
use crate::world::{DRAFT, Text};
use crate::{BRIEFING, save};

#[test]
#[ignore = "needs Claude Code"]
fn save_then_clear_delivers_the_handoff_with_no_permission_prompt() {
    let rig = Rig::new();
    let mut terminal = rig.open(&[]);
    terminal.send("Add rate limiting. Never touch auth.", &[]);
    let example = rig
        .world
        .home
        .join("claude/skills/handoff/references/example.md");
    let draft = format!("{DRAFT}## Rules\n- No auth | \"never touch auth\"");
    let sent = terminal.send(
        "/handoff it's late",
        &[
            bash("handoff draft"),
            tool("Read", json!({ "file_path": example })),
            save("", &draft),
        ],
    );
    sent.has(&[
        "Bare /handoff: write",
        "THE USER'S WORDS",
        "Rate-limit the public API",
        "1 quote found",
    ]);
    terminal.send("/clear", &[]);
    let sent = terminal.send("go on", &[]);
    sent.has(&[BRIEFING, "### First\n- Fix test_burst", "the user wrote on"])
        .lacks(&["THE USER'S WORDS"]);
    assert_eq!(rig.world.git("status --porcelain"), "");
    rig.world.run(&["doctor"]).ok().text.lacks(&["Stop never"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_long_draft_travels_as_a_file_and_a_new_session_resumes_it() {
    let rig = Rig::new();
    let file = json!({ "file_path": rig.world.project.join(".handoff/drafts/d.md"), "content": format!("{DRAFT}## Notes\n{}", "long ".repeat(3000)) });
    rig.open(&[])
        .send(
            "/handoff write",
            &[
                bash("handoff draft"),
                tool("Write", file),
                bash("handoff save .handoff/drafts/d.md"),
            ],
        )
        .has(&["Receipt: saved"]);
    rig.open(&[])
        .send("/handoff", &[bash("handoff resume")])
        .has(&[
            "there is earlier work",
            "Bare /handoff: resume",
            "Fix test_burst",
        ]);
    let in_words = [
        tool("Skill", json!({ "skill": "handoff" })),
        bash("handoff status"),
    ];
    rig.open(&[])
        .send("pick up where we were", &in_words)
        .has(&["Bare /handoff: resume", "\"Add rate limiting\" (crashed"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn two_terminals_each_get_their_own() {
    let rig = Rig::new();
    let (mut left, mut right) = (rig.open(&[]), rig.open(&[]));
    left.send("/handoff write", &[save("", "# Port side\n## First\n- go")]);
    right.send(
        "/handoff write",
        &[save("", "# Starboard side\n## First\n- go")],
    );
    left.begin("/clear", &[]);
    right.send("/clear", &[]);
    left.finish();
    left.send("go", &[])
        .has(&["Port side"])
        .lacks(&["Starboard"]);
    right
        .send("go", &[])
        .has(&["Starboard side"])
        .lacks(&["Port side"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn clear_without_a_save_gives_the_model_nothing() {
    let rig = Rig::new();
    rig.world.save(&[], DRAFT);
    let mut terminal = rig.open(&[]);
    terminal
        .send("Think about zebras.", &[])
        .has(&["there is earlier work"]);
    terminal.send("/clear", &[]);
    terminal
        .send("fresh start", &[])
        .has(&["fresh start"])
        .lacks(&["zebras", BRIEFING, "there is earlier work", "rate limiting"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn nudges_arrive_at_turns_25_and_35_and_at_no_other() {
    let rig = Rig::new();
    let mut terminal = rig.open(&[]);
    let mut seen = 0;
    let is_nudged = |turn: &usize| {
        let total = terminal
            .send(&format!("step {turn}"), &[])
            .matches("Session state: ")
            .count();
        std::mem::replace(&mut seen, total) != total
    };
    assert_eq!((1..=38).filter(is_nudged).collect::<Vec<_>>(), [25, 35]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_spoken_rule_and_git_state_outlast_three_compactions() {
    let rig = Rig::new();
    rig.world.git("switch -qc feature-x");
    rig.world.write("limit.py", "LIMIT = 20\n");
    let mut terminal = rig.open(&[]);
    let expected = [
        BRIEFING,
        "Never deploy on Fridays.",
        "Branch `feature-x`",
        "M `limit.py`",
    ];
    terminal.send("Never deploy on Fridays.", &[]);
    terminal.send("Some work.", &[text("ok").at(120_000)]);
    terminal
        .send("More work.", &[])
        .has(&["Session state: the context holds 120k"]);
    terminal.send("/compact", &[]);
    terminal.send("After the first.", &[]).has(&expected);
    terminal
        .send("Fill it in mid-turn.", &[bash("ls").at(180_000)])
        .has(&expected)
        .has(&["in the middle of this request:\n[turn 5] Fill it"])
        .lacks(&["never returned"]);
    terminal.send("Fill it again.", &[text("ok").at(180_000)]);
    let sent = terminal.send("After the third.", &[]);
    assert_eq!(
        (
            rig.model.sent(Kind::Summary).len(),
            sent.has(&expected).matches(BRIEFING).count()
        ),
        (3, 1)
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn a_subagents_compaction_gets_nothing() {
    let rig = Rig::new();
    let mut terminal = rig.open(&[]);
    rig.model.script(
        Kind::Subagent,
        &[bash("ls"), bash("ls"), bash("ls").at(180_000), text("done")],
    );
    terminal.send(
        "Words for the main agent only.",
        &[tool(
            "Agent",
            json!({ "description": "Look", "prompt": "List files." }),
        )],
    );
    wait_until("the subagent's last request", || {
        rig.model.sent(Kind::Subagent).len() >= 4
    });
    assert_eq!(rig.model.sent(Kind::Summary).len(), 1);
    rig.model.sent(Kind::Subagent)[3]
        .has(&["being continued"])
        .lacks(&[BRIEFING, "main agent only"]);
    assert!(!rig.world.state("snapshots").exists());
}

#[test]
#[ignore = "needs Claude Code"]
fn a_spoken_rule_outlasts_a_kill_in_mid_call() {
    let rig = Rig::new();
    let mut terminal = rig.open(&["--allowedTools=Bash"]);
    terminal.send("Never deploy on Fridays.", &[]);
    terminal.begin(
        "Run the migration.",
        &[bash("sleep 1; sleep 20 # migrating")],
    );
    rig.await_transcript("# migrating");
    terminal.begin("Skip the users table.", &[]);
    rig.await_transcript("Skip the users table.");
    let mut neighbour = rig.open(&[]);
    neighbour
        .send("hello", &[])
        .lacks(&["there is earlier work"]);
    let crashed = terminal.session.clone();
    drop(terminal);
    let sent = rig
        .open(&[])
        .send("What happened?", &[bash("handoff recover")]);
    sent.has(&[
        "(crashed just now)",
        "Never deploy on Fridays.",
        "never returned",
        "# migrating",
        "never delivered] Skip the users table.",
    ]);
    rig.open(&["--resume", &crashed])
        .send("I am back.", &[])
        .has(&["never reached the agent", "Skip the users table."]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_project_install_works_alone() {
    let rig = Rig::bare();
    rig.world.run(&["install", "--project"]).ok();
    let mut terminal = rig.open(&[]);
    terminal.send("/handoff write", &[save("", DRAFT)]);
    terminal.send("/clear", &[]);
    terminal.send("go", &[]).has(&[BRIEFING]);
}
