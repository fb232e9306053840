//! A conversation runs on across sessions: through a plan's approval, a crash, a limit, a resume and a fork.

use serde_json::json;

use crate::chat::{Chat, column, terminal};
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World};

const RULE: &str = "Never deploy on Fridays.";

fn with_rule(quote: &str) -> String {
    format!("{DRAFT}## Rules\n- {quote} | \"{quote}\"")
}

#[track_caller]
fn assert_proves(chat: &Chat, quote: &str, proves: bool) {
    let saved = chat.save(&with_rule(quote));
    let rules = &saved["sections"]["rules"];
    assert_eq!(column(rules, "quote").contains(&quote), proves, "{saved:#}");
    assert!(column(rules, "proof").iter().all(|proof| *proof == "typed"));
}

/// A session in which the user gave `RULE`, and whose process then died.
fn crashed(world: &World) -> Chat {
    let (first, mut host) = terminal(world);
    let chat = Chat::new(&first, "crashed");
    chat.turn(RULE);
    host.kill().unwrap();
    host.wait().unwrap();
    chat
}

fn hit_limit(chat: &Chat, request: &str) {
    chat.hook("UserPromptSubmit", json!({ "prompt": request }));
    chat.say(request);
    let message = json!({ "model": "<synthetic>", "content": [{ "type": "text", "text": "You've hit your limit" }] });
    chat.row(
        "assistant",
        json!({ "isApiErrorMessage": true, "error": "rate_limit", "message": message }),
    );
}

/// Ends the planning turn as the host does on any answer but a plain approval.
pub fn refuse_plan(chat: &Chat) {
    let id = chat.call("ExitPlanMode", json!({}));
    let result = json!({ "type": "tool_result", "tool_use_id": id, "is_error": true, "content": "The user doesn't want to proceed" });
    chat.row(
        "user",
        json!({ "promptId": "planning", "message": { "content": [result] } }),
    );
}

#[test]
fn a_recovered_rule_outlasts_a_compaction_and_proves() {
    let world = World::new();
    crashed(&world);
    let next = Chat::new(&world, "next");
    next.turn("What happened?");
    next.handoff(&["recover"], "").ok().text.has(&[RULE]);
    next.compact().has(&[RULE]);
    let draft = next.world.run(&["draft"]).ok().text;
    draft.has(&[&format!(
        "took over from:\n[turn 1] {RULE}\nIn this session:"
    )]);
    assert_proves(&next, RULE, true);
}

#[test]
fn a_link_needs_no_writable_state_at_the_time() {
    let world = World::new();
    crashed(&world);
    let next = Chat::new(&world, "next");
    next.say("What happened?");
    let elsewhere = next
        .world
        .with("HANDOFF_STATE_DIR", world.write("../a-file", ""));
    next.bash(
        "/handoff resume crashed",
        &elsewhere.run(&["recover", "crashed"]).ok().text,
    );
    next.compact().has(&[RULE]);
}

#[test]
fn a_link_that_a_clone_brings_proves_nothing() {
    let world = World::new();
    crashed(&world);
    let next = Chat::new(&world, "next");
    next.turn("Hello there, agent.");
    next.world.run(&["recover"]).ok();
    std::fs::remove_dir_all(world.state("receipts")).unwrap();
    assert!(world.has(".handoff/receipts/by-session/next"));
    assert_proves(&next, RULE, false);
}

#[test]
fn forget_and_last_turns_cut_the_chain() {
    for forgets in [true, false] {
        let world = World::new();
        crashed(&world);
        let (first, _host) = terminal(&world);
        let next = Chat::new(&first, "next");
        next.turn("What happened?");
        next.handoff(&["recover"], "").ok();
        next.turn("Carry on with the limiter.");
        if forgets {
            world.run(&["forget", "crashed"]).ok();
            next.handoff(&["save"], DRAFT).ok();
        } else {
            next.handoff(&["save", "--last-turns", "1"], DRAFT).ok();
        }
        let (last, briefing) = next.clear("last");
        briefing.has(&["Carry on with the limiter."]).lacks(&[RULE]);
        last.turn("Go.");
        last.compact().lacks(&[RULE]);
        assert_proves(&last, RULE, false);
    }
}

#[test]
fn words_between_a_save_and_the_clear_outlast_a_compaction() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "first");
    chat.turn("Add a limiter.");
    chat.save(DRAFT);
    chat.turn(RULE);
    let (next, _) = chat.clear("next");
    next.turn("Go on.");
    next.compact().has(&[RULE]);
    assert_proves(&next, RULE, true);
}

