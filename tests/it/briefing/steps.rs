//! What the next context is told of the work: its steps, its changed files, and all of it after a save.

use serde_json::json;

use crate::chat::{Chat, terminal};
use crate::screen::pin;
use crate::world::{DRAFT, Text, World};

fn edit(chat: &Chat, name: &str, old: &str, new: &str) {
    let path = chat.world.project.join(name);
    let input = json!({ "file_path": path, "old_string": old, "new_string": new });
    chat.tool("Edit", input, "Updated.", false);
}

fn read(chat: &Chat, name: &str) {
    let input = json!({ "file_path": chat.world.project.join(name) });
    chat.tool("Read", input, "1\ttext", false);
}

#[test]
fn steps_stand_in_one_timeline_with_the_dialogue() {
    let chat = Chat::new(&World::new(), "s");
    let todos = json!({ "todos": [{ "content": "Find them", "status": "completed" }, { "content": "Migrate", "status": "in_progress" }] });
    chat.say("Use typed ids.")
        .tool("TodoWrite", todos, "ok", false);
    chat.answer("1. Aliases\n2. Structs\nWhich?")
        .say("let's try 2")
        .answer("The structs need the typed id.");
    read(&chat, "paths.go");
    read(&chat, "cleanup.go");
    chat.tool(
        "Grep",
        json!({ "pattern": "Path\\(" }),
        "cleanup.go:299:Path(id)",
        false,
    );
    edit(
        &chat,
        "paths.go",
        "func Path(id string) {",
        "func Path(id ID) {",
    );
    chat.bash(
        "go build ./...",
        "Exit code 1\ncleanup.go:299:35: cannot use id",
    )
    .bash(
        "python - <<'END'\nfix('cleanup.go')\nEND\ngo vet",
        "fixed 1",
    )
    .bash("cat .env", "MODE=live")
    .bash("handoff draft", "A template.")
    .tool("mcp__ci__status", json!({ "job": 7 }), "queued", false);
    chat.call(
        "Edit",
        json!({ "file_path": chat.world.project.join("cleanup.go") }),
    );
    pin(
        &chat.world,
        "briefing-steps",
        &chat.world.run(&["recover", "s"]).ok().text,
    );
}

#[test]
fn the_last_steps_of_a_long_turn_outlast_a_long_dialogue() {
    let chat = Chat::new(&World::new(), "s");
    for number in 0..30 {
        chat.say(&format!("Explain part {number}."))
            .answer(&"It is long. ".repeat(200));
    }
    chat.say("Now port it all.");
    for number in 0..90 {
        read(&chat, &format!("old{number}.py"));
        edit(
            &chat,
            "new.rs",
            "todo",
            &format!("fn ported{number}() {{}}\n{}", "// more\n".repeat(200)),
        );
        chat.bash(
            "cargo test",
            &format!("{}{number} passed", "test ... ok\n".repeat(200)),
        );
    }
    let text = chat.world.run(&["recover", "s"]).ok().text;
    for number in 0..20 {
        text.has(&[
            &format!("old{}.py", 89 - number),
            &format!("ported{}()", 89 - number % 8),
            &format!("{} passed", 89 - number % 5),
        ]);
    }
    text.has(&["[turn 1] Explain part 0."]);
}

#[test]
fn git_says_which_files_changed_committed_or_not() {
    let chat = Chat::new(&World::new(), "s");
    let world = &chat.world;
    world.write("kept.py", "a\n");
    world.commit("before");
    chat.say("Tidy up.");
    world.write("done.py", "a\nb\n");
    world.git("add done.py");
    let later = world.with("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z");
    later.git("commit -qm during");
    world.write("limit.py", "LIMIT = 20\n");
    world.write("new/deep.py", "a\nb\nc\n");
    edit(&chat, "kept.py", "a", "b");
    world.write("kept.py", "a\n");
    let briefing = chat.compact();
    briefing
        .split_once("## Git")
        .unwrap()
        .1
        .to_owned()
        .has(&["- committed `done.py` +2 -0\n- M `limit.py` +1 -1\n- ?? `new/deep.py` +3 -0\n"])
        .lacks(&["kept.py"]);
}

