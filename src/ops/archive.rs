//! Files a finished thread away.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::app::threads;
use crate::app::workspace::Workspace;
use crate::store::{Catalog, StoredHandoff, plan_beside, root_copy};
use crate::sys::files;

#[derive(Serialize)]
pub struct ArchivedThread {
    pub thread: String,
    /// Where each handoff and plan went.
    pub archived: Vec<String>,
    #[serde(skip)]
    pub handoffs: usize,
}

#[derive(Default, Serialize)]
pub struct ArchivedThreads {
    pub threads: Vec<ArchivedThread>,
    /// Why some stay.
    pub skipped: Vec<String>,
}

struct FileMove {
    from: PathBuf,
    to: PathBuf,
}

pub fn archive_stale(workspace: &Workspace) -> ArchivedThreads {
    let threads::Ends { current, stale } = threads::ends(workspace);
    let mut names: Vec<&str> = stale.iter().map(|(end, _)| end.thread()).collect();
    // A thread that has forked is finished only when all of its ends are.
    names.retain(|name| current.iter().all(|(end, _)| end.thread() != *name));
    names.sort_unstable();
    names.dedup();
    let mut done = ArchivedThreads::default();
    for name in names {
        match archive(workspace, name) {
            Ok(thread) => done.threads.push(thread),
            Err(error) => done.skipped.push(format!("{error:#}")),
        }
    }
    done
}

/// `name` is the thread's, or means any handoff of it.
pub fn archive(workspace: &Workspace, name: &str) -> Result<ArchivedThread> {
    let catalog = threads::all(workspace);
    let thread = thread_named(workspace, catalog, name)?;
    let mut handoffs = catalog
        .all_where(|stored| stored.thread() == thread && stored.is_native() && !stored.archived);
    // Oldest first, so that an interruption revives no superseded handoff.
    handoffs.reverse();
    let month = workspace.now.strftime("%Y-%m").to_string();
    let moves = plan_moves(workspace, &handoffs, &month)?;
    let mut archived = Vec::new();
    for FileMove { from, to } in &moves {
        files::rename(from, to)?;
        archived.push(workspace.project.name(to));
    }
    for stored in &handoffs {
        workspace.writing_own_files(|| root_copy::withdraw(&workspace.store, stored))?;
        for FileMove { from, to } in moves_of(&workspace.store.backup_path(stored), &month) {
            // In a sandbox the copy stays where it is, and the archived file hides it.
            let _ = files::rename(&from, &to);
        }
    }
    Ok(ArchivedThread {
        thread,
        archived,
        handoffs: handoffs.len(),
    })
}

fn thread_named(workspace: &Workspace, catalog: &Catalog, name: &str) -> Result<String> {
    // A forked thread has several live ends, and its name still means one thread.
    let mut entries = catalog.entries.iter();
    if entries.any(|stored| stored.is_native() && stored.thread() == name) {
        return Ok(name.to_owned());
    }
    let stored = threads::pick(workspace, Some(name))?;
    ensure!(
        stored.is_native(),
        "handoff did not write {}, so it leaves the file alone; move it yourself",
        stored.path.display()
    );
    Ok(stored.thread().to_owned())
}

/// Fails before anything is moved, if any file cannot be.
fn plan_moves(
    workspace: &Workspace,
    handoffs: &[&StoredHandoff],
    month: &str,
) -> Result<Vec<FileMove>> {
    let mut moves = Vec::new();
    for stored in handoffs {
        ensure!(
            !stored.edited,
            "{} was edited after it was saved, so handoff leaves it alone; move it out of the \
             folder, then archive the rest",
            stored.path.display()
        );
        moves.extend(moves_of(&stored.path, month));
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

/// The moves that put the handoff at `path`, and its plan, in the archive beside them.
fn moves_of(path: &Path, month: &str) -> Vec<FileMove> {
    let folder = path.with_file_name("archive").join(month);
    let to = folder.join(path.file_name().unwrap_or_default());
    let mut moves = vec![
        FileMove {
            from: plan_beside(path),
            to: plan_beside(&to),
        },
        FileMove {
            from: path.to_owned(),
            to,
        },
    ];
    moves.retain(|planned| planned.from.is_file());
    moves
}
