//! Compares what a handoff stamped with what is true now. An empty report means compared and equal.

use std::collections::HashMap;

use serde::Serialize;

use super::evidence::Freshness;
use super::{Dialect, FileStamp, Handoff, Meta, Section, fields};
use crate::snapshot::{Branch, History};
use crate::text::{clip, count, some_of};

/// How many uncommitted files a handoff names.
pub const NAMED_FILES: usize = 50;

/// What the edges found on disk and in git.
#[derive(Debug, Default)]
pub struct Observed {
    /// `None` if git cannot tell.
    pub branch: Option<Branch>,
    /// The commit that the handoff was saved at, or else the one that brought its file.
    pub base: Option<String>,
    pub history: History,
    /// By the path in a State row. `None` is a file that is gone; one that cannot be judged is absent.
    pub files: HashMap<String, Option<FileStamp>>,
    pub work: WorkSince,
    /// The files that differ from `base`, if git can tell.
    pub differing: Option<Vec<WorkFile>>,
    /// HEAD has moved, and nothing is uncommitted.
    pub is_committed: bool,
    pub edited: bool,
    pub superseded_by: Vec<String>,
}

#[derive(Debug)]
pub struct WorkFile {
    pub name: String,
    pub hash: String,
}

/// How the project's files stand to when the handoff was saved, committed or not.
#[derive(Debug, Default, PartialEq)]
pub enum WorkSince {
    #[default]
    Same,
    Changed,
    /// With the reason.
    Unknown(String),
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
    WorkGone,
    WorkChanged,
    EvidenceStale,
    /// No change, but something about which nothing can be said.
    NotCompared,
}

pub fn report(handoff: &Handoff, now: &Observed) -> Vec<Drift> {
    let mut drift = Vec::new();
    if !now.superseded_by.is_empty() {
        let later = some_of(&now.superseded_by, 3);
        let text = format!("A later handoff supersedes this one: {later}.");
        drift.push(Drift::new(DriftKind::Superseded, text));
    }
    if now.edited {
        let text = "The handoff's file was edited after it was saved.";
        drift.push(Drift::new(DriftKind::Edited, text));
    }
    if let (Some(then), Some(branch)) = (&handoff.meta.branch, &now.branch)
        && branch.name() != Some(then)
    {
        let branch = branch.name().map_or("a detached HEAD".to_owned(), code);
        let text = format!("The branch was {} and is now {branch}.", code(then));
        drift.push(Drift::new(DriftKind::Branch, text));
    }
    drift.extend(history(now));
    let reported = state_files(handoff, now, &mut drift);
    work(handoff, now, &reported, &mut drift);
    drift
}

/// What a report means for Evidence that was fresh when it was saved.
pub fn since_save(drift: &[Drift]) -> Freshness {
    let has = |kind| drift.iter().any(|drift| drift.kind == kind);
    if has(DriftKind::EvidenceStale) {
        Freshness::Stale
    } else if has(DriftKind::NotCompared) || has(DriftKind::GitUnavailable) {
        Freshness::Unknown
    } else {
        Freshness::Fresh
    }
}

impl Drift {
    fn new(kind: DriftKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
        }
    }
}

fn history(now: &Observed) -> Option<Drift> {
    let saved: String = now.base.as_deref()?.chars().take(7).collect();
    let saved = code(&saved);
    Some(match &now.history {
        History::Same => return None,
        History::Ahead(number, latest) => {
            let commits = count(*number, "commit");
            let latest = codes(latest, 3);
            let text = format!("HEAD moved: {commits} since {saved}. Latest: {latest}.");
            Drift::new(DriftKind::Commits, text)
        }
        History::Diverged(head) => {
            let head = code(head);
            let text = format!(
                "HEAD is {head}, which does not descend from {saved}: history was rewritten, \
                 reset or switched."
            );
            Drift::new(DriftKind::Rewritten, text)
        }
        History::Missing => {
            let text = format!(
                "The saved commit {saved} is not in this repository: history was rewritten, or it \
                 was never fetched."
            );
            Drift::new(DriftKind::CommitMissing, text)
        }
        History::NoAnswer => {
            let text = "git gave no answer, so commits and files may have changed unseen.";
            Drift::new(DriftKind::GitUnavailable, text)
        }
    })
}

