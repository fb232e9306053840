//! Picking up what you were doing, saved or not: one list, and one command for each thing in it.

mod carry_on;
mod looking_back;
mod offers;

use serde_json::json;

use crate::chat::{Chat, terminal};
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World};

/// A session with one turn of work. Its terminal is gone, so unless it is ended it has crashed.
fn worked(world: &World, id: &str, request: &str) -> Chat {
    let (world, mut host) = terminal(world);
    let chat = Chat::new(&world, id);
    chat.start("startup");
    chat.turn(request);
    chat.hook("Stop", json!({}));
    host.kill().unwrap();
    host.wait().unwrap();
    chat
}

fn closed(world: &World, id: &str, request: &str) -> Chat {
    let chat = worked(world, id, request);
    chat.hook("SessionEnd", json!({ "reason": "prompt_input_exit" }));
    chat
}

fn hit_limit(chat: &Chat) {
    let message = json!({ "model": "<synthetic>", "content": "You've hit your limit" });
    chat.row(
        "assistant",
        json!({ "isApiErrorMessage": true, "error": "rate_limit", "message": message }),
    );
}

/// A saved thread, a merged one, and four sessions that saved nothing: a script's, and one each closed, killed and,
/// in another worktree, stopped by a limit.
fn a_days_work() -> World {
    // Dated long ago, so that no commit falls in the second in which a session begins.
    let world = World::new().with("GIT_COMMITTER_DATE", "2020-01-02T00:00:00Z");
    world.git("checkout -q -b done");
    world.commit("finished");
    world.save(
        &["--thread", "done"],
        "# Drop Python 2\n## First\n- open a pull request",
    );
    world.git("checkout -q main");
    world.git("merge -q --no-ff done -m merged");
    world.save(&["--thread", "limiter"], DRAFT);
    closed(&world, "closed-one", "Rename the config loader.");
    worked(&world, "killed-one", "Find out why the upload stalls.");
    world.git("worktree add -q ../guide");
    let limited = closed(&world.at("guide"), "limited-one", "Write the user guide.");
    hit_limit(&limited);
    limited.hook("SessionEnd", json!({ "reason": "prompt_input_exit" }));
    closed(
        &world.with("CLAUDE_CODE_SESSION_ATTENDED", "0"),
        "script-one",
        "Summarise the changelog.",
    );
    world
}

#[test]
fn threads_and_unsaved_sessions_stand_in_one_list() {
    let (world, mut screen) = (a_days_work(), Screen::default());
    screen.run(&world, "");
    screen.run(&world.at("guide"), "-n 1");
    screen.run(&world, "recover --list");
    let next = Chat::new(&world, "next");
    screen.hook(&next, "SessionStart", json!({ "source": "startup" }));
    screen.run(&next.world, "status");
    screen.run(&next.world, "resume");
    screen.run(&Chat::new(&world, "other").world, "resume limited");
    screen.run(&world, "archive --stale");
    screen.run(&world, "archive --stale");
    screen.pin(&world, "way-in-list");
}

#[test]
fn every_command_that_an_output_suggests_works() {
    let pattern = regex::Regex::new(
        r#"(?m)(?:[`"/]|: )handoff ((?:resume|recover|show|archive|-n|list|forget)\b[^`"\n]*)"#,
    )
    .unwrap();
    let mut suggested = 0;
    for folder in ["project", "guide"] {
        let world = a_days_work().at(folder);
        let next = Chat::new(&world, "next");
        let mut text = next.start("startup") + "\n" + &next.world.run(&["status"]).text;
        for line in ["", "-n 1", "recover --list", "search the", "resume nothing"] {
            let out = world.run(&line.split_whitespace().collect::<Vec<_>>());
            text += &format!("\n{}{}", out.text, out.error);
        }
        let commands: std::collections::BTreeSet<&str> = pattern
            .captures_iter(&text)
            .map(|found| found.get(1).unwrap().as_str())
            .collect();
        // Archiving goes last, as the others name what it would move.
        for command in commands.into_iter().rev() {
            let out = world.run(&command.split(' ').collect::<Vec<_>>());
            assert_eq!(out.code, 0, "handoff {command}: {out:?}");
            suggested += 1;
        }
    }
    assert!(suggested > 20, "only {suggested} commands were found");
}

