//! Reads other tools' handoffs. Headings drift within every dialect, so they are matched loosely; the
//! file itself is always shown whole, so a miss here costs only a summary field.

use serde_json::{Map, Value};

use super::layout::{self, Headings};
use super::section::plain_name;
use super::{Body, Dialect, Handoff, Meta, Row, Section, fields, inline_stamp, markdown, schema};
use crate::text::BRIEFING;
use crate::text::{clip, hash, slug, words};

/// Where other tools leave handoffs, besides the top of the checkout and `handoffs` in a host's own folder.
pub const FOLDERS: [&str; 4] = [
    "notes/handoffs",
    "plans/handoffs",
    "handoffs",
    "thoughts/shared/handoffs",
];

/// The names of a handoff at the top of a checkout, in any letter case.
pub const ROOT_NAMES: [&str; 2] = ["HANDOFF.md", "HANDOVER.md"];

const GOAL_HEADINGS: [&str; 7] = [
    "the goal",
    "goal",
    "task",
    "objective",
    "working on",
    "current goal",
    "current task",
];
const SUMMARY_HEADINGS: [&str; 4] = ["summary", "tl dr", "overview", "context"];
const NEXT_LABELS: [&str; 5] = ["next", "next step", "next steps", "next action", "next up"];
const BARE_TITLE_WORDS: &str = "handoff handover hand off over session agent project context notes note \
    document doc md for the next to current ai";

pub(super) fn read(lines: &[&str], front: &Map<String, Value>, text: &str, name: &str) -> Handoff {
    let draft = schema::read(lines).unwrap_or_else(|| layout::read(lines, Headings::Foreign));
    let is_schema = draft.dialect == Dialect::Schema;
    let file = ForeignFile {
        lines,
        front: if is_schema { &draft.front } else { front },
    };
    let mut body = draft.body;
    let dialect = if is_schema {
        Dialect::Schema
    } else {
        file.dialect(&body, name)
    };
    for (section, rows) in &mut body.sections {
        for row in rows {
            inline_stamp::discard(*section, row);
            if is_schema && *section == Section::State {
                row.stamp.file = schema::size(&row.text);
            }
        }
    }
    for (key, section) in [
        ("nextSteps", Section::Next),
        ("decisions", Section::Decided),
    ] {
        if body.rows(section).is_empty() {
            for text in file.list(key) {
                body.push(section, Row::new(text));
            }
        }
    }
    let stem = file_stem(name);
    let mut meta = file.meta(&body, stem);
    meta.id = format!("{}-{}", foreign_stem(stem), &hash(text)[..4]);
    if !is_schema {
        body.objective = file.objective(&body).unwrap_or_else(|| stem.to_owned());
    }
    if body.first().is_none()
        && let Some(step) = file
            .listed_step(&body)
            .or_else(|| file.labelled(&NEXT_LABELS))
    {
        body.push(Section::First, Row::new(clip(&step, 400)));
    }
    body.distrust();
    Handoff {
        dialect,
        meta,
        body,
    }
}

/// A file's name as it starts the id of a foreign handoff, which saved handoffs refer to, so it must not
/// change. The id ends in a hash of the content, so a file that is written again counts as a new handoff.
fn foreign_stem(stem: &str) -> String {
    id_stem(&stem.replace(|c: char| !c.is_ascii(), "-"))
}

/// An id as it is safe in a path or a command.
pub fn id_stem(stem: &str) -> String {
    let mut id = String::new();
    for c in stem.chars().take(80) {
        let is_safe = c.is_alphanumeric() || "._".contains(c);
        id.push(if is_safe { c } else { '-' });
    }
    id.trim_start_matches(['-', '.']).to_owned()
}

fn file_stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.trim_end_matches(".md")
}

/// A field's value without the remark after it: what is in backticks, or else its first word.
fn bare(value: String) -> String {
    let word = fields::code(&value).or_else(|| value.split_whitespace().next());
    word.unwrap_or("").to_owned()
}

