//! Carried rows over the life of a thread: listed, retired, dropped, pinned, merged and crowded.

use serde_json::{Value, json};

use crate::chat::{Chat, column, terminal};
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World};

const SAID: &str = "Never push to main. Do not touch the vendored parser.";
const ROWS: &str = "## Rules\n- Keep off main | \"Never push to main\"\n\
    - Leave the parser alone | \"Do not touch the vendored parser\"\n\
    ## Findings\n- The clock drifts\n";

/// A session that has saved two rules and a finding, and the id of the first rule.
fn with_rules(world: &World) -> (Chat, String) {
    let chat = Chat::new(world, "one");
    chat.start("startup");
    chat.turn(SAID);
    let saved = chat.save(&format!("{DRAFT}{ROWS}"));
    let id = column(&saved["sections"]["rules"], "id")[0].to_owned();
    (chat, id)
}

fn rules(handoff: &Value) -> Vec<&str> {
    column(&handoff["sections"]["rules"], "text")
}

#[test]
fn a_person_lists_pins_and_drops_a_rule() {
    let world = World::new();
    let mut screen = Screen::default();
    screen.run(&world, "rules");
    let (_chat, id) = with_rules(&world);
    world.write("CLAUDE.md", "# Ours\n");
    screen.run(&world, &format!("rules pin {id}"));
    screen.file(&world, "CLAUDE.md");
    screen.both(&world, "rules");
    screen.run(&world, &format!("rules drop {id}"));
    screen.run(&world, "rules");
    screen.file(&world, "HANDOFF.md");
    screen.run(&world, &format!("rules drop {id}"));
    screen.run(&world, "rules --thread nothing");
    screen.pin(&world, "rules-list-pin-drop");
    assert_eq!(world.read("CLAUDE.md"), "# Ours\n");
}

#[test]
fn a_dropped_row_is_gone_until_the_user_says_it_again() {
    let world = World::new();
    let (chat, id) = with_rules(&world);
    let before = world.json(&["show"])["text"].clone();
    world.run(&["rules", "drop", &id]).ok();
    assert_eq!(world.json(&["show"])["text"], before);
    let resumed = chat.handoff(&["resume"], "").ok().text;
    for briefing in [chat.compact(), resumed] {
        briefing.has(&[
            "Leave the parser alone",
            "withdrawn since, though still in this quote: \"Keep off main\"",
        ]);
        briefing.lacks(&["- Keep off main"]);
    }
    // The model still has the rule and its words in its context.
    let again = format!("{DRAFT}{ROWS}");
    chat.handoff(&["save"], &again)
        .ok()
        .text
        .has(&["\"Keep off main\" was left out"]);
    assert_eq!(rules(&chat.save(&again)), ["Leave the parser alone"]);
    chat.say("Never push to main.");
    assert_eq!(
        rules(&chat.save(&again)),
        ["Leave the parser alone", "Keep off main"]
    );
}

#[test]
fn a_row_that_several_threads_carry_is_dropped_from_the_one_named() {
    let world = World::new();
    let draft = format!("{DRAFT}## Findings\n- The clock drifts");
    for thread in ["api", "web"] {
        world.save(&["--thread", thread], &draft);
    }
    let listed = world.json(&["rules"]);
    let id = listed["threads"][0]["rows"][0]["id"].as_str().unwrap();
    world
        .run(&["rules", "drop", id])
        .exits(1)
        .has(&["--thread api", "--thread web"]);
    world.run(&["rules", "drop", id, "--thread", "api"]).ok();
    assert_eq!(
        column(&world.json(&["rules"])["threads"], "thread"),
        ["web"]
    );
}

#[test]
fn a_pin_goes_where_the_project_keeps_its_instructions() {
    let world = World::new();
    let (_chat, id) = with_rules(&world);
    world.run(&["rules", "pin", &id]).ok();
    let pinned = world.read("CLAUDE.md");
    pinned
        .has(&["- Keep off main", "\"Never push to main.\""])
        .lacks(&["parser"]);
    for (bytes, cause) in [
        (&b"\xFF\xFE#\0"[..], "is not UTF-8"),
        (
            b"<!-- handoff:rules:begin -->\n",
            "its block of rules needs",
        ),
    ] {
        let path = world.write("CLAUDE.md", bytes);
        world.run(&["rules", "pin", &id]).exits(2).has(&[cause]);
        assert_eq!(std::fs::read(path).unwrap(), bytes);
    }
}

