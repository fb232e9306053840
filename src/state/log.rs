//! The log of errors that hooks swallow. It is bounded, and failing to write it is not an error.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use jiff::Timestamp;

use super::StateDir;
use crate::secrets::Secrets;
use crate::sys::files;
use crate::text::{clip, printable};

/// At this size the log replaces its one predecessor and starts again.
const LOG_BYTES: u64 = 64 << 10;

pub fn path(state: &StateDir) -> PathBuf {
    state.0.join("errors.log")
}

pub fn append(state: &StateDir, message: &str) {
    let path = path(state);
    let line = format!(
        "{:.0} {}\n",
        Timestamp::now(),
        clip(&printable(&Secrets::default().redact(message)), 400)
    );
    if path
        .metadata()
        .is_ok_and(|metadata| metadata.len() > LOG_BYTES)
    {
        let _ = files::rename(&path, &path.with_extension("log.old"));
    }
    let file = files::create_dir(&state.0)
        .and_then(|()| files::open_with(OpenOptions::new().append(true).create(true), &path));
    let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
}

/// Oldest first.
pub fn read(state: &StateDir) -> Vec<(Timestamp, String)> {
    let text = files::read_text(&path(state), files::DRAFT_BYTES)
        .ok()
        .flatten()
        .unwrap_or_default();
    text.lines()
        .filter_map(|line| line.split_once(' '))
        .filter_map(|(time, message)| Some((time.parse().ok()?, message.to_owned())))
        .collect()
}
