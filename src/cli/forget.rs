//! `handoff forget`: erases a handoff or a session from everything that we stored.

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Untyped, recover};
use crate::ops::conversation::Conversation;
use crate::ops::error::NotFound;
use crate::ops::select;
use crate::state::safe_id;
use crate::store::{StoredHandoff, root_copy};
use crate::sys::files;
use crate::text::count;

pub fn run(conversation: &Conversation, id: &str) -> Result<Untyped> {
    let (workspace, store) = (conversation.workspace, &conversation.workspace.store);
    ensure!(
        id.len() >= 2,
        "`{id}` is too short to erase by; give more of the id"
    );
    let catalog = store.everything();
    let saved_by = |session: &str| {
        catalog
            .entries
            .iter()
            .filter(|entry| entry.handoff.meta.session.as_deref() == Some(session))
            .cloned()
            .collect::<Vec<StoredHandoff>>()
    };
    // A session's own state expires before the handoffs that it saved.
    let exact = Some(safe_id(id)).filter(|id| {
        workspace
            .state
            .files_of(id)
            .iter()
            .any(|path| path.exists())
            || !saved_by(id).is_empty()
    });
    let (session, entries) = match (exact, select::pick(conversation, &catalog, Some(id))) {
        (Some(session), _) => (Some(session.clone()), saved_by(&session)),
        (None, Err(error)) if error.is::<NotFound>() && catalog.matching(id).is_empty() => {
            let session = recover::find(conversation, id).ok_or_else(|| NotFound(format!("no handoff or session matches `{id}`; `handoff list` and `handoff recover --list` show them")))?;
            (Some(session.clone()), saved_by(&session))
        }
        (None, entry) => (None, vec![entry?]),
    };
    let (mut doomed, mut erased, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for entry in &entries {
        ensure!(
            entry.is_native(),
            "handoff did not write {}, so it leaves the file alone; delete it yourself",
            entry.path.display()
        );
        erased.extend(
            root_copy::withdraw(store, entry)?
                .iter()
                .map(|path| workspace.project.name(path)),
        );
        doomed.extend(
            store
                .record_files(entry)
                .into_iter()
                .chain(Some(entry.plan_file()).filter(|path| store.is_safe(path))),
        );
        match entry.edited {
            true => notes.push(format!(
                "{} was edited after it was saved, so it is still there; delete it yourself.",
                entry.path.display()
            )),
            false => doomed.push(entry.path.clone()),
        }
        let heirs = catalog
            .children(entry.id())
            .filter(|child| entries.iter().all(|other| other.id() != child.id()));
        notes.extend(
            heirs.map(|child| format!("{} continues it and may carry its rows.", child.id())),
        );
    }
    let is_theirs = |receipt: &crate::record::Receipt| {
        entries.iter().any(|entry| {
            receipt.hash == entry.hash || receipt.path.file_name() == entry.path.file_name()
        })
    };
    for ledger in store
        .receipt_folders()
        .into_iter()
        .chain([workspace.state.receipts()])
    {
        doomed.extend(ledger.files(|_, owner| Some(owner) == session.as_deref()));
        doomed.extend(ledger.files_where(is_theirs));
    }
    if let Some(session) = &session {
        doomed.extend(
            workspace
                .state
                .files_of(session)
                .into_iter()
                .chain(store.private_paths(&format!("snapshots/{session}.json"))),
        );
    }

    for path in doomed {
        erased.extend(files::remove(&path)?.then(|| workspace.project.name(&path)));
    }
    let owners = entries
        .iter()
        .filter(|_| session.is_none())
        .filter_map(|entry| entry.handoff.meta.session.as_ref());
    notes.extend(
        owners
            .filter(|id| workspace.state.snapshot_file(id).exists())
            .map(|id| {
                format!(
                    "The session that saved it has a snapshot; `handoff forget {id}` erases that."
                )
            }),
    );
    let mut lines = vec![format!("Erased {}:", count(erased.len(), "file"))];
    lines.extend(
        erased
            .iter()
            .map(|path| format!("  {path}"))
            .chain(notes.iter().cloned()),
    );
    lines.push("Claude Code's own transcript, files in .handoff/drafts/ and git history are not ours, and are untouched.".to_owned());
    Ok(Untyped::lines(
        &lines,
        json!({ "session": session, "erased": erased, "notes": notes }),
    )
    .flag(entries.iter().any(|entry| entry.edited)))
}
