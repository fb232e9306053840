//! `handoff rules`: lists the carried rows of live threads, and drops or pins one.

use anyhow::Result;
use serde::Serialize;

use super::Report;
use crate::app::workspace::Workspace;
use crate::briefing::row_below;
use crate::document::Row;
use crate::ops::rules::{self, DroppedRule, PinnedRule, RuleList};
use crate::text::clip;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  handoff rules\n  handoff rules drop r8c17")]
pub struct Args {
    #[command(subcommand)]
    change: Option<RuleChange>,
    /// Only this thread
    #[arg(long, global = true, value_name = "NAME")]
    thread: Option<String>,
}

#[derive(clap::Subcommand)]
enum RuleChange {
    /// Retire one, so that no briefing shows it and no save passes it on
    Drop {
        /// As `handoff rules` lists it
        id: String,
    },
    /// Write one into the project's standing instructions, which every session reads
    Pin {
        /// As `handoff rules` lists it
        id: String,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum RulesReport {
    Listed(RuleList),
    Dropped(DroppedRule),
    Pinned(Box<PinnedRule>),
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<RulesReport> {
    let thread = args.thread.as_deref();
    Ok(match &args.change {
        None => RulesReport::Listed(rules::list(workspace, thread)?),
        Some(RuleChange::Drop { id }) => {
            RulesReport::Dropped(rules::drop_row(workspace, id, thread)?)
        }
        Some(RuleChange::Pin { id }) => {
            RulesReport::Pinned(Box::new(rules::pin(workspace, id, thread)?))
        }
    })
}

impl Report for RulesReport {
    fn text(&self) -> String {
        match self {
            RulesReport::Listed(list) => list_text(list),
            RulesReport::Dropped(dropped) => dropped_text(dropped),
            RulesReport::Pinned(pinned) => pinned_text(pinned),
        }
    }
}

fn list_text(list: &RuleList) -> String {
    if list.threads.is_empty() {
        return "No handoff here passes on a rule, a decision or a finding. Say the rule in a session, and save.".to_owned();
    }
    let mut text = String::new();
    for thread in &list.threads {
        text += &format!(
            "{} (thread {}",
            clip(&thread.objective, 80),
            clip(&thread.thread, 60)
        );
        if let Some(branch) = &thread.branch {
            text += &format!(", on {}", clip(branch, 60));
        }
        text += ")\n";
        let rows: Vec<Row> = thread
            .rows
            .iter()
            .map(|listed| listed.row.clone())
            .collect();
        for (at, listed) in thread.rows.iter().enumerate() {
            if at == 0 || thread.rows[at - 1].section != listed.section {
                text += &format!("  {}\n", listed.section);
            }
            let mut lines = row_below(&listed.row, &rows[..at]);
            if listed.pinned {
                lines += "\n  pinned";
            }
            text += &format!("    {}\n", lines.replace('\n', "\n    "));
        }
        text.push('\n');
    }
    text + "`handoff rules drop ID` retires one. `handoff rules pin ID` gives it to every session."
}

fn dropped_text(dropped: &DroppedRule) -> String {
    let mut text = format!(
        "Dropped {} from thread {}: {}\nNo briefing will show it, and no save will pass it on. \
         A session that is open still has it in its context.\n",
        dropped.id,
        clip(&dropped.thread, 60),
        clip(&dropped.text, 200)
    );
    if !dropped.unpinned.is_empty() {
        text += &format!("Removed it from {}.\n", dropped.unpinned.join(" and "));
    }
    for note in &dropped.notes {
        text += &format!("Note: {note}\n");
    }
    text
}

fn pinned_text(pinned: &PinnedRule) -> String {
    let files = pinned.files.join(" and ");
    let mut text = format!(
        "{}\nPinned in {files}; `handoff rules drop {}` undoes that. New sessions here read it. \
         Commit {files}, so that other worktrees and clones do too.\n",
        row_below(&pinned.row, &[]),
        pinned.id
    );
    if let Some(note) = &pinned.note {
        text += &format!("Note: {note}\n");
    }
    text
}
