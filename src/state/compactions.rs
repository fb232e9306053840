//! The context size at each model's last automatic compaction, which is the best guess at its next.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{SessionState, StateDir};
use crate::sys::files;
use crate::text;

#[derive(Default, Serialize, Deserialize)]
struct Compactions {
    tokens: BTreeMap<String, u64>,
}

impl StateDir {
    /// The context size at the last automatic compaction of this session's model.
    pub fn last_compaction(&self, session: &SessionState) -> Option<u64> {
        self.compactions().tokens.get(&model_key(session)?).copied()
    }

    pub(super) fn store_compaction(&self, session: &SessionState, tokens: u64) -> Result<()> {
        let Some(key) = model_key(session) else {
            return Ok(());
        };
        let mut compactions = self.compactions();
        compactions.tokens.insert(key, tokens);
        files::write(&self.compactions_file(), files::to_json(&compactions)?)
    }

    fn compactions(&self) -> Compactions {
        match files::read_json(&self.compactions_file()) {
            Ok(Some(compactions)) => compactions,
            _ => Compactions::default(),
        }
    }

    fn compactions_file(&self) -> PathBuf {
        self.0.join("compactions.json")
    }
}

/// One model has different compaction points under different windows.
fn model_key(session: &SessionState) -> Option<String> {
    let model = text::slug(session.meter.model.as_ref()?);
    if session.window > Some(200_000) {
        Some(format!("{model}+large"))
    } else {
        Some(model)
    }
}
