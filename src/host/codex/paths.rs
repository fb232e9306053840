//! Where Codex keeps its rollouts, which are its transcripts, and how it names them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use crate::sys::{env, files};

pub const HOME: &str = "CODEX_HOME";
const ROLLOUT_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// Rollouts lie in sessions/YYYY/MM/DD/.
const FOLDER_DEPTH: usize = 3;

/// The parts of `rollout-TIME-SESSION[_FILE].jsonl[.zst]`. Each rewind starts a file with an id of its own.
pub struct RolloutName<'a> {
    pub session: &'a str,
    /// What another rollout calls this one when it builds on it.
    pub file: &'a str,
}

impl<'a> RolloutName<'a> {
    pub fn of(path: &'a Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.strip_prefix("rollout-")?;
        let name = name.trim_end_matches(".zst").strip_suffix(".jsonl")?;
        let ids = name.get("2000-01-01T00-00-00-".len()..)?;
        let (session, file) = ids.split_once('_').unwrap_or((ids, ids));
        Some(Self { session, file })
    }

    pub fn follows_rewind(&self) -> bool {
        self.session != self.file
    }
}

pub fn home() -> Result<PathBuf> {
    let home = env::path(HOME)
        .or_else(|| Some(env::home()?.join(".codex")))
        .context("found no home folder; set CODEX_HOME")?;
    Ok(std::path::absolute(home)?)
}

/// The home that holds a rollout. It can differ from ours, which another terminal's variables chose.
pub fn home_of(rollout: &Path) -> Option<&Path> {
    let mut folders = rollout.ancestors().skip(1).take(FOLDER_DEPTH + 1);
    let is_top = |folder: &&Path| ROLLOUT_FOLDERS.iter().any(|name| folder.ends_with(name));
    folders.find(is_top)?.parent()
}

/// Every rollout in a home.
pub fn rollouts_in(home: &Path) -> Vec<PathBuf> {
    let mut rollouts = Vec::new();
    for folder in ROLLOUT_FOLDERS {
        collect(&home.join(folder), FOLDER_DEPTH, &mut rollouts);
    }
    rollouts
}

/// The rollouts that this one may refer to: those of its home, or of its folder if it was copied out.
pub fn rollouts_near(rollout: &Path) -> Vec<PathBuf> {
    if let Some(home) = home_of(rollout) {
        return rollouts_in(home);
    }
    let mut rollouts = Vec::new();
    if let Some(folder) = rollout.parent() {
        collect(folder, 0, &mut rollouts);
    }
    rollouts
}

/// A session's files, oldest first. Names hold local time, which can run backwards, and ids do not.
pub fn files_of(session: &str, rollouts: &[PathBuf]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in rollouts {
        if let Some(name) = RolloutName::of(path)
            && name.session == session
        {
            found.push(((name.follows_rewind(), name.file), path));
        }
    }
    found.sort();
    // While a file is being compressed, it is there twice.
    found.dedup_by_key(|(order, _)| *order);
    found.into_iter().map(|(_, path)| path.clone()).collect()
}

pub fn find_transcript(session: &str) -> Option<PathBuf> {
    files_of(session, &rollouts_in(&home().ok()?)).pop()
}

/// When a session was opened. Its id is a UUID of version 7, which starts with the time.
pub fn opened_at(session: &str) -> Option<Timestamp> {
    let digits = session.replace('-', "");
    if digits.len() != 32 || digits.get(12..13)? != "7" {
        return None;
    }
    Timestamp::from_millisecond(i64::from_str_radix(digits.get(..12)?, 16).ok()?).ok()
}

fn collect(folder: &Path, depth: usize, rollouts: &mut Vec<PathBuf>) {
    let paths = files::names(folder)
        .into_iter()
        .map(|name| folder.join(name));
    rollouts.extend(paths.filter(|path| RolloutName::of(path).is_some()));
    if depth > 0 {
        for subfolder in files::subfolders(folder) {
            collect(&subfolder, depth - 1, rollouts);
        }
    }
}
