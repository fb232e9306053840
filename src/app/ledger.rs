//! Every receipt, merged once: what a session saved, received and took over, and what this user vouches for.

use std::path::Path;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use super::caller::Via;
use super::records::{self, Extent};
use super::workspace::Workspace;
use crate::record::{Link, Place, Predecessor, Receipt, ReceiptKind, Record, SessionId, TurnSet};
use crate::state::ReceiptFolder;
use crate::store::StoredHandoff;

/// Whose receipts they are when there is no session.
pub const SHELL: &str = "shell";

/// A session's receipts that no clone can have brought, oldest first. Those of turns that it rewound are left out.
pub fn of(workspace: &Workspace, id: &SessionId) -> Vec<Receipt> {
    let (session, until) = (id.clone(), Place::END);
    up_to(workspace, &Link { session, until })
}

/// The same, as they stood at a place.
pub fn up_to(workspace: &Workspace, link: &Link) -> Vec<Receipt> {
    let record = records::load(workspace, &link.session, Extent::Recent);
    let mut receipts = issued(workspace, &link.session, &record);
    receipts.extend(implied(workspace, &record, &receipts));
    let mut receipts = in_order(receipts, &record, link.until);
    // A fork that rewound the save that it began with has what its parent had before the copy.
    if let Some(at) = receipts.first().map(|first| first.at)
        && !receipts.iter().any(Receipt::is_of_handoff)
        && let Some((mut before, uncopied)) =
            records::in_parent(workspace, &record, &TurnSet::through(0), Extent::Recent)
    {
        before.until.turn = uncopied.last().unwrap_or(0);
        let had = handoff_at(workspace, &before);
        receipts.splice(..0, had.map(|had| had.again(ReceiptKind::Received, 0, at)));
    }
    receipts
}

/// The same for the caller. A command also counts those in the project, where a sandbox lets it write.
pub fn of_caller(workspace: &Workspace) -> Vec<Receipt> {
    let (mut receipts, record) = match &workspace.caller.session {
        Some(id) => (
            of(workspace, id),
            records::load(workspace, id, Extent::Recent),
        ),
        None => (
            workspace.user_receipts().of_session(&owner(workspace)),
            Default::default(),
        ),
    };
    if workspace.caller.via != Via::Hook {
        for folder in workspace.project_receipts() {
            receipts.extend(folder.of_session(&owner(workspace)));
        }
    }
    // All of a user's shells share one name, whatever their project.
    if workspace.caller.session.is_none() {
        receipts.retain(|receipt| workspace.store.contains(receipt.path()));
    }
    in_order(receipts, &record, Place::END)
}

/// The receipt for the handoff that was last saved or received.
pub fn last_handoff(receipts: Vec<Receipt>) -> Option<Receipt> {
    let handoffs = receipts.into_iter().filter(Receipt::is_of_handoff);
    handoffs.max_by_key(|receipt| receipt.at)
}

pub fn last_save(mut receipts: Vec<Receipt>) -> Option<Receipt> {
    receipts.retain(|receipt| receipt.action == ReceiptKind::Saved);
    last_handoff(receipts)
}

/// Whether this user's own command did that with exactly these bytes.
pub fn vouches(workspace: &Workspace, hash: &str, action: ReceiptKind) -> bool {
    let is_it = |receipt: &Receipt| receipt.hash == hash && receipt.action == action;
    let in_transcript = |id: &SessionId| {
        printed(workspace, id, &records::load(workspace, id, Extent::Recent))
            .iter()
            .any(is_it)
    };
    workspace.user_receipts().has(hash, action)
        || workspace.caller.session.as_ref().is_some_and(in_transcript)
}

/// By any receipt, the project's included. That is enough to silence a notice or to erase a file, and to trust none.
pub fn was_done(workspace: &Workspace, hash: &str, action: ReceiptKind) -> bool {
    let mut in_project = workspace.project_receipts().iter();
    in_project.any(|folder| folder.has(hash, action)) || vouches(workspace, hash, action)
}

/// A new receipt of the caller's, which is not stored yet.
pub fn issue(
    workspace: &Workspace,
    action: ReceiptKind,
    hash: &str,
    path: &Path,
    turn: usize,
) -> Receipt {
    Receipt::of_file(action, hash, path, turn, next_time(workspace))
}

/// The caller's receipts for taking over some sessions' work and a handoff. They are not stored yet.
pub fn takeover(
    workspace: &Workspace,
    handoff: Option<&Receipt>,
    links: &[Link],
    turn: usize,
) -> Vec<Receipt> {
    let at = next_time(workspace);
    let mut receipts =
        Vec::from_iter(handoff.map(|receipt| receipt.again(ReceiptKind::Received, turn, at)));
    let others = links
        .iter()
        .filter(|link| !workspace.is_caller(&link.session));
    receipts.extend(others.map(|link| Receipt::of_link(link, turn, at)));
    receipts
}

/// The same, for a handoff that the caller has in hand.
pub fn takeover_of(
    workspace: &Workspace,
    stored: &StoredHandoff,
    links: &[Link],
    turn: usize,
) -> Vec<Receipt> {
    let received = Receipt::of_file(
        ReceiptKind::Received,
        &stored.hash,
        &stored.path,
        turn,
        workspace.now,
    );
    // A shell has no later context to pass any session on to.
    let links = if workspace.caller.session.is_some() {
        links
    } else {
        &[]
    };
    takeover(workspace, Some(&received), links, turn)
}

