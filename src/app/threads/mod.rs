//! The project's handoffs, each with its trust. All others get their handoffs from here, so none can forget to ask
//! whose it is.

mod pick;
mod stale;
mod summary;

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::ledger;
use super::records::{self, Extent};
use super::workspace::Workspace;
use crate::document::{Body, carry, rewound};
use crate::record::{Place, Receipt, ReceiptKind};
use crate::store::{Catalog, StoredHandoff};
pub use pick::{AtShell, candidates, describe, own, pick};
pub use stale::{Ends, ends};
pub use summary::HandoffSummary;

/// Every handoff, ours and other tools'. It is read once, so it lacks what the running command has saved since.
pub fn all(workspace: &Workspace) -> &Catalog {
    workspace.catalog.get_or_init(|| {
        let mut catalog = trusting_each(workspace, workspace.store.everything());
        // A thread that went on from before a rewound save has not split.
        let mut ends: HashMap<String, usize> = HashMap::new();
        for end in catalog.live() {
            *ends.entry(end.thread().to_owned()).or_default() += 1;
        }
        for stored in catalog.entries.iter_mut().filter(|stored| stored.live) {
            let ends = ends.entry(stored.thread().to_owned()).or_default();
            if *ends > 1 && was_rewound(workspace, stored) {
                (stored.live, *ends) = (false, *ends - 1);
            }
        }
        catalog
    })
}

/// Our latest handoffs from this day on, at a cost that older ones hardly add to.
pub fn since(workspace: &Workspace, day: &str) -> Catalog {
    trusting_each(workspace, workspace.store.since(day))
}

pub fn by_id(workspace: &Workspace, id: &str) -> Option<StoredHandoff> {
    Some(trusting(workspace, workspace.store.by_id(id)?))
}

pub fn parent_of(workspace: &Workspace, stored: &StoredHandoff) -> Option<StoredHandoff> {
    by_id(workspace, stored.handoff.meta.supersedes.as_ref()?)
}

/// A handoff in any dialect.
pub fn read(workspace: &Workspace, path: &Path) -> Result<StoredHandoff> {
    Ok(trusting(workspace, workspace.store.read(path)?))
}

/// The handoff that a receipt is for, wherever it is by now, if its bytes are still the same.
pub fn of_receipt(workspace: &Workspace, receipt: &Receipt) -> Option<StoredHandoff> {
    Some(trusting(
        workspace,
        workspace.store.read_receipted(receipt)?,
    ))
}

/// A handoff's rows as they stand: without those that the user dropped, and unchecked unless this user saved it.
pub fn rows(workspace: &Workspace, stored: &StoredHandoff) -> Body {
    let mut body = stored.handoff.body.clone();
    if !stored.is_own {
        body.distrust();
        // Nobody has said to keep a secret that a stranger's file holds.
        for text in body.texts_mut() {
            *text = workspace.settings.secrets.redact(text);
        }
    } else if was_rewound(workspace, stored) {
        let parent = parent_of(workspace, stored);
        let before = parent.map_or_else(Body::default, |parent| rows(workspace, &parent));
        rewound::take_back(&mut body, before);
    }
    carry::number(&mut body);
    let dropped = workspace.state.dropped_rows(stored.thread(), stored.id());
    for row in workspace.state.or_log(dropped).unwrap_or_default() {
        body.withdraw(&row.id, row.at);
    }
    body
}

/// What a person types to pick a thread up. `name` is the thread's, or the handoff's id.
pub fn pick_up(workspace: &Workspace, stored: &StoredHandoff, name: &str) -> String {
    let host = stored
        .saver()
        .map_or(workspace.caller.host, |id| workspace.host_of(&id));
    workspace.pick_up(name, host, other_worktree(workspace, stored).as_deref())
}

/// The way to the worktree that a handoff was saved in, if that is another.
pub fn other_worktree(workspace: &Workspace, stored: &StoredHandoff) -> Option<String> {
    let folder = stored
        .handoff
        .meta
        .worktree
        .as_deref()
        .filter(|_| !workspace.is_in_worktree(stored))?;
    Some(workspace.project.way_to(Path::new(folder)))
}

/// A script that reads a person's handoff does not use it up.
pub fn was_received(workspace: &Workspace, stored: &StoredHandoff) -> bool {
    let (hash, kind) = (&stored.hash, ReceiptKind::Received);
    let only_by_scripts = || {
        let readers = workspace.user_receipts().of_hash(hash, kind);
        !readers.is_empty() && readers.iter().all(|(id, _)| workspace.is_script(id))
    };
    ledger::was_done(workspace, hash, kind)
        && (is_by_script(workspace, stored) || !only_by_scripts())
}

/// Whether a handoff is this user's, for this worktree and branch, and no session has had it yet.
pub fn is_waiting(workspace: &Workspace, stored: &StoredHandoff) -> bool {
    let meta = &stored.handoff.meta;
    stored.live
        && !was_received(workspace, stored)
        && workspace.is_in_worktree(stored)
        && workspace.is_on_branch(meta.branch.as_ref())
        && (!stored.is_native() || workspace.is_by_user(stored))
        && !was_rewound(workspace, stored)
}

pub fn is_by_script(workspace: &Workspace, stored: &StoredHandoff) -> bool {
    stored.saver().is_some_and(|id| workspace.is_script(&id))
}

/// Whether the user took back the turn that saved it.
pub fn was_rewound(workspace: &Workspace, stored: &StoredHandoff) -> bool {
    let save = stored.saver().zip(stored.handoff.meta.turns);
    save.is_some_and(|(id, turn)| {
        let record = records::load(workspace, &id, Extent::Recent);
        record.rewound_turns(Place::END).contains(turn)
    })
}

fn trusting(workspace: &Workspace, mut stored: StoredHandoff) -> StoredHandoff {
    stored.is_own = ledger::vouches(workspace, &stored.hash, ReceiptKind::Saved);
    stored
}

fn trusting_each(workspace: &Workspace, mut catalog: Catalog) -> Catalog {
    let entries = catalog.entries.into_iter();
    catalog.entries = entries.map(|stored| trusting(workspace, stored)).collect();
    catalog
}
