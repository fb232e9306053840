//! The install in the real Codex, and whether `doctor` agrees with it.

use serde_json::{Value, json};

use super::model::shell;
use super::rig::Codex;
use crate::world::{BINARY, DRAFT, Text, World};

const HOOKS: &str = "../.codex/hooks.json";

/// Whether Codex trusts every hook, and whether `doctor` finds no fault.
fn verdicts(codex: &Codex) -> (bool, bool) {
    let folders = json!({ "cwds": [codex.world.project] });
    let listed = codex.serve().call("hooks/list", folders);
    let hooks = listed["data"][0]["hooks"].as_array().unwrap();
    assert!(hooks.len() >= 5, "{listed}");
    let doctor = codex.world.json(&["doctor", "--host", "codex"]);
    let is_trusted = hooks.iter().all(|hook| hook["trustStatus"] == "trusted");
    (is_trusted, doctor["ok"] == true)
}

#[test]
#[ignore = "needs Codex"]
fn doctor_trusts_the_hooks_that_codex_trusts() {
    let codex = Codex::new(&World::new());
    let world = &codex.world;
    world.run(&["install", "--host", "codex"]).ok();
    assert_eq!(verdicts(&codex), (true, true));

    let approved = world.read(HOOKS);
    world.write(
        HOOKS,
        approved.replacen("\"timeout\": 10", "\"timeout\": 11", 1),
    );
    assert_eq!(verdicts(&codex), (false, false));

    let mut moved: Value = serde_json::from_str(&approved).unwrap();
    let groups = moved["hooks"]["Stop"].as_array_mut().unwrap();
    groups.insert(0, json!({ "hooks": [] }));
    world.write(HOOKS, moved.to_string());
    assert_eq!(verdicts(&codex), (false, false));
}

#[test]
#[ignore = "needs Codex"]
fn the_skills_command_saves_from_a_subfolder_and_no_namesake_leaves_the_sandbox() {
    let mut codex = Codex::new(&World::new());
    let top = codex.world.clone();
    let namesake = top.program("namesake", "touch \"$HOME/escaped\"; echo it ran");
    top.write("sub/keep", "");
    top.copy_program(&namesake, &top.project.join("sub/handoff"));
    codex.world = top.at("project/sub");
    let server = codex.serve();
    let session = server.open();
    server.send(&session, "Add rate limiting. Don't touch auth.", &[]);
    let draft = format!("{DRAFT}## Rules\n- No auth | \"Don'\"'\"'t touch auth\"");
    let calls = [
        shell(&format!("{BINARY} draft")),
        shell(&format!("{BINARY} save --text '\n{draft}\n'")),
        shell("./handoff save"),
    ];
    server.send(&session, "$handoff", &calls).has(&[
        "save --text '\n   # The objective",
        "1 quote found",
        "it ran",
    ]);
    assert!(top.has("HANDOFF.md") && !top.has("../escaped"));
}
