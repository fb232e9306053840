//! Answers "what am I in the middle of?": threads, sessions with unsaved work, and tracker tasks.

pub mod bare;

pub mod threads;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use crate::app::records::{self, Extent};
use crate::app::sessions::{self, Fate, Unsaved};
use crate::app::threads::{Ends, HandoffSummary, all, ends};
use crate::app::workspace::Workspace;
use crate::config::{Commit, Confirm, Resume};
use crate::host::Host;
use bare::BareChoice;

use crate::state::{ProjectState, StateDir};

use crate::tracker;

use threads::{LiveThread, live_thread};

/// How many threads, and how many sessions, fit on a screen.
const THREADS: usize = 6;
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
    pub crashed: Vec<Unsaved>,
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
    /// The sessions with unsaved work, but for those that another has taken over.
    pub sessions: Vec<Unsaved>,
    /// There are older ones too.
    pub has_more_sessions: bool,
    /// Those of them that were cut off, however many others are newer.
    pub stopped: Vec<Unsaved>,
    /// The titles of the threads that look finished.
    pub stale: Vec<String>,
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

/// `saves` is how many of each thread's handoffs to tell of.
pub fn status(
    workspace: &Workspace,
    limit: Option<usize>,
    saves: Option<usize>,
    reach: Reach,
) -> Result<Status> {
    let record = records::of_caller(workspace, Extent::Recent)?;
    let settings = &workspace.settings;
    let projects = match reach {
        Reach::ThisProject => None,
        Reach::EveryProject => Some(every_project(workspace, limit)?),
    };
    let here = overview(workspace, limit.unwrap_or(THREADS), saves);
    let catalog = all(workspace);
    let handoffs = catalog
        .entries
        .iter()
        .filter(|stored| !stored.archived)
        .take(saves.or(limit).unwrap_or(LATEST_HANDOFFS))
        .map(|stored| HandoffSummary::of(workspace, stored));
    let mut crashed = here.stopped.clone();
    crashed.retain(|session| session.state == Fate::Crashed && session.worktree.is_none());
    let (tasks, tracker_failure) = match tracker::tasks(&workspace.project, settings) {
        Ok(tasks) => (tasks, None),
        Err(error) => (Vec::new(), Some(format!("{error:#}"))),
    };
    Ok(Status {
        bare: bare::choose(workspace, record.as_deref(), &here),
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

fn overview(workspace: &Workspace, limit: usize, saves: Option<usize>) -> Overview {
    let Ends { mut current, stale } = ends(workspace);
    // With too many for the screen, this branch's are the ones to keep.
    current.sort_by_key(|(end, _)| {
        let is_on_branch = workspace.is_on_branch(end.handoff.meta.branch.as_ref());
        (
            !end.is_native(),
            !is_on_branch,
            !workspace.is_in_worktree(end),
        )
    });
    let marked = current
        .iter()
        .map(|end| (end, false))
        .chain(stale.iter().map(|end| (end, true)));
    let saves = saves.unwrap_or(LATEST_HANDOFFS);
    let threads: Vec<LiveThread> = marked
        .take(limit)
        .map(|((end, fate), is_stale)| live_thread(workspace, end, *fate, is_stale, saves))
        .collect();
    let mut sessions: Vec<Unsaved> = sessions::all_unsaved(workspace, None)
        .filter(|work| work.state != Fate::Recovered)
        .take(limit + 1)
        .collect();
    let has_more_sessions = sessions.len() > limit;
    sessions.truncate(limit);
    Overview {
        root: workspace.project.root.display().to_string(),
        more_threads: current.len() + stale.len() - threads.len(),
        threads,
        sessions,
        has_more_sessions,
        stopped: sessions::cut_off(workspace).take(THREADS).collect(),
        stale: stale
            .iter()
            .map(|(end, _)| end.handoff.body.objective.clone())
            .collect(),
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
            None,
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
    /// `sessions`, and the older ones that were cut off.
    pub fn all_sessions(&self) -> Vec<&Unsaved> {
        let is_older = |work: &&Unsaved| {
            self.sessions
                .iter()
                .all(|other| other.session != work.session)
        };
        self.sessions
            .iter()
            .chain(self.stopped.iter().filter(is_older))
            .collect()
    }

    fn last_active(&self) -> Option<Timestamp> {
        let saves = self.threads.iter().filter_map(|thread| thread.latest.time);
        saves
            .chain(
                self.all_sessions()
                    .into_iter()
                    .map(|session| session.last_active),
            )
            .max()
    }
}
