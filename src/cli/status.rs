//! `handoff status`: the recap, and what a bare `/handoff` would do.

use anyhow::Result;
use serde::Serialize;

use super::{Report, section};
use crate::briefing::{quote, row_text};
use crate::document::{Body, Row, Section, fields};
use crate::host::Host;
use crate::ops::conversation::Conversation;
use crate::ops::status::{RecentHandoff, Status, status};
use crate::text::ago;

#[derive(clap::Args)]
pub struct Args {
    /// How many recent handoffs to show
    #[arg(short = 'n', long = "limit", value_name = "N", default_value_t = 3)]
    number: usize,
    /// Show every row of each
    #[arg(long)]
    full: bool,
}

#[derive(Serialize)]
pub struct StatusReport {
    #[serde(flatten)]
    status: Status,
    #[serde(skip)]
    full: bool,
    #[serde(skip)]
    host: Host,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<StatusReport> {
    Ok(StatusReport {
        status: status(conversation, args.number)?,
        full: args.full,
        host: conversation.host,
    })
}

impl Report for StatusReport {
    fn text(&self) -> String {
        let status = &self.status;
        let mut text = if status.has_handoffs {
            "Recent handoffs\n".to_owned()
        } else {
            "No handoffs in this project yet.\n".to_owned()
        };
        for handoff in &status.handoffs {
            text += &self.handoff_text(handoff);
        }
        let mut tasks = status.tasks.clone();
        if let Some(cause) = &status.tracker_failure {
            tasks.push(format!("(not available: {cause})"));
        }
        text += &section("Tasks", tasks.iter().map(|task| quote::line(task, 300)));
        let crashed = status.crashed.iter().map(|crashed| {
            let age = ago(crashed.last_active, status.now);
            format!("last active {age}: handoff recover {}", crashed.session)
        });
        text += &section("Crashed sessions", crashed);
        let skipped = status.skipped.iter().take(5);
        text += &section(
            "Skipped files",
            skipped.map(|cause| quote::line(cause, 300)),
        );
        let settings = &status.settings;
        text + &format!(
            "\nBare {}: {}\n  {}\n  Settings: confirm={} resume={} commit={}",
            self.host.skill("handoff"),
            status.bare.mode.name(),
            status.bare.reason,
            settings.confirm,
            settings.resume,
            settings.commit
        )
    }

    fn has_headings(&self) -> bool {
        true
    }
}

impl StatusReport {
    fn handoff_text(&self, handoff: &RecentHandoff) -> String {
        let mut details = if self.full {
            every_row(&handoff.body)
        } else {
            pressing_rows(&handoff.body)
        };
        if let Some(feeling) = &handoff.summary.feeling {
            details.push(format!("Feeling: {}", quote::line(feeling, 80)));
        }
        let standing = handoff.summary.standing.label();
        let mut text = format!("  {} [{standing}]\n", handoff.description);
        for line in details.iter().flat_map(|detail| detail.lines()) {
            text += &format!("    {line}\n");
        }
        text
    }
}

fn every_row(body: &Body) -> Vec<String> {
    let mut lines = Vec::new();
    for (section, rows) in &body.sections {
        lines.push(format!("{}:", section.name()));
        lines.extend(rows.iter().map(|row| row_text(row, false, false)));
    }
    lines
}

fn pressing_rows(body: &Body) -> Vec<String> {
    let mut lines = Vec::new();
    for (section, rows) in &body.sections {
        for row in rows.iter().filter(|row| is_pressing(*section, row)).take(3) {
            lines.push(format!(
                "{}: {}",
                section.name(),
                quote::line(&row.text, 140)
            ));
        }
    }
    lines
}

fn is_pressing(section: Section, row: &Row) -> bool {
    match section {
        Section::First | Section::Next | Section::Open => true,
        Section::Progress => fields::label(&row.text).is_some_and(|(label, _)| label == "blocked"),
        _ => false,
    }
}
