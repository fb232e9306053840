//! `handoff archive`: files a finished thread away.

use anyhow::{Result, ensure};
use serde_json::json;

use super::Untyped;
use crate::ops::conversation::Conversation;
use crate::ops::select;
use crate::store::{StoredHandoff, root_copy};
use crate::sys::files;
use crate::text::count;

pub fn run(conversation: &Conversation, id: &str) -> Result<Untyped> {
    let workspace = conversation.workspace;
    let catalog = workspace.store.everything();
    // A forked thread has several live ends, and its name still means one thread.
    let by_name = catalog
        .entries
        .iter()
        .find(|entry| entry.handoff.meta.thread == id && entry.is_native())
        .cloned();
    let named = by_name.map_or_else(|| select::pick(conversation, &catalog, Some(id)), Ok)?;
    ensure!(
        named.is_native(),
        "handoff did not write {}, so it leaves the file alone; move it yourself",
        named.path.display()
    );
    let name = &named.handoff.meta.thread;
    let mut thread: Vec<&StoredHandoff> = catalog
        .entries
        .iter()
        .filter(|entry| entry.handoff.meta.thread == *name && entry.is_native() && !entry.archived)
        .collect();
    // Oldest first, so that an interruption revives no superseded handoff.
    thread.reverse();
    let mut moves = Vec::new();
    for entry in &thread {
        ensure!(
            !entry.edited,
            "{} was edited after it was saved, so handoff leaves it alone; move it out of the folder, then archive the rest",
            entry.path.display()
        );
        let folder = entry
            .path
            .with_file_name("archive")
            .join(workspace.now.strftime("%Y-%m").to_string());
        let target = StoredHandoff {
            path: folder.join(entry.path.file_name().unwrap_or_default()),
            ..(*entry).clone()
        };
        moves.extend(
            entry
                .plan_file()
                .is_file()
                .then(|| (entry.plan_file(), target.plan_file())),
        );
        moves.push((entry.path.clone(), target.path));
    }
    for (from, to) in &moves {
        ensure!(
            workspace.store.is_safe(from) && workspace.store.is_safe(to) && !to.exists(),
            "{} is taken or lies behind a link; clear the way",
            to.display()
        );
    }
    moves
        .iter()
        .try_for_each(|(from, to)| files::rename(from, to))?;
    for entry in &thread {
        root_copy::withdraw(&workspace.store, entry)?;
    }
    let moved: Vec<String> = moves
        .iter()
        .map(|(_, to)| workspace.project.name(to))
        .collect();
    let mut lines = vec![format!(
        "Archived {} of thread {name}. `handoff search` still finds them.",
        count(thread.len(), "handoff")
    )];
    lines.extend(moved.iter().map(|path| format!("  {path}")));
    Ok(Untyped::lines(
        &lines,
        json!({ "thread": name, "archived": moved }),
    ))
}
