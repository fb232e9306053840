//! Finds headings and rows with a real Markdown parser, and returns them as slices of the source, so that
//! nothing the author typed is reinterpreted.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::Row;
use crate::text::one_line;

/// A heading and the lines under it. What precedes the first heading has level 0.
#[derive(Debug)]
pub struct Part {
    pub level: usize,
    pub heading: String,
    /// Line indexes from 0, heading included.
    pub lines: Range<usize>,
    pub body_from: usize,
}

pub fn parts(text: &str) -> Vec<Part> {
    let starts = LineStarts::of(text);
    let mut parts = vec![Part {
        level: 0,
        heading: String::new(),
        lines: 0..0,
        body_from: 0,
    }];
    let mut depth = 0usize;
    // Text copied from a web page has no-break spaces. Two plain ones take the same bytes, so offsets hold.
    let spaced = text.replace("#\u{A0}", "#  ");
    for (event, range) in Parser::new_ext(&spaced, Options::ENABLE_TABLES).into_offset_iter() {
        if let (Event::Start(Tag::Heading { level, .. }), 0) = (&event, depth) {
            let line = starts.line(range.start);
            let body_from = starts.line(range.end - 1) + 1;
            parts.push(Part {
                level: *level as usize,
                heading: heading_text(&text[range]),
                lines: line..line,
                body_from,
            });
        }
        depth = depth + usize::from(matches!(event, Event::Start(_)))
            - usize::from(matches!(event, Event::End(_)));
    }
    let mut end = text.lines().count();
    for part in parts.iter_mut().rev() {
        part.lines.end = std::mem::replace(&mut end, part.lines.start);
        part.body_from = part.body_from.min(part.lines.end);
    }
    parts
}

/// Each list item, paragraph and table as a row. A wrapped row becomes one line; one that holds a list or
/// code keeps its lines. `first_line` is the index of `lines[0]` in the file.
pub fn rows(lines: &[&str], first_line: usize) -> Vec<Row> {
    let text = with_plain_bullets(lines);
    let starts = LineStarts::of(&text);
    let mut blocks: Vec<(Range<usize>, Shape)> = Vec::new();
    let mut depth = 0usize;
    for (event, range) in Parser::new_ext(&text, Options::ENABLE_TABLES).into_offset_iter() {
        match (&event, depth) {
            (Event::Start(Tag::List(_)), 0) => {}
            (Event::Start(Tag::Item), 1) => blocks.push((range, Shape::Item { nested: false })),
            (
                Event::Start(
                    Tag::Paragraph | Tag::BlockQuote(_) | Tag::HtmlBlock | Tag::Heading { .. },
                ),
                0,
            ) => blocks.push((range, Shape::Prose)),
            (Event::Start(Tag::CodeBlock(_)), 0) => blocks.push((range, Shape::Code)),
            (Event::Start(_), 0) => blocks.push((range, Shape::Table)),
            (Event::Start(Tag::List(_) | Tag::CodeBlock(_) | Tag::Table(_)), _) => {
                if let Some((_, Shape::Item { nested })) = blocks.last_mut() {
                    *nested = true;
                }
            }
            _ => {}
        }
        depth = depth + usize::from(matches!(event, Event::Start(_)))
            - usize::from(matches!(event, Event::End(_)));
    }
    let mut rows: Vec<Row> = Vec::new();
    for (range, shape) in blocks {
        let line = first_line + starts.line(range.start) + 1;
        let source = text[range].trim();
        let text = match shape {
            Shape::Item { nested } => item_text(source, nested),
            Shape::Prose if source.starts_with("<!--") && source.ends_with("-->") => continue,
            Shape::Prose => unwrap(
                source
                    .lines()
                    .map(|line| line.trim_start().strip_prefix("> ").unwrap_or(line)),
            ),
            Shape::Code | Shape::Table => source
                .lines()
                .map(str::trim_end)
                .collect::<Vec<_>>()
                .join("\n"),
        };
        match (rows.last_mut(), shape) {
            (Some(row), Shape::Code) => row.text += &format!("\n{text}"),
            _ if is_filler(&text) => {}
            _ => rows.push(Row {
                line,
                ..Row::new(text)
            }),
        }
    }
    rows
}