#[test]
fn a_start_is_quiet_after_an_ordinary_exit_and_else_names_the_newest_work_first() {
    let world = World::new();
    closed(&world, "early", "Tidy up the imports.");
    assert_eq!(Chat::new(&world, "quiet").start("startup"), "");
    world.save(&[], DRAFT);
    closed(&world, "later", "Rename the config loader.");
    let notice = Chat::new(&world, "next").start("startup");
    notice.lacks(&["Tidy up"]);
    let place = |part: &str| notice.find(part).unwrap();
    assert!(place("Rename the config loader.") < place("Add rate limiting"));
}

#[test]
fn a_bare_skill_offers_a_crash_a_cleared_session_and_a_teammates_handoff() {
    let reason = |chat: &Chat| {
        let status = chat.world.json(&["status"]);
        assert_eq!(status["mode"], "resume");
        status["reason"].as_str().unwrap().to_owned()
    };
    let world = World::new();
    worked(&world, "killed", "Find out why the upload stalls.");
    reason(&Chat::new(&world, "next")).has(&["upload stalls", "`handoff resume killed`"]);

    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "before");
    chat.turn("Rename the config loader.");
    let (after, told) = chat.clear("after");
    assert_eq!(told, "");
    reason(&after).has(&["config loader", "cleared"]);

    let world = World::new();
    let id = world.save(&[], DRAFT);
    std::fs::remove_dir_all(world.state("")).unwrap();
    world.git("config user.name Colleague");
    reason(&Chat::new(&world, "theirs")).has(&["by Dev", &id]);
}

#[test]
fn work_that_was_picked_up_and_left_again_keeps_its_topic() {
    let world = World::new();
    worked(&world, "killed", "Find out why the upload stalls.");
    let next = Chat::new(&world, "next");
    next.start("startup");
    next.say("<command-message>handoff</command-message><command-name>/handoff</command-name><command-args>resume killed</command-args>");
    next.handoff(&["resume", "killed"], "").ok();
    next.answer("We were looking at the upload.");
    next.hook("SessionEnd", json!({ "reason": "prompt_input_exit" }));
    let listed = world.run(&[]).ok().text;
    listed
        .has(&["Find out why the upload stalls.", "resume next"])
        .lacks(&["killed"]);
}

#[test]
fn a_session_from_before_the_install_is_listed_and_the_installer_says_so() {
    let world = World::new();
    Chat::new(&world, "old")
        .say("hi")
        .answer("Hello.")
        .say("Rename the config loader.")
        .answer("Done.");
    world
        .run(&["install"])
        .ok()
        .text
        .has(&["You have 1 earlier session"]);
    world
        .run(&[])
        .ok()
        .text
        .has(&["Rename the config loader.", "2 unsaved turns", "resume old"]);
}

#[test]
fn a_plan_shows_its_phase_and_earlier_saves_their_blockers() {
    let (world, mut screen) = (World::new(), Screen::default());
    screen.pipe(
        &world,
        &["sleep", "Limiter begun", "-b", "staging is down"],
        "",
    );
    world
        .run(&["sleep", "Limiter half done", "-n", "fix test_burst"])
        .ok();
    world
        .pipe(
            &["save", "--plan"],
            std::fs::read(crate::world::fixture("plan.md")).unwrap(),
        )
        .ok();
    screen.run(&world, "wake --full");
    screen.run(&world, "wake --handoff-limit 5");
    let id = world.json(&["sleep", "Elsewhere", "-s", "some-key"])["id"].clone();
    assert_eq!(
        world.json(&["show", id.as_str().unwrap()])["meta"]["session"],
        "some-key"
    );
    screen.pin(&world, "way-in-earlier-saves");
}

