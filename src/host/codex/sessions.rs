//! Which session a command runs in, and which sessions are loaded.
//!
//! One server runs the sessions of every terminal, so a process id tells nothing. The server holds a lock on a
//! file for each session, and unloads the session some time after its terminal left it.

use std::io::ErrorKind;
use std::path::Path;

use fs4::{FileExt, TryLockError};
use jiff::Timestamp;

use super::history::{self, Header};
use super::{config, paths};
use crate::host::event::ClearClues;
use crate::sys::liveness::Liveness;
use crate::sys::{env, files};

const LOCKS: &str = "thread-writer-locks";

/// In the model's shell, the session's id. A subagent's shell names the session that it works for.
pub fn running() -> Option<String> {
    env::var("CODEX_SESSION_ID").or_else(|| env::var("CODEX_THREAD_ID"))
}

/// The session that a file is the rollout of, if it is one.
pub fn of_rollout(path: &Path) -> Option<String> {
    if let Some(name) = paths::RolloutName::of(path) {
        return Some(name.session.to_owned());
    }
    match Header::of(path) {
        Some(header) => Some(header.id),
        None if history::has_rows(path) => Some(path.file_stem()?.to_string_lossy().into_owned()),
        None => None,
    }
}

pub fn liveness(session: &str, rollout: Option<&Path>) -> Liveness {
    match rollout.and_then(paths::home_of) {
        Some(home) if home.join(LOCKS).is_dir() => try_lock(home, session),
        _ => Liveness::Unknown,
    }
}

/// What there is to go by when `session` began with `/clear`.
pub fn clear_clues(
    session: &str,
    rollout: Option<&Path>,
    root: &Path,
    now: Timestamp,
) -> Option<ClearClues> {
    let home = match rollout.and_then(paths::home_of) {
        Some(home) => home.to_owned(),
        None => paths::home().ok()?,
    };
    let cleared_at = paths::opened_at(session).unwrap_or(now);
    let rollouts = paths::rollouts_in(&home);
    let mut loaded = Vec::new();
    for name in files::names(&home.join(LOCKS)) {
        let Some(other) = name.strip_suffix(".lock") else {
            continue;
        };
        let is_older = paths::opened_at(other).is_some_and(|time| time <= cleared_at);
        if other == session || !is_older || try_lock(&home, other) != Liveness::Running {
            continue;
        }
        // A session has no rollout until its first prompt, and then nothing says where it is.
        let files = paths::files_of(other, &rollouts);
        if files
            .last()
            .is_none_or(|file| history::is_conversation_under(file, root))
        {
            loaded.push(other.to_owned());
        }
    }
    Some(ClearClues {
        cleared_at,
        unload_delay: config::unload_delay(&home),
        loaded,
    })
}

/// A missing file means gone, too: a new server removes the files that a killed one left.
fn try_lock(home: &Path, session: &str) -> Liveness {
    match files::open(&home.join(LOCKS).join(format!("{session}.lock"))) {
        Ok(file) => match FileExt::try_lock_shared(&file) {
            Ok(()) => Liveness::Gone,
            Err(TryLockError::WouldBlock) => Liveness::Running,
            Err(TryLockError::Error(_)) => Liveness::Unknown,
        },
        Err(error) if error.kind() == ErrorKind::NotFound => Liveness::Gone,
        Err(_) => Liveness::Unknown,
    }
}
