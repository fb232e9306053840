//! Reads other tools' handoffs. Headings drift within every dialect, so they are matched loosely; the
//! file itself is always shown whole, so a miss here costs only a summary field.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::{Map, Value};

use super::section::plain_name;
use super::{Body, Handoff, Meta, Row, Section, fields, markdown, parse, schema};
use crate::text::{clip, hash, slug};

/// Where other tools leave handoffs, besides `HANDOFF.md`.
pub const FOLDERS: [&str; 5] = [
    "notes/handoffs",
    "plans/handoffs",
    ".claude/handoffs",
    "handoffs",
    "thoughts/shared/handoffs",
];

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    #[default]
    Native,
    Schema,
    Root,
    Chain,
    Brief,
    Vault,
    Thoughts,
    Freeform,
}

pub(super) fn read(lines: &[&str], front: &Map<String, Value>, text: &str, name: &str) -> Handoff {
    let draft = schema::read(lines).unwrap_or_else(|| parse::layout(lines, section_of, true));
    let facts = ForeignFile {
        lines,
        front: if draft.dialect == Dialect::Schema {
            &draft.front
        } else {
            front
        },
    };
    let dialect = if draft.dialect == Dialect::Schema {
        Dialect::Schema
    } else {
        facts.dialect(&draft.body, name)
    };
    let mut body = draft.body;
    for (section, rows) in &mut body.sections {
        for row in rows {
            parse::read_claim(*section, row);
            if *section == Section::State && dialect == Dialect::Schema {
                row.stamp.file = schema::size(&row.text);
            }
        }
    }
    for (key, section) in [
        ("nextSteps", Section::Next),
        ("decisions", Section::Decided),
    ] {
        if body.rows(section).is_empty() {
            facts
                .list(key)
                .into_iter()
                .for_each(|text| body.push(section, Row::new(text)));
        }
    }
    let stem = name
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or(name)
        .trim_end_matches(".md");
    let mut meta = facts.meta(&body, stem);
    meta.id = format!("{}-{}", id_stem(stem), &hash(text)[..4]);
    if dialect != Dialect::Schema {
        body.objective = facts.objective(&body).unwrap_or_else(|| stem.to_owned());
    }
    if let (None, Some(step)) = (body.first(), facts.next_step(&body)) {
        body.push(Section::First, Row::new(clip(&step, 400)));
    }
    body.distrust();
    Handoff {
        dialect,
        meta,
        body,
    }
}

/// A file's name as it starts the id of a foreign handoff. The id ends in a hash of the content, so a file
/// that is written again counts as a new handoff.
pub fn id_stem(stem: &str) -> String {
    stem.chars()
        .take(80)
        .map(|c| {
            if c.is_ascii_alphanumeric() || "._".contains(c) {
                c
            } else {
                '-'
            }
        })
        .collect::<String>()
        .trim_start_matches(['-', '.'])
        .to_owned()
}

/// The first date in a text, with its time if it has one.
pub(super) fn time_in(text: &str) -> Option<Timestamp> {
    text.match_indices("20").find_map(|(at, _)| {
        let rest = &text[at..];
        let exact = rest.split_whitespace().next()?.parse().ok();
        let civil = || rest.get(..16)?.parse::<DateTime>().ok();
        let date = || Some(rest.get(..10)?.parse::<Date>().ok()?.into());
        exact.or_else(|| TimeZone::UTC.to_timestamp(civil().or_else(date)?).ok())
    })
}

fn section_of(heading: &str) -> Option<Section> {
    let name = plain_name(heading);
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    match Section::named(heading) {
        _ if has(&["handoff"]) => None,
        Some(Section::State) if !has(&["file"]) => Some(Section::Progress),
        Some(section) => Some(section),
        None if has(&[
            "next step",
            "action item",
            "where we re going",
            "first move",
            "implementation plan",
        ]) =>
        {
            Some(Section::Next)
        }
        None if has(&["user feedback", "user instruction"]) => Some(Section::Rules),
        None if has(&["decision"]) => Some(Section::Decided),
        None if has(&["dead end", "did not"]) => Some(Section::DeadEnds),
        None if has(&["gotcha", "learning", "what we tried"]) => Some(Section::Findings),
        None => None,
    }
}

struct ForeignFile<'a> {
    lines: &'a [&'a str],
    front: &'a Map<String, Value>,
}

