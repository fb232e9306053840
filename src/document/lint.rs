//! Checks a draft's structure. Every finding says how to fix it, and all come at once.

use serde::Serialize;

use super::parse::Draft;
use super::{Body, Dialect, Row, Section, evidence, fields};
use crate::text::clip;

/// The characters that a draft's own rows may hold in all.
pub const ROW_CHARS: usize = 7000;
const TITLE_CHARS: usize = 300;
const WHY_CHARS: usize = 700;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub line: usize,
    pub message: String,
}

impl Finding {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self {
            line: line.max(1),
            message: message.into(),
        }
    }
}

pub fn draft(draft: &Draft) -> Vec<Finding> {
    let mut findings = frame(draft);
    findings.extend(rows(draft));
    findings
}

/// A stored handoff also has carried and moved rows, which no cap counts and which may come from other tools.
pub fn stored(mut draft: Draft) -> Vec<Finding> {
    let mut findings = frame(&draft);
    draft.body.sections.retain(|section, _| {
        !section.is_carried() && !matches!(section, Section::Proposed | Section::Unverified)
    });
    findings.extend(rows(&draft));
    findings
}

/// The title, the why, First and the long-session row.
fn frame(draft: &Draft) -> Vec<Finding> {
    let mut findings: Vec<Finding> = draft
        .faults
        .iter()
        .map(|(line, message)| Finding::new(*line, message))
        .collect();
    let (body, native) = (&draft.body, draft.dialect == Dialect::Native);
    match body.objective.chars().count() {
        0 if native => findings.push(Finding::new(
            1,
            "no title; start with `# ` and the objective",
        )),
        0 => findings.push(Finding::new(
            2,
            "no OBJ; write `OBJ: ` and the objective on line 2",
        )),
        TITLE_CHARS.. => findings.push(Finding::new(
            1,
            format!("the title is too long; keep it under {TITLE_CHARS} characters"),
        )),
        _ if is_placeholder(&body.objective) => findings.push(Finding::new(
            1,
            "the title is still the template's; write the objective",
        )),
        _ => {}
    }
    if draft.why_lines > 3 || body.why.chars().count() > WHY_CHARS {
        findings.push(Finding::new(2, format!("the why under the title is over three lines or {WHY_CHARS} characters; move the rest to `## Notes`")));
    }
    findings.extend(first(draft));
    let length = ["session_length", "session-length"]
        .iter()
        .find_map(|key| draft.front.get(*key)?.as_str());
    if length.is_some_and(|length| length.eq_ignore_ascii_case("long")) && !notes_degradation(body)
    {
        let fix = "add one: `early details may be wrong | context degradation`";
        findings.push(Finding::new(
            1,
            format!("a long session has no Unverified row on context degradation; {fix}"),
        ));
    }
    findings
}

/// Caps and shapes. The schema dialect has only caps.
fn rows(draft: &Draft) -> Vec<Finding> {
    let (body, native) = (&draft.body, draft.dialect == Dialect::Native);
    let mut findings = Vec::new();
    for (section, rows) in &body.sections {
        let (name, cap) = (
            section.name(),
            section.spec().cap.filter(|_| *section != Section::First),
        );
        if let Some((cap, extra)) = cap.and_then(|cap| Some((cap, rows.get(cap)?))) {
            let fix = "merge rows, or move the least important to `## Notes`";
            findings.push(Finding::new(
                extra.line,
                format!("{name} has {} rows and its cap is {cap}; {fix}", rows.len()),
            ));
        }
        findings.extend(
            rows.iter()
                .filter(|_| native)
                .filter_map(|row| Some(Finding::new(row.line, shape(*section, row)?))),
        );
    }
    let size = |row: &Row| {
        row.text.chars().count() + row.quote.as_ref().map_or(0, |quote| quote.chars().count())
    };
    let total: usize = body.sections.values().flatten().map(size).sum();
    if let Some(longest) = body
        .sections
        .values()
        .flatten()
        .max_by_key(|row| size(row))
        .filter(|_| total > ROW_CHARS && native)
    {
        let fix = "shorten them, this longest one first, or move detail to `## Notes`";
        findings.push(Finding::new(
            longest.line,
            format!("the rows hold {total} characters and the limit is {ROW_CHARS}; {fix}"),
        ));
    }
    findings
}

pub fn notes_degradation(body: &Body) -> bool {
    body.rows(Section::Unverified)
        .iter()
        .any(|row| row.text.to_lowercase().contains("degrad"))
}

fn first(draft: &Draft) -> Option<Finding> {
    let mut headings = draft
        .headings
        .iter()
        .filter(|heading| heading.0 == Section::First)
        .map(|heading| heading.1);
    let (heading, repeat) = (headings.next(), headings.next());
    Some(match (draft.body.rows(Section::First), repeat) {
        (_, Some(line)) => Finding::new(
            line,
            "First is repeated; keep one, and move the other action to Next",
        ),
        ([], _) => Finding::new(
            heading.unwrap_or(1),
            "First is missing; add the section with one row: the next action",
        ),
        ([_, second, ..], _) => Finding::new(
            second.line,
            "First has more than one row; keep one action and move the rest to Next",
        ),
        ([only], _) if only.text.contains('\n') => Finding::new(
            only.line,
            "First spans several lines; write one action, with its command in backticks",
        ),
        _ => return None,
    })
}

fn shape(section: Section, row: &Row) -> Option<String> {
    let parts = fields::split(&row.text);
    let detail = parts[1..]
        .last()
        .copied()
        .filter(|detail| !detail.is_empty() && !parts[0].is_empty());
    let labelled = |text: &str, labels: &[&str]| {
        fields::label(text)
            .map(|(label, rest)| (labels.contains(&label.as_str()), !rest.is_empty()))
    };
    let swallowed = row
        .text
        .lines()
        .skip(1)
        .any(|line| line.starts_with("## ") && Section::named(line).is_some());
    let fault = match section {
        _ if swallowed && row.text.matches("```").count() % 2 == 1 => {
            return Some(
                "a code fence is never closed and hides the sections after it; close it".into(),
            );
        }
        _ if is_placeholder(parts[0]) => "is still the template's",
        Section::First if labelled(&row.text, &["ask", "wait"]) == Some((true, false)) => {
            "does not say what for"
        }
        Section::Rules | Section::Decided if row.quote.is_none() => {
            "has no quote (without the user's words it belongs in Proposed)"
        }
        Section::Progress
            if labelled(&row.text, &["done", "doing", "blocked", "todo"]) != Some((true, true)) =>
        {
            "has no status"
        }
        Section::Evidence if detail.and_then(evidence::citation).is_none() => "cites no run",
        Section::Open
            if detail.and_then(|detail| labelled(detail, &["blocks"])) != Some((true, true)) =>
        {
            "does not say what it blocks"
        }
        Section::Pattern if !detail.is_some_and(is_repeat_count) => "has no count of 2 or more",
        Section::Proposed
        | Section::Rejected
        | Section::DeadEnds
        | Section::Unverified
        | Section::Retired
            if detail.is_none() =>
        {
            "has no second field"
        }
        _ => return None,
    };
    Some(format!(
        "the {} row \"{}\" {fault}; write it as: {}",
        section.name(),
        clip(&row.text, 30),
        section.spec().shape
    ))
}

fn is_placeholder(text: &str) -> bool {
    text == "<the objective>"
        || (text.starts_with('<')
            && Section::all().any(|section| fields::split(section.spec().shape)[0] == text))
}

fn is_repeat_count(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit())
        .any(|number| number.parse::<u32>().is_ok_and(|count| count > 1))
        || text.contains("twice")
}
