//! Open work, and what git says has changed.

use std::cmp::Reverse;

use super::page::{Entry, Page};
use super::rank::Rank;
use super::steps::within;
use super::{Briefing, quote};
use crate::record::{Edit, Record, TodoStatus};
use crate::snapshot::{ChangedFile, Commit, GitState};
use crate::text::count;

/// So many open todos say what comes next, and go before the dialogue.
const NEXT_TODOS: usize = 3;
const COMMITTED: &str = "committed";

/// `record` is of the latest session with any work.
pub fn add(page: &mut Page, briefing: &Briefing, record: &Record) {
    page.part("## Open todos", "todo");
    let (mut open, mut done) = (0, Vec::new());
    for (at, todo) in record.todos.iter().enumerate() {
        let content = quote::line(&todo.content, 200);
        if todo.status == TodoStatus::Completed {
            done.push(content);
            continue;
        }
        open += 1;
        let rank = if open <= NEXT_TODOS {
            Rank::Drift
        } else {
            Rank::Work
        };
        let status = quote::line(todo.status.name(), 20);
        let date = match record.todo_turns.get(at) {
            Some(turn) if *turn < record.turns => {
                format!(" (as of turn {turn}; this is turn {})", record.turns)
            }
            _ => String::new(),
        };
        page.add(rank, format!("- {status}: {content}{date}"));
    }
    if open > 0 && !done.is_empty() {
        let text = format!("Already completed: {}", done.join("; "));
        page.push(Entry::fixed(Rank::Underway, 0, text).called("list of completed todos"));
    }
    page.part("## Tracker tasks", "task");
    for task in &briefing.snapshot.tasks {
        page.add(Rank::Work, format!("- {}", quote::code(task, 160)));
    }
    if let Some(git) = &briefing.snapshot.git {
        add_git(page, git, record);
    }
    page.part("## Files edited where git does not see", "edited file");
    let is_unseen = |edit: &&Edit| {
        briefing.snapshot.git.is_none() || within(&edit.path, &briefing.root).is_none()
    };
    let mut edits: Vec<&Edit> = record.files_edited.iter().filter(is_unseen).collect();
    edits.sort_by_key(|edit| Reverse(edit.last_line));
    for (age, edit) in edits.into_iter().enumerate() {
        let path = briefing
            .roots(record)
            .within(&edit.path)
            .unwrap_or(&edit.path);
        page.push(listed(age, format!("- {}", quote::code(path, 200))));
    }
}

fn add_git(page: &mut Page, git: &GitState, record: &Record) {
    page.part("## Git", "git line");
    let branch = match &git.branch {
        Some(name) => format!("Branch {}", quote::code(name, 100)),
        None => "Detached".to_owned(),
    };
    let head = match &git.head {
        Some(head) => format!("at {}", quote::code(head.get(..7).unwrap_or(head), 7)),
        None => "with no commit".to_owned(),
    };
    let mut summary = format!(
        "{branch} {head}; {}",
        count(git.uncommitted, "uncommitted file")
    );
    if let Some(stat) = &git.diff_stat {
        summary += &format!(" ({})", quote::line(stat, 80));
    }
    let is_new = |commit: &Commit| {
        record
            .started
            .is_some_and(|started| commit.time.as_second() >= started.as_second())
    };
    let files = changed_files(git);
    if git.commits.iter().any(is_new) && !files.is_empty() {
        summary += ". The counts of lines below include every commit since the session began, made here or pulled";
    }
    page.add(Rank::Drift, summary + ".");
    // Each kind is a list of its own, so that a large pull crowds out no uncommitted file.
    let (mut committed, mut others) = (0, 0);
    for (status, file) in files {
        let at = if status == COMMITTED {
            &mut committed
        } else {
            &mut others
        };
        page.push(listed(*at, file).called("changed file"));
        *at += 1;
    }
    for (at, commit) in git.commits.iter().enumerate() {
        let is_new = is_new(commit);
        let label = if is_new {
            "commit since the session began"
        } else {
            "earlier commit"
        };
        if is_new || at < 3 {
            page.push(listed(
                at,
                format!("- {label}: {}", quote::code(&commit.summary, 110)),
            ));
        }
    }
}

/// The status and the line of each file that has changed since the session began, or is uncommitted.
fn changed_files(git: &GitState) -> Vec<(&str, String)> {
    // git names a new folder in place of its files.
    let covers = |change: &ChangedFile, path: &str| {
        change.path == path || (change.path.ends_with('/') && path.starts_with(&change.path))
    };
    let line = |status: &str, path: &str| {
        format!("- {} {}", quote::line(status, 10), quote::code(path, 200))
    };
    let mut lines = Vec::new();
    for file in &git.since_start {
        let status = match git.changes.iter().find(|change| covers(change, &file.path)) {
            Some(change) => &change.status,
            None if git.changes.len() < git.uncommitted => "changed",
            None => COMMITTED,
        };
        let counts = file
            .lines
            .map(|(added, removed)| format!(" +{added} -{removed}"));
        lines.push((
            status,
            line(status, &file.path) + &counts.unwrap_or_default(),
        ));
    }
    for change in &git.changes {
        if !git
            .since_start
            .iter()
            .any(|file| covers(change, &file.path))
        {
            lines.push((&change.status, line(&change.status, &change.path)));
        }
    }
    lines
}

/// A line at this position in a list. Git can tell the rest of a long list again, which the dialogue cannot.
fn listed<'a>(at: usize, text: String) -> Entry<'a> {
    let rank = if at < 15 { Rank::Git } else { Rank::Extras };
    Entry::fixed(rank, at, text)
}
