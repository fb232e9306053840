//! A plan that goes with a handoff: phases with dependencies, anti-goals and success criteria.

use super::lint::Finding;
use super::section::plain_name;
use super::{Row, fields, markdown};

pub const TEMPLATE: &str = "\
# Plan: <the objective>

## Phase 1: <name>
- Depends on: <none, or earlier phase numbers>
- Steps: <what to do, in order; a nested list is fine>
- Files: <what it touches>
- Validation: <the exact command, and what it must show>
- Rollback: <how to undo it>

## Anti-goals
- <what not to do> | <the dead end, rejected option or rule that says so>

## Success criteria
- <a number to reach> | <the measured number now, and its command>
";

const PARTS: [&str; 5] = ["depends on", "steps", "files", "validation", "rollback"];

#[derive(Debug, Default)]
pub struct Plan {
    pub phases: Vec<Phase>,
    pub anti_goals: Vec<Row>,
    criteria: Vec<Row>,
}

#[derive(Debug)]
pub struct Phase {
    pub heading: String,
    /// Numbers of other phases, from 1.
    pub depends_on: Vec<usize>,
    pub rows: Vec<Row>,
    number: Option<usize>,
    line: usize,
}

pub fn parse(text: &str) -> Plan {
    let mut lines = markdown::unwrapped(text);
    super::front_matter::take(&mut lines);
    let mut plan = Plan::default();
    for part in markdown::parts(&lines.join("\n")) {
        let mut rows = markdown::rows(&lines[part.body_from..part.lines.end], part.body_from);
        let name = plain_name(&part.heading);
        if let Some(rest) = name.strip_prefix("phase ") {
            let number = rest
                .split(' ')
                .next()
                .and_then(|number| number.parse().ok());
            plan.phases.push(Phase {
                heading: part.heading,
                depends_on: Vec::new(),
                rows,
                number,
                line: part.lines.start + 1,
            });
        } else if name.starts_with("anti goal") || name.starts_with("non goal") {
            plan.anti_goals.append(&mut rows);
        } else if name.starts_with("success criteri") {
            plan.criteria.append(&mut rows);
        } else if let Some(phase) = plan
            .phases
            .last_mut()
            .filter(|_| PARTS.contains(&name.as_str()))
        {
            let text: Vec<String> = rows.into_iter().map(|row| row.text).collect();
            phase.rows.push(Row::new(format!(
                "{}: {}",
                part.heading.trim_end_matches(':'),
                text.join("; ")
            )));
        }
    }
    for phase in &mut plan.phases {
        let listed = phase
            .part("depends on")
            .filter(|text| !text.to_lowercase().starts_with("no"))
            .unwrap_or("");
        phase.depends_on = listed
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|number| number.parse().ok())
            .collect();
    }
    plan
}

impl Phase {
    fn part(&self, name: &str) -> Option<&str> {
        self.rows.iter().enumerate().find_map(|(at, row)| {
            let (_, inline) = fields::label(&row.text).filter(|(label, _)| label == name)?;
            // A label on a line of its own introduces the list after it.
            let is_part = |row: &&Row| {
                fields::label(&row.text).is_some_and(|(label, _)| PARTS.contains(&label.as_str()))
            };
            if inline.is_empty() {
                self.rows
                    .get(at + 1)
                    .filter(|next| !is_part(next))
                    .map(|next| next.text.as_str())
            } else {
                Some(inline)
            }
        })
    }
}

impl Plan {
    pub fn lint(&self, has_dead_ends: bool) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut add = |line, message: String| findings.push(Finding::new(line, message));
        if self.phases.is_empty() {
            add(
                1,
                "the plan has no phase; add `## Phase 1: ` and its name".into(),
            );
        }
        for (phase, number) in self.phases.iter().zip(1..) {
            if phase.number != Some(number) {
                add(
                    phase.line,
                    format!("phases are numbered in order from 1; call this one Phase {number}"),
                );
            }
            for name in PARTS.iter().filter(|name| {
                phase
                    .part(name)
                    .is_none_or(|text| TEMPLATE.contains(&format!(": {text}\n")))
            }) {
                add(
                    phase.line,
                    format!(
                        "phase {number} lacks its {name}; add a row `- {}{}: ` and fill it in",
                        name[..1].to_uppercase(),
                        &name[1..]
                    ),
                );
            }
            for other in phase
                .depends_on
                .iter()
                .filter(|other| !(1..number).contains(other))
            {
                add(
                    phase.line,
                    format!(
                        "phase {number} depends on phase {other}, which does not come before it; reorder them"
                    ),
                );
            }
        }
        if has_dead_ends && self.anti_goals.is_empty() {
            add(1, "the handoff has dead ends and the plan no anti-goals; add `## Anti-goals` with what not to try again".into());
        }
        if self.criteria.is_empty() {
            add(
                1,
                "the plan has no success criteria; add `## Success criteria` with numbers to reach"
                    .into(),
            );
        }
        for row in self
            .criteria
            .iter()
            .filter(|row| !row.text.contains(|c: char| c.is_ascii_digit()))
        {
            add(
                row.line,
                "this success criterion has no number; give the target and what was measured"
                    .into(),
            );
        }
        findings
    }
}
