//! A conversation's receipts: which handoff is its own, which sessions it took over from, and what is trusted.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::conversation::{Conversation, Role};
use crate::record::{Predecessor, Receipt, ReceiptKind};
use crate::state::{ReceiptFolder, safe_id};
use crate::store::StoredHandoff;

/// Whose receipts they are when there is no session.
const SHELL: &str = "shell";

impl Conversation<'_> {
    /// Everything that the session saved, received or took over, oldest first.
    pub fn receipts(&self) -> Vec<Receipt> {
        let mut receipts = Vec::new();
        if self.role != Role::Observed {
            for folder in self.workspace.project_receipts() {
                receipts.extend(folder.of_session(self.receipt_owner()));
            }
        }
        receipts.extend(self.trusted_receipts());
        // All of a user's shells share one name, whatever their project.
        if self.session.is_none() {
            receipts.retain(|receipt| self.workspace.store.contains(&receipt.path));
        }
        receipts.sort_by_cached_key(|receipt| receipt.at);
        receipts
    }

    /// The receipts that no clone can have brought, oldest first.
    pub fn trusted_receipts(&self) -> Vec<Receipt> {
        let mut receipts = self.inherited_receipts();
        receipts.extend(self.stored_receipts(self.receipt_owner()));
        receipts.extend_from_slice(self.receipts_in_transcript());
        receipts.sort_by_cached_key(|receipt| receipt.at);
        receipts
    }

    /// The receipt for the handoff that the session last saved or received.
    pub fn handoff_receipt(&self) -> Option<Receipt> {
        self.receipts().into_iter().rfind(Receipt::is_of_handoff)
    }

    /// The receipt for the handoff that the session last saved.
    pub fn save_receipt(&self) -> Option<Receipt> {
        latest_save(self.receipts())
    }

    /// A new receipt, which is not stored yet.
    pub fn receipt(&self, stored: &StoredHandoff, action: ReceiptKind, turn: usize) -> Receipt {
        Receipt {
            action,
            hash: stored.hash.clone(),
            path: stored.path.clone(),
            turn,
            at: self.next_receipt_time(),
            swap: false,
        }
    }

    /// The receipts for taking over from `earlier`: one for its handoff, if it has one, and the link.
    /// They are not stored yet.
    pub fn link_to(&self, earlier: &Conversation, turn: usize) -> Vec<Receipt> {
        let Some(id) = &earlier.session else {
            return Vec::new();
        };
        takeover(
            id,
            earlier.trusted_receipts(),
            turn,
            self.next_receipt_time(),
        )
    }

    /// Stores a receipt wherever it can. In a sandbox, a hook will copy it from the transcript.
    pub fn store_receipt(&self, receipt: &Receipt) {
        let _ = self.try_store_receipt(receipt);
    }

    /// Fails if the state directory did not take it.
    pub fn try_store_receipt(&self, receipt: &Receipt) -> Result<()> {
        let owner = self.receipt_owner();
        if let Ok(folder) = self.workspace.store.any_private("receipts") {
            let _ = ReceiptFolder::open(folder).upgraded().add(owner, receipt);
        }
        self.workspace.state.receipts().add(owner, receipt)
    }

    /// Whether this user's own command did that with exactly these bytes.
    pub fn vouches(&self, hash: &str, action: ReceiptKind) -> bool {
        if self.workspace.user_receipts().has(hash, action) {
            return true;
        }
        self.receipts_in_transcript()
            .iter()
            .any(|receipt| receipt.hash == hash && receipt.action == action)
    }

    /// By any receipt, the project's included.
    pub fn was_received(&self, stored: &StoredHandoff) -> bool {
        let mut in_project = self.workspace.project_receipts().iter();
        in_project.any(|folder| folder.has(&stored.hash, ReceiptKind::Received))
            || self.vouches(&stored.hash, ReceiptKind::Received)
    }

    /// Whether a handoff is this user's, for this worktree and branch, and no session has had it yet.
    pub fn is_waiting(&self, stored: &StoredHandoff) -> bool {
        let workspace = self.workspace;
        let meta = &stored.handoff.meta;
        if !stored.live
            || self.was_received(stored)
            || !workspace.is_in_worktree(stored)
            || !workspace.is_on_branch(meta.branch.as_ref())
        {
            return false;
        }
        !stored.is_native()
            || self.vouches(&stored.hash, ReceiptKind::Saved)
            || meta.author == workspace.author()
    }

    /// A session's receipts are in order of time, even when the clock is set back between two.
    fn next_receipt_time(&self) -> Timestamp {
        let now = Timestamp::now();
        match self.receipts().last() {
            Some(last) if last.at >= now => {
                let next = last.at.saturating_add(SignedDuration::from_millis(1));
                next.unwrap_or(now)
            }
            _ => now,
        }
    }

    fn stored_receipts(&self, session: &str) -> Vec<Receipt> {
        let state = &self.workspace.state;
        let mut receipts = state.receipts().of_session(session);
        if let Some(session) = state.session(session) {
            receipts.extend(session.briefed_with);
            receipts.extend(session.unstored);
        }
        receipts
    }

    /// What the transcript shows to come from the session before, whether or not a hook saw that happen.
    fn inherited_receipts(&self) -> Vec<Receipt> {
        if self.role == Role::Named {
            return Vec::new();
        }
        let record = self.recent_record();
        match &record.predecessor {
            // A fork's transcript has a copy of its parent's rows, and so of the receipts that commands
            // printed. It lacks those that the parent was given before its first turn.
            Some(Predecessor::Fork { session }) => {
                let mut receipts = self.stored_receipts(&safe_id(session));
                receipts.retain(|receipt| receipt.turn == 0);
                receipts
            }
            Some(Predecessor::Plan {
                session: Some(session),
            }) => {
                let (session, at) = (safe_id(session), record.started.unwrap_or_default());
                let known = self.workspace.state.session(&session);
                if known.is_none() {
                    return Vec::new();
                }
                takeover(&session, self.stored_receipts(&session), 0, at)
            }
            _ => Vec::new(),
        }
    }

    /// Receipts that our commands printed, which a hook may not have copied yet.
    fn receipts_in_transcript(&self) -> &[Receipt] {
        match self.role {
            Role::Running | Role::Observed => &self.recent_record().receipts,
            Role::Named => &[],
        }
    }

    fn receipt_owner(&self) -> &str {
        self.session.as_deref().unwrap_or(SHELL)
    }
}

pub fn latest_save(receipts: Vec<Receipt>) -> Option<Receipt> {
    receipts
        .into_iter()
        .filter(|receipt| receipt.action == ReceiptKind::Saved)
        .max_by_key(|receipt| receipt.at)
}

fn takeover(session: &str, theirs: Vec<Receipt>, turn: usize, at: Timestamp) -> Vec<Receipt> {
    let handoffs = theirs.into_iter().filter(Receipt::is_of_handoff);
    let mut receipts = Vec::new();
    if let Some(latest) = handoffs.max_by_key(|receipt| receipt.at) {
        receipts.push(Receipt {
            action: ReceiptKind::Received,
            turn,
            at,
            swap: false,
            ..latest
        });
    }
    receipts.push(Receipt::link(session, turn, at));
    receipts
}
