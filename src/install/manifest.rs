//! What the installs so far have done. It lets uninstall be exact, and tells our files from the user's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::host::registration::Added;
use crate::host::setup::Target;
use crate::sys::files;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// The hash of each file in the skills' folder.
    pub files: BTreeMap<String, String>,
    pub added: Added,
    /// The hash of the settings as we left them. While it matches, the user has not edited them, and
    /// the backup is what uninstall should restore.
    #[serde(rename = "written")]
    pub settings_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rules_hash: Option<String>,
    pub made_settings: bool,
    #[serde(rename = "made_memory")]
    pub made_instructions: bool,
}

impl Manifest {
    pub fn path(target: &Target) -> PathBuf {
        target.skills.join("handoff/.installed.json")
    }

    /// A damaged manifest counts as an empty one. One from a later release is an error.
    pub fn read(target: &Target) -> Result<Self> {
        match files::read_json(&Self::path(target)) {
            Ok(Some(manifest)) => Ok(manifest),
            Err(error) if error.is::<files::Newer>() => Err(error),
            _ => Ok(Self::default()),
        }
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(String::from_utf8(files::to_json(self)?)?)
    }
}