#[test]
fn an_approved_plan_takes_the_conversation_along_and_a_typed_clear_does_not() {
    for (prompt_id, carries) in [("planning", true), ("typed-later", false)] {
        let (world, _host) = terminal(&World::new());
        let chat = Chat::new(&world, "first");
        chat.turn("Never touch auth.");
        let saved = chat.save(&with_rule("Never touch auth."));
        let (planning, _) = chat.clear("planning");
        planning.turn(RULE);
        refuse_plan(&planning);
        planning.hook(
            "SessionEnd",
            json!({ "reason": "clear", "prompt_id": prompt_id }),
        );
        let next = Chat::new(&world, "next");
        let briefing = next.start("clear");
        assert_eq!(
            [
                briefing.contains(RULE),
                briefing.contains("Never touch auth.")
            ],
            [carries; 2]
        );
        next.turn("Go.");
        assert_eq!(next.save(DRAFT)["supersedes"] == saved["id"], carries);
        assert_proves(&next, RULE, carries);
    }
}

#[test]
fn the_plans_own_row_links_a_session_whose_start_no_hook_saw() {
    let world = World::new();
    let planning = Chat::new(&world, "planning");
    planning.turn(RULE);
    let next = Chat::new(&world, "next");
    let text = format!(
        "Implement the following plan:\n\n# Plan\n\nIf you need specific details, read the full transcript at: {}",
        planning.transcript.display()
    );
    next.row(
        "user",
        json!({ "planContent": "# Plan\n", "message": { "content": text } }),
    );
    assert_proves(&next, RULE, true);
}

#[test]
fn a_fork_in_another_terminal_keeps_the_handoff_that_its_parent_was_given() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "first");
    chat.turn(RULE);
    let saved = chat.save(DRAFT);
    chat.clear("parent").0.turn("Go on.");
    let (elsewhere, _other_host) = terminal(&world);
    let fork = Chat::new(&elsewhere, "fork");
    fork.row(
        "user",
        json!({ "forkedFrom": { "sessionId": "parent" }, "message": { "content": "Go on." } }),
    );
    fork.start("fork");
    assert_eq!(fork.save(DRAFT)["supersedes"], saved["id"]);
    assert_proves(&fork, RULE, true);
}

#[test]
fn the_next_morning_an_unsaved_correction_is_announced_and_overrides_first() {
    let world = World::new();
    let (evening, _host) = terminal(&world);
    let chat = Chat::new(&evening, "first");
    chat.turn("Tidy the config.");
    chat.save("# Tidy the config\n## First\n- Sort the keys");
    let (later, _) = chat.clear("later");
    later.turn("Do NOT sort the keys.");
    later.hook("SessionEnd", json!({ "reason": "prompt_input_exit" }));
    let morning = Chat::new(&world, "morning");
    let mut screen = Screen::default();
    screen.hook(&morning, "SessionStart", json!({ "source": "startup" }));
    morning.say("/handoff resume");
    screen
        .run(&morning.world, "resume")
        .text
        .has(&["Do NOT sort the keys."]);
    screen.pin(&world, "chain-next-morning");
    assert_proves(&morning, "Do NOT sort the keys.", true);
}

#[test]
fn a_session_stopped_by_a_limit_is_recovered_while_it_is_open() {
    let world = World::new();
    let (first, _host) = terminal(&world);
    let chat = Chat::new(&first, "limited");
    chat.turn(RULE);
    world.run(&["recover"]).exits(1);
    hit_limit(&chat, "Migrate the users table.");
    let next = Chat::new(&world, "next");
    let mut screen = Screen::default();
    screen.hook(&next, "SessionStart", json!({ "source": "startup" }));
    screen
        .run(&next.world, "recover")
        .text
        .has(&[RULE, "Migrate the users table."]);
    screen.pin(&world, "chain-usage-limit");
    assert_eq!(Chat::new(&world, "third").start("startup"), "");
    // What is said there from now on is another conversation.
    chat.turn("Something else entirely.");
    next.turn("Go on.");
    next.compact().has(&[RULE]).lacks(&["Something else"]);
}

