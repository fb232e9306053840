//! `wake`: what a person is in the middle of.

use serde_json::json;

use crate::chat::{Chat, column, terminal};
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World};

fn sleep(world: &World, thread: &str, summary: &str, first: &str) {
    world
        .run(&["sleep", summary, "-n", first, "--thread", thread])
        .ok();
}

fn branch_with_work(world: &World, name: &str) {
    world.git(&format!("checkout -q -b {name} main"));
    world.write(format!("{name}.txt"), name);
    world.commit(name);
    sleep(
        world,
        name,
        &format!("Work on {name}"),
        "open a pull request",
    );
    world.git("checkout -q main");
}

#[test]
fn each_live_thread_gets_two_lines_and_this_branch_comes_first() {
    let (world, mut screen) = (World::new(), Screen::default());
    sleep(&world, "limiter", "Start the limiter", "write the bucket");
    sleep(&world, "limiter", "Start the limiter", "add bursts");
    sleep(&world, "limiter", "Finish the limiter", "fix test_burst");
    let chat = Chat::new(&world, "follower");
    chat.turn("resume");
    chat.handoff(&["resume"], "").ok();
    chat.turn("Do not touch test_burst after all.");
    chat.hook("SessionEnd", json!({ "reason": "other" }));
    for name in ["merged", "deleted", "open"] {
        branch_with_work(&world, name);
    }
    world.git("merge -q merged");
    world.git("branch -q -D deleted");
    // This branch has no commit of its own yet, so git takes it for merged.
    world.git("worktree add -q ../guide");
    sleep(&world.at("guide"), "guide", "Write the guide", "outline it");

    let (inside, mut host) = terminal(&world);
    let crashed = Chat::new(&inside, "crashed");
    crashed.start("startup");
    crashed.turn("hi");
    crashed.turn("Find out why the upload stalls.");
    crashed.turn("yes");
    host.kill().unwrap();
    host.wait().unwrap();

    let limited = Chat::new(&world, "limited");
    limited.turn("Rename the settings.");
    let refusal = json!({ "model": "<synthetic>", "content": "You've hit your usage limit" });
    let row = json!({ "isApiErrorMessage": true, "error": "rate_limit", "message": refusal });
    limited.row("assistant", row);

    screen.run(&world, "wake");
    screen.run(&world.at("guide"), "wake -n 2");
    screen.run(&Chat::new(&world, "new").world, "wake -n 1");
    screen.run(&world, "list");
    screen.run(&world, "recover --list");
    screen.pin(&world, "wake-threads");
}

#[test]
fn work_after_a_save_in_the_same_session_is_unsaved() {
    let world = World::new();
    let unsaved = || world.json(&["wake"])["threads"][0]["unsaved"].clone();
    let chat = Chat::new(&world, "s");
    chat.turn("Add rate limiting.");
    chat.save(DRAFT);
    assert_eq!(unsaved(), json!(null));
    chat.turn("Make the limit 20.");
    assert_eq!(unsaved()["turns"], 1);
    chat.save(DRAFT);
    assert_eq!(unsaved(), json!(null));
}

#[test]
fn all_covers_every_project_but_only_for_a_person() {
    let (world, mut screen) = (World::new(), Screen::default());
    screen.run(&world, "wake --all");
    sleep(&world, "limiter", "Start the limiter", "fix test_burst");
    world.write("../notes/file", "");
    sleep(
        &world.at("notes"),
        "essay",
        "Draft the essay",
        "find the source",
    );
    screen.run(&world, "wake --all");
    screen.run(&Chat::new(&world, "s").world, "wake --all");
    screen.pin(&world, "wake-all");
}

/// A store too large to read at every `wake` gets an index, which must never show the past.
#[test]
fn an_old_thread_is_found_behind_a_long_one() {
    let world = World::new();
    let parked = world.save(&["--thread", "parked"], DRAFT);
    for number in 1..=60 {
        let parent = format!("supersedes: 2099-01-01-{:04}-busy-aaaa\n", number - 1);
        let id = format!("2099-01-01-{number:04}-busy-aaaa");
        let front = format!("handoff: 1\nid: {id}\nthread: busy\nseq: {number}\n{parent}");
        let text = format!("---\n{front}time: 2099-01-01T00:00:00Z\n---\n{DRAFT}");
        world.write(format!(".handoff/{id}.md"), text);
    }
    let live = || {
        let status = world.json(&["wake"]);
        column(&status["threads"], "id").join(" ")
    };
    assert_eq!(live(), format!("2099-01-01-0060-busy-aaaa {parked}"));
    let next = world.save(&["--thread", "parked"], DRAFT);
    live().has(&[&next, "0060"]).lacks(&[&parked]);
    world.run(&["archive", "parked"]).ok();
    assert_eq!(live(), "2099-01-01-0060-busy-aaaa");
}
