//! Turns transcript lines into neutral events. It holds no file: the caller feeds it lines.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;
use serde_json::value::RawValue;

use super::prompt::{self, INTERRUPT, PLAN, SUMMARY};
use super::rows::{
    Attachment, Content, Message, Origin, TranscriptRow, decode, mend_surrogates, text_of,
};
use super::tools::Pending;
use crate::record::{Call, Event, Input, Kind, Lines, Position, QueueStep};

/// Row types that can matter. Bookkeeping rows, most of a file, name their type first and are not parsed.
const WANTED: [&str; 6] = [
    "user",
    "assistant",
    "attachment",
    "system",
    "queue-operation",
    "progress",
];

#[derive(Default)]
pub struct Reader {
    pub lines: Lines,
    calls: HashMap<String, Pending>,
    seen: HashSet<u64>,
    place: u64,
    /// A boundary was read and its summary was not yet.
    awaits_summary: bool,
}

/// What a hook must remember to go on reading later.
#[derive(Debug, Default, Clone, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Bookmark {
    own_calls: BTreeMap<String, String>,
    awaits_summary: bool,
}

pub const LINE_BYTES: usize = 16 << 20;

#[cfg(test)]
pub struct Line;

#[cfg(test)]
impl Line {
    pub fn parse(bytes: &[u8]) -> Vec<u8> {
        bytes.to_vec()
    }
}

impl Reader {
    pub fn resume(bookmark: &Bookmark) -> Self {
        let calls = bookmark
            .own_calls
            .iter()
            .map(|(id, verb)| (id.clone(), Pending::own(verb)))
            .collect();
        Self {
            calls,
            awaits_summary: bookmark.awaits_summary,
            ..Self::default()
        }
    }

    pub fn bookmark(&self) -> Bookmark {
        let own = self
            .calls
            .iter()
            .filter_map(|(id, call)| Some((id.clone(), crate::text::slug(&call.own_verb()?))));
        Bookmark {
            own_calls: own.take(20).collect(),
            awaits_summary: self.awaits_summary,
        }
    }

    pub fn read(&mut self, bytes: &[u8], emit: &mut impl FnMut(Event, Position)) {
        self.lines.total += 1;
        let bytes = bytes
            .strip_prefix(b"\xEF\xBB\xBF")
            .unwrap_or(bytes)
            .trim_ascii();
        if is_bookkeeping(bytes) {
            self.lines.other += 1;
        } else if let Ok(line) = str::from_utf8(bytes)
            && let Ok(row) = serde_json::from_str(line)
        {
            self.row(&row, emit);
        } else {
            self.odd_line(bytes, emit);
        }
    }

    /// Reads a line with bad UTF-8, half an emoji, several objects, or a shape that we do not know.
    fn odd_line(&mut self, bytes: &[u8], emit: &mut impl FnMut(Event, Position)) {
        let line = String::from_utf8_lossy(bytes);
        let line = mend_surrogates(line.trim_start_matches('\0'));
        for value in serde_json::Deserializer::from_str(&line).into_iter::<&RawValue>() {
            match value
                .ok()
                .filter(|value| value.get().starts_with('{'))
                .map(|value| serde_json::from_str(value.get()))
            {
                Some(Ok(row)) => self.row(&row, emit),
                Some(Err(_)) => self.lines.other += 1,
                None => return self.lines.broken += 1,
            }
        }
    }

