//! Streams a transcript file through the host's reader, whole or from where a hook left off.

use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::host::reader::{Bookmark, Reader, Source};
use crate::record::{Fold, Meter, Record};
use crate::secrets::Secrets;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    offset: u64,
    bookmark: Bookmark,
}

pub fn read(path: &Path, secrets: &Secrets) -> Result<Record> {
    read_of(Host::default(), path, secrets)
}

pub fn read_of(host: Host, path: &Path, secrets: &Secrets) -> Result<Record> {
    let failure = || format!("cannot read {}", path.display());
    let mut source = Source::open(host, path, 0).with_context(failure)?;
    let mut reader = Reader::resume(host, &Bookmark::default());
    let mut fold = Fold::new(secrets);
    let mut apply = |event, position| fold.apply(event, position);
    while let Some(line) = source.next_line().with_context(failure)? {
        reader.read(line, &mut apply);
    }
    if !source.unfinished_line().is_empty() {
        reader.read(source.unfinished_line(), &mut apply);
    }
    Ok(fold.finish(reader.lines()))
}

/// Feeds the meter what is new. Returns false if `patience` ran out first; the next call goes on from there.
pub fn advance(
    path: &Path,
    cursor: &mut Cursor,
    meter: &mut Meter,
    patience: Duration,
) -> Result<bool> {
    let host = Host::default();
    let start = Instant::now();
    let mut source = match Source::open(host, path, cursor.offset) {
        // The host creates it only after the first prompt.
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(true),
        source => source.with_context(|| format!("cannot read {}", path.display()))?,
    };
    if source.length < cursor.offset {
        *cursor = Cursor::default();
        *meter = Meter::default();
        source = Source::open(host, path, 0)?;
    }
    let mut reader = Reader::resume(host, &cursor.bookmark);
    let mut is_done = true;
    while let Some(line) = source.next_line()? {
        reader.read(line, &mut |event, _| meter.apply(event));
        if source.offset < source.length && start.elapsed() > patience {
            is_done = false;
            break;
        }
    }
    cursor.offset = source.offset;
    cursor.bookmark = reader.bookmark();
    Ok(is_done)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    use super::*;

    const SAMPLES: &[&str] = &[
        include_str!("../../tests/fixtures/interactive.jsonl"),
        include_str!("../../tests/fixtures/headless.jsonl"),
        include_str!("../../tests/fixtures/swap.jsonl"),
    ];

    /// The meter after hooks have seen the file at each of these lengths, storing their progress between.
    fn metered(path: &Path, bytes: &[u8], lengths: &[usize]) -> serde_json::Value {
        let mut stored = serde_json::json!([{}, {}]);
        for length in lengths {
            std::fs::write(path, &bytes[..*length]).unwrap();
            let (mut cursor, mut meter): (Cursor, Meter) = serde_json::from_value(stored).unwrap();
            assert!(advance(path, &mut cursor, &mut meter, Duration::MAX).unwrap());
            stored = serde_json::json!([cursor, meter]);
        }
        stored[1].take()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_meter_goes_on_from_any_bookmark(sample in select(SAMPLES), cuts in prop::collection::vec(any::<Index>(), 1..8)) {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("s.jsonl");
            let mut lengths: Vec<usize> = cuts.iter().map(|cut| cut.index(sample.len())).collect();
            lengths.sort_unstable();
            lengths.push(sample.len());
            let in_steps = metered(&path, sample.as_bytes(), &lengths);
            prop_assert_eq!(&in_steps, &metered(&path, sample.as_bytes(), &[sample.len()]));
            prop_assert_eq!(&in_steps["turns"], read(&path, &Secrets::default()).unwrap().turns);
        }
    }
}
