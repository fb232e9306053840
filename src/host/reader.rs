//! Reads any host's transcript into neutral events. Each host says how its files become lines, and what
//! a line means.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use serde::de::IgnoredAny;

use super::{Host, claude};
use crate::record::{Event, Lines, Position};
use crate::sys::files;

pub use claude::transcript::Bookmark;

/// A longer line is skipped and counted. The longest seen in real sessions is 1 MB.
pub const LINE_BYTES: usize = 16 << 20;
const BUFFER_BYTES: usize = 64 << 10;

pub enum Reader {
    Claude(claude::transcript::Reader),
}

/// A transcript's lines, from some offset on.
pub struct Source {
    input: Box<dyn BufRead>,
    /// Where the next line starts.
    pub offset: u64,
    /// Where the transcript ended when it was opened.
    pub length: u64,
    line: Vec<u8>,
}

impl Source {
    pub fn open(host: Host, path: &Path, offset: u64) -> io::Result<Self> {
        let mut file = match host {
            Host::Claude => files::open(path)?,
        };
        let length = file.metadata()?.len();
        file.seek(SeekFrom::Start(offset))?;
        Ok(Self {
            input: Box::new(BufReader::with_capacity(BUFFER_BYTES, file)),
            offset,
            length,
            line: Vec::new(),
        })
    }

    /// The next line, or as much of it as shows that it is too long. A last line that the host is still
    /// writing is left unread.
    pub fn next_line(&mut self) -> io::Result<Option<&[u8]>> {
        self.line.clear();
        let mut limited = self.input.by_ref().take(LINE_BYTES as u64 + 1);
        let mut size = limited.read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            if size > LINE_BYTES {
                size += self.input.skip_until(b'\n')?;
            } else if serde_json::from_slice::<IgnoredAny>(&self.line).is_err() {
                return Ok(None);
            }
        }
        self.offset += size as u64;
        Ok(Some(&self.line))
    }

    /// What `next_line` left unread when it returned `None`.
    pub fn unfinished_line(&self) -> &[u8] {
        &self.line
    }
}

impl Reader {
    /// Goes on from a bookmark. The default one is the start of a transcript.
    pub fn resume(host: Host, bookmark: &Bookmark) -> Self {
        match host {
            Host::Claude => Reader::Claude(claude::transcript::Reader::resume(bookmark)),
        }
    }

    pub fn bookmark(&self) -> Bookmark {
        match self {
            Reader::Claude(reader) => reader.bookmark(),
        }
    }

    pub fn lines(&self) -> Lines {
        match self {
            Reader::Claude(reader) => reader.lines,
        }
    }

    pub fn read(&mut self, line: &[u8], emit: &mut impl FnMut(Event, Position)) {
        match self {
            Reader::Claude(reader) if line.len() > LINE_BYTES => {
                reader.lines.total += 1;
                reader.lines.too_long += 1;
            }
            Reader::Claude(reader) => reader.read(line, emit),
        }
    }
}
