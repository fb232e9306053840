//! A scripted Responses API on loopback, which remembers what it was sent.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::model::Kind;

#[derive(Clone)]
pub enum Reply {
    Item {
        item: Value,
        tokens: u64,
        quota_percent: u32,
    },
    UsageLimit,
}

pub struct Model {
    pub port: u16,
    script: Mutex<VecDeque<(Kind, Reply)>>,
    requests: Mutex<Vec<(Kind, String)>>,
}

pub fn text(text: &str) -> Reply {
    let content = json!([{ "type": "output_text", "text": text }]);
    item(json!({ "type": "message", "role": "assistant", "content": content }))
}

/// The default models reach every tool through a cell of JavaScript.
pub fn code(script: &str) -> Reply {
    item(json!({ "type": "custom_tool_call", "name": "exec", "input": script }))
}

pub fn shell(command: &str) -> Reply {
    let arguments = json!({ "cmd": command, "yield_time_ms": 30_000 });
    code(&format!("text(await tools.exec_command({arguments}))"))
}

pub fn tool(name: &str, arguments: Value) -> Reply {
    item(json!({ "type": "function_call", "name": name, "arguments": arguments.to_string() }))
}

pub fn collaborate(name: &str, arguments: Value) -> Reply {
    item(json!({
        "type": "function_call", "namespace": "collaboration",
        "name": name, "arguments": arguments.to_string(),
    }))
}

fn item(item: Value) -> Reply {
    Reply::Item {
        item,
        tokens: 1000,
        quota_percent: 1,
    }
}

impl Reply {
    /// Reports a context of this size.
    pub fn at(mut self, size: u64) -> Self {
        if let Reply::Item { tokens, .. } = &mut self {
            *tokens = size;
        }
        self
    }

    pub fn with_quota(mut self, percent: u32) -> Self {
        if let Reply::Item { quota_percent, .. } = &mut self {
            *quota_percent = percent;
        }
        self
    }
}

impl Model {
    pub fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Arc::new(Self {
            port: listener.local_addr().unwrap().port(),
            script: Mutex::default(),
            requests: Mutex::default(),
        });
        let server = model.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = server.clone();
                std::thread::spawn(move || server.serve(stream));
            }
        });
        model
    }

    /// Queues replies. A request with none left gets "ok".
    pub fn script(&self, kind: Kind, replies: &[Reply]) {
        let mut script = self.script.lock().unwrap();
        script.extend(replies.iter().map(|reply| (kind, reply.clone())));
    }

    /// The conversation in each request of a kind, as text.
    pub fn sent(&self, kind: Kind) -> Vec<String> {
        let requests = self.requests.lock().unwrap();
        let of_kind = requests.iter().filter(|request| request.0 == kind);
        of_kind.map(|request| request.1.clone()).collect()
    }

    fn serve(&self, mut stream: TcpStream) -> Option<()> {
        let mut reader = BufReader::new(&stream);
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let head = head.join("\n").to_lowercase();
        if !head.starts_with("post /v1/responses") {
            // 426 sends the host from WebSockets to HTTP. Its other look-ups are refused with it.
            return respond(&mut stream, "426 Upgrade Required", "", "");
        }
        let length = head.split_once("content-length: ")?.1.lines().next()?;
        let mut body = vec![0; length.parse().ok()?];
        reader.read_exact(&mut body).ok()?;
        let body: Value = serde_json::from_slice(&body).ok()?;
        let kind = if head.contains(r#""request_kind":"compaction""#) {
            Kind::Summary
        } else if head.contains("x-openai-subagent") {
            Kind::Subagent
        } else {
            Kind::Turn
        };
        let conversation = strings(&body["input"]);
        self.requests.lock().unwrap().push((kind, conversation));
        match self.next_reply(kind) {
            Reply::Item {
                item,
                tokens,
                quota_percent,
            } => {
                let headers = format!(
                    "content-type: text/event-stream\r\n\
                     x-codex-primary-used-percent: {quota_percent}\r\n\
                     x-codex-primary-window-minutes: 300\r\n\
                     x-codex-primary-reset-at: 4000000000\r\n"
                );
                respond(&mut stream, "200 OK", &headers, &events(item, tokens))
            }
            Reply::UsageLimit => {
                let error = json!({ "error": { "type": "usage_limit_reached" } });
                respond(&mut stream, "429 Too Many Requests", "", &error.to_string())
            }
        }
    }

    fn next_reply(&self, kind: Kind) -> Reply {
        let mut script = self.script.lock().unwrap();
        match script.iter().position(|entry| entry.0 == kind) {
            Some(at) => script.remove(at).unwrap().1,
            None if kind == Kind::Summary => {
                item(json!({ "type": "compaction", "encrypted_content": "Nothing." }))
            }
            None => text("ok"),
        }
    }
}

fn respond(stream: &mut TcpStream, status: &str, headers: &str, body: &str) -> Option<()> {
    let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\n{headers}");
    write!(stream, "{head}\r\n{body}").ok()
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(_) => ["content", "text", "input", "output"]
            .map(|key| strings(&value[key]))
            .concat(),
        _ => String::new(),
    }
}

fn events(mut item: Value, tokens: u64) -> String {
    static IDS: AtomicUsize = AtomicUsize::new(1);
    let id = IDS.fetch_add(1, Ordering::Relaxed);
    if item["type"] == "message" {
        item["id"] = format!("msg_{id}").into();
    } else if item["type"] != "compaction" {
        item["call_id"] = format!("call_{id}").into();
    }
    let usage = json!({ "input_tokens": tokens - 1, "output_tokens": 1, "total_tokens": tokens });
    let id = format!("resp_{id}");
    [
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
    ]
    .map(|event| format!("data: {event}\n\n"))
    .concat()
}
