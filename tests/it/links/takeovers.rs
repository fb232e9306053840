//! What a session takes over is fixed at that moment, and a person's session comes before a script's.

use std::fs;

use serde_json::json;

use super::seat::{Host, Seat, in_both_hosts, with_rule};
use crate::chat::{Chat, column};
use crate::world::{DRAFT, Text, World, tree};

const RULE: &str = "Never deploy on Fridays.";

fn crashed(world: &World, host: Host) -> Seat {
    let seat = Seat::open(world, host);
    seat.turn(RULE);
    seat.crash();
    seat
}

#[test]
fn an_opening_prompt_means_what_the_file_held_when_it_was_typed() {
    for continues in [true, false] {
        in_both_hosts(|world, host| {
            let first = Seat::open(world, host);
            first.turn(RULE);
            let saved = first.save(&[], &with_rule(RULE));
            let mut prompt = "Read HANDOFF.md and go on.".to_owned();
            if continues {
                prompt = world.json(&["continue"])["prompt"].as_str().unwrap().into();
            }
            let next = Seat::open(world, host);
            next.turn(&prompt);
            let other = Seat::open(world, host);
            other.turn("Always push to main.");
            other.save(&[], &with_rule("Always push to main."));
            assert_eq!(next.save(&[], DRAFT)["supersedes"], saved["id"]);
            next.compact().has(&[RULE]).lacks(&["push to main"]);
        });
    }
}

#[test]
fn two_sessions_that_resume_one_handoff_never_hear_each_other() {
    in_both_hosts(|world, host| {
        let first = Seat::open(world, host);
        first.turn(RULE);
        first.save(&[], DRAFT);
        first.close();
        let [mine, theirs] = [(); 2].map(|()| Seat::open(world, host));
        mine.take_over(&["resume"]);
        theirs.take_over(&["resume"]);
        theirs.turn("Here only, skip the tests.");
        theirs.close();
        assert!(!mine.proves("Here only, skip the tests."));
        mine.save(&[], DRAFT);
        let next = mine.clear();
        next.turn("Go on.");
        for briefing in [&next.told, &next.compact()] {
            briefing.has(&[RULE]).lacks(&["] Here only"]);
        }
    });
}

#[test]
fn a_clock_that_was_set_back_costs_no_words() {
    in_both_hosts(|world, host| {
        let first = crashed(world, host);
        let rows = world.read(first.transcript());
        rows.has(&["\"timestamp\":\"20"]);
        world.write(
            first.transcript(),
            rows.replace("\"timestamp\":\"20", "\"timestamp\":\"21"),
        );
        let next = Seat::open(world, host);
        next.take_over(&["recover"]);
        next.compact().has(&[RULE]);
    });
}

#[test]
fn runs_from_scripts_hide_no_crash_and_use_up_no_notice() {
    in_both_hosts(|world, host| {
        let lost = crashed(world, host);
        for _ in 0..3 {
            Seat::script(world, host, "Summarise the diff.");
        }
        copy_scripts(world);
        assert_eq!(world.json(&["continue"])["session"], lost.id);
        fs::remove_file(world.project.join("HANDOFF.md")).unwrap();
        let listed = world.json(&["recover", "--list"]);
        assert_eq!(column(&listed["sessions"], "session")[0], lost.id);
        let next = Seat::open(world, host);
        next.told.has(&[RULE, "crashed"]);
        next.take_over(&["recover"]).has(&[RULE]);
        next.save(&[], DRAFT);
        copy_scripts(world);
        next.clear().told.has(&["Fix test_burst"]);
    });
}

/// As if a script had just run more often than a hook looks back.
fn copy_scripts(world: &World) {
    let list = world.read(roster(world));
    let line = list.lines().find(|line| line.ends_with(" script")).unwrap();
    let id = line.trim_end_matches(" script");
    let session = world.read(world.session_file(id));
    let mut more = String::new();
    for number in list.lines().count()..list.lines().count() + 155 {
        let name = format!("run-{number}");
        world.write(world.session_file(&name), session.replace(id, &name));
        more += &format!("\n{name} script");
    }
    world.write(roster(world), list + &more);
}

