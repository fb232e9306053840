//! Reads from the file system when the project last changed, which is what Evidence's freshness rests on.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::walk::{Folder, walk};
use crate::app::workspace::Workspace;
use crate::document::evidence::{self, Activity, Touch, TouchKind};
use crate::document::{Body, Section};
use crate::record::Record;
use crate::sys::files;

const NOTE_FOLDER: &str = "locks";
const NOTE: &str = "own-change.json";

/// Making `.handoff/` or `HANDOFF.md` changes the top folder. This note lets a later save see past that.
#[derive(Serialize, Deserialize)]
struct OwnChange {
    /// The folder's change time before our writes.
    before: Timestamp,
    after: Timestamp,
}

impl Workspace {
    /// `None` if the draft has no Evidence to judge.
    pub fn activity(&self, body: &Body, record: Option<&Record>) -> Option<Activity> {
        let record = record?;
        if body.rows(Section::Evidence).is_empty() {
            return None;
        }
        let mut activity = Activity {
            root: self.project.root.clone(),
            ..Activity::default()
        };
        let losses = self.git.folders_with_losses().unwrap_or_default();
        let mut watched = HashSet::new();
        let result = walk(self, |folder| {
            self.note_touches(&folder, &losses, &mut activity.touches);
            watched.insert(folder.path);
        });
        if let Err(error) = result {
            activity.gap = Some(format!("{error:#}"));
        }
        for run in evidence::cited_runs(body, record) {
            for folder in evidence::folders(run, &self.project.root) {
                if dunce::canonicalize(&folder).is_ok_and(|real| watched.contains(&real)) {
                    activity.watched.insert(folder);
                }
            }
        }
        activity.now = Timestamp::now();
        Some(activity)
    }

    /// Runs writes of ours that may change the top folder, and notes that the change was ours.
    pub fn writing_own_files<T>(&self, write: impl FnOnce() -> T) -> T {
        let unchanged = self.top_changed();
        let before = self.top_changed_by_others();
        let result = write();
        // Without the note, Evidence from before these writes is unknown, which is safe.
        if self.top_changed() != unchanged {
            let _ = self.note_own_change(before);
        }
        result
    }

    fn note_own_change(&self, before: Option<Timestamp>) -> Result<()> {
        let folder = self.store.private(&self.project.root, NOTE_FOLDER)?;
        if let (Some(before), Some(after)) = (before, self.top_changed()) {
            files::write(
                &folder.join(NOTE),
                files::to_json(&OwnChange { before, after })?,
            )?;
        }
        Ok(())
    }

    fn top_changed(&self) -> Option<Timestamp> {
        files::changed(&self.project.root.metadata().ok()?)
    }

    fn top_changed_by_others(&self) -> Option<Timestamp> {
        let changed = self.top_changed()?;
        let note = self
            .project
            .root
            .join(".handoff")
            .join(NOTE_FOLDER)
            .join(NOTE);
        match files::read_json::<OwnChange>(&note) {
            Ok(Some(own)) if own.after == changed => Some(own.before),
            _ => Some(changed),
        }
    }

    /// `losses` are the folders from which git misses a file.
    fn note_touches(&self, folder: &Folder, losses: &HashSet<PathBuf>, touches: &mut Vec<Touch>) {
        let mut add = |path: &Path, kind, at: Option<Timestamp>| {
            let name = self.project.name(path);
            let at = at.unwrap_or(Timestamp::MAX);
            touches.push(Touch { name, kind, at });
        };
        // Only the latest of each kind in a folder can decide anything.
        let latest_change = folder
            .files
            .iter()
            .max_by_key(|(_, metadata)| files::changed(metadata));
        if let Some((path, metadata)) = latest_change {
            add(path, TouchKind::Attributes, files::changed(metadata));
        }
        let latest_write = folder
            .files
            .iter()
            .max_by_key(|(_, metadata)| files::written(metadata));
        if let Some((path, metadata)) = latest_write {
            add(path, TouchKind::Written, files::written(metadata));
        }
        let changed = if folder.path == self.project.root {
            self.top_changed_by_others()
        } else {
            files::changed(&folder.metadata)
        };
        let is_newest = |path: &PathBuf| {
            let time = path
                .symlink_metadata()
                .ok()
                .and_then(|metadata| files::changed(&metadata));
            // `.git` changes all the time, and was there first.
            !path.ends_with(".git") && time >= changed
        };
        // A file may have gone long ago, if something that is not the project's explains the change.
        let kind = if losses.contains(&folder.path) && !folder.skipped.iter().any(is_newest) {
            TouchKind::Removal
        } else {
            TouchKind::Entries
        };
        add(&folder.path, kind, changed);
    }
}
