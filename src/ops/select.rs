//! Which handoff a command means: the one it names, the conversation's own, or the only candidate.

use anyhow::{Result, bail};

use super::conversation::Conversation;
use super::error::NotFound;
use super::guard;
use super::workspace::Workspace;
use crate::briefing::quote;
use crate::record::{Receipt, ReceiptKind};
use crate::store::{Catalog, StoredHandoff};
use crate::text::ago;

/// At a shell there is no session to own a handoff. This says which of the shell's receipts stand in for one.
#[derive(Clone, Copy, PartialEq)]
pub enum AtShell {
    Resumed,
    ResumedOrSaved,
}

/// The handoff that `name` means, or with none, the conversation's own or the only candidate.
pub fn pick(
    conversation: &Conversation,
    catalog: &Catalog,
    name: Option<&str>,
) -> Result<StoredHandoff> {
    if let Some(name) = name {
        return named(conversation.workspace, catalog, name);
    }
    match own_handoff(conversation, catalog, AtShell::Resumed) {
        Some(handoff) => Ok(handoff),
        None => only_candidate(conversation, catalog),
    }
}

/// The handoff that the conversation last saved or received, unless it was archived since.
pub fn own_handoff(
    conversation: &Conversation,
    catalog: &Catalog,
    at_shell: AtShell,
) -> Option<StoredHandoff> {
    let workspace = conversation.workspace;
    let receipt = conversation.handoff_receipt()?;
    let handoff = of_receipt(workspace, catalog, &receipt)?;
    if handoff.archived {
        return None;
    }
    if conversation.session.is_some() {
        return Some(handoff);
    }
    let is_at_hand = receipt.action == ReceiptKind::Received
        || (at_shell == AtShell::ResumedOrSaved
            && workspace.is_on_branch(handoff.handoff.meta.branch.as_ref()));
    (handoff.live && workspace.is_in_worktree(&handoff) && is_at_hand).then_some(handoff)
}

/// The best kind of candidate that there is: unread, then on this branch, then any of this worktree's.
pub fn candidates<'a>(conversation: &Conversation, catalog: &'a Catalog) -> Vec<&'a StoredHandoff> {
    let workspace = conversation.workspace;
    let here: Vec<&StoredHandoff> = catalog
        .live()
        .filter(|handoff| workspace.is_in_worktree(handoff))
        .collect();
    let newest_of_ours = here
        .iter()
        .filter(|handoff| handoff.is_native())
        .filter_map(|handoff| handoff.handoff.meta.time)
        .max();
    let tier = |handoff: &StoredHandoff| {
        let meta = &handoff.handoff.meta;
        match (handoff.is_native(), conversation.is_waiting(handoff)) {
            (true, true) => 0,
            (false, true) if meta.time >= newest_of_ours => 1,
            (true, false) if workspace.is_on_branch(meta.branch.as_ref()) => 2,
            (true, false) => 3,
            (false, _) => 4,
        }
    };
    let best = here.iter().map(|handoff| tier(handoff)).min();
    here.into_iter()
        .filter(|handoff| Some(tier(handoff)) == best)
        .collect()
}

/// One line: id, age and objective.
pub fn describe(workspace: &Workspace, handoff: &StoredHandoff) -> String {
    let age = match handoff.handoff.meta.time {
        Some(time) => ago(time, workspace.now),
        None => String::new(),
    };
    let objective = quote::line(&handoff.handoff.body.objective, 100);
    format!("{} ({age}): {objective}", handoff.id())
}

fn of_receipt(
    workspace: &Workspace,
    catalog: &Catalog,
    receipt: &Receipt,
) -> Option<StoredHandoff> {
    for handoff in &catalog.entries {
        if handoff.hash == receipt.hash || handoff.path == receipt.path {
            return Some(handoff.clone());
        }
    }
    guard::allow_document(workspace, &receipt.path).ok()?;
    let (handoff, _) = workspace.store.read_receipted(receipt)?;
    Some(handoff)
}

fn named(workspace: &Workspace, catalog: &Catalog, name: &str) -> Result<StoredHandoff> {
    let path = workspace.folder.join(name);
    if path.is_file() || name.contains(['/', '\\']) {
        guard::allow_document(workspace, &path)?;
        let path = dunce::canonicalize(&path).unwrap_or(path);
        let (file, _) = workspace.store.read(&path)?;
        let listed = catalog.entries.iter().find(|known| known.hash == file.hash);
        return Ok(listed.cloned().unwrap_or(file));
    }
    let found = catalog.matching(name);
    if !found.is_empty() {
        return the_only(workspace, &found);
    }
    match catalog.skipped.iter().find(|cause| cause.contains(name)) {
        Some(cause) => bail!("{cause}"),
        None => bail!(NotFound(format!(
            "no handoff matches `{name}`; `handoff list` shows them"
        ))),
    }
}

fn only_candidate(conversation: &Conversation, catalog: &Catalog) -> Result<StoredHandoff> {
    let workspace = conversation.workspace;
    let found = candidates(conversation, catalog);
    if !found.is_empty() {
        return the_only(workspace, &found);
    }
    let elsewhere: Vec<&StoredHandoff> = catalog.live().take(5).collect();
    let hint = if elsewhere.is_empty() {
        let skill = conversation.host.skill("handoff");
        format!("{skill} or `handoff sleep` saves one")
    } else {
        format!("other worktrees have:{}", listing(workspace, &elsewhere))
    };
    bail!(NotFound(format!("there is no live handoff here; {hint}")))
}

fn the_only(workspace: &Workspace, found: &[&StoredHandoff]) -> Result<StoredHandoff> {
    if let [only] = found {
        return Ok((*only).clone());
    }
    bail!(NotFound(format!(
        "{} handoffs could be meant; name one by its id:{}",
        found.len(),
        listing(workspace, found)
    )))
}

fn listing(workspace: &Workspace, handoffs: &[&StoredHandoff]) -> String {
    let mut text = String::new();
    for handoff in handoffs.iter().take(20) {
        text += &format!("\n  {}", describe(workspace, handoff));
    }
    text
}
