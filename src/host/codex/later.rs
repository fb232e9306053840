#[test]
fn a_person_in_an_editors_terminal_may_name_any_file() {
    let world = World::new().with("CLAUDECODE", "1");
    world.write("../elsewhere.md", DRAFT);
    world.run(&["save", "../elsewhere.md"]).ok();
}

#[test]
fn the_percentage_lowers_what_the_mod_is_told() {
    let world = World::new().with("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "50");
    let report = ["swap", "turn", "--session=s", "--threshold=967000", "--tokens=1000"];
    world.run(&report).ok();
    nudge(&world, "claude-opus-5-6", 350_000).has(&["the compaction point of 490k"]);
}

#[test]
fn a_swap_that_the_host_forbids_is_not_promised() {
    let chat = Chat::new(&World::new().with("DISABLE_COMPACT", "1"), "s");
    chat.turn("go");
    let saved = chat.world.pipe(&["save", "--swap"], DRAFT).ok();
    saved.text.has(&["DISABLE_COMPACT", "type /clear"]);
}
