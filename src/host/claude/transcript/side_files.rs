//! The files that the host keeps in a folder beside a transcript: its subagents' transcripts, and output
//! that was too long for the model.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::sys::files;

const END_BYTES: u64 = 16 << 10;
/// A workflow's agents are two folders down.
const DEPTH: usize = 3;

/// Each subagent's id and transcript.
pub fn subagents(transcript: &Path) -> Vec<(String, PathBuf)> {
    let mut found = Vec::new();
    collect(
        &transcript.with_extension("").join("subagents"),
        DEPTH,
        &mut found,
    );
    found.sort();
    found
}

/// A transcript can name any path, so only the file's name is taken from it.
pub fn end_of_output(transcript: &Path, named: &Path) -> Option<String> {
    let folder = transcript.with_extension("");
    let path = folder.join("tool-results").join(named.file_name()?);
    if !files::has_no_link(&folder, &path) {
        return None;
    }
    let mut file = files::open(&path).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(END_BYTES);
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut bytes = Vec::new();
    file.take(END_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn collect(folder: &Path, depth: usize, found: &mut Vec<(String, PathBuf)>) {
    for name in files::names(folder) {
        match name
            .strip_prefix("agent-")
            .and_then(|rest| rest.strip_suffix(".jsonl"))
        {
            Some(id) => found.push((id.to_owned(), folder.join(&name))),
            None if depth > 1 && !name.contains('.') => {
                collect(&folder.join(name), depth - 1, found)
            }
            None => {}
        }
    }
}
