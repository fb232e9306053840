//! A stand-in for one Codex session: it writes the rollout, holds the lock and fires the hooks in Codex's order.

use std::cell::{Cell, RefCell};
use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::world::{Out, World};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Items,
    Legacy,
    /// The older shape, with a model that calls its tools from scripts.
    LegacyScripts,
}

pub struct CodexChat {
    /// With the variables that Codex gives the model's shell. Hooks get none.
    pub world: World,
    pub outside: World,
    pub id: String,
    pub rollout: RefCell<PathBuf>,
    pub ordinal: Cell<usize>,
    pub shape: Shape,
    lock: RefCell<Option<File>>,
}

/// A UUID of version 7 for this many seconds ago.
pub fn new_id(seconds_ago: i64) -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let time = jiff::Timestamp::now().as_millisecond() - seconds_ago * 1000;
    let (high, low) = (time >> 16, time & 0xFFFF);
    let count = COUNT.fetch_add(1, Ordering::Relaxed);
    format!("{high:08x}-{low:04x}-7000-8000-{count:012x}")
}

impl CodexChat {
    pub fn new(world: &World) -> Self {
        Self::with(world, Shape::Items, json!({}))
    }

    /// `header` adds to the first row, and may give the id.
    pub fn with(world: &World, shape: Shape, header: Value) -> Self {
        let id = header["id"]
            .as_str()
            .map_or_else(|| new_id(0), str::to_owned);
        let lock = world.write(format!("../.codex/thread-writer-locks/{id}.lock"), "");
        let lock = File::open(lock).unwrap();
        lock.lock().unwrap();
        let chat = Self {
            world: world
                .with("CODEX_THREAD_ID", &id)
                .with("CODEX_SESSION_ID", &id),
            outside: world.clone(),
            id,
            rollout: RefCell::default(),
            ordinal: Cell::new(0),
            shape,
            lock: RefCell::new(Some(lock)),
        };
        chat.begin_file(&chat.id, header);
        chat
    }

    /// The place where the next row will go, as a later file would name it.
    pub fn here(&self) -> Value {
        let path = self.rollout.borrow();
        let name = path.file_stem().unwrap().to_str().unwrap();
        json!({
            "thread_id": name[name.len() - 36..],
            "end_ordinal_exclusive": self.ordinal.get(),
            "end_byte_offset": path.metadata().unwrap().len(),
        })
    }

    pub fn rewind(&self, place: &Value) {
        let name = format!("{}_{}", self.id, new_id(0));
        self.begin_file(&name, json!({ "history_base": place }));
        self.start("resume");
    }

    pub fn fork(&self) -> Self {
        let header = json!({ "forked_from_id": self.id, "history_base": self.here() });
        Self::with(&self.outside, self.shape, header)
    }

    pub fn fire(&self, name: &str, fields: Value) -> Out {
        let common = json!({
            "hook_event_name": name, "session_id": self.id,
            "transcript_path": *self.rollout.borrow(), "cwd": self.world.project,
        });
        let event = merge(common, fields).to_string();
        self.outside.pipe(&["hook", "codex"], event).ok()
    }

    /// What the hook told the model.
    pub fn hook(&self, name: &str, fields: Value) -> String {
        let out = self.fire(name, fields);
        if out.text.is_empty() {
            return String::new();
        }
        let context = &out.json()["hookSpecificOutput"]["additionalContext"];
        context.as_str().unwrap_or("").to_owned()
    }

    pub fn start(&self, source: &str) -> String {
        self.hook("SessionStart", json!({ "source": source }))
    }

    pub fn row(&self, kind: &str, payload: Value) {
        let ordinal = self.ordinal.replace(self.ordinal.get() + 1);
        let now = jiff::Timestamp::now();
        let row = json!({ "timestamp": now, "ordinal": ordinal, "type": kind, "payload": payload });
        let file = OpenOptions::new()
            .append(true)
            .open(&*self.rollout.borrow());
        file.unwrap()
            .write_all(format!("{row}\n").as_bytes())
            .unwrap();
    }

