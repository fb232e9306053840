//! A scripted Messages API on loopback, which remembers what it was sent.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Turn,
    Subagent,
    Summary,
    /// Titles and the like.
    Side,
}

#[derive(Clone)]
pub struct Reply {
    block: Value,
    tokens: u64,
}

pub struct Model {
    pub port: u16,
    script: Mutex<VecDeque<(Kind, Reply)>>,
    requests: Mutex<Vec<(Kind, String)>>,
}

pub fn text(text: &str) -> Reply {
    Reply {
        block: json!({ "type": "text", "text": text }),
        tokens: 1000,
    }
}

pub fn tool(name: &str, input: Value) -> Reply {
    Reply {
        block: json!({ "type": "tool_use", "name": name, "input": input }),
        tokens: 1000,
    }
}

pub fn bash(command: &str) -> Reply {
    tool("Bash", json!({ "command": command }))
}

/// A 429, as at a usage limit.
pub fn limit() -> Reply {
    let error =
        json!({ "type": "rate_limit_error", "message": "You have reached your usage limit." });
    Reply {
        block: json!({ "type": "error", "error": error }),
        tokens: 0,
    }
}

impl Reply {
    /// Reports a context of this size.
    pub fn at(self, tokens: u64) -> Self {
        Self { tokens, ..self }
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

    /// Queues replies. A request with none left gets "ok", or a summary that holds nothing.
    pub fn script(&self, kind: Kind, replies: &[Reply]) {
        self.script
            .lock()
            .unwrap()
            .extend(replies.iter().map(|reply| (kind, reply.clone())));
    }

    /// The conversation in each request of a kind, as text.
    pub fn sent(&self, kind: Kind) -> Vec<String> {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|request| request.0 == kind)
            .map(|request| request.1.clone())
            .collect()
    }

    fn serve(&self, mut stream: TcpStream) -> Option<()> {
        let mut reader = BufReader::new(&stream);
        let head: Vec<String> = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .map(|line| line.to_lowercase())
            .collect();
        let mut body = vec![
            0;
            head.iter()
                .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                .unwrap_or(0)
        ];
        reader.read_exact(&mut body).ok()?;
        if head.first()?.split([' ', '?']).nth(1) != Some("/v1/messages") {
            return stream
                .write_all(
                    b"HTTP/1.1 404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n",
                )
                .ok();
        }
        let body: Value = serde_json::from_slice(&body).ok()?;
        let conversation = strings(&body["messages"]);
        let kind = match () {
            () if conversation.contains("create a detailed summary") => Kind::Summary,
            () if head
                .iter()
                .any(|line| line.starts_with("x-claude-code-agent-id")) =>
            {
                Kind::Subagent
            }
            () if body["tools"][0].is_object() => Kind::Turn,
            () => Kind::Side,
        };
        self.requests.lock().unwrap().push((kind, conversation));
        let scripted = {
            let mut script = self.script.lock().unwrap();
            script
                .iter()
                .position(|entry| entry.0 == kind)
                .and_then(|at| script.remove(at))
        };
        let reply = scripted.map_or_else(
            || {
                text(if kind == Kind::Summary {
                    "<summary>Nothing.</summary>"
                } else {
                    "ok"
                })
            },
            |entry| entry.1,
        );
        if reply.block["type"] == "error" {
            let head =
                "HTTP/1.1 429 Too Many Requests\r\nconnection: close\r\nx-should-retry: false";
            return write!(
                stream,
                "{head}\r\ncontent-type: application/json\r\n\r\n{}",
                reply.block
            )
            .ok();
        }
        write!(
            stream,
            "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n\r\n{}",
            events(reply, &body["model"])
        )
        .ok()
    }
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(_) => [&value["content"], &value["text"]]
            .into_iter()
            .map(strings)
            .collect(),
        _ => String::new(),
    }
}

fn events(Reply { mut block, tokens }: Reply, model: &Value) -> String {
    static IDS: AtomicUsize = AtomicUsize::new(1);
    let id = IDS.fetch_add(1, Ordering::Relaxed);
    let (delta, stop) = if block["type"] == "text" {
        (
            json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], "".into()) }),
            "end_turn",
        )
    } else {
        block["id"] = format!("toolu_{id}").into();
        (
            json!({ "type": "input_json_delta", "partial_json": std::mem::replace(&mut block["input"], json!({})).to_string() }),
            "tool_use",
        )
    };
    let usage = json!({ "input_tokens": tokens, "output_tokens": 1 });
    let message = json!({ "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage });
    [
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": 1 } }),
        json!({ "type": "message_stop" }),
    ]
    .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
    .concat()
}
