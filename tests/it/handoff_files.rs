//! The files that a save leaves: format 2, its place after format 1, damage to it, and a tracked `dir`.

use std::fs;

use serde_json::json;

use crate::chat::{Chat, column, terminal};
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World, fixture};

const RULE: &str = "## Rules\n- Leave auth alone | \"Do not touch auth\"\n";

fn saved_in_session(world: &World) -> (Chat, String) {
    let chat = Chat::new(world, "one");
    chat.start("startup");
    chat.turn("Do not touch auth. Add no dependencies.");
    let saved = chat.save(&format!(
        "{DRAFT}{RULE}- Vendor what is needed | \"no dependencies\""
    ));
    let path = format!(".handoff/{}.md", saved["id"].as_str().unwrap());
    (chat, path)
}

#[test]
fn a_shared_quote_stands_once_and_every_row_has_it() {
    let world = World::new();
    let (_chat, path) = saved_in_session(&world);
    assert_eq!(world.read(path).matches("Add no dependencies").count(), 1);
    assert_eq!(
        column(&world.json(&["show"])["sections"]["rules"], "quote"),
        ["Do not touch auth. Add no dependencies."; 2]
    );
}

#[test]
fn a_row_added_by_hand_shifts_no_stamp() {
    let world = World::new();
    let (_chat, path) = saved_in_session(&world);
    let before = world.json(&["show"])["sections"]["rules"].clone();
    world.write(
        &path,
        world
            .read(&path)
            .replace("## Rules\n", "## Rules\n- Mine\n"),
    );
    let after = &world.json(&["show"])["sections"]["rules"];
    assert_eq!(after, &json!([{"text": "Mine"}, before[0], before[1]]));
}

#[test]
fn a_thread_goes_on_from_format_1_and_leaves_it_as_it_was() {
    let world = World::new();
    let old = fs::read_to_string(fixture("format-1/handoff.md")).unwrap();
    let name = ".handoff/2026-12-25-1110-rate-limit-the-public-api-per-key-bhan.md";
    world.write(name, &old);
    let chat = Chat::new(&world, "s");
    chat.handoff(&["resume", name], "").ok();
    chat.turn("Do not touch the auth module. And log every refusal.");
    let saved = chat.save(&format!(
        "{DRAFT}## Rules\n- Leave the auth module alone | \"not touch the auth module\"\n\
         - Log refusals | \"log every refusal\""
    ));
    let rules = &saved["sections"]["rules"];
    assert_eq!(column(rules, "id")[..2], ["r8c17", "rfd8b"]);
    assert_eq!(column(rules, "proof"), ["typed", "unchecked", "typed"]);
    assert_eq!(saved["seq"], 2);
    assert_eq!(world.read(name), old);
}

#[test]
fn a_damaged_parent_stops_the_save() {
    let damages: [fn(&str) -> String; 6] = [
        |_| String::new(),
        |text| "\0".repeat(text.len()),
        |text| text[..text.find("## Rules").unwrap()].to_owned(),
        |text| text[30..].to_owned(),
        |text| text.replace("seq: 1", "seq: first"),
        |text| text.replace("handoff: 2", "handoff: 99"),
    ];
    for damage in damages {
        let world = World::new();
        let (_, path) = saved_in_session(&world);
        // On another machine, which has no copy to fall back on.
        fs::remove_dir_all(world.state("")).unwrap();
        let chat = Chat::new(&world, "two");
        chat.handoff(&["resume", &path], "").ok();
        world.write(&path, damage(&world.read(&path)));
        for command in ["draft", "save"] {
            chat.handoff(&[command], DRAFT)
                .exits(2)
                .has(&["is damaged", "--new"]);
        }
        chat.handoff(&["save", "--new"], DRAFT).ok();
    }
}

