//! `handoff status`, or `wake`: what you are in the middle of, on one screen.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::{Report, section};
use crate::app::sessions::Fate;
use crate::app::workspace::Workspace;
use crate::briefing::{quote, row_text};
use crate::document::evidence::Freshness;
use crate::document::{Row, Section, fields};
use crate::git::BranchFate;
use crate::host::Host;
use crate::ops::status::stopped::StoppedSession;
use crate::ops::status::threads::LiveThread;
use crate::ops::status::{Overview, Reach, Status, status};
use crate::text::{ago, count};

#[derive(clap::Args)]
pub struct Args {
    /// How many threads to show [default: a screenful]
    #[arg(short = 'n', long = "limit", value_name = "N")]
    number: Option<usize>,
    /// Show every row of each
    #[arg(long)]
    full: bool,
    /// Cover every project
    #[arg(short, long)]
    all: bool,
}

#[derive(Serialize)]
pub struct StatusReport {
    #[serde(flatten)]
    status: Status,
    #[serde(skip)]
    full: bool,
    #[serde(skip)]
    host: Host,
    /// It runs inside a session, where a model reads it.
    #[serde(skip)]
    is_for_model: bool,
    #[serde(skip)]
    now: Timestamp,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<StatusReport> {
    let reach = if args.all {
        Reach::EveryProject
    } else {
        Reach::ThisProject
    };
    Ok(StatusReport {
        status: status(workspace, args.number, reach)?,
        full: args.full,
        host: workspace.caller.host,
        is_for_model: workspace.caller.session.is_some() || Host::enclosing().is_some(),
        now: workspace.now,
    })
}

impl Report for StatusReport {
    fn text(&self) -> String {
        let mut text = match &self.status.projects {
            Some(projects) => self.projects_text(projects),
            None => self.project_text(),
        };
        if self.is_for_model {
            let Status { bare, settings, .. } = &self.status;
            text += &format!(
                "\nBare {}: {}\n  {}\n  Settings: confirm={} resume={} commit={}",
                self.host.skill("handoff"),
                bare.mode.name(),
                bare.reason,
                settings.confirm,
                settings.resume,
                settings.commit
            );
        }
        text.trim_start().to_owned()
    }

    fn has_headings(&self) -> bool {
        true
    }
}

impl StatusReport {
    fn project_text(&self) -> String {
        let status = &self.status;
        let here = &status.here;
        let skill = self.host.skill("handoff");
        let heading = format!("Live threads; `{skill} resume NAME` picks one up");
        let mut text = section(&heading, self.thread_rows(here));
        if text.is_empty() {
            text =
                format!("No live thread in this project. {skill} or `handoff sleep` saves one.\n");
        }
        let stopped = here.stopped.iter().map(|session| self.stopped_row(session));
        text += &section("Sessions that were cut off", stopped);
        let mut tasks = status.tasks.clone();
        if let Some(cause) = &status.tracker_failure {
            tasks.push(format!("(not available: {cause})"));
        }
        text += &section("Tasks", tasks.iter().map(|task| quote::line(task, 300)));
        let skipped = status.skipped.iter().take(5);
        text + &section(
            "Skipped files",
            skipped.map(|cause| quote::line(cause, 300)),
        )
    }

    fn projects_text(&self, projects: &[Overview]) -> String {
        if projects.is_empty() {
            return "No project has a live thread or a session that was cut off.\n".to_owned();
        }
        let mut text = String::new();
        for project in projects {
            let mut rows = self.thread_rows(project);
            rows.extend(
                project
                    .stopped
                    .iter()
                    .map(|session| self.stopped_row(session)),
            );
            text += &section(&quote::line(&project.root, 300), rows);
        }
        text
    }

