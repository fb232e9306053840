//! Words that the user dropped are in no file of ours, and no command or hook brings them back.

use std::fs;

use serde_json::json;

use super::seat::{Host, Seat, in_both_hosts, with_rule};
use crate::chat::{Chat, terminal};
use crate::world::{DRAFT, Text, World};

const WORD: &str = "zebra";

/// Three turns. The second has the word in all that a turn can hold, and it has spread as far as it can.
fn planted(world: &World, host: Host) -> Seat {
    let seat = Seat::open(world, host);
    seat.turn("Add a limiter.");
    seat.ask("The codename is zebra.");
    seat.todo("Rename it to zebra");
    seat.run("grep -r zebra", 1, "no zebra here");
    seat.answer("Shall I call it zebra?");
    seat.turn("yes");
    seat.compact().has(&[WORD]);
    seat.shell().run(&["snapshot"]).ok();
    world.run(&["continue"]).ok();
    world.read("HANDOFF.md").has(&[WORD]);
    seat
}

/// Runs every command and hook that reads words, and looks at all output and all files.
#[track_caller]
fn assert_gone(world: &World, seat: &Seat) {
    world.all_stored().lacks(&[WORD]);
    let (id, transcript) = (&seat.id, seat.transcript());
    let commands = [
        "status",
        "status --full",
        "list --all",
        "draft",
        "record",
        "snapshot",
        "rules",
        "check",
        "doctor",
        "show",
        "show --words",
        "show --briefing",
        "show --last",
        "show ID",
        "show ID --turn 2",
        "search codename",
        "search here",
        "search rename",
        "resume",
        "recover --list",
        "recover ID",
        "continue",
        "continue --session ID",
        "swap --session ID instant",
        "swap --session ID take",
    ];
    let shell = seat.shell().with("HANDOFF_COMPACTION", "instant");
    for command in commands {
        let command = command.replace("ID", id) + " --json";
        let out = shell.run(&command.split(' ').collect::<Vec<_>>());
        format!("{command}: {out:?}").lacks(&[WORD, "Usage:"]);
    }
    let named = world.run(&[
        "record",
        "--json",
        "--transcript",
        transcript.to_str().unwrap(),
    ]);
    format!("{named:?}").lacks(&[WORD]);
    seat.hook("SubagentStart", json!({ "agent_id": "a" }))
        .lacks(&[WORD]);
    seat.hook("SessionStart", json!({ "source": "resume" }))
        .lacks(&[WORD]);
    seat.compact().lacks(&[WORD]);
    assert!(!seat.proves("The codename is"));
    seat.clear().told.lacks(&[WORD]);
    world.all_stored().lacks(&[WORD]);
}

#[test]
fn a_forgotten_session_is_gone() {
    in_both_hosts(|world, host| {
        let seat = planted(world, host);
        world.run(&["forget", &seat.id]).ok();
        assert_gone(world, &seat);
    });
}

#[test]
fn forgotten_turns_are_gone_and_the_others_stay() {
    in_both_hosts(|world, host| {
        let seat = planted(world, host);
        world.run(&["forget", &seat.id, "--turns", "2"]).ok();
        assert_gone(world, &seat);
        world
            .run(&["show", &seat.id])
            .ok()
            .text
            .has(&["Add a limiter.", "[turn 3] yes"]);
    });
}

#[test]
fn omitted_turns_are_gone_and_the_others_stay() {
    in_both_hosts(|world, host| {
        let seat = planted(world, host);
        let saved = seat.save(&["--omit", "2"], &with_rule("The codename is"));
        assert_eq!(saved["proved"], 0);
        assert_gone(world, &seat);
        world
            .run(&["show", &seat.id])
            .ok()
            .text
            .has(&["Add a limiter."]);
    });
}

