//! Runs the real Codex with a cleared environment, a scratch home and a made-up key.
//!
//! Every terminal of a user talks to one server, so the tests speak the terminals' protocol to one.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use serde_json::{Value, json};

use super::model::{Model, Reply};
use crate::model::Kind;
use crate::world::World;

const PATIENCE: Duration = Duration::from_secs(90);

pub struct Codex {
    pub world: World,
    pub model: Arc<Model>,
}

pub struct Server {
    model: Arc<Model>,
    process: Child,
    events: mpsc::Receiver<Value>,
}

impl Codex {
    /// In this home, with handoff installed, its hooks approved and the project trusted.
    pub fn new(world: &World) -> Self {
        let model = Model::start();
        let origin = format!("http://127.0.0.1:{}", model.port);
        let temporary = world.write("../tmp/.keep", "");
        let world = world
            .with("TMPDIR", temporary.parent().unwrap())
            .with("SHELL", "/bin/bash")
            .with("HTTPS_PROXY", &origin);
        let key = json!({ "auth_mode": "apikey", "OPENAI_API_KEY": "made-up" });
        world.write("../.codex/auth.json", key.to_string());
        // The scratch home lies in /tmp, and must be read-only in the sandbox as a real one is.
        let config = format!(
            "openai_base_url = '{origin}/v1'\n\
             check_for_update_on_startup = false\n\
             analytics.enabled = false\n\
             feedback.enabled = false\n\
             sandbox_workspace_write.exclude_slash_tmp = true\n\
             [projects.'{}']\n\
             trust_level = 'trusted'\n",
            world.project.display()
        );
        world.write("../.codex/config.toml", config);
        world.run(&["install", "--host", "codex"]).ok();
        let codex = Self { world, model };
        codex.approve_hooks();
        codex
    }

    pub fn serve(&self) -> Server {
        let mut command = self.world.command(program());
        command.arg("app-server").stderr(Stdio::null());
        let mut process = command.process_group(0).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let (sender, events) = mpsc::channel();
        std::thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                let _ = sender.send(serde_json::from_str(&line).unwrap());
            }
        });
        let model = self.model.clone();
        let server = Server {
            model,
            process,
            events,
        };
        let hello = json!({
            "clientInfo": { "name": "tests", "version": "1" },
            "capabilities": { "experimentalApi": true },
        });
        server.call("initialize", hello);
        server
    }

    /// Stores what the user's "Trust all and continue" would.
    fn approve_hooks(&self) {
        let folders = json!({ "cwds": [self.world.project] });
        let listed = self.serve().call("hooks/list", folders);
        let mut config = self.world.read("../.codex/config.toml");
        for hook in listed["data"][0]["hooks"].as_array().unwrap() {
            let (key, hash) = (&hook["key"], &hook["currentHash"]);
            config += &format!("[hooks.state.{key}]\ntrusted_hash = {hash}\n");
        }
        self.world.write("../.codex/config.toml", config);
    }
}

impl Server {
    /// Opens a terminal, and returns its session's id.
    pub fn open(&self) -> String {
        self.thread("thread/start", json!({}))
    }

    /// As `/clear` does: the old session stays loaded, and the new one's id is returned.
    pub fn clear(&self, session: &str) -> String {
        self.call("thread/unsubscribe", json!({ "threadId": session }));
        self.thread("thread/start", json!({ "sessionStartSource": "clear" }))
    }

    pub fn fork(&self, session: &str) -> String {
        self.thread("thread/fork", json!({ "threadId": session }))
    }

    pub fn compact(&self, session: &str) {
        self.call("thread/compact/start", json!({ "threadId": session }));
        self.finish(session);
    }

    /// Sends a prompt, has the model give `replies`, and returns what the model was last sent.
    pub fn send(&self, session: &str, prompt: &str, replies: &[Reply]) -> String {
        self.begin(session, prompt, replies);
        self.finish(session);
        self.model.sent(Kind::Turn).pop().unwrap()
    }

    /// Returns the turn's id.
    pub fn begin(&self, session: &str, prompt: &str, replies: &[Reply]) -> Value {
        self.model.script(Kind::Turn, replies);
        let turn = json!({ "threadId": session, "input": [{ "type": "text", "text": prompt }] });
        self.call("turn/start", turn)["turn"]["id"].take()
    }

    pub fn finish(&self, session: &str) {
        self.until(|event| {
            event["method"] == "turn/completed" && event["params"]["threadId"] == session
        });
    }

    pub fn call(&self, method: &str, params: Value) -> Value {
        let request = json!({ "id": method, "method": method, "params": params });
        writeln!(self.process.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut response = self.until(|event| event["id"] == method);
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    pub fn thread(&self, method: &str, params: Value) -> String {
        let opened = self.call(method, params);
        opened["thread"]["id"].as_str().unwrap().to_owned()
    }

    /// An approval prompt or a failed hook on the way fails the test.
    pub fn until(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let event = self.events.recv_timeout(PATIENCE).expect("no answer");
            let method = event["method"].as_str().unwrap_or("");
            assert!(!method.ends_with("requestApproval"), "{event}");
            if method == "hook/completed" {
                assert_eq!(event["params"]["run"]["status"], "completed", "{event}");
            }
            if is_wanted(&event) {
                return event;
            }
        }
    }
}

/// `kill -9`, for the server and all that it started.
impl Drop for Server {
    fn drop(&mut self) {
        // SAFETY: no memory is involved, and the group is that of our own child, which is not yet reaped.
        unsafe { libc::kill(-self.process.id().cast_signed(), libc::SIGKILL) };
        let _ = self.process.wait();
    }
}

pub fn program() -> String {
    std::env::var("HANDOFF_TEST_CODEX").expect("HANDOFF_TEST_CODEX must be the path of Codex")
}
