//! Rewinding the turn of a save or of a takeover undoes it.

use super::seat::{Fork, Host, Seat, in_both_hosts, in_every_fork, with_rule};
use crate::chat::column;
use crate::world::{DRAFT, Text, World};

const RULE: &str = "Never deploy on Fridays.";

#[test]
fn a_save_that_was_rewound_is_no_longer_the_sessions_own() {
    in_both_hosts(|world, host| {
        let seat = Seat::open(world, host);
        seat.turn("Add a limiter.");
        let (standing, place) = (seat.save(&[], DRAFT), seat.here());
        seat.turn("Use Redis for it.");
        seat.save(
            &[],
            &format!("{DRAFT}## Decided\n- Redis | \"Use Redis for it.\""),
        );
        seat.rewind(&place);
        seat.turn("Think again.");
        seat.compact().has(&["Fix test_burst"]).lacks(&["Redis"]);
        assert_eq!(seat.save(&[], DRAFT)["supersedes"], standing["id"]);
        seat.clear().told.has(&["Think again."]).lacks(&["Redis"]);
    });
}

#[test]
fn a_save_that_was_rewound_is_not_announced_and_vouches_for_no_new_row() {
    in_both_hosts(|world, host| {
        let seat = Seat::open(world, host);
        seat.turn("Add a limiter.");
        let before = seat.here();
        seat.turn("Always use redis.");
        let id = seat.save(&[], &with_rule("Always use redis."))["id"].clone();
        seat.rewind(&before);
        seat.turn("Start with the tests.");
        seat.close();
        let next = Seat::open(world, host);
        assert_eq!(next.told, "");
        next.take_over(&["resume", id.as_str().unwrap()])
            .has(&["unchecked"]);
    });
}

#[test]
fn later_saves_that_were_rewound_vouch_only_for_what_stood_before_them() {
    in_both_hosts(|world, host| {
        let seat = Seat::open(world, host);
        let save = |words: &str| {
            seat.turn(words);
            seat.save(&[], &format!("{DRAFT}## Rules\n- {words} | \"{words}\""))
        };
        save(RULE);
        let before = seat.here();
        save("Always use redis.");
        let last = save("Always use tabs.");
        seat.rewind(&before);
        seat.turn("Start with the tests.");
        seat.close();

        let next = Seat::open(world, host);
        next.take_over(&["resume", last["id"].as_str().unwrap()]);
        let child = next.save(&[], DRAFT);
        let shown = world.json(&["show", child["id"].as_str().unwrap()]);
        assert_eq!(
            column(&shown["sections"]["rules"], "proof"),
            ["typed", "unchecked", "unchecked"]
        );
    });
}

#[test]
fn a_rewound_save_retires_no_rule_and_does_not_split_its_thread() {
    in_both_hosts(|world, host| {
        let seat = Seat::open(world, host);
        seat.turn(RULE);
        let first = seat.save(&[], &with_rule(RULE));
        let (thread, before) = (first["thread"].as_str().unwrap(), seat.here());
        let rules = || world.json(&["rules"])["threads"][0]["rows"].clone();
        let id = column(&rules(), "id")[0].to_owned();
        seat.turn("Fridays are fine now.");
        let retired = format!("{DRAFT}## Retired\n- {id} | \"Fridays are fine now\"");
        assert_ne!(seat.save(&[], &retired)["retired"], serde_json::json!([]));
        seat.rewind(&before);
        seat.turn("Go on as before.");
        assert_eq!(column(&rules(), "id"), [id]);

        let next = seat.save(&[], DRAFT);
        assert_eq!(next["notes"], serde_json::json!([]));
        assert_eq!(world.json(&["resume", thread])["id"], next["id"]);
    });
}

#[test]
fn a_session_that_rewound_its_takeover_holds_none_of_that_work() {
    in_both_hosts(|world, host| {
        let saver = Seat::open(world, host);
        saver.turn("Add a limiter.");
        let saved = saver.save(&[], DRAFT);
        saver.close();
        let crashed = Seat::open(world, host);
        crashed.turn("Find out why the upload stalls.");
        crashed.crash();

        let seat = Seat::open(world, host);
        seat.turn("Hello there.");
        let before = seat.here();
        seat.take_over(&["resume", saved["id"].as_str().unwrap()]);
        seat.take_over(&["recover", &crashed.id]);
        world.run(&["continue", "--session", &seat.id]).ok();
        seat.rewind(&before);
        seat.turn("For this docs job, skip the tests.");
        seat.close();

        world.run(&["status"]).ok().text.has(&["upload stalls"]);
        let briefing = world.run(&["resume", saved["id"].as_str().unwrap()]).ok();
        briefing.text.lacks(&["[turn 4]", "Said after the save"]);
        world.read("HANDOFF.md").has(&["upload stalls"]);
        world.run(&["forget", &crashed.id]).ok();
        world.all_stored().lacks(&["upload stalls"]);
    });
}

#[test]
fn rewinding_an_opening_prompt_undoes_what_it_took_over() {
    for continues in [true, false] {
        let world = World::new();
        let first = Seat::open(&world, Host::Claude);
        first.turn(RULE);
        first.save(&[], &with_rule(RULE));
        first.close();
        let prompt = match continues {
            true => world.json(&["continue"])["prompt"].as_str().unwrap().into(),
            false => "Read HANDOFF.md and go on.".to_owned(),
        };
        let seat = Seat::open(&world, Host::Claude);
        let start = seat.here();
        seat.turn(&prompt);
        seat.rewind(&start);
        seat.turn("Write the changelog instead.");
        seat.compact().lacks(&[RULE]);
        assert!(seat.save(&[], DRAFT)["supersedes"].is_null());
    }
}

#[test]
fn a_fork_finds_a_copied_turn_though_its_parent_rewound_one_and_erased_another() {
    in_every_fork(|world, host, kind| {
        let parent = Seat::open(world, host);
        parent.turn("The codename is zebra.");
        parent.turn("Use a token bucket.");
        let before = parent.here();
        parent.turn("A typo.");
        parent.rewind(&before);
        parent.turn("Now the tests.");
        let fork = parent.fork(kind);
        fork.turn("Go on.");
        let shown = world.run(&["show", &fork.id, "--turn", "1"]).ok();
        shown.text.has(&["zebra"]);
        let told = world.run(&["forget", &fork.id, "--turns", "1"]).exits(1);
        told.has(&[&format!("{} --turns 1`", parent.id)]);
        parent.turn("Only in the parent.");
        parent.turn("And more there.");
        world.run(&["forget", &parent.id, "--turns", "5"]).ok();
        fork.compact().has(&["token bucket"]).lacks(&["zebra"]);
    });
}

#[test]
fn a_fork_that_rewinds_its_parents_last_save_continues_the_one_before() {
    let parent = Seat::open(&World::new(), Host::Claude);
    parent.turn(RULE);
    let first = parent.save(&[], &with_rule(RULE));
    parent.compact();
    parent.turn("Some work.");
    let before = parent.here();
    parent.save(&[], DRAFT);
    let fork = parent.fork(Fork::Branch);
    fork.turn("Go on.");
    fork.rewind(&before);
    fork.turn("Try another way.");
    assert_eq!(fork.save(&[], DRAFT)["supersedes"], first["id"]);
}
