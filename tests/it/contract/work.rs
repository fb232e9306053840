//! Steps, plans, goals, skills and subagents, in every host.

use serde_json::json;

use super::in_every_host;
use crate::chat::column;
use crate::world::{Text, World};

#[test]
fn every_tool_is_a_step() {
    in_every_host(World::new, |agent| {
        agent.use_skill("/skills/deploy");
        agent.edit("limit.py");
        agent.run("pytest", 1, "1 failed");
        agent.look_up("vat", "It is 19 percent.");
        agent.search_web("vat rates");
        agent.start_subagent();
        agent.edit(".env");
        agent.begin_run("./migrate.sh");
        let record = agent.record();
        let keys = ["tool", "outcome", "subject", "detail", "output"];
        let steps: Vec<String> = (0..record["steps"].as_array().unwrap().len())
            .map(|at| keys.map(|key| column(&record["steps"], key)[at]).join("|"))
            .collect();
        let path = |name: &str| agent.shell().project.join(name).display().to_string();
        let expected = [
            "skill|done|/skills/deploy/SKILL.md||",
            &format!("edit|done|{}|- old\n+ new|", path("limit.py")),
            "run|failed|pytest||1 failed",
            "mcp__docs__lookup|done|topic: vat||It is 19 percent.",
            "web|done|vat rates||",
            "subagent|started|audit||",
            &format!("edit|done|{}||", path(".env")),
            "run|no_result|./migrate.sh||",
        ];
        assert_eq!(steps, expected);
    });
}

#[test]
fn an_approved_plan_is_shown_whole_and_its_prompt_is_not_the_users() {
    in_every_host(World::new, |agent| {
        let steps = "1. Adjust a module.\n".repeat(40);
        let plan = format!("# Export\n{steps}Use semicolons.\n{steps}Ship.");
        agent.say("Plan the export.");
        agent.approve(&plan);
        let record = agent.record();
        assert_eq!(column(&record["approved_plans"], "text"), [plan]);
        assert_eq!(column(&record["said"], "text"), ["Plan the export."]);
        assert_eq!(
            json!([record["replies"], record["ending"]]),
            json!([[], "working"])
        );
        let briefing = agent.compact();
        briefing.has(&["approved the agent's plan", "Use semicolons."]);
        briefing.lacks(&["has not replied"]);
        assert!(!agent.proves("Implement the plan"));
    });
}

#[test]
fn a_goals_second_turn_is_in_progress() {
    in_every_host(World::new, |agent| {
        agent.set_goal("Get every test green");
        agent.answer("Half of them pass.");
        agent.pursue_goal("Get every test green");
        agent.run("pytest", 1, "1 failed");
        let briefing = agent.compact();
        let (_, stood) = briefing.split_once("in the middle of").expect(&briefing);
        stood
            .split("\n## ")
            .next()
            .unwrap()
            .has(&["Get every test green"]);
        briefing.lacks(&["had answered"]);
        assert!(agent.proves("Get every test green"));
    });
}

#[test]
fn a_subagent_is_listed_until_it_reports() {
    in_every_host(World::new, |agent| {
        agent.say("Have a helper check the routes.");
        agent.start_subagent();
        let briefing = agent.compact();
        let mut running = briefing
            .lines()
            .filter(|line| line.contains("not seen to end"));
        running.next().expect(&briefing).has(&["audit"]);
        assert_eq!(running.next(), None);
        agent.end_subagent("Two routes lack auth.");
        let briefing = agent.compact();
        briefing
            .has(&["Two routes lack auth."])
            .lacks(&["not seen to end"]);
    });
}

#[test]
fn a_plan_approved_with_clear_context_brings_what_was_said_before() {
    in_every_host(World::new, |agent| {
        agent.turn("Never touch auth.");
        agent.say("Plan the export.");
        let (next, told) = agent.approve_and_clear("# Export\nUse semicolons.");
        told.has(&["Never touch auth.", "The user approved the agent's plan"]);
        next.run("pytest", 0, "");
        let briefing = next.compact();
        briefing.has(&[
            "Never touch auth.",
            "approved the agent's plan",
            "Use semicolons.",
        ]);
        assert!(next.proves("Never touch auth"));
    });
}

#[test]
fn a_persons_session_outranks_a_scripts() {
    in_every_host(World::new, |agent| {
        agent.turn("Add a limiter.");
        agent.say("Migrate.");
        agent.begin_run("./migrate.sh");
        agent.crash();
        for _ in 0..4 {
            agent.run_by_script("Write a commit message.");
        }
        agent.start_another().has(&["(crashed just now)"]);
        agent.outside().run(&["continue"]).ok();
        let briefing = agent.outside().read("HANDOFF.md");
        briefing.has(&["Add a limiter."]).lacks(&["commit message"]);
    });
}

#[test]
fn a_skill_that_a_compaction_drops_is_named_with_its_file() {
    in_every_host(World::new, |agent| {
        agent.use_skill("/skills/deploy");
        agent.run("ls", 0, "");
        agent.compact().has(&["/skills/deploy/SKILL.md"]);
    });
}

#[test]
fn a_goal_is_erased_with_its_turn() {
    in_every_host(World::new, |agent| {
        agent.set_goal("Feed the zebra");
        agent.answer("It is fed.");
        agent.turn("Now the docs.");
        agent.compact().has(&["zebra"]);
        let snapshot = agent.shell().json(&["snapshot"]);
        let session = snapshot["session"].as_str().unwrap();
        agent
            .outside()
            .run(&["forget", session, "--turns", "1"])
            .ok();
        agent.compact().has(&["Now the docs."]).lacks(&["zebra"]);
        let stored = crate::world::tree(&agent.outside().home.join("state"));
        let stored: String = stored.into_values().collect();
        stored.has(&["Now the docs."]).lacks(&["zebra"]);
    });
}
