//! `show --share`, and narrowing a search.

use serde_json::json;

use super::closed;
use crate::chat::{Chat, column};
use crate::screen::Screen;
use crate::world::{Text, World, fixture};

#[test]
fn a_shared_handoff_is_plain_markdown() {
    let (world, mut screen) = (World::new(), Screen::default());
    let chat = Chat::new(&world, "s");
    chat.turn("Sam is slow, so spell it out. Never retry on 429.");
    chat.bash("pytest -q", "11 passed");
    chat.save(&format!(
        "# Add rate limiting\nBursts take the API down.\n## First\n- ask: which header name?\n\
         ## Rules\n- No retries on 429 | \"Never retry on 429.\"\n- Use tabs | \"unsaid\"\n## State\n- limit.py | the bucket\n\
         ## Progress\n- done: the bucket\n- blocked: staging is down\n## Next\n- Read {}/notes.txt\n\
         ## Proposed\n- Use Redis | it is there already\n## Dead ends\n- Freezing time | Redis has its own clock\n\
         ## Evidence\n- 11 tests pass | 40 ms p99 | #1\n- It scales | to 9 nodes | #99\n## Open\n- Per user or per key? | blocks: the schema\n## Notes\nBursts come at noon.",
        world.home.display()
    ));
    chat.handoff(
        &["save", "--plan"],
        &std::fs::read_to_string(fixture("plan.md")).unwrap(),
    )
    .ok();
    screen
        .run(&world, "show --share")
        .text
        .lacks(&["Sam", "<!--", " | ", "origin", "#99"]);
    screen.run(&world, "show --share s");
    screen.pin(&world, "way-in-share");
}

#[test]
fn the_users_words_are_shown_for_a_session_that_never_saved() {
    let world = World::new();
    closed(&world, "unsaved", "Translate the menu.").answer("It has 12 items.");
    let shown = world.json(&["show", "unsaved", "--words"]);
    assert_eq!(column(&shown["said"], "text"), ["Translate the menu."]);
}

#[test]
fn a_search_is_narrowed_by_time_and_by_author_and_falls_back_on_the_nearest() {
    let (world, mut screen) = (World::new(), Screen::default());
    let old = Chat::new(&world, "old");
    let row = json!({ "type": "user", "timestamp": "2020-01-02T00:00:00Z", "cwd": world.project, "message": { "content": "The café's menu is stale." } });
    old.append(format!("{row}\n"));
    closed(&world, "new", "Translate the CAFE menu.").answer("The cafe menu has 12 items.");
    let found = |flags: &[&str]| {
        column(
            &world.json(&[&["search", "café"], flags].concat())["results"],
            "text",
        )
        .len()
    };
    assert_eq!(
        [
            found(&[]),
            found(&["--since", "7d"]),
            found(&["--since", "2020-01-02"]),
            found(&["--mine"]),
            found(&["--mine", "--since", "1h"])
        ],
        [3, 2, 3, 2, 1]
    );
    screen.run(&world, "search menu --mine");
    screen.run(&world, "search translation menus");
    screen.run(&world, "search zebra");
    screen.run(&world, "search menu --since yesterday");
    screen.pin(&world, "way-in-search");
}
