//! The rows that the user dropped with `handoff rules drop`. A stored handoff never changes, so a drop is
//! noted here and applied whenever the handoff is used. The notes hold ids and hashes, and no words.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::StateDir;
use crate::sys::files;
use crate::text::hash;

#[derive(Default, Serialize, Deserialize)]
struct ThreadDrops {
    rows: Vec<DroppedRow>,
}

#[derive(Serialize, Deserialize)]
pub struct DroppedRow {
    pub id: String,
    pub at: Timestamp,
    /// Hashes of the ids of the thread's handoffs at the time. In a later one, the user has said it again.
    handoffs: Vec<String>,
}

impl StateDir {
    pub fn drop_row(&self, thread: &str, handoffs: &[&str], id: &str, at: Timestamp) -> Result<()> {
        let path = self.drops_file(thread);
        let _lock = files::lock(&path.with_extension("lock"), Duration::from_secs(10))?;
        let mut drops: ThreadDrops = files::read_json(&path)?.unwrap_or_default();
        drops.rows.push(DroppedRow {
            id: id.to_owned(),
            at,
            handoffs: handoffs.iter().map(hash).collect(),
        });
        files::write(&path, files::to_json(&drops)?)
    }

    pub fn dropped_rows(&self, thread: &str, handoff: &str) -> Result<Vec<DroppedRow>> {
        let mut drops: ThreadDrops =
            files::read_json(&self.drops_file(thread))?.unwrap_or_default();
        let handoff = hash(handoff);
        drops.rows.retain(|row| row.handoffs.contains(&handoff));
        Ok(drops.rows)
    }

    fn drops_file(&self, thread: &str) -> PathBuf {
        self.0
            .join("dropped")
            .join(format!("{}.json", hash(thread)))
    }
}
