//! Saving, clearing, compacting, rewinding and crashing.

use serde_json::json;

use super::model::{code, collaborate, shell, text};
use super::rig::Codex;
use super::save;
use crate::BRIEFING;
use crate::model::Kind;
use crate::rig::wait_until;
use crate::world::{BINARY, DRAFT, Text, World};

#[test]
#[ignore = "needs Codex"]
fn a_sandboxed_save_has_proof_and_evidence_and_arrives_after_clear() {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let first = server.open();
    let check = shell("grep -c LIMIT limit.py");
    server.send(&first, "Add rate limiting. Never touch auth.", &[check]);
    let rows = "## Rules\n- No auth | \"never touch auth\"\n- Use tabs | \"unsaid\"\n## Evidence\n- One limit is set | `grep -c`";
    let probe = shell("touch ~/state/probe || echo sandboxed-$?");
    let replies = [
        probe,
        shell(&format!("'{BINARY}' draft")),
        save(&format!("{DRAFT}{rows}")),
    ];
    server.begin(&first, "$handoff", &replies);
    server.until(|event| {
        event["method"] == "hook/completed" && event.to_string().contains("only as a proposal")
    });
    server.finish(&first);
    let sent = codex.model.sent(Kind::Turn).pop().unwrap();
    sent.has(&["sandboxed-1", "1 quote found"]);
    let second = server.clear(&first);
    let sent = server.send(&second, "go on", &[]);
    sent.has(&[
        BRIEFING,
        "Fix test_burst",
        "the user wrote on",
        // The sandbox makes and removes its mount points in the top folder at every command.
        "exit 0; unknown whether it still holds, as something was added to or removed from the top",
    ]);
    assert_eq!(codex.world.git("status --porcelain"), "");
    assert_eq!(codex.world.errors(), "");
}

#[test]
#[ignore = "needs Codex"]
fn a_fork_after_clear_keeps_the_handoff_through_a_compaction_and_continues_its_thread() {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let first = server.open();
    let rule = format!("{DRAFT}## Rules\n- No auth | \"never touch auth\"");
    server.send(&first, "Never touch auth.", &[save(&rule)]);
    let second = server.clear(&first);
    server.send(&second, "Start on it.", &[]);
    let fork = server.fork(&second);
    server.send(&fork, "Go on here.", &[]);
    server.send(&second, "In this terminal only, skip the tests.", &[]);
    server.compact(&fork);
    let sent = server.send(&fork, "Save.", &[save(DRAFT)]);
    let briefing = sent.rsplit_once(BRIEFING).unwrap().1;
    briefing
        .has(&["No auth", "Never touch auth.", "number 2 of thread"])
        .lacks(&["skip the tests"]);
    assert_eq!(codex.world.errors(), "");
}

#[test]
#[ignore = "needs Codex"]
fn two_terminals_never_get_each_others_handoff() {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let (left, right) = (server.open(), server.open());
    server.send(
        &left,
        "Work on the left.",
        &[save("# Left job\n## First\n- The left step")],
    );
    server.send(&right, "Work on the right.", &[]);
    let right = server.clear(&right);
    let draft = save("# Right job\n## First\n- The right step");
    server
        .send(&right, "Go on.", &[])
        .lacks(&[BRIEFING, "The left step"]);
    server.send(&right, "Save.", &[draft]);
    let sent = server.send(&server.clear(&left), "Go on.", &[]);
    sent.has(&["Left job", "Right job", "$handoff resume"])
        .lacks(&["The right step"]);
}

