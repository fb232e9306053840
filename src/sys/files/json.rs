//! Stored JSON, which names the version of its format.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::read::read;
use crate::text;

/// The version in every JSON file that we store. Handoffs and plans have their own.
const JSON_FORMAT: u64 = 1;
pub const JSON_BYTES: u64 = 64 << 20;

/// A stored file from a later release, which must be neither read nor replaced.
#[derive(Debug)]
pub struct Newer(PathBuf);

impl std::fmt::Display for Newer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            formatter,
            "{} has a newer format than this release reads; upgrade handoff",
            self.0.display()
        )
    }
}

impl std::error::Error for Newer {}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match read(path, JSON_BYTES)? {
        Some(bytes) => from_json(&bytes, path).map(Some),
        None => Ok(None),
    }
}

/// Reads a stored value, if its bytes have this hash.
pub fn read_json_with_hash<T: DeserializeOwned>(path: &Path, hash: &str) -> Option<T> {
    let bytes = read(path, JSON_BYTES).ok()??;
    if text::hash(&bytes) != hash {
        return None;
    }
    from_json(&bytes, path).ok()
}

fn from_json<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct StoredFormat {
        format: u64,
    }
    let damaged = || format!("{} is damaged", path.display());
    let version: StoredFormat = serde_json::from_slice(bytes).with_context(damaged)?;
    if version.format > JSON_FORMAT {
        bail!(Newer(path.to_owned()));
    }
    serde_json::from_slice(bytes).with_context(damaged)
}

pub fn to_json(value: &impl Serialize) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Versioned<T> {
        format: u64,
        #[serde(flatten)]
        value: T,
    }
    Ok(serde_json::to_vec(&Versioned {
        format: JSON_FORMAT,
        value,
    })?)
}
