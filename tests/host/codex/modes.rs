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

#[test]
#[ignore = "needs Codex"]
fn a_rule_from_before_clear_context_and_implement_arrives_with_the_plan_whole() {
    for has_file in [true, false] {
        clear_context_and_implement(has_file);
    }
}

fn clear_context_and_implement(has_file: bool) {
    let codex = Codex::new(&World::new());
    let server = codex.serve();
    let (planning, other) = (server.open(), server.open());
    server.send(&other, "Tidy the docs.", &[]);
    server.send(&planning, "Never touch auth.", &[]);
    let steps: String = (1..200)
        .map(|n| format!("\n{n}. Adjust module {n} and its test."))
        .collect();
    let plan = format!("# Export{steps}");
    let proposal = text(&format!("<proposed_plan>\n{plan}\n</proposed_plan>"));
    codex.model.script(Kind::Turn, &[proposal]);
    let model = server.call("model/list", json!({}))["data"][0]["model"].take();
    let turn = json!({
        "threadId": planning, "input": [{ "type": "text", "text": "Plan the export." }],
        "collaborationMode": { "mode": "plan", "settings": { "model": model } },
    });
    server.call("turn/start", turn);
    server.finish(&planning);
    // As the terminal does, Codex is asked to write the prompt.
    let fresh = server.clear(&planning);
    let path = codex
        .world
        .home
        .join(".codex/attachments/0b1c2d3e-0000-4000-8000-000000000000/approved-plan.md");
    let path = has_file.then(|| codex.world.write(path, &plan));
    let approved = json!({ "threadId": fresh, "markdown": plan, "attachmentPath": path });
    let prepared = server.call("thread/prepareApprovedPlan", approved);
    let prompt = prepared["prompt"].as_str().unwrap();
    assert_eq!(prompt.contains("approved-plan.md"), has_file);
    let sent = server.send(&fresh, prompt, &[]);
    briefing(&sent).has(&["Never touch auth.", "approved the agent's plan"]);
    let is_whole = |sent: &str| plan.lines().all(|line| briefing(sent).contains(line));
    assert!(
        is_whole(&sent) && !sent.contains("Tidy the docs."),
        "{sent}"
    );
    server.compact(&fresh);
    let sent = server.send(&fresh, "Go on.", &[]);
    assert!(
        is_whole(&sent) && briefing(&sent).contains("Never touch auth."),
        "{sent}"
    );
}