#[test]
fn dropping_the_last_pin_leaves_no_empty_file() {
    let world = World::new();
    let (_chat, id) = with_rules(&world);
    world.run(&["rules", "pin", &id]).ok();
    assert!(world.has("CLAUDE.md"));
    world.run(&["rules", "drop", &id]).ok();
    assert!(!world.has("CLAUDE.md"));
}

#[test]
fn a_retired_rule_is_shown_to_the_next_context_and_to_no_later_one() {
    let (world, _host) = terminal(&World::new());
    let (chat, id) = with_rules(&world);
    chat.turn("Main is open again.");
    chat.save(&format!(
        "{DRAFT}## Retired\n- {id} | \"Main is open again\""
    ));
    chat.save(DRAFT);
    let retired = "retired from Rules: Keep off main\n  the user wrote on";
    let (next, briefing) = chat.clear("two");
    briefing.has(&[retired, "\"Main is open again.\""]);
    next.turn("Go on.");
    next.save(DRAFT);
    next.clear("three")
        .1
        .has(&["Leave the parser alone"])
        .lacks(&[retired]);
}

#[test]
fn an_omitted_topic_reaches_no_later_context() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "one");
    chat.start("startup");
    chat.turn("Never push to main. My zebra is ill.");
    let rows =
        "## Rules\n- Keep off main | \"Never push to main\"\n## Findings\n- A zebra needs hay";
    let first = chat.save(&format!("# Chores\n## First\n- Find the zebra\n{rows}"));
    let finding = column(&first["sections"]["findings"], "id")[0];
    chat.say("Always ask the vet about it.")
        .bash("cat zebra.txt", "zebra: 300 kg");
    chat.answer("Shall I call about the zebra?")
        .say("No, use tabs.");
    chat.answer("ok");
    let draft = format!(
        "{DRAFT}## Rules\n- Tabs | \"use tabs\"\n- Vet | \"Always ask the vet\"\n\
         ## Retired\n- {finding} | left out"
    );
    chat.handoff(&["save", "--omit", "1-2"], &draft).ok();
    chat.hook("Stop", json!({}));
    let saved = world.json(&["show"]);
    assert_eq!(rules(&saved), ["Keep off main", "Tabs"]);
    let subagent = world.pipe(
        &["hook"],
        chat.event("SubagentStart", json!({ "agent_id": "a" })),
    );
    let copy = world.read("HANDOFF.md");
    let compacted = chat.compact();
    let (next, cleared) = chat.clear("two");
    for text in [
        saved["text"].to_string(),
        subagent.ok().text,
        compacted,
        cleared,
        next.handoff(&["resume"], "").ok().text,
        next.handoff(&["draft", "--all"], "").ok().text,
        next.compact(),
        copy,
    ] {
        text.has(&["Never push to main."]).lacks(&["zebra"]);
    }
}

#[test]
fn a_model_retires_a_rule_only_on_the_users_later_words() {
    let world = World::new();
    let (chat, id) = with_rules(&world);
    for said in ["Feel free to push.", SAID, "Could we push to main?"] {
        chat.turn(said);
    }
    for (why, cause) in [
        ("no longer needed", "Retired quotes no words"),
        ("\"push wherever you like\"", "not in the user's own words"),
        ("\"vendored parser\"", "no later than the row's own"),
        ("\"Feel free to push\"", "no later than the row's own"),
        ("\"Could we push to main\"", "a question"),
    ] {
        let draft = format!("{DRAFT}## Retired\n- {id} | {why}");
        chat.handoff(&["save"], &draft)
            .ok()
            .text
            .has(&["stays in Rules", cause]);
    }
    assert_eq!(rules(&chat.world.json(&["show"])).len(), 2);

    chat.turn("You may push to main from now on.");
    world.run(&["rules", "pin", &id]).ok();
    let mut screen = Screen::default();
    let draft = format!("{DRAFT}## Retired\n- {id} | lifted | \"you may push to main\"");
    screen.add("handoff save", &chat.handoff(&["save"], &draft));
    screen.run(&chat.world, "show");
    screen.pin(&world, "rules-retired");
}