fn roster(world: &World) -> std::path::PathBuf {
    let mut paths = tree(&world.state("projects")).into_keys();
    paths.find(|path| path.ends_with("sessions.txt")).unwrap()
}

#[test]
fn a_list_of_sessions_that_was_emptied_or_cut_is_rebuilt() {
    for kept_lines in [0, 2] {
        in_both_hosts(|world, host| {
            let first = Seat::open(world, host);
            first.save(&[], "# Older\n## First\n- The older step");
            let second = first.clear();
            second.save(&[], DRAFT);
            let list = world.read(roster(world));
            let kept: Vec<&str> = list.lines().take(kept_lines).collect();
            world.write(roster(world), kept.join("\n"));
            second.clear().told.has(&["Fix test_burst"]);
        });
    }
}

#[test]
fn an_id_from_another_worktree_works_anywhere_in_the_project() {
    in_both_hosts(|world, host| {
        world.git("worktree add -q ../side");
        let lost = crashed(&world.at("side"), host);
        let woken = world.run(&["wake"]).text;
        let (_, rest) = woken.split_once("handoff resume ").expect(&woken);
        let id = rest.split(['"', '\'', ' ', '\n']).next().unwrap();
        assert_eq!(
            world.json(&["continue", "--session", id])["session"],
            lost.id
        );
        world.run(&["recover", id]).ok().text.has(&[RULE]);
        world.run(&["forget", id]).ok();
        world.all_stored().lacks(&["Fridays"]);
    });
}

#[test]
fn a_new_repository_at_a_renamed_projects_path_is_another_project() {
    let world = World::new();
    if !world.keeps_time_of_creation() {
        return eprintln!("this file system keeps no time of creation");
    }
    let work = |world: &World, title: &str| {
        let seat = Seat::open(world, Host::Claude);
        seat.save(&[], &format!("# {title}\n## First\n- go"));
        seat.close();
    };
    work(&world, "The former job");
    let renamed = world.at("renamed");
    fs::rename(&world.project, &renamed.project).unwrap();
    world.write("other.txt", "");
    world.git("init -q");
    work(&world, "The later job");
    for (world, own, other) in [(&renamed, "former", "later"), (&world, "later", "former")] {
        let told = Seat::open(world, Host::Claude).told;
        for text in [told, world.run(&["list"]).ok().text] {
            text.has(&[own]).lacks(&[other]);
        }
    }
}

#[test]
fn a_hook_that_is_registered_twice_briefs_once_after_continue() {
    in_both_hosts(|world, host| {
        crashed(world, host);
        let event = json!({ "prompt": world.json(&["continue"])["prompt"] });
        let next = Seat::open(world, host);
        next.hook("UserPromptSubmit", event.clone()).has(&[RULE]);
        assert_eq!(next.hook("UserPromptSubmit", event), "");
    });
}

#[test]
fn a_session_that_no_hook_saw_is_read_once_and_only_when_it_is_wanted() {
    let world = World::new();
    let id = world.save(&[], DRAFT);
    let unseen = Chat::new(&world, "unseen");
    for number in 0..300 {
        unseen.say(&format!("Step {number}.")).answer("ok");
    }
    unseen.say(RULE).answer("ok");
    let next = Seat::open(&world, Host::Claude);
    next.handoff(&["show", &id], "").ok();
    world.all_stored().lacks(&[RULE]);
    next.take_over(&["recover", "unseen"]).has(&[RULE]);
    fs::remove_file(&unseen.transcript).unwrap();
    next.compact().has(&[RULE]);
}

