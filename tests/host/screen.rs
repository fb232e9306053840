//! Claude Code's interactive interface, on a private tmux server.

use std::path::PathBuf;
use std::time::Duration;

use crate::model::{Kind, Reply};
use crate::rig::{Rig, claude, wait_until};
use crate::world::{Out, feed};

pub struct Screen<'a> {
    rig: &'a Rig,
    socket: PathBuf,
}

impl<'a> Screen<'a> {
    pub fn open(rig: &'a Rig, flags: &[&str]) -> Self {
        let world = &rig.world;
        let first_run_answers = serde_json::json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": { "approved": ["made-up"], "rejected": [] },
            "projects": { world.project.to_str().unwrap(): { "hasTrustDialogAccepted": true } },
        });
        world.write("../claude/.claude.json", first_run_answers.to_string());
        let screen = Self {
            rig,
            socket: world.home.with_file_name("tmux"),
        };
        let start = [
            "-f",
            "/dev/null",
            "new-session",
            "-d",
            "-x",
            "160",
            "-y",
            "60",
            "env",
            &claude(),
        ];
        screen.tmux(&[&start, flags].concat());
        screen.await_text("❯");
        screen
    }

    pub fn text(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    pub fn await_text(&self, part: &str) {
        wait_until(part, || self.text().contains(part));
    }

    /// Types a line, and has the model give `replies`. It does not wait for them.
    pub fn send(&self, line: &str, replies: &[Reply]) {
        self.rig.model.script(Kind::Turn, replies);
        self.tmux(&["send-keys", "-l", "--", line]);
        self.await_text(line);
        self.press("Enter");
    }

    pub fn press(&self, key: &str) {
        // The host takes a key that arrives along with text for part of a paste.
        std::thread::sleep(Duration::from_millis(700));
        self.tmux(&["send-keys", key]);
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let program = std::env::var("HANDOFF_TEST_TMUX").unwrap_or("tmux".into());
        let mut command = self.rig.world.command(program);
        command
            .env("LANG", "C.UTF-8")
            .args(["-u", "-S"])
            .arg(&self.socket)
            .args(arguments);
        Out::of(feed(&mut command, "")).text
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}
