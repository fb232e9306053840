//! Briefs the caller from a thread, a handoff or a session, which it takes over.

use anyhow::Result;
use serde::Serialize;

use crate::app::brief::{self, Channel, Takeover};
use crate::app::sessions::{self, Fate, Unsaved, Work, inherit};
use crate::app::workspace::Workspace;
use crate::app::{ledger, records, threads};
use crate::config::Resume;
use crate::document::drift::Drift;
use crate::record::Receipt;
use crate::store::{StoredHandoff, root_copy};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Resumption {
    Handoff(Box<Resumed>),
    Session {
        #[serde(flatten)]
        recovered: brief::Recovered,
        waits: bool,
    },
}

#[derive(Serialize)]
pub struct Resumed {
    pub receipt: String,
    /// The receipts for the sessions that come with the handoff.
    pub links: Vec<String>,
    pub id: String,
    pub path: String,
    pub objective: String,
    pub first: Option<String>,
    pub drift: Option<Vec<Drift>>,
    pub waits: bool,
    pub briefing: String,
    /// The user said more after the save, so First may be done or withdrawn.
    pub overridden: bool,
    /// The sessions of this worktree with work since the save that the briefing lacks.
    pub newer: Vec<Unsaved>,
    #[serde(skip)]
    pub now: jiff::Timestamp,
    /// Why `HANDOFF.md` could not be marked as read.
    #[serde(skip)]
    pub note: Option<String>,
    /// A line for each of the first few other threads of this worktree.
    #[serde(skip)]
    pub also_live: Vec<String>,
}

/// With no `name` it is a handoff that is meant, whatever came after it.
pub fn resume(workspace: &Workspace, name: Option<&str>) -> Result<Resumption> {
    let stored = match name
        .map(|name| sessions::resolve(workspace, name))
        .transpose()?
    {
        Some(Work::Session(id)) => {
            return Ok(Resumption::Session {
                recovered: brief::recover(workspace, &id)?,
                waits: workspace.settings.resume == Resume::Wait,
            });
        }
        Some(Work::Handoff(stored)) => *stored,
        None => threads::pick(workspace, None)?,
    };
    Ok(Resumption::Handoff(
        resume_handoff(workspace, stored)?.into(),
    ))
}

fn resume_handoff(workspace: &Workspace, stored: StoredHandoff) -> Result<Resumed> {
    let turn = records::turn_of_caller(workspace)?;
    let catalog = threads::all(workspace);

    let links = inherit::behind(workspace, &stored);
    let Takeover { briefing, receipts } =
        brief::take_over_handoff(workspace, &stored, &links, "for `handoff resume`", turn);
    // Another tool's file has no ranks to trim it by, so it is shown whole.
    let channel = if stored.is_native() {
        Channel::Command
    } else {
        Channel::Whole
    };
    let text = brief::deliver(workspace, &briefing, channel);
    // In a sandbox, a hook will copy them from the transcript.
    let _ = ledger::store(workspace, &receipts);
    let marked = workspace
        .writing_own_files(|| root_copy::mark_read(&workspace.store, &workspace.git, &stored.hash));
    let also_live = catalog
        .live()
        .filter(|other| other.is_native() && other.id() != stored.id())
        .filter(|other| workspace.is_in_worktree(other))
        .take(3)
        .map(|other| threads::describe(workspace, other));
    let is_briefed = |work: &Unsaved| {
        briefing.snapshot.session == *work.session
            || briefing.earlier.iter().any(|(id, _)| **id == *work.session)
    };
    let since = sessions::all_unsaved(workspace, stored.handoff.meta.time);
    let newer = since
        .filter(|work| {
            work.state != Fate::Recovered && work.worktree.is_none() && !is_briefed(work)
        })
        .take(3)
        .collect();
    let body = &stored.handoff.body;
    Ok(Resumed {
        receipt: receipts[0].line(),
        links: receipts[1..].iter().map(Receipt::line).collect(),
        id: stored.id().to_owned(),
        path: stored.path.display().to_string(),
        objective: body.objective.clone(),
        first: body.first().map(str::to_owned),
        waits: workspace.must_wait(&stored),
        briefing: text,
        overridden: briefing.is_overridden(),
        drift: briefing.handoff.map(|handoff| handoff.drift),
        newer,
        now: workspace.now,
        note: marked.err().map(|error| format!("{error:#}")),
        also_live: also_live.collect(),
    })
}
