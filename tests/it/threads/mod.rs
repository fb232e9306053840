//! A project's threads over time. Here: which thread a save continues, and the order of its handoffs.

mod durability;
mod lookup;
mod names;
mod wake;

use crate::chat::{Chat, column};
use crate::screen::Screen;
use crate::world::{DRAFT, World};

/// Saves a thread from a session of its own, with one proved rule.
fn thread_with_rule(world: &World, name: &str, rule: &str) -> Chat {
    let chat = Chat::new(world, name);
    chat.turn(rule);
    let draft = format!("# Work on {name}\n## First\n- go on\n## Rules\n- {rule} | \"{rule}\"");
    chat.handoff(&["save", "--thread", name], &draft).ok();
    chat
}

#[test]
fn sleep_continues_the_only_thread_with_its_rules() {
    let world = World::new();
    thread_with_rule(&world, "limiter", "Never push to main");
    world.run(&["sleep", "Half done"]).ok();
    let shown = world.json(&["show"]);
    assert_eq!(shown["thread"], "limiter");
    assert_eq!(
        column(&shown["sections"]["rules"], "text"),
        ["Never push to main"]
    );
}

#[test]
fn among_several_threads_sleep_asks_or_says_which() {
    let (world, mut screen) = (World::new(), Screen::default());
    thread_with_rule(&world, "limiter", "Never push to main");
    thread_with_rule(&world, "guide", "Use British spelling");
    screen.run(&world, "sleep Tired");
    screen.run(&world, "sleep Tired --thread limiter");
    // A session takes the thread further, and the shell still knows it for its own.
    Chat::new(&world, "later")
        .world
        .save(&["--thread", "limiter"], DRAFT);
    screen.run(&world, "sleep Again");
    screen.pin(&world, "threads-sleep");
}

#[test]
fn a_handoff_saved_after_the_clock_was_set_back_is_still_the_newest() {
    let world = World::new();
    let first = world.save(&["--thread", "t"], DRAFT);
    let second = world.save(&["--thread", "t"], DRAFT);
    let path = format!(".handoff/{first}.md");
    let time = world.json(&["show", &first])["time"].as_str().unwrap()[..4].to_owned();
    let text = world
        .read(&path)
        .replace(&format!("time: {time}"), "time: 2099");
    assert!(text.contains("2099"));
    world.write(&path, text);
    assert_eq!(
        column(&world.json(&["wake"])["handoffs"], "id"),
        [second, first]
    );
}
