//! Streams a transcript file through the host's reader, whole or from where a hook left off.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::claude::transcript::{Bookmark, Reader};
use crate::files;
use crate::record::{Fold, Meter, Record};
use crate::secrets::Secrets;

/// A longer line is skipped and counted. The longest seen in real sessions is 1 MB.
pub const LINE_BYTES: usize = 16 << 20;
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
    let each = |line: Option<&[u8]>, _| {
        match line {
            Some(line) => reader.read_line(line, &mut |event, position| fold.apply(event, position)),
            None => reader.skip_long_line(),
        }
        true
    };
    files::open(path)
        .and_then(|file| for_each_line(file, each))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(fold.finish(reader.lines))
}

/// Feeds the meter what is new. Returns false if `patience` ran out first; the next call goes on from there.
pub fn advance(path: &Path, cursor: &mut Cursor, meter: &mut Meter, patience: Duration) -> Result<bool> {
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
    let (start, mut reader, mut in_time) = (Instant::now(), Reader::resume(&cursor.bookmark), true);
    for_each_line(file, |line, size| {
        // A last line that is still being written is left for the next call.
        if line.is_some_and(|line| {
            !line.ends_with(b"\n") && serde_json::from_slice::<serde::de::IgnoredAny>(line).is_err()
        }) {
            return false;
        }
        line.into_iter().for_each(|line| reader.read_line(line, &mut |event, _| meter.apply(event)));
        cursor.offset += size as u64;
        in_time = start.elapsed() < patience;
        in_time
    })?;
    cursor.bookmark = reader.bookmark();
    Ok(in_time)
}

/// Calls `each` with every line, or `None` for one that is too long, and its size, until it returns false.
fn for_each_line(file: impl Read, mut each: impl FnMut(Option<&[u8]>, usize) -> bool) -> io::Result<()> {
    let mut input = BufReader::with_capacity(256 << 10, file);
    let (mut partial, mut size) = (Vec::new(), 0);
    loop {
        let buffer = input.fill_buf()?;
        let newline = memchr::memchr(b'\n', buffer);
        let piece = &buffer[..newline.map_or(buffer.len(), |at| at + 1)];
        let (length, is_whole) = (piece.len(), newline.is_some() || piece.is_empty());
        size += length;
        // A line that lies within the buffer, as most do, is not copied.
        if (size > length || !is_whole) && size <= LINE_BYTES {
            partial.extend_from_slice(piece);
        }
        if is_whole {
            let line = if size > length { &partial } else { piece };
            if size == 0 || !each((size <= LINE_BYTES).then_some(line), size) {
                return Ok(());
            }
            partial.clear();
            size = 0;
        }
        input.consume(length);
    }
}
