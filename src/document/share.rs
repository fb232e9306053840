//! A handoff as plain Markdown for a pull request or a colleague. It has no stamp or id, none of the user's raw
//! words, and nothing that is addressed to a model.

use super::evidence::{Citation, citation};
use super::plan::Plan;
use super::{Handoff, Proof, Row, Section, fields};
use crate::text::day;

/// The sections that a colleague needs, in the order in which they would ask.
const HEADINGS: [(Section, &str); 13] = [
    (Section::Progress, "Progress"),
    (Section::First, "Next steps"),
    (Section::Next, "Next steps"),
    (Section::Open, "Open questions"),
    (Section::Rules, "Constraints"),
    (Section::Decided, "Decided"),
    (Section::Proposed, "Proposed, not yet agreed"),
    (Section::Rejected, "Considered and dropped"),
    (Section::DeadEnds, "Tried, and did not work"),
    (Section::Findings, "Findings"),
    (Section::Evidence, "Results"),
    (Section::Unverified, "Not verified"),
    (Section::State, "Where to look"),
];

/// `plan` comes with the numbers of its phases that are done.
pub fn text(handoff: &Handoff, plan: Option<(&Plan, &[usize])>) -> String {
    let Handoff { meta, body, .. } = handoff;
    let mut text = format!("# {}\n", body.objective);
    if !body.why.is_empty() {
        text += &format!("\n{}\n", body.why);
    }
    if let Some(time) = meta.time {
        let branch = meta
            .branch
            .as_ref()
            .map_or(String::new(), |name| format!(", on `{name}`"));
        text += &format!("\nAs of {}{branch}.\n", day(time));
    }
    let mut open = "";
    for (section, heading) in HEADINGS {
        for row in body.rows(section) {
            if std::mem::replace(&mut open, heading) != heading {
                text += &format!("\n## {heading}\n\n");
            }
            text += &format!("- {}\n", item(section, row).replace('\n', "\n  "));
        }
    }
    if let Some((plan, done)) = plan {
        text += "\n## Plan\n\n";
        for phase in &plan.phases {
            let mark = if done.contains(&phase.number) {
                'x'
            } else {
                ' '
            };
            text += &format!("- [{mark}] {}\n", phase.heading);
        }
    }
    if !body.notes.is_empty() {
        let heading = if body.notes.starts_with('#') {
            ""
        } else {
            "## Notes\n\n"
        };
        text += &format!("\n{heading}{}\n", body.notes);
    }
    text
}

fn item(section: Section, row: &Row) -> String {
    let mut parts = fields::split(&row.text);
    let mut asides = Vec::new();
    // A run's number means nothing outside its session, and neither does our note that it was not found.
    let kept = match (section, &parts[..]) {
        (Section::Evidence, [_, .., last]) if citation(last).is_some() => parts.len() - 1,
        (Section::Unverified, [_, .., run, _])
            if matches!(citation(run), Some(Citation::Number(_))) =>
        {
            parts.len() - 2
        }
        _ => parts.len(),
    };
    parts.truncate(kept);
    if let Some(run) = &row.stamp.run {
        let stale = if run.stale {
            ", before later changes"
        } else {
            ""
        };
        let command = run.command.lines().next().unwrap_or("").replace('`', "'");
        asides.push(format!("`{command}`, exit {}{stale}", run.exit));
    } else if section == Section::Evidence {
        asides.push("not checked".to_owned());
    }
    if row.stamp.proof == Some(Proof::OriginUncertain) {
        parts.pop();
    }
    let claim = parts.first().copied().unwrap_or("");
    asides.splice(..0, parts.iter().skip(1).map(|part| (*part).to_owned()));
    let claim = match (section, fields::label(claim)) {
        (Section::Progress | Section::First, Some((label, rest))) => match label.as_str() {
            "done" => format!("[x] {rest}"),
            "todo" => format!("[ ] {rest}"),
            "doing" => format!("[ ] In progress: {rest}"),
            "blocked" => format!("[ ] Blocked: {rest}"),
            "ask" => format!("To be settled: {rest}"),
            "wait" => format!("Waiting: {rest}"),
            _ => claim.to_owned(),
        },
        _ => claim.to_owned(),
    };
    if asides.is_empty() {
        return claim;
    }
    format!("{claim} ({})", asides.join("; "))
}
