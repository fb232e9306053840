//! Joins the files that hold one session's history into one stream.
//!
//! A rewind starts a new file for the same session, and a fork starts one for a new session. Neither repeats
//! the history. So the stream is: what the session was forked from, up to the fork, and then each of its own
//! files whole. It only ever grows, and the reader marks what a rewind took back.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use ruzstd::decoding::StreamingDecoder;
use serde::Deserialize;

use super::paths::{self, RolloutName};
use super::rows::{RolloutRow, text_of};
use crate::host::json::BOM;
use crate::sys::files;

/// The first row holds the model's instructions, which take about 20 KB.
const HEADER_BYTES: u64 = 1 << 20;
/// Forks of forks deeper than this are taken for a circle.
const MOST_FORKS: usize = 100;

/// The name on the row with which Codex hands a fresh session its plan, where it can write no file for it.
pub const HANDED_PLAN: &str = "proposed_plan";

/// What a rollout's first row says about it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Header {
    pub id: String,
    /// For a subagent, that of the conversation that it works for.
    session_id: String,
    pub cwd: Option<String>,
    pub cli_version: Option<String>,
    pub forked_from_id: Option<String>,
    pub history_base: Option<Base>,
    pub history_mode: Option<String>,
    thread_source: Option<String>,
    source: serde_json::Value,
}

#[derive(Deserialize)]
pub struct Base {
    pub thread_id: String,
    pub end_ordinal_exclusive: usize,
    end_byte_offset: u64,
}

/// A file, or its first `limit` bytes.
struct Part {
    path: PathBuf,
    limit: u64,
}

impl Header {
    /// `None` if the file is no rollout.
    pub fn of(path: &Path) -> Option<Self> {
        let file = files::open(path).ok()?;
        let input: Box<dyn Read + Send> = if is_compressed(path) {
            Box::new(StreamingDecoder::new(file).ok()?)
        } else {
            Box::new(file)
        };
        let mut line = Vec::new();
        let mut input = BufReader::new(input.take(HEADER_BYTES));
        input.read_until(b'\n', &mut line).ok()?;
        Self::of_row(String::from_utf8_lossy(&line).trim_start_matches(BOM))
    }

    pub fn of_row(line: &str) -> Option<Self> {
        #[derive(Deserialize)]
        #[serde(tag = "type", content = "payload", rename_all = "snake_case")]
        enum FirstRow {
            SessionMeta(Header),
        }
        let FirstRow::SessionMeta(header) =
            FirstRow::deserialize(&mut serde_json::Deserializer::from_str(line)).ok()?;
        Some(header)
    }

    /// Whether an agent, and no person, writes this session's prompts.
    pub fn is_subagent(&self) -> bool {
        self.thread_source.as_deref() == Some("subagent") || self.source.get("subagent").is_some()
    }

    pub fn is_script(&self) -> bool {
        self.source == "exec"
    }

    /// Whether this is a terminal's own conversation, unlike a subagent's or a side chat.
    pub fn is_main(&self) -> bool {
        !self.is_subagent() && self.thread_source.as_deref().is_none_or(|by| by == "user")
    }
}

/// Whether a file that has lost both its name and its first row is a rollout all the same.
pub fn has_rows(path: &Path) -> bool {
    let Ok(file) = files::open(path) else {
        return false;
    };
    let lines = BufReader::new(file.take(HEADER_BYTES)).split(b'\n');
    lines.map_while(Result::ok).take(5).any(|line| {
        let line = String::from_utf8_lossy(&line);
        let row = serde_json::from_str::<RolloutRow>(&line);
        row.is_ok_and(|row| ["event_msg", "response_item"].contains(&row.kind))
    })
}

/// The plan that a session was opened with.
pub fn handed_plan(path: &Path) -> Option<String> {
    let lines = BufReader::new(files::open(path).ok()?.take(HEADER_BYTES)).lines();
    lines.map_while(Result::ok).find_map(|line| {
        let row: RolloutRow = serde_json::from_str(&line).ok()?;
        let is_plan = row.payload.name.text() == HANDED_PLAN;
        is_plan.then(|| text_of(&row.payload.output).trim().to_owned())
    })
}

/// The history that ends in `path`, from `offset` on, and its whole length.
pub fn open(path: &Path, offset: u64) -> io::Result<(Box<dyn Read + Send>, u64)> {
    let mut stream: Box<dyn Read + Send> = Box::new(io::empty());
    let mut length = 0;
    for (index, part) in parts(path, u64::MAX, MOST_FORKS).iter().enumerate() {
        // A crash can leave a file's last line unfinished, and the next file's first must not join it.
        if index > 0 {
            if offset <= length {
                stream = Box::new(stream.chain(&b"\n"[..]));
            }
            length += 1;
        }
        let mut file = open_plain(&part.path)?;
        let size = file.metadata()?.len().min(part.limit);
        let start = offset.saturating_sub(length).min(size);
        file.seek(SeekFrom::Start(start))?;
        stream = Box::new(stream.chain(file.take(size - start)));
        length += size;
    }
    Ok((stream, length))
}