#[test]
fn forget_reaches_those_who_took_over_and_what_a_killed_writer_left() {
    for turns in [&[][..], &["--turns", "2"]] {
        in_both_hosts(|world, host| {
            let first = planted(world, host);
            first.crash();
            let next = Seat::open(world, host);
            next.take_over(&["recover", &first.id]).has(&[WORD]);
            next.ask("Read the file too.");
            next.run("cat HANDOFF.md", 0, &world.read("HANDOFF.md"));
            next.run("cat HANDOFF.md && false", 1, "The codename is zebra.");
            next.answer("I have read it.");
            next.compact().has(&[WORD]);
            world.run(&["continue", "--session", &next.id]).ok();
            for folder in [
                world.state("records"),
                world.state("briefings"),
                world.project.clone(),
            ] {
                world.write(folder.join(".handoff-tmp-Ab12Cd"), WORD);
            }
            world.run(&[&["forget", &first.id], turns].concat()).ok();
            world.all_stored().lacks(&[WORD]);
            next.compact().has(&["Read the file too."]).lacks(&[WORD]);
            next.shell().run(&["search", WORD]).exits(1);
        });
    }
}

#[test]
fn turns_go_when_the_transcript_is_gone_and_the_rest_of_the_record_stays() {
    in_both_hosts(|world, host| {
        let seat = planted(world, host);
        seat.close();
        fs::remove_file(seat.transcript()).unwrap();
        world.run(&["forget", &seat.id, "--turns", "2"]).ok();
        world.all_stored().lacks(&[WORD]);
        world
            .run(&["recover", &seat.id])
            .ok()
            .text
            .has(&["Add a limiter."])
            .lacks(&[WORD]);
    });
}

#[test]
fn forget_works_outside_the_project_and_after_it_was_deleted() {
    for is_deleted in [false, true] {
        in_both_hosts(|world, host| {
            let seat = planted(world, host);
            seat.save(&[], &with_rule("The codename is zebra."));
            seat.close();
            if is_deleted {
                // Wine cannot delete git's objects, which are read-only.
                fs::rename(world.project.join(".git"), world.home.join("trash")).unwrap();
                fs::remove_dir_all(&world.project).unwrap();
            }
            world.write("../elsewhere/file", "");
            world.at("elsewhere").run(&["forget", &seat.id]).ok();
            world.all_stored().lacks(&[WORD]);
            assert_eq!(world.project.exists(), !is_deleted);
        });
    }
}

#[test]
fn a_handoff_that_quotes_a_forgotten_turn_is_named() {
    let world = World::new();
    let seat = planted(&world, Host::Claude);
    let saved = seat.save(&[], &with_rule("The codename is zebra."));
    let id = saved["id"].as_str().unwrap();
    let told = world.run(&["forget", &seat.id, "--turns", "2"]).exits(1);
    told.has(&[&format!("`handoff forget {id}`")]);
    world.run(&["forget", id]).ok();
    world.all_stored().lacks(&[WORD]);
}

#[test]
fn turns_that_are_not_there_are_refused_and_nothing_changes() {
    let world = World::new();
    let seat = planted(&world, Host::Claude);
    let handoff = seat.save(&[], DRAFT);
    for (turns, cause) in [
        ("9", "has"),
        ("2,9", "has"),
        ("0", "has"),
        ("3-2", "4-6,9"),
        ("two", "4-6,9"),
        ("2-", "4-6,9"),
        ("99999999999999999999999", "4-6,9"),
    ] {
        world
            .run(&["forget", &seat.id, "--turns", turns])
            .exits(2)
            .has(&[cause]);
        seat.shell()
            .pipe(&["save", "--omit", turns], DRAFT)
            .exits(2)
            .has(&[cause]);
    }
    world.run(&["forget", &seat.id, "--turns", ""]).exits(2);
    let of_handoff = ["forget", handoff["id"].as_str().unwrap(), "--turns", "2"];
    world
        .run(&of_handoff)
        .exits(2)
        .has(&["goes with a session"]);
    world.run(&["forget", "nobody", "--turns", "2"]).exits(1);
    world.pipe(&["save", "--omit", "2"], DRAFT).exits(2);
    assert_eq!(world.json(&["show"])["id"], handoff["id"]);
    seat.compact().has(&[WORD]);
}

