//! The `schema` dialect: plain text with a header line, labels in column 0 and indented rows.

use serde_json::{Map, Value};

use super::layout::{Draft, SectionHeading};
use super::{Dialect, FileStamp, Finding, Row, Section, fields};

const HEADER_SHAPE: &str =
    "HANDOFF v3.3 | DATE | supersedes: ID or none | session-length: short or long";

/// `None` unless the text is in this dialect. The header's fields go to `front`.
pub fn read(lines: &[&str]) -> Option<Draft> {
    let mut lines = lines
        .iter()
        .map(|line| line.trim_end())
        .zip(1..)
        .filter(|(line, _)| !line.is_empty())
        .peekable();
    let &(first, _) = lines.peek()?;
    let has_header = opens_with(first, "HANDOFF v") || opens_with(first, "HANDOFF |");
    if !has_header && !opens_with(first, "OBJ:") {
        return None;
    }
    let mut draft = Draft {
        dialect: Dialect::Schema,
        ..Draft::default()
    };
    if has_header {
        lines.next();
        draft.front = header_fields(first);
    }
    if !has_header || !is_valid_header(first, &draft.front) {
        let message = format!("the header is missing or malformed; write `{HEADER_SHAPE}`");
        draft.faults.push(Finding::new(1, message));
    }
    let mut section = None;
    let mut previous = "";
    for (line, number) in lines {
        let mut text = line;
        if !line.starts_with(char::is_whitespace) {
            let (label, inline) = line.split_once(':').unwrap_or((line, ""));
            if label.eq_ignore_ascii_case("OBJ") {
                draft.body.objective = inline.trim().to_owned();
                continue;
            }
            if let Some(named) = labelled_section(label) {
                section = Some(named);
                previous = "";
                text = inline.trim();
                draft.headings.push(SectionHeading {
                    section: named,
                    line: number,
                });
            } else if !line.contains(char::is_lowercase) {
                section = None;
                text = inline.trim();
                draft.body.notes += &format!("\n## {label}\n");
            }
        }
        if text.is_empty() {
            continue;
        }
        match section {
            Some(section) => {
                add_line(&mut draft, section, text, number, previous);
                previous = text;
            }
            None => draft.body.notes += &format!("{}\n", text.trim()),
        }
    }
    draft.body.notes = draft.body.notes.trim().to_owned();
    Some(draft)
}

/// The size that a STATE row claims, as `210L 5340B`.
pub fn size(text: &str) -> Option<FileStamp> {
    for field in fields::split(text).into_iter().skip(1) {
        let number = |unit: char| {
            field
                .split(' ')
                .find_map(|word| word.strip_suffix(unit)?.parse().ok())
        };
        let stamp = FileStamp {
            lines: number('L'),
            bytes: number('B'),
            ..FileStamp::default()
        };
        if stamp != FileStamp::default() && field.split(' ').count() <= 2 {
            return Some(stamp);
        }
    }
    None
}

fn opens_with(line: &str, start: &str) -> bool {
    line.get(..start.len())
        .is_some_and(|found| found.eq_ignore_ascii_case(start))
}

fn labelled_section(label: &str) -> Option<Section> {
    if label.eq_ignore_ascii_case("CONSTRAINTS") {
        Some(Section::Rules)
    } else {
        Section::named(label)
    }
}

fn header_fields(line: &str) -> Map<String, Value> {
    let mut front = Map::new();
    for (key, value) in line.split('|').filter_map(fields::label) {
        front.insert(key, value.into());
    }
    if let Some(date) = line.split('|').nth(1) {
        front.insert("date".to_owned(), date.trim().into());
    }
    front
}

fn is_valid_header(line: &str, front: &Map<String, Value>) -> bool {
    let value = |key: &str| front.get(key).and_then(Value::as_str).unwrap_or("");
    let fields: Vec<&str> = line.split('|').map(str::trim).collect();
    let number = fields[0].get("HANDOFF v".len()..).unwrap_or("");
    let Ok(version) = number.parse::<f64>() else {
        return false;
    };
    let has_length = match value("session-length").to_lowercase().as_str() {
        "short" | "long" => true,
        "medium" => version < 3.0,
        _ => false,
    };
    fields.len() == 4
        && has_length
        && fields::time(value("date")).is_some()
        && !value("supersedes").is_empty()
}

/// Adds a line as a row, or to the last row if it only wraps `previous`, the line before it.
fn add_line(draft: &mut Draft, section: Section, line: &str, number: usize, previous: &str) {
    let text = line.trim_start().strip_prefix("- ").unwrap_or(line).trim();
    let rows = draft.body.sections.entry(section).or_default();
    match rows.last_mut() {
        Some(row) if wraps(section, line, previous) => {
            row.text += &format!(" {text}");
            let is_told = draft.faults.iter().any(|fault| fault.line == row.line);
            if section == Section::First && !is_told {
                let message = "FIRST is longer than a line; keep one action on one line";
                draft.faults.push(Finding::new(row.line, message));
            }
        }
        _ => rows.push(Row::at(number, text)),
    }
}

fn wraps(section: Section, line: &str, previous: &str) -> bool {
    if previous.is_empty() {
        return false;
    }
    let indent = |line: &str| line.len() - line.trim_start().len();
    let needs_field = matches!(
        section,
        Section::Rejected | Section::Open | Section::Unverified | Section::Pattern
    );
    let is_unfinished = previous.ends_with(',') || (needs_field && !previous.contains('|'));
    section == Section::First
        || indent(line) > indent(previous)
        || (is_unfinished && previous.len() > 70)
}
