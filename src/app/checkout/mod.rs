//! Measures the files and commits that a handoff speaks of, when it is saved and when it is read.

mod activity;
mod walk;
mod work;

use std::path::Path;

use anyhow::Result;

use super::workspace::Workspace;
use crate::document::drift::{self, Drift, NAMED_FILES, Observed, WorkSince};
use crate::document::{Body, FileStamp, Meta, Row, Section, fields};
use crate::snapshot::History;
use crate::store::StoredHandoff;
use crate::sys::files;
use crate::text::hash;

/// A larger State file is stamped with its size alone.
const STATE_BYTES: u64 = 32 << 20;
/// A foreign handoff can name any number of files.
const STATE_ROWS: usize = 50;

impl Workspace {
    /// Stamps each State row that names something in the project. Returns the files that are not there.
    pub fn stamp_state(&self, body: &mut Body, started_in: &Path) -> Vec<String> {
        let mut missing = Vec::new();
        for row in body.sections.get_mut(&Section::State).into_iter().flatten() {
            let named = fields::path(&row.text);
            let places = [self.project.root.join(&named), started_in.join(&named)];
            let found = places
                .iter()
                .find(|path| !named.is_empty() && self.project.contains(path));
            row.stamp.file = found.map(|path| measure(path));
            let Some(path) = found else {
                if fields::is_path(&named) && !Path::new(&named).is_absolute() {
                    missing.push(named);
                }
                continue;
            };
            // Stored paths start at the top of the checkout, so that they hold in any clone or worktree.
            let name = self.project.name(path);
            if !name.is_empty() && !named.starts_with("./") {
                row.text = row.text.replacen(named.trim_end_matches('/'), &name, 1);
            }
        }
        missing
    }

    /// Stamps the branch, the commit and the uncommitted work. On an error, what was stamped so far stays.
    pub fn stamp_checkout(&self, meta: &mut Meta) -> Result<()> {
        let git = self.git.state(&self.settings.secrets)?;
        let in_git = git.is_some();
        if let Some(git) = git {
            meta.branch = git.branch;
            meta.head = git.head;
            // Should the next step fail, an empty list would say that nothing was uncommitted.
            meta.tree = Some(String::new());
        }
        let work = self.work(meta.head.as_deref())?;
        meta.tree = Some(work.stamp());
        if in_git {
            for file in self.files_of(&work).take(NAMED_FILES) {
                meta.uncommitted.push(file.name);
                meta.uncommitted_hashes.push(file.hash);
            }
        }
        Ok(())
    }

    pub fn drift(&self, entry: &StoredHandoff) -> Vec<Drift> {
        let meta = &entry.handoff.meta;
        let mut now = Observed {
            branch: self.branch(),
            edited: entry.edited,
            superseded_by: self.store.successors(entry),
            base: meta.head.clone(),
            ..Observed::default()
        };
        if now.base.is_none()
            && !entry.is_native()
            && let Ok(Some(commit)) = self.git.last_commit(&entry.path)
        {
            now.base = Some(commit.id);
        }
        if let Some(base) = &now.base
            && self.project.git_dir.is_some()
        {
            let history = self.git.history(base, &self.settings.secrets);
            now.history = history.unwrap_or(History::NoAnswer);
        }
        if let Err(error) = self.compare_work(entry, &mut now) {
            now.work = WorkSince::Unknown(format!("{error:#}"));
        }
        for row in entry
            .handoff
            .body
            .rows(Section::State)
            .iter()
            .take(STATE_ROWS)
        {
            self.observe_file(row, &mut now);
        }
        drift::report(&entry.handoff, &now)
    }

    fn compare_work(&self, entry: &StoredHandoff, now: &mut Observed) -> Result<()> {
        let meta = &entry.handoff.meta;
        let in_git = self.project.git_dir.is_some();
        let was_in_git = meta.head.is_some() || meta.branch.is_some();
        let has_stamp = meta
            .tree
            .as_deref()
            .map_or(was_in_git, |tree| !tree.is_empty());
        anyhow::ensure!(
            entry.is_native() && has_stamp,
            "this handoff holds no stamp of them"
        );
        anyhow::ensure!(
            in_git == was_in_git,
            "the project was {} git then",
            if in_git { "outside" } else { "in" }
        );
        anyhow::ensure!(
            !matches!(now.history, History::Missing),
            "the saved commit is missing"
        );
        let work = self.work(meta.head.as_deref())?;
        now.work = match &meta.tree {
            Some(then) => work.since(then),
            // Format 1 stamped the content only for the sake of Evidence, and otherwise just the names.
            None if work.is_empty() && meta.uncommitted.is_empty() => WorkSince::Same,
            None if meta.uncommitted.is_empty() => WorkSince::Changed,
            None => WorkSince::Unknown("this handoff holds only their names".to_owned()),
        };
        if in_git {
            now.differing = Some(self.files_of(&work).collect());
        }
        if now.work == WorkSince::Changed && !matches!(now.history, History::Same) {
            let head = self.git.head()?;
            now.is_committed = self.work(head.as_deref())?.is_empty();
        }
        Ok(())
    }

    fn observe_file(&self, row: &Row, now: &mut Observed) {
        let named = fields::path(&row.text);
        let path = self.project.root.join(&named);
        // A handoff from elsewhere learns nothing about files outside the project, not even that they exist.
        if self.project.contains(&path) {
            let mut stamp = measure(&path);
            if let Some(then) = &row.stamp.file
                && then.hash != stamp.hash
                && differs_only_in_line_ends(&path, then)
                && self.git.converts_line_ends(&named)
            {
                stamp = then.clone();
            }
            now.files.insert(named, Some(stamp));
        } else if !path.exists() && path.starts_with(&self.project.root) && !named.contains("..") {
            now.files.insert(named, None);
        }
    }
}

fn measure(path: &Path) -> FileStamp {
    let Ok(file) = files::open(path) else {
        return FileStamp::default();
    };
    let mut stamp = FileStamp {
        bytes: file.metadata().ok().map(|metadata| metadata.len()),
        ..FileStamp::default()
    };
    if stamp.bytes <= Some(STATE_BYTES)
        && let Ok(bytes) = files::read_up_to(file, STATE_BYTES)
    {
        let is_unterminated = bytes.last().is_some_and(|last| *last != b'\n');
        let lines = memchr::memchr_iter(b'\n', &bytes).count() + usize::from(is_unterminated);
        stamp.lines = Some(lines as u64);
        stamp.hash = Some(hash(&bytes));
    }
    stamp
}

fn differs_only_in_line_ends(path: &Path, then: &FileStamp) -> bool {
    let Ok(Some(bytes)) = files::read(path, STATE_BYTES) else {
        return false;
    };
    let unix = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
    [hash(&unix), hash(unix.replace('\n', "\r\n"))]
        .into_iter()
        .any(|hash| then.hash == Some(hash))
}
