//! Erases a session's words, some turns or all, from its record and from every export. The host's transcript is not
//! ours to erase, so the turns are also marked, and are never read from there again.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::inherit;
use crate::app::records::{self, Extent};
use crate::app::workspace::Workspace;
use crate::record::{Predecessor, ReceiptKind, SessionId, TurnSet};
use crate::state::LastBriefing;
use crate::store::StoredHandoff;
use crate::store::root_copy::{self, CopySource};
use crate::sys::files;
use crate::text::hash;

/// Returns the files that went whole.
pub fn drop_turns(workspace: &Workspace, id: &SessionId, turns: &TurnSet) -> Result<Vec<PathBuf>> {
    let mut paths = exports(workspace, id);
    workspace.state.drop_turns(id, turns)?;
    paths.extend(rewrite(workspace, id)?);
    if workspace.state.session(id).is_some() {
        workspace.state.update(id, |session| {
            session.answer.take_if(|answer| turns.contains(answer.turn));
            session
                .background
                .take_if(|tasks| turns.contains(tasks.turn));
        })?;
        // It holds the state before. Only Linux has one, and the list is the same on every system.
        files::remove(&workspace.state.spare_file(id))?;
    }
    finish(workspace, id, paths)
}

/// Erases all that we stored of a session, but for its receipts and handoffs. Returns the files.
pub fn erase(workspace: &Workspace, id: &SessionId) -> Result<Vec<PathBuf>> {
    let state = &workspace.state;
    let recorded = records::load(workspace, id, Extent::Recent).turns;
    let all = TurnSet::through(
        state
            .session(id)
            .map_or(0, |session| session.turn())
            .max(recorded),
    );
    let paths = [
        exports(workspace, id),
        records::copies(workspace, id),
        state.files_of(id),
    ]
    .concat();
    // On a full disk there is room for the mark only once the files are gone.
    let marked = state.drop_turns(id, &all);
    let erased = remove(paths)?;
    marked.or_else(|_| state.drop_turns(id, &all))?;
    Ok([erased, finish(workspace, id, Vec::new())?].concat())
}

/// Erases the briefings on disk that give a handoff. Returns the files.
pub fn erase_briefings_of(workspace: &Workspace, stored: &StoredHandoff) -> Result<Vec<PathBuf>> {
    let paths = briefings(workspace).into_iter().map(|(path, _)| path);
    remove(paths.filter(|path| names(path, stored.id())).collect())
}

fn names(path: &Path, name: &str) -> bool {
    matches!(files::read_text(path, files::HANDOFF_BYTES), Ok(Some(text)) if text.contains(name))
}

/// Stores the record as it now stands. Returns the copies that it has taken in, which can go.
fn rewrite(workspace: &Workspace, id: &SessionId) -> Result<Vec<PathBuf>> {
    records::keep(workspace, id)?;
    Ok(records::copies(workspace, id))
}

/// Removes `paths`, and the words that have spread to files of no session or of another.
fn finish(workspace: &Workspace, id: &SessionId, mut paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    // A fork may have been stored with what it copied, and release 0.1 stored what `recover` printed.
    let links = workspace
        .user_receipts()
        .of_hash(&hash(&**id), ReceiptKind::Linked);
    let mut heirs: Vec<SessionId> = links.into_iter().map(|(heir, _)| heir).collect();
    for other in workspace.state.sessions_of(&workspace.project, usize::MAX) {
        if other
            .meter
            .predecessor
            .as_ref()
            .and_then(Predecessor::session)
            .as_ref()
            == Some(id)
        {
            heirs.push(other.id);
        }
    }
    for heir in heirs
        .iter()
        .filter(|heir| workspace.state.record_file(heir).exists())
    {
        paths.extend(rewrite(workspace, heir)?);
    }
    let mut folders = [workspace.state.session_folders(), workspace.store.folders()].concat();
    folders.extend(workspace.project.checkouts());
    for name in ["locks", "drafts", "snapshots", "briefings", "records"] {
        folders.extend(private_folders(workspace, name));
    }
    paths.extend(folders.iter().flat_map(|folder| files::temporaries(folder)));
    remove(paths)
}

/// The briefings on disk that hold any of the session's words.
fn exports(workspace: &Workspace, id: &SessionId) -> Vec<PathBuf> {
    // A file may have been written before its session rewound the takeover.
    let holders = briefings(workspace)
        .into_iter()
        .filter(|(path, sources)| sources.contains(id) || names(path, &format!("session {id}")));
    holders.map(|(path, _)| path).collect()
}

/// Each briefing on disk, and the sessions whose words it holds.
fn briefings(workspace: &Workspace) -> Vec<(PathBuf, Vec<SessionId>)> {
    let with_earlier = |id: SessionId| {
        let earlier = inherit::earlier(workspace, &id, Extent::Recent).into_iter();
        earlier.map(|(source, _)| source).chain([id]).collect()
    };
    let mut found = Vec::new();
    for top in workspace.project.checkouts() {
        let path = top.join(root_copy::NAME);
        if let Some(CopySource::Session { id }) = root_copy::source_at(&path) {
            found.push((path, with_earlier(id)));
        }
    }
    let mut folders = [
        private_folders(workspace, "snapshots"),
        private_folders(workspace, "briefings"),
    ]
    .concat();
    folders.push(workspace.state.briefings_folder());
    for folder in folders {
        for name in files::names(&folder) {
            let path = folder.join(&name);
            if let Some(id) = name.strip_suffix(".md").and_then(SessionId::exact) {
                found.push((path, with_earlier(id)));
            } else if let Some(last) =
                LastBriefing::read(&path).filter(|last| !last.text.is_empty())
            {
                found.push((path, last.sources));
            }
        }
    }
    found
}

/// That subfolder of `.handoff/` in each worktree.
fn private_folders(workspace: &Workspace, name: &str) -> Vec<PathBuf> {
    let tops = workspace.project.checkouts();
    let folders = tops
        .iter()
        .map(|top| (top, top.join(".handoff").join(name)));
    folders
        .filter(|(top, folder)| files::has_no_link(top, folder))
        .map(|(_, folder)| folder)
        .collect()
}

fn remove(paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut removed = Vec::new();
    for path in paths {
        if files::remove(&path)? {
            removed.push(path);
        }
    }
    Ok(removed)
}
