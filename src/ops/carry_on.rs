//! `handoff continue`: briefs another agent from a session, with no help from that session's model.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::app::brief::{self, Channel};
use crate::app::caller::Via;
use crate::app::error::NotFound;
use crate::app::records::{self, Extent};
use crate::app::sessions;
use crate::app::workspace::Workspace;
use crate::briefing::opening;
use crate::host::Host;
use crate::record::SessionId;
use crate::store::root_copy::{self, CopySource};
use crate::sys::files;

/// How many of the latest sessions with work are read, to find the one in which someone spoke last.
const COMPARED: usize = 8;

#[derive(Serialize)]
pub struct Continuation {
    pub session: SessionId,
    pub host: Host,
    /// The file that holds the briefing.
    pub path: PathBuf,
    pub prompt: String,
    pub notes: Vec<String>,
}

/// Writes the briefing for the session that a flag named, or else for the newest with work.
pub fn prepare(workspace: &Workspace) -> Result<Continuation> {
    let id = choose(workspace)?;
    let briefing = brief::of_session(
        workspace,
        &id,
        &brief::on_continuing(workspace, &id),
        Extent::Recent,
    )?;
    let text = brief::deliver(workspace, &briefing, Channel::File);
    let (store, source) = (&workspace.store, CopySource::Session { id: id.clone() });
    let mut path = workspace.project.root.join(root_copy::NAME);
    let mut notes = Vec::new();
    if let Err(error) =
        workspace.writing_own_files(|| root_copy::write(store, &workspace.git, &text, &source, &[]))
    {
        notes.push(format!("{error:#}."));
        let folder = store.private(&workspace.project.root, "snapshots")?;
        path = folder.join(format!("{id}.md"));
        files::write(&path, &text)?;
    }
    let file = path.strip_prefix(&workspace.folder).unwrap_or(&path);
    Ok(Continuation {
        prompt: opening::prompt(&id, &file.to_string_lossy()),
        host: workspace.host_of(&id),
        session: id,
        path,
        notes,
    })
}

/// A hook's time would not tell who spoke last, since a session can end long after it was used.
fn choose(workspace: &Workspace) -> Result<SessionId> {
    if let Some(name) = &workspace.caller.session
        && workspace.caller.via == Via::Flag
    {
        return sessions::find(workspace, name);
    }
    let mut ranked = Vec::new();
    for session in sessions::list(workspace, sessions::RECENT) {
        let record = records::load(workspace, &session.id, Extent::Recent);
        let is_here = !workspace.project.is_sibling(&session.root);
        if let Some(spoke) = record.entries().iter().map(|(_, at)| *at).max()
            && is_here
            && record.has_work()
        {
            ranked.push((!session.is_script, spoke, session.id));
        }
        if ranked.len() == COMPARED {
            break;
        }
    }
    match ranked.into_iter().max() {
        Some((.., id)) => Ok(id),
        None => bail!(NotFound(
            "no session of this project has any work to continue; `handoff resume` loads a saved handoff".to_owned()
        )),
    }
}
