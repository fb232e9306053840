//! The reading that is kept with a session, so that each byte of its transcript is folded once. `ID.json` holds
//! the reading with its recent entries, which is all that a briefing loads; `ID.older` holds the rest.
//!
//! The reading starts again when the transcript was rewritten, or when the release, the `redact` patterns or the
//! dropped turns have changed. What it knew is then set aside, and whatever the transcript turns out to lack is restored.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::older::Older;
use super::reading::Reading;
use super::{Narrowing, cannot_read};
use crate::host::Host;
use crate::host::reader::Source;
use crate::record::Record;
use crate::secrets::Secrets;
use crate::sys::files;

/// A hook that is registered twice waits this long for its twin, and then reads without storing.
const LOCK_PATIENCE: Duration = Duration::from_millis(300);
/// After how many lines older entries leave memory.
const SPILL_LINES: usize = 2000;

/// How much of a session's record to load.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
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
    pub narrowing: &'a Narrowing<'a>,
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
    /// The release, the patterns and the dropped turns that it was read with.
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

    /// Reads what `transcript` has gained. `copies` gives what else is known, should the reading have to start.
    pub fn load(
        &self,
        transcript: Option<&Path>,
        extent: Extent,
        copies: impl FnOnce() -> Vec<Record>,
    ) -> Loaded {
        let mut load = self.open();
        if load.kept.rules != self.rules() {
            load.start_again(copies());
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

    fn open(&self) -> Load<'_> {
        let [file, older_file, lock_file] = Self::files(&self.file);
        // In a sandbox there is no lock to be had, and a command can still use what hooks have kept.
        let (mut lock, mut unstored) = match self
            .may_store
            .then(|| files::lock(&lock_file, LOCK_PATIENCE))
        {
            Some(Ok(lock)) => (Some(lock), None),
            refused => (None, refused.and_then(Result::err)),
        };
        let stored = match files::read_json::<Kept>(&file) {
            Err(error) if error.is::<files::Newer>() => {
                (lock, unstored) = (None, Some(error));
                None
            }
            // The transcript holds all that matters, so a damaged file is simply rebuilt.
            stored => stored.ok().flatten(),
        };
        let mut kept = stored.unwrap_or_else(|| Kept {
            rules: String::new(),
            ..self.fresh(None)
        });
        if older_file.metadata().map_or(0, |found| found.len()) < kept.older_bytes {
            let recent = kept.reading.finish(None, self.secrets);
            kept = Kept {
                rules: String::new(),
                ..self.fresh(Some(recent))
            };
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
            record.drop_set(&self.narrowing.dropped);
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
            "{} {} {}",
            env!("CARGO_PKG_VERSION"),
            self.secrets.fingerprint(),
            self.narrowing.dropped
        )
    }
}

impl Load<'_> {
    fn catch_up(&mut self, path: &Path, extent: Extent) -> std::io::Result<()> {
        let Keeper {
            host,
            secrets,
            narrowing,
            deadline,
            ..
        } = *self.keeper;
        let mut source = match Source::open(host, path, &self.kept.reading.bookmark) {
            Ok(Some(source)) => source,
            Ok(None) => {
                self.start_again(Vec::new());
                Source::from_start(host, path)?
            }
            // The host creates the file only after the first prompt, and deletes it when it is old.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            Err(error) => return Err(error),
        };
        let start = self.kept.reading.bookmark.clone();
        let needs_older = extent == Extent::Whole || self.kept.earlier.is_some();
        let (older, may_store) = (&mut self.older, self.lock.is_some());
        let narrowed = |mut part: Record| {
            part.drop_set(&narrowing.dropped);
            part
        };
        let mut copied = self.kept.reading.fold.copied();
        let mut lines = 0;
        let flow =
            self.kept
                .reading
                .read(path, &mut source, secrets, narrowing, deadline, |fold| {
                    lines += 1;
                    // What has left the fold so far has turned out to be the parent's.
                    if std::mem::replace(&mut copied, fold.copied()) != fold.copied() {
                        older.restart();
                    }
                    if lines % SPILL_LINES == 0 {
                        older.add(narrowed(fold.take_older()), may_store, needs_older);
                    }
                })?;
        if flow.is_break() {
            self.unread_bytes = source.unread_bytes();
        }
        if self.unread_bytes == 0 {
            self.restore_earlier();
        }
        self.older.add(
            narrowed(self.kept.reading.fold.take_all_older(secrets)),
            may_store,
            needs_older,
        );
        if self.kept.reading.bookmark != start {
            self.store();
        }
        if flow.is_continue() {
            self.kept
                .reading
                .read_loose_ends(path, &mut source, secrets, narrowing, deadline);
        }
        Ok(())
    }

    fn start_again(&mut self, mut known: Vec<Record>) {
        known.push(self.whole_so_far().for_storage());
        known.retain(|record| record.lines.messages > 0);
        known.sort_by_key(|record| record.turns);
        let earlier = known.into_iter().reduce(|shorter, mut longer| {
            longer.restore(shorter);
            longer
        });
        self.kept = self.keeper.fresh(earlier);
        self.older.restart();
        // Stored before the older entries are overwritten, since the transcript may not have them any more.
        if self.kept.earlier.is_some() {
            self.store();
        }
    }

    fn restore_earlier(&mut self) {
        if self.kept.reading.has_messages()
            && let Some(earlier) = self.kept.earlier.take()
        {
            let now = self.whole_so_far();
            let mut lost = now.lost_since(earlier);
            // What a fork copied is not lost, but its parent's.
            lost.retain(|turn, _| now.copied.is_none() || turn > now.turns_before());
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
        self.kept
            .reading
            .settle(self.keeper.secrets, &self.keeper.narrowing.dropped);
        files::write_unsynced(&self.keeper.file, files::to_json(&self.kept)?)?;
        self.older.erase_if_void();
        Ok(())
    }

    fn finish(mut self, extent: Extent) -> Record {
        let Keeper {
            secrets, narrowing, ..
        } = self.keeper;
        self.kept.reading.settle(secrets, &narrowing.dropped);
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