/// Runs a command that can read the state directory and cannot write there.
#[cfg(target_os = "linux")]
fn sandboxed(seat: &Seat, arguments: &[&str], input: &str) -> crate::world::Out {
    use std::os::unix::process::CommandExt;

    use crate::world::{BINARY, Out, feed};

    const OVERRIDE_PERMISSIONS: libc::c_ulong = 1;
    let world = seat.shell();
    let chmod = |mode| {
        world
            .command("chmod")
            .args(["-R", mode])
            .arg(world.state(""))
            .status()
    };
    chmod("u-w").unwrap();
    let mut command = world.command(BINARY);
    // SAFETY: the call touches no memory. It makes root obey permissions, and fails for others, who do anyway.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, OVERRIDE_PERMISSIONS);
            Ok(())
        });
    }
    let out = Out::of(feed(command.args(arguments), input));
    chmod("u+w").unwrap();
    seat.note(arguments, out)
}

#[test]
#[cfg(target_os = "linux")]
fn in_a_sandbox_an_omission_holds_at_once_and_the_next_hook_erases() {
    in_both_hosts(|world, host| {
        let seat = planted(world, host);
        seat.ask("Save, but leave that out.");
        sandboxed(&seat, &["save", "--omit", "2"], DRAFT).ok();
        world.stored_record(&seat.id).has(&[WORD]);
        for command in [&["draft"][..], &["resume"], &["show", &seat.id]] {
            sandboxed(&seat, command, "")
                .ok()
                .text
                .has(&["Add a limiter."])
                .lacks(&[WORD]);
        }
        seat.answer("Saved.");
        assert_gone(world, &seat);
    });
}

#[test]
#[cfg(target_os = "linux")]
fn in_a_sandbox_forget_says_that_it_must_run_outside() {
    in_both_hosts(|world, host| {
        let seat = planted(world, host);
        for turns in [&[][..], &["--turns", "2"]] {
            let refused = sandboxed(&seat, &[&["forget", &seat.id], turns].concat(), "");
            refused.exits(2).has(&["outside the sandbox"]);
        }
        world.run(&["forget", &seat.id, "--turns", "2"]).ok();
        world.all_stored().lacks(&[WORD]);
    });
}

#[test]
fn dropped_turns_stay_out_after_a_plan_is_approved_with_clear_context() {
    let (world, _host) = terminal(&World::new());
    let planning = Chat::new(&world, "planning");
    planning.turn("The codename is zebra.");
    planning.turn("Plan the limiter.");
    planning.handoff(&["save", "--last-turns", "1"], DRAFT).ok();
    crate::chain::refuse_plan(&planning);
    planning.hook(
        "SessionEnd",
        json!({ "reason": "clear", "prompt_id": "planning" }),
    );
    let briefing = Chat::new(&world, "next").start("clear");
    briefing.has(&["Plan the limiter."]).lacks(&[WORD]);
    world.all_stored().lacks(&[WORD]);
}

#[test]
fn a_broken_pattern_stops_an_instant_compaction_too() {
    let world = World::new().with("HANDOFF_COMPACTION", "instant");
    let seat = Seat::open(&world, Host::Claude);
    seat.turn("The codename is zebra.");
    let instant = || {
        world
            .json(&["swap", "--session", &seat.id, "instant"])
            .to_string()
    };
    world.write("../config/config.toml", "redact = ['zebr(']");
    instant().lacks(&["codename"]);
    world.all_stored().lacks(&["codename"]);
    world.write("../config/config.toml", "redact = ['zebr.']");
    instant().has(&["The codename is [REDACTED]"]);
}

#[test]
fn a_todo_from_a_dropped_turn_stays_out_when_the_list_is_sent_again() {
    in_both_hosts(|world, host| {
        let seat = planted(world, host);
        let resend = || {
            seat.ask("Go on.");
            seat.todo("Rename it to zebra");
            seat.answer("Going on.");
        };
        resend();
        world.run(&["forget", &seat.id, "--turns", "2"]).ok();
        seat.compact().lacks(&[WORD]);
        resend();
        seat.compact().lacks(&[WORD]);
    });
}

#[test]
fn a_turn_that_is_erased_while_it_runs_leaves_no_answer() {
    let world = World::new();
    let seat = Seat::open(&world, Host::Claude);
    seat.ask("The codename is zebra.");
    world.run(&["forget", &seat.id, "--turns", "1"]).ok();
    seat.answer("So it is zebra.");
    assert_gone(&world, &seat);
}

