//! What `handoff draft` shows of the parent: its rows, kept short on a long thread, and its plan.

use serde::Serialize;

use crate::briefing::{quote, short_row};
use crate::document::{Body, Section};
use crate::project::Project;
use crate::store::StoredPlan;
use crate::text::{clip, count};

/// How many of a section's newest carried rows are listed. The user's own get more.
const AGENT_ROWS: usize = 8;
const USER_ROWS: usize = 25;
const CARRIED_ROW_CHARS: usize = 140;

#[derive(Serialize)]
pub struct PlanReport {
    path: String,
    phases: Vec<PhaseReport>,
}

#[derive(Serialize)]
struct PhaseReport {
    heading: String,
    done: bool,
}

pub fn rows_text(name: &str, inherited: &Body, lists_all: bool) -> String {
    let mut text = format!(
        "\nPARENT: {name}\nThe save continues its thread; for unrelated work, pass --new.\n"
    );
    for (section, rows) in &inherited.sections {
        let fate = match section {
            Section::Retired | Section::SinceParent | Section::Evidence => continue,
            _ if section.is_quoted() => {
                "carried for you; Retired drops one only with the user's words withdrawing it"
            }
            _ if section.is_carried() => "carried for you; to drop one, list its id under Retired",
            _ => "not carried; write again what still holds",
        };
        text += &format!("Its {} ({fate}):\n", section.name());
        let is_brief = section.is_carried() && !lists_all;
        let limit = if section.is_quoted() {
            USER_ROWS
        } else {
            AGENT_ROWS
        };
        let hidden = if is_brief {
            rows.len().saturating_sub(limit)
        } else {
            0
        };
        if hidden > 0 {
            let older = count(hidden, "older row");
            text += &format!("({older} too; `handoff draft --all` lists them)\n");
        }
        for row in &rows[hidden..] {
            let mut row = row.clone();
            if is_brief {
                row.text = clip(&row.text, CARRIED_ROW_CHARS);
            }
            text += &format!("{}\n", short_row(&row));
        }
    }
    text
}

impl PlanReport {
    pub fn of(stored: &StoredPlan, project: &Project) -> Self {
        let phases = stored.plan.phases.iter().map(|phase| PhaseReport {
            heading: phase.heading.clone(),
            done: stored.done.contains(&phase.number),
        });
        Self {
            path: project.name(&stored.path),
            phases: phases.collect(),
        }
    }

    pub fn text(&self) -> String {
        let mut text = format!(
            "\nPLAN: {}\nMark a phase whose validation passed with a Progress row `done: Phase N | any detail`; \
             `todo: Phase N` opens it again.\n",
            self.path
        );
        for phase in self.phases.iter().take(30) {
            let status = if phase.done { "done" } else { "open" };
            text += &format!("- {status}: {}\n", quote::line(&phase.heading, 120));
        }
        text
    }
}
