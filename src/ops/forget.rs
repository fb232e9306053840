//! Erases a handoff or a session from everything that we stored.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::conversation::Conversation;
use super::error::NotFound;
use super::workspace::Workspace;
use super::{select, sessions};
use crate::host::Host;
use crate::record::{Receipt, ReceiptKind};
use crate::state::safe_id;
use crate::state::transcript::Keeper;
use crate::store::{Catalog, StoredHandoff, root_copy};
use crate::sys::files;
use crate::text::{count, hash};

#[derive(Serialize)]
pub struct Forgotten {
    pub session: Option<String>,
    pub erased: Vec<String>,
    pub notes: Vec<String>,
    /// Someone had edited it, so it is theirs.
    #[serde(skip)]
    pub spared_a_file: bool,
    #[serde(skip)]
    pub host: Host,
}

/// One handoff, or a session with all that it saved.
struct Subject {
    session: Option<String>,
    handoffs: Vec<StoredHandoff>,
}

pub fn forget(conversation: &Conversation, name: &str) -> Result<Forgotten> {
    ensure!(
        name.len() >= 2,
        "`{name}` is too short to erase by; give more of the id"
    );
    let workspace = conversation.workspace;
    let catalog = workspace.store.everything();
    let subject = subject(conversation, &catalog, name)?;
    let mut forgotten = Forgotten {
        session: subject.session.clone(),
        erased: Vec::new(),
        notes: Vec::new(),
        spared_a_file: false,
        host: conversation.host,
    };
    // This comes first: once the receipts are gone, a second try would not know what to drop.
    forgotten.drop_turns(conversation, &catalog, &subject)?;
    for stored in &subject.handoffs {
        forgotten.erase_handoff(conversation, stored)?;
        for child in catalog.children(stored.id()) {
            if subject
                .handoffs
                .iter()
                .all(|other| other.id() != child.id())
            {
                let note = format!("{} continues it and may carry its rows.", child.id());
                forgotten.notes.push(note);
            }
        }
    }
    forgotten
        .notes
        .extend(rest_of_thread_note(&catalog, &subject, name));
    files::remove(&workspace.store.index_file())?;
    for path in remove_receipts(workspace, &subject)? {
        forgotten.erased.push(workspace.project.name(&path));
    }
    match &subject.session {
        Some(id) => forgotten.erase_session(workspace, id)?,
        None => forgotten.note_snapshots(workspace, &subject.handoffs),
    }
    Ok(forgotten)
}

fn subject(conversation: &Conversation, catalog: &Catalog, name: &str) -> Result<Subject> {
    let of_session = |id: String| {
        let saved = catalog.all_where(|stored| stored.handoff.meta.session.as_ref() == Some(&id));
        Subject {
            handoffs: saved.into_iter().cloned().collect(),
            session: Some(id),
        }
    };
    // A session's own state expires before the handoffs that it saved, so either shows that the id is one.
    let exact = of_session(safe_id(name));
    let state_files = conversation.workspace.state.files_of(&safe_id(name));
    if !exact.handoffs.is_empty() || state_files.iter().any(|path| path.exists()) {
        return Ok(exact);
    }
    match select::pick(conversation, catalog, Some(name)) {
        Ok(stored) => Ok(Subject {
            session: None,
            handoffs: vec![stored],
        }),
        Err(error) if error.is::<NotFound>() && catalog.matching(name).is_empty() => {
            let Some(id) = sessions::find(conversation, name) else {
                bail!(NotFound(format!(
                    "no handoff or session matches `{name}`; `handoff list` and `handoff recover \
                     --list` show them"
                )));
            };
            Ok(of_session(id))
        }
        Err(error) => Err(error),
    }
}

/// A thread's name means its newest handoff, and someone who erases by it may expect more to go.
fn rest_of_thread_note(catalog: &Catalog, subject: &Subject, name: &str) -> Option<String> {
    let is_erased = |id: &str| subject.handoffs.iter().any(|stored| stored.id() == id);
    let rest = catalog
        .all_where(|other| other.thread().eq_ignore_ascii_case(name) && !is_erased(other.id()));
    if rest.is_empty() {
        return None;
    }
    Some(format!(
        "Thread {name} still has {}; `handoff list --all` has the ids to forget.",
        count(rest.len(), "earlier handoff")
    ))
}

