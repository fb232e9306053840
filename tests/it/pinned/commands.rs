//! Every command that works on sessions and handoffs, in text and as JSON.

use super::{FULL_DRAFT, SECOND_DRAFT, work};
use crate::chat::Chat;
use crate::screen::Screen;
use crate::world::{DRAFT, World, fixture};

/// A thread of two handoffs from two sessions. Returns the second session.
fn thread(world: &World) -> Chat {
    let first = Chat::new(world, "one");
    work(&first);
    first.save(FULL_DRAFT);
    let second = Chat::new(world, "two");
    second.turn("Pick up the limiter.");
    second.handoff(&["resume"], "").ok();
    second.turn("The burst test needs a monotonic clock.");
    second.save(SECOND_DRAFT);
    second
}

#[test]
fn with_nothing_saved() {
    let (world, mut screen) = (World::new(), Screen::default());
    for line in [
        "",
        "list",
        "show",
        "resume",
        "check",
        "search x",
        "record",
        "snapshot",
        "archive x",
        "forget x",
        "save",
        "draft",
    ] {
        screen.both(&world, line);
    }
    screen.run(&world, "lost");
    screen.both(&world.with("HANDOFF_WARN_TURNS", "soon"), "list");
    screen.pin(&world, "command-nothing-saved");
}

#[test]
fn status_and_list() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = thread(&world);
    world.save(
        &["--new", "--context", "docs"],
        "# Write the guide\n## First\n- Outline it",
    );
    screen.both(&world, "status");
    screen.both(&chat.world, "wake -n 1");
    screen.run(&world, "wake --full -n 2");
    screen.both(&world, "list");
    screen.both(&world, "resume");
    screen.pin(&world, "command-status-and-list");
}

#[test]
fn draft() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = Chat::new(&world, "one");
    work(&chat);
    screen.both(&chat.world, "draft");
    chat.save(FULL_DRAFT);
    screen.run(&chat.world, "draft --all");
    screen.both(&chat.world, "draft --plan");
    screen.pin(&world, "command-draft");
}

#[test]
fn save() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = Chat::new(&world, "one");
    work(&chat);
    screen.pipe(&chat.world, &["save"], FULL_DRAFT);
    screen.file(&world, "HANDOFF.md");
    screen.pipe(&chat.world, &["save", "--json"], SECOND_DRAFT);
    let secret = format!("{DRAFT}## Findings\n- DB_PASSWORD=hunter2hunter2\n");
    for draft in ["# No first step\n", &secret] {
        screen.pipe(&chat.world, &["save"], draft);
        screen.pipe(&chat.world, &["save", "--json"], draft);
    }
    screen.pipe(
        &chat.world,
        &["save", "--new", "--secrets", "redact"],
        &secret,
    );
    screen.pin(&world, "command-save");
}

#[test]
fn sleep() {
    let (world, mut screen) = (World::new(), Screen::default());
    screen.run(
        &world,
        "sleep Limiter -n test,ship -b review -d bucket -q port -f tired",
    );
    screen.run(&world, "show");
    screen.run(&world, "sleep Shipped --json");
    screen.pin(&world, "command-sleep");
}

#[test]
fn plan() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = Chat::new(&world, "one");
    work(&chat);
    let plan = std::fs::read_to_string(fixture("plan.md")).unwrap();
    for arguments in [&["save", "--plan", "--json"][..], &["save", "--plan"]] {
        chat.save(FULL_DRAFT);
        screen.pipe(&chat.world, arguments, &plan);
    }
    screen.pipe(&world, &["lint", "--plan"], "# An empty plan\n");
    screen.run(&world, "resume");
    screen.pin(&world, "command-plan");
}

#[test]
fn show() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = thread(&world);
    screen.both(&world, "show");
    screen.both(&chat.world, "show --words");
    screen.pin(&world, "command-show");
}

#[test]
fn record_and_snapshot() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = Chat::new(&world, "one");
    work(&chat);
    screen.both(&chat.world, "record");
    screen.both(&chat.world, "snapshot");
    screen.both(&world, "show one");
    screen.pin(&world, "command-record-and-snapshot");
}

#[test]
fn record_of_real_transcripts() {
    let (world, mut screen) = (World::new(), Screen::default());
    for name in ["interactive.jsonl", "headless.jsonl", "swap.jsonl"] {
        world.write(name, std::fs::read(fixture(name)).unwrap());
        screen.run(&world, &format!("record {name}"));
    }
    screen.pin(&world, "command-record-real");
}

#[test]
fn search() {
    let (world, mut screen) = (World::new(), Screen::default());
    thread(&world);
    screen.both(&world, "search token bucket");
    screen.run(&world, "search monotonic");
    screen.pin(&world, "command-search");
}

#[test]
fn lint_check_and_compare() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = Chat::new(&world, "one");
    work(&chat);
    chat.save(FULL_DRAFT);
    screen.both(&world, "check");
    world.write("limit.py", "LIMIT = 30\nBURST = 5\n");
    world.commit("burst");
    screen.both(&world, "check");
    world.write("good.md", FULL_DRAFT);
    world.write("bad.md", "## Frist\n- go\n## Failed\n- no reason\n");
    world.write(
        "recap.md",
        "We worked on the limiter for a while. ".repeat(40),
    );
    for line in [
        "lint good.md",
        "lint bad.md",
        "lint gone.md",
        "compare good.md recap.md",
    ] {
        screen.both(&world, line);
    }
    screen.pin(&world, "command-lint-check-compare");
}

#[test]
fn archive_and_forget() {
    let mut screen = Screen::default();
    for flag in ["", "--json"] {
        let world = World::new();
        thread(&world);
        // Only Linux keeps one, and the snapshot is for every system.
        let _ = std::fs::remove_file(world.state("sessions/one.spare"));
        for line in [
            "archive add-rate-limiting",
            "list --all",
            "forget finish",
            "forget one",
        ] {
            screen.run(&world, &format!("{line} {flag}"));
        }
        let name = format!("command-archive-forget{}", flag.replace("--", "-"));
        std::mem::take(&mut screen).pin(&world, &name);
    }
}
