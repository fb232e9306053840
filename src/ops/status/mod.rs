//! Answers "what am I in the middle of?": live threads, stopped sessions and tracker tasks.

pub mod stopped;
pub mod threads;

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::bare::{self, BareChoice};
use super::conversation::{Conversation, Role};
use super::open::GIT_DEADLINE;
use super::sessions::Fate;
use super::summary::HandoffSummary;
use super::workspace::Workspace;
use crate::config::{Commit, Confirm, Resume};
use crate::host::Host;
use crate::project::Project;
use crate::state::{ProjectState, StateDir};
use crate::store::{Makers, RECENT, RecentHandoffs};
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
    /// The oldest handoffs were not looked at, so there may be more yet.
    #[serde(skip)]
    pub is_partial: bool,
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

pub fn status(conversation: &Conversation, limit: Option<usize>, reach: Reach) -> Result<Status> {
    let record = conversation.checked_record()?;
    let workspace = conversation.workspace;
    let settings = &workspace.settings;
    let projects = match reach {
        Reach::ThisProject => None,
        Reach::EveryProject => Some(every_project(conversation, limit)?),
    };
    let recent = recent_handoffs(workspace, limit);
    let here = overview(conversation, &recent, limit.unwrap_or(THREADS));
    let catalog = recent.catalog;
    let handoffs = catalog
        .entries
        .iter()
        .filter(|stored| !stored.archived)
        .take(limit.unwrap_or(LATEST_HANDOFFS))
        .map(|stored| HandoffSummary::of(conversation, stored));
    let mut crashed = here.stopped.clone();
    crashed.retain(|session| session.state == Fate::Crashed && session.worktree.is_none());
    let (tasks, tracker_failure) = match tracker::tasks(&workspace.project, settings) {
        Ok(tasks) => (tasks, None),
        Err(error) => (Vec::new(), Some(format!("{error:#}"))),
    };
    Ok(Status {
        bare: bare::choose(conversation, &catalog, record),
        handoffs: handoffs.collect(),
        tasks,
        crashed,
        skipped: catalog.skipped,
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

fn recent_handoffs(workspace: &Workspace, limit: Option<usize>) -> RecentHandoffs {
    if limit > Some(RECENT) {
        return RecentHandoffs {
            catalog: workspace.store.everything(),
            live_left_out: 0,
            is_partial: false,
        };
    }
    workspace
        .store
        .recent(Makers::Any, |branch| workspace.is_on_branch(branch))
}

fn overview(conversation: &Conversation, recent: &RecentHandoffs, limit: usize) -> Overview {
    let threads = live_threads(conversation, &recent.catalog, limit);
    Overview {
        root: conversation.workspace.project.root.display().to_string(),
        more_threads: recent.catalog.live().count() + recent.live_left_out - threads.len(),
        is_partial: recent.is_partial,
        threads,
        stopped: stopped_sessions(conversation),
    }
}

fn every_project(conversation: &Conversation, limit: Option<usize>) -> Result<Vec<Overview>> {
    // The model runs `status` without a permission prompt.
    if let Some(host) = Host::enclosing() {
        bail!(
            "inside a {} session handoff reads no other project; run `handoff wake --all` in a terminal",
            host.facts().name
        );
    }
    let Workspace { state, project, .. } = conversation.workspace;
    let own = state.project(project);
    let mut projects = vec![project.clone()];
    for known in state.projects() {
        if known.anchor() != own.anchor() && known.anchor().is_dir() {
            projects.push(checkout_of(state, &known));
        }
    }
    let mut overviews: Vec<Overview> = Vec::new();
    for project in projects {
        let folder = project.root.clone();
        let workspace = Workspace::open(project, folder, StateDir(state.0.clone()), GIT_DEADLINE);
        let at_shell = Conversation::new(&workspace, None, None, Role::Running);
        let recent = recent_handoffs(&workspace, limit);
        let found = overview(&at_shell, &recent, limit.unwrap_or(THREADS_OF_EACH_PROJECT));
        if found.last_active().is_some() && overviews.iter().all(|other| other.root != found.root) {
            overviews.push(found);
        }
    }
    overviews.sort_by_cached_key(|overview| Reverse(overview.last_active()));
    Ok(overviews)
}

/// A bare repository or a submodule is known by its git folder, so its sessions must say where it is checked out.
fn checkout_of(state: &StateDir, known: &ProjectState) -> Project {
    let mut root = known.anchor().to_owned();
    if root.join("HEAD").is_file() {
        let sessions = known
            .session_ids()
            .into_iter()
            .filter_map(|id| state.session(&id));
        if let Some(checkout) = sessions
            .map(|session| session.root)
            .find(|root| root.is_dir())
        {
            root = checkout;
        }
    }
    Project::locate(&root, || Some(root.clone()))
}

/// Another worktree's folder, as short as a person would type it from this one.
pub fn from_here(workspace: &Workspace, folder: &Path) -> String {
    let project = &workspace.project;
    match project
        .root
        .parent()
        .and_then(|parent| folder.strip_prefix(parent).ok())
    {
        Some(beside) if !folder.starts_with(&project.root) => {
            format!("../{}", beside.display()).replace(std::path::MAIN_SEPARATOR, "/")
        }
        _ => project.name(folder),
    }
}

impl Overview {
    fn last_active(&self) -> Option<Timestamp> {
        let saves = self.threads.iter().filter_map(|thread| thread.latest.time);
        saves
            .chain(self.stopped.iter().map(|session| session.last_active))
            .max()
    }
}
