//! The skills in the ways in which people set Claude Code up, and whether `doctor` agrees with the host.

use serde_json::{Value, json};

use crate::model::{Kind, Reply, tool};
use crate::rig::Rig;
use crate::world::{DRAFT, Text, tree};
use crate::{BRIEFING, save};

/// Each of these makes the host ask about a command that holds it.
fn awkward_draft() -> String {
    let odd = "{\"a\": 1, \"b\": 2} 5\u{A0}km a\\ b ~[x] it's $HOME";
    format!("{DRAFT}## Notes\n{odd}\n{}", "long ".repeat(2500))
}

fn with_settings(change: impl FnOnce(&mut Value)) -> Rig {
    let rig = Rig::new();
    let file = "../claude/settings.json";
    let mut settings: Value = serde_json::from_str(&rig.world.read(file)).unwrap();
    change(&mut settings);
    rig.world.write(file, settings.to_string());
    let claude = std::env::var("HANDOFF_TEST_CLAUDE").unwrap();
    rig.world
        .program("claude", &format!("exec '{claude}' \"$@\""));
    rig
}

#[test]
#[ignore = "needs Claude Code"]
fn any_draft_is_saved_in_one_call_from_a_subfolder_and_in_plan_mode() {
    for mode in ["--permission-mode=default", "--permission-mode=plan"] {
        let mut rig = Rig::new();
        let top = rig.world.project.clone();
        rig.world.write("sub/keep", "");
        rig.world = rig.world.at("project/sub");
        let mut terminal = rig.open(&[mode]);
        terminal.send("Add rate limiting.", &[]);
        rig.await_transcript("Add rate limiting.");
        terminal
            .send("/handoff", &[save("", &awkward_draft())])
            .has(&["Bare /handoff: write", "THE USER'S WORDS", "Receipt: saved"]);
        let shown = rig.world.run(&["show"]).ok();
        shown.text.has(&["5\u{A0}km a\\ b ~[x] it's $HOME"]);
        assert_eq!(
            tree(&top.join(".handoff/drafts")).len(),
            1,
            "only .gitignore"
        );
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn without_the_mod_a_file_is_saved_from_a_subfolder() {
    let mut rig = with_settings(|settings| {
        settings["enabledPlugins"] = json!({ "handoff-swap@skills-dir": false });
    });
    let path = rig.world.project.join(".handoff/drafts/d.md");
    rig.world.write("sub/keep", "");
    rig.world = rig.world.at("project/sub");
    let calls = [
        crate::model::bash("handoff draft"),
        tool(
            "Write",
            json!({ "file_path": path, "content": awkward_draft() }),
        ),
        crate::model::bash(&format!("handoff save '{}'", path.display())),
    ];
    let sent = rig.open(&[]).send("/handoff write", &calls);
    sent.has(&["Receipt: saved"]).lacks(&["## Output of"]);
    rig.world
        .run(&["doctor"])
        .exits(1)
        .has(&["switches off the mod"]);
}

fn powershell(command: &str) -> Reply {
    tool("PowerShell", json!({ "command": command }))
}

#[test]
#[ignore = "needs Claude Code and HANDOFF_TEST_PWSH"]
fn the_skills_run_through_powershell() {
    let rig = with_settings(|settings| {
        settings["env"] = json!({ "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1" });
        // The host starts PowerShell to parse each command, which a busy machine makes slow.
        settings["env"]["CLAUDE_CODE_PWSH_PARSE_TIMEOUT_MS"] = "50000".into();
        settings["permissions"]["deny"] = json!(["Bash"]);
    });
    let pwsh = std::env::var("HANDOFF_TEST_PWSH").unwrap();
    rig.world.program("pwsh", &format!("exec '{pwsh}' \"$@\""));
    let mut terminal = rig.open(&[]);
    terminal.send("Add rate limiting. Never touch auth.", &[]);
    let save = |flags: &str, text: &str| {
        powershell(&format!(
            "handoff save{flags} <<'HANDOFF_END'\n{text}\nHANDOFF_END"
        ))
    };
    let draft = format!("{DRAFT}## Rules\n- No auth | \"never touch auth\"");
    terminal
        .send("/handoff", &[powershell("handoff draft"), save("", &draft)])
        .has(&["Receipt: saved", "1 quote found"]);
    terminal.send("/clear", &[]);
    terminal
        .send("/handoff read", &[powershell("handoff resume")])
        .has(&[BRIEFING, "Receipt: received"]);
    terminal.begin(
        "/compact-handoff",
        &[save(" --swap --secrets redact", DRAFT)],
    );
    rig.await_request("Carry on with the work from there.");
    rig.world.run(&["doctor"]).ok();
}

#[test]
#[ignore = "needs Claude Code"]
fn a_rule_that_asks_about_bash_does_not_abort_the_skill() {
    let rig = with_settings(|settings| settings["permissions"]["ask"] = json!(["Bash"]));
    let sent = rig.open(&[]).send("/handoff", &[]);
    sent.has(&["# Handoff", "Bare /handoff: nothing"]);
    rig.world
        .run(&["doctor"])
        .exits(1)
        .has(&["permissions.ask"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn doctor_agrees_with_the_host_on_whether_hooks_and_skill_work() {
    for (key, value, works) in [
        ("cleanupPeriodDays", json!("30"), false),
        ("skillOverrides", json!({ "handoff": "off" }), false),
        ("allowManagedHooksOnly", json!(true), true),
        ("permissions", json!("Bash(unclosed"), true),
    ] {
        let rig = with_settings(|settings| match key {
            // One bad rule is skipped, and the rest of the file stands.
            "permissions" => settings[key]["deny"] = json!([value]),
            _ => settings[key] = value,
        });
        let verdict = rig.world.json(&["doctor"]);
        assert_eq!(verdict["ok"], works, "{verdict:#}");
        rig.open(&[]).send("/handoff", &[]);
        let has_skill = rig.model.sent(Kind::Turn).concat().contains("# Handoff");
        let has_hooks = !rig
            .world
            .json(&["doctor"])
            .to_string()
            .contains("SessionStart never");
        assert_eq!(has_skill && has_hooks, works, "{key}");
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn where_compaction_is_forbidden_the_save_says_to_clear_and_that_delivers() {
    let rig = with_settings(|settings| settings["env"] = json!({ "DISABLE_COMPACT": "1" }));
    let mut terminal = rig.open(&[]);
    terminal
        .send("/compact-handoff", &[save("--swap", DRAFT)])
        .has(&["DISABLE_COMPACT allows no swap, so type /clear"]);
    terminal.begin("/clear", &[]);
    terminal.begin("After the clear.", &[]);
    rig.await_request("After the clear.").has(&[BRIEFING]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_project_install_reaches_a_linked_worktree() {
    let mut rig = Rig::bare();
    rig.world.run(&["install", "--project"]).ok();
    rig.world.git("worktree add -q ../linked");
    rig.world = rig.world.at("linked");
    let mut terminal = rig.open(&[]);
    terminal.send("/handoff write", &[save("", DRAFT)]);
    terminal.send("/clear", &[]);
    terminal.send("go", &[]).has(&[BRIEFING]);
    rig.world.run(&["doctor"]).ok();
}
