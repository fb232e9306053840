//! The reading that is kept with a session, so that each byte of its transcript is folded once. `ID.json` holds
//! the reading with its recent entries, which is all that a briefing loads; `ID.older` holds the rest.
//!
//! The reading starts again when the transcript was rewritten, or when the release or the `redact` patterns
//! have changed. What it knew is then set aside, and whatever the transcript turns out to lack is restored.

use std::fs::File;
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::cannot_read;
use super::older::Older;
use super::reading::Reading;
use crate::host::Host;
use crate::host::reader::Source;
use crate::record::{Fold, Record};
use crate::secrets::Secrets;
use crate::sys::files::{self, WriteOptions};

/// A hook that is registered twice waits this long for its twin, and then reads without storing.
const LOCK_PATIENCE: Duration = Duration::from_millis(300);
/// After how many lines older entries leave memory.
const SPILL_LINES: usize = 2000;
/// How many lines are read even when the time is up, so that a short session is never cut.
const LEAST_LINES: usize = 200;

/// How much of a session's record to load.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Extent {
    /// A bounded part, with the older entries counted as omitted.
    Recent,
    Whole,
}

/// Where and how one session's reading is kept.
pub struct Keeper<'a> {
    /// The path of `ID.json`.
    pub file: PathBuf,
    pub host: Host,
    pub secrets: &'a Secrets,
    /// False leaves the disk as it is.
    pub may_store: bool,
    /// When to stop reading, and return what there is.
    pub deadline: Option<Instant>,
}

/// A record, and what went wrong on the way to it.
pub struct Loaded {
    pub record: Record,
    /// Why the transcript could not be read. The record is then what was kept of it.
    pub unread: Option<anyhow::Error>,
    /// Why progress could not be stored.
    pub unstored: Option<anyhow::Error>,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    /// The release and the patterns that it was read with.
    rules: String,
    reading: Reading,
    /// How much of `ID.older` belongs to this reading. More is left over from a process that was killed.
    older_bytes: u64,
    /// What was known before the reading started again, until it reaches the end.
    earlier: Option<Record>,
}

/// One loading of a record.
struct Load<'a> {
    keeper: &'a Keeper<'a>,
    kept: Kept,
    older: Older,
    /// Held while progress can be stored.
    lock: Option<File>,
    unstored: Option<anyhow::Error>,
    unread_bytes: u64,
}

impl Keeper<'_> {
    /// Every file of the reading at `file`.
    pub fn files(file: &Path) -> [PathBuf; 3] {
        ["json", "older", "lock"].map(|extension| file.with_extension(extension))
    }

    /// Reads what `transcript` has gained. `earlier` gives what else is known of a session that has no reading yet.
    pub fn load(
        &self,
        transcript: Option<&Path>,
        extent: Extent,
        earlier: impl FnOnce() -> Option<Record>,
    ) -> Loaded {
        let mut load = self.open(earlier);
        if load.kept.rules != self.rules() {
            load.start_again();
        }
        let unread = transcript.and_then(|path| {
            load.catch_up(path, extent)
                .with_context(|| cannot_read(path))
                .err()
        });
        let unstored = load.unstored.take();
        Loaded {
            record: load.finish(extent),
            unread,
            unstored,
        }
    }

    fn open(&self, earlier: impl FnOnce() -> Option<Record>) -> Load<'_> {
        let [file, older_file, lock_file] = Self::files(&self.file);
        // In a sandbox there is no lock to be had, and a command can still use what hooks have kept.
        let mut lock = if self.may_store {
            files::lock(&lock_file, LOCK_PATIENCE).ok()
        } else {
            None
        };
        let (stored, unstored) = match files::read_json::<Kept>(&file) {
            Err(error) if error.is::<files::Newer>() => {
                lock = None;
                (None, Some(error))
            }
            // The transcript holds all that matters, so a damaged file is simply rebuilt.
            stored => (stored.ok().flatten(), None),
        };
        let mut kept = stored.unwrap_or_else(|| self.fresh(earlier()));
        if older_file.metadata().map_or(0, |found| found.len()) < kept.older_bytes {
            let recent = kept.reading.finish(None, self.secrets);
            kept = self.fresh(Some(recent));
        }
        Load {
            keeper: self,
            older: Older::new(older_file, kept.older_bytes),
            kept,
            lock,
            unstored,
            unread_bytes: 0,
        }
    }

    fn fresh(&self, mut earlier: Option<Record>) -> Kept {
        if let Some(record) = &mut earlier {
            record.redact(self.secrets);
        }
        Kept {
            rules: self.rules(),
            reading: Reading::new(self.host),
            older_bytes: 0,
            earlier,
        }
    }

    fn rules(&self) -> String {
        format!(
            "{} {}",
            env!("CARGO_PKG_VERSION"),
            self.secrets.fingerprint()
        )
    }
}

