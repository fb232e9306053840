//! Where a hook leaves a briefing that is too long for it, for the mod to pick up.
//!
//! The mod opens a session's spool before the host runs the SessionStart hooks, and takes it straight after. A hook
//! writes only to a spool that is open, so with no mod, no briefing is ever left on disk.

use std::path::PathBuf;

use anyhow::Result;

use super::StateDir;
use crate::sys::files::{self, WriteOptions};

pub struct Spool(PathBuf);

impl StateDir {
    pub fn spool(&self, session: &str) -> Spool {
        Spool(self.spool_file(session))
    }

    pub(super) fn spool_file(&self, session: &str) -> PathBuf {
        self.0.join("spool").join(format!("{session}.txt"))
    }
}

impl Spool {
    pub fn open(&self) -> Result<()> {
        self.put("")
    }

    pub fn is_open(&self) -> bool {
        self.0.is_file()
    }

    pub fn put(&self, text: &str) -> Result<()> {
        let options = WriteOptions {
            skip_sync: true,
            ..WriteOptions::default()
        };
        options.write(&self.0, text)
    }

    /// What a hook left, if anything. It closes the spool.
    pub fn take(&self) -> Result<Option<String>> {
        let text = files::read_text(&self.0, files::HANDOFF_BYTES);
        files::remove(&self.0)?;
        Ok(text?.filter(|text| !text.is_empty()))
    }
}