    fn thread_rows(&self, overview: &Overview) -> Vec<String> {
        let is_alone =
            self.status.projects.is_none() && overview.threads.len() + overview.more_threads == 1;
        let mut rows = Vec::new();
        for thread in &overview.threads {
            rows.push(format!(
                "{}  ({})",
                quote::line(&thread.name, 120),
                self.facts(thread).join(", ")
            ));
            let mut details = vec![gist(thread)];
            if self.full {
                details = every_row(thread);
            } else if is_alone {
                details.extend(pressing_rows(thread));
            }
            if let Some(feeling) = &thread.latest.feeling
                && (self.full || is_alone)
            {
                details.push(format!("Feeling: {}", quote::line(feeling, 80)));
            }
            let lines = details.iter().flat_map(|detail| detail.lines());
            rows.extend(lines.map(|line| format!("  {line}")));
        }
        if overview.more_threads > 0 {
            let all = overview.threads.len() + overview.more_threads;
            rows.push(format!(
                "{} more; `-n {all}` shows all.",
                overview.more_threads
            ));
        }
        if overview.threads.iter().any(|thread| thread.from_backup) {
            rows.push("Some files are gone from the project, so their copies in the state directory were read.".to_owned());
        }
        rows
    }

    fn facts(&self, thread: &LiveThread) -> Vec<String> {
        let latest = &thread.latest;
        let mut facts = Vec::new();
        facts.extend(
            latest
                .branch
                .as_ref()
                .map(|branch| format!("on {}", quote::line(branch, 60))),
        );
        facts.extend(
            thread
                .worktree
                .as_ref()
                .map(|folder| format!("in {}", quote::line(folder, 120))),
        );
        facts.extend(
            latest
                .time
                .map(|time| format!("saved {}", ago(time, self.now))),
        );
        if let Some(work) = &thread.unsaved {
            let turns = count(work.turns, "unsaved turn");
            facts.push(match work.state {
                Fate::Open => format!("{turns} since in an open session"),
                _ => format!("{turns} since"),
            });
        } else if latest.waiting {
            facts.push("not yet resumed".to_owned());
        }
        facts
    }

    fn stopped_row(&self, session: &StoppedSession) -> String {
        let mut row = format!(
            "{} {}",
            session.state.label(),
            ago(session.last_active, self.now)
        );
        if let Some(folder) = &session.worktree {
            row += &format!(", in {}", quote::line(folder, 120));
        }
        row += &format!(": handoff recover {}", session.short_id);
        if let Some(request) = &session.request {
            row += &format!("\n  {request}");
        }
        row
    }
}

/// What the thread is for, and what to do about it.
fn gist(thread: &LiveThread) -> String {
    let objective = quote::line(&thread.latest.objective, 50);
    let first = thread.latest.first.as_deref().unwrap_or("read the file");
    match archive_hint(thread) {
        Some(hint) => format!("{objective} | {hint}"),
        None if thread.unsaved.is_some() => format!(
            "{objective} | First, as of the save: {}",
            quote::line(first, 65)
        ),
        None => format!("{objective} | First: {}", quote::line(first, 80)),
    }
}

fn archive_hint(thread: &LiveThread) -> Option<String> {
    let what = match thread.branch_fate? {
        BranchFate::Merged => "merged",
        BranchFate::Deleted => "deleted",
        BranchFate::DeletedOnRemote => "deleted on the remote",
    };
    let name = quote::line(&thread.name, 120);
    Some(format!(
        "Its branch was {what}. If it is done: handoff archive {name}"
    ))
}

fn every_row(thread: &LiveThread) -> Vec<String> {
    let mut lines = vec![quote::line(&thread.latest.objective, 300)];
    lines.extend(archive_hint(thread));
    for (section, rows) in &thread.body.sections {
        lines.push(format!("{}:", section.name()));
        lines.extend(
            rows.iter()
                .map(|row| row_text(row, Freshness::Unknown, false)),
        );
    }
    lines
}

/// What a thread that has the screen to itself shows besides First.
fn pressing_rows(thread: &LiveThread) -> Vec<String> {
    let mut lines = Vec::new();
    for (section, rows) in &thread.body.sections {
        for row in rows.iter().filter(|row| is_pressing(*section, row)).take(3) {
            lines.push(format!(
                "{}: {}",
                section.name(),
                quote::line(&row.text, 120)
            ));
        }
    }
    lines
}

fn is_pressing(section: Section, row: &Row) -> bool {
    match section {
        Section::Next | Section::Open => true,
        Section::Progress => fields::label(&row.text).is_some_and(|(label, _)| label == "blocked"),
        _ => false,
    }
}
