//! Which handoff a command means: the one it names, the caller's own, or the only candidate.

use anyhow::{Result, bail};

use super::{all, is_waiting, of_receipt, read};
use crate::app::error::NotFound;
use crate::app::workspace::Workspace;
use crate::app::{guard, ledger};
use crate::briefing::quote;
use crate::record::{Receipt, ReceiptKind};
use crate::store::StoredHandoff;
use crate::text::ago;

/// At a shell there is no session to own a handoff. This says which of the shell's receipts stand in for one.
#[derive(Clone, Copy, PartialEq)]
pub enum AtShell {
    Resumed,
    ResumedOrSaved,
}

/// The handoff that `name` means, or with none, the caller's own or the only candidate.
pub fn pick(workspace: &Workspace, name: Option<&str>) -> Result<StoredHandoff> {
    if let Some(name) = name {
        return named(workspace, name);
    }
    match own(workspace, AtShell::Resumed) {
        Some(handoff) => Ok(handoff),
        None => only_candidate(workspace),
    }
}

/// The handoff that the caller last saved or received, unless it was archived since.
pub fn own(workspace: &Workspace, at_shell: AtShell) -> Option<StoredHandoff> {
    let receipt = ledger::last_handoff(ledger::of_caller(workspace))?;
    let handoff = as_listed(workspace, &receipt)?;
    if handoff.archived {
        return None;
    }
    if workspace.caller.session.is_some() {
        return Some(handoff);
    }
    let is_at_hand = receipt.action == ReceiptKind::Received
        || (at_shell == AtShell::ResumedOrSaved
            && workspace.is_on_branch(handoff.handoff.meta.branch.as_ref()));
    (handoff.live && workspace.is_in_worktree(&handoff) && is_at_hand).then_some(handoff)
}

/// The best kind of candidate that there is: unread, then on this branch, then any of this worktree's.
pub fn candidates(workspace: &Workspace) -> Vec<&StoredHandoff> {
    let here: Vec<&StoredHandoff> = all(workspace)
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
        match (handoff.is_native(), is_waiting(workspace, handoff)) {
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

/// Unlike `of_receipt`, this also finds a handoff that was edited since, and knows whether it is live.
fn as_listed(workspace: &Workspace, receipt: &Receipt) -> Option<StoredHandoff> {
    for handoff in &all(workspace).entries {
        if handoff.hash == receipt.hash || handoff.path == receipt.path() {
            return Some(handoff.clone());
        }
    }
    guard::allow_document(workspace, receipt.path()).ok()?;
    of_receipt(workspace, receipt)
}

fn named(workspace: &Workspace, name: &str) -> Result<StoredHandoff> {
    let path = workspace.folder.join(name);
    if path.is_file() || name.contains(['/', '\\']) {
        guard::allow_document(workspace, &path)?;
        let path = dunce::canonicalize(&path).unwrap_or(path);
        let file = read(workspace, &path)?;
        let listed = all(workspace)
            .entries
            .iter()
            .find(|known| known.hash == file.hash);
        return Ok(listed.cloned().unwrap_or(file));
    }
    let found = all(workspace).matching(name);
    if !found.is_empty() {
        return the_only(workspace, &found);
    }
    match all(workspace).skipped_named(name) {
        Some(cause) => bail!("{cause}"),
        None => bail!(NotFound(format!(
            "no handoff matches `{name}`; `handoff list` shows them"
        ))),
    }
}

fn only_candidate(workspace: &Workspace) -> Result<StoredHandoff> {
    let found = candidates(workspace);
    if !found.is_empty() {
        return the_only(workspace, &found);
    }
    let elsewhere: Vec<&StoredHandoff> = all(workspace).live().take(5).collect();
    let hint = if elsewhere.is_empty() {
        let skill = workspace.caller.host.skill("handoff");
        format!("{skill} or `handoff sleep` saves one, and `handoff` lists unsaved work")
    } else {
        format!("other worktrees have:{}", listing(workspace, &elsewhere))
    };
    bail!(NotFound(format!(
        "there is no handoff to pick up here; {hint}"
    )))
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
