//! Which files have changed since a time, committed or not, and by how many lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;

use super::CHANGES;
use super::run::Git;
use crate::secrets::Secrets;
use crate::snapshot::{ChangedLines, GitState};
use crate::sys::files;

/// A new file that is larger is not read to count its lines.
const COUNTED_BYTES: u64 = 256 << 10;
/// A longer list starts with the files that were written last, as only its start may be shown.
const SHORT_LIST: usize = 15;

impl Git {
    /// Every file that differs from the last commit made before `start`, or else from the first commit.
    pub fn changed_since(
        &self,
        start: Timestamp,
        state: &GitState,
        secrets: &Secrets,
    ) -> Result<Vec<ChangedLines>> {
        let mut counts = BTreeMap::new();
        if let Some(base) = self.commit_before(start, state)? {
            for entry in self.diff(&["--numstat"], &base)?.split('\0') {
                if let [added, removed, name] = entry.splitn(3, '\t').collect::<Vec<_>>()[..] {
                    counts.insert(
                        name.to_owned(),
                        added.parse().ok().zip(removed.parse().ok()),
                    );
                }
            }
        }
        if state.changes.iter().any(|change| change.status == "??") {
            let new = self.text(&["ls-files", "-z", "--others", "--exclude-standard"])?;
            counts.extend(
                new.split_terminator('\0')
                    .take(10 * CHANGES)
                    .map(|name| (name.to_owned(), None)),
            );
        }
        let mut counts = Vec::from_iter(counts);
        counts.retain(|(name, _)| !files::is_device(&self.root.join(name)));
        if counts.len() > SHORT_LIST {
            let written = |name: &str| {
                self.root
                    .join(name)
                    .symlink_metadata()
                    .and_then(|file| file.modified())
                    .ok()
            };
            counts.sort_by_cached_key(|(name, _)| Reverse(written(name)));
            counts.truncate(CHANGES);
        }
        let describe = |(name, lines): (String, Option<(usize, usize)>)| ChangedLines {
            lines: lines.or_else(|| self.new_lines(&name)),
            path: secrets.redact(&name),
        };
        Ok(counts.into_iter().map(describe).collect())
    }

    fn commit_before(&self, start: Timestamp, state: &GitState) -> Result<Option<String>> {
        if state
            .commits
            .first()
            .is_none_or(|head| head.time.as_second() < start.as_second())
        {
            return Ok(state.head.clone());
        }
        let list = |limit: &str| {
            self.text(&[
                "rev-list",
                "-n",
                "10",
                "--first-parent",
                "--timestamp",
                limit,
                "HEAD",
                "--",
            ])
        };
        let second = start.as_second().to_string();
        for line in list(&format!("--before=@{second}"))?.lines() {
            let (time, id) = line.split_once(' ').unwrap_or_default();
            if time != second || self.written(id).is_none_or(|written| written < start) {
                return Ok(Some(id.to_owned()));
            }
        }
        let first = list("--max-parents=0")?;
        Ok(first.split_whitespace().nth(1).map(str::to_owned))
    }

    /// A commit's own time is in whole seconds, and that of its file is finer.
    fn written(&self, id: &str) -> Option<Timestamp> {
        let (folder, name) = id.split_at_checked(2)?;
        let path = self
            .text(&[
                "rev-parse",
                "--git-path",
                &format!("objects/{folder}/{name}"),
            ])
            .ok()?;
        self.root
            .join(path.trim_end())
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .try_into()
            .ok()
    }

    fn new_lines(&self, name: &str) -> Option<(usize, usize)> {
        let path = self.root.join(name);
        if !path.symlink_metadata().ok()?.is_file() {
            return None;
        }
        let text = files::read_text(&path, COUNTED_BYTES).ok()??;
        (!text.contains('\0')).then(|| (text.lines().count(), 0))
    }
}