#[test]
fn a_file_in_a_tracked_folder_holds_no_home_path_and_no_remark_beside_a_quote() {
    let (world, _host) = terminal(&World::new());
    world.write(".handoff.toml", "dir = \"docs/handoffs\"");
    let home = world.home.to_str().unwrap();
    let chat = Chat::new(&world, "one");
    chat.start("startup");
    chat.turn(&format!(
        "My manager is impossible. Do not touch auth in {home}/project"
    ));
    chat.bash(
        &format!("cd {home}/project && pytest"),
        &format!("rootdir: {home}/project"),
    );
    let draft =
        format!("{DRAFT}{RULE}## Evidence\n- It passes | `pytest`\n## Notes\nSee {home}/log");
    let out = chat.handoff(&["save"], &draft).ok().text;
    out.has(&["Widened: ", "Do not touch auth in"])
        .lacks(&["manager"]);
    let shown = chat.world.json(&["show"]);
    let home_as_name = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let text = shown["text"].as_str().unwrap().to_owned();
    text.has(&[
        "See ~/log",
        "in a longer message: \"Do not touch auth in ~/project\"",
    ])
    .lacks(&[home, &home_as_name, "manager"]);
    assert_eq!(shown["meta"]["worktree"], json!(world.project));
    chat.clear("two")
        .1
        .has(&["Leave auth alone", "the user wrote"]);
}

#[test]
fn the_root_copy_opens_its_handoff_or_else_stands_alone() {
    let world = World::new();
    let (_chat, path) = saved_in_session(&world);
    assert_eq!(
        world.json(&["show", "HANDOFF.md"])["text"],
        world.read(&path)
    );
    world.run(&["lint", "HANDOFF.md"]).ok();
    let elsewhere = World::new();
    elsewhere.write("HANDOFF.md", world.read("HANDOFF.md"));
    let shown = elsewhere.json(&["show"]);
    assert_eq!(
        [&shown["objective"], &shown["first"]],
        ["Add rate limiting", "Fix test_burst"]
    );
    let rules = &shown["sections"]["rules"];
    assert_eq!(
        column(rules, "text"),
        ["Leave auth alone", "Vendor what is needed"]
    );
    assert_eq!(column(rules, "proof"), ["unchecked"; 2]);
}

#[test]
fn a_plan_advances_by_its_phases() {
    let world = World::new();
    let (chat, _) = saved_in_session(&world);
    let plan = fs::read_to_string(fixture("plan.md")).unwrap();
    chat.handoff(&["save", "--plan"], &plan).ok();
    let progress = |row: &str| format!("{DRAFT}## Progress\n- {row}");
    let mut screen = Screen::default();
    screen.add(
        "handoff save",
        &chat.handoff(&["save"], &progress("done: Phase 3")),
    );
    screen.add(
        "handoff save",
        &chat.handoff(&["save"], &progress("done: Phase 1")),
    );
    chat.save(DRAFT);
    screen.file(&world, "HANDOFF.md");
    screen.pin(&world, "plan-advances");
    let draft = chat.handoff(&["draft"], "").ok().text;
    draft.has(&[
        "- done: Phase 1: Fix the clock",
        "- open: Phase 2: Add the header",
    ]);
    chat.compact()
        .has(&[
            "Phase 2: Add the header",
            "Send Retry-After",
            "`curl -i` shows it",
            "Do not freeze time",
        ])
        .lacks(&["Use the monotonic clock"]);
    chat.save(&progress("done: Phase 2"));
    chat.compact()
        .has(&["Every phase is done", "12 of 12 tests pass"]);
}

#[test]
fn another_tools_file_is_read_whatever_its_headings() {
    for (text, objective, first) in [
        (
            "# Handoff\n\n## State (2026-03-02)\nThe importer is finished.\n\n## Next — Phase 2\n\
             Goal: add the export endpoint.\n\n1. Write the export route\n",
            "add the export endpoint.",
            Some("Write the export route"),
        ),
        (
            "# Session 12 Handover\nDate: 2026-03-02\n\nThe exporter is half built.\n\n\
             ## What's left to do\n- [x] Parse\n- [ ] Stream rows\n",
            "The exporter is half built.",
            Some("Stream rows"),
        ),
        (
            "# Next.js upgrade\n## 🚀 TODO\n* Bump React\n",
            "Next.js upgrade",
            Some("Bump React"),
        ),
        (
            "# Exporter\n**Next steps:**\n1. Add paging\n",
            "Exporter",
            Some("Add paging"),
        ),
        (
            "# Übergabe: Export\n## Nächste Schritte\n- Route schreiben\n",
            "Übergabe: Export",
            None,
        ),
    ] {
        let world = World::without_git();
        world.write("Handover.md", text);
        let shown = world.json(&["show"]);
        assert_eq!(
            [&shown["objective"], &shown["first"]],
            [&json!(objective), &json!(first)]
        );
        let resumed = world.run(&["resume"]).ok().text;
        assert_eq!(resumed.contains("continue with First"), first.is_some());
        assert_eq!(resumed.contains("read the whole file"), first.is_none());
    }
}
