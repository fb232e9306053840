//! Compares what a handoff stamped with what is true now.

use std::collections::HashMap;

use serde::Serialize;

use super::{Dialect, FileStamp, Handoff, Section, fields};
use crate::snapshot::{Branch, History};
use crate::text::{clip, count, some_of};

/// What the edges found on disk and in git.
#[derive(Debug, Default)]
pub struct Observed {
    /// `None` if git cannot tell.
    pub branch: Option<Branch>,
    pub history: History,
    /// By the path in a State row. `None` is a file that is gone; one that cannot be judged is absent.
    pub files: HashMap<String, Option<FileStamp>>,
    /// Whether any file differs from when the handoff was saved, if git can tell.
    pub tree_changed: Option<bool>,
    pub edited: bool,
    pub superseded_by: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Drift {
    pub kind: DriftKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DriftKind {
    Superseded,
    Edited,
    Branch,
    Commits,
    Rewritten,
    CommitMissing,
    GitUnavailable,
    FileGone,
    FileChanged,
    EvidenceStale,
}

pub fn report(handoff: &Handoff, now: &Observed) -> Vec<Drift> {
    let mut drift = Vec::new();
    let mut add = |kind, text: String| drift.push(Drift { kind, text });
    let (meta, name) = (&handoff.meta, |name: &str| {
        format!("`{}`", clip(name, 100).replace('`', "'"))
    });
    if !now.superseded_by.is_empty() {
        add(
            DriftKind::Superseded,
            format!(
                "A later handoff supersedes this one: {}.",
                some_of(&now.superseded_by, 3)
            ),
        );
    }
    if now.edited {
        add(
            DriftKind::Edited,
            "The handoff's file was edited after it was saved.".to_owned(),
        );
    }
    if let (Some(then), Some(branch)) = (&meta.branch, &now.branch)
        && branch.name() != Some(then)
    {
        add(
            DriftKind::Branch,
            format!(
                "The branch was {} and is now {}.",
                name(then),
                branch.name().map_or("a detached HEAD".to_owned(), name)
            ),
        );
    }
    let saved = name(
        &meta
            .head
            .as_deref()
            .unwrap_or("")
            .chars()
            .take(7)
            .collect::<String>(),
    );
    match &now.history {
        History::Same => {}
        History::Ahead(number, latest) => {
            let latest: Vec<String> = latest.iter().map(|commit| name(commit)).collect();
            add(
                DriftKind::Commits,
                format!(
                    "HEAD moved: {} since {saved}. Latest: {}.",
                    count(*number, "commit"),
                    latest.join(", ")
                ),
            );
        }
        History::Diverged(head) => add(
            DriftKind::Rewritten,
            format!(
                "HEAD is {}, which does not descend from {saved}: history was rewritten, reset or switched.",
                name(head)
            ),
        ),
        History::Missing => add(
            DriftKind::CommitMissing,
            format!(
                "The saved commit {saved} is not in this repository: history was rewritten, or it was never fetched."
            ),
        ),
        History::NoAnswer => add(
            DriftKind::GitUnavailable,
            "git gave no answer, so commits and files may have changed unseen.".to_owned(),
        ),
    }
    let mut files_changed = false;
    for row in handoff.body.rows(Section::State) {
        let path = fields::path(&row.text);
        let was_there = row.stamp.file.is_some()
            || (handoff.dialect != Dialect::Native && fields::is_path(&path));
        let (kind, change) = match (&row.stamp.file, now.files.get(&path)) {
            (_, Some(None)) if was_there => (DriftKind::FileGone, "is gone".to_owned()),
            (Some(then), Some(Some(now))) if differs(then, now) => {
                (DriftKind::FileChanged, change(then, now))
            }
            _ => continue,
        };
        files_changed = true;
        add(kind, format!("{} {change}.", name(&path)));
    }
    let fresh = handoff
        .body
        .rows(Section::Evidence)
        .iter()
        .filter(|row| row.stamp.run.as_ref().is_some_and(|run| !run.stale))
        .count();
    if fresh > 0 && (files_changed || now.tree_changed == Some(true)) {
        add(
            DriftKind::EvidenceStale,
            format!(
                "Files changed since the save, so {} went stale.",
                count(fresh, "Evidence row")
            ),
        );
    }
    drift
}

fn differs(then: &FileStamp, now: &FileStamp) -> bool {
    if then.hash.is_some() {
        return then.hash != now.hash;
    }
    // Other tools count lines with or without an unterminated last one; we count it.
    let lines = then
        .lines
        .zip(now.lines)
        .is_some_and(|(then, now)| then != now && Some(then) != now.checked_sub(1));
    lines || then.bytes.is_some_and(|bytes| now.bytes != Some(bytes))
}

fn change(then: &FileStamp, now: &FileStamp) -> String {
    match (then.lines.zip(now.lines), then.bytes.zip(now.bytes)) {
        (Some((then, now)), _) if then != now => format!("changed (from {then} to {now} lines)"),
        (_, Some((then, now))) if then != now => format!("changed (from {then} to {now} bytes)"),
        _ => "changed (at the same size)".to_owned(),
    }
}