impl Load<'_> {
    fn catch_up(&mut self, path: &Path, extent: Extent) -> std::io::Result<()> {
        let Keeper {
            host,
            secrets,
            deadline,
            ..
        } = *self.keeper;
        let mut source = match Source::open(host, path, &self.kept.reading.bookmark) {
            Ok(Some(source)) => source,
            Ok(None) => {
                self.start_again();
                Source::from_start(host, path)?
            }
            // The host creates the file only after the first prompt, and deletes it when it is old.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            Err(error) => return Err(error),
        };
        let start = self.kept.reading.bookmark.clone();
        let needs_older = extent == Extent::Whole || self.kept.earlier.is_some();
        let (older, may_store) = (&mut self.older, self.lock.is_some());
        let mut spill = |fold: &mut Fold| older.add(fold.take_older(), may_store, needs_older);
        let mut lines = 0;
        let flow = self.kept.reading.read(path, &mut source, secrets, |fold| {
            lines += 1;
            if lines % SPILL_LINES == 0 {
                spill(fold);
            }
            if lines >= LEAST_LINES && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        if flow.is_break() {
            self.unread_bytes = source.unread_bytes();
        }
        if self.unread_bytes == 0 {
            self.restore_earlier();
        }
        self.older.add(
            self.kept.reading.fold.take_all_older(secrets),
            may_store,
            needs_older,
        );
        if self.kept.reading.bookmark != start {
            self.store();
        }
        if flow.is_continue() {
            self.kept
                .reading
                .read_loose_ends(path, &mut source, secrets, deadline);
        }
        Ok(())
    }

    fn start_again(&mut self) {
        let earlier = self.whole_so_far().for_storage();
        self.kept = self.keeper.fresh(Some(earlier));
        self.older.restart();
        // Stored before the older entries are overwritten, since the transcript may not have them any more.
        self.store();
        if self.lock.is_some() {
            self.older.erase();
        }
    }

    fn restore_earlier(&mut self) {
        if self.kept.reading.has_messages()
            && let Some(earlier) = self.kept.earlier.take()
        {
            let lost = self.whole_so_far().lost_since(earlier);
            self.kept.reading.fold.restore(lost);
        }
    }

    fn whole_so_far(&self) -> Record {
        let mut record = self
            .kept
            .reading
            .clone()
            .finish(Some(self.older.all()), self.keeper.secrets);
        if let Some(earlier) = &self.kept.earlier {
            record.restore(earlier.clone());
        }
        record
    }

    fn store(&mut self) {
        if self.lock.is_none() {
            return;
        }
        if let Err(error) = self.write() {
            self.lock = None;
            self.unstored = Some(error);
        }
    }

    fn write(&mut self) -> Result<()> {
        self.kept.older_bytes = self.older.stored_bytes()?;
        self.kept.reading.settle(self.keeper.secrets);
        let options = WriteOptions {
            skip_sync: true,
            ..WriteOptions::default()
        };
        options.write(&self.keeper.file, files::to_json(&self.kept)?)
    }

    fn finish(self, extent: Extent) -> Record {
        let older = match extent {
            Extent::Whole => Some(self.older.all()),
            Extent::Recent => None,
        };
        let mut record = self.kept.reading.finish(older, self.keeper.secrets);
        if let Some(earlier) = self.kept.earlier {
            // The new reading has not got as far as the earlier one.
            if earlier.lines.total >= record.lines.total || record.lines.messages == 0 {
                record = earlier;
            }
            if extent == Extent::Recent {
                record.split_older();
            }
        }
        record.unread_bytes = self.unread_bytes;
        record
    }
}
