//! The turns of each session that the user dropped. The host's transcript is not ours to erase, and without this
//! the words would be read from there again.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{LOCK_PATIENCE, StateDir};
use crate::record::{SessionId, TurnSet};
use crate::sys::files;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Forgotten {
    dropped: TurnSet,
    /// Release 0.1 could only drop so many turns from the start.
    #[serde(skip_serializing)]
    turns: Option<usize>,
}

impl StateDir {
    /// What was once dropped stays so.
    pub fn drop_turns(&self, id: &SessionId, turns: &TurnSet) -> Result<()> {
        let _lock = files::lock(&self.0.join("forgotten/lock"), LOCK_PATIENCE)?;
        let mut dropped = self.dropped_turns(id);
        dropped.add(turns);
        let forgotten = Forgotten {
            dropped,
            turns: None,
        };
        files::write(&self.forgotten_file(id), files::to_json(&forgotten)?)
    }

    pub fn dropped_turns(&self, id: &SessionId) -> TurnSet {
        match files::read_json::<Forgotten>(&self.forgotten_file(id)) {
            Ok(None) => TurnSet::default(),
            Ok(Some(found)) => found.turns.map_or(found.dropped, TurnSet::through),
            // In doubt, all of it stays forgotten.
            Err(_) => TurnSet::through(usize::MAX),
        }
    }

    fn forgotten_file(&self, id: &SessionId) -> PathBuf {
        self.0.join("forgotten").join(format!("{id}.json"))
    }
}
