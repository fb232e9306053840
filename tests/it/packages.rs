//! What `scripts/package.sh` made, installed as someone without Rust would install it. Opt in with
//! `HANDOFF_TEST_PACKAGES=$PWD/target/packages cargo test --test it packages -- --ignored`.

#![cfg(target_os = "linux")]

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::chat::{Chat, context};
use crate::world::{Out, Text, World, feed};

const RULE: &str = "Keep the old URLs.";
/// What an install without Rust is promised to take at most.
const PATIENCE: Duration = Duration::from_secs(10);

fn packages() -> PathBuf {
    std::env::var_os("HANDOFF_TEST_PACKAGES").unwrap().into()
}

/// The one file in `folder` whose name `is_wanted`.
fn only_file(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> String {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let mut found: Vec<_> = entries
        .filter(|entry| is_wanted(entry.file_name().to_str().unwrap()))
        .collect();
    assert_eq!(found.len(), 1, "{found:?}");
    found.remove(0).path().to_str().unwrap().to_owned()
}

fn launcher() -> String {
    only_file(&packages().join("npm"), |name| !name.contains("-linux-"))
}

fn platform() -> String {
    only_file(&packages().join("npm"), |name| name.contains("-linux-"))
}

/// A home with Node and no cargo, whose npm never asks a registry and installs into `npm/`.
fn with_node() -> World {
    let world = World::new();
    let path = std::env::var_os("PATH").unwrap();
    fs::create_dir(world.home.join("bin")).unwrap();
    for name in ["node", "npm", "npx"] {
        let mut candidates = std::env::split_paths(&path).map(|folder| folder.join(name));
        let program = candidates.find(|program| program.exists()).unwrap();
        std::os::unix::fs::symlink(program, world.home.join("bin").join(name)).unwrap();
    }
    world.program("cargo", "exit 9");
    world
        .with("npm_config_offline", "true")
        .with("npm_config_update_notifier", "false")
        .with("npm_config_prefix", world.home.join("npm"))
}

fn run(world: &World, program: impl AsRef<OsStr>, arguments: &[&str]) -> Out {
    Out::of(feed(world.command(program).args(arguments), ""))
}

/// With all that npm keeps gone, the registered program is the shipped binary, and briefs after a compaction.
fn assert_hooks_outlive_npm(world: &World) {
    run(world, "rm", &["-rf", "../npm", "../.npm", "../bin"]).ok();
    let settings: Value = serde_json::from_str(&world.read("../claude/settings.json")).unwrap();
    let handler = &settings["hooks"]["SessionStart"][0]["hooks"][0];
    let binary = handler["command"].as_str().unwrap();
    assert!(fs::read(binary).unwrap() == fs::read(packages().join("handoff")).unwrap());
    let chat = Chat::new(world, "s");
    chat.say(RULE).answer("ok");
    let event = chat.event("SessionStart", json!({ "source": "compact" }));
    context(Out::of(feed(world.command(binary).arg("hook"), event))).has(&[RULE]);
    run(world, binary, &["doctor"]).exits(0);
}

#[test]
#[ignore = "needs HANDOFF_TEST_PACKAGES, and npm"]
fn npm_installs_it() {
    let world = with_node();
    let start = Instant::now();
    run(&world, "npm", &["install", "-g", &launcher(), &platform()]).exits(0);
    let handoff = world.home.join("npm/bin/handoff");
    run(&world, &handoff, &["install"]).ok();
    assert!(start.elapsed() < PATIENCE, "{:?}", start.elapsed());

    run(&world, &handoff, &["--nonsense"]).exits(2);
    let draft = "# Through the launcher\n## First\n- Go on\n";
    Out::of(feed(world.command(&handoff).arg("save"), draft)).ok();
    world.read("HANDOFF.md").has(&["Through the launcher"]);
    assert_hooks_outlive_npm(&world);
}

#[test]
#[ignore = "needs HANDOFF_TEST_PACKAGES, and npm"]
fn npx_installs_it() {
    let world = with_node();
    let (launcher, platform) = (launcher(), platform());
    let start = Instant::now();
    let arguments = ["-y", "-p", &launcher, "-p", &platform, "handoff", "install"];
    run(&world, "npx", &arguments).exits(0);
    assert!(start.elapsed() < PATIENCE, "{:?}", start.elapsed());
    assert_hooks_outlive_npm(&world);
}

#[test]
#[ignore = "needs HANDOFF_TEST_PACKAGES, and npm"]
fn the_launcher_alone_says_what_is_missing() {
    let world = with_node();
    run(&world, "npm", &["install", "-g", &launcher()]).exits(0);
    run(&world, world.home.join("npm/bin/handoff"), &["install"])
        .exits(127)
        .has(&["-linux-", "is missing", "optional"]);
}

#[test]
#[ignore = "needs HANDOFF_TEST_PACKAGES"]
fn the_archive_installs_it() {
    let world = World::new();
    let archive = only_file(&packages(), |name| name.ends_with(".tar.gz"));
    fs::create_dir(world.home.join("npm")).unwrap();
    let unpack = ["-xzf", &archive, "-C", "../npm", "--strip-components=1"];
    run(&world, "tar", &unpack).ok();
    run(&world, world.home.join("npm/install.sh"), &[]).ok();
    assert_hooks_outlive_npm(&world);
}

#[test]
#[ignore = "needs HANDOFF_TEST_PACKAGES"]
fn the_binary_is_small_and_static() {
    let binary = packages().join("handoff");
    let bytes = binary.metadata().unwrap().len();
    assert!(bytes <= 8_000_000, "{bytes} bytes");
    let arguments = ["--program-headers", binary.to_str().unwrap()];
    let headers = run(&World::without_git(), "readelf", &arguments).ok().text;
    headers.has(&["LOAD"]).lacks(&["INTERP"]);
}

/// This takes a folder's time of creation, which not every C library lets Rust read.
#[test]
#[ignore = "needs HANDOFF_TEST_PACKAGES"]
fn the_binary_knows_a_renamed_project() {
    let (world, binary) = (World::new(), packages().join("handoff"));
    let chat = Chat::new(&world, "s");
    chat.say(RULE).answer("ok");
    for name in ["Stop", "SessionEnd"] {
        let event = chat.event(name, json!({}));
        Out::of(feed(world.command(&binary).arg("hook"), event)).ok();
    }
    let renamed = world.at("renamed");
    fs::rename(&world.project, &renamed.project).unwrap();
    run(&renamed, &binary, &["recover"]).ok().text.has(&[RULE]);
}
