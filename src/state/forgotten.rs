//! Remembers how much of a session the user had us forget. The host's transcript is not ours to erase, and
//! without this a link or a search would read the words from there again.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::StateDir;
use crate::sys::files;

#[derive(Serialize, Deserialize)]
struct ForgottenTurns {
    turns: usize,
}

impl StateDir {
    /// What was once forgotten stays so, whatever `turns` is.
    pub fn forget_turns(&self, session: &str, turns: usize) -> Result<()> {
        let known = files::read_json::<ForgottenTurns>(&self.forgotten_file(session));
        if matches!(known, Ok(Some(known)) if known.turns >= turns) {
            return Ok(());
        }
        files::write(
            &self.forgotten_file(session),
            files::to_json(&ForgottenTurns { turns })?,
        )
    }

    /// How many of the session's first turns are forgotten, if `forget` or `--last-turns` dropped any.
    pub fn forgotten_turns(&self, session: &str) -> Option<usize> {
        match files::read_json::<ForgottenTurns>(&self.forgotten_file(session)) {
            Ok(found) => found.map(|found| found.turns),
            // In doubt, all of it stays forgotten.
            Err(_) => Some(usize::MAX),
        }
    }

    fn forgotten_file(&self, session: &str) -> PathBuf {
        self.0.join("forgotten").join(format!("{session}.json"))
    }
}
