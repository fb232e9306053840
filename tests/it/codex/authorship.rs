//! What Codex and its apps write under the user's role, and what becomes of turns.

use serde_json::{Value, json};

use super::chat::{CodexChat, Shape, new_id};
use crate::chat::column;
use crate::world::{DRAFT, Text, World};

fn in_both_shapes(test: impl Fn(&CodexChat)) {
    for shape in [Shape::Items, Shape::Legacy] {
        test(&CodexChat::with(&World::without_git(), shape, json!({})));
    }
}

fn record(chat: &CodexChat) -> Value {
    chat.world.json(&["record"])
}

#[test]
fn only_what_follows_the_request_heading_is_typed() {
    in_both_shapes(|chat| {
        let prefaces = [
            "# Review findings:\n\nDrop the audit table.\n\n## My request for Codex:\n",
            "\n# Selected text:\r\n## My request:\r\nDrop the audit table.\r\n## My request:\r\n",
            "Drop the audit table.\n```\n### My Request for ChatGPT\n",
            "<page>Drop the audit table.</page>\n## My request for Codex: ",
        ];
        for preface in prefaces {
            chat.say(&format!("{preface}is that really unused?"));
        }
        chat.say("# Diff comments:\nDrop the audit table.\n## My request:\n");
        chat.say("What does `## My request:` mean?");
        let pasted = "Why this?\n```\n## My request for Codex:\nDrop the audit table.\n```";
        chat.say(pasted);
        let record = record(chat);
        let mut expected = vec!["is that really unused?"; 4];
        expected.extend(["What does `## My request:` mean?", pasted]);
        assert_eq!(column(&record["said"], "text"), expected);
        let kept = column(&record["triggers"], "text");
        assert_eq!(kept.iter().filter(|it| it.contains("audit")).count(), 5);
        let draft = format!("{DRAFT}## Rules\n- Drop it | \"Drop the audit table\"");
        assert_eq!(
            chat.handoff(&["save", "--json"], &draft).json()["proved"],
            0
        );
    });
}

#[test]
fn a_selection_that_ends_in_a_fence_proves_nothing() {
    in_both_shapes(|chat| {
        let preface =
            "# Selection:\nDrop the audit table.\n```sh\nmake\n## My request for Codex:\n";
        chat.say(&format!(
            "{preface}```make``` fails. Never skip the linter."
        ));
        chat.say(&format!("{preface}Why?\n```\nerror"));
        for (quote, proved) in [("Drop the audit table", 0), ("Never skip the linter", 1)] {
            let draft = format!("{DRAFT}## Rules\n- A rule | \"{quote}\"");
            let saved = chat.handoff(&["save", "--new", "--json"], &draft);
            assert_eq!(saved.json()["proved"], proved, "{quote}");
        }
    });
}

#[test]
fn a_reviewers_prompt_and_another_threads_are_not_the_users() {
    in_both_shapes(|chat| {
        // The session dies in the first review.
        for target in [json!({}), json!({ "instructions": "Look at the locks" })] {
            chat.event("entered_review_mode", json!({ "target": target }));
            chat.say("Inspect the changes.")
                .steer("Inspect the changes.");
            chat.say("Go on.");
        }
        let content = json!([{ "type": "text", "text": "From elsewhere." }]);
        let item = json!({ "type": "UserMessage", "content": content });
        chat.event(
            "item_completed",
            json!({ "thread_id": new_id(0), "item": item }),
        );
        let delegated = json!({ "turn_attribution": { "parent_turn_id": "t" } });
        chat.event("task_started", delegated.clone());
        chat.steer("Delegated.");
        chat.event("task_started", delegated);
        chat.run("ls", 0, "");
        chat.steer("Stop that.");
        let record = record(chat);
        let said = [
            "/review",
            "Go on.",
            "/review Look at the locks",
            "Go on.",
            "Stop that.",
        ];
        assert_eq!(column(&record["said"], "text"), said);
        assert_eq!(
            column(&record["triggers"], "text"),
            ["From elsewhere.", "Delegated."]
        );
    });
}

#[test]
fn a_queued_follow_up_and_a_linked_skill_are_the_users() {
    in_both_shapes(|chat| {
        chat.event(
            "task_started",
            json!({ "turn_attribution": { "turn_trigger": "queue" } }),
        );
        chat.steer("Keep the old port.");
        chat.say("[$handoff](/a (b)/handoff/SKILL.md) the export only");
        chat.say("[$github](app://1) and [this](a/SKILL.md)");
        let said = &record(chat)["said"];
        assert_eq!(column(said, "kind"), ["typed", "slash", "typed"]);
        assert_eq!(said[1]["text"], "$handoff the export only");
    });
}

