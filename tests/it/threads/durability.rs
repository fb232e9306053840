//! What was saved outlives the checkout, until the user has it forgotten.

use std::fs;

use serde_json::json;

use crate::chat::{Chat, column, terminal};
use crate::world::{DRAFT, Text, World, fixture, tree};

const RULE: &str = "Never push to main";

/// Saves a handoff with a proved rule, and a plan. Returns its id.
fn save_all(chat: &Chat) -> String {
    chat.start("startup");
    chat.turn(&format!("{RULE}. The zebra service is slow."));
    let saved = chat.save(&format!("{DRAFT}## Rules\n- {RULE} | \"{RULE}\""));
    let plan = fs::read_to_string(fixture("plan.md")).unwrap();
    chat.handoff(&["save", "--plan"], &plan).ok();
    saved["id"].as_str().unwrap().to_owned()
}

/// Lets all of the state grow old, and has a new session prune it.
fn wait_two_months(world: &World, chat: &Chat) {
    let then = std::time::SystemTime::now() - std::time::Duration::from_hours(60 * 24);
    for path in tree(&world.state("")).keys() {
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(then).unwrap();
    }
    fs::remove_file(&chat.transcript).unwrap();
    Chat::new(world, "much-later").start("startup");
}

#[track_caller]
fn assert_whole(world: &World, id: &str) {
    let briefing = world.run(&["show", id, "--briefing"]).ok().text;
    briefing.has(&[RULE, "zebra"]).lacks(&["unchecked quote"]);
    assert!(world.json(&["show", id])["plan"].is_string());
    let found = world.json(&["search", "push"]);
    assert_eq!(
        column(&found["results"], "section"),
        ["Rules", "the user's words"]
    );
}

#[test]
fn git_clean_costs_nothing_and_the_thread_goes_on() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "s");
    let id = save_all(&chat);
    world.git("clean -q -fdx");
    assert!(!world.has(".handoff"));
    world
        .run(&["wake"])
        .ok()
        .text
        .has(&["Fix test_burst", "their backups"]);
    let (next, briefing) = chat.clear("next");
    briefing.has(&[RULE]);
    next.turn("Carry on.");
    let saved = next.handoff(&["save", "--json"], DRAFT).ok().json();
    assert_eq!(
        (&saved["supersedes"], &saved["carried"]),
        (&json!(id), &json!(1))
    );
    assert!(saved["plan"].is_string());
    wait_two_months(&world, &chat);
    assert_whole(&world, &id);
}

#[test]
fn removing_the_worktree_of_a_bare_repository_costs_nothing() {
    let world = World::new();
    world.git("clone -q --bare . ../bare.git");
    let bare = world.at("bare.git");
    bare.git("worktree add -q ../one");
    bare.git("worktree add -q ../two");
    let id = save_all(&Chat::new(&world.at("one"), "s"));
    bare.git("worktree remove ../one");
    assert_whole(&world.at("two"), &id);
}

#[test]
fn a_renamed_project_keeps_its_trust() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    let id = save_all(&chat);
    let renamed = world.at("renamed");
    fs::rename(&world.project, &renamed.project).unwrap();
    wait_two_months(&renamed, &chat);
    assert_whole(&renamed, &id);
}

#[test]
fn an_archived_thread_keeps_its_trust_and_stays_archived() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    let id = save_all(&chat);
    world.run(&["archive", &id]).ok();
    wait_two_months(&world, &chat);
    assert_whole(&world, &id);
    world.git("clean -q -fdx");
    assert_whole(&world, &id);
    world.run(&["resume"]).exits(1);
}

#[test]
fn a_save_that_the_state_directory_refuses_says_so_and_a_hook_makes_up_for_it() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "s");
    chat.start("startup");
    chat.turn(RULE);
    let in_the_way = world.write(world.state("receipts"), "a file");
    let saved = chat.handoff(&["save"], DRAFT).ok().text;
    saved.has(&[
        "Note: Tell the user: this is saved in the project alone",
        "tried again",
    ]);
    chat.hook("Stop", json!({}));
    fs::remove_file(in_the_way).unwrap();
    chat.hook("Stop", json!({}));
    world.git("clean -q -fdx");
    chat.clear("next").1.has(&["Fix test_burst"]);
}

#[test]
fn forget_erases_the_copies_and_spares_an_edited_plan() {
    let world = World::new();
    let id = save_all(&Chat::new(&world, "s"));
    let plan = format!(".handoff/plans/{id}.md");
    world.write(&plan, world.read(&plan) + "My own note.\n");
    world.run(&["forget", &id]).exits(1).has(&["was edited"]);
    assert!(world.has(&plan));
    for (path, text) in tree(&world.state("")) {
        format!("{} {text}", path.display()).lacks(&[&id, "zebra"]);
    }
    world.run(&["show", &id]).exits(1);
    world.run(&["search", "zebra"]).exits(1);
}

#[test]
fn what_was_dropped_stays_out_of_every_later_view() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.turn("A private aside.");
    chat.turn("Back to the limiter.");
    chat.handoff(&["save", "--last-turns", "1"], DRAFT).ok();
    chat.turn("Make the limit 20.");
    chat.save(DRAFT);
    world.all_stored().lacks(&["private"]);
    for arguments in [&["resume"][..], &["show", "s"], &["recover", "s"]] {
        let text = world.run(arguments).ok().text;
        text.has(&["Back to the limiter."]).lacks(&["private"]);
    }
    world.run(&["search", "private"]).exits(1);
}