/// The first row under a heading of the notes that has one of these names.
fn first_row_under(notes: &str, names: &[&str]) -> Option<String> {
    let lines: Vec<&str> = notes.lines().collect();
    let chapter = markdown::chapters(notes)
        .into_iter()
        .find(|chapter| names.contains(&plain_name(&chapter.heading).as_str()))?;
    Some(chapter.rows(&lines).into_iter().next()?.text)
}

struct ForeignFile<'a> {
    lines: &'a [&'a str],
    front: &'a Map<String, Value>,
}

impl ForeignFile<'_> {
    fn list(&self, key: &str) -> Vec<String> {
        let text = |value: &Value| match value {
            Value::String(text) => text.clone(),
            _ => value.to_string(),
        };
        match self.front.get(key) {
            Some(Value::Array(items)) => items.iter().map(text).collect(),
            Some(value) if !value.is_null() => vec![text(value)],
            _ => Vec::new(),
        }
    }

    /// A value from the front matter, or from a bold field or table row near the top.
    fn field(&self, keys: &[&str]) -> Option<String> {
        let in_front = keys.iter().flat_map(|key| self.list(key)).next();
        let value = in_front.or_else(|| self.bold_field(keys))?;
        let is_blank =
            value.is_empty() || value.contains("{{") || value.to_lowercase().starts_with("none");
        if is_blank { None } else { Some(value) }
    }

    fn bold_field(&self, keys: &[&str]) -> Option<String> {
        for line in self.lines.iter().take(40) {
            if let Some(bold) = line.trim_start_matches(['|', '-', ' ']).strip_prefix("**")
                && let Some((label, rest)) = bold.split_once("**")
                && keys.contains(&label.trim_end_matches(':').to_lowercase().as_str())
            {
                return Some(rest.trim_matches([':', '|', ' ']).to_owned());
            }
        }
        None
    }

    fn dialect(&self, body: &Body, name: &str) -> Dialect {
        let has = |keys: &[&str]| keys.iter().any(|key| self.front.contains_key(*key));
        let heading = |name: &str| {
            self.lines
                .iter()
                .any(|line| line.starts_with('#') && plain_name(line) == name)
        };
        if has(&["token_state", "previous_handoff"]) || (has(&["context"]) && has(&["topic"])) {
            Dialect::Brief
        } else if has(&["git_commit", "git_branch", "researcher", "topic"])
            || name.contains("thoughts/")
        {
            Dialect::Thoughts
        } else if has(&["workingOn", "nextSteps", "primitive", "session", "created"])
            || heading("working on")
        {
            Dialect::Vault
        } else if self.field(&["chain"]).is_some() || heading("where we re going") {
            Dialect::Chain
        } else if plain_name(&body.objective).starts_with("session handoff") && heading("task") {
            Dialect::Root
        } else {
            Dialect::Freeform
        }
    }

    fn meta(&self, body: &Body, stem: &str) -> Meta {
        let mut meta = Meta {
            thread: slug(stem),
            seq: 1,
            time: self
                .field(&["date", "created"])
                .and_then(|date| fields::time(&date))
                .or_else(|| fields::time(&body.objective))
                .or_else(|| fields::time(stem)),
            branch: self.field(&["branch", "git_branch"]).map(bare),
            head: self.field(&["git_commit", "commit"]).map(bare),
            session_length: self.field(&["session-length"]),
            context: self.field(&["context"]),
            feeling: self.field(&["feeling"]),
            ..Meta::default()
        };
        if let Some(parent) = self.field(&["parent", "previous_handoff", "supersedes"]) {
            meta.supersedes = Some(foreign_stem(file_stem(&bare(parent))));
        }
        // The chain dialect has: `name` seq `2`.
        if let Some(chain) = self.field(&["chain"]) {
            if let Some((_, rest)) = chain.split_once(" seq")
                && let Some(Ok(seq)) = words(rest).next().map(|word| word.parse())
            {
                meta.seq = seq;
            }
            meta.thread = slug(&bare(chain));
        }
        // The root dialect opens its State with: Branch `name` at `sha`.
        if let Some(row) = body.rows(Section::Progress).first()
            && row.text.to_lowercase().starts_with("branch")
        {
            let mut spans = row.text.split('`').skip(1).step_by(2).map(str::to_owned);
            meta.branch = meta.branch.or(spans.next());
            meta.head = meta.head.or(spans.next());
        }
        meta
    }

    fn objective(&self, body: &Body) -> Option<String> {
        let mut title = body.objective.as_str();
        for prefix in [
            "Handoff:",
            "Handover:",
            &format!("{}:", BRIEFING.0.trim_start_matches("# ")),
        ] {
            title = title.strip_prefix(prefix).unwrap_or(title).trim();
        }
        let objective = if GOAL_HEADINGS.contains(&plain_name(title).as_str()) {
            // In a file without a title, the first section was taken for one.
            body.why.clone()
        } else if let Some(goal) = first_row_under(&body.notes, &GOAL_HEADINGS) {
            goal
        } else if let Some(topic) = self.field(&["topic", "workingOn"]) {
            topic
        } else if is_telling(title) {
            title.to_owned()
        } else {
            self.labelled(&GOAL_HEADINGS)
                .or_else(|| first_row_under(&body.notes, &SUMMARY_HEADINGS))
                .or_else(|| self.field(&["title"]).filter(|title| is_telling(title)))
                .or_else(|| self.opening_prose())?
        };
        Some(clip(&objective, 240)).filter(|text| !text.is_empty())
    }

    /// The first row under any heading that is more than a field such as `Date: ...`.
    fn opening_prose(&self) -> Option<String> {
        for chapter in markdown::chapters(&self.lines.join("\n")) {
            for row in chapter.rows(self.lines) {
                let label = fields::label(&row.text).map(|(label, _)| label);
                let is_field = label.is_some_and(|label| label.split(' ').count() <= 2);
                if !is_field && !row.text.contains('\n') && is_telling(&row.text) {
                    return Some(row.text);
                }
            }
        }
        None
    }

    /// The first row of Next that is a step still to do. A list's steps go before the prose around them.
    fn listed_step(&self, body: &Body) -> Option<String> {
        let mut prose = None;
        // Where several headings are about work to come, "Next steps" has the order.
        let is_next_steps =
            |line: &&str| line.starts_with('#') && plain_name(line).contains("next step");
        let rows = body.rows(Section::Next);
        let heading = self.lines.iter().position(is_next_steps).unwrap_or(0);
        let start = rows.iter().position(|row| row.line > heading).unwrap_or(0);
        for row in &rows[start..] {
            // A row from the front matter has no line.
            let source = row
                .line
                .checked_sub(1)
                .map_or("- ", |at| self.lines[at].trim_start());
            let is_numbered = row.text.starts_with(|c: char| c.is_ascii_digit());
            let introduces = row.text.trim_end_matches('*').ends_with(':');
            let is_done = ["[x]", "[X]", "~~", "✅"]
                .iter()
                .any(|mark| row.text.starts_with(mark));
            let is_block = source.starts_with('|') || !markdown::fenced(source).is_empty();
            if introduces || is_done || is_block || (source.starts_with('#') && !is_numbered) {
                continue;
            }
            let step = row.text.trim_start_matches("[ ] ").to_owned();
            // An item's text is its line without the bullet.
            let is_item = source.split(' ').next() != row.text.split([' ', '\n']).next();
            if is_numbered || is_item {
                return Some(step);
            }
            prose = prose.or(Some(step));
        }
        prose
    }

    /// What the first line with one of these labels, such as `Next:`, says or introduces.
    fn labelled(&self, labels: &[&str]) -> Option<String> {
        for (at, line) in self.lines.iter().enumerate() {
            let line = line.strip_prefix("- ").unwrap_or(line);
            match fields::after_label(line, labels) {
                None => {}
                Some("") => {
                    let below = markdown::rows(&self.lines[at + 1..], 0);
                    return Some(below.into_iter().next()?.text);
                }
                Some(inline) => return Some(inline.to_owned()),
            }
        }
        None
    }
}

/// Whether a title says more than "Session handoff" and a date.
fn is_telling(title: &str) -> bool {
    words(title).any(|word| {
        word.chars().all(char::is_alphabetic)
            && !BARE_TITLE_WORDS.split(' ').any(|bare| bare == word)
    })
}
