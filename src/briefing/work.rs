//! Open work, git and edited files.

use super::page::{Entry, Page};
use super::rank::Rank;
use super::{Briefing, quote};
use crate::record::{Record, TodoStatus};
use crate::snapshot::GitState;
use crate::text::count;

/// So many open todos say what comes next, and go before the dialogue.
const NEXT_TODOS: usize = 3;

/// `record` is of the latest session with any work.
pub fn add(page: &mut Page, briefing: &Briefing, record: &Record) {
    page.part("## Open todos", "todo");
    let open = record
        .todos
        .iter()
        .filter(|todo| todo.status != TodoStatus::Completed);
    for (at, todo) in open.enumerate() {
        let rank = if at < NEXT_TODOS {
            Rank::Drift
        } else {
            Rank::Work
        };
        page.add(
            rank,
            format!(
                "- {}: {}",
                todo.status.name(),
                quote::line(&todo.content, 200)
            ),
        );
    }
    page.part("## Tracker tasks", "task");
    for task in &briefing.snapshot.tasks {
        page.add(Rank::Work, format!("- {}", quote::code(task, 160)));
    }
    if let Some(git) = &briefing.snapshot.git {
        add_git(page, git, record);
    }
    page.part("## Files edited in the session", "edited file");
    let last_line = record
        .files_edited
        .iter()
        .map(|edit| edit.last_line)
        .max()
        .unwrap_or(0);
    let mut by_age: Vec<usize> = record
        .files_edited
        .iter()
        .map(|edit| last_line - edit.last_line)
        .collect();
    by_age.sort_unstable();
    for edit in &record.files_edited {
        let path = within(&edit.path, &briefing.root)
            .or_else(|| within(&edit.path, record.folder.as_deref()?))
            .unwrap_or(&edit.path);
        let age = by_age.partition_point(|age| *age < last_line - edit.last_line);
        page.push(listed(age, format!("- {}", quote::code(path, 200))));
    }
}

/// The rest of `path` after `folder`. On a Windows drive, neither letter case nor the kind of slash matters.
fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let (start, rest) = path.split_at_checked(folder.len())?;
    let plain = |path: &str| path.replace('\\', "/").to_lowercase();
    let is_on_drive = folder.get(1..2) == Some(":");
    if start == folder || (is_on_drive && plain(start) == plain(folder)) {
        rest.strip_prefix(['/', '\\'])
    } else {
        None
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
    page.add(Rank::Drift, summary + ".");
    for (at, change) in git.changes.iter().enumerate() {
        let (status, path) = (
            quote::line(&change.status, 2),
            quote::code(&change.path, 200),
        );
        page.push(listed(at, format!("- {status} {path}")));
    }
    for (at, commit) in git.commits.iter().enumerate() {
        let is_new = record
            .started
            .is_some_and(|started| commit.time.as_second() >= started.as_second());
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

/// A line at this position in a list. Git can tell the rest of a long list again, which the dialogue cannot.
fn listed<'a>(at: usize, text: String) -> Entry<'a> {
    let rank = if at < 15 { Rank::Git } else { Rank::Extras };
    Entry::fixed(rank, at, text)
}
