//! Every occasion on which a model is told something.

use serde_json::json;

use super::{FULL_DRAFT, SECOND_DRAFT, work};
use crate::chat::{Chat, terminal};
use crate::screen::{Screen, fields_as_text};
use crate::world::{DRAFT, World, fixture};

fn start(screen: &mut Screen, chat: &Chat, source: &str) {
    screen.hook(chat, "SessionStart", json!({ "source": source }));
}

fn compact(screen: &mut Screen, chat: &Chat) {
    screen.hook(chat, "PreCompact", json!({}));
    start(screen, chat, "compact");
}

fn clear(screen: &mut Screen, chat: &Chat, id: &str) -> Chat {
    screen.hook(chat, "SessionEnd", json!({ "reason": "clear" }));
    let next = Chat::new(&chat.world, id);
    start(screen, &next, "clear");
    next
}

#[test]
fn compaction_without_a_handoff() {
    let (chat, mut screen) = (Chat::new(&World::new(), "one"), Screen::default());
    work(&chat);
    compact(&mut screen, &chat);
    chat.compact();
    chat.turn("Now log every rejection.");
    chat.say("And count them.").bash("grep -r reject .", "none");
    compact(&mut screen, &chat);
    screen.pin(&chat.world, "briefing-compaction");
}

#[test]
fn compaction_with_a_handoff() {
    let (chat, mut screen) = (Chat::new(&World::new(), "one"), Screen::default());
    work(&chat);
    chat.save(FULL_DRAFT);
    chat.turn("Use port 81 from here on.");
    chat.world.write("limit.py", "LIMIT = 30\nBURST = 5\n");
    compact(&mut screen, &chat);
    screen.pin(&chat.world, "briefing-compaction-with-handoff");
}

#[test]
fn compaction_of_more_than_fits() {
    let (chat, mut screen) = (Chat::new(&World::new(), "one"), Screen::default());
    chat.say(&"A line of a long pasted log.\n".repeat(400));
    for step in 1..=70 {
        chat.answer(&format!("Step {step} is next. Go on?"));
        let detail = "Mind the edge cases. ".repeat(step % 5 * 4);
        chat.say(&format!("Do step {step}. {detail}"));
    }
    chat.answer("Done.");
    compact(&mut screen, &chat);
    screen.pin(&chat.world, "briefing-compaction-overfull");
}

#[test]
fn after_clear() {
    let (world, _host) = terminal(&World::new());
    let (chat, mut screen) = (Chat::new(&world, "one"), Screen::default());
    work(&chat);
    chat.save(FULL_DRAFT);
    chat.turn("Use port 81 from here on.");
    let chat = clear(&mut screen, &chat, "two");
    chat.turn("Carry on.");
    chat.save(SECOND_DRAFT);
    let chat = clear(&mut screen, &chat, "three");
    let chat = clear(&mut screen, &chat, "four");
    chat.turn("Something else.");
    chat.save(DRAFT);
    for prompt in ["one", "two", "three"] {
        chat.turn(prompt);
    }
    clear(&mut screen, &chat, "five");
    screen.pin(&world, "briefing-clear");
}

#[test]
fn a_handoff_edited_after_its_save() {
    let (world, _host) = terminal(&World::new());
    let (chat, mut screen) = (Chat::new(&world, "one"), Screen::default());
    chat.turn("Add rate limiting.");
    let saved = chat.save(DRAFT);
    let edited = saved["text"].as_str().unwrap().replace("Fix", "Delete");
    world.write(saved["path"].as_str().unwrap(), edited);
    compact(&mut screen, &chat);
    let next = clear(&mut screen, &chat, "two");
    screen.run(&next.world, "resume");
    screen.pin(&world, "briefing-edited");
}

#[test]
fn resume() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = Chat::new(&world, "one");
    work(&chat);
    chat.save(FULL_DRAFT);
    screen.both(&Chat::new(&world, "two").world, "resume");
    world.write("limit.py", "LIMIT = 30\nBURST = 5\n");
    world.commit("burst");
    world.git("switch -qc other");
    screen.run(&world.with("HANDOFF_RESUME", "wait"), "resume rate");
    screen.pin(&world, "briefing-resume");
}