#[test]
fn only_a_person_who_goes_on_to_type_has_heard_a_notice() {
    let world = World::new();
    crashed(&world);
    world.save(&[], DRAFT);
    let is_told = |world: &World, id: String, types: bool| {
        let chat = Chat::new(world, &id);
        let notice = chat.start("startup");
        if types {
            chat.turn("Hello.");
        }
        notice.contains("/handoff resume crashed") && notice.contains("Add rate limiting")
    };
    let script = world.with("CLAUDE_CODE_SESSION_ATTENDED", "0");
    for number in 0..4 {
        assert!(is_told(&script, format!("script-{number}"), true));
        assert!(is_told(&world, format!("silent-{number}"), false));
    }
    let told = [0, 1, 2, 3].map(|number| is_told(&world, format!("person-{number}"), true));
    assert_eq!(told, [true, true, true, false]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_of_another_container_is_neither_hidden_nor_called_crashed() {
    let world = World::new();
    crashed(&world);
    let file = &world.session_file("crashed");
    world.write(file, world.read(file).replace("pid:[", "pid:[1"));
    Chat::new(&world, "next")
        .start("startup")
        .has(&["maybe still open", "/handoff resume crashed"]);
    let listed = world.json(&["recover", "--list"]);
    assert_eq!(column(&listed["sessions"], "state"), ["not seen to end"]);
}

#[test]
fn a_session_keeps_its_project_when_the_model_steps_into_a_nested_repository() {
    let (world, _host) = terminal(&World::new());
    let mut chat = Chat::new(&world, "first");
    chat.turn("Add a limiter.");
    world.write("vendor/lib/a.txt", "");
    chat.world = chat
        .world
        .at("project/vendor/lib")
        .with("CLAUDE_PROJECT_DIR", &world.project);
    chat.world.git("init -q");
    chat.turn("Look at the library.");
    chat.save(DRAFT);
    assert!(world.has("HANDOFF.md") && !world.has("vendor/lib/.handoff"));
    chat.clear("next").1.has(&["Fix test_burst"]);
}

#[test]
fn a_renamed_project_keeps_its_sessions_and_a_new_one_in_its_place_gets_none() {
    let world = World::new();
    crashed(&world);
    if !world.keeps_time_of_creation() {
        return eprintln!("this file system keeps no time of creation");
    }
    let renamed = world.at("renamed");
    std::fs::rename(&world.project, &renamed.project).unwrap();
    renamed.run(&["recover"]).ok().text.has(&[RULE]);
    Chat::new(&renamed, "next").start("startup");
    world.write("other.txt", "");
    assert_eq!(Chat::new(&world, "stranger").start("startup"), "");
}

#[test]
fn sessions_belong_to_their_own_project() {
    let world = World::new();
    Chat::new(&world, "first").start("startup");
    let other = world.at("other");
    other.write("a.txt", "");
    Chat::new(&other, "theirs").turn("Hello.");
    let known = |world: &World| world.run(&["recover", "theirs"]).code == 0;
    assert_eq!([known(&world), known(&other)], [false, true]);
}

#[test]
fn a_pattern_added_later_covers_stored_rules_and_hides_no_crash() {
    let world = World::new();
    let chat = crashed(&world);
    chat.save(&with_rule(RULE));
    world.write("../config/config.toml", "redact = ['Fridays', 'main']");
    let next = Chat::new(&world, "next");
    next.start("startup").has(&["/handoff resume crashed"]);
    for command in [
        &["resume"][..],
        &["show"],
        &["rules"],
        &["search", "deploy"],
    ] {
        next.world
            .run(command)
            .ok()
            .text
            .has(&["Never deploy on [REDACTED]."])
            .lacks(&["Fridays"]);
    }
    next.turn("Go on.");
    next.save(DRAFT);
    world.read("HANDOFF.md").lacks(&["Fridays"]);
}

#[test]
fn an_emptied_handoff_is_read_from_its_copy() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "first");
    chat.turn(RULE);
    let saved = chat.save(&with_rule(RULE));
    world.write(saved["path"].as_str().unwrap(), "");
    world.run(&["resume"]).exits(0).has(&["### Rules", RULE]);
    chat.clear("next").1.has(&["### Rules", RULE]);
}

#[test]
fn narrowed_turns_stay_out_of_their_own_sessions_briefing() {
    let chat = Chat::new(&World::new(), "first");
    chat.turn(RULE);
    chat.turn("Carry on with the limiter.");
    chat.handoff(&["save", "--last-turns", "1"], DRAFT).ok();
    chat.compact()
        .has(&["Carry on with the limiter."])
        .lacks(&[RULE]);
}
