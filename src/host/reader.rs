//! Reads any host's transcript into neutral events. Each host says how its files become lines, and what
//! a line means.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Host, claude, codex};
use crate::briefing::opening;
use crate::record::{Event, Lines, PASTE, Position};
use crate::secrets::Secrets;
use crate::sys::files;
use crate::text::hash;

/// A longer line is skipped and counted. The longest seen in real sessions is 1 MB.
pub const LINE_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 64 << 10;
/// How much of the text before a bookmark must be unchanged.
const TAIL_BYTES: usize = 512;

/// A host's reader, with all that it remembers from one line to the next.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    Claude(claude::transcript::Reader),
    Codex(codex::rollout::Reader),
}

/// A place between two lines of a transcript. The default is its start.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    pub offset: u64,
    /// The length and hash of the bytes just before it, which show whether the transcript was rewritten.
    tail_bytes: usize,
    tail_hash: String,
}

/// A transcript's lines, from a bookmark on.
pub struct Source {
    input: BufReader<Box<dyn Read + Send>>,
    offset: u64,
    /// Where the transcript ended when it was opened.
    length: u64,
    /// The last line, unless it is still in the input's buffer.
    line: Vec<u8>,
    /// How much of that buffer the last line takes.
    lent: usize,
    tail: Vec<u8>,
}

/// The transcript of a subagent.
#[derive(Clone)]
pub struct SubagentFile {
    pub agent: String,
    pub path: PathBuf,
}

impl Source {
    /// `None` if the transcript does not hold the bookmark any more.
    pub fn open(host: Host, path: &Path, bookmark: &Bookmark) -> io::Result<Option<Self>> {
        let mut tail = vec![0; bookmark.tail_bytes.min(TAIL_BYTES)];
        let start = bookmark.offset.saturating_sub(tail.len() as u64);
        let (stream, length) = match host {
            Host::Claude => open_file(path, start)?,
            Host::Codex => codex::history::open(path, start)?,
        };
        if length < bookmark.offset {
            return Ok(None);
        }
        let mut input = BufReader::with_capacity(BUFFER_BYTES, stream);
        input.read_exact(&mut tail)?;
        if !tail.is_empty() && hash(&tail) != bookmark.tail_hash {
            return Ok(None);
        }
        Ok(Some(Self {
            input,
            offset: bookmark.offset,
            length,
            line: Vec::new(),
            lent: 0,
            tail,
        }))
    }

    pub fn from_start(host: Host, path: &Path) -> io::Result<Self> {
        Self::open(host, path, &Bookmark::default())?.ok_or(io::ErrorKind::UnexpectedEof.into())
    }

    /// The place after the last line that was returned.
    pub fn bookmark(&self) -> Bookmark {
        Bookmark {
            offset: self.offset,
            tail_bytes: self.tail.len(),
            tail_hash: hash(&self.tail),
        }
    }

    pub fn unread_bytes(&self) -> u64 {
        self.length.saturating_sub(self.offset)
    }

    /// The next line, or as much of it as shows that it is too long. A last line with no line end is left
    /// for `take_rest`, as the host may still be writing it.
    pub fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        self.line.clear();
        self.input.consume(std::mem::take(&mut self.lent));
        // Most lines lie whole in the buffer, and need no copy.
        if let Some(end) = memchr::memchr(b'\n', self.input.buffer()) {
            self.lent = end + 1;
            self.pass_line();
            return Ok(Some(&self.input.buffer()[..self.lent]));
        }
        let mut limited = self.input.by_ref().take(LINE_BYTES as u64 + 1);
        limited.read_until(b'\n', &mut self.line)?;
        if self.line.ends_with(b"\n") {
            self.pass_line();
        } else if self.line.len() > LINE_BYTES {
            self.offset += (self.line.len() + self.input.skip_until(b'\n')?) as u64;
            self.tail.clear();
        } else {
            return Ok(None);
        }
        Ok(Some(&self.line))
    }

    /// Once `next_line` has returned `None`, the last line if it has no line end.
    pub fn take_rest(&mut self) -> Option<&[u8]> {
        if self.line.is_empty() {
            return None;
        }
        self.pass_line();
        Some(&self.line)
    }

    fn pass_line(&mut self) {
        let line = match self.lent {
            0 => &self.line,
            length => &self.input.buffer()[..length],
        };
        self.offset += line.len() as u64;
        self.tail.clear();
        self.tail
            .extend_from_slice(&line[line.len().saturating_sub(TAIL_BYTES)..]);
    }
}

impl Reader {
    pub fn new(host: Host) -> Self {
        match host {
            Host::Claude => Reader::Claude(claude::transcript::Reader::default()),
            Host::Codex => Reader::Codex(codex::rollout::Reader::default()),
        }
    }

