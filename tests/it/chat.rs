//! A stand-in for one Claude Code session: it writes the transcript and fires the hooks in the host's order.

use std::cell::Cell;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::process::Child;

use serde_json::{Value, json};

use crate::world::{Out, World};

pub struct Chat {
    /// With the variables that the host sets.
    pub world: World,
    pub id: String,
    pub transcript: PathBuf,
    pub tokens: Cell<u64>,
    /// The row that the next one descends from.
    pub parent: Cell<usize>,
    rows: Cell<usize>,
}

/// A process to be the host's. It ends when it is killed or dropped.
pub fn terminal(world: &World) -> (World, Child) {
    let child = world
        .command("git")
        .args(["hash-object", "--stdin"])
        .spawn()
        .unwrap();
    (world.with("CLAUDE_PID", child.id().to_string()), child)
}

/// What a hook told the model. It must exit 0 with nothing on stderr.
#[track_caller]
pub fn context(out: Out) -> String {
    let out = out.ok();
    if out.text.is_empty() {
        return String::new();
    }
    assert!(
        out.json()["systemMessage"]
            .as_str()
            .is_some_and(|line| !line.contains('\n'))
    );
    let context = out.json()["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap_or("")
        .to_owned();
    assert!(context.encode_utf16().count() <= 9_500);
    context
}

impl Chat {
    pub fn new(world: &World, id: &str) -> Self {
        let folder: String = world
            .project
            .to_str()
            .unwrap()
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .collect();
        let transcript = world.write(format!("../claude/projects/{folder}/{id}.jsonl"), "");
        Self {
            world: world.with("CLAUDE_CODE_SESSION_ID", id),
            id: id.into(),
            transcript,
            tokens: 1000.into(),
            parent: 0.into(),
            rows: 0.into(),
        }
    }

    pub fn event(&self, name: &str, mut fields: Value) -> String {
        let common = json!({ "hook_event_name": name, "session_id": self.id, "transcript_path": self.transcript, "cwd": self.world.project });
        for (key, value) in common.as_object().unwrap() {
            fields
                .as_object_mut()
                .unwrap()
                .entry(key)
                .or_insert(value.clone());
        }
        fields.to_string()
    }

    #[track_caller]
    pub fn hook(&self, name: &str, fields: Value) -> String {
        context(self.world.pipe(&["hook"], self.event(name, fields)))
    }

    #[track_caller]
    pub fn start(&self, source: &str) -> String {
        self.hook("SessionStart", json!({ "source": source }))
    }

    pub fn append(&self, bytes: impl AsRef<[u8]>) {
        OpenOptions::new()
            .append(true)
            .open(&self.transcript)
            .unwrap()
            .write_all(bytes.as_ref())
            .unwrap();
    }

    pub fn row(&self, kind: &str, mut row: Value) {
        let number = self.rows.get() + 1;
        self.rows.set(number);
        let parent = Some(self.parent.replace(number))
            .filter(|parent| *parent > 0)
            .map(|parent| format!("u{parent}"));
        let common = json!({ "type": kind, "uuid": format!("u{number}"), "parentUuid": parent, "timestamp": jiff::Timestamp::now(), "cwd": self.world.project, "version": "2.1.358" });
        row.as_object_mut()
            .unwrap()
            .extend(common.as_object().unwrap().clone());
        self.append(format!("{row}\n"));
    }

    /// Begins with what a fork copies: the rows that lead to its parent's last, from the last compaction on.
    pub fn copy(&self, parent: &Chat, marks_each: bool) {
        let (mut wanted, mut copied) = (json!(format!("u{}", parent.parent.get())), String::new());
        for line in self.world.read(&parent.transcript).lines().rev() {
            let mut row: Value = serde_json::from_str(line).unwrap();
            if row["uuid"] != wanted {
                continue;
            }
            row["sessionId"] = json!(self.id);
            if marks_each {
                row["forkedFrom"] = json!({ "sessionId": parent.id });
            }
            if row["type"] == "assistant" && row["requestSessionId"].is_null() {
                row["requestSessionId"] = json!(parent.id);
            }
            copied.insert_str(0, &format!("{row}\n"));
            if row["subtype"] == "compact_boundary" {
                break;
            }
            wanted = row["parentUuid"].take();
        }
        self.append(copied);
        self.rows.set(parent.rows.get());
        self.parent.set(parent.parent.get());
    }

    pub fn say(&self, text: &str) -> &Self {
        self.row(
            "user",
            json!({ "message": { "content": text }, "gitBranch": "main" }),
        );
        self
    }

    pub fn answer(&self, text: &str) -> &Self {
        self.respond(json!({ "type": "text", "text": text }));
        self
    }

    /// Returns the call's id.
    pub fn call(&self, name: &str, input: Value) -> String {
        let id = format!("t{}", self.rows.get());
        self.respond(json!({ "type": "tool_use", "id": id, "name": name, "input": input }));
        id
    }

    pub fn tool(&self, name: &str, input: Value, output: &str, is_error: bool) -> &Self {
        let result = json!({ "type": "tool_result", "tool_use_id": self.call(name, input), "content": output, "is_error": is_error });
        self.row(
            "user",
            json!({ "message": { "content": [result] }, "gitBranch": "main" }),
        );
        self
    }

    pub fn bash(&self, command: &str, output: &str) -> &Self {
        self.tool(
            "Bash",
            json!({ "command": command }),
            output,
            output.starts_with("Exit code"),
        )
    }

    pub fn queue(&self, operation: &str, text: Option<&str>) -> &Self {
        self.append(format!(
            "{}\n",
            json!({ "type": "queue-operation", "operation": operation, "content": text })
        ));
        self
    }

    /// Returns what the prompt hook said.
    pub fn turn(&self, text: &str) -> String {
        let nudge = self.hook("UserPromptSubmit", json!({ "prompt": text }));
        self.say(text).answer("ok");
        nudge
    }

    /// Runs `handoff` as the model would.
    pub fn handoff(&self, arguments: &[&str], input: &str) -> Out {
        let out = self.world.pipe(arguments, input);
        self.bash(
            &format!("handoff {} <<'END'\n{input}\nEND", arguments.join(" ")),
            &out.text,
        );
        out
    }

    /// Returns the stored handoff, as `show --json` has it.
    pub fn save(&self, draft: &str) -> Value {
        let saved = self.handoff(&["save", "--json"], draft).ok().json();
        self.world.json(&["show", saved["id"].as_str().unwrap()])
    }

    pub fn compact(&self) -> String {
        assert_eq!(
            self.world
                .pipe(&["hook"], self.event("PreCompact", json!({})))
                .ok()
                .text,
            ""
        );
        let briefing = self.start("compact");
        self.row("system", json!({ "subtype": "compact_boundary", "compactMetadata": { "trigger": "auto", "preTokens": self.tokens.get() } }));
        let summary = format!(
            "The summary says to ship it. Read the full transcript at: {}",
            self.transcript.display()
        );
        self.row(
            "user",
            json!({ "isCompactSummary": true, "message": { "content": summary } }),
        );
        briefing
    }

    /// Returns the new session and what its model was told.
    pub fn clear(&self, id: &str) -> (Chat, String) {
        self.hook("SessionEnd", json!({ "reason": "clear" }));
        let next = Chat::new(&self.world, id);
        let briefing = next.start("clear");
        (next, briefing)
    }

    pub fn record(&self) -> Value {
        self.world.json(&["record"])
    }

    fn respond(&self, block: Value) {
        self.row("assistant", json!({ "message": { "model": "a-model", "content": [block], "usage": { "input_tokens": self.tokens.get() } }, "gitBranch": "main" }));
    }
}

/// One field of each object in a list.
pub fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array()
        .into_iter()
        .flatten()
        .map(|item| item[key].as_str().unwrap_or(""))
        .collect()
}
