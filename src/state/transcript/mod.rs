//! Streams a transcript file through its host's reader: into a record, into the meter from where a hook
//! left off, or for the output of its tools.

mod kept;
mod older;
mod reading;

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::host::reader::{Bookmark, Reader, Source};
use crate::record::{Event, Meter, Position, Record, SessionId, TurnSet, Turns};
use crate::secrets::Secrets;
pub use kept::{Extent, Keeper};
use reading::Reading;

/// A transcript that has not said where it began by this line never will.
const HEAD_LINES: usize = 1000;

/// What a record is to leave out of its transcript.
pub struct Narrowing<'a> {
    pub dropped: TurnSet,
    /// Whether what a fork copied from this session is left to that session's own record.
    pub leaves_out_copy: &'a dyn Fn(&SessionId) -> bool,
}

/// What the first rows of a transcript tell. It holds none of the session's words.
#[derive(Default)]
pub struct Head {
    pub folder: Option<String>,
    pub is_script: bool,
}

/// How far the meter has read.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    #[serde(flatten)]
    bookmark: Bookmark,
    reader: Option<Reader>,
}

/// What one tool call returned.
#[derive(Debug, Serialize)]
pub struct ToolOutput {
    pub turn: usize,
    pub line: usize,
    pub at: Option<Timestamp>,
    /// The tool, and its command or file.
    pub call: String,
    pub text: String,
    /// It only repeated what we store, and was left out.
    pub is_ours: bool,
}

impl ToolOutput {
    pub const LABEL: &str = "tool output";
}

/// The whole record of a transcript, read afresh.
pub fn read(host: Host, path: &Path, secrets: &Secrets, narrowing: &Narrowing) -> Result<Record> {
    let mut source = Source::from_start(host, path).with_context(|| cannot_read(path))?;
    let mut reading = Reading::new(host);
    let _ = reading
        .read(path, &mut source, secrets, narrowing, None, |_| {})
        .with_context(|| cannot_read(path))?;
    reading.read_loose_ends(path, &mut source, secrets, narrowing, None);
    reading.settle(secrets, &narrowing.dropped);
    let mut record = reading.finish(Some(Vec::new()), secrets);
    record.drop_set(&narrowing.dropped);
    Ok(record)
}

/// Reads no further than it must, however long the transcript.
pub fn head(path: &Path) -> Head {
    let (host, mut head) = (host_of(path), Head::default());
    let Ok(mut source) = Source::from_start(host, path) else {
        return head;
    };
    let mut reader = Reader::new(host);
    while head.folder.is_none()
        && reader.lines().total < HEAD_LINES
        && let Ok(Some(line)) = source.next_line()
    {
        reader.read(line, &mut |event, _| match event {
            Event::Place { folder, .. } => head.folder = folder,
            Event::Scripted => head.is_script = true,
            _ => {}
        });
    }
    head
}

fn host_of(transcript: &Path) -> Host {
    Host::session_of(transcript).map_or(Host::default(), |session| session.host)
}

/// Feeds the meter what is new. Returns false if `patience` ran out first; the next call goes on from there.
pub fn advance(
    path: &Path,
    cursor: &mut Cursor,
    meter: &mut Meter,
    patience: Duration,
) -> Result<bool> {
    let host = cursor
        .reader
        .as_ref()
        .map_or_else(|| host_of(path), Reader::host);
    let start = Instant::now();
    let mut source = match Source::open(host, path, &cursor.bookmark) {
        Ok(Some(source)) => source,
        Ok(None) => {
            *cursor = Cursor::default();
            *meter = Meter::default();
            Source::from_start(host, path).with_context(|| cannot_read(path))?
        }
        // The host creates it only after the first prompt.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
        Err(error) => return Err(error).with_context(|| cannot_read(path)),
    };
    let reader = cursor.reader.get_or_insert_with(|| Reader::new(host));
    reader.skim();
    let mut is_done = true;
    while let Some(line) = source.next_line()? {
        reader.read(line, &mut |event, _| meter.apply(event));
        if source.unread_bytes() > 0 && start.elapsed() > patience {
            is_done = false;
            break;
        }
    }
    cursor.bookmark = source.bookmark();
    // A last row may lack only its line end.
    if is_done
        && let Some(line) = source.take_rest()
        && serde_json::from_str::<IgnoredAny>(&String::from_utf8_lossy(line)).is_ok()
    {
        reader.read(line, &mut |event, _| meter.apply(event));
        cursor.bookmark = source.bookmark();
    }
    reader.forget_text();
    Ok(is_done)
}

/// Calls `each`, in order, with every tool output that `wanted` accepts. Redacting costs more
/// than reading, so `wanted` sees the raw text and must keep none of it. `each` gets it redacted.
pub fn tool_output(
    host: Host,
    path: &Path,
    secrets: &Secrets,
    mut wanted: impl FnMut(&ToolOutput) -> bool,
    mut each: impl FnMut(ToolOutput),
) -> Result<()> {
    let mut source = Source::from_start(host, path).with_context(|| cannot_read(path))?;
    let (mut reader, mut turns) = (Reader::with_output(host), Turns::default());
    let mut is_at_end = false;
    while !is_at_end {
        let mut found = Vec::new();
        let mut collect = |event, Position { line, at }| {
            turns.apply(&event, line);
            if let Event::Output { call, text } = event {
                found.push(ToolOutput {
                    turn: turns.count(),
                    line,
                    at,
                    call,
                    text,
                    is_ours: false,
                });
            }
        };
        if let Some(line) = source.next_line().with_context(|| cannot_read(path))? {
            reader.read(line, &mut collect);
        } else {
            is_at_end = true;
            reader.read(source.take_rest().unwrap_or_default(), &mut collect);
        }
        for output in found.into_iter().filter(&mut wanted) {
            each(ToolOutput {
                call: secrets.redact(&output.call),
                text: secrets.redact(&output.text),
                ..output
            });
        }
    }
    Ok(())
}

/// Whether a line passes `sieve`, or hides letters behind escapes, as no host does but a rewriting tool may.
pub fn any_line(host: Host, path: &Path, sieve: &dyn Fn(&str) -> bool) -> std::io::Result<bool> {
    let escape = memchr::memmem::Finder::new(b"\\u");
    let passes = |line: &[u8]| {
        let hides_letter = |at: usize| !matches!(line.get(at + 2..at + 5), Some(b"000" | b"001"));
        escape.find_iter(line).any(hides_letter)
            || sieve(&encoding_rs::UTF_8.decode_without_bom_handling(line).0)
    };
    let mut source = Source::from_start(host, path)?;
    while let Some(line) = source.next_line()? {
        if passes(line) {
            return Ok(true);
        }
    }
    Ok(source.take_rest().is_some_and(passes))
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
