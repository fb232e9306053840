//! What a save leaves in the state directory besides its receipt: a copy that outlives the checkout, the records
//! that it refers to, and the mark on the turns that it dropped. In a sandbox the command cannot write there, and
//! the hook at the end of the turn does this.

use std::io::{self, ErrorKind};

use anyhow::Result;

use super::{erase, inherit};
use crate::app::caller::Via;
use crate::app::records::{self, Extent};
use crate::app::workspace::Workspace;
use crate::app::{ledger, threads};
use crate::record::{Predecessor, Receipt, ReceiptKind};
use crate::state::SessionState;

/// For the command: stores its receipts, the first of which is for a handoff or a plan, and all else. Returns what
/// to tell the user if that failed.
pub fn secure_save(workspace: &Workspace, receipts: &[Receipt]) -> Option<String> {
    let stored = ledger::store(workspace, receipts);
    let error = stored
        .and_then(|()| secure_each(workspace, &receipts[..1]))
        .err()?;
    let caller = &workspace.caller;
    let running = caller
        .session
        .as_ref()
        .filter(|_| caller.via == Via::Command);
    let has_hooks = running.is_some_and(|id| workspace.state.session(id).is_some());
    if has_hooks && is_refusal(&error) {
        return None;
    }
    let cause = error.root_cause();
    let folder = workspace.state.0.display();
    let then = if has_hooks {
        "It is tried again after each turn; until that works, a new context gets it only from"
    } else {
        "Its quotes will read as unchecked, and a new context gets it only from"
    };
    let opening = if running.is_some() {
        "Tell the user: this"
    } else {
        "This"
    };
    Some(format!(
        "{opening} is saved in the project alone, as {folder} cannot be written ({cause}). \
         {then} `handoff resume`."
    ))
}

/// For a hook: does what the session's commands could not, and stores the link that only a fork's transcript shows.
pub fn secure(workspace: &Workspace, session: &SessionState) -> Result<()> {
    let mut receipts = workspace.user_receipts().of_session(&session.id);
    let is_fork = matches!(session.meter.predecessor, Some(Predecessor::Fork { .. }));
    // A fork that was linked before its copy was written did not know in which of its turns the save lies.
    let is_unplaced = |receipt: &Receipt| receipt.action == ReceiptKind::Saved && receipt.turn == 0;
    let is_linked = receipts.iter().any(|receipt| receipt.linked().is_some());
    if is_fork && (!is_linked || receipts.iter().any(is_unplaced)) {
        let record = records::load(workspace, &session.id, Extent::Recent);
        ledger::store(workspace, &ledger::of_fork(workspace, &record))?;
    }
    receipts.retain(|receipt| {
        matches!(receipt.action, ReceiptKind::Saved | ReceiptKind::Planned)
            && Some(receipt.at) > session.secured
    });
    secure_each(workspace, &receipts)
}

fn secure_each(workspace: &Workspace, receipts: &[Receipt]) -> Result<()> {
    let Some(latest) = receipts.iter().map(|receipt| receipt.at).max() else {
        return Ok(());
    };
    let state = &workspace.state;
    state.project(&workspace.project).register()?;
    for receipt in receipts {
        // A plan's file has the name of its handoff's.
        let id = receipt
            .path()
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        if let Some(stored) = threads::by_id(workspace, &id).filter(|stored| stored.is_own) {
            workspace.store.back_up(&stored)?;
        }
    }
    let Some(id) = &workspace.caller.session else {
        return Ok(());
    };
    let dropped = records::dropped(workspace, id);
    if dropped != state.dropped_turns(id) {
        erase::drop_turns(workspace, id, &dropped)?;
    }
    records::keep(workspace, id)?;
    for (earlier, _) in inherit::earlier(workspace, id, Extent::Recent) {
        records::keep(workspace, &earlier)?;
    }
    let is_read = records::load(workspace, id, Extent::Recent).unread_bytes == 0;
    if is_read && state.session(id).is_some() {
        state.update(id, |session| {
            session.secured = session.secured.max(Some(latest))
        })?;
    }
    Ok(())
}

/// Whether this is how a sandbox refuses a write. Hooks run outside it.
pub fn is_refusal(error: &anyhow::Error) -> bool {
    let mut causes = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| {
        matches!(
            cause.kind(),
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem
        )
    })
}
