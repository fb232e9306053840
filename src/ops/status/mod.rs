//! Answers "what am I in the middle of?": live threads, stopped sessions and tracker tasks.

pub mod bare;
pub mod stopped;
pub mod threads;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use crate::app::records::{self, Extent};
use crate::app::sessions::Fate;
use crate::app::threads::HandoffSummary;
use crate::app::workspace::Workspace;
use crate::config::{Commit, Confirm, Resume};
use crate::host::Host;
use bare::BareChoice;

use crate::state::{ProjectState, StateDir};

use crate::tracker;
use stopped::{StoppedSession, stopped_sessions};
use threads::{LiveThread, live_threads};

/// How many threads fit on a screen with the rest.
const THREADS: usize = 7;
const THREADS_OF_EACH_PROJECT: usize = 3;
const LATEST_HANDOFFS: usize = 3;

#[derive(Serialize)]
pub struct Status {
    #[serde(flatten)]
    pub bare: BareChoice,
    /// The latest saves, superseded or not.
    pub handoffs: Vec<HandoffSummary>,
    pub tasks: Vec<String>,
    /// The stopped sessions that crashed in this worktree.
    pub crashed: Vec<StoppedSession>,
    pub skipped: Vec<String>,
    pub settings: SkillSettings,
    #[serde(flatten)]
    pub here: Overview,
    /// Every project with work in hand, latest first, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub projects: Option<Vec<Overview>>,
    #[serde(skip)]
    pub tracker_failure: Option<String>,
}

/// The work in hand in one project.
#[derive(Serialize)]
pub struct Overview {
    pub root: String,
    pub threads: Vec<LiveThread>,
    /// How many live threads were left out.
    pub more_threads: usize,
    pub stopped: Vec<StoppedSession>,
}

/// The settings that the skills act on.
#[derive(Serialize)]
pub struct SkillSettings {
    pub confirm: Confirm,
    pub resume: Resume,
    pub commit: Commit,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    ThisProject,
    EveryProject,
}

pub fn status(workspace: &Workspace, limit: Option<usize>, reach: Reach) -> Result<Status> {
    let record = records::of_caller(workspace, Extent::Recent)?;
    let settings = &workspace.settings;
    let projects = match reach {
        Reach::ThisProject => None,
        Reach::EveryProject => Some(every_project(workspace, limit)?),
    };
    let here = overview(workspace, limit.unwrap_or(THREADS));
    let catalog = crate::app::threads::all(workspace);
    let handoffs = catalog
        .entries
        .iter()
        .filter(|stored| !stored.archived)
        .take(limit.unwrap_or(LATEST_HANDOFFS))
        .map(|stored| HandoffSummary::of(workspace, stored));
    let mut crashed = here.stopped.clone();
    crashed.retain(|session| session.state == Fate::Crashed && session.worktree.is_none());
    let (tasks, tracker_failure) = match tracker::tasks(&workspace.project, settings) {
        Ok(tasks) => (tasks, None),
        Err(error) => (Vec::new(), Some(format!("{error:#}"))),
    };
    Ok(Status {
        bare: bare::choose(workspace, record.as_deref()),
        handoffs: handoffs.collect(),
        tasks,
        crashed,
        skipped: catalog.causes(),
        settings: SkillSettings {
            confirm: settings.confirm,
            resume: settings.resume,
            commit: settings.commit,
        },
        here,
        projects,
        tracker_failure,
    })
}

fn overview(workspace: &Workspace, limit: usize) -> Overview {
    let catalog = crate::app::threads::all(workspace);
    let threads = live_threads(workspace, catalog, limit);
    Overview {
        root: workspace.project.root.display().to_string(),
        more_threads: catalog.live().count() - threads.len(),
        threads,
        stopped: stopped_sessions(workspace),
    }
}

fn every_project(workspace: &Workspace, limit: Option<usize>) -> Result<Vec<Overview>> {
    // The model runs `status` without a permission prompt.
    if let Some(host) = Host::enclosing() {
        bail!(
            "inside a {} session handoff reads no other project; run `handoff wake --all` in a terminal",
            host.facts().name
        );
    }
    let Workspace { state, project, .. } = workspace;
    let own = state.project(project);
    let mut projects = vec![project.root.clone()];
    for known in state.projects() {
        if known.anchor() != own.anchor() && known.anchor().is_dir() {
            projects.push(checkout_of(state, &known));
        }
    }
    let mut overviews: Vec<Overview> = Vec::new();
    for root in projects {
        let found = overview(
            &workspace.at(&root),
            limit.unwrap_or(THREADS_OF_EACH_PROJECT),
        );
        if found.last_active().is_some() && overviews.iter().all(|other| other.root != found.root) {
            overviews.push(found);
        }
    }
    overviews.sort_by_cached_key(|overview| Reverse(overview.last_active()));
    Ok(overviews)
}

/// A bare repository or a submodule is known by its git folder, so its sessions must say where it is checked out.
fn checkout_of(state: &StateDir, known: &ProjectState) -> PathBuf {
    let mut root = known.anchor().to_owned();
    if root.join("HEAD").is_file() {
        let sessions = state
            .session_ids(known)
            .into_iter()
            .filter_map(|id| state.session(&id));
        if let Some(checkout) = sessions
            .map(|session| session.root)
            .find(|root| root.is_dir())
        {
            root = checkout;
        }
    }
    root
}

impl Overview {
    fn last_active(&self) -> Option<Timestamp> {
        let saves = self.threads.iter().filter_map(|thread| thread.latest.time);
        saves
            .chain(self.stopped.iter().map(|session| session.last_active))
            .max()
    }
}
