//! What Claude Code tells hooks and commands through the environment.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::paths;
use crate::host::json;
use crate::sys::{env, files};

/// `CLAUDECODE` would not do as a sign of a session: an editor's extension sets it in the user's own terminal.
pub fn session_id() -> Option<String> {
    env::var("CLAUDE_CODE_SESSION_ID")
}

/// The host's process. It stays the same across `/clear` and differs between terminals.
pub fn pid() -> Option<u32> {
    env::var("CLAUDE_PID")?.parse().ok().filter(|pid| *pid > 0)
}

/// False for a run from a script, whose notices nobody sees. A job in the background is still a person's.
pub fn is_attended() -> bool {
    env::var("CLAUDE_CODE_SESSION_ATTENDED").as_deref() != Some("0")
        || env::path("CLAUDE_JOB_DIR").is_some()
}

/// The session that `/fork` or `/background` made this one from. Its process is another, and it may have no
/// transcript yet.
pub fn fork_parent() -> Option<String> {
    let path = env::path("CLAUDE_JOB_DIR")?.join("state.json");
    let job = json::value(&files::read_text(&path, files::DRAFT_BYTES).ok()??)?;
    let parent = job["forkParentSessionId"]
        .as_str()
        .or(job["movedFromSessionId"].as_str());
    parent.map(str::to_owned)
}

/// Where the session started. Only hooks are told.
pub fn launch_dir() -> Option<PathBuf> {
    env::path("CLAUDE_PROJECT_DIR")
}

/// Lets the model's shell find this binary when its folder is not on PATH. Works in SessionStart only.
pub fn export_path() -> Result<()> {
    let Some(file) = env::path("CLAUDE_ENV_FILE") else {
        return Ok(());
    };
    let binary = std::env::current_exe()?;
    let folder = paths::posix(binary.parent().context("the binary has no folder")?);
    // Last, so that it changes how no other program is found.
    let mut line = format!(
        "export PATH=\"$PATH\":'{}'\n",
        folder.replace('\'', r"'\''")
    );
    let present = files::read_text(&file, files::DRAFT_BYTES)?.unwrap_or_default();
    if present.contains(&line) {
        return Ok(());
    }
    if !present.is_empty() && !present.ends_with('\n') {
        line.insert(0, '\n');
    }
    let mut file = files::open_with(OpenOptions::new().append(true).create(true), &file)?;
    Ok(file.write_all(line.as_bytes())?)
}
