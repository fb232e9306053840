//! `handoff status`, or `wake`: your recent work, saved or not, on one screen.

use std::cmp::Reverse;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::{Report, section, unsaved_lines};
use crate::app::workspace::Workspace;
use crate::briefing::{quote, row_text};
use crate::document::Section;
use crate::document::evidence::Freshness;
use crate::git::BranchFate;
use crate::host::Host;
use crate::ops::status::threads::{LiveThread, blockers};
use crate::ops::status::{Overview, Reach, Status, status};
use crate::text::{ago, count, some_of};

#[derive(clap::Args)]
pub struct Args {
    /// How many threads, and how many sessions, to show [default: a screenful]
    #[arg(short = 'n', long = "limit", value_name = "N")]
    number: Option<usize>,
    /// Show all that each thread's handoff says, and its earlier saves
    #[arg(long)]
    full: bool,
    /// Show this many saves of each thread, with what blocked them
    #[arg(long, value_name = "N")]
    handoff_limit: Option<usize>,
    /// Cover every project
    #[arg(short, long)]
    all: bool,
}

#[derive(Serialize)]
pub struct StatusReport {
    #[serde(flatten)]
    status: Status,
    #[serde(skip)]
    text: String,
}

/// How the work is to be shown.
struct View<'a> {
    args: &'a Args,
    now: Timestamp,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<StatusReport> {
    let reach = if args.all {
        Reach::EveryProject
    } else {
        Reach::ThisProject
    };
    let status = status(workspace, args.number, args.handoff_limit, reach)?;
    let (view, skill) = (
        View {
            args,
            now: workspace.now,
        },
        workspace.caller.host.skill("handoff"),
    );
    let mut text = match &status.projects {
        Some(projects) if projects.is_empty() => "No project has any recent work.\n".to_owned(),
        Some(projects) => projects
            .iter()
            .map(|project| section(&quote::line(&project.root, 300), view.work(project)))
            .collect(),
        None => view.project(&status, &skill),
    };
    // Inside a session a model reads it, and the skill acts on this.
    if workspace.caller.session.is_some() || Host::enclosing().is_some() {
        let Status { bare, settings, .. } = &status;
        text += &format!(
            "\nBare {skill}: {}\n  {}\n  Settings: confirm={} resume={} commit={}",
            bare.mode.name(),
            bare.reason,
            settings.confirm,
            settings.resume,
            settings.commit
        );
    }
    Ok(StatusReport { status, text })
}

impl Report for StatusReport {
    fn text(&self) -> String {
        self.text.trim_start().to_owned()
    }

    fn has_headings(&self) -> bool {
        true
    }
}