    pub fn event(&self, kind: &str, fields: Value) {
        self.row("event_msg", merge(json!({ "type": kind }), fields));
    }

    pub fn item(&self, item: Value) {
        let now = jiff::Timestamp::now().as_millisecond();
        self.event(
            "item_completed",
            json!({ "item": item, "started_at_ms": now }),
        );
    }

    /// Text that Codex sends the model under the user's role.
    pub fn inject(&self, text: &str) {
        let content = json!([{ "type": "input_text", "text": text }]);
        let message = json!({ "type": "message", "role": "user", "content": content });
        self.row("response_item", message);
    }

    pub fn say(&self, text: &str) -> &Self {
        self.event("task_started", json!({}));
        self.steer(text)
    }

    pub fn steer(&self, text: &str) -> &Self {
        self.inject(text);
        let content = json!([{ "type": "text", "text": text }]);
        match self.shape {
            Shape::Items => self.item(json!({ "type": "UserMessage", "content": content })),
            _ => self.event("user_message", json!({ "message": text })),
        }
        self
    }

    pub fn answer(&self, text: &str) -> &Self {
        self.speak(text, "final_answer")
    }

    pub fn speak(&self, text: &str, phase: &str) -> &Self {
        let content = json!([{ "type": "Text", "text": text }]);
        match self.shape {
            Shape::Items => {
                self.item(json!({ "type": "AgentMessage", "content": content, "phase": phase }));
            }
            _ => self.event("agent_message", json!({ "message": text, "phase": phase })),
        }
        self
    }

    /// Ends a turn in plan mode.
    pub fn propose(&self, plan: &str) {
        self.item(json!({ "type": "Plan", "text": plan }));
        self.event("task_complete", json!({}));
    }

    /// Returns the call's id.
    pub fn script(&self, code: &str) -> String {
        let id = format!("call_{}", self.ordinal.get());
        let call =
            json!({ "type": "custom_tool_call", "call_id": id, "name": "exec", "input": code });
        self.row("response_item", call);
        id
    }

    /// Ends a script that printed these texts.
    pub fn printed(&self, call: &str, state: &str, texts: &[&str]) {
        let head = format!("Script {state}\nWall time 0.1 seconds\nOutput:\n");
        let texts = [head.as_str()].into_iter().chain(texts.iter().copied());
        let parts: Vec<Value> = texts.map(|text| json!({ "text": text })).collect();
        let output = json!({ "type": "custom_tool_call_output", "call_id": call, "output": parts });
        self.row("response_item", output);
    }

    /// Returns what the prompt hook said.
    pub fn turn(&self, text: &str) -> String {
        let nudge = self.hook("UserPromptSubmit", json!({ "prompt": text }));
        self.say(text)
            .answer("ok")
            .event("task_complete", json!({}));
        nudge
    }

    /// Returns the call's id.
    pub fn call(&self, name: &str, arguments: Value) -> String {
        if self.shape != Shape::Legacy && !name.ends_with("_agent") {
            return self.script(&format!("text(await tools.{name}({arguments}))"));
        }
        let id = format!("call_{}", self.ordinal.get());
        let call = json!({
            "type": "function_call", "call_id": id,
            "name": name, "arguments": arguments.to_string(),
        });
        self.row("response_item", call);
        id
    }

    pub fn output(&self, call: &str, text: &str) {
        let output = json!({ "type": "function_call_output", "call_id": call, "output": text });
        self.row("response_item", output);
    }

    /// Ends a call with the text that it gives directly, or with what it gives a script.
    pub fn finish(&self, call: &str, direct: &str, in_script: Value) {
        match self.shape {
            Shape::Legacy => self.output(call, direct),
            _ => self.printed(call, "completed", &[&in_script.to_string()]),
        }
    }

