//! Plan mode, goals, threads of the older shape, and compaction with no summary.

use serde_json::json;

use super::model::{code, shell, text, tool};
use super::rig::Codex;
use crate::BRIEFING;
use crate::model::Kind;
use crate::world::{Text, World};

/// Our own text in a request, which has Codex's instructions before and after it.
fn briefing(sent: &str) -> &str {
    &sent[sent.find(BRIEFING).expect(sent)..]
}

#[test]
#[ignore = "needs Codex"]
fn a_goals_second_turn_is_briefed_as_in_progress() {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let session = server.open();
    server.send(&session, "Look at the tests.", &[]);
    // The first turn fills the context, so the second starts with a compaction.
    let replies = [
        text("Half of them pass.").at(250_000),
        code("await tools.goals__update_goal({status: 'complete'})"),
    ];
    codex.model.script(Kind::Turn, &replies);
    let goal = json!({ "threadId": session, "objective": "Get every test green" });
    server.call("thread/goal/set", goal);
    server.finish(&session);
    server.finish(&session);
    let sent = &codex.model.sent(Kind::Turn)[2];
    let (_, stood) = briefing(sent).split_once("in the middle of").expect(sent);
    stood.lines().nth(1).unwrap().has(&["Get every test green"]);
    briefing(sent)
        .has(&["Half of them pass."])
        .lacks(&["had answered"]);
}

#[test]
#[ignore = "needs Codex"]
fn a_resumed_thread_of_the_older_shape_has_its_commands_and_edits() {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let session = server.thread("thread/start", json!({ "historyMode": "legacy" }));
    let patch = json!("*** Begin Patch\n*** Add File: rates.py\n+VAT = 19\n*** End Patch");
    let edit = code(&format!(
        "const patch = {patch}; text(await tools.apply_patch(patch))"
    ));
    server.send(&session, "Add the rates.", &[edit, shell("echo before")]);
    drop(server);
    let server = codex.serve();
    server.thread("thread/resume", json!({ "threadId": session }));
    let check = shell("echo FAILED test_vat; exit 1").at(250_000);
    let sent = server.send(&session, "Check them.", &[check]);
    briefing(&sent).has(&["rates.py", "echo FAILED test_vat; exit 1"]);
    let record = codex.world.json(&["record", "--session", &session]);
    let outputs = [0, 1].map(|at| &record["commands"][at]["output"]);
    assert_eq!(outputs, ["before", "FAILED test_vat"]);
    assert_eq!(record["commands"][1]["exit_code"], 1);
    record["files_edited"].to_string().has(&["rates.py"]);
    let rollouts = crate::world::tree(&codex.world.home.join(".codex/sessions"));
    assert!(
        rollouts
            .values()
            .all(|rows| !rows.contains("CommandExecution"))
    );
}

#[test]
#[ignore = "needs Codex"]
fn with_no_summary_a_rule_in_the_middle_of_a_long_prompt_arrives() {
    let codex = Codex::new(&World::new());
    let config = codex.world.read("../.codex/config.toml");
    let config = format!("features.token_budget = true\n{config}");
    codex.world.write("../.codex/config.toml", config);
    let server = codex.serve();
    let session = server.open();
    let filler = "The old client is slow under load. ".repeat(300);
    let prompt = format!("{filler}Never write to the billing database. {filler}Move it.");
    server.send(&session, &prompt, &[]);
    let sent = server.send(&session, "Begin.", &[tool("new_context", json!({}))]);
    briefing(&sent).has(&[&prompt]);
    assert_eq!(sent.matches("Never write to the billing").count(), 1);
    server.compact(&session);
    briefing(&server.send(&session, "Go on.", &[])).has(&[&prompt]);
    assert!(codex.model.sent(Kind::Summary).is_empty());
}