#[test]
fn what_another_session_printed_of_ours_does_not_outlast_its_erasing() {
    let world = World::new();
    let (seat, reader) = (
        planted(&world, Host::Claude),
        Seat::open(&world, Host::Claude),
    );
    reader.ask("Look around.");
    for command in [
        "git status; handoff show x",
        "timeout 5 handoff search codename",
    ] {
        reader.run(command, 0, "The codename is zebra.");
    }
    reader.run("cat *.md", 0, &world.read("HANDOFF.md"));
    reader.compact();
    world.run(&["forget", &seat.id]).ok();
    world.all_stored().lacks(&[WORD]);
    world.run(&["search", "is", "the"]).text.lacks(&[WORD]);
}

#[test]
fn forget_names_what_it_has_to_leave() {
    let world = World::new();
    let seat = Seat::open(&world, Host::Claude);
    seat.turn("Never mail Bob.");
    seat.ask("Check it.");
    seat.run("./check zebra", 0, "3 passed");
    seat.answer("It passes.");
    seat.save(
        &[],
        &format!(
            "{}\n## Evidence\n- 3 passed | #1",
            with_rule("Never mail Bob.")
        ),
    );
    let out = world.run(&["forget", &seat.id, "--turns", "2"]);
    out.exits(1).has(&["A handoff quotes from there"]);

    let fork = seat.fork(super::seat::Fork::Branch);
    fork.turn("Go on.");
    let parents = format!("`handoff forget {} --turns 1-3`", seat.id);
    world.run(&["forget", &fork.id]).ok().text.has(&[&parents]);

    let listed = world.run(&["rules"]).ok().text;
    let rule = listed.split(['[', ']']).nth(1).unwrap();
    world.run(&["rules", "pin", rule]).ok();
    world
        .run(&["forget", &seat.id])
        .ok()
        .text
        .has(&["still pinned in CLAUDE.md"]);
}

#[test]
fn an_open_session_does_not_bring_back_the_title_of_its_erased_handoff() {
    in_both_hosts(|world, host| {
        let seat = Seat::open(world, host);
        seat.turn("Plan it.");
        seat.save(&[], "# Retire the zebra\n## First\n- Tell the vet");
        world.run(&["forget", &seat.id]).ok();
        seat.turn("Now for something else.");
        seat.compact().lacks(&["zebra"]);
        world.all_stored().lacks(&["zebra"]);
    });
}

#[test]
fn forget_names_what_still_quotes_a_session_and_who_loses_a_handoffs_rules() {
    let world = World::new();
    let first = Seat::open(&world, Host::Claude);
    first.turn("Never touch auth.");
    first.crash();
    let second = Seat::open(&world, Host::Claude);
    second.take_over(&["recover"]);
    let id = |saved: serde_json::Value| saved["id"].as_str().unwrap().to_owned();
    let quoting = id(second.save(&[], &with_rule("Never touch auth.")));
    let told = world.run(&["forget", &first.id]).ok().text;
    told.has(&[&format!("`handoff forget {quoting}`")]);

    let latest = id(second.save(&[], DRAFT));
    let third = second.clear();
    third.turn("Go on.");
    let told = world.run(&["forget", &latest]).ok().text;
    told.has(&[&format!("`/handoff resume {quoting}`")]);
    third.take_over(&["resume", &quoting]);
    assert_eq!(third.save(&[], DRAFT)["carried"], 1);
}

#[test]
fn a_quote_is_not_widened_into_turns_that_the_same_save_drops() {
    in_both_hosts(|world, host| {
        let seat = Seat::open(world, host);
        seat.turn("The codename is zebra. Never touch auth.");
        seat.turn("Back to the limiter.");
        let saved = seat.save(&["--last-turns", "2"], &with_rule("Never touch auth."));
        assert_eq!(saved["proved"], 1);
        world.all_stored().lacks(&[WORD]);
    });
}

#[test]
fn the_copy_of_a_save_that_left_a_topic_out_names_no_other_thread() {
    let world = World::new();
    world.save(&[], "# Buy the zebra\n## First\n- Call the zoo");
    let seat = Seat::open(&world, Host::Claude);
    seat.turn("How is the zebra?");
    seat.save(&[], DRAFT);
    world.read("HANDOFF.md").has(&[WORD]);
    seat.save(&["--omit", "1"], DRAFT);
    world.read("HANDOFF.md").lacks(&[WORD]);
}
