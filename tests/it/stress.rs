//! Many writers, kills, a full disk, limits and pruning.

use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::chat::Chat;
use crate::world::{DRAFT, Out, Text, World, tree};

#[test]
fn thirty_two_saves_at_once_all_survive() {
    let world = World::new();
    let saves: Vec<_> = (0..32)
        .map(|number| world.spawn(&["save"], format!("{DRAFT}## Next\n- step {number}.")))
        .collect();
    for save in saves {
        Out::of(save).ok().text.lacks(&["Note:"]);
    }
    assert_eq!(world.json(&["search", "step", "-n", "99"])["total"], 32);
    world.run(&["check", "HANDOFF.md"]).ok();
    assert_eq!(
        world.git("status --porcelain")
            + &world
                .read(".git/info/exclude")
                .matches("/HANDOFF.md\n")
                .count()
                .to_string(),
        "1"
    );
}

#[test]
fn a_kill_at_any_moment_tears_nothing_and_holds_no_lock() {
    let world = World::new();
    let chat = Chat::new(&world, "killed");
    chat.turn("Keep the old URLs.");
    let settings = world.write("../claude/settings.json", "{\n  \"model\": \"mine\"\n}\n");
    let mut random = fastrand::Rng::with_seed(1);
    for command in ["save", "snapshot", "install"] {
        // Kills are spread over however long the command takes on this machine.
        let start = std::time::Instant::now();
        chat.world.pipe(&[command], DRAFT).ok();
        let span = start.elapsed();
        for _ in 0..25 {
            if command == "install" {
                world.run(&["uninstall"]).ok();
            }
            let mut child = chat.world.spawn(&[command], DRAFT);
            std::thread::sleep(span.mul_f64(random.f64()));
            child.kill().unwrap();
            child.wait().unwrap();
            assert_eq!(
                serde_json::from_str::<serde_json::Value>(&world.read(&settings)).unwrap()["model"],
                "mine"
            );
            world
                .read("HANDOFF.md")
                .has(&["Fix test_burst", "copied by handoff"]);
            assert_eq!(world.git("status --porcelain"), "");
        }
        chat.world
            .pipe(&[command], DRAFT)
            .ok()
            .text
            .lacks(&["lock"]);
    }
    world
        .read(world.snapshot_file("killed"))
        .has(&["\"tasks\":[]}"]);
    world.stored_record("killed").has(&["Keep the old URLs."]);
    for entry in world.json(&["status", "-n", "99"])["handoffs"]
        .as_array()
        .unwrap()
    {
        let id = entry["id"].as_str().unwrap();
        world.run(&["check", id]).text.lacks(&["edited"]).has(&[id]);
    }
    world.run(&["list"]).ok();
}

#[test]
fn a_killed_hook_leaves_its_session_whole() {
    let world = World::new();
    let chat = Chat::new(&world, "killed");
    chat.turn("Keep the old URLs.");
    let mut random = fastrand::Rng::with_seed(1);
    let start = std::time::Instant::now();
    chat.hook("Stop", json!({}));
    let span = start.elapsed();
    for _ in 0..60 {
        // The state grows and shrinks across the size of a block.
        let answer = "語".repeat(random.usize(..1200));
        let event = chat.event("Stop", json!({ "last_assistant_message": answer }));
        let mut hook = chat.world.spawn(&["hook"], event);
        std::thread::sleep(span.mul_f64(random.f64()));
        hook.kill().unwrap();
        hook.wait().unwrap();
        let session = world.read(world.session_file("killed"));
        let session: serde_json::Value = serde_json::from_str(&session).unwrap();
        assert_eq!(session["meter"]["turns"], 1);
    }
    world.run(&["forget", "killed"]).ok();
    let left = tree(&world.state("sessions"));
    assert!(left.values().all(|text| !text.contains('語')));
}

/// Runs the binary under a shell's `ulimit`.
#[cfg(unix)]
fn limited(world: &World, limit: &str, arguments: &str, input: &str) -> Out {
    let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" {arguments}");
    Out::of(crate::world::feed(
        world
            .command("sh")
            .args(["-c", &script, crate::world::BINARY]),
        input,
    ))
}

