//! `handoff continue`: briefs another agent from a session, with no help from that session's model.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;

use super::chain::Purpose;
use super::conversation::{Conversation, Role};
use super::error::NotFound;
use super::recover;
use super::sessions::{self, Fate};
use crate::briefing::{Briefing, opening};
use crate::host::Host;
use crate::store::root_copy::{self, CopySource};
use crate::sys::files;

#[derive(Serialize)]
pub struct Continuation {
    pub session: String,
    pub host: Host,
    /// The file that holds the briefing.
    pub path: PathBuf,
    pub prompt: String,
    pub notes: Vec<String>,
}

/// Writes the briefing for the session that a flag named, or else for the newest with work.
pub fn prepare(conversation: &Conversation) -> Result<Continuation> {
    let workspace = conversation.workspace;
    let id = choose(conversation)?;
    let (briefing, past) = briefing(conversation, &id)?;
    let text = past.for_file(&briefing);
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
        session: id,
        host: past.host,
        path,
        notes,
    })
}

/// For a session that was opened with our prompt: links it to the session named there, and returns the briefing.
pub fn take_over(conversation: &Conversation, name: &str, turn: usize) -> Result<Briefing> {
    let id = find(conversation, name)?;
    let (briefing, past) = briefing(conversation, &id)?;
    if conversation.session != past.session
        && let Some(session) = &conversation.session
    {
        let state = &conversation.workspace.state;
        for receipt in conversation.link_to(&past, turn) {
            state.or_log(state.receipts().add(session, &receipt));
        }
    }
    Ok(briefing)
}

fn choose(conversation: &Conversation) -> Result<String> {
    if conversation.role == Role::Named
        && let Some(name) = &conversation.session
    {
        return find(conversation, name);
    }
    match sessions::newest_with_work(conversation.workspace) {
        Some(id) => Ok(id),
        None => bail!(NotFound(
            "no session of this project has any work to continue; `handoff resume` loads a saved handoff".to_owned()
        )),
    }
}

fn find(conversation: &Conversation, name: &str) -> Result<String> {
    // A session that a flag named would match itself, even by a part of its id.
    let anyone = Conversation::new(conversation.workspace, None, None, Role::Observed);
    match sessions::find(&anyone, name) {
        Some(id) => Ok(id),
        None if conversation.role == Role::Named && conversation.transcript.is_some() => {
            Ok(name.to_owned())
        }
        None => bail!(NotFound(format!(
            "no one session of this project matches `{name}`; `handoff recover --list` shows them"
        ))),
    }
}

fn briefing<'a>(conversation: &Conversation<'a>, id: &str) -> Result<(Briefing, Conversation<'a>)> {
    let workspace = conversation.workspace;
    let session = workspace.state.session(id);
    let end = match session.map(|session| sessions::fate(workspace, &session)) {
        Some(Fate::UsageLimit) => " that hit a usage limit",
        Some(Fate::Crashed) => " that crashed",
        _ => "",
    };
    let host = workspace.host_of(id).facts().name;
    let occasion = format!("for `handoff continue`, from a {host} session{end}");
    recover::briefing(conversation, id, &occasion, Purpose::Briefing)
}
