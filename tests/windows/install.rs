//! Installing, upgrading and leaving.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::assert_no_hook_failed;
use crate::chat::Chat;
use crate::world::{BINARY, Out, Text, World, feed, tree};

const SETTINGS: &str = "../claude/settings.json";

/// Puts the binary in a folder of the home.
fn binary_in(world: &World, folder: &str) -> PathBuf {
    world.write(
        format!("../{folder}/handoff.exe"),
        fs::read(BINARY).unwrap(),
    )
}

fn run(world: &World, binary: &Path, arguments: &[&str]) -> Out {
    Out::of(feed(world.command(binary).args(arguments), ""))
}

fn first_handler(world: &World, file: &str, event: &str) -> Value {
    let text = world.read(file);
    let settings: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap();
    settings["hooks"][event][0]["hooks"][0].clone()
}

fn registered(world: &World) -> PathBuf {
    let handler = first_handler(world, SETTINGS, "Stop");
    handler["command"].as_str().unwrap().into()
}

#[test]
fn uninstall_gives_back_the_settings_as_notepad_saved_them() {
    let world = World::without_git();
    let mine = "\u{feff}{\r\n  \"model\": \"mine\"\r\n}\r\n";
    world.write(SETTINGS, mine);
    let binary = binary_in(&world, "Program Files (x86)/é");
    run(&world, &binary, &["install"]).ok();
    assert_eq!(registered(&world), binary);
    world.read(SETTINGS).replace("\r\n", "").lacks(&["\n"]);

    let installed = tree(&world.home.join("claude"));
    run(&world, &binary, &["install"]).ok();
    assert_eq!(tree(&world.home.join("claude")), installed);

    run(&world, &binary, &["uninstall"]).ok();
    assert_eq!(world.read(SETTINGS), mine);
    assert!(!world.has("../claude/skills/handoff"));
}

#[test]
fn doctor_finds_the_registration_and_runs_every_hook() {
    let world = World::without_git();
    let binary = binary_in(&world, "my tools");
    run(&world, &binary, &["install"]).ok();
    let report = run(&world, &binary, &["doctor"]).text;
    report.has(&["ok  registration", "ok  binary", "ok  sample"]);
    // There is no git under Wine.
    report.replace("FAIL  git", "").lacks(&["FAIL"]);
}

#[test]
fn codex_gets_its_skills_in_the_profile_and_a_hook_in_powershell_syntax() {
    let world = World::without_git();
    let binary = binary_in(&world, "my tools");
    run(&world, &binary, &["install", "--host", "codex"])
        .exits(0)
        .has(&["needs quotes"]);
    assert!(world.has("../.agents/skills/handoff/SKILL.md"));
    let path = binary.to_str().unwrap().replace('\\', "/");
    let handler = first_handler(&world, "../.codex/hooks.json", "Stop");
    assert_eq!(handler["command"], format!("& '{path}' hook codex"));
    run(&world, &binary, &["uninstall", "--host", "codex"]).ok();
    assert!(!world.has("../.agents/skills/handoff"));
}

#[test]
fn a_binary_from_npm_is_copied_and_upgraded_while_a_hook_runs_it() {
    let world = World::without_git();
    let world = world.with("LOCALAPPDATA", world.home.join("AppData"));
    let packaged = binary_in(&world, "npm/node_modules/handoff-cli-win32-x64/bin");
    run(&world, &packaged, &["install"]).ok();
    let copy = registered(&world);
    assert!(copy.starts_with(world.home.join("AppData")), "{copy:?}");

    // It waits for the draft on its input, as a hook does for its event.
    let mut running = world.command(&copy).arg("save").spawn().unwrap();
    let mut upgrade = fs::read(&packaged).unwrap();
    upgrade.extend(b"a later release");
    fs::write(&packaged, &upgrade).unwrap();
    run(&world, &packaged, &["install"]).ok();
    assert!(running.try_wait().unwrap().is_none());
    running.kill().unwrap();
    running.wait().unwrap();
    assert!(fs::read(&copy).unwrap() == upgrade);

    fs::remove_dir_all(world.home.join("npm")).unwrap();
    let event = Chat::new(&world, "s").event("UserPromptSubmit", json!({ "prompt": "Go." }));
    Out::of(feed(world.command(&copy).arg("hook"), event)).ok();
    assert!(world.session_file("s").exists());
    assert_no_hook_failed(&world);
}
