//! The agent's side of the record, its subagents, images, and how a session began and ended.

use serde_json::{Value, json};

use super::chat;
use crate::chat::{Chat, column};

fn fields(list: &Value, keys: &[&str]) -> Value {
    let pick = |item: &Value| keys.iter().map(|key| item[key].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(pick).collect()
}

/// A result with the host's own record of it.
fn returned(chat: &Chat, id: &str, text: &str, details: Value) {
    let result = json!({ "type": "tool_result", "tool_use_id": id, "content": text });
    chat.row(
        "user",
        json!({ "message": { "content": [result] }, "toolUseResult": details }),
    );
}

/// Writes the transcript of one of the chat's subagents.
fn subagent(chat: &Chat, id: &str) -> Chat {
    let mut agent = Chat::new(&chat.world, id);
    let folder = chat.transcript.with_extension("");
    agent.transcript = chat
        .world
        .write(folder.join(format!("subagents/agent-{id}.jsonl")), "");
    agent
}

#[test]
fn replies_have_their_turn_and_say_whether_they_ended_it() {
    let chat = chat();
    chat.say("one").answer("Looking.").bash("ls", "");
    chat.row(
        "assistant",
        json!({ "message": { "content": [{ "type": "thinking", "thinking": "hm" }] } }),
    );
    chat.answer("Found it.");
    let fork = chat.parent.get();
    chat.say("wrong").answer("Gone.").parent.set(fork);
    chat.say("two")
        .answer(&format!("The key is sk-ant-{}", "a1".repeat(20)));
    assert_eq!(
        fields(
            &chat.record()["replies"],
            &["text", "line", "turn", "ends_turn", "rewound"]
        ),
        json!([
            ["Looking.", 2, 1, false, false],
            ["Found it.", 6, 1, true, false],
            ["Gone.", 8, 2, true, true],
            ["The key is [REDACTED]", 10, 3, true, false],
        ])
    );
}

#[test]
fn subagents_report_once_and_their_work_falls_in_its_turn() {
    let chat = chat();
    let call = chat
        .say("one")
        .call("Agent", json!({ "description": "Find the leak" }));
    let edit = json!({ "file_path": "/p/pool.rs" });
    subagent(&chat, "a1")
        .say("go")
        .tool("Edit", edit, "", false)
        .bash("make", "Exit code 2\nno rule");
    let text = "The pool leaks.\nagentId: a1 (to continue it)";
    returned(
        &chat,
        &call,
        text,
        json!({ "status": "completed", "agentId": "a1" }),
    );
    let call = chat
        .say("two")
        .call("Agent", json!({ "description": "Review" }));
    returned(
        &chat,
        &call,
        "Launched.",
        json!({ "isAsync": true, "agentId": "a2" }),
    );
    let background = subagent(&chat, "a2");
    background.bash("lint", "");
    let notification = "<task-notification>\n<task-id>a2</task-id>\n<status>completed</status>\n\
        <summary>Agent \"Review\" finished</summary>\n<result>Vec&lt;T&gt; is fine.</result>\n</task-notification>";
    chat.answer("Waiting.")
        .queue("enqueue", Some(notification))
        .queue("dequeue", None)
        .say(notification);
    chat.say("three").bash("ls", "");
    background.bash("still running at the crash", "");
    let record = chat.record();
    assert_eq!(
        fields(&record["reports"], &["task", "text", "turn"]),
        json!([
            ["Find the leak", "The pool leaks.", 1],
            ["Review", "Vec<T> is fine.", 2]
        ])
    );
    assert_eq!(
        fields(&record["commands"], &["command", "agent", "turn"]),
        json!([
            ["make", "a1", 1],
            ["lint", "a2", 2],
            ["ls", null, 3],
            ["still running at the crash", "a2", 3]
        ])
    );
    assert_eq!(column(&record["files_edited"], "path"), ["/p/pool.rs"]);
    assert_eq!(column(&record["said"], "text"), ["one", "two", "three"]);
}

#[test]
fn an_image_is_a_mark_with_its_path() {
    let chat = chat();
    let image = json!({ "type": "image", "source": { "data": "AAAA" } });
    chat.row("user", json!({ "message": { "content": [{ "type": "text", "text": "Like this" }, image, image] } }));
    chat.row(
        "user",
        json!({ "isMeta": true, "message": { "content": "[Image: source: /tmp/a b.png]" } }),
    );
    let record = chat.record();
    assert_eq!(
        fields(&record["said"], &["text", "images"]),
        json!([["Like this", [{ "path": "/tmp/a b.png" }, { "path": null }]]])
    );
}

#[test]
fn a_run_has_its_real_exit_code_and_the_real_end_of_its_output() {
    let chat = chat();
    let run = |command: &str, text: &str, details| {
        returned(
            &chat,
            &chat.call("Bash", json!({ "command": command })),
            text,
            details,
        );
    };
    run(
        "test -f missing",
        "",
        json!({ "exitMeaning": "condition_false" }),
    );
    run(
        "diff a b",
        "1c1",
        json!({ "returnCodeInterpretation": "Files differ" }),
    );
    let whole = format!("{}\n12 passed", "line\n".repeat(10_000));
    let file = chat.world.write(
        chat.transcript
            .with_extension("")
            .join("tool-results/b1.txt"),
        whole,
    );
    run(
        "long",
        "<persisted-output>\nline",
        json!({ "persistedOutputPath": file }),
    );
    let elsewhere = chat.world.write("private.txt", "not an output");
    run(
        "elsewhere",
        "<persisted-output>\nline",
        json!({ "persistedOutputPath": elsewhere }),
    );
    chat.bash("make", "Exit code 2\nboom").bash("make", "");
    let commands = &chat.record()["commands"];
    assert_eq!(
        fields(commands, &["exit_code"]),
        json!([[1], [1], [0], [0], [2], [0]])
    );
    assert!(column(commands, "output")[2].ends_with("line\n\n12 passed"));
    assert_eq!(commands[3]["output"], "");
    assert_eq!(commands[4]["passed_later"], true);
}

#[test]
fn a_usage_limit_is_told_from_other_errors_until_the_work_goes_on() {
    let chat = chat();
    let fail = |text: &str, error: &str| {
        let row =
            json!({ "isApiErrorMessage": true, "error": error, "message": { "content": text } });
        chat.say("go").row("assistant", row);
        chat.record()["usage_limit"].clone()
    };
    assert_eq!(fail("Come back at 5pm", "rate_limit"), true);
    assert_eq!(fail("Prompt is too long", "invalid_request"), false);
    assert_eq!(
        fail("Claude AI usage limit reached|1760000000", "unknown"),
        true
    );
    assert_eq!(chat.say("again").record()["usage_limit"], false);
}

#[test]
fn a_plan_approved_with_a_clear_context_names_its_planning_session() {
    let chat = chat();
    let text = "Implement the following plan:\n\n# Plan\nAdd it.\n\nIf you need specific details from before \
        exiting plan mode, read the full transcript at: C:\\Users\\a b\\projects\\p\\planning-1.jsonl";
    chat.row("user", json!({ "message": { "content": text }, "planContent": "x", "planFeedback": "But no Redis." }));
    let record = chat.record();
    assert_eq!(
        record["predecessor"],
        json!({ "plan": { "session": "planning-1" } })
    );
    assert_eq!(record["said"][0]["typed"], "# Plan\nAdd it.");
    assert_eq!(record["said"][1]["text"], "But no Redis.");
}

#[test]
fn thousands_of_tasks_keep_their_order() {
    let chat = chat();
    let subjects: Vec<String> = (1..=3000).map(|number| format!("task {number}")).collect();
    for (subject, number) in subjects.iter().zip(1..) {
        chat.tool(
            "TaskCreate",
            json!({ "subject": subject }),
            &format!("Task #{number} created"),
            false,
        );
    }
    chat.tool(
        "TaskUpdate",
        json!({ "taskId": "1", "status": "deleted" }),
        "",
        false,
    );
    assert_eq!(column(&chat.record()["todos"], "content"), subjects[1..]);
}