/// Saves one row on the user's words, and returns its id.
fn saved_row(chat: &Chat, section: &str, text: &str, said: &str) -> String {
    chat.turn(said);
    let saved = chat.save(&format!("{DRAFT}## {section}\n- {text} | \"{said}\""));
    column(&saved["sections"][section.to_lowercase()], "id")[0].to_owned()
}

#[test]
fn the_words_that_retire_a_row_can_set_the_rule_that_replaces_it() {
    for (section, old, new, said) in [
        ("Decided", "Use pnpm", "Use pnpm", "Always use pnpm."),
        ("Rules", "Lint with -v", "Lint with -V", "No, with -V."),
        ("Rules", "Lint with -v", "Lint with -V", "Lint with -V"),
    ] {
        let chat = Chat::new(&World::new(), "s");
        let id = saved_row(&chat, section, old, old);
        chat.turn(said);
        let saved = chat.save(&format!(
            "{DRAFT}## Rules\n- {new} | \"{said}\"\n## Retired\n- {id} | \"{said}\""
        ));
        assert_eq!(rules(&saved), [new]);
        assert_ne!(saved["sections"]["rules"][0]["id"], id);
        assert_eq!(saved["sections"]["retired"].is_null(), old == new);
        saved["text"].to_string().lacks(&["ithdrawn since"]);
    }
}

#[test]
fn a_message_can_repeat_the_rule_that_it_withdraws() {
    let (chat, id) = with_rules(&World::new());
    chat.turn("Never push to main. That was my rule, and it is over.");
    let retiring = |words: &str| format!("{DRAFT}## Retired\n- {id} | \"{words}\"");
    assert_eq!(rules(&chat.save(&retiring("Never push"))).len(), 2);
    for draft in [retiring("it is over"), format!("{DRAFT}{ROWS}")] {
        assert_eq!(rules(&chat.save(&draft)), ["Leave the parser alone"]);
    }
}

#[test]
fn a_briefing_claims_no_more_of_a_sentence_than_was_withdrawn() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "one");
    chat.start("startup");
    let id = saved_row(&chat, "Rules", "No auth", "Move to v2, and leave auth.");
    chat.turn("Auth is open.");
    chat.save(&format!("{DRAFT}## Retired\n- {id} | \"Auth is open\""));
    let (next, briefing) = chat.clear("two");
    briefing.has(&["leave auth.\n  withdrawn since: \"No auth\""]);
    next.turn("Go on.");
    next.save(DRAFT);
    next.compact()
        .has(&["withdrawn since: \"a rule from: Move to v2, and leave auth.\""]);
}

#[test]
fn a_rule_that_is_said_again_is_nowhere_shown_as_withdrawn() {
    let (world, _host) = terminal(&World::new());
    let (chat, id) = with_rules(&world);
    chat.turn("Main is open.");
    chat.save(&format!("{DRAFT}## Retired\n- {id} | \"Main is open\""));
    saved_row(&chat, "Rules", "Keep off main", "That broke it. Keep off.");
    let (_next, briefing) = chat.clear("two");
    briefing
        .has(&[&format!("- Keep off main [{id}]")])
        .lacks(&["withdrawn since", "### Retired"]);
}

#[test]
fn the_user_is_told_that_it_was_a_plan_that_retired_a_rule() {
    let (chat, id) = with_rules(&World::new());
    let plan = json!({ "plan": "# Plan\n1. Release from main." });
    chat.say("Plan the release.")
        .tool("ExitPlanMode", plan, "User has approved your plan.", false);
    let draft = format!("{DRAFT}## Retired\n- {id} | \"Release from main\"");
    let saved = chat.handoff(&["save"], &draft).ok().text;
    saved.has(&["on the approved plan's words"]);
    let stopped = chat.world.pipe(&["hook"], chat.event("Stop", json!({})));
    stopped
        .ok()
        .text
        .has(&["no longer holds, as you approved a plan that says"]);
}

