//! The two hooks that run on every turn, in both hosts, against `/bin/true`: what starting any program costs.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::common::Scratch;
use crate::{assert_no_hook_failed, binary, medians, repository, settle, timed};

const ROUNDS: usize = 301;
/// What each turn's command prints, which gives a turn about 10 kB.
const OUTPUT_BYTES: usize = 8000;
const PROMPT: &str = "Carry on with the parser.";

#[derive(Clone, Copy, Debug)]
enum Host {
    Claude,
    Codex,
}

/// A session's transcript, which grows as the host would write it.
struct Transcript {
    host: Host,
    file: File,
    rows: i64,
    start: Timestamp,
}

pub fn run() {
    let scratch = repository();
    // macOS has only the second.
    let places = ["/bin/true", "/usr/bin/true"].map(Path::new);
    let Some(nothing) = places.into_iter().find(|path| path.exists()) else {
        return println!("\nThis system has no /bin/true to time the hooks of each turn against.");
    };
    println!("\nEvery turn, against {}", nothing.display());
    for host in [Host::Claude, Host::Codex] {
        for turns in [10, 20_000] {
            measure(&scratch, nothing, host, turns);
        }
    }
    assert_no_hook_failed(&scratch.path("HANDOFF_STATE_DIR"));
}

fn measure(scratch: &Scratch, nothing: &Path, host: Host, turns: usize) {
    let session = format!("0000000{}-0000-7000-8000-{turns:012}", host as u8);
    let path = scratch.path(&match host {
        Host::Claude => format!("{session}.jsonl"),
        Host::Codex => format!("rollout-2026-01-02T03-04-05-{session}.jsonl"),
    });
    let mut transcript = Transcript::create(host, &path, &session);
    for _ in 0..turns {
        transcript.add_turn();
    }
    let megabytes = path.metadata().expect("the transcript").len() as f64 / 1e6;
    let [prompt, stop] =
        ["UserPromptSubmit", "Stop"].map(|name| scratch.event(name, "", &session, &path));
    let hook = |event: &str| {
        let mut command = scratch.command(binary(), &["hook"]);
        match host {
            Host::Claude => command.env("CLAUDE_PID", std::process::id().to_string()),
            Host::Codex => command.arg("codex"),
        };
        timed(&mut command, event)
    };
    // Hooks catch up on a transcript that they have never seen in steps of under a second.
    for _ in 0..10 {
        hook(&stop);
    }
    settle();
    let [baseline, on_prompt, on_stop] = medians(ROUNDS, |_| {
        let baseline = timed(&mut scratch.command(nothing, &[]), &prompt);
        let on_prompt = hook(&prompt);
        transcript.add_turn();
        [baseline, on_prompt, hook(&stop)]
    });
    let state = scratch.path(&format!("HANDOFF_STATE_DIR/sessions/{session}.json"));
    let state: Value = serde_json::from_slice(&fs::read(state).expect("a session")).expect("JSON");
    assert_eq!(state["meter"]["turns"], turns + ROUNDS, "turns were missed");
    let against = |time: f64| format!("{time:.2} ms ({:.2} times)", time / baseline);
    println!(
        "  {:6} {megabytes:5.1} MB: true {baseline:.2} ms, UserPromptSubmit {}, Stop {}",
        format!("{host:?}"),
        against(on_prompt),
        against(on_stop)
    );
    fs::remove_file(path).expect("the transcript");
}

impl Transcript {
    fn create(host: Host, path: &Path, session: &str) -> Self {
        let mut file = File::create(path).expect("room");
        if let Host::Codex = host {
            let header = json!({ "id": session, "history_mode": "paginated" });
            let row = json!({ "ordinal": 0, "type": "session_meta", "payload": header });
            writeln!(file, "{row}").expect("room");
        }
        Self {
            host,
            file,
            rows: 0,
            start: Timestamp::now() - SignedDuration::from_hours(1),
        }
    }

    /// A prompt, a command with its output, and an answer.
    fn add_turn(&mut self) {
        let id = format!("id-{}", self.rows);
        let rows = match self.host {
            Host::Claude => claude_turn(&id),
            Host::Codex => codex_turn(&id),
        };
        let printed = "A line that the command printed, forty.\\n".repeat(OUTPUT_BYTES / 40);
        for mut row in rows {
            self.rows += 1;
            row["timestamp"] = json!(self.start + SignedDuration::from_millis(self.rows));
            match self.host {
                Host::Claude => {
                    row["parentUuid"] = json!(format!("row-{}", self.rows - 1));
                    row["uuid"] = json!(format!("row-{}", self.rows));
                }
                Host::Codex => row["ordinal"] = json!(self.rows),
            }
            let line = row.to_string().replace("PRINTED", &printed) + "\n";
            self.file.write_all(line.as_bytes()).expect("room");
        }
    }
}

fn claude_turn(id: &str) -> Vec<Value> {
    let user = |content: Value| json!({ "type": "user", "message": { "content": content } });
    let assistant = |block: Value| {
        let usage = json!({ "input_tokens": 50_000 });
        let message = json!({ "model": "a-model", "content": [block], "usage": usage });
        json!({ "type": "assistant", "message": message })
    };
    let input = json!({ "command": "cargo test" });
    vec![
        user(json!(PROMPT)),
        assistant(json!({ "type": "tool_use", "id": id, "name": "Bash", "input": input })),
        user(json!([{ "type": "tool_result", "tool_use_id": id, "content": "PRINTED" }])),
        assistant(json!({ "type": "text", "text": "Done." })),
    ]
}

fn codex_turn(id: &str) -> Vec<Value> {
    let event = |mut payload: Value| {
        payload["turn_id"] = json!(id);
        json!({ "type": "event_msg", "payload": payload })
    };
    let item = |item: Value| event(json!({ "type": "item_completed", "item": item }));
    let usage = json!({ "input_tokens": 50_000, "total_tokens": 50_000 });
    let usage = json!({ "last_token_usage": usage, "model_context_window": 258_400 });
    vec![
        event(json!({ "type": "task_started" })),
        item(json!({ "type": "UserMessage", "content": [{ "type": "text", "text": PROMPT }] })),
        item(json!({
            "type": "CommandExecution", "id": id, "command": ["bash", "-lc", "cargo test"],
            "status": "completed", "exit_code": 0, "aggregated_output": "PRINTED",
        })),
        item(json!({ "type": "AgentMessage", "content": [{ "type": "Text", "text": "Done." }] })),
        event(json!({ "type": "token_count", "info": usage })),
        event(json!({ "type": "task_complete", "last_agent_message": "Done." })),
    ]
}
