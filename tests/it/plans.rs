//! Plans and trackers.

use crate::chat::{Chat, terminal};
use crate::world::{DRAFT, Text, World, fixture};

fn plan() -> String {
    std::fs::read_to_string(fixture("plan.md")).unwrap()
}

#[test]
fn the_next_context_starts_at_phase_1() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "s");
    chat.turn("Plan it.");
    chat.handoff(&["save", "--plan"], &plan())
        .exits(2)
        .has(&["run `handoff save` first"]);
    let saved = chat.save(DRAFT);
    chat.handoff(&["save", "--plan"], &plan())
        .ok()
        .text
        .has(&["2 phases", "Plan, to start at phase 1: .handoff/plans/"]);
    chat.handoff(&["save", "--plan"], &plan())
        .exits(2)
        .has(&["already has a plan"]);
    assert_eq!(world.read(saved["path"].as_str().unwrap()), saved["text"]);
    let (next, briefing) = chat.clear("t");
    briefing
        .has(&[
            "Start with Phase 1: Fix the clock",
            "Rollback: revert",
            "Anti-goal: Do not freeze time",
        ])
        .lacks(&["Phase 2"]);
    next.turn("go");
    next.save(DRAFT);
    world
        .run(&["resume"])
        .ok()
        .text
        .has(&["follows the plan in"])
        .lacks(&["Start with"]);
}

#[test]
fn a_plan_is_linted() {
    let world = World::new();
    world.save(&[], &format!("{DRAFT}## Dead ends\n- a | b"));
    world
        .pipe(&["lint", "--plan"], plan().replace("## ", "##\u{A0}"))
        .ok();
    let broken = plan()
        .replace("- Rollback: revert\n", "")
        .replace("Phase 1\n", "Phase 3\n")
        .replace("## Anti-goals", "## Other")
        .replace("12 of 12 tests pass | 11 now", "it works");
    world.pipe(&["save", "--plan"], broken).exits(1).has(&[
        "phase 1 lacks its rollback",
        "depends on phase 3",
        "no anti-goals",
        "has no number",
    ]);
    world
        .pipe(&["lint", "--plan"], world.run(&["draft", "--plan"]).text)
        .exits(1)
        .has(&["lacks its steps"]);
}

#[test]
#[cfg(unix)]
fn beads_give_tasks_a_thread_name_and_a_task_per_phase() {
    let world = World::new();
    world.program(
        "bd",
        r#"echo "$*" >> "$HOME/calls"
        case "$*" in
          *in_progress*) echo '[{"id":"app-7","title":"Limit the API"}]' ;;
          *open*) echo '[{"id":"app-9","title":"Urgent"}]' ;;
          create*) echo "{\"id\":\"new-$(grep -c ^create "$HOME/calls")\"}" ;;
        esac"#,
    );
    world.run(&["wake"]).ok().text.lacks(&["app-7"]);
    world.write(".beads/config.yaml", "");
    world
        .run(&["wake"])
        .ok()
        .text
        .has(&["app-7 (in progress) Limit the API", "app-9 (open)"]);
    Chat::new(&world, "s")
        .say("go")
        .compact()
        .has(&["## Tracker tasks", "app-7"]);
    assert_eq!(
        world.json(&["show", &world.save(&[], DRAFT)])["thread"],
        "app-7"
    );
    world
        .pipe(&["save", "--plan"], plan())
        .ok()
        .text
        .has(&["new-2: Phase 2: Add the header"]);
    world.read("../calls").has(&[
        "create --title=Phase 1: Fix the clock",
        "dep add new-2 new-1",
    ]);
}

#[test]
#[cfg(unix)]
fn any_tracker_is_a_command_and_its_failure_costs_one_section() {
    let world = World::new();
    world.save(&[], DRAFT);
    world.write(
        "../config/config.toml",
        "tracker = ['echo', 'T-1 use DB_PASSWORD=hunter22']",
    );
    world
        .run(&["wake"])
        .ok()
        .text
        .has(&["T-1 use DB_PASSWORD=[REDACTED]"]);
    world
        .with("HANDOFF_TRACKER", "exit 3")
        .run(&["wake"])
        .ok()
        .text
        .has(&["not available", "Fix test_burst"]);
}
