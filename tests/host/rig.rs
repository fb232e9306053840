//! Runs the real Claude Code, headless, with a cleared environment, a scratch home and a made-up key.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::model::{Kind, Model, Reply};
use crate::world::{Out, World, feed, tree};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Rig {
    pub world: World,
    pub model: Arc<Model>,
}

pub struct Terminal {
    model: Arc<Model>,
    host: Child,
    events: mpsc::Receiver<Value>,
    pub session: String,
}

impl Rig {
    /// With handoff installed, from a folder that is not on PATH.
    pub fn new() -> Self {
        let rig = Self::bare();
        rig.world.run(&["install"]).ok();
        rig
    }

    pub fn bare() -> Self {
        let (mut world, model) = (World::new(), Model::start());
        let variables = [
            ("ANTHROPIC_API_KEY", "made-up"),
            (
                "ANTHROPIC_BASE_URL",
                &format!("http://127.0.0.1:{}", model.port),
            ),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            // The host then compacts at about 167,000 tokens.
            ("CLAUDE_CODE_DISABLE_1M_CONTEXT", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
            ("SHELL", "/bin/bash"),
        ];
        world
            .env
            .extend(variables.map(|(name, value)| (name.into(), value.into())));
        world
            .env
            .insert("TMPDIR".into(), world.home.parent().unwrap().into());
        Self { world, model }
    }

    pub fn claude(&self, arguments: &[&str]) -> Out {
        Out::of(feed(self.world.command(claude()).args(arguments), ""))
    }

    pub fn open(&self, flags: &[&str]) -> Terminal {
        let streams = [
            "-p",
            "--verbose",
            "--input-format=stream-json",
            "--output-format=stream-json",
            "--permission-prompt-tool=stdio",
            "--permission-mode=default",
        ];
        let mut command = self.world.command(claude());
        let mut host = command
            .args(streams)
            .args(flags)
            .stderr(std::process::Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        let (lines, (sender, events)) = (
            BufReader::new(host.stdout.take().unwrap()).lines(),
            mpsc::channel(),
        );
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .filter_map(|line| serde_json::from_str(&line).ok())
                .try_for_each(|event| sender.send(event))
        });
        Terminal {
            model: self.model.clone(),
            host,
            events,
            session: String::new(),
        }
    }

    /// Waits for the host to write `part` to a transcript.
    pub fn await_transcript(&self, part: &str) {
        let folder = self.world.home.join("claude/projects");
        wait_until(part, || {
            tree(&folder).values().any(|text| text.contains(part))
        });
    }

    /// Waits for a request that holds `part`, and returns its conversation.
    pub fn await_request(&self, part: &str) -> String {
        let find = || {
            self.model
                .sent(Kind::Turn)
                .into_iter()
                .rfind(|sent| sent.contains(part))
        };
        wait_until(part, || find().is_some());
        find().unwrap()
    }
}

impl Terminal {
    /// Sends a prompt, has the model give `replies`, and returns what the model was last sent.
    pub fn send(&mut self, prompt: &str, replies: &[Reply]) -> String {
        self.begin(prompt, replies);
        self.finish();
        self.model.sent(Kind::Turn).pop().unwrap_or_default()
    }

    pub fn begin(&mut self, prompt: &str, replies: &[Reply]) {
        self.model.script(Kind::Turn, replies);
        self.post(&json!({ "type": "user", "message": { "role": "user", "content": prompt } }));
    }

    /// Waits for a turn to end. A permission prompt fails the test.
    pub fn finish(&mut self) {
        loop {
            let event = self
                .events
                .recv_timeout(PATIENCE)
                .expect("the turn never ended");
            assert_ne!(
                event["type"], "control_request",
                "the host asked for permission: {event}"
            );
            if event["type"] == "result" {
                self.session = event["session_id"].as_str().unwrap().to_owned();
                return;
            }
        }
    }

    /// Ends the session in good order.
    pub fn exit(mut self) {
        drop(self.host.stdin.take());
        while self.events.recv_timeout(PATIENCE).is_ok() {}
    }

    pub fn post(&mut self, message: &Value) {
        writeln!(self.host.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
}

/// `kill -9`, for the host and all that it started.
impl Drop for Terminal {
    fn drop(&mut self) {
        // SAFETY: no memory is involved, and the group is that of our own child, which is not yet reaped.
        unsafe { libc::kill(-self.host.id().cast_signed(), libc::SIGKILL) };
        let _ = self.host.wait();
    }
}

pub fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < PATIENCE, "waited in vain for: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn claude() -> String {
    std::env::var("HANDOFF_TEST_CLAUDE")
        .expect("HANDOFF_TEST_CLAUDE must be the path of Claude Code")
}
