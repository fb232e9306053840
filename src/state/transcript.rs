//! Streams a transcript file through the host's reader, whole or from where a hook left off.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::host::claude::transcript::{Bookmark, LINE_BYTES, Line, Reader};
use crate::record::{Fold, Meter, Record};
use crate::secrets::Secrets;
use crate::sys::files;

const CHUNK_BYTES: u64 = 256 << 10;
/// Beyond this many, the part that must be done in order sets the pace.
const THREADS: usize = 4;
/// How far the file can trail the conversation.
pub const LAG: Duration = Duration::from_millis(450);

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    offset: u64,
    bookmark: Bookmark,
}

pub fn read(path: &Path, secrets: &Secrets) -> Result<Record> {
    let (mut reader, mut fold) = (Reader::default(), Fold::new(secrets));
    let each = |line: &Line| reader.read(line, &mut |event, position| fold.apply(event, position));
    files::open(path)
        .and_then(|file| parse_in_parallel(file, each))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(fold.finish(reader.lines))
}

/// Feeds the meter what is new. Returns false if `patience` ran out first; the next call goes on from there.
pub fn advance(
    path: &Path,
    cursor: &mut Cursor,
    meter: &mut Meter,
    patience: Duration,
) -> Result<bool> {
    let mut file = match files::open(path) {
        // The host creates it only after the first prompt.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
        file => file.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let length = file.metadata()?.len();
    if length < cursor.offset {
        (*cursor, *meter) = Default::default();
    }
    if length == cursor.offset {
        return Ok(true);
    }
    file.seek(SeekFrom::Start(cursor.offset))?;
    let (start, mut reader) = (Instant::now(), Reader::resume(&cursor.bookmark));
    let (mut input, mut chunk) = (BufReader::new(file), Vec::new());
    let is_done = loop {
        let mut size = read_chunk(&mut input, &mut chunk)?;
        for line in lines(&chunk) {
            // A last line that is still being written is left for the next call.
            let is_partial = !line.ends_with(b"\n") && line.len() <= LINE_BYTES;
            if is_partial && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err() {
                size -= line.len() as u64;
            } else {
                reader.read(&Line::parse(line), &mut |event, _| meter.apply(event));
            }
        }
        cursor.offset += size;
        let is_done = size < CHUNK_BYTES;
        if is_done || start.elapsed() > patience {
            break is_done;
        }
    };
    cursor.bookmark = reader.bookmark();
    Ok(is_done)
}

/// Calls `each` with every line, in order. Each thread reads a chunk, parses it, and waits for its turn.
fn parse_in_parallel(file: File, each: impl FnMut(&Line) + Send) -> io::Result<()> {
    let is_large = file.metadata()?.len() > 4 * CHUNK_BYTES;
    let cores = is_large
        .then(std::thread::available_parallelism)
        .and_then(Result::ok)
        .map_or(1, usize::from);
    // A turn ends when its sender is dropped, which a panic does too.
    let (source, each) = (
        Mutex::new((BufReader::new(file), mpsc::channel::<()>().1)),
        Mutex::new(each),
    );
    let work = || {
        let mut chunk = Vec::new();
        while let Ok(mut source) = source.lock() {
            if read_chunk(&mut source.0, &mut chunk)? == 0 {
                break;
            }
            let (_turn, next) = mpsc::channel();
            let previous = std::mem::replace(&mut source.1, next);
            drop(source);
            let parsed: Vec<Line> = lines(&chunk).map(Line::parse).collect();
            let _ = previous.recv();
            each.lock()
                .into_iter()
                .for_each(|mut each| parsed.iter().for_each(&mut *each));
        }
        io::Result::Ok(())
    };
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..cores.min(THREADS)).filter_map(spawn).collect();
        work()?;
        helpers.into_iter().try_for_each(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

/// Reads whole lines, and returns how many bytes that took. Of a line that is too long, enough is kept to tell.
fn read_chunk(input: &mut impl BufRead, chunk: &mut Vec<u8>) -> io::Result<u64> {
    chunk.clear();
    if (input.by_ref().take(CHUNK_BYTES).read_to_end(chunk)? as u64) < CHUNK_BYTES {
        return Ok(chunk.len() as u64);
    }
    let rest = input
        .by_ref()
        .take(LINE_BYTES as u64 + 1)
        .read_until(b'\n', chunk)?;
    let skipped = if rest > LINE_BYTES && !chunk.ends_with(b"\n") {
        input.skip_until(b'\n')?
    } else {
        0
    };
    Ok((chunk.len() + skipped) as u64)
}

/// Each with its line end.
fn lines(chunk: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memchr_iter(b'\n', chunk)
        .map(|at| at + 1)
        .chain([chunk.len()]);
    ends.scan(0, |start, end| {
        Some(&chunk[std::mem::replace(start, end)..end])
    })
    .filter(|line| !line.is_empty())
}
