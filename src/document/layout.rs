//! Sorts the parts of a Markdown document into title, why, sections and notes. Nothing is dropped:
//! what fits no section goes to the notes.

use serde_json::{Map, Value};

use super::markdown::{self, Chapter};
use super::{Body, Dialect, Row, Section};
use crate::text::one_line;

/// Whatever follows this line is free text, so no heading or stamp in the notes can pass for a row.
pub(super) const NOTES_MARK: &str = "<!-- free text follows -->";

/// A body, and what lint needs to know about how it was laid out.
#[derive(Debug, Default, Clone)]
pub struct Draft {
    pub dialect: Dialect,
    pub body: Body,
    pub front: Map<String, Value>,
    pub headings: Vec<SectionHeading>,
    pub why_lines: usize,
    /// Faults that only the parser can see.
    pub faults: Vec<super::Finding>,
}

#[derive(Debug, Clone)]
pub struct SectionHeading {
    pub section: Section,
    pub line: usize,
}

/// Whose headings a document has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Headings {
    /// Our names and their synonyms.
    Native,
    /// Another tool's, matched loosely. A deeper heading in a section is one of its rows.
    Foreign,
}

impl Headings {
    fn section(self, heading: &str) -> Option<Section> {
        match self {
            Headings::Native => Section::named(heading),
            Headings::Foreign => Section::loosely_named(heading),
        }
    }
}

/// The heading that the chapters being read stand under.
#[derive(Clone, Copy)]
struct Enclosing {
    level: usize,
    /// `None` in the notes.
    section: Option<Section>,
}

pub(super) fn read(lines: &[&str], headings: Headings) -> Draft {
    let mark = lines.iter().position(|line| line.trim_end() == NOTES_MARK);
    let (lines, marked_notes) = lines.split_at(mark.unwrap_or(lines.len()));
    let chapters = chapters(lines, headings);
    let opening = if has_title(&chapters, headings) { 2 } else { 1 };
    let mut draft = Draft::default();
    read_opening(&mut draft, lines, &chapters[..opening]);

    let section_level = section_level(&chapters, headings);
    let mut notes: Vec<&str> = Vec::new();
    let mut enclosing: Option<Enclosing> = None;
    for chapter in &chapters[opening..] {
        let line = chapter.lines.start + 1;
        // "First: do this" is a heading and its row in one.
        let (name, mut inline) = match chapter.heading.split_once(": ") {
            Some((name, row)) if headings.section(name) == Some(Section::First) => {
                (name, Some(row))
            }
            _ => (chapter.heading.as_str(), None),
        };
        let section = match enclosing.filter(|outer| chapter.level > outer.level) {
            Some(outer) if headings == Headings::Foreign => {
                inline = Some(&chapter.heading);
                outer.section
            }
            // A subheading in the notes stays there, even if it has the name of a section.
            Some(Enclosing { section: None, .. })
                if !draft.headings.is_empty() && section_level != Some(chapter.level) =>
            {
                None
            }
            _ => {
                let section = headings.section(name);
                enclosing = Some(Enclosing {
                    level: chapter.level,
                    section,
                });
                if let Some(section) = section {
                    draft.headings.push(SectionHeading { section, line });
                }
                section
            }
        };
        let Some(section) = section else {
            notes.extend(&lines[chapter.lines.clone()]);
            continue;
        };
        if let Some(text) = inline {
            draft.body.push(section, Row::at(line, text));
        }
        for row in chapter.rows(lines) {
            draft.body.push(section, row);
        }
    }
    notes.extend(marked_notes.iter().skip(1));
    draft.body.notes = notes.join("\n").trim().to_owned();
    draft
}

/// Whether the first heading is the title. One with a section's name is, if it outranks the next.
fn has_title(chapters: &[Chapter], headings: Headings) -> bool {
    let Some(first) = chapters.get(1) else {
        return false;
    };
    headings.section(&first.heading).is_none()
        || (first.level == 1 && chapters.get(2).is_some_and(|next| next.level > 1))
}

/// Reads the objective and the why from what precedes the first section.
fn read_opening(draft: &mut Draft, lines: &[&str], opening: &[Chapter]) {
    let mut why: Vec<String> = Vec::new();
    for chapter in opening {
        draft.body.objective.clone_from(&chapter.heading);
        why.extend(chapter.rows(lines).into_iter().map(|row| row.text));
        draft.why_lines += sentence_lines(chapter.body(lines));
    }
    // Without a heading for a title, the first line is one.
    if draft.body.objective.is_empty() && !why.is_empty() {
        draft.body.objective = one_line(why.remove(0).trim_matches(['#', '*', ' ']));
    }
    draft.body.why = one_line(&why.join(" "));
}

/// The level of heading that the document uses for sections: that of the first, if First has it too.
fn section_level(chapters: &[Chapter], headings: Headings) -> Option<usize> {
    let section = |chapter: &Chapter| headings.section(&chapter.heading);
    let mut after_title = chapters.iter().skip(2);
    let level = after_title
        .find(|chapter| section(chapter).is_some())?
        .level;
    chapters
        .iter()
        .any(|chapter| chapter.level == level && section(chapter) == Some(Section::First))
        .then_some(level)
}

/// The chapters of the document. `##First` is taken for a heading; and if no real heading names a
/// section, so are lines like `**First**` and `First:`.
fn chapters(lines: &[&str], headings: Headings) -> Vec<Chapter> {
    let mut spaced = String::new();
    for line in lines {
        let name = line.trim_start_matches('#');
        let marks = &line[..line.len() - name.len()];
        if !marks.is_empty() && Section::named(name).is_some() {
            spaced += &format!("{marks} {}\n", name.trim_start());
        } else {
            spaced += &format!("{line}\n");
        }
    }
    let chapters = markdown::chapters(&spaced);
    let names_section = |chapter: &Chapter| {
        let name = chapter.heading.split(": ").next().unwrap_or("");
        headings.section(name).is_some()
    };
    if chapters.iter().any(names_section) {
        return chapters;
    }
    let mut headed = String::new();
    for line in lines {
        let name = line.trim_end().trim_matches(['*', '_', ':']);
        let is_label = name.starts_with(char::is_alphabetic)
            && (Section::named(name).is_some() || name.eq_ignore_ascii_case("notes"));
        if is_label {
            headed += &format!("## {name}\n");
        } else {
            headed += &format!("{line}\n");
        }
    }
    markdown::chapters(&headed)
}

/// Counts lines as their author meant them: one that stops in mid-sentence was only wrapped.
fn sentence_lines(lines: &[&str]) -> usize {
    let mut count = 0;
    for (at, line) in lines.iter().enumerate() {
        let next = lines.get(at + 1).map_or("", |next| next.trim());
        let is_text = line.contains(char::is_alphanumeric) && !line.starts_with("<!--");
        let ends = line.trim_end().ends_with(['.', '!', '?'])
            || next.is_empty()
            || next.starts_with(|c: char| c.is_uppercase() || c == '-');
        if is_text && ends {
            count += 1;
        }
    }
    count
}
