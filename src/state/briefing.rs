//! The last briefing that each session was given. `show --last` prints it, and the mod collects it from here.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::StateDir;
use crate::record::SessionId;
use crate::sys::files;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LastBriefing {
    /// Exactly what the model got. Empty before the first.
    pub text: String,
    pub time: Timestamp,
    /// The sessions whose words it holds.
    pub sources: Vec<SessionId>,
    /// The mod is waiting to put a longer text in the place of the next one.
    pub is_awaited: bool,
    /// That longer text, until the mod takes it.
    pub longer: Option<String>,
}

impl StateDir {
    pub fn briefing_file(&self, id: &SessionId) -> PathBuf {
        self.briefings_folder().join(format!("{id}.json"))
    }

    pub fn briefings_folder(&self) -> PathBuf {
        self.0.join("briefings")
    }
}

impl LastBriefing {
    pub fn read(path: &Path) -> Option<Self> {
        files::read_json(path).ok()?
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        if self.text.is_empty() && !self.is_awaited {
            return files::remove(path).map(drop);
        }
        files::write_unsynced(path, files::to_json(self)?)
    }
}
