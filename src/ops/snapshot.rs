//! Takes a snapshot of a session on request.

use anyhow::{Context, Result};
use serde::Serialize;

use crate::app::records::{self, Extent};
use crate::app::workspace::Workspace;
use crate::record::{Record, SessionId};
use crate::snapshot::Snapshot;

#[derive(Serialize)]
pub struct TakenSnapshot {
    pub session: SessionId,
    pub path: String,
    pub snapshot: Snapshot,
}

pub fn take(workspace: &Workspace) -> Result<TakenSnapshot> {
    let id = workspace.caller.session.clone().with_context(|| {
        format!(
            "there is no session to take a snapshot of; run this inside {}, or pass --session or \
             --transcript",
            workspace.caller.host.facts().name
        )
    })?;
    let record = records::of_caller(workspace, Extent::Whole)?
        .with_context(|| format!("found no transcript of session {id}; pass --transcript"))?;
    let snapshot = workspace.snapshot(&id, || Record::clone(&record));
    let keep = || {
        records::keep(workspace, &id).and_then(|()| workspace.state.note_snapshot(&id, &snapshot))
    };
    let path = if !records::is_foreign(workspace, &id) && keep().is_ok() {
        workspace.state.snapshot_file(&id)
    } else {
        records::keep_in_project(workspace, &snapshot)?
    };
    Ok(TakenSnapshot {
        session: id,
        path: path.display().to_string(),
        snapshot,
    })
}
