//! `install` and `uninstall`, and the two scripts.

// On Windows no variable moves the home folder, where the skills for Codex go.
#[cfg(unix)]
mod codex;
mod setups;

use serde_json::{Value, json};

use crate::world::{BINARY, DRAFT, Text, World, tree};
#[cfg(unix)]
use crate::world::{Out, feed};

const SETTINGS: &str = "../claude/settings.json";
const THEIRS: &str = "{\n\t\"hooks\": {\n\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"other hook\"}]}]\n\t},\n\t\"permissions\": {\"allow\": [\"Skill(handoff)\"]},\n\t\"model\": \"mine\"\n}";

fn settings(world: &World) -> Value {
    serde_json::from_str(&world.read(SETTINGS)).unwrap()
}

#[test]
fn install_registers_once_and_uninstall_leaves_nothing() {
    let world = World::new();
    world
        .run(&["install", "--dry-run"])
        .ok()
        .text
        .has(&["+", "\"SessionStart\"", "dry run"]);
    assert!(!world.has("../claude"));
    world
        .run(&["install", "--claude-md"])
        .ok()
        .text
        .has(&["settings.json", "skills", "CLAUDE.md"]);
    let hook = &settings(&world)["hooks"]["PreCompact"][0]["hooks"][0];
    assert_eq!(hook["args"], json!(["hook"]));
    assert_eq!(
        dunce::canonicalize(hook["command"].as_str().unwrap()).unwrap(),
        dunce::canonicalize(BINARY).unwrap()
    );
    world.read(SETTINGS).has(&["Bash(handoff save *)"]).lacks(&[
        "Bash(handoff *)",
        "forget",
        "install",
    ]);
    world
        .read("../claude/CLAUDE.md")
        .has(&["Never run it unasked"]);
    let installed = tree(&world.home);
    world
        .run(&["install"])
        .ok()
        .text
        .has(&["nothing to change"]);
    assert_eq!(tree(&world.home), installed);
    world.save(&[], DRAFT);
    world.run(&["uninstall"]).ok();
    assert_eq!(
        std::fs::read_dir(world.home.join("claude"))
            .unwrap()
            .count(),
        0
    );
    world.run(&["resume"]).ok();
}

#[test]
fn the_original_bytes_come_back() {
    for text in [
        THEIRS,
        "",
        "{}",
        "{\"hooks\":{},\"permissions\":{\"allow\":[]}}",
        &format!("\u{FEFF}{}\r\n", THEIRS.replace('\n', "\r\n")),
    ] {
        let world = World::without_git();
        world.write(SETTINGS, text);
        world.run(&["install"]).ok();
        assert_eq!(world.read("../claude/settings.json.handoff-backup"), text);
        assert!(!text.contains('\r') || !world.read(SETTINGS).replace("\r\n", "").contains('\n'));
        world.run(&["uninstall"]).ok();
        assert_eq!(world.read(SETTINGS), text);
    }
}

#[test]
fn edits_made_in_between_survive() {
    let world = World::without_git();
    world.write(SETTINGS, THEIRS);
    world.run(&["install"]).ok();
    let mut edited = settings(&world);
    edited["hooks"]["PreCompact"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "command": "later" }));
    edited["model"] = "changed".into();
    world.write(SETTINGS, edited.to_string());
    world.run(&["uninstall"]).ok();
    let mut expected: Value = serde_json::from_str(&THEIRS.replace("mine", "changed")).unwrap();
    expected["hooks"]["PreCompact"] = json!([{ "hooks": [{ "command": "later" }] }]);
    assert_eq!(settings(&world), expected);
}

#[test]
fn a_lenient_file_is_edited_with_a_warning_and_a_broken_one_is_not() {
    let world = World::without_git();
    for text in ["{\n  // mine\n  \"a\": 1\n}", "{\n  \"a\": [1,\n  ]\n}"] {
        world.write(SETTINGS, text);
        world
            .run(&["install"])
            .exits(0)
            .has(&["settings.json:2: Claude Code reads only strict JSON"]);
        world.run(&["uninstall"]).ok();
        assert_eq!(world.read(SETTINGS), text);
    }
    for (text, cause) in [
        ("{\n  \"a\": 1\n  \"b\": 2}", "line 2, column 9"),
        ("[]", "not an object"),
        ("{\"hooks\": []}", "`hooks` has the wrong type"),
    ] {
        world.write(SETTINGS, text);
        world.run(&["install"]).exits(2).has(&[cause]);
        assert_eq!(
            tree(&world.home.join("claude"))
                .into_values()
                .collect::<Vec<_>>(),
            [text]
        );
    }
}

