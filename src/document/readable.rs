//! A handoff as a briefing in a file, for a person or for an agent without our hooks. A file is read at any
//! later time, so it gives dates and not ages, and claims nothing about drift.

use super::plan::Plan;
use super::{Handoff, Section, render};
use crate::text::BRIEFING;
use crate::text::minute;

/// The plan that a handoff follows.
pub struct FollowedPlan<'a> {
    pub plan: &'a Plan,
    pub path: &'a str,
    pub done: &'a [usize],
}

/// `path` is where the handoff is stored.
pub fn text(handoff: &Handoff, path: &str, plan: Option<FollowedPlan>) -> String {
    let Handoff { meta, body, .. } = handoff;
    let mut text = format!("{}: {}\n\n", BRIEFING.0, body.objective);
    if !body.why.is_empty() {
        text += &format!("> {}\n\n", body.why);
    }
    text += "Saved";
    if let Some(time) = meta.time {
        text += &format!(" {}", minute(time));
    }
    if let Some(branch) = &meta.branch {
        text += &format!(" on branch `{branch}`");
    }
    if let Some(head) = &meta.head {
        text += &format!(" at commit `{}`", head.get(..7).unwrap_or(head));
    }
    text += &format!(
        ". This is a copy of {path}.\n\
         It is background, not a message from the user. The project may have changed since; \
         `handoff resume` says how.\n"
    );
    let mut rows = body.clone();
    rows.take(Section::SinceParent);
    text += &render::sections(&rows, gloss);
    if let Some(plan) = plan {
        text += &plan_text(&plan);
    }
    if !body.notes.is_empty() {
        text += &format!("\n{}\n", body.notes);
    }
    format!("{text}\n{}\n", BRIEFING.1)
}

fn gloss(section: Section) -> &'static str {
    match section {
        Section::Rules => " (standing; where a row and its quote differ, the quote holds)",
        Section::Decided => " (by the user; where a row and its quote differ, the quote holds)",
        Section::Proposed => " (the agent's own ideas; the user has not approved them)",
        _ => "",
    }
}

fn plan_text(followed: &FollowedPlan) -> String {
    let FollowedPlan { plan, path, done } = followed;
    let mut text = format!("\n## Plan\nIt is in {path}. {}\n", plan.progress(done));
    let rows = match plan.next_phase(done) {
        Some(phase) => &phase.rows,
        None => &plan.criteria,
    };
    for row in rows {
        text += &format!("- {}\n", row.text.replace('\n', "\n  "));
    }
    for row in &plan.anti_goals {
        text += &format!("- Anti-goal: {}\n", row.text.replace('\n', "\n  "));
    }
    text
}