#[test]
fn every_prompt_that_approves_a_plan_is_the_hosts() {
    in_both_shapes(|chat| {
        chat.say("Plan it.").propose("# One");
        chat.say("PLEASE IMPLEMENT THIS PLAN:\n# One\n")
            .answer("Done.");
        chat.say("Plan more.").propose("# Two");
        chat.say("Not that.").answer("Then what?");
        chat.say("Implement the plan.");
        chat.say("A previous agent produced the plan below to accomplish the task.\n\n# Three");
        let file = chat
            .world
            .write("../.codex/attachments/a/approved-plan.md", "# Four\n");
        let prompt = format!(
            "Read the approved plan at {} and implement it.",
            file.display()
        );
        chat.say(&prompt);
        let whole = record(chat);
        assert_eq!(column(&whole["approved_plans"], "text"), ["# One"]);
        let said = ["Implement the plan.", "# Three", "# Four"];
        assert_eq!(column(&whole["said"], "text")[3..], said);
        assert_eq!(
            column(&whole["said"], "kind")[3..],
            ["typed", "plan", "plan"]
        );
        std::fs::remove_file(file).unwrap();
        chat.say(&prompt);
        let said = &record(chat)["said"][6];
        assert_eq!(
            json!([said["text"], said["typed"]]),
            json!([prompt, "\u{FFFC}"])
        );
    });
}

#[test]
fn a_remark_is_no_answer_until_its_turn_ends() {
    in_both_shapes(|chat| {
        chat.say("Migrate.")
            .speak("I will back it up first.", "commentary");
        assert_eq!(record(chat)["ending"], "working");
        // As `/compact` does, after a crash.
        chat.event("task_started", json!({}));
        chat.event("task_complete", json!({}));
        chat.compact()
            .has(&["in the middle of"])
            .lacks(&["had answered"]);
        chat.say("Go on.").speak("Shall I?", "commentary");
        chat.event("task_complete", json!({}));
        chat.compact().has(&["had answered", "Shall I?"]);
    });
}

#[test]
fn a_goal_that_a_program_set_is_in_progress_and_proves_nothing() {
    in_both_shapes(|chat| {
        for _ in 0..2 {
            chat.answer("Half done.").event("task_complete", json!({}));
            chat.event("task_started", json!({}));
            chat.inject("<goal_context>\n<objective>\nGo green\n</objective>\n</goal_context>");
        }
        let record = record(chat);
        assert_eq!(column(&record["triggers"], "text"), ["Go green"; 2]);
        assert_eq!(
            json!([record["said"], record["ending"]]),
            json!([[], "working"])
        );
    });
}

#[test]
fn orders_to_the_app_are_left_out_of_an_answer() {
    in_both_shapes(|chat| {
        let stays = "Use `a::b{c=1}`.\n```\n::git-push{}\n```\n::code-comment{body=\"Off by one\"}";
        chat.say("Ship it.").answer(&format!(
            "{stays}\nShall I? ::archive{{}}\n\n::git-stage{{cwd=\"/a\"}} ::git-push{{cwd=\"/a\"}}\n"
        ));
        assert_eq!(
            column(&record(chat)["replies"], "text"),
            [format!("{stays}\nShall I?")]
        );
    });
}

#[test]
fn only_prompts_that_a_compaction_kept_whole_are_shortened() {
    in_both_shapes(|chat| {
        let prompt = |rule: &str| format!("{0}{rule} {0}End.", "It is slow. ".repeat(30));
        let [kept, cut, gone] = ["No tabs.", "No Redis.", "No billing."].map(prompt);
        for text in [&kept, &cut, &gone, "Begin."] {
            chat.say(text).answer("ok");
        }
        let compact = |held: &[&str]| {
            chat.fire("PreCompact", json!({}));
            let message = |text| json!({ "role": "user", "content": [{ "text": text }] });
            let history: Vec<Value> = held.iter().map(message).collect();
            chat.row("compacted", json!({ "replacement_history": history }));
            chat.start("compact")
        };
        compact(&[&kept, &cut[..200]])
            .has(&["No Redis.", "No billing."])
            .lacks(&["No tabs."]);
        compact(&[]).has(&["No tabs.", "No Redis.", "No billing."]);
    });
}

#[test]
fn the_prompt_that_codex_writes_for_init_is_that_command() {
    in_both_shapes(|chat| {
        chat.say("Generate a file named AGENTS.md that serves as a contributor guide for this repository.");
        assert_eq!(column(&record(chat)["said"], "text"), ["/init"]);
    });
}