#[test]
fn resume_with_every_section() {
    let (world, mut screen) = (World::new(), Screen::default());
    let draft = std::fs::read_to_string(fixture("every-section.md")).unwrap();
    screen.pipe(&world, &["save"], &draft);
    screen.run(&world, "resume");
    screen.pin(&world, "briefing-resume-every-section");
}

#[test]
fn a_crash() {
    let (world, mut screen) = (World::new(), Screen::default());
    let (inside, mut host) = terminal(&world);
    let chat = Chat::new(&inside, "crashed");
    work(&chat);
    chat.save(FULL_DRAFT);
    chat.turn("Use port 81 from here on.");
    chat.say("Migrate.");
    chat.bash("serve", "Command running in background with ID: b1. Output");
    chat.call("Bash", json!({ "command": "./migrate.sh" }));
    chat.queue("enqueue", Some("Skip the users table."));
    host.kill().unwrap();
    host.wait().unwrap();
    let next = Chat::new(&world, "next");
    start(&mut screen, &next, "startup");
    screen.both(&next.world, "status");
    screen.both(&next.world, "recover --list");
    screen.both(&next.world, "recover");
    start(&mut screen, &chat, "resume");
    screen.pin(&world, "briefing-crash");
}

#[test]
fn a_usage_limit() {
    let (world, mut screen) = (World::new(), Screen::default());
    screen.both(&world, "recover");
    let chat = Chat::new(&world, "limited");
    work(&chat);
    chat.say("Fix it.");
    let message = json!({ "model": "<synthetic>", "content": "Usage limit reached" });
    let row = json!({ "isApiErrorMessage": true, "message": message });
    chat.row("assistant", row);
    screen.hook(&chat, "SessionEnd", json!({ "reason": "other" }));
    screen.run(&world, "recover --list");
    screen.run(&world, "recover limited");
    screen.pin(&world, "briefing-usage-limit");
}

#[test]
fn startup_notices() {
    let (world, mut screen) = (World::new(), Screen::default());
    start(&mut screen, &Chat::new(&world, "empty"), "startup");
    world.save(&[], DRAFT);
    start(&mut screen, &Chat::new(&world, "one"), "startup");
    world.save(&["--new"], SECOND_DRAFT);
    start(&mut screen, &Chat::new(&world, "two"), "startup");
    let stranger = world.with("HANDOFF_STATE_DIR", world.home.join("other"));
    start(&mut screen, &Chat::new(&stranger, "three"), "startup");
    screen.pin(&world, "briefing-notices");
}

#[test]
fn nudges() {
    let world = World::new().with("HANDOFF_WARN_TURNS", "2");
    let world = world.with("HANDOFF_URGE_TURNS", "6");
    let (chat, mut screen) = (Chat::new(&world, "one"), Screen::default());
    for turn in 1..=8 {
        screen.hook(&chat, "UserPromptSubmit", json!({ "prompt": "go" }));
        if turn == 7 {
            chat.tokens.set(120_000);
        }
        chat.say("go").answer("ok");
        if turn == 2 {
            chat.save(DRAFT);
        }
    }
    screen.pin(&world, "briefing-nudges");
}

#[test]
fn the_swap() {
    let (chat, mut screen) = (Chat::new(&World::new(), "one"), Screen::default());
    let world = &chat.world;
    work(&chat);
    let turn = "swap --session one turn --threshold=100";
    screen.run(world, &format!("{turn} --tokens=10"));
    screen.run(world, &format!("{turn} --tokens=80"));
    let saved = chat.handoff(&["save", "--swap"], FULL_DRAFT);
    screen.add("handoff save --swap", &saved);
    screen.run(world, "swap --session one turn");
    let mut text = world.run(&["swap", "--session", "one", "text"]);
    text.text = fields_as_text("", &text.json());
    screen.add("handoff swap --session one text", &text);
    screen.run(world, "swap --session one text");
    screen.run(world, "swap --session one prompt");
    start(&mut screen, &chat, "compact");
    let automatic = Chat::new(&world.with("HANDOFF_AUTO_SWAP", "1"), "two");
    automatic.turn("Go on.");
    let turn = "swap --session two turn --threshold=100";
    screen.run(&automatic.world, &format!("{turn} --tokens=10"));
    screen.run(&automatic.world, &format!("{turn} --tokens=80"));
    screen.pin(world, "briefing-swap");
}
