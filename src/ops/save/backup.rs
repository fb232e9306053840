//! What a save leaves in the user's state directory besides its receipt: a copy that outlives the checkout,
//! and a mark on the turns that it dropped. In a sandbox the command cannot write there, and a hook does this.

use std::io::{self, ErrorKind};

use anyhow::Result;

use crate::ops::conversation::{Conversation, Role};
use crate::ops::workspace::Workspace;
use crate::record::{Receipt, ReceiptKind};
use crate::store::{Catalog, StoredHandoff};

/// Stores the receipt for a handoff or a plan, and the copy. Returns what to tell the user if either failed.
pub fn secure(conversation: &Conversation, receipt: &Receipt) -> Option<String> {
    let running = match conversation.role {
        Role::Running => conversation.session.as_deref(),
        Role::Named | Role::Observed => None,
    };
    let stored = conversation.try_store_receipt(receipt);
    let error = stored
        .and_then(|()| back_up(conversation.workspace, receipt, running))
        .err()?;
    let state = &conversation.workspace.state;
    let has_hooks = running.is_some_and(|id| state.session(id).is_some());
    if has_hooks && is_refusal(&error) {
        return None;
    }
    let cause = error.root_cause();
    let folder = state.0.display();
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

/// For a hook: copies what a session saved, if the command could not.
pub fn back_up_session(workspace: &Workspace, session: &str) -> Result<()> {
    for receipt in workspace.user_receipts().of_session(session) {
        let is_save = matches!(receipt.action, ReceiptKind::Saved | ReceiptKind::Planned);
        if is_save && !workspace.store.has_backup(&receipt.path) {
            back_up(workspace, &receipt, Some(session))?;
        }
    }
    Ok(())
}

/// Copies the handoff that a receipt of `session`'s is about, with its record and plan.
fn back_up(workspace: &Workspace, receipt: &Receipt, session: Option<&str>) -> Result<()> {
    // A plan's file has the name of its handoff's.
    let id = receipt.path.file_stem().unwrap_or_default();
    let Some(stored) = workspace.store.by_id(&id.to_string_lossy()) else {
        return Ok(());
    };
    if !is_own(workspace, &stored) {
        return Ok(());
    }
    let meta = &stored.handoff.meta;
    if let Some(session) = session
        && meta.session.as_deref() == Some(session)
        && let Some(first_turn) = meta.record_from.filter(|turn| *turn > 1)
    {
        workspace.state.forget_turns(session, first_turn - 1)?;
    }
    workspace.state.project(&workspace.project).register()?;
    workspace.store.back_up(&stored)
}

/// Copies this user's handoffs that have no copy, such as those that an older release saved.
pub fn back_up_older(workspace: &Workspace, catalog: &Catalog) -> Result<()> {
    for stored in &catalog.entries {
        if !workspace.store.backup_path(stored).exists() && is_own(workspace, stored) {
            workspace.store.back_up(stored)?;
        }
    }
    Ok(())
}

fn is_own(workspace: &Workspace, stored: &StoredHandoff) -> bool {
    workspace
        .user_receipts()
        .has(&stored.hash, ReceiptKind::Saved)
}

/// Whether this is how a sandbox refuses a write. Hooks run outside it, so nothing is lost.
fn is_refusal(error: &anyhow::Error) -> bool {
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
