//! `handoff record`, on trimmed captures of Claude Code 2.1.358 and on each kind of row.

mod authorship;
mod both_sides;
mod kept;
mod steps;

use serde_json::{Value, json};

use crate::chat::{Chat, column};
use crate::world::{Text, World, fixture};

fn captured(name: &str) -> Value {
    World::without_git().json(&["record", fixture(name).to_str().unwrap()])
}

fn said(record: &Value) -> Vec<String> {
    let line = |said: &Value| {
        format!(
            "{}{}: {}",
            said["kind"].as_str().unwrap(),
            if said["rewound"] == true {
                " rewound"
            } else {
                ""
            },
            said["text"].as_str().unwrap()
        )
    };
    record["said"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

fn chat() -> Chat {
    Chat::new(&World::without_git(), "s")
}

#[test]
fn an_interactive_session_is_read_whole() {
    let record = captured("interactive.jsonl");
    let unusual: Vec<String> = said(&record)
        .into_iter()
        .filter(|line| !line.starts_with("typed: ") && !line.starts_with("answer: "))
        .collect();
    let expected = [
        "rejection_note: No new dependencies, vendor it instead",
        "typed rewound: Explain the design.",
        "queued: Also add a Retry-After header.",
        "shell: echo from-bash-mode",
        "slash: /handoff resume",
        "typed rewound: Switch to a leaky bucket.",
        "slash: /compact",
    ];
    assert_eq!(unusual, expected);
    assert_eq!(
        record["said"][2]["answers"],
        json!([{ "question": "Which store?", "answer": "Redis", "picked": true }])
    );
    assert_eq!(
        column(&record["files_edited"], "path"),
        [
            "/home/dev/project/src/limit.py",
            "/home/dev/project/notes.md"
        ]
    );
    assert_eq!(
        (
            &record["commands"][0]["command"],
            &record["commands"][0]["exit_code"]
        ),
        (&json!("./test.sh"), &json!(1))
    );
    assert_eq!(column(&record["todos"], "status"), ["completed", "pending"]);
    assert_eq!(
        json!([
            record["turns"],
            record["compactions"],
            record["context_tokens"],
            record["background"]
        ]),
        json!([19, 1, 1000, []])
    );
}

#[test]
fn a_mods_texts_are_not_the_users() {
    assert_eq!(
        said(&captured("swap.jsonl")),
        [
            "typed: Old work on rate limiting.",
            "slash: /handoff:compact-handoff"
        ]
    );
}

#[test]
fn a_headless_session_counts_each_prompt_once() {
    let record = captured("headless.jsonl");
    assert_eq!(column(&record["said"], "kind"), ["typed"; 7]);
    assert_eq!(
        json!([record["compactions"], column(&record["todos"], "content")]),
        json!([2, ["Port lexer", "Port parser"]])
    );
}

#[test]
fn the_queue_is_replayed() {
    let chat = chat();
    chat.queue("enqueue", Some("{\"task_id\":\"never dequeued\"}"));
    chat.say("start")
        .queue("enqueue", Some("old form"))
        .queue("remove", None);
    chat.queue("enqueue", Some("shown first"));
    chat.row("attachment", json!({ "attachment": { "type": "queued_command", "commandMode": "prompt", "prompt": "shown first" } }));
    chat.queue("enqueue", Some("taken back"))
        .queue("remove", Some("shown first"))
        .queue("popAll", None);
    chat.queue("enqueue", Some("a mod's"))
        .queue("remove", Some("a mod's"));
    chat.row("attachment", json!({ "attachment": { "type": "queued_command", "prompt": "a mod's", "origin": { "kind": "plugin" } } }));
    chat.queue("enqueue", Some("next turn"))
        .queue("enqueue", Some("lost"))
        .queue("dequeue", None)
        .say("next turn")
        .answer("ok");
    assert_eq!(
        said(&chat.record()),
        [
            "typed: start",
            "queued: old form",
            "queued: shown first",
            "undelivered: lost",
            "typed: next turn"
        ]
    );
}

#[test]
fn host_text_under_the_users_role_is_left_out() {
    let chat = chat();
    chat.say(
        "<system-reminder>x</system-reminder>\n<ide_opened_file>y</ide_opened_file>real words",
    );
    for text in [
        "<local-command-stdout>x</local-command-stdout>",
        "[Request interrupted by user]",
        "<teammate-message>x",
        "<system-reminder>x</system-reminder>",
    ] {
        chat.say(text);
    }
    chat.row(
        "user",
        json!({ "isSidechain": true, "message": { "content": "a subagent's prompt" } }),
    );
    let id = chat.call("Bash", json!({ "command": "ls" }));
    chat.row("user", json!({ "message": { "content": [{ "type": "tool_result", "tool_use_id": id, "content": "output" }, { "type": "text", "text": "only here" }] } }));
    assert_eq!(
        said(&chat.record()),
        ["typed: real words", "approval_note: only here"]
    );
}

#[test]
fn a_rewind_drops_later_prompts_and_a_branch_of_tool_results_does_not() {
    let chat = chat();
    chat.say("first").answer("Which one?");
    let fork = chat.parent.get();
    chat.say("wrong")
        .answer("ok")
        .say("also wrong")
        .answer("Sure?");
    chat.parent.set(fork);
    chat.row("system", json!({ "subtype": "informational" }));
    chat.say("b");
    let fork = chat.parent.get();
    chat.bash("one", "").parent.set(fork);
    chat.bash("two", "").say("last");
    let record = chat.record();
    assert_eq!(
        said(&record),
        [
            "typed: first",
            "typed rewound: wrong",
            "typed rewound: also wrong",
            "typed: b",
            "typed: last"
        ]
    );
    assert_eq!(record["said"][3]["asked"], "Which one?");
}

#[test]
fn a_bad_line_costs_that_line_only() {
    let chat = chat();
    let row = |id: &str, text: &str| {
        format!(r#"{{"type":"user","uuid":"{id}","message":{{"content":"{text}"}}}}"#)
    };
    chat.append(format!(
        "\u{FEFF}{}\r\n{{\"type\":\"user\",\"mess\n",
        row("a", "one")
    ));
    chat.append(format!(
        "{{\"type\":\"mode\"}}{}{}\n{}\n",
        row("b", "two"),
        row("c", r"half \ud83d \\ud83d"),
        row("b", "two")
    ));
    chat.append(
        row("d", "bad @ byte")
            .bytes()
            .map(|byte| if byte == b'@' { 0xFF } else { byte })
            .collect::<Vec<u8>>(),
    );
    chat.append(format!(
        "\n{}\n{}\n{{\"type\":\"us",
        row("e", &"x".repeat(17 << 20)),
        row("f", "last")
    ));
    let record = chat.record();
    assert_eq!(
        column(&record["said"], "text"),
        ["one", "two", r"half � \ud83d", "bad � byte", "last"]
    );
    assert_eq!(
        json!([record["lines"]["broken"], record["lines"]["too_long"]]),
        json!([2, 1])
    );
}

#[test]
fn a_file_that_is_no_transcript_says_so() {
    let world = World::without_git();
    for (content, cause) in [
        ("", "it is empty"),
        ("# Notes", "not JSON objects"),
        ("{\"a\":1}", "no user or assistant message"),
    ] {
        world.write("file", content);
        world
            .run(&["record", "file"])
            .exits(2)
            .has(&["is not a transcript", cause]);
    }
}

#[test]
fn lines_of_any_length_keep_their_order() {
    let chat = Chat::new(&World::new(), "s");
    let prompts: Vec<String> = (0..300).map(|number| format!("prompt {number}")).collect();
    for (number, prompt) in prompts.iter().enumerate() {
        chat.say(prompt)
            .answer(&"x".repeat(number % 7 * number % 50 * 1000));
    }
    assert!(chat.transcript.metadata().unwrap().len() > 4 << 20);
    assert_eq!(column(&chat.record()["said"], "text"), prompts);
}

#[test]
fn a_gateways_spelling_of_token_counts_costs_nothing() {
    let chat = Chat::new(&World::new(), "s");
    let usage = json!({ "input_tokens": 12.0, "cache_read_input_tokens": "30", "cache_creation_input_tokens": {} });
    chat.say("go").row(
        "assistant",
        json!({ "message": { "content": "Done.", "usage": usage } }),
    );
    let record = chat.record();
    assert_eq!(
        (&record["context_tokens"], &record["last_answer"]),
        (&json!(42), &json!("Done."))
    );
}

#[test]
fn a_colour_code_does_not_hide_a_secret() {
    let chat = Chat::new(&World::new(), "s");
    let coloured = format!("using \u{1B}[32msk-ant-{}\u{1B}[0m", "a1".repeat(20));
    chat.say(&coloured)
        .bash("show", &coloured)
        .answer(&coloured);
    assert_eq!(
        [
            &chat.record()["said"][0]["text"],
            &chat.record()["last_answer"]
        ],
        ["using [REDACTED]"; 2]
    );
    assert_eq!(chat.record()["commands"][0]["output"], "using [REDACTED]");
}
