//! What a thread's name means, above all a generated one, which also ends the id of its first handoff.

use crate::screen::Screen;
use crate::world::{DRAFT, Text, World};

/// Returns the generated name of a thread of three, each with a title of its own.
fn thread_of_three(world: &World) -> String {
    world.run(&["sleep", "Rate limiter"]).ok();
    let name = world.json(&["show"])["thread"].as_str().unwrap().to_owned();
    world.run(&["sleep", "Second", "--thread", &name]).ok();
    world.run(&["sleep", "Third", "--thread", &name]).ok();
    name
}

#[test]
fn a_generated_name_means_the_newest_handoff_also_in_the_archive() {
    let world = World::new();
    let name = thread_of_three(&world);
    assert_eq!(world.json(&["show", &name])["seq"], 3);
    assert_eq!(world.json(&["show", "rate-limiter"])["seq"], 1);
    world.run(&["archive", &name]).ok();
    assert_eq!(
        world.run(&["archive", &name]).exits(0).trim(),
        format!("Thread {name} is already archived.")
    );
    assert_eq!(world.json(&["show", &name])["seq"], 3);
    world.save(&["--thread", &name], DRAFT);
    assert_eq!(world.json(&["show", &name])["seq"], 4);
}

#[test]
fn a_save_says_when_it_leaves_a_thread_that_may_have_been_meant() {
    let (world, mut screen) = (World::new(), Screen::default());
    let first = world.save(&["--thread", "rate-limiter"], DRAFT);
    world.save(&["--thread", "rate-limiter"], DRAFT);
    world.run(&["resume", &first]).ok();
    screen.pipe(&world, &["save"], "# Go on\n## First\n- test");
    screen.run(&world, "sleep Tired --thread limiter");
    screen.pin(&world, "threads-left");
}

#[test]
fn forgetting_by_a_threads_name_says_what_remains() {
    let world = World::new();
    let name = thread_of_three(&world);
    world
        .run(&["forget", &name])
        .exits(0)
        .has(&[&format!("Thread {name} still has 2 earlier handoffs")]);
    assert_eq!(world.json(&["show", &name])["seq"], 2);
}
