//! Every kind of fork is a takeover of its parent, up to the place where it was made.

use super::seat::{Fork, Host, Seat, in_every_fork, with_rule};
use crate::world::{DRAFT, Text, World};

const RULE: &str = "Never deploy on Fridays.";

#[test]
fn a_fork_has_its_parents_handoff_and_each_of_its_words_once() {
    in_every_fork(|world, host, kind| {
        let first = Seat::open(world, host);
        first.turn(RULE);
        let saved = first.save(&[], DRAFT);
        let parent = first.clear();
        parent.turn("Before the compaction.");
        parent.compact();
        let place = parent.here();
        parent.turn("Taken back before the fork.");
        parent.rewind(&place);
        let place = parent.here();
        parent.ask("Taken back after the fork.");
        parent.run("make lint", 1, "lint failed");
        parent.answer("ok");
        let fork = parent.fork(kind);
        parent.rewind(&place);
        parent.turn("Only in the parent.");
        fork.turn("Only in the fork.");
        let briefing = fork.compact();
        briefing.lacks(&["before the fork", "Only in the parent"]);
        for words in [
            RULE,
            "Before the",
            "after the fork",
            "Only in the fork",
            "lint failed",
        ] {
            assert_eq!(briefing.matches(words).count(), 1, "{words}: {briefing}");
        }
        let next = fork.save(&[], &with_rule(RULE));
        assert_eq!(
            (&next["supersedes"], &next["proved"]),
            (&saved["id"], &1.into())
        );
    });
}

#[test]
fn a_fork_of_a_session_that_was_just_compacted_is_linked() {
    in_every_fork(|world, host, kind| {
        let parent = Seat::open(world, host);
        parent.turn(RULE);
        let saved = parent.save(&[], DRAFT);
        parent.compact();
        let fork = parent.fork(kind);
        fork.turn("Go on.");
        fork.compact().has(&[RULE]);
        assert_eq!(fork.save(&[], DRAFT)["supersedes"], saved["id"]);
    });
}

#[test]
fn a_branch_of_a_background_session_takes_nothing_more_from_that_ones_parent() {
    let first = Seat::open(&World::new(), Host::Claude);
    first.turn(RULE);
    let background = first.fork(Fork::Job);
    background.turn("Go on.");
    first.turn("Only in the first.");
    let branch = background.fork(Fork::Branch);
    branch.turn("Go further.");
    branch.compact().has(&[RULE]).lacks(&["Only in the first."]);
}

#[test]
fn only_what_was_said_after_the_save_overrides_it() {
    in_every_fork(|world, host, kind| {
        let parent = Seat::open(world, host);
        parent.turn("Tidy the config.");
        parent.turn("Go on.");
        parent.save(&[], "# Tidy\n## First\n- Sort the keys");
        let fork = parent.fork(kind);
        if host == Host::Codex {
            parent.close();
        }
        fork.turn("Do NOT sort the keys.");
        let compacted = fork.compact();
        let (before, after) = compacted
            .split_once("After the save, so")
            .expect(&compacted);
        before.has(&["Tidy the config."]);
        after.has(&["Do NOT sort"]).lacks(&["Tidy the config."]);
        let cleared = fork.clear().told;
        let (_, rest) = cleared
            .split_once("## Said after the save")
            .expect(&cleared);
        let since = rest.split("\n## ").next().unwrap();
        since.has(&["Do NOT sort"]).lacks(&["Tidy the config."]);
    });
}

