//! The threads of a project, each with what has happened since its last save.

use serde::Serialize;

use crate::app::sessions::{self, Unsaved};
use crate::app::threads::{self, HandoffSummary};
use crate::app::workspace::Workspace;
use crate::document::{Body, Section, fields};
use crate::git::BranchFate;
use crate::store::StoredHandoff;

#[derive(Serialize)]
pub struct LiveThread {
    /// What to call it in a command.
    pub name: String,
    #[serde(flatten)]
    pub latest: HandoffSummary,
    /// Set if it is not this worktree.
    pub worktree: Option<String>,
    pub branch_fate: Option<BranchFate>,
    /// It looks finished, and `archive --stale` would file it away.
    pub stale: bool,
    pub unsaved: Option<UnsavedWork>,
    /// The next phase of its plan, and how many there are.
    pub phase: Option<(usize, usize)>,
    /// The saves before the latest, newest first.
    pub earlier: Vec<EarlierSave>,
    /// What a person types to pick it up.
    pub command: String,
    /// The project's own file is gone, and this was read from the state directory.
    pub from_backup: bool,
    #[serde(skip)]
    pub is_script: bool,
    #[serde(skip)]
    pub body: Body,
}

/// What a session did after it saved or received a handoff.
#[derive(Serialize)]
pub struct UnsavedWork {
    pub session: crate::record::SessionId,
    pub state: sessions::Fate,
    pub turns: usize,
    pub last_active: jiff::Timestamp,
}

#[derive(Serialize)]
pub struct EarlierSave {
    #[serde(flatten)]
    pub summary: HandoffSummary,
    pub blocked: Vec<String>,
}

/// `saves` counts the latest one too.
pub fn live_thread(
    workspace: &Workspace,
    end: &StoredHandoff,
    branch_fate: Option<BranchFate>,
    stale: bool,
    saves: usize,
) -> LiveThread {
    let catalog = threads::all(workspace);
    let name = if end.is_native() {
        catalog.short_name(end).to_owned()
    } else {
        workspace.project.name(&end.path)
    };
    let parent_of = |stored: &&StoredHandoff| {
        let id = stored.handoff.meta.supersedes.as_deref()?;
        catalog.entries.iter().find(|other| other.id() == id)
    };
    let earlier = std::iter::successors(Some(end), parent_of)
        .take(saves)
        .skip(1);
    let plan = workspace.store.plan_followed_by(end);
    LiveThread {
        command: threads::pick_up(workspace, end, &name),
        name,
        latest: HandoffSummary::of(workspace, end),
        worktree: threads::other_worktree(workspace, end),
        branch_fate,
        stale,
        is_script: threads::is_by_script(workspace, end),
        unsaved: sessions::unsaved_after(workspace, end).map(UnsavedWork::from),
        phase: plan.and_then(|stored| {
            Some((
                stored.plan.next_phase(&stored.done)?.number,
                stored.plan.phases.len(),
            ))
        }),
        earlier: earlier
            .map(|stored| EarlierSave {
                summary: HandoffSummary::of(workspace, stored),
                blocked: blockers(&stored.handoff.body),
            })
            .collect(),
        from_backup: workspace.store.is_backup(end),
        body: threads::rows(workspace, end),
    }
}

pub fn blockers(body: &Body) -> Vec<String> {
    let rows = body.rows(Section::Progress).iter();
    rows.filter_map(|row| Some(fields::after_label(&row.text, &["blocked"])?.to_owned()))
        .collect()
}

impl From<Unsaved> for UnsavedWork {
    fn from(work: Unsaved) -> Self {
        Self {
            session: work.session,
            state: work.state,
            turns: work.unsaved_turns,
            last_active: work.last_active,
        }
    }
}