#[test]
#[ignore = "needs Codex"]
fn what_a_compaction_drops_comes_back_past_the_hooks_cap() {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let session = server.open();
    let findings = ["cache key", "retry loop", "clock skew"].map(|cause| {
        format!(
            "{0}One cause is the {cause}. {0}",
            "There is more to say. ".repeat(100)
        )
    });
    for finding in &findings {
        server.send(&session, "Why is it slow?", &[text(finding)]);
    }
    server.compact(&session);
    // The second compaction is automatic, in mid-turn.
    let sent = server.send(
        &session,
        "Fix it.",
        &[shell("echo FAILED test_cache; exit 1").at(250_000)],
    );
    assert_eq!(codex.model.sent(Kind::Summary).len(), 2);
    sent.has(&[BRIEFING, "FAILED test_cache"]);
    sent.has(&findings.each_ref().map(|finding| finding.trim()));
}

#[test]
#[ignore = "needs Codex"]
fn nudges_tell_of_a_filling_context_and_of_the_quota_once() {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let session = server.open();
    server.send(&session, "one", &[text("ok").at(180_000)]);
    let sent = server.send(&session, "two", &[text("ok").with_quota(91)]);
    sent.has(&["73% of the compaction point of 244k"])
        .lacks(&["handoff continue"]);
    server
        .send(&session, "three", &[text("ok").with_quota(95)])
        .has(&["91%", "$handoff"]);
    assert_eq!(
        server
            .send(&session, "four", &[])
            .matches("`handoff continue`")
            .count(),
        1
    );
}

#[test]
#[ignore = "needs Codex"]
fn a_killed_server_is_announced_and_recovered_from() {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let session = server.open();
    server.send(
        &session,
        "Why is it slow?",
        &[text("The schema lacks an index.")],
    );
    server.begin(&session, "Migrate.", &[shell("touch started; sleep 20")]);
    wait_until("the command", || codex.world.has("started"));
    drop(server);
    let server = codex.serve();
    let recover = shell(&format!("'{BINARY}' recover"));
    let sent = server.send(&server.open(), "Where were we?", &[recover]);
    sent.has(&[
        "(crashed just now)",
        "lacks an index",
        "never returned",
        "sleep 20",
    ]);
}

#[test]
#[ignore = "needs Codex"]
fn a_rewound_prompt_proves_nothing_in_a_fork_and_a_subagents_work_counts() {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let session = server.open();
    let patch = json!("*** Begin Patch\n*** Add File: scan.py\n+x\n*** End Patch");
    let edit = code(&format!("text(await tools.apply_patch({patch}))"));
    codex
        .model
        .script(Kind::Subagent, &[edit, text("Found one module.")]);
    let replies = [
        collaborate(
            "spawn_agent",
            json!({ "task_name": "scan", "message": "Scan." }),
        ),
        collaborate("wait_agent", json!({ "timeout_ms": 60_000 })),
    ];
    server.send(&session, "Never touch auth.", &replies);
    let record = codex.world.json(&["record", "--session", &session]);
    record["reports"].to_string().has(&["Found one module."]);
    record["files_edited"].to_string().has(&["scan.py"]);
    let turn = server.begin(&session, "Drop the users table.", &[]);
    server.finish(&session);
    server.call(
        "thread/revert",
        json!({ "threadId": session, "beforeTurnId": turn }),
    );
    server.send(&session, "Go on.", &[]);
    let rows = "## Rules\n- No auth | \"never touch auth\"\n- Drop it | \"drop the users table\"";
    let sent = server.send(
        &server.fork(&session),
        "Save.",
        &[save(&format!("{DRAFT}{rows}"))],
    );
    sent.has(&["1 quote found", "origin-uncertain"]);
    let spawn = collaborate(
        "spawn_agent",
        json!({ "task_name": "again", "message": "Scan.", "fork_turns": "none" }),
    );
    let rule = save(&format!(
        "{DRAFT}## Rules\n- No auth | \"never touch auth\""
    ));
    server.send(
        &session,
        "Save, then scan.",
        &[rule, spawn, replies[1].clone()],
    );
    codex
        .model
        .sent(Kind::Subagent)
        .pop()
        .unwrap()
        .has(&["No auth"])
        .lacks(&["HANDOFF_END"]);
}