/// The newest file of each conversation that started at or under `root`.
pub fn transcripts_under(root: &Path) -> Vec<PathBuf> {
    let Ok(home) = paths::home() else {
        return Vec::new();
    };
    let rollouts = paths::rollouts_in(&home);
    let names = || rollouts.iter().filter_map(|path| RolloutName::of(path));
    let rewound = names().filter(RolloutName::follows_rewind);
    let rewound: BTreeSet<&str> = rewound.map(|name| name.session).collect();
    let mut newest: Vec<PathBuf> = rollouts.clone();
    newest.retain(|path| RolloutName::of(path).is_some_and(|name| !rewound.contains(name.session)));
    for session in rewound {
        newest.extend(paths::files_of(session, &rollouts).pop());
    }
    newest.retain(|path| is_conversation_under(path, root));
    newest
}

/// The id and rollout of each subagent that worked for the session of this rollout.
pub fn subagents(rollout: &Path) -> Vec<(String, PathBuf)> {
    let Some(parent) = RolloutName::of(rollout) else {
        return Vec::new();
    };
    let last_written = files::modified(rollout);
    let mut found = Vec::new();
    for path in paths::rollouts_near(rollout) {
        // Ids sort by time, which spares opening all but the files that began while the session ran.
        if let Some(name) = RolloutName::of(&path)
            && name.session > parent.session
            && paths::opened_at(name.session) <= last_written
            && let Some(header) = Header::of(&path)
            && header.is_subagent()
            && header.session_id == parent.session
        {
            found.push((header.id, path));
        }
    }
    found
}

pub fn is_conversation_under(rollout: &Path, root: &Path) -> bool {
    let Some(header) = Header::of(rollout) else {
        return false;
    };
    // Codex writes the folder as the user named it, which may be through a link.
    let is_under = |cwd: &str| {
        Path::new(cwd).starts_with(root)
            || dunce::canonicalize(cwd).is_ok_and(|real| real.starts_with(root))
    };
    header.is_main() && header.cwd.as_deref().is_some_and(is_under)
}

/// A file that is missing is left out. The reader sees that the history starts in its middle, and says so.
fn parts(path: &Path, limit: u64, forks_left: usize) -> Vec<Part> {
    let mut earlier = Vec::new();
    if let Some(name) = RolloutName::of(path)
        && name.follows_rewind()
    {
        let is_other =
            |file: &PathBuf| RolloutName::of(file).is_some_and(|it| it.file != name.file);
        let all = paths::files_of(name.session, &paths::rollouts_near(path));
        earlier.extend(all.into_iter().take_while(is_other));
    }
    let first = earlier.first().map_or(path, PathBuf::as_path);
    let mut found = Vec::new();
    if forks_left > 0
        && let Some(base) = Header::of(first).and_then(|header| header.history_base)
        && let Some(file) = find_file(&base.thread_id, path)
    {
        found = parts(&file, base.end_byte_offset, forks_left - 1);
    }
    for path in earlier {
        let limit = u64::MAX;
        found.push(Part { path, limit });
    }
    let path = path.to_owned();
    found.push(Part { path, limit });
    found
}

fn find_file(id: &str, near: &Path) -> Option<PathBuf> {
    let mut rollouts = paths::rollouts_near(near).into_iter();
    rollouts.find(|path| path != near && RolloutName::of(path).is_some_and(|name| name.file == id))
}

fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// A compressed rollout is unpacked into a temporary file that has no name.
fn open_plain(path: &Path) -> io::Result<File> {
    let file = files::open(path)?;
    if !is_compressed(path) {
        return Ok(file);
    }
    let mut plain = tempfile::tempfile()?;
    unpack(BufReader::new(file), &mut plain).map_err(|error| {
        let path = path.display();
        io::Error::other(format!(
            "{path} does not unpack ({error}); `zstd -d` may save a part of it"
        ))
    })?;
    Ok(plain)
}

fn unpack(mut packed: impl BufRead, plain: &mut File) -> io::Result<()> {
    while !packed.fill_buf()?.is_empty() {
        let mut frame = StreamingDecoder::new(&mut packed).map_err(io::Error::other)?;
        io::copy(&mut frame, plain)?;
    }
    Ok(())
}
