//! Reads drafts and stored handoffs. Nothing is dropped: what fits no section goes to the notes.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::markdown::{self, Part};
use super::render::{NOTES_MARK, STAMP_MARK};
use super::{
    Body, Dialect, FORMAT, Handoff, Row, Section, Stamp, dialect, fields, front_matter, schema,
};
use crate::text::one_line;

/// A body, and what lint needs to know about how it was laid out.
#[derive(Debug, Default)]
pub struct Draft {
    pub dialect: Dialect,
    pub body: Body,
    pub front: Map<String, Value>,
    /// Each section's heading, with its line.
    pub headings: Vec<(Section, usize)>,
    pub why_lines: usize,
    /// Faults that only the parser can see, with their lines.
    pub faults: Vec<(usize, String)>,
}

/// Reads any file as a handoff. `name` is its path within the project, which hints at a dialect.
pub fn handoff(text: &str, name: &str) -> Result<Handoff, String> {
    let mut lines = markdown::unwrapped(text);
    let mut front = front_matter::take(&mut lines);
    let version = front
        .get("handoff")
        .and_then(|value| value.as_u64().or_else(|| value.as_str()?.parse().ok()));
    match version {
        None => Ok(dialect::read(&lines, &front, text, name)),
        Some(version) if version > FORMAT => Err(format!(
            "it has format {version} and this release reads up to {FORMAT}; upgrade handoff"
        )),
        Some(_) => {
            front.retain(|key, value| key != "handoff" && key != "sum" && !value.is_null());
            let meta = serde_json::from_value(front.into())
                .map_err(|error| format!("its front matter is damaged ({error})"))?;
            let mut body = layout(&lines, Section::named, false).body;
            body.sections.values_mut().flatten().for_each(read_stamp);
            Ok(Handoff {
                dialect: Dialect::Native,
                meta,
                body,
            })
        }
    }
}

/// Reads a draft. Whatever stamps it has are discarded.
pub fn draft(text: &str) -> Draft {
    let mut lines = markdown::unwrapped(text);
    let front = front_matter::take(&mut lines);
    let mut draft = schema::read(&lines).unwrap_or_else(|| Draft {
        front,
        ..layout(&lines, Section::named, false)
    });
    draft.body.take(Section::SinceParent);
    for (section, rows) in &mut draft.body.sections {
        rows.iter_mut().for_each(|row| read_claim(*section, row));
        rows.retain(|row| !row.text.is_empty());
    }
    draft.body.sections.retain(|_, rows| !rows.is_empty());
    draft
}

/// Sorts the parts of a document into title, why, sections and notes. With `subheadings`, a deeper heading
/// in a section is one of its rows.
pub(super) fn layout(
    lines: &[&str],
    section_of: fn(&str) -> Option<Section>,
    subheadings: bool,
) -> Draft {
    let (lines, marked_notes) = lines.split_at(
        lines
            .iter()
            .position(|line| line.trim_end() == NOTES_MARK)
            .unwrap_or(lines.len()),
    );
    let parts = headed_parts(lines, section_of);
    let is_title = |at: usize| {
        at == 1
            && (section_of(&parts[1].heading).is_none()
                || (parts[1].level == 1 && parts.get(2).is_some_and(|next| next.level > 1)))
    };
    let mut draft = Draft::default();
    let (mut why, mut notes) = (Vec::new(), Vec::new());
    // The level of the section we are in, and the section if it is one of ours.
    let mut current: Option<(usize, Option<Section>)> = None;
    for (at, part) in parts.iter().enumerate() {
        let body = &lines[part.body_from..part.lines.end];
        if at == 0 || is_title(at) {
            draft.body.objective.clone_from(&part.heading);
            why.extend(markdown::rows(body, part.body_from));
            draft.why_lines += sentence_lines(body);
            continue;
        }
        let (name, inline) = match part
            .heading
            .split_once(": ")
            .filter(|(name, _)| section_of(name) == Some(Section::First))
        {
            Some((name, inline)) => (name, Some(inline)),
            None => (part.heading.as_str(), None),
        };
        let line = part.lines.start + 1;
        let (section, inline) = match current.filter(|(level, _)| part.level > *level) {
            Some((_, section)) if subheadings => (section, Some(part.heading.as_str())),
            Some((_, None))
                if draft
                    .headings
                    .first()
                    .is_some_and(|_| !is_section_level(&parts, part.level, section_of)) =>
            {
                (None, None)
            }
            _ => {
                let section = section_of(name);
                current = Some((part.level, section));
                draft
                    .headings
                    .extend(section.map(|section| (section, line)));
                (section, inline)
            }
        };
        match section {
            Some(section) => {
                let inline = inline.map(|text| Row {
                    line,
                    ..Row::new(text)
                });
                inline
                    .into_iter()
                    .chain(markdown::rows(body, part.body_from))
                    .for_each(|row| draft.body.push(section, row));
            }
            None => notes.extend(&lines[part.lines.clone()]),
        }
    }
    // Without a heading for a title, the first line is one.
    if draft.body.objective.is_empty() && !why.is_empty() {
        draft.body.objective = one_line(why.remove(0).text.trim_matches(['#', '*', ' ']));
    }
    draft.body.why = one_line(
        &why.iter()
            .map(|row| row.text.as_str())
            .collect::<Vec<_>>()
            .join(" "),
    );
    notes.extend(marked_notes.iter().skip(1));
    draft.body.notes = notes
        .into_iter()
        .copied()
        .collect::<Vec<&str>>()
        .join("\n")
        .trim()
        .to_owned();
    draft
}

