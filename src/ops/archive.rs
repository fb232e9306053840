//! Files a finished thread away.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::conversation::Conversation;
use super::select;
use super::workspace::Workspace;
use crate::store::{Catalog, StoredHandoff, root_copy};
use crate::sys::files;

#[derive(Serialize)]
pub struct ArchivedThread {
    pub thread: String,
    /// Where each handoff and plan went.
    pub archived: Vec<String>,
    #[serde(skip)]
    pub handoffs: usize,
}

struct FileMove {
    from: PathBuf,
    to: PathBuf,
}

/// `name` is the thread's, or means any handoff of it.
pub fn archive(conversation: &Conversation, name: &str) -> Result<ArchivedThread> {
    let workspace = conversation.workspace;
    let catalog = workspace.store.everything();
    let thread = thread_named(conversation, &catalog, name)?;
    let mut handoffs = catalog
        .all_where(|stored| stored.thread() == thread && stored.is_native() && !stored.archived);
    // Oldest first, so that an interruption revives no superseded handoff.
    handoffs.reverse();
    let moves = plan_moves(workspace, &handoffs)?;
    let mut archived = Vec::new();
    for FileMove { from, to } in &moves {
        files::rename(from, to)?;
        archived.push(workspace.project.name(to));
    }
    for stored in &handoffs {
        root_copy::withdraw(&workspace.store, stored)?;
    }
    Ok(ArchivedThread {
        thread,
        archived,
        handoffs: handoffs.len(),
    })
}

fn thread_named(conversation: &Conversation, catalog: &Catalog, name: &str) -> Result<String> {
    // A forked thread has several live ends, and its name still means one thread.
    let mut entries = catalog.entries.iter();
    if entries.any(|stored| stored.is_native() && stored.thread() == name) {
        return Ok(name.to_owned());
    }
    let stored = select::pick(conversation, catalog, Some(name))?;
    ensure!(
        stored.is_native(),
        "handoff did not write {}, so it leaves the file alone; move it yourself",
        stored.path.display()
    );
    Ok(stored.thread().to_owned())
}

/// Fails before anything is moved, if any file cannot be.
fn plan_moves(workspace: &Workspace, handoffs: &[&StoredHandoff]) -> Result<Vec<FileMove>> {
    let month = workspace.now.strftime("%Y-%m").to_string();
    let mut moves = Vec::new();
    for stored in handoffs {
        ensure!(
            !stored.edited,
            "{} was edited after it was saved, so handoff leaves it alone; move it out of the \
             folder, then archive the rest",
            stored.path.display()
        );
        let folder = stored.path.with_file_name("archive").join(&month);
        let plan = stored.plan_file();
        if plan.is_file() {
            moves.push(FileMove {
                to: folder
                    .join("plans")
                    .join(plan.file_name().unwrap_or_default()),
                from: plan,
            });
        }
        moves.push(FileMove {
            from: stored.path.clone(),
            to: folder.join(stored.path.file_name().unwrap_or_default()),
        });
    }
    for FileMove { from, to } in &moves {
        ensure!(
            workspace.store.is_safe(from) && workspace.store.is_safe(to) && !to.exists(),
            "{} is taken or lies behind a link; clear the way",
            to.display()
        );
    }
    Ok(moves)
}
