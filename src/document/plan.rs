//! A plan that goes with a handoff: phases with dependencies, anti-goals and success criteria. A stored
//! plan never changes, so it is the handoffs after it that say which phases are done.

use std::ops::RangeInclusive;

use super::section::plain_name;
use super::{Body, Finding, Row, Section, fields, front_matter, markdown};
use crate::text::words;

/// The version in a stored plan's `plan:`.
pub const PLAN_FORMAT: u64 = 1;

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

const PARTS: [&str; 5] = ["Depends on", "Steps", "Files", "Validation", "Rollback"];

#[derive(Debug, Default)]
pub struct Plan {
    pub phases: Vec<Phase>,
    pub anti_goals: Vec<Row>,
    pub criteria: Vec<Row>,
}

#[derive(Debug)]
pub struct Phase {
    pub heading: String,
    /// Numbers of other phases, from 1.
    pub depends_on: Vec<usize>,
    pub rows: Vec<Row>,
    pub number: usize,
    line: usize,
}

/// Where the work on a stored plan goes on.
pub struct NextPhase {
    pub number: usize,
    pub plan_path: String,
}

pub fn parse(text: &str) -> Plan {
    let mut lines = markdown::unwrapped(text);
    front_matter::take(&mut lines);
    let mut plan = Plan::default();
    for chapter in markdown::chapters(&lines.join("\n")) {
        let mut rows = chapter.rows(&lines);
        let name = plain_name(&chapter.heading);
        if let Some(rest) = name.strip_prefix("phase ") {
            let number = rest.split(' ').next().unwrap_or("");
            plan.phases.push(Phase {
                heading: chapter.heading,
                depends_on: Vec::new(),
                rows,
                number: number.parse().unwrap_or(0),
                line: chapter.lines.start + 1,
            });
        } else if name.starts_with("anti goal") || name.starts_with("non goal") {
            plan.anti_goals.append(&mut rows);
        } else if name.starts_with("success criteri") {
            plan.criteria.append(&mut rows);
        } else if is_part(&name)
            && let Some(phase) = plan.phases.last_mut()
        {
            let label = chapter.heading.trim_end_matches(':');
            let texts: Vec<String> = rows.into_iter().map(|row| row.text).collect();
            phase
                .rows
                .push(Row::new(format!("{label}: {}", texts.join("; "))));
        }
    }
    for phase in &mut plan.phases {
        let listed = phase.part("Depends on").unwrap_or("");
        if !listed.to_lowercase().starts_with("no") {
            let numbers = listed.split(|c: char| !c.is_ascii_digit());
            phase.depends_on = numbers.filter_map(|number| number.parse().ok()).collect();
        }
    }
    plan
}

fn is_part(label: &str) -> bool {
    PARTS.iter().any(|part| part.eq_ignore_ascii_case(label))
}

impl Phase {
    fn part(&self, name: &str) -> Option<&str> {
        for (at, row) in self.rows.iter().enumerate() {
            let Some(inline) = fields::after_label(&row.text, &[&name.to_lowercase()]) else {
                continue;
            };
            if !inline.is_empty() {
                return Some(inline);
            }
            // A label on a line of its own introduces the list after it.
            if let Some(next) = self.rows.get(at + 1)
                && !fields::label(&next.text).is_some_and(|(label, _)| is_part(&label))
            {
                return Some(&next.text);
            }
        }
        None
    }

    /// `number` is its place in the plan.
    fn faults(&self, number: usize) -> Vec<String> {
        let mut faults = Vec::new();
        if self.number != number {
            faults.push(format!(
                "phases are numbered in order from 1; call this one Phase {number}"
            ));
        }
        for name in PARTS {
            let is_placeholder = |text: &str| TEMPLATE.contains(&format!(": {text}\n"));
            if self.part(name).is_none_or(is_placeholder) {
                faults.push(format!(
                    "phase {number} lacks its {}; add a row `- {name}: ` and fill it in",
                    name.to_lowercase()
                ));
            }
        }
        for other in &self.depends_on {
            if !(1..number).contains(other) {
                let fault = "which does not come before it; reorder them";
                faults.push(format!("phase {number} depends on phase {other}, {fault}"));
            }
        }
        faults
    }
}

impl Plan {
    /// The first phase that is not done. Its dependencies come before it, so they are.
    pub fn next_phase(&self, done: &[usize]) -> Option<&Phase> {
        self.phases
            .iter()
            .find(|phase| !done.contains(&phase.number))
    }

