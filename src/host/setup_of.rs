//! Picks a host's description for install, uninstall and doctor.

use std::path::Path;

use anyhow::Result;

use super::setup::{Checkout, Inspection, Sample, Scope, Setup, Target};
use super::{Host, claude, codex};

impl Host {
    pub fn setup(self) -> &'static Setup {
        match self {
            Self::Claude => &claude::setup::SETUP,
            Self::Codex => &codex::setup::SETUP,
        }
    }

    /// The install whose hooks run `binary`.
    pub fn target(self, scope: Scope, binary: &str) -> Result<Target> {
        match self {
            Self::Claude => claude::setup::target(scope, binary),
            Self::Codex => codex::setup::target(scope, binary),
        }
    }

    pub fn inspect(self, checkout: Checkout) -> Inspection {
        match self {
            Self::Claude => claude::inspect::inspect(checkout),
            Self::Codex => codex::inspect::inspect(checkout),
        }
    }

    /// `event` in the session `sample`, just after a compaction. Its transcript, `sample.jsonl` in
    /// `folder`, has the user say `words`.
    pub fn sample(self, event: &str, folder: &Path, words: &str) -> Sample {
        match self {
            Self::Claude => claude::setup::sample(event, folder, words),
            Self::Codex => codex::setup::sample(event, folder, words),
        }
    }
}