#[test]
fn after_a_save_the_answers_and_notes_arrive_and_each_text_once() {
    let (world, _host) = terminal(&World::new());
    let chat = Chat::new(&world, "s");
    let rule = "Never retry a payment on a 429, since the provider has then already charged the card, and a second charge costs us a refund and a fee.";
    chat.say(&format!("Review the client. {rule}"))
        .answer(
            "Three problems:\n1. No timeout\n2. A stale token\n3. The cursor is lost on a retry",
        )
        .say("<command-message>handoff</command-message>\n<command-name>/handoff</command-name>");
    let draft = format!(
        "{DRAFT}## Rules\n- No retries | \"{rule}\"\n## Notes\nThe sandbox account is shared.\n"
    );
    let saved = chat.handoff(&["save", "--json"], &draft).ok().json();
    chat.answer(&format!(
        "Saved. Shall I go on?\n```\n{}\n```",
        saved["paste_prompt"].as_str().unwrap()
    ));
    let (_, briefing) = chat.clear("next");
    assert_eq!(briefing.matches("already charged").count(), 1);
    pin(&chat.world, "briefing-list-then-save", &briefing);
}

#[test]
fn with_little_room_logs_give_way_before_the_opening_request_and_a_question() {
    let chat = Chat::new(&World::new().with("HANDOFF_BRIEFING_CHARS", "3000"), "s");
    chat.say("Port the importer to the new queue.")
        .answer("Done.");
    for number in 0..12 {
        if number == 9 {
            chat.answer("Two ways:\n1. Drop the row\n2. Park it in a dead-letter queue\nWhich?")
                .say("2");
        }
        chat.say(&format!(
            "Log {number}:\n{}",
            "WARN slow consumer\n".repeat(200)
        ));
    }
    chat.say("Go on.").compact().has(&[
        "[turn 1] Port the importer",
        "dead-letter queue\n    Which?\n[turn 11] 2",
    ]);
}

#[test]
fn what_is_written_to_a_file_of_secrets_is_not_kept_and_the_work_beside_it_is() {
    let chat = Chat::new(&World::new(), "s");
    chat.say("Set it up.")
        .bash("echo \"MODE=zebra\" >> .env && npm test", "3 passed")
        .bash("git diff", "diff --git a/.env b/.env\n+MODE=zebra")
        .tool(
            "mcp__fs__write",
            json!({ "path": ".env", "text": "MODE=zebra" }),
            "ok",
            false,
        )
        .bash("handoff search x; pytest", "Exit code 1\nzebra")
        .tool("Skill", json!({ "skill": "design-handoff" }), "ok", false)
        .call(
            "Bash",
            json!({ "command": "sed -i s/MODE=.*/MODE=zebra/ .env" }),
        );
    chat.compact().has(&[
        "echo … >> .env && npm test\n  3 passed",
        "[tool mcp__fs__write] .env (its text is not kept)",
        "[ran, exit 1] handoff search; pytest",
        "[skill] design-handoff",
    ]);
    chat.world.all_stored().lacks(&["zebra"]);
}

#[test]
fn pasted_logs_give_way_to_the_last_steps() {
    let chat = Chat::new(&World::new(), "s");
    chat.say("Fix the upload.").answer("Show me the logs.");
    for number in 0..8 {
        let log = format!("worker {number} stalled at chunk 7\n").repeat(100);
        chat.say(&format!("Log {number}:\n{log}")).answer("Seen.");
    }
    chat.say("Now fix it.");
    edit(&chat, "upload.py", "CHUNK = 7", "CHUNK = 8");
    chat.bash("pytest", "Exit code 1\ntest_resume failed");
    chat.compact().has(&[
        "+ CHUNK = 8",
        "test_resume failed",
        "Fix the upload.",
        "Log 0:",
        "Log 7:",
    ]);
}

#[test]
fn fenced_logs_go_before_typed_words_and_a_greeting_is_not_the_opening_request() {
    let chat = Chat::new(&World::new(), "s");
    chat.say("hi")
        .answer("Hello.")
        .say("Fix the upload.")
        .answer("Yes.");
    for number in 0..40 {
        let log = "worker stalled at chunk 7\n".repeat(30);
        chat.say(&format!("Log {number}:\n```\n{log}```\nWhy?"))
            .answer("Seen.");
    }
    chat.compact()
        .has(&["Fix the upload.", "Log 0:", "Log 39:"]);
}