#[test]
fn a_purge_erases_all_that_is_ours_and_nothing_else() {
    let world = a_days_work();
    Chat::new(&world, "long")
        .say("Remember the milk.")
        .compact();
    world.run(&["forget", "closed-one"]).ok();
    world.run(&["install"]).ok();
    let theirs = world.write(world.state("projects/mine/notes.json"), "{}");
    world
        .run(&["uninstall", "--purge", "--dry-run"])
        .ok()
        .text
        .has(&["would also erase", "4 sessions", "2 handoffs"]);
    assert!(world.state("sessions").exists());
    world
        .run(&["uninstall", "--purge"])
        .ok()
        .text
        .has(&["Erased"]);
    let left: Vec<_> = crate::world::tree(&world.state("")).into_keys().collect();
    assert_eq!(left, std::slice::from_ref(&theirs));
    std::fs::remove_dir_all(world.state("projects")).unwrap();
    worked(&world, "again", "Rename the config loader.");
    world.run(&["uninstall", "--purge"]).ok();
    assert!(!world.state("").exists() && world.has(".handoff"));
}

#[test]
fn a_look_a_script_or_a_fork_hides_no_work_that_was_cut_off() {
    let world = World::new();
    let killed = worked(&world, "killed", "Find out why the upload stalls.");
    let script = Chat::new(&world.with("CLAUDE_CODE_SESSION_ATTENDED", "0"), "script");
    script.start("startup");
    script.say("Sum it up.").handoff(&["recover"], "").ok();
    let fork = Chat::new(&world, "fork");
    fork.copy(&killed, true);
    fork.start("fork");
    fork.turn("What does this regex mean?");
    fork.hook("SessionEnd", json!({ "reason": "other" }));
    let listed = || world.run(&[]).ok().text;
    listed().has(&["upload stalls.\n    crashed", "resume killed"]);

    world.run(&["resume", "killed"]).ok();
    listed().has(&["upload stalls.\n    handed on", "resume killed"]);
    let status = Chat::new(&world, "next").world.run(&["status"]);
    status.text.has(&["`handoff resume killed`"]);
    assert_eq!(world.json(&["continue"])["session"], "killed");
}

#[test]
fn a_short_request_stays_the_topic() {
    let world = World::new();
    worked(&world, "one", "Fix issue #42").turn("looks good, commit it");
    world.run(&[]).ok().text.has(&["Fix issue #42"]);
}

#[test]
fn a_scripts_save_comes_after_a_persons_crash() {
    let world = World::new();
    worked(&world, "killed", "Find out why the upload stalls.");
    let script = Chat::new(&world.with("CLAUDE_CODE_SESSION_ATTENDED", "0"), "script");
    script.start("startup");
    script.turn("Run the nightly job.");
    script.save(DRAFT);
    let next = Chat::new(&world, "next");
    let reason = next.world.json(&["status"])["reason"].to_string();
    for text in [world.run(&[]).text, next.start("startup"), reason] {
        assert!(text.find("upload stalls").unwrap() < text.find("Add rate limiting").unwrap());
    }
}

#[test]
fn a_script_that_reads_a_persons_handoff_neither_uses_it_up_nor_overrides_it() {
    let world = World::new();
    world.save(&[], DRAFT);
    let script = Chat::new(&world.with("CLAUDE_CODE_SESSION_ATTENDED", "0"), "script");
    script.start("startup");
    script
        .say("Sum it up, and edit no file.")
        .handoff(&["resume"], "")
        .ok();
    script.hook("SessionEnd", json!({ "reason": "other" }));
    let next = Chat::new(&world, "next");
    next.start("startup").has(&["Add rate limiting"]);
    next.handoff(&["resume"], "").ok().text.lacks(&["[turn 1]"]);
}

#[test]
fn a_job_in_the_background_is_a_persons_session() {
    let world = World::new();
    let job = world
        .with("CLAUDE_CODE_SESSION_ATTENDED", "0")
        .with("CLAUDE_JOB_DIR", &world.home);
    closed(&job, "job", "Try a ring buffer.");
    world.run(&[]).text.has(&["ring buffer"]).lacks(&["script"]);
}

#[test]
fn uncommitted_work_on_a_branch_that_was_merged_earlier_is_not_stale() {
    let world = a_days_work();
    world.git("checkout -q done");
    world.write("limit.py", "LIMIT = 11\n");
    world.save(
        &["--thread", "done"],
        "# Raise the limit\n## First\n- test it",
    );
    assert_eq!(world.json(&["status"])["stale"], json!([]));
}