    pub fn run(&self, command: &str, code: i32, output: &str) {
        let call = self.call("exec_command", json!({ "cmd": command }));
        if self.shape == Shape::Items {
            self.item(json!({
                "type": "CommandExecution", "command": ["/bin/bash", "-lc", command],
                "exit_code": code, "aggregated_output": output,
            }));
        }
        let direct = format!("Process exited with code {code}\nOutput:\n{output}");
        self.finish(
            &call,
            &direct,
            json!({ "exit_code": code, "output": output }),
        );
    }

    /// Changes the line `old` to `new`.
    pub fn edit(&self, name: &str) {
        let patch =
            format!("*** Begin Patch\n*** Update File: {name}\n@@\n-old\n+new\n*** End Patch");
        let call = self.call("apply_patch", json!(patch));
        let path = self.world.project.join(name).to_str().unwrap().to_owned();
        let changes = json!({ path: { "type": "update" } });
        match self.shape {
            Shape::Items => {
                self.item(
                    json!({ "type": "FileChange", "status": "completed", "changes": changes }),
                );
            }
            Shape::LegacyScripts => {
                self.event(
                    "patch_apply_end",
                    json!({ "success": true, "changes": changes }),
                );
            }
            Shape::Legacy => {}
        }
        let listing = format!("Success. Updated the following files:\nM {name}\n");
        self.finish(
            &call,
            &format!("Exit code: 0\nOutput:\n{listing}"),
            json!({}),
        );
    }

    /// Runs `handoff` as the model would.
    pub fn handoff(&self, arguments: &[&str], input: &str) -> Out {
        let out = self.world.pipe(arguments, input);
        let command = format!("handoff {} <<'END'\n{input}\nEND", arguments.join(" "));
        self.run(&command, out.code, &out.text);
        out
    }

    pub fn usage(&self, tokens: u64, quota_percent: u32) {
        let info = json!({
            "last_token_usage": { "total_tokens": tokens }, "model_context_window": 258_400,
        });
        let quota = json!({ "used_percent": quota_percent, "resets_at": 4_000_000_000_u64 });
        self.event(
            "token_count",
            json!({ "info": info, "rate_limits": { "primary": quota } }),
        );
    }

    /// No hook fires.
    pub fn hit_limit(&self) {
        let error = json!({
            "message": "You've hit your usage limit.", "codex_error_info": "usage_limit_exceeded",
        });
        self.event("task_complete", json!({ "error": error }));
    }

    pub fn compact(&self) -> String {
        assert_eq!(self.fire("PreCompact", json!({})).text, "");
        self.row(
            "compacted",
            json!({ "message": "The summary says to ship it." }),
        );
        self.start("compact")
    }

    /// As when the server is killed: the lock goes, and no hook fires.
    pub fn kill(&self) {
        // Wine reports an error here, though it lets the lock go.
        let _ = self.lock.take().unwrap().unlock();
    }

    pub fn unload(&self) {
        self.fire("SessionEnd", json!({ "reason": "other" }));
        self.kill();
    }

    fn begin_file(&self, name: &str, header: Value) {
        let path =
            format!("../.codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{name}.jsonl");
        self.rollout.replace(self.outside.write(path, ""));
        let ordinal = header["history_base"]["end_ordinal_exclusive"].as_u64();
        self.ordinal.set(ordinal.unwrap_or(0) as usize);
        let mode = if self.shape == Shape::Items {
            "paginated"
        } else {
            "legacy"
        };
        let common = json!({
            "id": self.id, "cwd": self.world.project, "history_mode": mode,
            "git": { "branch": "main" },
        });
        self.row("session_meta", merge(common, header));
    }
}

fn merge(mut base: Value, more: Value) -> Value {
    let more = more.as_object().unwrap().clone();
    base.as_object_mut().unwrap().extend(more);
    base
}