#[test]
#[cfg(unix)]
fn a_link_and_its_targets_mode_survive() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::without_git();
    let real = world.write("../dotfiles/settings.json", THEIRS);
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    std::fs::create_dir(world.home.join("claude")).unwrap();
    std::os::unix::fs::symlink(&real, world.project.join(SETTINGS)).unwrap();
    world.run(&["install"]).ok();
    world.read(&real).has(&["SessionEnd"]);
    assert!(
        world.project.join(SETTINGS).is_symlink()
            && real.metadata().unwrap().permissions().mode() & 0o777 == 0o640
    );
}

#[test]
#[cfg(unix)]
fn an_upgrade_replaces_our_entries_and_files() {
    let world = World::without_git();
    world.write(SETTINGS, THEIRS);
    let old = world.home.join("old/handoff");
    world.copy_program(BINARY.as_ref(), &old);
    Out::of(feed(world.command(&old).arg("install"), "")).ok();
    world
        .run(&["install", "--json"])
        .ok()
        .text
        .has(&["register.ts"]);
    assert_eq!(
        world
            .read(SETTINGS)
            .lacks(&["old/handoff"])
            .matches(BINARY)
            .count(),
        settings(&world)["hooks"].as_object().unwrap().len()
    );
    world.run(&["uninstall"]).ok();
    assert_eq!(
        tree(&world.home.join("claude"))
            .into_values()
            .collect::<Vec<_>>(),
        [THEIRS]
    );
}

/// Installs by running `program`, and returns the path that the hooks were given.
#[cfg(unix)]
fn registered_by(world: &World, program: &std::path::Path) -> std::path::PathBuf {
    Out::of(feed(world.command(program).arg("install"), "")).ok();
    let hook = &settings(world)["hooks"]["Stop"][0]["hooks"][0];
    hook["command"].as_str().unwrap().into()
}

#[test]
#[cfg(unix)]
fn a_package_managers_link_is_registered_and_not_its_target() {
    let world = World::without_git();
    let (real, link) = (
        world.home.join("Cellar/7/handoff"),
        world.home.join("handoff"),
    );
    world.copy_program(BINARY.as_ref(), &real);
    std::os::unix::fs::symlink(&real, &link).unwrap();
    assert_eq!(registered_by(&world, &link), link);
}

#[test]
#[cfg(unix)]
fn a_binary_in_a_passing_place_is_copied_and_outlives_it() {
    let versioned = concat!("packages/", env!("CARGO_PKG_VERSION"), "/handoff");
    for place in [
        "packages/node_modules/x/handoff",
        versioned,
        "packages/handoff-linux",
    ] {
        let world = World::without_git();
        let passing = world.home.join(place);
        world.copy_program(BINARY.as_ref(), &passing);
        let copy = registered_by(&world, &passing);
        let again = Out::of(feed(world.command(&passing).arg("install"), ""));
        again.ok().text.has(&["nothing to change"]);
        std::fs::remove_dir_all(world.home.join("packages")).unwrap();
        Out::of(feed(world.command(&copy).arg("doctor"), "")).ok();
    }
}

#[test]
fn a_foreign_or_edited_skill_stops_the_install_until_forced() {
    let world = World::without_git();
    for (number, text) in [(1, "someone else's"), (2, "edited")] {
        world.write("../claude/skills/handoff/SKILL.md", text);
        let before = tree(&world.home);
        world.run(&["install"]).exits(2).has(&["--force"]);
        assert_eq!(tree(&world.home), before);
        world.run(&["install", "--force"]).ok();
        assert_eq!(
            world.read(format!(
                "../claude/skills-moved-aside/handoff-{number}/SKILL.md"
            )),
            text
        );
    }
    world.write("../claude/skills/handoffplan/SKILL.md", "edited");
    world.run(&["uninstall"]).exits(0).has(&["so it stays"]);
    assert_eq!(
        tree(&world.home.join("claude/skills"))
            .into_values()
            .collect::<Vec<_>>(),
        ["edited"]
    );
}

#[test]
fn a_project_install_stays_in_the_project() {
    let world = World::new();
    let excluded = "# mine\n*.log";
    world.write(".git/info/exclude", excluded);
    world.write("CLAUDE.md", "# Mine");
    world.run(&["install", "--project", "--claude-md"]).ok();
    assert!(world.has(".claude/skills/handoff/SKILL.md") && !world.has("../claude"));
    world
        .read(".claude/settings.local.json")
        .has(&["SessionStart"]);
    assert_eq!(world.git("status --porcelain -uall"), "?? CLAUDE.md\n");
    world.run(&["uninstall", "--project"]).ok();
    assert_eq!(world.read(".git/info/exclude"), excluded);
    assert_eq!(
        world.git("status --porcelain") + &world.read("CLAUDE.md"),
        "?? CLAUDE.md\n# Mine"
    );
}

