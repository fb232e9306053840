//! Work that is easy to overlook is listed, offered and named too.

use serde_json::json;

use super::closed;
use crate::chat::{Chat, column, terminal};
use crate::codex::chat::CodexChat;
use crate::world::{DRAFT, Text, World};

fn offer(world: &World) -> String {
    world.json(&["status"])["reason"].to_string()
}

#[test]
fn a_skill_or_a_goal_is_work_though_no_request_was_typed() {
    let world = World::new();
    let chat = Chat::new(&world, "skill");
    chat.start("startup");
    chat.turn("<command-message>fix-ci</command-message>\n<command-name>/fix-ci</command-name>");
    chat.hook("SessionEnd", json!({ "reason": "other" }));
    offer(&world).has(&["/fix-ci"]);

    let codex = CodexChat::new(&world);
    codex.start("startup");
    codex.turn("Plan the port.");
    codex.handoff(&["save"], DRAFT).ok();
    codex.answer("Saved.").event("task_complete", json!({}));
    assert!(!column(&world.json(&["status"])["sessions"], "session").contains(&&*codex.id));
    let goal = json!({ "goal": { "objective": "Port every module." } });
    codex.event("thread_goal_updated", goal);
    codex.event(
        "task_started",
        json!({ "turn_attribution": { "turn_trigger": "goal" } }),
    );
    codex.run("make port", 0, "done");
    assert!(column(&world.json(&["status"])["sessions"], "session").contains(&&*codex.id));
}

#[test]
fn a_note_at_a_shell_does_not_hide_the_session_before_it() {
    let world = World::new();
    closed(&world, "s", "Add a limiter, and never touch auth.");
    world.run(&["sleep", "Half done", "-n", "Fix it"]).ok();
    offer(&world).has(&["Half done", "never touch auth"]);
}

#[test]
fn open_terminals_do_not_crowd_out_a_closed_session() {
    let world = World::new();
    closed(&world, "s", "Find out why the upload stalls.");
    let open = (0..7).map(|number| {
        let (world, host) = terminal(&world);
        let chat = Chat::new(&world, &format!("open{number}"));
        chat.start("startup");
        chat.turn("What does this regex mean?");
        host
    });
    let _hosts: Vec<_> = open.collect();
    offer(&world).has(&["upload stalls"]);
}

#[test]
fn the_way_to_another_worktree_holds_from_a_subfolder() {
    let world = World::new();
    world.git("worktree add -q ../side -b side");
    closed(&world.at("side"), "s", "Find out why the upload stalls.");
    world.write("src/a.py", "");
    let below = world.at("project/src");
    let listed = below.json(&["status"]);
    let way = column(&listed["sessions"], "command")[0].split('"').nth(1);
    assert_eq!(way, world.home.join("side").to_str());
}

#[test]
fn a_hit_is_named_after_the_save_that_it_led_to_and_a_question_is_not_the_users() {
    let chat = Chat::new(&World::new(), "s");
    chat.turn("Parse the stripes.");
    chat.save("# Zebra parser\n## First\n- Test it");
    let question =
        json!({ "questions": [{ "question": "Use an okapi?", "options": [{ "label": "Yes" }] }] });
    let id = chat
        .say("Now the uploader.")
        .call("AskUserQuestion", question);
    let result = json!({ "type": "tool_result", "tool_use_id": id, "content": "answered" });
    let answers = json!({ "answers": { "Use an okapi?": "No, a giraffe" } });
    chat.row(
        "user",
        json!({ "message": { "content": [result] }, "toolUseResult": answers }),
    );
    chat.save("# Uploader\n## First\n- Test it");
    let found = chat.world.json(&["search", "stripes"]);
    assert_eq!(column(&found["results"], "topic"), ["Zebra parser"]);
    chat.world.run(&["search", "giraffe", "--mine"]).ok();
    chat.world.run(&["search", "okapi", "--mine"]).exits(1);
}

#[test]
fn another_tools_handoff_is_the_last_briefing_too() {
    let chat = Chat::new(&World::new(), "s");
    chat.world.write(
        "HANDOFF.md",
        "# Handoff\n## Goal\nFeed the zebra\n## Next steps\n- Buy hay\n",
    );
    chat.turn("Pick that up.");
    chat.handoff(&["resume", "HANDOFF.md"], "").ok();
    chat.world
        .run(&["show", "--last"])
        .ok()
        .text
        .has(&["Buy hay"]);
}
