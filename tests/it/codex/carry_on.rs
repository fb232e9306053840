//! `handoff continue`, and the quota nudge that names it.

use serde_json::json;

use super::chat::CodexChat;
use crate::chat::Chat;
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World, tree};

fn limited(world: &World) -> CodexChat {
    let chat = CodexChat::new(world);
    chat.start("startup");
    chat.say("Add rate limiting. Never touch auth.");
    chat.answer("The cache key holds a timestamp.");
    chat.hook("UserPromptSubmit", json!({ "prompt": "Now make" }));
    chat.say("Now make the window sliding.").hit_limit();
    chat
}

fn prompt(world: &World) -> String {
    world.json(&["continue"])["prompt"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn the_file_and_the_prompt() {
    let (world, mut screen) = (World::new(), Screen::default());
    screen.run(&world, "continue");
    let _chat = limited(&world);
    Chat::new(&world, "greeting").turn("hi");
    screen.both(&world, "continue");
    screen.file(&world, "HANDOFF.md");
    screen.run(&world, "list");
    screen.run(&world, "continue --session nobody");
    screen.run(&world, "continue gemini");
    assert_eq!(world.git("status --porcelain"), "");
    screen.pin(&world, "codex-continue");
}

#[test]
fn the_session_that_spoke_last_is_taken_unless_one_is_named() {
    let world = World::new();
    let older = CodexChat::new(&world);
    older.turn("Add rate limiting.");
    Chat::new(&world, "newer")
        .say("Rewrite the parser.")
        .answer("Done.");
    older.unload();
    assert_eq!(world.json(&["continue"])["session"], "newer");
    let named = world.json(&["continue", "--session", &older.id[..18]]);
    assert_eq!(named["session"], older.id);
}

#[test]
#[cfg(unix)]
fn the_agent_gets_the_prompt_and_its_exit_status_is_ours() {
    let world = World::new();
    let _chat = limited(&world);
    world.program("gemini", "printf '%s|' \"$#\" \"$1\"; exit 7");
    let expected = format!("1|{}|", prompt(&world));
    world
        .run(&["continue", "gemini"])
        .exits(7)
        .has(&[&expected]);
}

#[test]
fn threads_rules_and_proof_run_on_across_hosts() {
    let world = World::new();
    let first = Chat::new(&world, "first");
    first.turn("Add rate limiting. Never touch auth.");
    let saved = first.save(&format!(
        "{DRAFT}## Rules\n- No auth | \"never touch auth\""
    ));
    first.turn("Serve it on port 81.");
    let second = CodexChat::new(&world);
    let opening = format!("{}\nAnd skip the docs.", prompt(&world));
    second
        .turn(&opening)
        .has(&["No auth", "Serve it on port 81."]);
    second.say("Log every rejection.").hit_limit();
    let third = Chat::new(&world, "third");
    third
        .turn(&prompt(&world))
        .has(&["port 81", "Log every rejection."]);
    let rows = "- Port | \"serve it on port 81\"\n- Docs | \"skip the docs\"\n- Ours | \"go on from where things stood\"";
    let next = third.save(&format!("{DRAFT}## Rules\n{rows}"));
    assert_eq!(next["supersedes"], saved["id"]);
    let mut rules = crate::chat::column(&next["sections"]["rules"], "text");
    rules.sort_unstable();
    assert_eq!(rules, ["Docs", "No auth", "Port"]);
}

#[test]
fn a_limit_is_announced_on_any_branch_until_its_work_is_being_continued() {
    let world = World::new();
    let _chat = limited(&world);
    world.git("switch -qc made-in-the-session");
    Chat::new(&world, "one")
        .start("startup")
        .has(&["usage limit"]);
    world.run(&["continue"]).ok();
    assert_eq!(Chat::new(&world, "two").start("startup"), "");
}

#[test]
fn a_prompt_for_another_projects_session_links_nothing() {
    let world = World::new();
    let _chat = limited(&world);
    world.write("../other/file", "");
    let stranger = Chat::new(&world.at("other"), "stranger");
    let event = stranger.event("UserPromptSubmit", json!({ "prompt": prompt(&world) }));
    let told = stranger.world.pipe(&["hook"], event).ok().text;
    told.has(&["could not be picked up"]).lacks(&["auth"]);
}

#[test]
fn a_persons_own_file_stays_and_forget_erases_the_briefing() {
    for is_taken in [false, true] {
        let world = World::new();
        let chat = limited(&world);
        if is_taken {
            world.write("HANDOFF.md", "My notes.\n");
        }
        let path = world.json(&["continue"])["path"].take();
        world
            .read(path.as_str().unwrap())
            .has(&["Never touch auth."]);
        assert_eq!(world.read("HANDOFF.md") == "My notes.\n", is_taken);
        world.run(&["forget", &chat.id]).ok();
        let left = [tree(&world.project), tree(&world.state(""))];
        format!("{left:?}").lacks(&["touch auth"]);
    }
}

#[test]
fn the_quota_is_mentioned_once_from_90_percent() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = CodexChat::new(&world);
    for percent in [89, 90, 97, 3, 92] {
        chat.usage(1000, percent);
        let told = chat.fire("UserPromptSubmit", json!({ "prompt": "go" }));
        screen.add(&format!("at {percent}%"), &told);
        chat.say("go").answer("ok");
    }
    let chat = Chat::new(&world, "one");
    for (percent, year) in [(95, 2000), (91, 2096)] {
        chat.turn("go");
        let quota = format!("--quota={percent} --quota-resets={year}-01-01T00:00:00Z");
        world
            .run(
                &format!("swap --session one turn {quota}")
                    .split(' ')
                    .collect::<Vec<_>>(),
            )
            .ok();
        screen.hook(&chat, "UserPromptSubmit", json!({ "prompt": "more" }));
    }
    screen.pin(&world, "codex-quota");
}
