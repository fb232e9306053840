//! Stored JSON, which names the version of its format.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::read::{open, read};
use crate::text;

/// The version in every JSON file that we store. Handoffs and plans have their own.
const JSON_FORMAT: u64 = 1;
/// How such a file starts, which saves a pass over it to find its version.
const OUR_START: &str = r#"{"format":1,"#;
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

/// Fails if a later release stored this file. Only its start is read if that shows it to be ours.
pub fn ensure_not_newer(path: &Path) -> Result<()> {
    let mut start = [0; OUR_START.len()];
    let was_read = open(path).and_then(|mut file| file.read_exact(&mut start));
    if was_read.is_err() || start == OUR_START.as_bytes() {
        return Ok(());
    }
    match read_json::<IgnoredAny>(path) {
        Err(error) if error.is::<Newer>() => Err(error),
        _ => Ok(()),
    }
}

fn from_json<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    let json = checked_text(bytes, path)?;
    serde_json::from_str(json).with_context(|| damaged(path))
}

/// The text of a file whose format this release reads.
fn checked_text<'a>(bytes: &'a [u8], path: &Path) -> Result<&'a str> {
    #[derive(Deserialize)]
    struct StoredFormat {
        format: u64,
    }
    let json = str::from_utf8(bytes).with_context(|| damaged(path))?;
    if !json.starts_with(OUR_START) {
        let version: StoredFormat = serde_json::from_str(json).with_context(|| damaged(path))?;
        ensure!(version.format <= JSON_FORMAT, Newer(path.to_owned()));
    }
    Ok(json)
}

fn damaged(path: &Path) -> String {
    format!("{} is damaged", path.display())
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

#[cfg(test)]
#[test]
fn what_we_write_starts_with_its_format() {
    let bytes = to_json(&serde_json::json!({ "a": 1 })).unwrap();
    assert!(bytes.starts_with(OUR_START.as_bytes()));
}