/// Whether headings of this level are what the document uses for its sections, judging by the first.
fn is_section_level(parts: &[Part], level: usize, section_of: fn(&str) -> Option<Section>) -> bool {
    parts
        .iter()
        .skip(2)
        .find(|part| section_of(&part.heading).is_some())
        .is_some_and(|part| part.level == level)
        && parts
            .iter()
            .any(|part| part.level == level && section_of(&part.heading) == Some(Section::First))
}

/// The parts of the document. If no real heading names a section, lines like `**First**`, `First:` and
/// `##First` are taken for headings.
fn headed_parts(lines: &[&str], section_of: fn(&str) -> Option<Section>) -> Vec<Part> {
    let spaced = |line: &&str| match line.trim_start_matches('#') {
        rest if rest.len() < line.len() && Section::named(rest).is_some() => {
            format!("{} {}", &line[..line.len() - rest.len()], rest.trim_start())
        }
        _ => (*line).to_owned(),
    };
    let parts = markdown::parts(
        &lines
            .iter()
            .map(|line| spaced(line) + "\n")
            .collect::<String>(),
    );
    if parts
        .iter()
        .any(|part| section_of(part.heading.split(": ").next().unwrap_or("")).is_some())
    {
        return parts;
    }
    let headed = |line: &&str| {
        let name = line.trim_end().trim_matches(['*', '_', ':']);
        let is_label = name.starts_with(char::is_alphabetic)
            && (Section::named(name).is_some() || name.eq_ignore_ascii_case("notes"));
        if is_label {
            format!("## {name}\n")
        } else {
            format!("{line}\n")
        }
    };
    markdown::parts(&lines.iter().map(headed).collect::<String>())
}

/// Counts lines as their author meant them: one that stops in mid-sentence was only wrapped.
fn sentence_lines(lines: &[&str]) -> usize {
    let ends = |at: usize| {
        let next = lines.get(at + 1).map_or("", |line| line.trim());
        lines[at].trim_end().ends_with(['.', '!', '?'])
            || next.is_empty()
            || next.starts_with(|c: char| c.is_uppercase() || c == '-')
    };
    (0..lines.len())
        .filter(|at| {
            lines[*at].contains(char::is_alphanumeric)
                && !lines[*at].starts_with("<!--")
                && ends(*at)
        })
        .count()
}

fn read_stamp(row: &mut Row) {
    let Some(stamp) = take_json::<Stamp>(&mut row.text, STAMP_MARK, "{") else {
        return;
    };
    row.quote = stamp
        .proof
        .and_then(|_| take_json(&mut row.text, "| ", "\""));
    row.stamp = stamp;
}

/// Leaves only what the author claims: the text and, in Rules and Decided, a quote.
pub(super) fn read_claim(section: Section, row: &mut Row) {
    read_stamp(row);
    row.stamp = Stamp::default();
    while take_json::<Value>(&mut row.text, STAMP_MARK, "{").is_some() {}
    match row.quote.take() {
        Some(quote) if section.is_quoted() => row.quote = Some(quote),
        Some(quote) => row.text += &format!(" | \"{}\"", one_line(&quote)),
        None if section.is_quoted() => {
            if let Some((reading, quote)) = fields::split_quote(&row.text) {
                (row.text, row.quote) = (reading.to_owned(), Some(quote));
            }
        }
        None => {}
    }
    // What is left must read the same when it is written as a row again.
    row.text = markdown::as_row(&row.text);
    for (checkbox, label) in [("[x] ", "done: "), ("[X] ", "done: "), ("[ ] ", "todo: ")] {
        if let Some(rest) = row
            .text
            .strip_prefix(checkbox)
            .filter(|_| section == Section::Progress)
        {
            row.text = format!("{label}{rest}");
        }
    }
}

/// Cuts a last field that is `mark` and then JSON.
fn take_json<T: DeserializeOwned>(text: &mut String, mark: &str, opening: &str) -> Option<T> {
    let parse =
        |(at, _): (usize, &str)| Some((at, serde_json::from_str(&text[at + mark.len()..]).ok()?));
    let (at, value) = text
        .rmatch_indices(&format!("{mark}{opening}"))
        .take(3)
        .find_map(parse)?;
    text.truncate(text[..at].trim_end().len());
    Some(value)
}