/// The receipts of a fork that begins at `link`, which for the fork is in turn `turn`. Its parent's save stays a
/// save, so that `/clear` delivers it in either.
pub fn fork(workspace: &Workspace, link: &Link, turn: usize, at: Timestamp) -> Vec<Receipt> {
    let mut receipts = Vec::new();
    if let Some(handoff) = handoff_at(workspace, link) {
        receipts.push(match handoff.action {
            ReceiptKind::Saved => {
                let turn = (handoff.turn + turn).saturating_sub(link.until.turn);
                handoff.again(ReceiptKind::Saved, turn, handoff.at)
            }
            _ => handoff.again(ReceiptKind::Received, 0, at),
        });
    }
    receipts.push(Receipt::of_link(link, 0, at));
    receipts
}

/// The same, as a fork's own transcript shows them.
pub fn of_fork(workspace: &Workspace, record: &Record) -> Vec<Receipt> {
    let copied = record.copied.unwrap_or_default();
    let at = copied.stamp.or(record.started).unwrap_or_default();
    let link = records::fork_point(workspace, record, Extent::Recent);
    link.map_or(Vec::new(), |link| {
        fork(workspace, &link, copied.end.turn, at)
    })
}

/// The receipt for the handoff that a session had at a place.
fn handoff_at(workspace: &Workspace, link: &Link) -> Option<Receipt> {
    let record = records::load(workspace, &link.session, Extent::Recent);
    last_handoff(in_order(
        issued(workspace, &link.session, &record),
        &record,
        link.until,
    ))
}

/// Stores the caller's receipts wherever it can. Fails if the state directory did not take them, as in a sandbox,
/// where a hook will copy them from the transcript.
pub fn store(workspace: &Workspace, receipts: &[Receipt]) -> Result<()> {
    let owner = owner(workspace);
    if workspace.caller.via != Via::Hook
        && let Ok(folder) = workspace.store.any_private("receipts")
    {
        let folder = ReceiptFolder::open(folder).upgraded();
        let _ = receipts
            .iter()
            .try_for_each(|receipt| folder.add(&owner, receipt));
    }
    let folder = workspace.state.receipts();
    receipts
        .iter()
        .try_for_each(|receipt| folder.add(&owner, receipt))
}

/// The receipts that hooks stored or hold, and that commands printed.
fn issued(workspace: &Workspace, id: &SessionId, record: &Record) -> Vec<Receipt> {
    let mut receipts = printed(workspace, id, record).to_vec();
    receipts.extend(workspace.state.receipts().of_session(id));
    if let Some(session) = workspace.state.session(id) {
        receipts.extend(session.briefed_with);
        receipts.extend(session.unstored);
    }
    receipts
}

/// Receipts in a transcript, which a hook may not have copied yet.
fn printed<'a>(workspace: &Workspace, id: &SessionId, record: &'a Record) -> &'a [Receipt] {
    if workspace.caller.via == Via::Flag && workspace.is_caller(id) {
        return &[];
    }
    &record.receipts
}

/// The takeover that a transcript itself shows, if no hook saw it happen.
fn implied(workspace: &Workspace, record: &Record, issued: &[Receipt]) -> Vec<Receipt> {
    let Some(session) = record.predecessor.as_ref().and_then(Predecessor::session) else {
        return Vec::new();
    };
    let mut linked = issued.iter().filter_map(Receipt::linked);
    if linked.any(|(known, _)| known == session) || record.is_unvouched {
        return Vec::new();
    }
    if matches!(record.predecessor, Some(Predecessor::Fork { .. })) {
        return of_fork(workspace, record);
    }
    // A prompt can name any session as the one where its plan was made, so that must be one of this project.
    let project = workspace.state.project(&workspace.project).key();
    let planning = workspace.state.session(&session);
    if planning.is_none_or(|planning| planning.project.is_some_and(|key| key != project)) {
        return Vec::new();
    }
    let started = record.started.unwrap_or_default();
    let until = records::load(workspace, &session, Extent::Recent).place_at(started);
    let link = Link { session, until };
    let handoff = handoff_at(workspace, &link)
        .map(|receipt| receipt.again(ReceiptKind::Received, 0, started));
    handoff
        .into_iter()
        .chain([Receipt::of_link(&link, 0, started)])
        .collect()
}

fn in_order(mut receipts: Vec<Receipt>, record: &Record, until: Place) -> Vec<Receipt> {
    receipts.sort_by_key(|receipt| receipt.at);
    let rewound = record.rewound_turns(until);
    let mut seen = std::collections::HashSet::new();
    receipts.retain(|receipt| {
        seen.insert((receipt.hash.clone(), receipt.action, receipt.at))
            && receipt.turn <= until.turn
            && !rewound.contains(receipt.turn)
    });
    receipts
}

/// A session's receipts are in order of time, even when the clock is set back between two.
fn next_time(workspace: &Workspace) -> Timestamp {
    let now = Timestamp::now();
    match of_caller(workspace).last() {
        Some(last) if last.at >= now => last
            .at
            .saturating_add(SignedDuration::from_millis(1))
            .unwrap_or(now),
        _ => now,
    }
}

fn owner(workspace: &Workspace) -> SessionId {
    let session = workspace.caller.session.clone();
    session.unwrap_or_else(|| SessionId::new(SHELL))
}