/// What `rows` would make of this text as a list item. Empty if nothing.
pub fn as_row(text: &str) -> String {
    let item = format!("- {}", text.trim().replace('\n', "\n  "));
    let again = rows(&item.lines().collect::<Vec<_>>(), 0)
        .into_iter()
        .map(|row| row.text)
        .collect::<Vec<_>>()
        .join("\n");
    if again.len() < text.len() {
        as_row(&again)
    } else {
        again
    }
}

/// The lines of a text without the fence that a chat puts around a whole document, and without an
/// indentation that all of them share. Removed lines are left empty, so line numbers hold.
pub fn unwrapped(text: &str) -> Vec<&str> {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(indent)
        .min()
        .unwrap_or(0);
    let mut lines: Vec<&str> = text
        .lines()
        .map(|line| &line[shared.min(indent(line))..])
        .collect();
    let is_text = |line: &&str| !line.trim().is_empty();
    let is_fence = |line: &str| line.starts_with("```") || line.starts_with("~~~");
    if let (Some(first), Some(last)) = (
        lines.iter().position(is_text),
        lines.iter().rposition(is_text),
    ) && is_fence(lines[first])
        && is_fence(lines[last])
    {
        (lines[first], lines[last]) = ("", "");
    }
    lines
}

#[derive(Clone, Copy)]
enum Shape {
    Item { nested: bool },
    Prose,
    Code,
    Table,
}

struct LineStarts(Vec<usize>);

impl LineStarts {
    fn of(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    fn line(&self, offset: usize) -> usize {
        self.0.partition_point(|newline| *newline < offset)
    }
}

fn heading_text(source: &str) -> String {
    let source = source.trim();
    let mut text = match source.rsplit_once('\n') {
        Some((underlined, _)) => underlined,
        None => source.trim_start_matches('#'),
    };
    while let Some(rest) = Some(text.trim_end().trim_end_matches('#'))
        .filter(|rest| rest.len() < text.trim_end().len() && rest.ends_with(char::is_whitespace))
    {
        text = rest;
    }
    one_line(text)
}

/// Outdents the lines, and rewrites the bullets that word processors use as `- `.
fn with_plain_bullets(lines: &[&str]) -> String {
    let indent = |line: &str| line.chars().take_while(|c| c.is_whitespace()).count();
    let margin = lines
        .iter()
        .find(|line| !line.trim().is_empty())
        .map_or(0, |line| indent(line));
    let mut text = String::new();
    let mut fenced = false;
    for line in lines {
        let line = &line[line
            .char_indices()
            .nth(margin.min(indent(line)))
            .map_or(line.len(), |(at, _)| at)..];
        fenced ^= line.starts_with("```");
        let odd_bullet = line
            .strip_prefix(['•', '◦', '▪', '‣', '·', '●'])
            .or_else(|| {
                line.strip_prefix(['-', '*', '+', '–', '—'])
                    .filter(|rest| rest.starts_with(char::is_whitespace))
            });
        match odd_bullet.filter(|_| !fenced) {
            Some(rest) => text += &format!("- {}\n", rest.trim_start()),
            None => text += &format!("{line}\n"),
        }
    }
    text
}

fn item_text(source: &str, nested: bool) -> String {
    let content = source
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .get(1..)
        .unwrap_or("");
    if !nested {
        return unwrap(content.lines());
    }
    let margin = source.len() - content.len() + 1;
    let outdent = |line: &str| {
        let spaces = line.len() - line.trim_start_matches(' ').len();
        line[spaces.min(margin)..].trim_end().to_owned()
    };
    content
        .lines()
        .map(outdent)
        .collect::<Vec<_>>()
        .join("\n")
        .trim()
        .to_owned()
}

fn unwrap<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// An empty row, or one that only says that there is nothing.
fn is_filler(text: &str) -> bool {
    let bare = text.trim_matches(|c: char| c.is_whitespace() || "-*_()[].—–".contains(c));
    ["", "none", "n/a", "nothing", "none yet"]
        .iter()
        .any(|word| bare.eq_ignore_ascii_case(word))
}