impl View<'_> {
    fn project(&self, status: &Status, skill: &str) -> String {
        let mut text = section(
            "Recent work, and what to type to pick it up",
            self.work(&status.here),
        );
        if text.is_empty() {
            text = format!(
                "No work in this project yet. Sessions show here by themselves, and {skill} saves one with the agent's notes.\n"
            );
        }
        let mut tasks = status.tasks.clone();
        tasks.extend(
            status
                .tracker_failure
                .iter()
                .map(|cause| format!("(not available: {cause})")),
        );
        text += &section("Tasks", tasks.iter().map(|task| quote::line(task, 300)));
        let skipped = status.skipped.iter().take(5);
        text + &section(
            "Skipped files",
            skipped.map(|cause| quote::line(cause, 300)),
        )
    }

    /// Threads and sessions in one list, newest first, and scripts' runs last.
    fn work(&self, overview: &Overview) -> Vec<String> {
        let mut threads: Vec<&LiveThread> = overview.threads.iter().collect();
        threads.retain(|thread| self.args.full || !thread.stale);
        let is_alone = !self.args.all && threads.len() == 1;
        let mut entries = Vec::new();
        for thread in &threads {
            entries.push((
                thread.is_script,
                thread.latest.time,
                self.thread(thread, is_alone),
            ));
        }
        for work in overview.all_sessions() {
            entries.push((
                work.is_script,
                Some(work.last_active),
                unsaved_lines(work, self.now),
            ));
        }
        entries.sort_by_key(|(is_script, time, _)| (*is_script, Reverse(*time)));
        let mut lines: Vec<String> = entries.into_iter().map(|(.., text)| text).collect();
        let stale_listed = overview
            .threads
            .iter()
            .filter(|thread| thread.stale)
            .count();
        if overview.has_more_sessions || overview.more_threads + stale_listed > overview.stale.len()
        {
            let more = 3 * overview.threads.len().max(overview.sessions.len()).max(1);
            lines.push(format!("There is older work too: handoff -n {more}"));
        }
        if !overview.stale.is_empty() {
            let titles: Vec<String> = overview
                .stale
                .iter()
                .map(|title| format!("\"{}\"", quote::line(title, 40)))
                .collect();
            lines.push(format!(
                "Merged, deleted or untouched for a month: {}. If done: handoff archive --stale",
                some_of(&titles, 3)
            ));
        }
        if threads.iter().any(|thread| thread.from_backup) {
            lines.push(
                "Some handoffs are gone from the project, so their backups were read.".to_owned(),
            );
        }
        lines
    }

    fn thread(&self, thread: &LiveThread, is_alone: bool) -> String {
        let mut lines = vec![format!(
            "{}: {}",
            self.facts(thread).join(", "),
            thread.command
        )];
        if self.args.full {
            for (section, rows) in &thread.body.sections {
                lines.push(format!("{}:", section.name()));
                lines.extend(
                    rows.iter()
                        .map(|row| row_text(row, Freshness::Unknown, false)),
                );
            }
        } else {
            let label = if thread.unsaved.is_some() {
                "First, as of the save"
            } else {
                "First"
            };
            lines.extend(
                thread
                    .latest
                    .first
                    .iter()
                    .map(|first| format!("{label}: {}", quote::line(first, 90))),
            );
        }
        // A thread that has the screen to itself shows what presses.
        if is_alone && !self.args.full {
            let texts = |section| {
                thread
                    .body
                    .rows(section)
                    .iter()
                    .map(|row| row.text.clone())
                    .collect()
            };
            for (label, texts) in [
                ("Blocked", blockers(&thread.body)),
                ("Next", texts(Section::Next)),
                ("Open", texts(Section::Open)),
            ] {
                lines.extend(
                    texts
                        .iter()
                        .take(3)
                        .map(|text| format!("{label}: {}", quote::line(text, 120))),
                );
            }
        }
        if let Some(feeling) = thread
            .latest
            .feeling
            .as_ref()
            .filter(|_| self.args.full || is_alone)
        {
            lines.push(format!("Feeling: {}", quote::line(feeling, 80)));
        }
        for save in thread
            .earlier
            .iter()
            .filter(|_| self.args.full || self.args.handoff_limit.is_some())
        {
            let when = save
                .summary
                .time
                .map_or("earlier".to_owned(), |time| ago(time, self.now));
            lines.push(format!(
                "Saved {when}: {}",
                quote::line(&save.summary.objective, 90)
            ));
            lines.extend(
                save.blocked
                    .iter()
                    .map(|text| format!("  Blocked then: {}", quote::line(text, 120))),
            );
        }
        let details: String = lines
            .iter()
            .flat_map(|line| line.lines())
            .map(|line| format!("\n  {line}"))
            .collect();
        quote::line(
            &thread.latest.objective,
            if self.args.full { 300 } else { 90 },
        ) + &details
    }

    fn facts(&self, thread: &LiveThread) -> Vec<String> {
        let latest = &thread.latest;
        let mut facts = vec![latest.time.map_or("saved".to_owned(), |time| {
            format!("saved {}", ago(time, self.now))
        })];
        facts.extend(
            latest
                .branch
                .iter()
                .map(|branch| format!("on {}", quote::line(branch, 60))),
        );
        facts.extend(thread.branch_fate.map(|fate| match fate {
            BranchFate::Merged => "which was merged".to_owned(),
            BranchFate::Deleted => "which was deleted".to_owned(),
            BranchFate::DeletedOnRemote => "which was deleted on the remote".to_owned(),
        }));
        facts.extend(
            thread
                .worktree
                .iter()
                .map(|folder| format!("in {}", quote::line(folder, 120))),
        );
        facts.extend(
            thread
                .phase
                .map(|(next, all)| format!("phase {next} of {all}")),
        );
        facts.extend(
            thread
                .unsaved
                .iter()
                .map(|work| format!("{} since", count(work.turns, "unsaved turn"))),
        );
        facts.extend(thread.is_script.then(|| "run by a script".to_owned()));
        facts
    }
}
