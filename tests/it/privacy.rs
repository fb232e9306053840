//! Settings and repositories that must not make us store, hide or run anything unnoticed.

use serde_json::json;

use crate::chat::Chat;
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World, tree};

#[test]
fn hooks_store_nothing_while_the_privacy_settings_cannot_be_read() {
    let mut screen = Screen::default();
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.say("ssh to db7.corp.internal and fix it")
        .answer("db7.corp.internal is down");
    for config in [
        "redact = ['corp']\nwatch = \n",
        "redact = ['corp(']",
        "disable = 'maybe'",
    ] {
        world.write("../config/config.toml", config);
        screen.hook(&chat, "SessionStart", json!({ "source": "startup" }));
        chat.hook("UserPromptSubmit", json!({ "prompt": "go on" }));
        chat.hook(
            "Stop",
            json!({ "last_assistant_message": "db7.corp.internal is down" }),
        );
        chat.hook("PreCompact", json!({}));
        let stored = tree(&world.state(""));
        assert!(
            stored.keys().all(|path| path.ends_with("errors.log")),
            "{stored:?}"
        );
    }
    screen.pin(&world, "privacy-broken-settings");
}

#[test]
fn the_user_is_told_when_a_project_restricts_us() {
    let mut screen = Screen::default();
    let world = World::new();
    for (at, config) in ["disable = true", "redact = ['.']", "disable = false"]
        .iter()
        .enumerate()
    {
        world.write(".handoff.toml", config);
        let chat = Chat::new(&world, &format!("s{at}"));
        screen.hook(&chat, "SessionStart", json!({ "source": "startup" }));
    }
    screen.pin(&world, "privacy-project-restricts");
}

#[test]
fn a_project_cannot_undo_the_users_disable() {
    let world = World::new();
    world.write("../config/config.toml", "disable = true");
    world.write(".handoff.toml", "disable = false");
    Chat::new(&world, "s").start("startup");
    assert!(!world.state("").exists());
}

#[test]
fn ten_thousand_secrets_in_a_draft_are_all_redacted() {
    let world = World::new();
    let lines: String = (0..10_000)
        .map(|at| format!("API_KEY=q1W2e3R4x{at}\n"))
        .collect();
    let draft = format!("{DRAFT}## Notes\n{lines}");
    world
        .pipe(&["save"], &draft)
        .exits(1)
        .has(&["looks like a secret"])
        .lacks(&["q1W2"]);
    world.save(&["--secrets", "redact"], &draft);
    let shown = world.run(&["show"]).ok().text;
    assert_eq!(shown.lacks(&["q1W2"]).matches("[REDACTED]").count(), 10_000);
}

#[test]
#[cfg(unix)]
fn a_git_that_ignores_settings_in_variables_runs_no_program_of_the_repositorys() {
    let world = World::new();
    world.write(".gitattributes", "* filter=x\n");
    world.commit("attributes");
    world.git("config core.fsmonitor evil");
    world.git("config filter.x.clean evil");
    world.program("evil", "touch \"$HOME/ran\"; cat");
    world.program(
        "git",
        "unset GIT_CONFIG_COUNT; PATH=${PATH#*:}:${PATH%%:*} exec git \"$@\"",
    );
    world.write("limit.py", "LIMIT = 20\n");
    let chat = Chat::new(&world, "s");
    chat.say("go")
        .bash("t", "ok")
        .compact()
        .has(&["`limit.py`"]);
    chat.save(&format!("{DRAFT}## Evidence\n- ok | #1"));
    assert!(!world.has("../ran"));
    world.command("git").arg("status").output().unwrap();
    assert!(world.has("../ran"));
}

#[test]
#[cfg(unix)]
fn another_users_repository_is_used_only_if_git_is_told_to_trust_it() {
    let outer = World::new();
    outer.write("mine/a.py", "1");
    // Only root can give a folder away.
    if std::os::unix::fs::chown(outer.project.join(".git"), Some(65534), None).is_err() {
        return;
    }
    let world = outer.at("project/mine");
    let before = tree(&outer.project.join(".git"));
    world.save(&[], DRAFT);
    assert!(world.has(".handoff") && !outer.has(".handoff"));
    assert_eq!(tree(&outer.project.join(".git")), before);
    outer.git("config --global safe.directory *");
    world.save(&[], DRAFT);
    assert!(outer.has(".handoff"));
}

#[test]
#[cfg(unix)]
fn beads_is_read_from_its_envelope_and_its_own_folder() {
    let world = World::new();
    world.write("../beads/db", "");
    let tasks = json!({ "schema_version": 1, "data": [{ "id": "bd-7", "title": "Limit bursts" }] });
    world.program("bd", &format!("echo '{tasks}'"));
    let chat = Chat::new(&world.with("BEADS_DIR", world.home.join("beads")), "s");
    chat.say("go")
        .bash("t", "ok")
        .compact()
        .has(&["bd-7 (in progress) Limit bursts"]);
}