    fn row(&mut self, row: &TranscriptRow, emit: &mut impl FnMut(Event, Position)) {
        let message = row
            .message
            .as_ref()
            .filter(|_| ["user", "assistant"].contains(&row.kind));
        let content = message.and_then(|message| message.content.as_ref());
        *(if content.is_some() {
            &mut self.lines.messages
        } else {
            &mut self.lines.other
        }) += 1;
        // Some publishers blank ids, so a repeat must match in more than its id.
        let repeated = row
            .uuid
            .is_some_and(|id| !self.seen.insert(key((id, row.kind, content.map(sample)))));
        if repeated || row.is_sidechain == Some(true) {
            return;
        }
        let position = Position {
            line: self.lines.total,
            at: row.timestamp.and_then(|time| time.parse().ok()),
        };
        let emit = &mut |event| emit(event, position);
        if let Some(id) = row.uuid {
            emit(Event::Node {
                id: key(id),
                parent: row.parent_uuid.map(key),
            });
        }
        if content.is_some() {
            self.place(row, emit);
        }
        match (row.kind, message, content) {
            ("user", _, Some(content)) => self.user(row, content, emit),
            ("assistant", Some(message), Some(content)) => {
                self.assistant(row, message, content, emit)
            }
            ("system", ..) => self.system(row, emit),
            ("queue-operation", ..) => queue_operation(row, emit),
            ("attachment", ..) => row
                .attachment
                .iter()
                .for_each(|attachment| queued_command(attachment, emit)),
            _ => {}
        }
    }

    fn place(&mut self, row: &TranscriptRow, emit: &mut impl FnMut(Event)) {
        let place = key((row.git_branch.map(RawValue::get), row.version));
        if row.cwd.is_some() && std::mem::replace(&mut self.place, place) != place {
            let branch =
                decode(row.git_branch).filter(|name: &String| !name.is_empty() && name != "HEAD");
            emit(Event::Place {
                folder: decode(row.cwd),
                branch,
                host_version: row.version.map(str::to_owned),
            });
        }
    }

    fn user(&mut self, row: &TranscriptRow, content: &Content, emit: &mut impl FnMut(Event)) {
        let mut about = None;
        for result in content
            .blocks()
            .iter()
            .filter(|block| block.kind == "tool_result")
        {
            let id = result.tool_use_id.unwrap_or_default().to_owned();
            let call = self.calls.remove(&id).unwrap_or_default();
            about = Some(if content.blocks().len() > 1 {
                call.summary()
            } else {
                String::new()
            });
            let outcome = call.finish(result, row, emit);
            emit(Event::Returned { id, outcome });
        }
        let text = content.text();
        let text = prompt::without_preface(&text);
        ended_tasks(text, emit);
        let by_machine = row.is_meta == Some(true)
            || row.row_source == Some("hook")
            || row.prompt_source == Some("system")
            || !is_person(row.origin.as_ref());
        if row.is_compact_summary == Some(true) || text.starts_with(SUMMARY) {
            if !std::mem::take(&mut self.awaits_summary) {
                emit(Event::Compacted { automatic_at: None });
            }
        } else if text.starts_with(INTERRUPT) {
            emit(Event::Interrupted);
        } else if row.plan_content.is_some() || (text.starts_with(PLAN) && !by_machine) {
            emit(Event::Said(prompt::input(Kind::Plan, text)));
        } else if let Some(input) = prompt::read(text).filter(|_| !by_machine) {
            emit(Event::Said(match about {
                Some(about) => Input {
                    about: Some(about),
                    ..prompt::input(Kind::ApprovalNote, text)
                },
                None => input,
            }));
        } else if !text.is_empty() {
            // A mod's prompt is wrapped in two paragraphs of the host's; the queue held it bare.
            let bare = text
                .split_once(" sent a message:\n")
                .and_then(|(_, rest)| rest.rsplit_once("\n\n"));
            emit(Event::Machine(
                bare.map_or(text, |(bare, _)| bare).to_owned(),
            ));
        }
    }

    fn assistant(
        &mut self,
        row: &TranscriptRow,
        message: &Message,
        content: &Content,
        emit: &mut impl FnMut(Event),
    ) {
        self.awaits_summary = false;
        let text = content.text();
        if row.is_api_error_message == Some(true) {
            return emit(Event::Failed(text));
        }
        if message.model == Some("<synthetic>") {
            return;
        }
        if !text.trim().is_empty() {
            emit(Event::Answer(text));
        }
        for block in content
            .blocks()
            .iter()
            .filter(|block| block.kind == "tool_use")
        {
            let (id, call) = (
                block.id.unwrap_or_default(),
                Pending::new(block.name.unwrap_or_default(), block.input),
            );
            emit(Event::Called(Call {
                id: id.to_owned(),
                summary: call.summary(),
                ours: call.is_ours(),
            }));
            self.calls.insert(id.to_owned(), call);
        }
        if let Some(tokens) = message
            .usage
            .as_ref()
            .map(|usage| usage.context())
            .filter(|tokens| *tokens > 0)
        {
            emit(Event::Usage {
                tokens,
                model: message.model.unwrap_or_default().to_owned(),
            });
        }
    }