#[test]
fn a_moved_binary_changes_only_the_path_in_the_settings() {
    let world = World::without_git();
    world.run(&["install"]).ok();
    let fresh = world.read(SETTINGS);
    let path = BINARY.replace('\\', "/");
    let moved = fresh.replace(&path, "/elsewhere/handoff");
    assert_ne!(moved, fresh);
    world.write(SETTINGS, moved);
    world.run(&["install"]).ok();
    assert_eq!(world.read(SETTINGS), fresh);
}

#[test]
fn a_project_install_beside_the_users_is_warned_of() {
    let world = World::new();
    let warnings = || world.json(&["install", "--project"])["warnings"].to_string();
    assert_eq!(warnings(), "[]");
    world.run(&["install"]).ok();
    warnings().has(&["registered twice here; `handoff uninstall` removes"]);
}

/// Runs an installer from another folder: with no cargo, with a stand-in for it, beside a binary, and beside
/// one that will not start.
#[cfg(unix)]
fn try_installer(shell: &[&str], name: &str) {
    let world = World::without_git();
    let script = world.write(
        format!("../un packed/{name}"),
        std::fs::read(format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap(),
    );
    let run = |flag| {
        Out::of(feed(
            world
                .command(shell[0])
                .args(&shell[1..])
                .arg(&script)
                .arg(flag),
            "",
        ))
    };
    if !std::path::Path::new("/usr/bin/cargo").exists() {
        run("--force").exits(2).has(&["cargo was not found"]);
    }
    world.program("rustc", "echo a-target");
    let build = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/build.sh"));
    world.write("../un packed/scripts/build.sh", build.unwrap());
    world.program(
        "cargo",
        &format!(
            "while [ \"$1\" != --target-dir ]; do [ \"$1\" = --target ] && target=$2; shift; done\n\
             mkdir -p \"$2/$target/release\" && cp '{BINARY}' \"$2/$target/release/\""
        ),
    );
    run("--dry-run")
        .exits(0)
        .has(&["dry run", "a home/.local/bin/handoff"]);
    assert!(!world.has("../claude") && !world.has("../.local/bin"));
    world.program("cargo", "exit 9");
    world.copy_program(BINARY.as_ref(), &script.with_file_name("handoff"));
    run("--claude-md").exits(0);
    world.read(SETTINGS).has(&["a home/.local/bin/handoff"]);
    assert!(world.has("../claude/CLAUDE.md"));
    run("--dry-run").exits(0).has(&["Already installed"]);
    run("--nonsense").exits(2);

    let killed = world.program("killed", "kill -9 $$");
    world.copy_program(&killed, &script.with_file_name("handoff"));
    let installed = tree(&world.home.join(".local/bin"));
    for flag in ["--force", "--dry-run"] {
        run(flag).exits(2).has(&["does not start here"]);
        assert!(tree(&world.home.join(".local/bin")) == installed);
    }
}

#[test]
#[cfg(unix)]
fn install_sh() {
    try_installer(&["sh"], "install.sh");
}

#[test]
#[cfg(unix)]
#[ignore = "needs HANDOFF_TEST_PWSH, the path of PowerShell"]
fn install_ps1() {
    try_installer(
        &[
            &std::env::var("HANDOFF_TEST_PWSH").unwrap(),
            "-NoProfile",
            "-File",
        ],
        "install.ps1",
    );
}

#[test]
fn the_choice_of_compaction_is_one_line_of_the_users_settings() {
    const CONFIG: &str = "../config/config.toml";
    let world = World::new();
    let choose = |who| world.run(&["install", "--compaction", who]);
    choose("instant")
        .ok()
        .text
        .has(&["Compaction is set to `instant`"]);
    assert_eq!(world.read(CONFIG), "compaction = \"instant\"\n");
    world.run(&["install"]).ok();
    world
        .run(&["doctor"])
        .text
        .has(&["instant, with no model call"]);
    for (old, new) in [
        (
            "\u{FEFF}# mine\r\nwatch = false\r\n",
            "\u{FEFF}compaction = \"host\"\r\n# mine\r\nwatch = false\r\n",
        ),
        (
            "Compaction = 'instant' # fast",
            "Compaction = \"host\" # fast",
        ),
    ] {
        world.write(CONFIG, old);
        choose("host").ok();
        assert_eq!(world.read(CONFIG), new);
    }
    world.write(CONFIG, "watch =");
    choose("host")
        .exits(2)
        .has(&["cannot set `compaction` in", "config.toml"]);
    assert_eq!(world.read(CONFIG), "watch =");
    world
        .run(&["install", "--host", "codex", "--compaction", "instant"])
        .exits(2)
        .has(&["leave out --compaction"]);
}
