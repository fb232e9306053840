//! What was done reaches the next context, and replacing the conversation loses nothing that the host puts back.

use serde_json::json;

use crate::model::{Kind, Reply, bash, text, tool};
use crate::rig::{Rig, Terminal};
use crate::world::{DRAFT, Text};
use crate::{BRIEFING, save};

const SKILL: &str = "Drain the blue pool before anything else.";
const FOLDER_RULE: &str = "Indent with tabs in this folder.";
const PLAN_MODE: &str = "Plan mode is active";
const FULL: u64 = 180_000;

fn read(rig: &Rig, name: &str) -> Reply {
    tool("Read", json!({ "file_path": rig.world.project.join(name) }))
}

/// With instant compaction, a skill `/deploy`, and a folder that has its own CLAUDE.md.
fn furnished() -> Rig {
    let rig = Rig::new();
    let world = &rig.world;
    world.run(&["install", "--compaction", "instant"]).ok();
    world.write(
        ".claude/skills/deploy/SKILL.md",
        format!("---\nname: deploy\ndescription: Deploys\n---\n{SKILL}\n"),
    );
    world.write("ops/CLAUDE.md", FOLDER_RULE);
    world.write("ops/pools.txt", "blue and green");
    rig
}

fn deploy(rig: &Rig, flags: &[&str]) -> Terminal {
    let mut terminal = rig.open(flags);
    terminal.send("/deploy", &[read(rig, "ops/pools.txt"), text("Drained.")]);
    terminal
}

#[test]
#[ignore = "needs Claude Code"]
fn after_a_kill_recover_has_each_edit_the_last_test_and_a_file_edited_through_the_shell() {
    let rig = Rig::new();
    let mut replies = Vec::new();
    for number in 0..20 {
        let name = format!("part{number}.py");
        let path = rig.world.write(&name, "SIZE = None\n");
        let edit = json!({ "file_path": path, "old_string": "SIZE = None", "new_string": format!("SIZE = {number}00") });
        replies.extend([
            read(&rig, &name),
            tool("Edit", edit),
            bash(&format!("echo $((20 - {number})) tests fail; exit 1")),
        ]);
    }
    rig.world.commit("parts");
    replies.extend([
        bash("sed -i s/10/99/ l*.py"),
        bash("sleep 1; sleep 30 # waiting"),
    ]);
    let mut terminal = rig.open(&["--allowedTools=Bash,Edit"]);
    terminal.send("Hello.", &[]);
    terminal.begin("Set every size.", &replies);
    rig.await_transcript("# waiting");
    drop(terminal);
    let sent = rig.open(&[]).send("Carry on.", &[bash("handoff recover")]);
    for number in 0..20 {
        sent.has(&[&format!(
            "[edit] part{number}.py\n  - SIZE = None\n  + SIZE = {number}00\n"
        )]);
    }
    sent.has(&[
        "exit 1\n  1 tests fail\n",
        "- M `limit.py` +1 -1",
        "[ran, no result] sleep 1; sleep 30",
    ]);
}

#[test]
#[ignore = "needs Claude Code"]
fn number_3_is_known_after_a_save_and_a_clear() {
    let rig = Rig::new();
    let mut terminal = rig.open(&[]);
    let list = "Three problems:\n1. No timeout\n2. A stale token\n3. The cursor is lost on a retry\nThat is all.";
    let filler = "More of the review. ".repeat(600);
    terminal.send(
        "Review the client.",
        &[text(&format!("{filler}\n{list}\n{filler}"))],
    );
    terminal.send(
        "/handoff",
        &[
            save("", &format!("{DRAFT}## Notes\nThe sandbox is shared.")),
            text("Saved."),
        ],
    );
    terminal.send("/clear", &[]);
    terminal
        .send("fix number 3", &[])
        .has(&["3. The cursor is lost on a retry", "The sandbox is shared."]);
}