/// Returns the files that it reported.
fn state_files(handoff: &Handoff, now: &Observed, drift: &mut Vec<Drift>) -> Vec<String> {
    let mut reported = Vec::new();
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
        drift.push(Drift::new(kind, format!("{} {change}.", code(&path))));
        reported.push(path);
    }
    reported
}

/// Reports on the rest of the files, leaving out what the lines on commits and State files have said.
fn work(handoff: &Handoff, now: &Observed, reported: &[String], drift: &mut Vec<Drift>) {
    let then = &handoff.meta.uncommitted;
    let mut gone = Vec::new();
    if let Some(differing) = &now.differing
        && now.work != WorkSince::Same
    {
        for name in then {
            let remains = differing.iter().any(|file| covers(name, &file.name));
            if !remains && !reported.contains(name) {
                gone.push(name.clone());
            }
        }
    }
    if !gone.is_empty() {
        let names = codes(&gone, 5);
        let text = format!("Uncommitted work is gone (deleted, stashed or reverted): {names}.");
        drift.push(Drift::new(DriftKind::WorkGone, text));
    }
    let evidence = handoff.body.rows(Section::Evidence).iter();
    let standing = evidence
        .filter(|row| row.stamp.run.as_ref().is_some_and(|run| !run.stale))
        .count();
    if standing > 0 && (now.work == WorkSince::Changed || !reported.is_empty()) {
        let rows = count(standing, "Evidence row");
        let text = format!("Files changed since the save, so {rows} went stale.");
        drift.push(Drift::new(DriftKind::EvidenceStale, text));
    } else if now.work == WorkSince::Changed {
        let is_explained = !gone.is_empty() || !reported.is_empty();
        drift.extend(changed_work(&handoff.meta, now, reported, is_explained));
    }
    if let WorkSince::Unknown(reason) = &now.work
        && !matches!(now.history, History::NoAnswer)
    {
        let text =
            format!("Not compared, so unknown: the project's uncommitted files, as {reason}.");
        drift.push(Drift::new(DriftKind::NotCompared, text));
    }
}

/// `is_explained` says that another line has reported a change to some file.
fn changed_work(
    meta: &Meta,
    now: &Observed,
    reported: &[String],
    is_explained: bool,
) -> Option<Drift> {
    let then = &meta.uncommitted;
    if now.is_committed && then.is_empty() {
        return None;
    }
    let mut changed = Vec::new();
    for file in now.differing.iter().flatten() {
        let has_changed = match then.iter().position(|name| covers(name, &file.name)) {
            Some(at) => meta
                .uncommitted_hashes
                .get(at)
                .is_some_and(|hash| *hash != file.hash),
            // A full list may have left it out.
            None => then.len() < NAMED_FILES,
        };
        if has_changed && !reported.contains(&file.name) {
            changed.push(file.name.clone());
        }
    }
    let text = match changed.as_slice() {
        [] if is_explained => return None,
        [] => "Files changed since the save.".to_owned(),
        _ => format!("Changed since the save: {}.", codes(&changed, 5)),
    };
    Some(Drift::new(DriftKind::WorkChanged, text))
}

/// Whether `name` is this file, or a folder that holds it.
fn covers(name: &str, file: &str) -> bool {
    name == file || (name.ends_with('/') && file.starts_with(name))
}

fn differs(then: &FileStamp, now: &FileStamp) -> bool {
    if then.hash.is_some() {
        return then.hash != now.hash;
    }
    // Other tools count lines with or without an unterminated last one; we count it.
    let lines = then.lines.zip(now.lines);
    lines.is_some_and(|(then, now)| then != now && Some(then) != now.checked_sub(1))
        || then.bytes.is_some_and(|bytes| now.bytes != Some(bytes))
}

fn change(then: &FileStamp, now: &FileStamp) -> String {
    match (then.lines.zip(now.lines), then.bytes.zip(now.bytes)) {
        (Some((then, now)), _) if then != now => format!("changed (from {then} to {now} lines)"),
        (_, Some((then, now))) if then != now => format!("changed (from {then} to {now} bytes)"),
        _ => "changed (at the same size)".to_owned(),
    }
}

fn code(name: &str) -> String {
    format!("`{}`", clip(name, 100).replace('`', "'"))
}

fn codes(names: &[String], limit: usize) -> String {
    let names: Vec<String> = names.iter().map(|name| code(name)).collect();
    some_of(&names, limit)
}