#[test]
#[cfg(unix)]
fn when_no_byte_can_be_written_nothing_is_lost() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.turn("go");
    chat.save(DRAFT);
    world.write("../claude/settings.json", "{}");
    let before = tree(&world.home);
    limited(&world, "-f 0", "save", DRAFT)
        .exits(2)
        .has(&["Fix test_burst", "printed but not stored"]);
    limited(&world, "-f 0", "install", "")
        .exits(2)
        .has(&["cannot write"]);
    limited(&world, "-f 0", "hook", &chat.event("PreCompact", json!({}))).ok();
    let mut after = tree(&world.home);
    after.retain(|path, _| !path.ends_with("errors.log"));
    assert_eq!(after, before);
}

#[test]
#[cfg(target_os = "linux")]
fn what_is_over_a_limit_is_refused_under_a_memory_cap() {
    let world = World::new();
    std::fs::File::create(world.project.join("huge.md"))
        .unwrap()
        .set_len(600 << 20)
        .unwrap();
    let bomb: String = (1..30)
        .map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1))
        .collect();
    world.write("bomb.md", format!("---\na0: &a0 x\n{bomb}---\n{DRAFT}"));
    world.write(
        "deep.md",
        format!(
            "---\na: {}\n---\n{DRAFT}## Notes\n{}",
            "[".repeat(100_000),
            "> - ".repeat(100_000)
        ),
    );
    world.write("../claude/settings.json", "[".repeat(100_000));
    for (arguments, code, message) in [
        ("save < /dev/zero", 2, "over the limit of 1 MiB"),
        ("lint huge.md", 2, "over the limit of 1 MiB"),
        ("show huge.md", 2, "over the limit of 4 MiB"),
        ("record huge.md", 2, "is not a transcript"),
        ("hook < /dev/zero", 0, ""),
        ("show bomb.md", 0, "Fix test_burst"),
        ("resume deep.md", 0, "Fix test_burst"),
        ("install", 2, "nothing was changed"),
    ] {
        limited(&world, "-v 400000", arguments, "")
            .exits(code)
            .has(&[message]);
    }
    world.write(".handoff.toml", format!("a = {}", "[".repeat(100_000)));
    limited(&world, "-v 400000", "list", "")
        .exits(2)
        .has(&[".handoff.toml:1"]);
}

#[test]
fn state_is_pruned_and_only_our_own_files_go() {
    let world = World::new();
    let old = Chat::new(&world, "old");
    old.say("Never touch auth.").compact();
    old.save(&format!(
        "{DRAFT}## Rules\n- No auth | \"never touch auth\""
    ));
    let strangers = [
        "notes.txt",
        "sessions/notes.json",
        "snapshots/notes.json",
        "receipts/a.saved.b",
    ]
    .map(|name| world.write(world.state(name), "{\"format\":1}"));
    for path in tree(&world.state("")).keys() {
        std::fs::File::options()
            .write(true)
            .open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_hours(31 * 24))
            .unwrap();
    }
    Chat::new(&world, "new").start("startup");
    assert!(strangers.iter().all(|path| path.exists()));
    assert!(
        [
            "sessions/old.lock",
            "sessions/old.spare",
            "snapshots/old.json"
        ]
        .iter()
        .all(|name| !world.state(name).exists())
    );
    world.run(&["resume"]).ok().text.has(&["the user wrote on"]);
}

#[test]
fn the_log_is_bounded() {
    let world = World::new();
    let log = world.write(world.state("errors.log"), "x".repeat(100_000));
    world.pipe(&["hook"], "{").ok();
    assert!(world.read(log).len() < 500);
}

#[test]
#[cfg(unix)]
fn what_is_stored_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.say("go").compact();
    chat.save(DRAFT);
    let folders = [world.state(""), world.project.join(".handoff")];
    for path in folders
        .iter()
        .flat_map(|folder| tree(folder).into_keys())
        .chain(folders.clone())
    {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{path:?}"
        );
    }
}
