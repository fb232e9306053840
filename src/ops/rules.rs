//! The carried rows of live threads, as the user sees, drops and pins them.

use anyhow::{Context, Result, bail};
use serde::Serialize;

use crate::app::error::NotFound;
use crate::app::pinned::{self, InstructionFiles};
use crate::app::saving::write;
use crate::app::threads;
use crate::app::workspace::Workspace;
use crate::document::{Row, Section, carry};
use crate::store::{Catalog, StoredHandoff, root_copy};
use crate::text::clip;

#[derive(Serialize)]
pub struct RuleList {
    pub threads: Vec<ThreadRows>,
}

#[derive(Serialize)]
pub struct ThreadRows {
    pub thread: String,
    /// The id of the thread's live end.
    pub handoff: String,
    pub objective: String,
    pub branch: Option<String>,
    pub rows: Vec<ListedRow>,
}

#[derive(Clone, Serialize)]
pub struct ListedRow {
    pub section: &'static str,
    #[serde(flatten)]
    pub row: Row,
    pub pinned: bool,
}

#[derive(Serialize)]
pub struct DroppedRule {
    pub id: String,
    pub text: String,
    pub thread: String,
    pub unpinned: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct PinnedRule {
    pub id: String,
    pub text: String,
    pub row: Row,
    pub files: Vec<String>,
    pub note: Option<String>,
}

/// With `thread`, only that one.
pub fn list(workspace: &Workspace, thread: Option<&str>) -> Result<RuleList> {
    let catalog = threads::all(workspace);
    let threads = live_rows(workspace, catalog, thread)?;
    Ok(RuleList { threads })
}

pub fn drop_row(workspace: &Workspace, id: &str, thread: Option<&str>) -> Result<DroppedRule> {
    let catalog = threads::all(workspace);
    let id = bare_id(id);
    let holders = holders(workspace, catalog, &id, thread)?;
    let first = &holders[0];
    if holders.iter().any(|other| other.thread != first.thread) {
        return Err(several(&id, &holders));
    }
    let handoffs = catalog.all_where(|stored| stored.thread() == first.thread);
    let ids: Vec<&str> = handoffs.iter().map(|stored| stored.id()).collect();
    workspace
        .state
        .drop_row(&first.thread, &ids, &id, workspace.now)
        .context("nothing was dropped; run this in your own terminal, outside any sandbox")?;
    let mut dropped = DroppedRule {
        text: first.rows[0].row.text.clone(),
        thread: first.thread.clone(),
        id,
        unpinned: Vec::new(),
        notes: Vec::new(),
    };
    match pinned::remove(&workspace.project, &dropped.id) {
        Ok(paths) => {
            dropped.unpinned = paths
                .iter()
                .map(|path| workspace.project.name(path))
                .collect()
        }
        Err(error) => dropped
            .notes
            .push(format!("It is still pinned: {error:#}.")),
    }
    for stored in handoffs {
        if root_copy::is_current(&workspace.store, &stored.hash)
            && let Err(error) = write::to_root(workspace, &as_it_stands(workspace, stored))
        {
            dropped.notes.push(format!("{error:#}."));
        }
    }
    Ok(dropped)
}

pub fn pin(workspace: &Workspace, id: &str, thread: Option<&str>) -> Result<PinnedRule> {
    let project = &workspace.project;
    let catalog = threads::all(workspace);
    let id = bare_id(id);
    let holders = holders(workspace, catalog, &id, thread)?;
    let row = holders[0].rows[0].row.clone();
    if holders
        .iter()
        .any(|other| other.rows[0].row.text != row.text)
    {
        return Err(several(&id, &holders));
    }
    let text = write::without_home(&row.text);
    // Other people read the file, so it gets none of the words around the quote.
    let line = match row.own_words().filter(|_| row.is_proved()) {
        Some(words) => format!(
            "{text} (in the user's words: \"{}\")",
            write::without_home(words)
        ),
        None => text.clone(),
    };
    let paths = pinned::add(project, workspace.caller.host, &id, &line)?;
    let facts = workspace.caller.host.facts();
    let files: Vec<String> = paths.iter().map(|path| project.name(path)).collect();
    let mut note = None;
    if !project.root.join(facts.instructions_file).exists() {
        note = Some(format!(
            "{} reads {}, which this project lacks; create it with the line `@{}`.",
            facts.name,
            facts.instructions_file,
            files.join(" ")
        ));
    }
    Ok(PinnedRule {
        id,
        text,
        row,
        files,
        note,
    })
}

fn live_rows(
    workspace: &Workspace,
    catalog: &Catalog,
    thread: Option<&str>,
) -> Result<Vec<ThreadRows>> {
    let mut ends = match thread {
        Some(name) => catalog.matching(name),
        None => catalog.live().collect(),
    };
    ends.retain(|end| end.live);
    if let Some(name) = thread
        && ends.is_empty()
    {
        bail!(NotFound(format!(
            "no current thread matches `{name}`; `handoff list` shows them"
        )));
    }
    ends.sort_by_cached_key(|end| !workspace.is_on_branch(end.handoff.meta.branch.as_ref()));
    let pinned = InstructionFiles::read(&workspace.project);
    let mut threads = Vec::new();
    for end in ends {
        let body = threads::rows(workspace, end);
        let listed = |(section, row): (Section, &Row)| ListedRow {
            section: section.name(),
            row: row.clone(),
            pinned: row
                .stamp
                .id
                .as_ref()
                .is_some_and(|id| !pinned.with_rule(id).is_empty()),
        };
        let rows: Vec<ListedRow> = carry::lasting(&body).map(listed).collect();
        if !rows.is_empty() {
            threads.push(ThreadRows {
                thread: end.thread().to_owned(),
                handoff: end.id().to_owned(),
                objective: body.objective,
                branch: end.handoff.meta.branch.clone(),
                rows,
            });
        }
    }
    Ok(threads)
}

/// The live ends that carry the row, each with only that row. Never empty.
fn holders(
    workspace: &Workspace,
    catalog: &Catalog,
    id: &str,
    thread: Option<&str>,
) -> Result<Vec<ThreadRows>> {
    let mut threads = live_rows(workspace, catalog, thread)?;
    for thread in &mut threads {
        thread
            .rows
            .retain(|listed| listed.row.stamp.id.as_deref() == Some(id));
    }
    threads.retain(|thread| !thread.rows.is_empty());
    if threads.is_empty() {
        let id = clip(id, 40);
        bail!(NotFound(format!(
            "no current thread has anything with the id `{id}`; `handoff rules` lists the ids"
        )));
    }
    Ok(threads)
}

fn several(id: &str, holders: &[ThreadRows]) -> anyhow::Error {
    let mut message = format!("several threads have `{id}`; say which:");
    for holder in holders {
        message += &format!(
            "\n  --thread {}  ({})",
            holder.thread,
            clip(&holder.objective, 70)
        );
    }
    NotFound(message).into()
}

/// A briefing shows an id in brackets.
fn bare_id(id: &str) -> String {
    id.trim_matches(['[', ']', '`', ' ']).to_lowercase()
}

fn as_it_stands(workspace: &Workspace, stored: &StoredHandoff) -> StoredHandoff {
    let mut standing = stored.clone();
    standing.handoff.body = threads::rows(workspace, stored);
    standing
}