#[test]
fn a_save_that_omits_turns_quotes_nothing_that_they_may_have_taken_back() {
    let (chat, _) = with_rules(&World::new());
    chat.turn("For the zebra deal, push where you like.");
    chat.bash("pytest", "3 passed").answer("ok");
    chat.say("Go on.").answer("Shall I use tabs?").say("yes");
    let draft = format!(
        "{DRAFT}## Rules\n- Parser | \"vendored parser\"\n## Decided\n- Tabs | \"yes\"\n\
         ## Evidence\n- Tests pass | `pytest`"
    );
    let saved = chat.handoff(&["save", "--new", "--omit", "2"], &draft);
    saved.ok().text.has(&["or its turn was left out"]);
    chat.world.json(&["show"])["text"]
        .to_string()
        .has(&["Do not touch the", "Shall I use tabs?", "turn was left out"])
        .lacks(&["Never push"]);
}

#[test]
fn only_equal_rows_are_merged_and_the_save_says_so() {
    let world = World::new();
    let (chat, _) = with_rules(&world);
    let draft = format!(
        "{DRAFT}## Rules\n- Leave  the parser alone.\n- Leave parser alone | \"vendored parser\"\n\
         ## Findings\n- -v fails\n- -V fails\n- -v fails"
    );
    chat.handoff(&["save"], &draft).ok().text.has(&[
        "1 quote found",
        "\"Leave the parser alone.\" is in Rules already",
        "\"-v fails\" is in Findings already",
    ]);
    let saved = world.json(&["show"]);
    assert_eq!(
        rules(&saved),
        [
            "Keep off main",
            "Leave the parser alone",
            "Leave parser alone"
        ]
    );
    assert_eq!(
        column(&saved["sections"]["findings"], "text"),
        ["The clock drifts", "-v fails", "-V fails"]
    );
}

#[test]
fn a_long_thread_is_warned_of_in_time_and_keeps_its_draft_short() {
    let world = World::new();
    let (chat, _) = with_rules(&world);
    let mut first_warning = None;
    for save in 1..=12 {
        let rows: String = (1..=7)
            .map(|row| {
                format!("- Attempt {save}.{row}, with a smaller pool | timed out as before\n")
            })
            .collect();
        let out = chat
            .handoff(&["save"], &format!("{DRAFT}## Dead ends\n{rows}"))
            .ok()
            .text;
        if first_warning.is_none() && out.contains("crowd the briefing") {
            first_warning = Some(save);
            out.has(&["Findings: The clock drifts", "Dead ends: Attempt 1.1,"]);
            // Nothing has had to give way yet.
            chat.compact()
                .has(&["Attempt 1.1,", &format!("Attempt {save}.7,")]);
        }
    }
    assert_eq!(first_warning, Some(6));
    let draft = chat.handoff(&["draft"], "").ok().text;
    draft
        .has(&["Attempt 12.7,", "76 older rows", "crowd the briefing"])
        .lacks(&["Attempt 5.1,"]);
    assert!(draft.len() < 5000, "{draft}");
    chat.handoff(&["draft", "--all"], "")
        .ok()
        .text
        .has(&["Attempt 5.1,"]);
}

#[test]
fn nothing_after_a_quote_or_under_since_parent_vanishes() {
    let chat = Chat::new(&World::new(), "s");
    chat.say("Use tabs. For the linter use -v always. For pytest use -V always.");
    let rows = "## Rules\n- Tabs | \"Use tabs.\"\n  - except in YAML\n  - Linter | \"use -v always\"\n\
        ## Since parent\n- moved to redis";
    let saved = chat.handoff(&["save"], &format!("{DRAFT}{rows}")).ok().text;
    saved
        .has(&[
            "2 quotes found",
            "Tabs; except in YAML",
            "For the linter use -v always.",
            "\"moved to redis\" was left out",
        ])
        .lacks(&["pytest"]);
}
