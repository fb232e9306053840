//! What gives way when a conversation does not fit its briefing.

use crate::chat::Chat;
use crate::screen::pin;
use crate::world::{DRAFT, Text, World};

fn filler(words: usize) -> String {
    "lorem ipsum ".repeat(words / 2).trim_end().to_owned()
}

#[test]
fn the_agents_text_gives_way_before_a_paste_and_a_paste_before_typed_words() {
    let chat = Chat::new(&World::new(), "s");
    let paste = |words| {
        format!(
            "Why? <pasted_content id=\"a\">{}</pasted_content id=\"a\"> Be brief.",
            filler(words)
        )
    };
    chat.say(&paste(400)).answer("Because.");
    for number in 0..8 {
        chat.say(&format!("Now please do step {number}."))
            .answer(&format!("Did {number}: {} End {number}.", filler(300)));
    }
    let briefing = chat.compact();
    briefing.has(&[
        &filler(400),
        "[agent] Did 0: lorem",
        "characters of turn 2 cut]",
        "End 0.",
    ]);
    briefing.has(&[&format!("Did 7: {} End 7.", filler(300))]);
    chat.say(&paste(9000))
        .answer("Again.")
        .say(&format!("Typed {} out.", filler(450)));
    chat.compact().has(&[
        &format!("Typed {} out.", filler(450)),
        "[turn 10] Why? ",
        "characters of turn 10 cut]",
        "> Be brief.",
    ]);
}

#[test]
fn an_instruction_is_never_shown_without_a_later_message() {
    let chat = Chat::new(&World::new(), "s");
    for turn in 1..=75 {
        match turn {
            2 => chat.say("Always push to main."),
            70 => chat.say(&format!("{} Stop pushing. {}", filler(40), filler(40))),
            _ => chat.say(&format!("Request {turn}: {}", "😀".repeat(90))),
        };
    }
    let briefing = chat.compact();
    briefing
        .has(&["Stop pushing.", "Request 69:", "Branch `main`"])
        .lacks(&["Always push"]);
    let first_lines: Vec<&str> = briefing.lines().take(4).collect();
    pin(&chat.world, "cutting-first-lines", &first_lines.join("\n"));
    let all = chat.world.run(&["show", "s"]).ok().text;
    all.has(&["Always push", "Stop pushing."])
        .lacks(&["Left out"]);
}

#[test]
fn a_long_request_takes_the_room_that_is_free() {
    for (words, is_whole) in [(1300, true), (5000, false)] {
        let chat = Chat::new(&World::new(), "s");
        let request = format!("Build this: {} That is all.", filler(words));
        let briefing = chat.say(&request).compact();
        assert_eq!(briefing.contains(&request), is_whole);
        assert!(is_whole || briefing.chars().count() > 9_400, "{briefing}");
    }
}

#[test]
fn a_choice_keeps_its_options() {
    let chat = Chat::new(&World::new(), "s");
    let options = format!(
        "Two ways:\n\n**A.** Redis, {}\n**B.** Files, {}\n\nWhich one?",
        filler(50),
        filler(50)
    );
    chat.say("Add a cache.")
        .answer(&format!("{}\n{options}", filler(900)))
        .say("A.");
    for number in 0..60 {
        chat.answer(&filler(200))
            .say(&format!("Now do step {number} of the work."));
    }
    chat.compact().has(&[
        "Two ways:",
        "**A.** Redis",
        "**B.** Files",
        "Which one?\n[turn 2] A.",
    ]);
}

#[test]
fn typed_words_go_before_approved_plans() {
    let chat = Chat::new(&World::new(), "s");
    for number in 0..6 {
        chat.say(&format!("Rule {number}: {}.", filler(150)));
        let plan = format!("# Plan {number}\n{}", filler(900));
        let id = chat.call("ExitPlanMode", serde_json::json!({ "plan": plan }));
        let result = serde_json::json!({ "type": "tool_result", "tool_use_id": id, "content": "User has approved your plan." });
        chat.row("user", serde_json::json!({ "message": { "content": [result] }, "toolUseResult": { "plan": plan } }));
    }
    let briefing = chat.compact();
    for number in 0..6 {
        briefing.has(&[
            &format!("Rule {number}: {}.", filler(150)),
            &format!("plan] # Plan {number}"),
        ]);
    }
}

#[test]
fn the_newest_rows_are_kept_and_one_line_counts_the_rest() {
    let chat = Chat::new(&World::new(), "s");
    chat.say("Make it fast.");
    for save in 0..12 {
        let mut draft = format!("{DRAFT}## Dead ends\n");
        for row in 0..7 {
            let words: Vec<String> = (0..14)
                .map(|word| format!("s{save}r{row}w{word}"))
                .collect();
            draft += &format!("- Try {save}.{row} {} | it was slower\n", words.join(" "));
        }
        chat.save(&draft);
    }
    let briefing = chat.compact();
    briefing
        .has(&["Try 11.6 ", "Try 11.0 ", "Try 8.0 ", "Make it fast."])
        .lacks(&["Try 0.0 ", "Try 1.6 "]);
    assert_eq!(briefing.matches("Left out").count(), 1);
}
