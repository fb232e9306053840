//! The `schema` dialect: plain text with a header line, labels in column 0 and indented rows.

use serde_json::Map;

use super::parse::Draft;
use super::{Dialect, FileStamp, Row, Section, fields};

/// `None` unless the text is in this dialect. The header's fields go to `front`.
pub fn read(lines: &[&str]) -> Option<Draft> {
    let mut lines = lines
        .iter()
        .map(|line| line.trim_end())
        .zip(1..)
        .filter(|(line, _)| !line.is_empty())
        .peekable();
    let opens = |start: &str, line: &str| {
        line.get(..start.len())
            .is_some_and(|found| found.eq_ignore_ascii_case(start))
    };
    let &(first, _) = lines.peek()?;
    if !(opens("HANDOFF v", first) || opens("HANDOFF |", first) || opens("OBJ:", first)) {
        return None;
    }
    let mut draft = Draft {
        dialect: Dialect::Schema,
        ..Draft::default()
    };
    match lines
        .next_if(|(line, _)| opens("HANDOFF", line))
        .map(|(line, _)| header(line))
    {
        Some((front, true)) => draft.front = front,
        found => {
            draft.front = found.map(|(front, _)| front).unwrap_or_default();
            let shape =
                "HANDOFF v3.3 | DATE | supersedes: ID or none | session-length: short or long";
            draft.faults.push((
                1,
                format!("the header is missing or malformed; write `{shape}`"),
            ));
        }
    }
    let mut section = None;
    let mut previous = "";
    for (line, number) in lines {
        let is_label = !line.starts_with(char::is_whitespace);
        let (label, inline) = line
            .split_once(':')
            .map_or((line, ""), |(label, rest)| (label, rest.trim()));
        if is_label && label.eq_ignore_ascii_case("OBJ") {
            draft.body.objective = inline.to_owned();
            continue;
        }
        let named = Section::named(label).or_else(|| {
            label
                .eq_ignore_ascii_case("CONSTRAINTS")
                .then_some(Section::Rules)
        });
        let text = match (is_label, named) {
            (true, Some(named)) => {
                (section, previous) = (Some(named), "");
                draft.headings.push((named, number));
                inline
            }
            (true, None) if !line.contains(char::is_lowercase) => {
                section = None;
                draft.body.notes += &format!("\n## {label}\n");
                inline
            }
            _ => line,
        };
        match section {
            _ if text.is_empty() => {}
            Some(section) => add(
                &mut draft,
                section,
                (text, number),
                std::mem::replace(&mut previous, text),
            ),
            None => draft.body.notes += &format!("{}\n", text.trim()),
        }
    }
    draft.body.notes = draft.body.notes.trim().to_owned();
    Some(draft)
}

/// The size that a STATE row claims, as `210L 5340B`.
pub fn size(text: &str) -> Option<FileStamp> {
    fields::split(text).into_iter().skip(1).find_map(|field| {
        let number = |unit: char| {
            field
                .split(' ')
                .find_map(|word| word.strip_suffix(unit)?.parse().ok())
        };
        let stamp = FileStamp {
            lines: number('L'),
            bytes: number('B'),
            hash: None,
        };
        (stamp != FileStamp::default() && field.split(' ').count() <= 2).then_some(stamp)
    })
}

fn header(line: &str) -> (Map<String, serde_json::Value>, bool) {
    let fields: Vec<&str> = line.split('|').map(str::trim).collect();
    let mut front: Map<_, _> = fields
        .iter()
        .filter_map(|field| fields::label(field))
        .map(|(key, value)| (key, value.into()))
        .collect();
    front.extend(
        fields
            .get(1)
            .map(|date| ("date".to_owned(), (*date).into())),
    );
    let value = |key: &str| {
        front
            .get(key)
            .and_then(|value| value.as_str())
            .unwrap_or("")
            .to_lowercase()
    };
    let version: Option<f64> = fields[0]
        .get("HANDOFF v".len()..)
        .and_then(|number| number.parse().ok());
    let length = value("session-length");
    let is_valid = fields.len() == 4
        && version.is_some_and(|version| {
            length == "short" || length == "long" || (length == "medium" && version < 3.0)
        })
        && super::dialect::time_in(&value("date")).is_some()
        && !value("supersedes").is_empty();
    (front, is_valid)
}

fn add(draft: &mut Draft, section: Section, (line, number): (&str, usize), previous: &str) {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let needs_field = matches!(
        section,
        Section::Rejected | Section::Open | Section::Unverified | Section::Pattern
    );
    let unfinished = previous.ends_with(',') || (needs_field && !previous.contains('|'));
    let wraps = section == Section::First
        || indent(line) > indent(previous)
        || (unfinished && previous.len() > 70);
    let text = line.trim_start().strip_prefix("- ").unwrap_or(line).trim();
    match draft
        .body
        .sections
        .get_mut(&section)
        .and_then(|rows| rows.last_mut())
        .filter(|_| wraps && !previous.is_empty())
    {
        Some(row) => {
            row.text += &format!(" {text}");
            if section == Section::First && draft.faults.iter().all(|fault| fault.0 != row.line) {
                draft.faults.push((
                    row.line,
                    "FIRST is longer than a line; keep one action on one line".into(),
                ));
            }
        }
        None => draft.body.push(
            section,
            Row {
                line: number,
                ..Row::new(text)
            },
        ),
    }
}