impl ForeignFile<'_> {
    fn list(&self, key: &str) -> Vec<String> {
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        match self.front.get(key) {
            Some(Value::Array(items)) => items.iter().map(text).collect(),
            Some(value) if !value.is_null() => vec![text(value)],
            _ => Vec::new(),
        }
    }

    /// A value from the front matter, or from a bold field or table row near the top.
    fn field(&self, keys: &[&str]) -> Option<String> {
        let in_front = keys
            .iter()
            .find_map(|key| self.list(key).into_iter().next());
        let in_line = |line: &&str| {
            let (label, rest) = line
                .trim_start_matches(['|', '-', ' '])
                .strip_prefix("**")?
                .split_once("**")?;
            keys.contains(&label.trim_end_matches(':').to_lowercase().as_str())
                .then(|| rest.trim_matches([':', '|', ' ']).to_owned())
        };
        let value = in_front.or_else(|| self.lines.iter().take(40).find_map(in_line))?;
        (!value.is_empty() && !value.contains("{{") && !value.to_lowercase().starts_with("none"))
            .then_some(value)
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
        let bare = |value: String| {
            fields::code(&value)
                .or_else(|| value.split_whitespace().next())
                .unwrap_or("")
                .to_owned()
        };
        // The root dialect opens its State with: Branch `name` at `sha`.
        let state = body
            .rows(Section::Progress)
            .first()
            .filter(|row| row.text.to_lowercase().starts_with("branch"));
        let spans: Vec<&str> = state
            .map_or("", |row| &row.text)
            .split('`')
            .skip(1)
            .step_by(2)
            .collect();
        let chain = self.field(&["chain"]);
        let seq = chain.as_ref().and_then(|chain| {
            crate::text::words(chain.split_once(" seq")?.1)
                .next()?
                .parse()
                .ok()
        });
        let parent = self
            .field(&["parent", "previous_handoff", "supersedes"])
            .map(bare);
        Meta {
            thread: slug(&chain.map_or_else(|| stem.to_owned(), bare)),
            seq: seq.unwrap_or(1),
            supersedes: parent.map(|name| {
                id_stem(
                    name.rsplit('/')
                        .next()
                        .unwrap_or("")
                        .trim_end_matches(".md"),
                )
            }),
            time: self
                .field(&["date", "created"])
                .and_then(|date| time_in(&date))
                .or_else(|| time_in(&body.objective))
                .or_else(|| time_in(stem)),
            branch: self
                .field(&["branch", "git_branch"])
                .map(bare)
                .or_else(|| spans.first().map(|name| (*name).to_owned())),
            head: self
                .field(&["git_commit", "commit"])
                .map(bare)
                .or_else(|| spans.get(1).map(|sha| (*sha).to_owned())),
            session_length: self.field(&["session-length"]),
            context: self.field(&["context"]),
            feeling: self.field(&["feeling"]),
            ..Meta::default()
        }
    }

    fn objective(&self, body: &Body) -> Option<String> {
        let notes: Vec<&str> = body.notes.lines().collect();
        let under = |names: &[&str]| {
            let part = markdown::parts(&body.notes)
                .into_iter()
                .find(|part| names.contains(&plain_name(&part.heading).as_str()))?;
            Some(
                markdown::rows(&notes[part.body_from..part.lines.end], 0)
                    .into_iter()
                    .next()?
                    .text,
            )
        };
        let title = body
            .objective
            .strip_prefix("Handoff:")
            .unwrap_or(&body.objective)
            .trim()
            .to_owned();
        let is_telling = crate::text::words(&title).any(|word| {
            word.contains(char::is_alphabetic) && word != "session" && word != "handoff"
        });
        let goals = ["the goal", "goal", "task", "objective", "working on"];
        // In a file without a title, the first section was taken for one.
        let objective = goals
            .contains(&plain_name(&title).as_str())
            .then(|| body.why.clone())
            .or_else(|| under(&goals))
            .or_else(|| self.field(&["topic", "workingOn"]))
            .or_else(|| is_telling.then(|| title.clone()))
            .or_else(|| under(&["summary", "tl dr"]))
            .or_else(|| self.field(&["title"]))
            .unwrap_or(title);
        Some(clip(&objective, 240)).filter(|text| !text.is_empty())
    }

    fn next_step(&self, body: &Body) -> Option<String> {
        // A row that only introduces a list is not a step, and neither is a subheading without a number.
        let is_subheading = |row: &Row| {
            row.line
                .checked_sub(1)
                .and_then(|at| self.lines.get(at))
                .is_some_and(|line| line.starts_with('#'))
                && !row.text.starts_with(|c: char| c.is_ascii_digit())
        };
        let mut steps = body
            .rows(Section::Next)
            .iter()
            .filter(|row| !row.text.trim_end_matches('*').ends_with(':'));
        let listed = steps.find(|row| !is_subheading(row) && !row.text.starts_with("[x]"));
        listed
            .map(|row| row.text.trim_start_matches("[ ] ").to_owned())
            .or_else(|| {
                let (at, inline) = self.lines.iter().enumerate().find_map(|(at, line)| {
                    fields::label(line)
                        .filter(|(label, _)| label == "next" || label == "next step")
                        .map(|(_, rest)| (at, rest))
                })?;
                let below = || {
                    Some(
                        markdown::rows(&self.lines[at + 1..], 0)
                            .into_iter()
                            .next()?
                            .text,
                    )
                };
                if inline.is_empty() {
                    below()
                } else {
                    Some(inline.to_owned())
                }
            })
    }
}