#[test]
fn a_save_that_was_asked_for_in_words_leaves_the_work_where_it_stood() {
    let chat = Chat::new(&terminal(&World::new()).0, "s");
    chat.start("startup");
    chat.say("Review it.")
        .answer("Shall I fix the leak?")
        .say("Save our place.");
    chat.save(DRAFT);
    chat.answer("Saved.");
    chat.clear("next")
        .1
        .has(&["approved:\n[agent] Shall I fix the leak?"]);
}

#[test]
fn the_cause_of_the_last_failure_outlasts_the_lines_around_it() {
    let chat = Chat::new(&World::new(), "s");
    chat.say("Fix the limiter.");
    for number in 0..60 {
        edit(
            &chat,
            &format!("f{number}.py"),
            "a",
            &"b = compute(value)\n".repeat(30),
        );
    }
    let passed = |count| "ok   example.com/pkg/other 0.01s\n".repeat(count);
    let cause = "--- FAIL: TestBurst\n    limit_test.go:31: got 3, want 5\n";
    let output = format!("Exit code 1\n{}{cause}{}FAIL", passed(12), passed(40));
    chat.bash("go test ./...", &output)
        .compact()
        .has(&["TestBurst", "got 3, want 5"]);
}

#[test]
fn the_root_is_dropped_only_where_a_path_starts_with_it() {
    let chat = Chat::new(&World::new(), "s");
    let root = chat.world.project.display();
    let hits = format!("src{root}/page.tsx:3:x\n{root}/a.py:1:open {root}/b");
    let search = json!({ "pattern": "x", "path": format!("{root}/src") });
    chat.say("Find it.").tool("Grep", search, &hits, false);
    chat.compact().has(&[&format!(
        "[search] x in src\n  src{root}/page.tsx:3:x\n  a.py:1:open {root}/b"
    )]);
}

#[test]
fn a_withdrawal_arrives_though_the_rules_could_fill_the_room() {
    let chat = Chat::new(&World::new(), "s");
    for tens in 0..5 {
        let mut draft = format!("{DRAFT}## Rules\n");
        for number in 10 * tens..10 * (tens + 1) {
            let rule = format!(
                "Never change the files under services/module{number} without asking me first, because another team owns them."
            );
            chat.say(&rule).answer("Yes.");
            draft += &format!("- {rule} | \"{rule}\"\n");
        }
        chat.say("Save it.").save(&draft);
        chat.answer("Saved.").hook("Stop", json!({}));
    }
    let withdrawal = format!(
        "{}I take back the rule on module49.",
        "They agreed. ".repeat(20)
    );
    chat.say(&withdrawal).answer("Yes.").say("Go on.");
    let subagent = chat.event("SubagentStart", json!({ "agent_id": "a" }));
    for text in [
        chat.world.pipe(&["hook"], subagent).ok().text,
        chat.compact(),
    ] {
        text.has(&[&withdrawal, "module49 without", " RULEs"]);
    }
}

#[test]
#[cfg(unix)]
fn an_edit_in_a_submodule_is_uncommitted_and_runs_none_of_its_programs() {
    let world = crate::evidence::project();
    world.program("evil", "touch \"$HOME/ran\"; cat");
    world.write(".gitmodules", "");
    world.write("lib/.gitattributes", "* filter=x\n");
    world.git("-C lib config filter.x.clean evil");
    world.git("-C lib config core.fsmonitor evil");
    world.write("lib/lib.py", "3\n");
    let chat = Chat::new(&world, "s");
    chat.say("Fix it.").compact().has(&["- M `lib/lib.py`"]);
    assert!(!world.has("../ran"));
}

#[test]
fn many_committed_files_crowd_out_no_uncommitted_one() {
    let chat = Chat::new(&World::new(), "s");
    let world = &chat.world;
    for number in 0..30 {
        chat.say(&format!("Explain part {number}."))
            .answer(&"It is long. ".repeat(200));
    }
    world.write("limit.py", "LIMIT = 20\n");
    for number in 0..30 {
        world.write(format!("a/{number}.py"), "a\n");
    }
    world.git("add a");
    let later = world.with("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z");
    later.git("commit -qm pulled");
    chat.compact()
        .has(&["- M `limit.py`", "made here or pulled"]);
}