#[test]
fn a_fork_can_cite_a_run_and_has_the_todos_from_before_it() {
    in_every_fork(|world, host, kind| {
        let parent = Seat::open(world, host);
        parent.ask("Add a limiter.");
        parent.todo("Write the docs");
        parent.run("pytest -q", 0, "12 passed");
        parent.answer("ok");
        let fork = parent.fork(kind);
        fork.ask("Go on.");
        fork.run("ruff check", 0, "3 files checked");
        fork.answer("ok");
        let draft = fork.shell().run(&["draft"]).ok().text;
        draft.has(&["#1 ", "pytest -q", "#2 ", "ruff check"]);
        let rows = "## Evidence\n- 12 passed | #1\n- 3 files checked | #2";
        let saved = fork.save(&[], &format!("{DRAFT}{rows}"));
        assert_eq!(saved["moved"], serde_json::json!([]));
        world
            .read(saved["path"].as_str().unwrap())
            .has(&["pytest -q", "ruff check"]);
        fork.compact().has(&["Write the docs"]);
    });
}

#[test]
fn turns_that_the_parent_dropped_stay_out_of_its_forks() {
    for is_before in [true, false] {
        in_every_fork(|world, host, kind| {
            let parent = Seat::open(world, host);
            parent.turn("The codename is zebra.");
            parent.turn("Back to the limiter.");
            let narrow = || parent.save(&["--last-turns", "2"], DRAFT);
            is_before.then(narrow);
            let fork = parent.fork(kind);
            fork.turn("Go on.");
            let grandchild = fork.fork(kind);
            grandchild.turn("Go further.");
            if !is_before {
                grandchild.compact().has(&["zebra"]);
                narrow();
            }
            for seat in [fork, grandchild] {
                seat.compact()
                    .has(&["Back to the limiter."])
                    .lacks(&["zebra"]);
                seat.shell().run(&["search", "zebra"]).exits(1);
            }
            world.all_stored().lacks(&["zebra"]);
        });
    }
}

#[test]
fn a_turn_that_a_fork_copied_goes_from_the_fork_and_then_from_its_parent() {
    in_every_fork(|world, host, kind| {
        let parent = Seat::open(world, host);
        parent.turn("Add a limiter.");
        parent.turn("The codename is zebra.");
        let fork = parent.fork(kind);
        fork.turn("The password is okapi.");
        fork.compact();
        world.run(&["forget", &fork.id, "--turns", "3"]).ok();
        let told = world.run(&["forget", &fork.id, "--turns", "2"]).exits(1);
        fork.turn("Go on.");
        fork.compact()
            .has(&["Add a limiter."])
            .lacks(&["zebra", "okapi"]);
        assert!(!fork.proves("The codename is zebra."));
        let command = told.split('`').nth(1).expect(&told);
        world
            .run(&command.split(' ').skip(1).collect::<Vec<_>>())
            .ok();
        world.all_stored().lacks(&["okapi"]);
        parent.compact().has(&["Add a limiter."]).lacks(&["zebra"]);
    });
}

#[test]
fn a_fork_omits_a_copied_turn_for_itself_alone() {
    in_every_fork(|world, host, kind| {
        let parent = Seat::open(world, host);
        parent.turn("Add a limiter.");
        parent.ask("The codename is zebra.");
        parent.run("grep -r zebra", 1, "no zebra");
        parent.answer("ok");
        let fork = parent.fork(kind);
        let saved = fork.save(&["--omit", "2"], DRAFT);
        let resumed = world
            .run(&["resume", saved["id"].as_str().unwrap()])
            .ok()
            .text;
        for text in [
            resumed,
            fork.compact(),
            fork.shell().run(&["draft"]).ok().text,
        ] {
            text.has(&["Add a limiter."]).lacks(&["zebra"]);
        }
        parent.compact().has(&["zebra"]);
    });
}

#[test]
fn a_secret_that_answers_the_parents_last_question_is_redacted() {
    in_every_fork(|world, host, kind| {
        let parent = Seat::open(world, host);
        parent.ask("Connect to the database.");
        parent.answer("What is the database password?");
        let fork = parent.fork(kind);
        fork.compact();
        fork.turn("hunter2horse");
        fork.compact().has(&["[REDACTED]"]).lacks(&["hunter2horse"]);
        world.all_stored().lacks(&["hunter2horse"]);
    });
}
