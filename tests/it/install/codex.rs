//! `install`, `uninstall` and `doctor` with `--host codex`.

use serde_json::{Value, json};

use crate::world::{BINARY, Out, Text, World, feed, tree};

const HOOKS: &str = "../codex/hooks.json";
const RULES: &str = "../codex/rules/handoff.rules";
const THEIRS: &str = "{\"description\":\"mine\",\r\n\t\"hooks\":{\"Stop\":[{\"hooks\":[{\"type\":\"command\",\"command\":\"other\"}]}]}}";

fn world() -> World {
    let world = World::new();
    world.with("CODEX_HOME", world.home.join("codex"))
}

fn run(world: &World, line: &str) -> Out {
    let words: Vec<&str> = line.split(' ').chain(["--host", "codex"]).collect();
    world.run(&words)
}

fn hooks(world: &World) -> Value {
    serde_json::from_str(&world.read(HOOKS)).unwrap()
}

#[test]
fn what_the_user_is_shown() {
    let (world, mut screen) = (world(), crate::screen::Screen::default());
    world.write("../codex/config.toml", "");
    let first = world.run(&["install"]).ok();
    first
        .text
        .has(&["Codex is here too: `handoff install --host codex` sets it up."]);
    screen.run(&world, "install --host codex --dry-run");
    screen.run(&world, "install --host codex");
    screen.run(&world, "install");
    screen.run(&world, "doctor --host codex");
    screen.run(&world, "uninstall --host codex");
    screen.pin(&world, "setup-codex");
}

#[test]
fn hooks_are_appended_and_never_approved_and_the_bytes_come_back() {
    let world = world();
    world.write(HOOKS, THEIRS);
    world.write("../codex/config.toml", "model = 'mine'");
    world.write("../codex/AGENTS.md", "# Mine");
    let before = tree(&world.home);
    run(&world, "install --agents-md").ok();
    let installed = hooks(&world);
    assert_eq!(
        installed["hooks"]["Stop"][0]["hooks"][0]["command"],
        "other"
    );
    assert_eq!(installed.as_object().unwrap().len(), 2);
    assert_eq!(world.read("../codex/config.toml"), "model = 'mine'");
    world.read("../codex/AGENTS.md").has(&["`$handoff`"]);
    run(&world, "install").ok().text.has(&["nothing to change"]);
    run(&world, "uninstall").ok();
    assert_eq!(tree(&world.home), before);
}

#[test]
fn the_skills_hold_nothing_of_claude_codes() {
    let world = world();
    run(&world, "install").ok();
    for (_, text) in tree(&world.home.join(".agents/skills/handoffplan")) {
        text.lacks(&[
            "allowed-tools",
            "Bash(",
            "disable-model",
            "CLAUDE",
            "HANDOFF_END",
        ]);
    }
    let skill = world.read("../.agents/skills/handoff/SKILL.md");
    crate::screen::pin(&world, "setup-codex-skill", &skill);
}

#[test]
fn an_upgrade_moves_no_hook_and_an_uninstall_says_when_it_must() {
    let world = world();
    let group = |command: &str| json!({ "hooks": [{ "type": "command", "command": command }] });
    let groups = [group("'/old place/handoff' hook codex"), group("later")];
    world.write(HOOKS, json!({ "hooks": { "Stop": groups } }).to_string());
    run(&world, "install").ok();
    assert_eq!(hooks(&world)["hooks"]["Stop"][1], group("later"));
    world.read(HOOKS).lacks(&["old place"]);
    run(&world, "uninstall")
        .exits(0)
        .has(&["a Stop hook of yours moves up"]);
    assert_eq!(
        hooks(&world),
        json!({ "hooks": { "Stop": [group("later")] } })
    );
}

#[test]
fn a_path_that_no_rule_can_match_is_warned_of() {
    let world = world();
    let program = world.home.join("tools/handoff");
    world.copy_program(BINARY.as_ref(), &program);
    let mut command = world.command(&program);
    let said = Out::of(feed(command.args(["install", "--host=codex"]), ""));
    said.exits(0).has(&["needs quotes", "PATH"]);
    let command = &hooks(&world)["hooks"]["Stop"][0]["hooks"][0]["command"];
    assert_eq!(*command, format!("'{}' hook codex", program.display()));
}

#[test]
fn edited_rules_are_never_lost() {
    let world = world();
    run(&world, "install").ok();
    world.write(RULES, "# mine");
    run(&world, "doctor")
        .exits(1)
        .has(&["FAIL  permission rules"]);
    run(&world, "install")
        .exits(2)
        .has(&["--host codex --force"]);
    run(&world, "install --force").ok();
    assert_eq!(world.read("../codex/rules/handoff.moved-aside-1"), "# mine");
    world.write(RULES, "# mine again");
    run(&world, "uninstall").exits(0).has(&["so it stays"]);
    assert_eq!(world.read(RULES), "# mine again");
}

#[test]
fn what_codex_rejects_is_told_at_install_and_by_doctor() {
    for (text, cause) in [
        ("\u{FEFF}{}", "byte order mark"),
        ("{\"$schema\": \"x\"}", "for its key `$schema`"),
        ("{ // note\n}", "strict JSON"),
    ] {
        let world = world();
        world.write(HOOKS, text);
        run(&world, "install").exits(0).has(&[cause]);
        run(&world, "doctor")
            .exits(1)
            .has(&["FAIL  settings", cause]);
        run(&world, "uninstall").ok();
        assert_eq!(world.read(HOOKS), text);
    }
}

#[test]
fn a_project_install_is_hidden_from_git_and_needs_a_trusted_project() {
    let world = world();
    run(&world, "install --project").ok();
    assert!(world.has(".codex/hooks.json") && world.has(".agents/skills/handoff"));
    assert_eq!(world.git("status --porcelain"), "");
    run(&world, "doctor")
        .exits(1)
        .has(&["only in a trusted project"]);
    run(&world, "uninstall --project").ok();

    world.write(".codex/hooks.json", THEIRS);
    world.commit("share");
    run(&world, "install --project")
        .exits(0)
        .has(&["git tracks .codex/hooks.json"]);
}
