//! Finds headings, rows and code with a real Markdown parser, and returns them as slices of the source,
//! so that nothing the author typed is reinterpreted.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::Row;
use crate::text::one_line;

/// A heading and the lines under it. What precedes the first heading has level 0.
#[derive(Debug, Default)]
pub struct Chapter {
    pub level: usize,
    pub heading: String,
    /// Line indexes from 0, heading included.
    pub lines: Range<usize>,
    pub body_from: usize,
}

impl Chapter {
    /// The lines under the heading. `lines` are those of the whole document.
    pub fn body<'a>(&self, lines: &'a [&'a str]) -> &'a [&'a str] {
        &lines[self.body_from..self.lines.end]
    }

    pub fn rows(&self, lines: &[&str]) -> Vec<Row> {
        rows(self.body(lines), self.body_from)
    }
}

pub fn chapters(text: &str) -> Vec<Chapter> {
    let starts = LineStarts::of(text);
    let mut chapters = vec![Chapter::default()];
    // Text copied from a web page has no-break spaces. Two plain ones take the same bytes, so offsets hold.
    let spaced = text.replace("#\u{A0}", "#  ");
    for element in elements(&spaced) {
        if let (Tag::Heading { level, .. }, 0) = (element.tag, element.depth) {
            let line = starts.line(element.range.start);
            chapters.push(Chapter {
                level: level as usize,
                lines: line..line,
                body_from: starts.line(element.range.end - 1) + 1,
                heading: heading_text(&text[element.range]),
            });
        }
    }
    let mut end = text.lines().count();
    for chapter in chapters.iter_mut().rev() {
        chapter.lines.end = end;
        chapter.body_from = chapter.body_from.min(end);
        end = chapter.lines.start;
    }
    chapters
}

/// Each list item, paragraph and table as a row. A wrapped row becomes one line; one that holds a list or
/// code keeps its lines. `first_line` is the index of `lines[0]` in the file.
pub fn rows(lines: &[&str], first_line: usize) -> Vec<Row> {
    let text = with_plain_bullets(lines);
    let starts = LineStarts::of(&text);
    let mut rows: Vec<Row> = Vec::new();
    for (range, shape) in blocks(&text) {
        let line = first_line + starts.line(range.start) + 1;
        let source = text[range].trim();
        let text = match shape {
            BlockShape::FlatItem => join_wrapped(after_bullet(source).lines()),
            BlockShape::NestedItem => outdented_item(source),
            BlockShape::Prose if source.starts_with("<!--") && source.ends_with("-->") => continue,
            BlockShape::Prose => join_wrapped(source.lines().map(without_quote_mark)),
            BlockShape::Code | BlockShape::Table => {
                let lines: Vec<&str> = source.lines().map(str::trim_end).collect();
                lines.join("\n")
            }
        };
        match (rows.last_mut(), shape) {
            (Some(row), BlockShape::Code) => row.text += &format!("\n{text}"),
            _ if is_filler(&text) => {}
            _ => rows.push(Row::at(line, text)),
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
    let is_text = |line: &&str| !line.trim().is_empty();
    let shared = text.lines().filter(is_text).map(indent).min().unwrap_or(0);
    let mut lines: Vec<&str> = text
        .lines()
        .map(|line| &line[shared.min(indent(line))..])
        .collect();
    // The two ends are judged alone, since a fence inside the document would close the outer one.
    let is_fence = |line: &str| !fenced(line).is_empty();
    if let Some(first) = lines.iter().position(is_text)
        && let Some(last) = lines.iter().rposition(is_text)
        && is_fence(lines[first])
        && is_fence(lines[last])
    {
        lines[first] = "";
        lines[last] = "";
    }
    lines
}

/// Where the text has fenced code, with its fences.
pub fn fenced(text: &str) -> Vec<Range<usize>> {
    elements(text)
        .into_iter()
        .filter(|element| matches!(element.tag, Tag::CodeBlock(CodeBlockKind::Fenced(_))))
        .map(|element| element.range)
        .collect()
}

/// Whether the text opens a fence that would swallow whatever came after it.
pub fn has_open_fence(text: &str) -> bool {
    let continued = format!("{text}\nmore");
    fenced(&continued)
        .last()
        .is_some_and(|code| code.end == continued.len())
}

/// A piece of Markdown, and how many others enclose it.
struct Element<'a> {
    tag: Tag<'a>,
    range: Range<usize>,
    depth: usize,
}

fn elements(text: &str) -> Vec<Element<'_>> {
    let mut elements = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                elements.push(Element { tag, range, depth });
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    elements
}

#[derive(Clone, Copy)]
enum BlockShape {
    FlatItem,
    /// A list item that holds a list, code or a table.
    NestedItem,
    Prose,
    Code,
    Table,
}

/// The outermost blocks of a text, with each item of a list as one.
fn blocks(text: &str) -> Vec<(Range<usize>, BlockShape)> {
    let mut blocks = Vec::new();
    for Element { tag, range, depth } in elements(text) {
        match (tag, depth) {
            (Tag::List(_), 0) => {}
            (Tag::Item, 1) => blocks.push((range, BlockShape::FlatItem)),
            (Tag::CodeBlock(_), 0) => blocks.push((range, BlockShape::Code)),
            (Tag::Table(_), 0) => blocks.push((range, BlockShape::Table)),
            (_, 0) => blocks.push((range, BlockShape::Prose)),
            (Tag::List(_) | Tag::CodeBlock(_) | Tag::Table(_), _) => {
                if let Some((_, shape @ BlockShape::FlatItem)) = blocks.last_mut() {
                    *shape = BlockShape::NestedItem;
                }
            }
            _ => {}
        }
    }
    blocks
}

struct LineStarts(Vec<usize>);

impl LineStarts {
    fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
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
    // A heading may close with marks too, after a space: "## Next ##", but "## Learn C#".
    loop {
        let rest = text.trim_end().trim_end_matches('#');
        if !rest.ends_with(char::is_whitespace) {
            return one_line(text);
        }
        text = rest;
    }
}

/// Outdents the lines, and rewrites the bullets that word processors use as `- `.
fn with_plain_bullets(lines: &[&str]) -> String {
    let indent = |line: &str| line.chars().take_while(|c| c.is_whitespace()).count();
    let first = lines.iter().find(|line| !line.trim().is_empty());
    let margin = first.map_or(0, |line| indent(line));
    let mut outdented = String::new();
    for line in lines {
        outdented.extend(line.chars().skip(margin.min(indent(line))));
        outdented.push('\n');
    }
    let code = fenced(&outdented);
    let mut text = String::new();
    let mut offset = 0;
    for line in outdented.split_inclusive('\n') {
        let next_code = code.get(code.partition_point(|code| code.end <= offset));
        let is_code = next_code.is_some_and(|code| code.contains(&offset));
        match after_any_bullet(line.trim_end_matches('\n')) {
            Some(rest) if !is_code => text += &format!("- {}\n", rest.trim_start()),
            _ => text += line,
        }
        offset += line.len();
    }
    text
}

fn after_any_bullet(line: &str) -> Option<&str> {
    if let Some(rest) = line.strip_prefix(['•', '◦', '▪', '‣', '·', '●']) {
        return Some(rest);
    }
    line.strip_prefix(['-', '*', '+', '–', '—'])
        .filter(|rest| rest.starts_with(char::is_whitespace))
}

/// A list item's source without its `-` or `12.`.
fn after_bullet(item: &str) -> &str {
    let mark = item.trim_start_matches(|c: char| c.is_ascii_digit());
    mark.get(1..).unwrap_or("")
}

fn outdented_item(item: &str) -> String {
    let content = after_bullet(item);
    let margin = item.len() - content.len() + 1;
    let mut text = String::new();
    for line in content.lines() {
        let spaces = line.len() - line.trim_start_matches(' ').len();
        text += line[spaces.min(margin)..].trim_end();
        text.push('\n');
    }
    text.trim().to_owned()
}

fn without_quote_mark(line: &str) -> &str {
    line.trim_start().strip_prefix("> ").unwrap_or(line)
}

fn join_wrapped<'a>(lines: impl Iterator<Item = &'a str>) -> String {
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