    pub fn host(&self) -> Host {
        match self {
            Reader::Claude(_) => Host::Claude,
            Reader::Codex(_) => Host::Codex,
        }
    }

    /// A reader for a subagent's own transcript.
    pub fn of_subagent(host: Host) -> Self {
        let mut reader = Self::new(host);
        match &mut reader {
            Reader::Claude(reader) => reader.is_subagent = true,
            // A rollout says so itself.
            Reader::Codex(_) => {}
        }
        reader
    }

    /// A reader that also emits [`Event::Output`].
    pub fn with_output(host: Host) -> Self {
        let mut reader = Self::new(host);
        match &mut reader {
            Reader::Claude(reader) => reader.tells_output = true,
            Reader::Codex(reader) => reader.tells_output = true,
        }
        reader
    }

    /// Makes the reader tell no steps, which a meter would pay for on every turn. This is not stored.
    pub fn skim(&mut self) {
        match self {
            Reader::Claude(reader) => reader.skims = true,
            Reader::Codex(reader) => reader.skims = true,
        }
    }

    pub fn read(&mut self, line: &[u8], emit: &mut dyn FnMut(Event, Position)) {
        let emit = &mut |event, position| emit(without_our_words(event), position);
        match self {
            Reader::Claude(reader) if line.len() > LINE_BYTES => reader.skip(line, emit),
            Reader::Claude(reader) => reader.read(line, emit),
            Reader::Codex(reader) if line.len() > LINE_BYTES => reader.skip(line, emit),
            Reader::Codex(reader) => reader.read(line, emit),
        }
    }

    pub fn lines(&self) -> Lines {
        match self {
            Reader::Claude(reader) => reader.lines,
            Reader::Codex(reader) => reader.lines,
        }
    }

    /// Whether a call has yet to return.
    pub fn awaits_results(&self) -> bool {
        match self {
            Reader::Claude(reader) => reader.awaits_results(),
            Reader::Codex(reader) => !reader.calls.is_empty(),
        }
    }

    /// When a line was written, if it says.
    pub fn time_of(&self, line: &[u8]) -> Option<Timestamp> {
        match self {
            Reader::Claude(_) => claude::transcript::time_of(line),
            Reader::Codex(_) => codex::rows::time_of(line),
        }
    }

    /// Redacts the text that the reader holds, so that it can be stored beside a record.
    pub fn redact(&mut self, secrets: &Secrets) {
        match self {
            Reader::Claude(reader) => reader.redact(secrets),
            Reader::Codex(reader) => reader.redact(secrets),
        }
    }

    /// Drops the one text that a reader holds from turn to turn, which may be a dropped turn's.
    pub fn forget_goal(&mut self) {
        match self {
            Reader::Claude(_) => {}
            Reader::Codex(reader) => reader.goal.clear(),
        }
    }

    /// Drops the text that the reader holds, so that it can be stored on every prompt. It can still feed a meter.
    pub fn forget_text(&mut self) {
        match self {
            Reader::Claude(reader) => reader.forget_text(),
            Reader::Codex(reader) => reader.forget_text(),
        }
    }
}

/// The transcripts of the subagents of the session that has this transcript.
pub fn subagent_files(host: Host, transcript: &Path) -> Vec<SubagentFile> {
    let files = match host {
        Host::Claude => claude::transcript::side_files::subagents(transcript),
        Host::Codex => codex::history::subagents(transcript),
    };
    files
        .into_iter()
        .map(|(agent, path)| SubagentFile { agent, path })
        .collect()
}

/// The end of a file in which the host put a command's output. `None` unless the file belongs to the transcript.
pub fn end_of_output(host: Host, transcript: &Path, file: &Path) -> Option<String> {
    match host {
        Host::Claude => claude::transcript::side_files::end_of_output(transcript, file),
        Host::Codex => None,
    }
}

/// The opening prompt of `handoff continue` is sent as the user's, and they did not write it.
fn without_our_words(mut event: Event) -> Event {
    if let Event::Said(input) = &mut event
        && let Some(found) = opening::find(&input.text)
    {
        let typed = input.typed.as_ref().unwrap_or(&input.text);
        input.typed = Some(typed.replace(found.prompt, &PASTE.to_string()));
    }
    event
}

/// A transcript that is one file, from `offset` on, and its length.
fn open_file(path: &Path, offset: u64) -> io::Result<(Box<dyn Read + Send>, u64)> {
    let mut file = files::open(path)?;
    let length = file.metadata()?.len();
    file.seek(SeekFrom::Start(offset.min(length)))?;
    Ok((Box::new(file), length))
}