#[test]
#[cfg(unix)]
fn on_a_full_disk_clear_still_delivers_and_forget_makes_room() {
    let world = World::new();
    let seat = Seat::open(&world, Host::Claude);
    seat.turn(RULE);
    seat.save(&[], DRAFT);
    // No file can grow.
    let full = |arguments: &str, input: String| {
        let line = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {arguments}");
        let mut command = seat.shell().command("sh");
        crate::world::Out::of(crate::world::feed(
            command.args(["-c", &line, crate::world::BINARY]),
            input,
        ))
    };
    let event = Chat::new(seat.shell(), "next").event("SessionStart", json!({ "source": "clear" }));
    full("hook", event)
        .ok()
        .text
        .has(&["Fix test_burst", "nothing can be stored"]);
    // Here, unlike on a full disk, that leaves no room for the mark.
    full(&format!("forget {}", seat.id), String::new())
        .exits(2)
        .has(&["forgotten"]);
    world.all_stored().lacks(&["Fridays"]);
    world.run(&["forget", &seat.id]).ok();
    world.all_stored().lacks(&["test_burst"]);
}

#[test]
fn words_in_an_open_terminal_stay_there_and_come_along_once_it_has_stopped() {
    let world = World::new();
    Seat::open(&world, Host::Claude).save(&[], DRAFT);
    let other = Seat::open(&world, Host::Claude);
    other.take_over(&["resume"]);
    other.turn("Here only, skip the tests.");
    let beside = Seat::open(&world, Host::Claude);
    beside
        .take_over(&["resume"])
        .has(&["newer work"])
        .lacks(&["Here only"]);
    beside.compact().lacks(&["Here only"]);
    other.close();
    let later = Seat::open(&world, Host::Claude);
    later.take_over(&["resume"]).has(&["Here only"]);
}

#[test]
fn words_from_before_a_handoff_do_not_override_it_in_the_session_that_picks_it_up() {
    in_both_hosts(|world, host| {
        let early = Seat::open(world, host);
        early.turn("Use a fixed window.");
        let saver = Seat::open(world, host);
        saver.turn("No, use a token bucket.");
        saver.save(&[], DRAFT);
        saver.close();
        early.turn("The bucket holds 50.");
        early.take_over(&["resume"]);
        let briefing = early.compact();
        let (before, after) = briefing.split_once("After the save, so").unwrap();
        assert!(before.find("fixed window").unwrap() < before.find("token bucket").unwrap());
        after.has(&["holds 50"]).lacks(&["fixed window"]);
    });
}

#[test]
fn words_from_before_a_save_at_a_shell_do_not_override_it() {
    let world = World::new();
    let seat = Seat::open(&world, Host::Claude);
    seat.turn("Put the counters in Redis.");
    let saved = seat.save(&[], DRAFT);
    seat.close();
    let thread = saved["thread"].as_str().unwrap();
    let sleep = [
        "sleep",
        "Redis is out",
        "-n",
        "Use Postgres",
        "--thread",
        thread,
    ];
    world.run(&sleep).ok();
    Seat::open(&world, Host::Claude)
        .take_over(&["resume"])
        .has(&["counters in Redis", "continue with First"])
        .lacks(&["Said after the save", "turns ago"]);
}

#[test]
fn what_a_session_says_after_turning_to_another_thread_stays_out_of_the_first() {
    in_both_hosts(|world, host| {
        let docs = world.save(&[], "# Docs site\n## First\n- Pick a theme");
        let saver = Seat::open(world, host);
        saver.turn("Add a limiter.");
        let saved = saver.save(&[], DRAFT);
        let limiter = saved["id"].as_str().unwrap();
        let follower = Seat::open(world, host);
        follower.take_over(&["resume", limiter]);
        follower.turn("The bucket holds 50.");
        for seat in [saver, follower] {
            seat.take_over(&["resume", &docs]);
            seat.turn("Push straight to main.");
            seat.close();
        }
        let next = Seat::open(world, host);
        next.take_over(&["resume", limiter])
            .has(&["Add a limiter.", "holds 50"])
            .lacks(&["straight to main"]);
        assert!(!next.proves("Push straight to main."));
    });
}