    /// One sentence on how far the work is.
    pub fn progress(&self, done: &[usize]) -> String {
        let total = self.phases.len();
        let finished = self
            .phases
            .iter()
            .filter(|phase| done.contains(&phase.number));
        match self.next_phase(done) {
            Some(next) => format!(
                "Phases done: {} of {total}. Next is {}.",
                finished.count(),
                next.heading
            ),
            None => "Every phase is done. Check the success criteria.".to_owned(),
        }
    }

    /// The phases that are done once this handoff's Progress is counted: `done: Phase 2` marks one, and any
    /// other status opens it again. Rows that name a phase that the plan lacks give findings.
    pub fn advance(&self, done: &[usize], body: &Body) -> Result<Vec<usize>, Vec<Finding>> {
        let mut done = done.to_vec();
        let mut findings = Vec::new();
        for row in body.rows(Section::Progress) {
            let Some((status, what)) = fields::label(&row.text) else {
                continue;
            };
            for number in self.phases_named(what) {
                done.retain(|other| *other != number);
                if !(1..=self.phases.len()).contains(&number) {
                    let last = self.phases.len();
                    let message = format!("the plan has no phase {number}; its last is {last}");
                    findings.push(Finding::new(row.line, message));
                } else if status == "done" {
                    done.push(number);
                }
            }
        }
        done.sort_unstable();
        if findings.is_empty() {
            Ok(done)
        } else {
            Err(findings)
        }
    }

    /// The phases that a row's first field names whole: "Phase 2", "Phases 1-3", or a phase's heading. Any
    /// more words may mean only a part of one.
    fn phases_named(&self, text: &str) -> RangeInclusive<usize> {
        let field = fields::split(text)[0];
        let said: Vec<String> = words(field).collect();
        let number = |word: &String| word.parse::<u8>().ok().map(usize::from);
        let is_heading = |phase: &&Phase| words(&phase.heading).eq(said.iter().cloned());
        let range = match &said[..] {
            [label, ..] if label != "phase" && label != "phases" => None,
            [_, only] => number(only).zip(number(only)),
            [_, from, to] if field.contains(['-', '–']) && number(to).is_some() => {
                number(from).zip(number(to))
            }
            _ => (self.phases.iter().find(is_heading)).map(|phase| (phase.number, phase.number)),
        };
        let (from, to) = range.unwrap_or((1, 0));
        from..=to
    }

    pub fn lint(&self, has_dead_ends: bool) -> Vec<Finding> {
        let mut findings = Vec::new();
        if self.phases.is_empty() {
            let message = "the plan has no phase; add `## Phase 1: ` and its name";
            findings.push(Finding::new(1, message));
        }
        for (phase, number) in self.phases.iter().zip(1..) {
            for fault in phase.faults(number) {
                findings.push(Finding::new(phase.line, fault));
            }
        }
        if has_dead_ends && self.anti_goals.is_empty() {
            let fix = "add `## Anti-goals` with what not to try again";
            let message = format!("the handoff has dead ends and the plan no anti-goals; {fix}");
            findings.push(Finding::new(1, message));
        }
        if self.criteria.is_empty() {
            let fix = "add `## Success criteria` with numbers to reach";
            let message = format!("the plan has no success criteria; {fix}");
            findings.push(Finding::new(1, message));
        }
        for row in &self.criteria {
            if !row.text.contains(|c: char| c.is_ascii_digit()) {
                let fix = "give the target and what was measured";
                let message = format!("this success criterion has no number; {fix}");
                findings.push(Finding::new(row.line, message));
            }
        }
        findings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_rows_mark_whole_phases() {
        let plan = parse("## Phase 1: Fix the clock\n## Phase 2: Header\n## Phase 3: Docs\n");
        let after = |done: &[usize], row: &str| {
            let mut body = Body::default();
            body.push(Section::Progress, Row::new(row));
            plan.advance(done, &body).ok()
        };
        for (row, done) in [
            ("done: Phase 1", &[1][..]),
            ("Done: **phase 2**: header.", &[2]),
            ("done: Phase 1 | 12 tests pass", &[1]),
            ("done: phases 1-3", &[1, 2, 3]),
            ("done: Phase 2, step 1", &[]),
            ("done: Phase 2.1", &[]),
            ("done: Phase 2: the first half", &[]),
            ("done: Phase 2 groundwork", &[]),
            ("done: the tests for phase 2", &[]),
            ("doing: Phase 1", &[]),
        ] {
            assert_eq!(after(&[], row).unwrap(), done, "{row}");
        }
        assert_eq!(after(&[1, 2], "todo: Phase 1").unwrap(), [2]);
        assert_eq!(after(&[], "done: Phase 4"), None);
    }
}