#[test]
#[ignore = "needs Claude Code"]
fn the_request_after_an_instant_compaction_has_the_skill_the_folders_rules_and_plan_mode() {
    let mut rig = furnished();
    rig.world
        .env
        .insert("ENABLE_TOOL_SEARCH".into(), "true".into());
    let mut terminal = rig.open(&["--permission-mode=plan"]);
    let load = tool(
        "ToolSearch",
        json!({ "query": "select:CronList", "max_results": 1 }),
    );
    terminal.send(
        "/deploy",
        &[
            read(&rig, "ops/pools.txt"),
            load,
            read(&rig, "limit.py").at(FULL),
            text("Planned."),
        ],
    );
    let requests = rig.model.sent(Kind::Turn);
    let first = requests
        .iter()
        .find(|sent| sent.contains(BRIEFING))
        .unwrap();
    first
        .has(&[
            SKILL,
            FOLDER_RULE,
            PLAN_MODE,
            "Tool loaded.",
            "[turn 1] /deploy",
        ])
        .lacks(&["blue and green"]);
    assert!(rig.model.sent(Kind::Summary).is_empty());
    // The calls that were kept are written to the transcript again.
    rig.await_transcript("Planned.");
    assert_eq!(
        rig.world.json(&["record", "--session", &terminal.session])["calls"],
        3
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn a_plan_is_put_back_and_plan_mode_is_not_once_it_has_ended() {
    let rig = furnished();
    let mut terminal = rig.open(&["--permission-mode=plan"]);
    let sent = terminal.send("Plan the move.", &[]);
    let path = sent
        .split_once("create your plan at ")
        .unwrap()
        .1
        .split_once(" using")
        .unwrap()
        .0;
    rig.world.write(path, "Move the green pool last.");
    terminal.post(&json!({ "type": "control_request", "request_id": "1", "request": { "subtype": "set_permission_mode", "mode": "default" } }));
    terminal
        .send("Do it.", &[read(&rig, "limit.py").at(FULL)])
        .has(&[BRIEFING, "Move the green pool last."])
        .lacks(&[PLAN_MODE]);
    assert!(rig.model.sent(Kind::Summary).is_empty());
}

#[test]
#[ignore = "needs Claude Code"]
fn a_swap_puts_back_every_skill_but_its_own() {
    let rig = furnished();
    let mut terminal = deploy(&rig, &[]);
    terminal.begin("/compact-handoff", &[save("--swap", DRAFT)]);
    rig.await_request(crate::swap::CONTINUE)
        .has(&[SKILL, FOLDER_RULE])
        .lacks(&["HANDOFF_END", "blue and green"]);
    assert!(rig.model.sent(Kind::Summary).is_empty());
}

#[test]
#[ignore = "needs Claude Code"]
fn the_summariser_takes_over_for_a_skill_from_before_a_restart_and_for_a_quick_refill() {
    let rig = furnished();
    let terminal = deploy(&rig, &[]);
    let session = terminal.session.clone();
    terminal.exit();
    let mut terminal = rig.open(&["--resume", &session]);
    let summaries = || rig.model.sent(Kind::Summary).len();
    let mut fill_after = |reads: usize| {
        let mut replies = vec![read(&rig, "limit.py"); reads];
        replies.push(read(&rig, "limit.py").at(FULL));
        terminal.send("Go on.", &replies).has(&[BRIEFING]);
    };
    fill_after(0);
    assert_eq!(summaries(), 1);
    fill_after(6);
    assert_eq!(summaries(), 1);
    fill_after(0);
    assert_eq!(summaries(), 2);
}

#[test]
#[ignore = "needs Claude Code"]
fn recover_and_resume_bring_more_than_a_commands_output_can() {
    let rig = Rig::new();
    let mut terminal = rig.open(&[]);
    let answer = format!(
        "{}The clock is read twice. {}",
        "Analysis. ".repeat(2300),
        "More. ".repeat(4000)
    );
    terminal.send("Why does it flake?", &[text(answer.trim_end())]);
    terminal.send("/handoff", &[save("", DRAFT)]);
    let session = terminal.session.clone();
    terminal.exit();
    for command in [
        format!("handoff recover {session}"),
        "handoff resume".to_owned(),
    ] {
        let sent = rig.open(&[]).send("Carry on.", &[bash(&command)]);
        sent.has(&["Receipt: received", answer.trim_end()]);
        assert_eq!(sent.matches(BRIEFING).count(), 1);
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn a_swap_puts_back_no_skill_of_an_omitted_turn_and_a_folders_rules_as_they_are_now() {
    let rig = furnished();
    let mut terminal = rig.open(&[]);
    terminal.send("Hello there.", &[]);
    terminal.send(
        "/deploy zebra",
        &[read(&rig, "ops/pools.txt"), text("Drained.")],
    );
    rig.world.write("ops/CLAUDE.md", "Indent with spaces now.");
    terminal.begin("/compact-handoff", &[save("--swap --omit 2", DRAFT)]);
    rig.await_request(crate::swap::CONTINUE)
        .has(&["Indent with spaces now."])
        .lacks(&["zebra", FOLDER_RULE]);
}
