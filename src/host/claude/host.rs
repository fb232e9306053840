//! What the host tells us through its variables, and where it keeps its files.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{sys::env, sys::files};

pub const PROGRAM: &str = "claude";
pub const CONFIG_DIR: &str = "CLAUDE_CONFIG_DIR";
/// The first versions with hooks in exec form, with `CLAUDE_PID`, and with mods.
pub const EXEC_FORM_SINCE: [u32; 3] = [2, 1, 139];
pub const PID_SINCE: [u32; 3] = [2, 1, 214];
pub const MODS_SINCE: [u32; 3] = [2, 1, 287];

pub fn session_id() -> Option<String> {
    env::var("CLAUDE_CODE_SESSION_ID")
}

/// Whether the model may be the one running this command.
pub fn is_inside() -> bool {
    session_id().is_some() || env::var("CLAUDECODE").is_some()
}

/// The host's process. It stays the same across `/clear` and differs between terminals.
pub fn pid() -> Option<u32> {
    env::var("CLAUDE_PID")?.parse().ok().filter(|pid| *pid > 0)
}

/// Where the session started. Only hooks are told.
pub fn launch_dir() -> Option<PathBuf> {
    env::path("CLAUDE_PROJECT_DIR")
}

pub fn config_dir() -> Result<PathBuf> {
    let dir = env::path(CONFIG_DIR).or_else(|| Some(env::home()?.join(".claude")));
    Ok(std::path::absolute(
        dir.context("found no home folder; set CLAUDE_CONFIG_DIR")?,
    )?)
}

/// The settings files that apply in a project, weakest first.
pub fn settings_files(root: &Path) -> Vec<PathBuf> {
    let user = config_dir().ok().map(|dir| dir.join("settings.json"));
    let mut paths: Vec<PathBuf> = user
        .into_iter()
        .chain([
            root.join(".claude/settings.json"),
            root.join(".claude/settings.local.json"),
        ])
        .collect();
    paths.dedup();
    paths
}

/// An administrator's settings, which beat all others.
pub fn managed_settings() -> PathBuf {
    let folder = match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    };
    Path::new(folder).join("managed-settings.json")
}

pub fn find_transcript(session: &str) -> Option<PathBuf> {
    let folders = files::subfolders(&config_dir().ok()?.join("projects"));
    folders
        .into_iter()
        .map(|folder| folder.join(format!("{session}.jsonl")))
        .filter(|path| path.is_file())
        .max_by_key(|path| files::modified(path))
}

/// The transcripts of sessions that may have started at or under `root`. The host's folder names are lossy,
/// so the caller must check each.
pub fn transcripts_under(root: &Path) -> Vec<PathBuf> {
    let encode = |c: char| {
        if c.is_ascii_alphanumeric() {
            c.to_string()
        } else {
            "-".repeat(c.len_utf16())
        }
    };
    let prefix: String = root
        .to_string_lossy()
        .chars()
        .map(encode)
        .collect::<String>()
        .chars()
        .take(200)
        .collect();
    let folders = config_dir()
        .map(|dir| files::subfolders(&dir.join("projects")))
        .unwrap_or_default();
    let folders = folders.into_iter().filter(|folder| {
        folder
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
    });
    folders
        .flat_map(|folder| {
            files::names(&folder)
                .into_iter()
                .filter(|name| name.ends_with(".jsonl"))
                .map(move |name| folder.join(name))
        })
        .collect()
}

/// Lets the model's shell find this binary when its folder is not on PATH. Works in SessionStart only.
pub fn export_path() -> Result<()> {
    let Some(file) = env::path("CLAUDE_ENV_FILE") else {
        return Ok(());
    };
    let binary = std::env::current_exe()?;
    let mut folder = binary
        .parent()
        .context("the binary has no folder")?
        .to_string_lossy()
        .into_owned();
    // The shell is Git Bash there, where a drive's colon would split the entry.
    if let (true, Some((drive, rest))) = (cfg!(windows), folder.split_once(':')) {
        folder = format!("/{}{}", drive.to_lowercase(), rest.replace('\\', "/"));
    }
    // Last, so that it changes how no other program is found.
    let line = format!(
        "export PATH=\"$PATH\":'{}'\n",
        folder.replace('\'', r"'\''")
    );
    let present = files::read_text(&file, files::DRAFT_BYTES)?.unwrap_or_default();
    if !present.contains(&line) {
        let gap = if present.is_empty() || present.ends_with('\n') {
            ""
        } else {
            "\n"
        };
        files::open_with(OpenOptions::new().append(true).create(true), &file)?
            .write_all(format!("{gap}{line}").as_bytes())?;
    }
    Ok(())
}

pub fn version(text: &str) -> [u32; 3] {
    let mut numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|number| number.parse().ok());
    [(); 3].map(|()| numbers.next().unwrap_or(0))
}
