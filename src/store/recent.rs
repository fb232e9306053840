//! The live and the latest handoffs, at a cost that does not grow with the store.
//!
//! Only a reading of all handoffs tells which are live. So a large store is read once after each change, and
//! the outcome is kept as an index of paths. Adding, moving or removing a file changes its folder's time, by
//! which the index is known to be out of date. The handoffs themselves are always read afresh.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::entry::is_archived;
use super::{Catalog, Store};
use crate::sys::files::{self, WriteOptions};

/// A store of up to this many handoffs is simply read.
const SMALL_STORE: usize = 40;
/// How many of the newest handoffs an index is made from, so that making one fits in a hook.
const INDEXED: usize = 2000;
/// How many live handoffs an index lists.
const LISTED: usize = 300;
/// How many of the latest handoffs are read, how many of the live ones, and how many of one branch's.
pub const RECENT: usize = 12;

/// Whose handoffs are wanted. Other tools' are few, and are all read.
#[derive(Clone, Copy)]
pub enum Makers {
    Any,
    OnlyUs,
}

pub struct RecentHandoffs {
    pub catalog: Catalog,
    /// How many more live handoffs the store is known to hold.
    pub live_left_out: usize,
    /// The store is so large that its oldest handoffs were not looked at.
    pub is_partial: bool,
}

#[derive(Serialize, Deserialize)]
struct Index {
    folder_times: Vec<(PathBuf, Option<Timestamp>)>,
    /// Newest first.
    entries: Vec<IndexEntry>,
    live: usize,
    is_partial: bool,
    skipped: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct IndexEntry {
    path: PathBuf,
    live: bool,
    branch: Option<String>,
}

impl Store {
    /// The latest handoffs, the latest live ones, and the latest live ones of the current branch.
    pub fn recent(
        &self,
        makers: Makers,
        is_on_branch: impl Fn(Option<&String>) -> bool,
    ) -> RecentHandoffs {
        let foreign = match makers {
            Makers::Any => self.foreign_paths(),
            Makers::OnlyUs => Vec::new(),
        };
        let folders = self.folders().into_iter();
        let folder_times: Vec<_> = folders
            .map(|folder| (folder.clone(), files::modified(&folder)))
            .collect();
        if let Ok(Some(index)) = files::read_json::<Index>(&self.index_file())
            && index.folder_times == folder_times
        {
            return self.read_indexed(index, foreign, is_on_branch);
        }
        let mut paths = self.own_paths();
        if paths.len() <= SMALL_STORE {
            paths.extend(foreign);
            return RecentHandoffs {
                catalog: self.catalog_of(paths),
                live_left_out: 0,
                is_partial: false,
            };
        }
        paths.retain(|path| !is_archived(path));
        paths.sort_by(|one, other| other.file_name().cmp(&one.file_name()));
        let is_partial = paths.len() > INDEXED;
        paths.truncate(INDEXED);
        let is_settled = folder_times
            .iter()
            .all(|(_, time)| time.is_none_or(is_settled));
        let index = Index::of(self.catalog_of(paths), folder_times, is_partial);
        if is_settled {
            // In a sandbox it cannot be written, which costs only time.
            let _ = self.write_index(&index);
        }
        self.read_indexed(index, foreign, is_on_branch)
    }

    /// It holds the names of handoffs, so `forget` erases it.
    pub fn index_file(&self) -> PathBuf {
        self.state_folder.join("handoff-index.json")
    }

    fn write_index(&self, index: &Index) -> anyhow::Result<()> {
        let options = WriteOptions {
            skip_sync: true,
            ..WriteOptions::default()
        };
        options.write(&self.index_file(), files::to_json(index)?)
    }

    fn read_indexed(
        &self,
        index: Index,
        foreign: Vec<PathBuf>,
        is_on_branch: impl Fn(Option<&String>) -> bool,
    ) -> RecentHandoffs {
        let live = || index.entries.iter().filter(|entry| entry.live);
        let on_branch = live().filter(|entry| is_on_branch(entry.branch.as_ref()));
        let mut paths = Vec::new();
        for entry in index.entries.iter().take(RECENT) {
            paths.push(entry.path.clone());
        }
        for entry in live().take(RECENT).chain(on_branch.take(RECENT)) {
            if !paths.contains(&entry.path) {
                paths.push(entry.path.clone());
            }
        }
        paths.extend(foreign);
        let mut catalog = self.catalog_of(paths);
        // A part of a store cannot tell which of our handoffs are live.
        let mut live_read = 0;
        for stored in &mut catalog.entries {
            if let Some(entry) = index.entries.iter().find(|entry| entry.path == stored.path) {
                stored.live = entry.live;
                live_read += usize::from(entry.live);
            } else if stored.is_native() {
                // Reached through `HANDOFF.md`, and too old for the index.
                stored.live = false;
            }
        }
        catalog.skipped.extend(index.skipped);
        RecentHandoffs {
            catalog,
            live_left_out: index.live.saturating_sub(live_read),
            is_partial: index.is_partial,
        }
    }
}

impl Index {
    fn of(
        catalog: Catalog,
        folder_times: Vec<(PathBuf, Option<Timestamp>)>,
        is_partial: bool,
    ) -> Self {
        let mut entries = Vec::new();
        for stored in &catalog.entries {
            if entries.len() < RECENT || (stored.live && entries.len() < LISTED) {
                entries.push(IndexEntry {
                    path: stored.path.clone(),
                    live: stored.live,
                    branch: stored.handoff.meta.branch.clone(),
                });
            }
        }
        Self {
            folder_times,
            entries,
            live: catalog.live().count(),
            is_partial,
            skipped: catalog.skipped.into_iter().take(RECENT).collect(),
        }
    }
}

/// Whether a further change to a folder would give it another time. File systems keep time in ticks: a few
/// milliseconds on most, and up to two seconds on those that store no fraction.
fn is_settled(modified: Timestamp) -> bool {
    let tick = match modified.subsec_nanosecond() {
        0 => SignedDuration::from_secs(2),
        _ => SignedDuration::from_millis(20),
    };
    Timestamp::now().duration_since(modified).abs() > tick
}