fn remove_receipts(workspace: &Workspace, subject: &Subject) -> Result<Vec<PathBuf>> {
    // A plan's receipt has the plan's own hash, and the file name of its handoff.
    let is_for_subject = |receipt: &Receipt| {
        subject.handoffs.iter().any(|stored| {
            receipt.hash == stored.hash || receipt.path.file_name() == stored.path.file_name()
        })
    };
    let mut paths = Vec::new();
    for folder in workspace
        .project_receipts()
        .iter()
        .chain([workspace.user_receipts()])
    {
        paths.extend(folder.remove(|owner, receipt| {
            Some(owner) == subject.session.as_deref() || is_for_subject(receipt)
        })?);
    }
    Ok(paths)
}

/// A plan has no checksum of its own, so only its receipt can tell. Any receipt will do, as nothing is trusted here.
fn is_as_saved(conversation: &Conversation, plan: &str) -> bool {
    let hash = hash(plan);
    let mut in_project = conversation.workspace.project_receipts().iter();
    conversation.vouches(&hash, ReceiptKind::Planned)
        || in_project.any(|folder| folder.has(&hash, ReceiptKind::Planned))
}

impl Forgotten {
    /// The host's transcript stays, so the turns are marked, and no search, link or look-up reads them again.
    fn drop_turns(
        &mut self,
        conversation: &Conversation,
        catalog: &Catalog,
        subject: &Subject,
    ) -> Result<()> {
        let workspace = conversation.workspace;
        if let Some(id) = &subject.session {
            let turns = Conversation::of_session(workspace, id, None).record().turns;
            return workspace.state.forget_turns(id, turns);
        }
        for stored in &subject.handoffs {
            let meta = &stored.handoff.meta;
            let (Some(id), Some(turns)) = (&meta.session, meta.turns) else {
                continue;
            };
            if !conversation.vouches(&stored.hash, ReceiptKind::Saved) {
                continue;
            }
            let mut newer = catalog
                .entries
                .iter()
                .take_while(|other| other.id() != stored.id());
            if let Some(later) = newer.find(|other| other.handoff.meta.session == meta.session) {
                self.notes.push(format!(
                    "{} was saved later in the same session, and keeps what was said there.",
                    later.id()
                ));
            } else {
                let id = safe_id(id);
                workspace.state.forget_turns(&id, turns)?;
                for path in Keeper::files(&workspace.state.record_file(&id)) {
                    self.erase(workspace, &path)?;
                }
            }
        }
        Ok(())
    }

    fn erase_handoff(&mut self, conversation: &Conversation, stored: &StoredHandoff) -> Result<()> {
        let workspace = conversation.workspace;
        let store = &workspace.store;
        ensure!(
            stored.is_native(),
            "handoff did not write {}, so it leaves the file alone; delete it yourself",
            stored.path.display()
        );
        for path in root_copy::withdraw(store, stored)? {
            self.erased.push(workspace.project.name(&path));
        }
        for path in store.record_files(stored) {
            self.erase(workspace, &path)?;
        }
        for path in store.backups_of(stored) {
            self.erase(workspace, &path)?;
        }
        if store.is_backup(stored) {
            return Ok(());
        }
        if let Some(plan) = store.plan(stored) {
            if is_as_saved(conversation, &plan) {
                self.erase(workspace, &stored.plan_file())?;
            } else {
                self.spare(&stored.plan_file());
            }
        }
        if stored.edited {
            self.spare(&stored.path);
            return Ok(());
        }
        self.erase(workspace, &stored.path)
    }

    fn erase_session(&mut self, workspace: &Workspace, id: &str) -> Result<()> {
        for path in workspace.state.files_of(id) {
            self.erase(workspace, &path)?;
        }
        let mut paths = root_copy::of_session(&workspace.store, id);
        for ending in ["json", "md"] {
            paths.extend(
                workspace
                    .store
                    .private_paths(&format!("snapshots/{id}.{ending}")),
            );
        }
        for path in paths {
            self.erase(workspace, &path)?;
        }
        Ok(())
    }

    fn note_snapshots(&mut self, workspace: &Workspace, handoffs: &[StoredHandoff]) {
        for stored in handoffs {
            if let Some(id) = &stored.handoff.meta.session
                && workspace.state.snapshot_file(id).exists()
            {
                self.notes.push(format!(
                    "The session that saved it has a snapshot; `handoff forget {id}` erases that."
                ));
            }
        }
    }

    fn erase(&mut self, workspace: &Workspace, path: &Path) -> Result<()> {
        if files::remove(path)? {
            self.erased.push(workspace.project.name(path));
        }
        Ok(())
    }

    fn spare(&mut self, path: &Path) {
        self.spared_a_file = true;
        self.notes.push(format!(
            "{} was edited after it was saved, so it is still there; delete it yourself.",
            path.display()
        ));
    }
}
