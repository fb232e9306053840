//! Where Claude Code keeps its settings and transcripts, and how it writes a path.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use unicode_normalization::UnicodeNormalization;

use crate::sys::{env, files};

pub const CONFIG_DIR: &str = "CLAUDE_CONFIG_DIR";
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
/// Past this length, the host shortens the name of a project's transcript folder and adds a hash.
const FOLDER_NAME_CHARS: usize = 200;

pub fn config_dir() -> Result<PathBuf> {
    let dir = env::path(CONFIG_DIR)
        .or_else(|| Some(env::home()?.join(".claude")))
        .context("found no home folder; set CLAUDE_CONFIG_DIR")?;
    Ok(std::path::absolute(dir)?)
}

/// The settings files that apply in a project, weakest first.
pub fn settings_files(root: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Ok(dir) = config_dir() {
        paths.push(dir.join("settings.json"));
    }
    paths.push(root.join(".claude/settings.json"));
    paths.push(root.join(LOCAL_SETTINGS));
    // In the home folder, the project's file is the user's.
    paths.dedup();
    paths
}

/// Has an administrator's settings, which beat all others.
pub fn managed_folder() -> &'static Path {
    Path::new(match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    })
}

/// The settings files in that folder, weakest first.
pub fn managed_settings(folder: &Path) -> Vec<PathBuf> {
    let parts = folder.join("managed-settings.d");
    let mut names = files::names(&parts);
    names.retain(|name| name.ends_with(".json") && !name.starts_with('.'));
    names.sort();
    let mut paths = vec![folder.join("managed-settings.json")];
    paths.extend(names.iter().map(|name| parts.join(name)));
    paths
}

pub fn find_transcript(session: &str) -> Option<PathBuf> {
    transcript_folders()
        .into_iter()
        .map(|folder| folder.join(format!("{session}.jsonl")))
        .filter(|path| path.is_file())
        .max_by_key(|path| files::modified(path))
}

/// The transcripts of sessions that may have started at or under `root`. The host's folder names
/// are lossy, so the caller must check each.
pub fn transcripts_under(root: &Path) -> Vec<PathBuf> {
    // On macOS the host composes accents (NFC), which Finder writes apart from their letters.
    let root = root.to_string_lossy();
    let prefixes = [&*root, &root.nfc().collect::<String>()].map(transcript_folder_name);
    let mut transcripts = Vec::new();
    for folder in transcript_folders() {
        let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
        if !prefixes
            .iter()
            .any(|prefix| folder_name.starts_with(prefix))
        {
            continue;
        }
        for name in files::names(&folder) {
            if name.ends_with(".jsonl") {
                transcripts.push(folder.join(name));
            }
        }
    }
    transcripts
}

/// A path as the host's rules and Git Bash take it: `C:\Users` is `/c/Users`.
pub fn posix(path: &Path) -> String {
    let text = path.to_string_lossy();
    if !cfg!(windows) {
        return text.into_owned();
    }
    let text = text.replace('\\', "/");
    match text.split_once(':') {
        Some((drive, rest)) => format!("/{}{rest}", drive.to_lowercase()),
        None => text,
    }
}

fn transcript_folders() -> Vec<PathBuf> {
    match config_dir() {
        Ok(dir) => files::subfolders(&dir.join("projects")),
        Err(_) => Vec::new(),
    }
}

fn transcript_folder_name(start: &str) -> String {
    let mut name = String::new();
    for c in start.chars() {
        if c.is_ascii_alphanumeric() {
            name.push(c);
        } else {
            name += &"-".repeat(c.len_utf16());
        }
    }
    name.truncate(FOLDER_NAME_CHARS);
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_administrators_parts_follow_the_main_file_by_name() {
        let folder = tempfile::tempdir().unwrap();
        let part = |name: &str| folder.path().join("managed-settings.d").join(name);
        for name in ["20.json", "10.json", ".hidden.json", "notes.txt"] {
            files::write(&part(name), "{}").unwrap();
        }
        let main = folder.path().join("managed-settings.json");
        let expected = [main, part("10.json"), part("20.json")];
        assert_eq!(managed_settings(folder.path()), expected);
    }
}
