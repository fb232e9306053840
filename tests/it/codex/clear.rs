//! Codex does not say which session `/clear` left, so a handoff arrives only when there is no doubt.

use serde_json::json;

use super::chat::{CodexChat, Shape, new_id};
use crate::screen::Screen;
use crate::world::{Text, World};

fn working(world: &World, job: &str) -> CodexChat {
    let chat = CodexChat::new(world);
    chat.start("startup");
    chat.turn(&format!("Work on the {job} side."));
    chat
}

fn saved(world: &World, job: &str) -> CodexChat {
    let chat = working(world, job);
    chat.handoff(
        &["save", "--new"],
        &format!("# The {job} job\n## First\n- Do the {job} step"),
    )
    .ok();
    chat
}

#[test]
fn one_terminal_gets_each_of_its_saves_in_turn() {
    let world = World::new();
    let _first = saved(&world, "left");
    let second = CodexChat::new(&world);
    second.start("clear").has(&["Do the left step"]);
    second.turn("Go on.");
    second
        .handoff(&["save"], "# More\n## First\n- Do the next step")
        .ok();
    CodexChat::new(&world)
        .start("clear")
        .has(&["Do the next step"]);
}

#[test]
fn with_two_terminals_the_saves_are_named_and_neither_is_loaded() {
    let (world, mut screen) = (World::new(), Screen::default());
    let _both = [saved(&world, "left"), saved(&world, "right")];
    let told = CodexChat::new(&world).fire("SessionStart", json!({ "source": "clear" }));
    screen.add("SessionStart", &told);
    screen.pin(&world, "codex-clear-candidates");
}

#[test]
fn a_terminal_that_saved_nothing_never_gets_anothers_handoff() {
    for has_worked in [true, false] {
        let world = World::new();
        let _saver = saved(&world, "left");
        let _other = if has_worked {
            working(&world, "right")
        } else {
            CodexChat::new(&world)
        };
        CodexChat::new(&world)
            .start("clear")
            .has(&["The left job"])
            .lacks(&["left step"]);
    }
}

#[test]
fn sessions_that_cannot_have_been_cleared_leave_no_doubt() {
    let world = World::new();
    saved(&world, "ended").unload();
    saved(&world, "killed").kill();
    world.write("../other/file", "");
    let _elsewhere = working(&world.at("other"), "far");
    let busy = saved(&world, "busy");
    let _cleared = saved(&world, "left");
    let next = CodexChat::new(&world);
    busy.turn("Still here.");
    next.start("clear").has(&["Do the left step"]);
}

#[test]
fn after_a_pause_the_session_that_ended_on_time_is_the_one() {
    for ends in [true, false] {
        let world = World::new();
        let (left, _right) = (saved(&world, "left"), saved(&world, "right"));
        // Moves the hooks' times back: `/clear` was 100 s ago, and the unload 60 s after it.
        if ends {
            left.unload();
        }
        for (path, text) in crate::world::tree(&world.state("sessions")) {
            let Ok(mut session) = serde_json::from_str::<serde_json::Value>(&text) else {
                continue;
            };
            for (event, time) in session["fired"].as_object_mut().unwrap() {
                let ago = if event == "SessionEnd" { 40 } else { 200 };
                *time = json!(jiff::Timestamp::now() - jiff::SignedDuration::from_secs(ago));
            }
            world.write(path, session.to_string());
        }
        let told =
            CodexChat::with(&world, Shape::Items, json!({ "id": new_id(100) })).start("clear");
        assert_eq!(told.contains("Do the left step"), ends, "{told}");
        told.lacks(&["right step"]);
    }
}

#[test]
fn a_plan_names_its_own_session_among_several_or_the_user_is_told() {
    let world = World::new();
    let _open = [
        ("No auth.", "# A"),
        ("No tabs.", "# B"),
        ("No mail.", "# B"),
    ]
    .map(|(rule, plan)| {
        let chat = CodexChat::new(&world);
        chat.turn(rule);
        chat.propose(plan);
        chat
    });
    let approve = |chat: &CodexChat, plan: &str| {
        let prompt = format!("A previous agent produced the plan below.\n\n{plan}");
        chat.start("clear");
        chat.fire("UserPromptSubmit", json!({ "prompt": prompt }))
            .text
    };
    let next = CodexChat::new(&world);
    approve(&next, "# A")
        .has(&["No auth."])
        .lacks(&["No tabs."]);
    assert_eq!(approve(&next, "# A"), "");
    for plan in ["# B", "# C"] {
        let told = approve(&CodexChat::new(&world), plan);
        told.has(&["cannot tell which session"])
            .lacks(&["additionalContext"]);
    }
}
