//! Checks a draft's structure. Every finding says how to fix it, and all come at once.

use super::{Body, Dialect, Draft, Finding, Row, Section, evidence, fields, markdown};
use crate::text::clip;

/// The characters that a draft's own rows may hold in all.
pub const ROW_CHARS: usize = 7000;
const TITLE_CHARS: usize = 300;
const WHY_CHARS: usize = 700;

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

pub fn notes_degradation(body: &Body) -> bool {
    body.rows(Section::Unverified)
        .iter()
        .any(|row| row.text.to_lowercase().contains("degrad"))
}

/// The title, the why, First and the long-session row.
fn frame(draft: &Draft) -> Vec<Finding> {
    let mut findings = draft.faults.clone();
    findings.extend(title(draft));
    if draft.why_lines > 3 || draft.body.why.chars().count() > WHY_CHARS {
        let fault = format!("is over three lines or {WHY_CHARS} characters");
        let message = format!("the why under the title {fault}; move the rest to `## Notes`");
        findings.push(Finding::new(2, message));
    }
    findings.extend(first(draft));
    let length = ["session_length", "session-length"]
        .iter()
        .find_map(|key| draft.front.get(*key)?.as_str());
    let is_long = length.is_some_and(|length| length.eq_ignore_ascii_case("long"));
    if is_long && !notes_degradation(&draft.body) {
        let fix = "add one: `early details may be wrong | context degradation`";
        let message = format!("a long session has no Unverified row on context degradation; {fix}");
        findings.push(Finding::new(1, message));
    }
    findings
}

fn title(draft: &Draft) -> Option<Finding> {
    let title = &draft.body.objective;
    if title.is_empty() && draft.dialect == Dialect::Schema {
        let message = "no OBJ; write `OBJ: ` and the objective on line 2";
        return Some(Finding::new(2, message));
    }
    let message = if title.is_empty() {
        "no title; start with `# ` and the objective".to_owned()
    } else if title.chars().count() >= TITLE_CHARS {
        format!("the title is too long; keep it under {TITLE_CHARS} characters")
    } else if is_placeholder(title) {
        "the title is still the template's; write the objective".to_owned()
    } else {
        return None;
    };
    Some(Finding::new(1, message))
}

fn first(draft: &Draft) -> Option<Finding> {
    let mut headings = draft
        .headings
        .iter()
        .filter(|heading| heading.section == Section::First);
    let heading_line = headings.next().map_or(1, |heading| heading.line);
    if let Some(repeat) = headings.next() {
        let message = "First is repeated; keep one, and move the other action to Next";
        return Some(Finding::new(repeat.line, message));
    }
    match draft.body.rows(Section::First) {
        [] => Some(Finding::new(
            heading_line,
            "First is missing; add the section with one row: the next action",
        )),
        [_, second, ..] => Some(Finding::new(
            second.line,
            "First has more than one row; keep one action and move the rest to Next",
        )),
        [only] if only.text.contains('\n') => Some(Finding::new(
            only.line,
            "First spans several lines; write one action, with its command in backticks",
        )),
        [_] => None,
    }
}

/// Caps and shapes. The schema dialect has only caps.
fn rows(draft: &Draft) -> Vec<Finding> {
    let is_native = draft.dialect == Dialect::Native;
    let mut findings = Vec::new();
    for (section, rows) in &draft.body.sections {
        findings.extend(over_cap(*section, rows));
        if is_native {
            findings.extend(rows.iter().filter_map(|row| misshapen(*section, row)));
        }
    }
    if is_native {
        findings.extend(over_size(&draft.body));
    }
    findings
}

fn over_cap(section: Section, rows: &[Row]) -> Option<Finding> {
    // First has findings of its own.
    if section == Section::First {
        return None;
    }
    let cap = section.spec().cap?;
    let extra = rows.get(cap)?;
    let name = section.name();
    let fix = "merge rows, or move the least important to `## Notes`";
    let message = format!("{name} has {} rows and its cap is {cap}; {fix}", rows.len());
    Some(Finding::new(extra.line, message))
}

fn over_size(body: &Body) -> Option<Finding> {
    let size = |row: &&Row| {
        let quote = row.quote.as_deref().unwrap_or("");
        row.text.chars().count() + quote.chars().count()
    };
    let rows: Vec<&Row> = body.sections.values().flatten().collect();
    let total: usize = rows.iter().map(size).sum();
    if total <= ROW_CHARS {
        return None;
    }
    let longest = rows.into_iter().max_by_key(size)?;
    let fix = "shorten them, this longest one first, or move detail to `## Notes`";
    let message = format!("the rows hold {total} characters and the limit is {ROW_CHARS}; {fix}");
    Some(Finding::new(longest.line, message))
}

fn misshapen(section: Section, row: &Row) -> Option<Finding> {
    let is_section = |line: &str| line.starts_with("## ") && Section::named(line).is_some();
    if row.text.lines().skip(1).any(is_section) && markdown::has_open_fence(&row.text) {
        let message = "a code fence is never closed and hides the sections after it; close it";
        return Some(Finding::new(row.line, message));
    }
    let fault = shape_fault(section, row)?;
    let message = format!(
        "the {} row \"{}\" {fault}; write it as: {}",
        section.name(),
        clip(&row.text, 30),
        section.spec().shape
    );
    Some(Finding::new(row.line, message))
}

fn shape_fault(section: Section, row: &Row) -> Option<&'static str> {
    let fields = fields::split(&row.text);
    let detail = match fields[..] {
        [subject, .., last] if !subject.is_empty() => last,
        _ => "",
    };
    let says = |text: &str, labels: &[&str]| {
        fields::after_label(text, labels).is_some_and(|rest| !rest.is_empty())
    };
    let fault = match section {
        _ if is_placeholder(fields[0]) => "is still the template's",
        Section::First if fields::after_label(&row.text, &["ask", "wait"]) == Some("") => {
            "does not say what for"
        }
        Section::Rules | Section::Decided if row.quote.is_none() => {
            "has no quote (without the user's words it belongs in Proposed)"
        }
        Section::Progress if !says(&row.text, &["done", "doing", "blocked", "todo"]) => {
            "has no status"
        }
        Section::Evidence if evidence::citation(detail).is_none() => "cites no run",
        Section::Open if !says(detail, &["blocks"]) => "does not say what it blocks",
        Section::Pattern if !is_repeat_count(detail) => "has no count of 2 or more",
        Section::Proposed
        | Section::Rejected
        | Section::DeadEnds
        | Section::Unverified
        | Section::Retired
            if detail.is_empty() =>
        {
            "has no second field"
        }
        _ => return None,
    };
    Some(fault)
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
