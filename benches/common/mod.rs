//! What both benchmarks need: a scratch home for the binary, and the transcripts to use.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::json;

pub const BINARY: &str = env!("CARGO_BIN_EXE_handoff");

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().expect("a temporary folder"));
        std::fs::create_dir(scratch.path("project")).expect("a project folder");
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .current_dir(self.path("project"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        command.env_clear().envs(
            ["PATH", "SYSTEMROOT"]
                .iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command.envs(
            [
                "HOME",
                "HANDOFF_STATE_DIR",
                "HANDOFF_CONFIG_DIR",
                "CLAUDE_CONFIG_DIR",
            ]
            .map(|name| (name, self.path(name))),
        );
        command
    }

    pub fn event(&self, name: &str, source: &str, session: &str, transcript: &Path) -> String {
        let answer =
            "The parser now reads each token once, and the key lookup is cached. Shall I commit?";
        json!({
            "hook_event_name": name, "source": source, "session_id": session, "transcript_path": transcript,
            "cwd": self.path("project"), "prompt": "Carry on with the parser.", "last_assistant_message": answer,
        })
        .to_string()
    }
}

pub fn output(command: &mut Command, input: &str) -> String {
    let mut child = command.spawn().expect("the program starts");
    let _ = child
        .stdin
        .take()
        .map(|mut stdin| stdin.write_all(input.as_bytes()));
    let output = child.wait_with_output().expect("the program ends");
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Claude Code's transcripts.
pub fn transcripts() -> Vec<PathBuf> {
    let files = jsonl_files(false);
    assert!(!files.is_empty(), "the folder has no .jsonl transcripts");
    files
}

/// Codex's rollouts, or else the other `.jsonl` files, in and under the folder on the command line. With none
/// named, this repository's few fixtures.
pub fn jsonl_files(of_codex: bool) -> Vec<PathBuf> {
    let folder = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'));
    let mut folders =
        vec![std::path::absolute(folder.unwrap_or("tests/fixtures".into())).expect("a folder")];
    let mut files = Vec::new();
    while let Some(folder) = folders.pop() {
        let entries = std::fs::read_dir(&folder)
            .unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
        for path in entries.flatten().map(|entry| entry.path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path
                .extension()
                .is_some_and(|extension| extension == "jsonl")
                && is_rollout(&path) == of_codex
            {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}

fn is_rollout(path: &Path) -> bool {
    let bytes = std::fs::read(path).expect("a readable file");
    memchr::memmem::find(&bytes[..bytes.len().min(200)], b"\"session_meta\"").is_some()
}
