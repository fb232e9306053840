//! What a record keeps of each tool call.

use serde_json::{Value, json};

use super::chat;
use crate::chat::column;
use crate::world::{DRAFT, Text};

/// Each step as `TOOL OUTCOME SUBJECT | DETAIL | OUTPUT`.
fn steps(record: &Value) -> Vec<String> {
    let show = |step: &Value| {
        let [tool, outcome, subject, detail, output] =
            ["tool", "outcome", "subject", "detail", "output"]
                .map(|key| step[key].as_str().unwrap_or(""));
        format!("{tool} {outcome} {subject} | {detail} | {output}")
    };
    record["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(show)
        .collect()
}

#[test]
fn every_tool_is_a_step() {
    let chat = chat();
    let edit = json!({ "file_path": "/p/a.go", "old_string": "f() {\n\tone\n}", "new_string": "f() {\n\ttwo\n}" });
    chat.say("go")
        .tool(
            "Read",
            json!({ "file_path": "/p/a.go" }),
            "1\tpackage a",
            false,
        )
        .tool(
            "Grep",
            json!({ "pattern": "one", "path": "/p" }),
            "a.go:2:one",
            false,
        )
        .tool("Edit", edit.clone(), "Updated.", false)
        .tool(
            "Edit",
            edit,
            "<tool_use_error>Not found.</tool_use_error>",
            true,
        )
        .bash("python - <<END\nprint(1)\nEND\ngo vet", "Exit code 1\nbad")
        .tool(
            "mcp__db__query",
            json!({ "sql": "select 1" }),
            "1 row",
            false,
        )
        .tool(
            "Task",
            json!({ "description": "Look", "prompt": "Find it." }),
            "Found.",
            false,
        );
    chat.row("user", json!({ "isMeta": true, "message": { "content": "Base directory for this skill: /s/deploy\n\nShip." } }));
    chat.call(
        "Write",
        json!({ "file_path": "/p/b.go", "content": "package b\n" }),
    );
    assert_eq!(
        steps(&chat.record()),
        [
            "read done /p/a.go |  | ",
            "search done one in /p |  | a.go:2:one",
            "edit done /p/a.go | - one\n+ two | ",
            "edit failed /p/a.go | - one\n+ two | Not found.",
            "run failed python - <<END; go vet | python - <<END\nprint(1)\nEND\ngo vet | bad",
            "mcp__db__query done sql: select 1 |  | 1 row",
            "subagent done Look | Find it. | ",
            "skill done /s/deploy/SKILL.md |  | ",
            "write no_result /p/b.go | + package b | ",
        ]
    );
}

#[test]
fn no_step_keeps_a_secret_or_another_sessions_words() {
    let chat = chat();
    let key = format!(
        "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----",
        "MIIplantedQ8ZkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n".repeat(60)
    );
    chat.say("go")
        .tool(
            "Write",
            json!({ "file_path": "/p/.env", "content": "A=planted" }),
            "ok",
            false,
        )
        .tool(
            "Write",
            json!({ "file_path": "/p/k.txt", "content": key }),
            "ok",
            false,
        )
        .tool(
            "Grep",
            json!({ "pattern": "A" }),
            ".env:1:A=planted\na.go:1:A",
            false,
        )
        .bash("cat HANDOFF.md", "planted")
        .bash("handoff recover", "planted")
        .bash("handoff save <<'END'\nplanted\nEND", "Exit code 1\nplanted");
    chat.call(
        "Bash",
        json!({ "command": "handoff save <<'END'\nplanted\nEND" }),
    );
    let record = chat.record();
    assert!(!record.to_string().contains("planted"), "{record}");
    assert_eq!(
        column(&record["commands"], "command"),
        ["cat HANDOFF.md", "handoff recover", "handoff save"]
    );
    assert_eq!(record["steps"][2]["output"], "a.go:1:A");
}

#[test]
fn only_the_latest_steps_keep_text_and_a_failure_keeps_its_cause() {
    let chat = chat();
    chat.say("go");
    for number in 0..301 {
        chat.bash(&format!("make {number}"), "made");
    }
    let noise = "ok  \texample.com/pkg\t0.01s\n".repeat(200);
    chat.bash(
        "go test",
        &format!("Exit code 1\nstart\n{noise}--- FAIL: TestBurst\n{noise}end"),
    );
    let steps = steps(&chat.record());
    assert_eq!(
        steps[1..3],
        ["run done make 1 |  | ", "run done make 2 |  | made"]
    );
    let last = &steps[301];
    assert!(
        last.len() < 1300
            && last.contains("| start\n")
            && last.contains("--- FAIL: TestBurst")
            && last.ends_with("\nend")
    );
}

#[test]
fn what_an_instant_compaction_keeps_counts_once() {
    let chat = chat();
    chat.say("go").answer("Building.").bash("make", "made");
    let rows = chat.world.read(&chat.transcript);
    chat.row("system", json!({ "subtype": "compact_boundary" }));
    chat.row(
        "user",
        json!({ "rowSource": "hook", "message": { "content": "Replaced." } }),
    );
    chat.append(rows.replace("\"uuid\":\"u", "\"uuid\":\"copy"));
    let record = chat.bash("make test", "passed").record();
    assert_eq!(column(&record["steps"], "subject"), ["make", "make test"]);
    assert_eq!(column(&record["replies"], "text"), ["Building."]);
    assert_eq!(record["turns"], 1);
}

#[test]
fn an_erased_todo_returns_through_no_later_step() {
    let chat = chat();
    let todos = json!({ "todos": [{ "content": "payroll audit", "status": "in_progress" }] });
    for request in ["Look at the payroll.", "Now the lexer."] {
        chat.say(request)
            .tool("TodoWrite", todos.clone(), "ok", false)
            .tool("TaskList", json!({}), "#1 payroll audit", false)
            .answer("Done.");
    }
    chat.handoff(&["save", "--omit", "1"], DRAFT).ok();
    chat.compact().lacks(&["payroll"]);
}

#[test]
fn a_todo_goes_with_the_rewound_turn_that_wrote_it() {
    let chat = chat();
    let write = |names: &[&str]| {
        let todo = |name| json!({ "content": name, "status": "pending" });
        let todos: Vec<Value> = names.iter().map(todo).collect();
        chat.tool("TodoWrite", json!({ "todos": todos }), "ok", false)
            .answer("Noted.");
        column(&chat.record()["todos"], "content").join(" ")
    };
    chat.say("first");
    write(&["keep"]);
    let fork = chat.parent.get();
    chat.say("wrong");
    write(&["keep", "drop"]);
    chat.parent.set(fork);
    chat.say("right");
    assert_eq!(column(&chat.record()["todos"], "content"), ["keep"]);
    assert_eq!(write(&["keep", "drop"]), "keep drop");
}
