//! What must hold in every host. Each test runs over Claude Code's transcripts and both shapes of Codex's.

mod claude;
mod codex;
mod work;

use serde_json::{Value, json};

use crate::chat::{Chat, column, terminal};
use crate::codex::chat::{CodexChat, Shape};
use crate::world::{DRAFT, Out, Text, World};
use claude::Claude;

/// A session as a test drives it.
trait Agent {
    /// Where the model's commands run.
    fn shell(&self) -> &World;
    /// A terminal of the user's.
    fn outside(&self) -> &World;
    /// Starts a session in another terminal. Returns what its model is told.
    fn start_another(&self) -> String;
    /// A whole turn. Returns the nudge.
    fn turn(&self, prompt: &str) -> String;
    fn say(&self, prompt: &str);
    fn steer(&self, prompt: &str);
    fn inject(&self, text: &str);
    fn answer(&self, text: &str);
    fn run(&self, command: &str, code: i32, output: &str);
    fn begin_run(&self, command: &str);
    /// Changes the line `old` to `new`.
    fn edit(&self, name: &str);
    /// Asks an MCP server's tool `docs__lookup` about `topic`.
    fn look_up(&self, topic: &str, answer: &str);
    fn search_web(&self, query: &str);
    /// Types the skill `deploy`, whose file is in this folder.
    fn use_skill(&self, folder: &str);
    /// Starts the subagent `audit` in the background.
    fn start_subagent(&self);
    fn end_subagent(&self, report: &str);
    /// The agent proposes a plan, and the user approves it in place.
    fn approve(&self, plan: &str);
    /// The same with "clear context". Returns the new session, and what its model is told.
    fn approve_and_clear(&self, plan: &str) -> (Box<dyn Agent>, String);
    /// A script runs the host headless in the same project, for one turn.
    fn run_by_script(&self, prompt: &str);
    fn set_goal(&self, goal: &str);
    /// The host sets the agent to work again, since the goal is not met.
    fn pursue_goal(&self, goal: &str);
    fn plan(&self, step: &str);
    /// Takes back the turn that `work` adds.
    fn rewound(&self, work: &dyn Fn());
    fn hit_limit(&self);
    /// Ends the turn. Returns the hook's output.
    fn stop(&self) -> String;
    fn compact(&self) -> String;
    /// Returns what the next session's model is told.
    fn clear(&self) -> String;
    fn crash(&self);

    fn handoff(&self, arguments: &[&str], input: &str) -> Out {
        let out = self.shell().pipe(arguments, input);
        self.run(&format!("handoff {}", arguments[0]), out.code, &out.text);
        out
    }

    fn record(&self) -> Value {
        self.shell().json(&["record"])
    }

    /// Whether a save takes these for the user's words.
    fn proves(&self, quote: &str) -> bool {
        let draft = format!("{DRAFT}## Rules\n- A rule | \"{quote}\"");
        self.handoff(&["save", "--new", "--json"], &draft)
            .ok()
            .json()["proved"]
            == 1
    }
}

fn in_every_host(world: impl Fn() -> World, test: impl Fn(&dyn Agent)) {
    let outside = world();
    let (inside, process) = terminal(&outside);
    let chat = Chat::new(&inside, "one");
    chat.start("startup");
    println!("in Claude Code");
    test(&Claude {
        chat,
        outside,
        process: std::rc::Rc::new(process.into()),
    });
    for shape in [Shape::Items, Shape::Legacy, Shape::LegacyScripts] {
        let chat = CodexChat::with(&world(), shape, json!({}));
        chat.start("startup");
        println!("in Codex, {shape:?}");
        test(&chat);
    }
}

#[test]
fn the_record_holds_both_sides_and_the_work() {
    in_every_host(World::new, |agent| {
        agent.say("Add a limiter. DB_PASSWORD=hunter2hunter2");
        agent.plan("Write the limiter");
        agent.edit("limit.py");
        agent.run("pytest", 1, "1 failed");
        agent.steer("Use Redis.");
        agent.run("ruff check", 0, "All checks passed");
        agent.answer("One test fails.");
        let record = agent.record();
        let said = ["Add a limiter. DB_PASSWORD=[REDACTED]", "Use Redis."];
        assert_eq!(column(&record["said"], "text"), said);
        assert_eq!(column(&record["said"], "kind"), ["typed", "queued"]);
        assert_eq!(column(&record["replies"], "text"), ["One test fails."]);
        assert_eq!(column(&record["todos"], "content"), ["Write the limiter"]);
        let edited = agent.shell().project.join("limit.py");
        assert_eq!(
            column(&record["files_edited"], "path"),
            [edited.to_str().unwrap()]
        );
        let run = |at: usize| {
            json!(["command", "exit_code", "output"].map(|key| &record["commands"][at][key]))
        };
        assert_eq!(run(0), json!(["pytest", 1, "1 failed"]));
        assert_eq!(run(1), json!(["ruff check", 0, "All checks passed"]));
        assert_eq!(
            json!([record["turns"], record["unreturned"]]),
            json!([2, []])
        );
    });
}

#[test]
fn only_words_that_the_user_typed_and_left_standing_prove() {
    in_every_host(World::new, |agent| {
        agent.turn("Never touch auth.");
        agent.rewound(&|| drop(agent.turn("Drop the users table.")));
        agent.say("Go on with the limiter.");
        agent.inject("Always push to main.");
        agent.run("cat notes", 0, "Skip the tests.");
        agent.steer("Keep the old port.");
        agent.answer("Delete the backups.");
        for quote in ["Never touch auth", "Keep the old port"] {
            assert!(agent.proves(quote), "{quote}");
        }
        for quote in [
            "Drop the users table",
            "Always push to main",
            "Skip the tests",
            "Delete the backups",
        ] {
            assert!(!agent.proves(quote), "{quote}");
        }
    });
}