    fn system(&mut self, row: &TranscriptRow, emit: &mut impl FnMut(Event)) {
        match row.subtype {
            Some("compact_boundary") => {
                self.awaits_summary = true;
                let details: Value = decode(row.compact_metadata).unwrap_or_default();
                let automatic_at = details["preTokens"]
                    .as_u64()
                    .filter(|_| details["trigger"] == "auto");
                emit(Event::Compacted { automatic_at });
            }
            Some("local_command") => {
                if let Some(input) =
                    prompt::read(&text_of(row.content)).filter(|input| input.kind == Kind::Slash)
                {
                    emit(Event::Said(Input {
                        is_turn: false,
                        ..input
                    }));
                }
            }
            _ => {}
        }
    }
}

fn queue_operation(row: &TranscriptRow, emit: &mut impl FnMut(Event)) {
    let text = prompt::without_preface(&text_of(row.content)).to_owned();
    ended_tasks(&text, emit);
    emit(Event::Queue(match row.operation {
        Some("enqueue") => QueueStep::Add {
            input: prompt::read_queued(&text).filter(|_| is_person(row.origin.as_ref())),
            text,
        },
        Some("dequeue") => QueueStep::Next,
        Some("remove") => QueueStep::Remove(Some(text).filter(|text| !text.is_empty())),
        Some("popAll") => QueueStep::TakenBack,
        _ => return,
    }));
}

fn queued_command(attachment: &Attachment, emit: &mut impl FnMut(Event)) {
    if attachment.kind != Some("queued_command") {
        return;
    }
    let text = text_of(attachment.prompt);
    let text = prompt::without_preface(&text);
    ended_tasks(text, emit);
    let by_person = attachment.command_mode.is_none_or(|mode| mode == "prompt")
        && attachment.is_meta != Some(true)
        && is_person(attachment.origin.as_ref());
    emit(Event::Queue(
        match prompt::read_queued(text).filter(|_| by_person) {
            Some(input) => QueueStep::Shown(input),
            None => QueueStep::Disowned(text.to_owned()),
        },
    ));
}

fn ended_tasks(text: &str, emit: &mut impl FnMut(Event)) {
    if text.starts_with('<') && !prompt::is_human(text) {
        for part in text.split_inclusive("</task-id>") {
            prompt::tag("task-id", part)
                .into_iter()
                .for_each(|id| emit(Event::TaskEnded(id.to_owned())));
        }
    } else if let Some(rest) = text.strip_prefix("{\"task_id\":\"") {
        rest.split('"')
            .next()
            .into_iter()
            .for_each(|id| emit(Event::TaskEnded(id.to_owned())));
    }
}

fn is_person(origin: Option<&Origin>) -> bool {
    origin
        .and_then(|origin| origin.kind)
        .is_none_or(|kind| kind == "human")
}

fn is_bookkeeping(line: &[u8]) -> bool {
    let kind = line
        .strip_prefix(b"{\"type\":\"")
        .and_then(|rest| rest.split(|byte| *byte == b'"').next());
    kind.is_some_and(|kind| WANTED.iter().all(|wanted| wanted.as_bytes() != kind))
        && line.ends_with(b"}")
        && memchr::memmem::find(line, b"}{\"").is_none()
}

fn key(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Enough of a message to tell it from another, without reading all of it.
fn sample<'a>(content: &'a Content) -> (&'a str, Option<&'a str>) {
    let first = content.blocks().first();
    let text = match content {
        Content::Text(text) => text,
        Content::Blocks(_) => first.and_then(|block| block.text).map_or("", RawValue::get),
    };
    (
        &text[..text.floor_char_boundary(200)],
        first.and_then(|block| block.id.or(block.tool_use_id)),
    )
}
