//! A record lasts while a handoff refers to it, or to a session that inherits it, and otherwise 30 days.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use super::seat::{FORKS, Host, Seat, in_both_hosts};
use crate::world::{DRAFT, Text, World, tree};

/// The hosts delete their transcripts, and the next start prunes.
fn a_month_passes(world: &World) {
    for folder in ["claude/projects", ".codex/sessions"] {
        let _ = fs::remove_dir_all(world.home.join(folder));
    }
    let then = SystemTime::now() - Duration::from_hours(31 * 24);
    for path in tree(&world.state("")).keys() {
        let file = File::options().write(true).open(path).unwrap();
        file.set_modified(then).unwrap();
    }
    Seat::open(world, Host::Claude).close();
}

#[test]
fn records_stay_for_as_long_as_a_handoff_needs_them() {
    in_both_hosts(|world, host| {
        let unsaved = Seat::open(world, host);
        unsaved.turn("Nobody needs this.");
        unsaved.compact();
        unsaved.close();
        let lost = Seat::open(world, host);
        lost.turn("Said before the crash.");
        lost.crash();
        let saver = Seat::open(world, host);
        saver.take_over(&["recover", &lost.id]);
        saver.turn("Said before the save.");
        let saved = saver.save(&[], DRAFT);
        saver.close();
        world.write(world.state("spool/untaken.txt"), "Nobody took this.");
        for _ in 0..2 {
            a_month_passes(world);
            world.all_stored().lacks(&["Nobody"]);
            let briefing = world.run(&["resume"]).ok().text;
            briefing.has(&["Said before the crash.", "Said before the save."]);
        }
        for command in [
            &["show", &lost.id[..18], "--turn", "1"][..],
            &["search", "crash"],
        ] {
            world
                .run(command)
                .ok()
                .text
                .has(&["Said before the crash."]);
        }
        world.run(&["forget", saved["id"].as_str().unwrap()]).ok();
        a_month_passes(world);
        world.all_stored().lacks(&["Said before"]);
    });
}

#[test]
fn a_forks_save_keeps_its_parents_record() {
    for kind in FORKS {
        let world = World::new();
        let parent = Seat::open(&world, kind.host());
        parent.turn("Said in the parent.");
        let fork = parent.fork(kind);
        fork.turn("Said in the fork.");
        fork.save(&[], DRAFT);
        fork.close();
        a_month_passes(&world);
        let briefing = world.run(&["resume"]).ok().text;
        briefing.has(&["Said in the parent.", "Said in the fork."]);
    }
}

#[test]
fn saves_store_no_copy_of_the_words() {
    in_both_hosts(|world, host| {
        let seat = Seat::open(world, host);
        seat.turn("Said only once.");
        let copies = || world.all_stored().matches("Said only once.").count();
        seat.save(&[], DRAFT);
        assert_eq!(copies(), 1);
        seat.save(&[], DRAFT);
        seat.shell().run(&["snapshot"]).ok();
        assert_eq!(copies(), 1);
    });
}