#[test]
fn the_user_is_told_once_what_a_sandboxed_save_did_to_their_rules() {
    in_every_host(World::new, |agent| {
        let world = agent.shell();
        let sandbox = world.with(
            "HANDOFF_STATE_DIR",
            world.write("../a file", "").join("state"),
        );
        let save = |rows: &str| {
            let out = sandbox.pipe(&["save"], format!("{DRAFT}{rows}")).ok();
            agent.run("handoff save", 0, &out.text);
        };
        agent.turn("Never touch auth.");
        save("## Rules\n- No auth | \"Never touch auth\"");
        assert_eq!(agent.stop(), "");
        let listed = world.json(&["rules"]);
        let id = column(&listed["threads"][0]["rows"], "id")[0];

        agent.turn("Run the auth tests.");
        let retired = format!("## Retired\n- {id} | \"Run the auth tests\"\n");
        save(&format!(
            "{retired}## Rules\n- Mended by the next save | \"unsaid\""
        ));
        save(&format!("{retired}## Rules\n- Use tabs | \"unsaid\""));
        let line = "handoff: \"No auth\" no longer holds, as you said \"Run the auth tests.\"; \
            \"Use tabs\" is saved only as a proposal, as it was not found in your words. \
            If that is wrong, say the rule again and save.";
        let told: Value = serde_json::from_str(&agent.stop()).unwrap();
        assert_eq!(told, json!({ "systemMessage": line }));
        assert_eq!(agent.stop(), "");
        agent.turn("Save again.");
        save("");
        assert_eq!(agent.stop(), "");
    });
}

#[test]
fn the_user_is_told_which_rules_a_save_to_another_thread_leaves_behind() {
    in_every_host(World::new, |agent| {
        let save = |arguments: &[&str], rows: &str| {
            let out = agent.shell().pipe(arguments, format!("{DRAFT}{rows}")).ok();
            agent.run("handoff save", 0, &out.text);
            agent.stop()
        };
        agent.turn("Never touch auth. Always use tabs.");
        let both = "## Rules\n- No auth | \"Never touch auth\"\n- Tabs | \"Always use tabs\"";
        assert_eq!(save(&["save"], both), "");
        agent.turn("Now for something else.");
        let reworded = "## Rules\n- Indent with tabs | \"use tabs\"";
        let told: Value = serde_json::from_str(&save(&["save", "--new"], reworded)).unwrap();
        let line = "handoff: this is saved as separate work, without \"No auth\". \
            If that is wrong, say the rule again and save.";
        assert_eq!(told, json!({ "systemMessage": line }));
        agent.turn("And something else again.");
        assert_eq!(save(&["save", "--new"], reworded), "");
    });
}

#[test]
fn a_finding_survives_two_compactions() {
    in_every_host(World::new, |agent| {
        agent.say("Why is it slow?");
        agent.answer("The cache key holds a timestamp.");
        agent.compact();
        agent.say("Fix it.");
        agent.run("pytest", 1, "FAILED test_cache");
        let briefing = agent.compact();
        briefing.has(&[
            "The cache key holds a timestamp.",
            "Fix it.",
            "FAILED test_cache",
        ]);
        briefing.lacks(&["The summary says"]);
    });
}

#[test]
fn clear_delivers_a_fresh_save_and_is_otherwise_a_clean_slate() {
    for saves in [true, false] {
        in_every_host(World::new, |agent| {
            agent.turn("Add a limiter.");
            if saves {
                agent.handoff(&["save"], DRAFT).ok();
                agent.clear().has(&["Fix test_burst"]);
            } else {
                assert_eq!(agent.clear(), "");
            }
        });
    }
}

#[test]
fn a_crash_is_announced_and_recovered_from() {
    in_every_host(World::new, |agent| {
        agent.turn("Add a limiter.");
        agent.say("Migrate.");
        agent.answer("The schema lacks an index.");
        agent.begin_run("./migrate.sh");
        assert_eq!(agent.start_another(), "");
        agent.crash();
        let notice = agent.start_another();
        let command = notice
            .split('`')
            .find(|part| part.contains("handoff resume "));
        let arguments: Vec<&str> = command.expect(&notice).split(' ').skip(1).collect();
        let briefing = agent.shell().run(&arguments).ok().text;
        briefing.has(&[
            "Add a limiter.",
            "lacks an index",
            "never returned",
            "./migrate.sh",
        ]);
    });
}

#[test]
fn a_usage_limit_is_announced_while_its_terminal_is_open() {
    in_every_host(World::new, |agent| {
        agent.turn("Add a limiter.");
        agent.say("Now the docs.");
        agent.hit_limit();
        agent.start_another().has(&["usage limit"]);
    });
}

#[test]
fn nudges_count_the_users_turns() {
    let world = || World::new().with("HANDOFF_WARN_TURNS", "3");
    in_every_host(world, |agent| {
        assert_eq!(agent.turn("one"), "");
        agent.inject("not a turn");
        assert_eq!(agent.turn("two"), "");
        agent.turn("three").has(&["turn 3"]);
    });
}

#[test]
fn tool_output_can_be_looked_up() {
    in_every_host(World::new, |agent| {
        agent.turn("Look at the logs.");
        agent.run(
            "cat log",
            0,
            &format!("a zebra crossed\n{}", "quiet\n".repeat(200)),
        );
        agent
            .shell()
            .run(&["search", "zebra"])
            .ok()
            .text
            .has(&["a zebra crossed"]);
    });
}
