//! Turns transcript lines into neutral events. It holds no file: the caller feeds it lines, and may store
//! the reader between any two of them.

mod machine_text;
mod repeats;
pub mod side_files;
mod user_rows;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::prompt;
use super::rows::{Block, Content, Message, TranscriptRow, decode, key, mend_surrogates, text_of};
use super::tools::{Pending, steps};
use crate::record::{Call, Event, Halt, Input, Kind, Lines, Position, Predecessor, TriggerKind};
use crate::secrets::Secrets;
use repeats::Repeats;
use user_rows::Authorship;

/// Row types that can matter. Bookkeeping rows, most of a file, name their type first and are not parsed.
const WANTED: [&str; 6] = [
    "user",
    "assistant",
    "attachment",
    "system",
    "queue-operation",
    "progress",
];
/// The most calls that are awaited. Beyond it, the oldest will never return.
const OPEN_CALLS: usize = 200;
const UNKNOWN_SHAPE: &str = "Its shape is unknown.";

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Reader {
    pub lines: Lines,
    /// Reads a subagent's own file. In the main file, a subagent's rows are passed over.
    pub is_subagent: bool,
    #[serde(skip)]
    pub tells_output: bool,
    /// Tells no steps.
    #[serde(skip)]
    pub skims: bool,
    calls: Vec<Pending>,
    repeats: Repeats,
    authorship: Authorship,
    /// The hash of the branch and version last told.
    place: u64,
    /// A boundary was read and its summary was not yet.
    awaits_summary: bool,
}

impl Reader {
    pub fn read(&mut self, bytes: &[u8], emit: &mut dyn FnMut(Event, Position)) {
        self.lines.total += 1;
        let bytes = bytes
            .strip_prefix(b"\xEF\xBB\xBF")
            .unwrap_or(bytes)
            .trim_ascii();
        if is_bookkeeping(bytes) {
            self.lines.other += 1;
            return;
        }
        let line = str::from_utf8(bytes).unwrap_or_default();
        if let Ok(row) = serde_json::from_str(line) {
            self.row(&row, emit);
        } else {
            self.odd_line(bytes, emit);
        }
    }

    /// Takes the start of a line that is too long to parse. If it is a prompt's, that much is told.
    pub fn skip(&mut self, start: &[u8], emit: &mut dyn FnMut(Event, Position)) {
        self.lines.total += 1;
        self.lines.too_long += 1;
        if may_be_prompt(&String::from_utf8_lossy(&start[..start.len().min(2000)])) {
            emit(unreadable("It is too long to read."), self.line());
        }
    }

    pub fn awaits_results(&self) -> bool {
        !self.calls.is_empty()
    }

    /// Makes the reader fit to store beside a record.
    pub fn redact(&mut self, secrets: &Secrets) {
        for call in &mut self.calls {
            call.redact(secrets);
        }
    }

    /// Makes the reader small and free of the transcript's text. It still counts turns and finds receipts.
    pub fn forget_text(&mut self) {
        self.calls = self
            .calls
            .iter()
            .filter_map(Pending::without_text)
            .collect();
        self.repeats.shrink();
    }

    /// Reads a line with bad UTF-8, half an emoji or several objects.
    fn odd_line(&mut self, bytes: &[u8], emit: &mut dyn FnMut(Event, Position)) {
        let line = String::from_utf8_lossy(bytes);
        let line = mend_surrogates(line.trim_start_matches('\0'));
        for value in serde_json::Deserializer::from_str(&line).into_iter::<&RawValue>() {
            let json = value.map_or("", RawValue::get);
            if !json.starts_with('{') {
                self.lines.broken += 1;
                return;
            }
            if let Ok(row) = serde_json::from_str(json) {
                self.row(&row, emit);
            } else {
                self.strange_row(json, emit);
            }
        }
    }

    /// Counts a row that has a field of a type that we do not know. If it may be a prompt, that is told.
    fn strange_row(&mut self, json: &str, emit: &mut dyn FnMut(Event, Position)) {
        let row: Value = serde_json::from_str(json).unwrap_or_default();
        if row["type"] != "user" && row["type"] != "assistant" {
            self.lines.other += 1;
            return;
        }
        self.lines.unreadable += 1;
        if row["type"] == "user" && may_be_prompt(json) {
            emit(unreadable(UNKNOWN_SHAPE), self.line());
        }
    }

    fn line(&self) -> Position {
        Position {
            line: self.lines.total,
            at: None,
        }
    }

    fn row(&mut self, row: &TranscriptRow, emit: &mut dyn FnMut(Event, Position)) {
        let content = row.content_of_message();
        match content {
            Some(_) => self.lines.messages += 1,
            None if row.is_message() => self.lines.unreadable += 1,
            None => self.lines.other += 1,
        }
        if (row.is_sidechain == Some(true) && !self.is_subagent) || self.repeats.has_seen(row) {
            return;
        }
        let position = Position {
            line: self.lines.total,
            at: row.time(),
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
        match (row.kind, &row.message, content) {
            ("user", _, Some(content)) => self.user(row, content, emit),
            ("user", _, None) => emit(unreadable(UNKNOWN_SHAPE)),
            ("assistant", Some(message), Some(content)) => {
                self.assistant(row, message, content, emit)
            }
            ("system", ..) => self.system(row, emit),
            ("queue-operation", ..) => user_rows::queue_operation(row, emit),
            ("attachment", ..) => {
                self.authorship.attachment(row, emit);
                if !self.skims {
                    steps::tell_loaded(row, "", emit);
                }
            }
            _ => {}
        }
        if content.is_some()
            && let Some(session) = row.copied_from()
        {
            emit(Event::Follows(Predecessor::Fork { session }));
            emit(Event::Copied {
                line: position.line,
                stamp: position.at,
            });
        }
    }

    fn place(&mut self, row: &TranscriptRow, emit: &mut dyn FnMut(Event)) {
        let place = key((row.git_branch.map(RawValue::get), row.version));
        if row.cwd.is_none() || place == self.place {
            return;
        }
        self.place = place;
        let branch =
            decode(row.git_branch).filter(|name: &String| !name.is_empty() && name != "HEAD");
        emit(Event::Place {
            folder: decode(row.cwd),
            branch,
            host_version: row.version.map(str::to_owned),
        });
        if row.entrypoint == Some("sdk-cli") {
            emit(Event::Scripted);
        }
    }

    fn user(&mut self, row: &TranscriptRow, content: &Content, emit: &mut dyn FnMut(Event)) {
        let text = content.text();
        let mut about = None;
        for result in content.blocks_of("tool_result") {
            let call = self.take_call(result);
            about = Some(if text.is_empty() {
                String::new()
            } else {
                call.summary()
            });
            self.finish_call(call, result, row, emit);
        }
        if row.is_compact_summary == Some(true)
            || (text.trim_start().starts_with(prompt::SUMMARY) && !row.is_marked_human())
        {
            if !std::mem::take(&mut self.awaits_summary) {
                emit(Event::Compacted { automatic_at: None });
            }
            return;
        }
        self.authorship.user_row(row, content, &text, about, emit);
        if !self.skims {
            steps::tell_loaded(row, &text, emit);
        }
    }

    fn take_call(&mut self, result: &Block) -> Pending {
        let id = key(result.tool_use_id.unwrap_or_default());
        match self.calls.iter().rposition(|call| call.id == id) {
            Some(at) => self.calls.remove(at),
            None => Pending::default(),
        }
    }

    fn finish_call(
        &mut self,
        call: Pending,
        result: &Block,
        row: &TranscriptRow,
        emit: &mut dyn FnMut(Event),
    ) {
        if self.tells_output {
            emit(Event::Output {
                call: call.summary(),
                text: text_of(result.content),
            });
        }
        if call.is_edit() {
            // The host runs an edit before the commands that were asked for after it.
            for later in &mut self.calls {
                later.started = later.started.max(row.time());
            }
        }
        let name = (!self.skims).then(|| call.name.clone());
        let outcome = call.finish(result, row, emit);
        if let Some(ended) = name.and_then(|name| steps::ended(&name, result, &outcome)) {
            emit(ended);
        }
        emit(Event::Returned {
            id: result.tool_use_id.unwrap_or_default().to_owned(),
            outcome,
        });
    }

    fn assistant(
        &mut self,
        row: &TranscriptRow,
        message: &Message,
        content: &Content,
        emit: &mut dyn FnMut(Event),
    ) {
        self.awaits_summary = false;
        let text = content.text();
        if row.is_api_error_message == Some(true) {
            let halt = halt(row, &text);
            return emit(Event::Failed { text, halt });
        }
        if message.model == Some("<synthetic>") {
            return;
        }
        if !text.trim().is_empty() {
            emit(Event::Answer(text));
        }
        for block in content.blocks_of("tool_use") {
            let call = Pending::new(block, row);
            emit(Event::Called(Call {
                id: block.id.unwrap_or_default().to_owned(),
                summary: call.summary(),
                ours: call.is_ours(),
            }));
            if !self.skims {
                emit(steps::began(block));
            }
            if self.calls.len() == OPEN_CALLS {
                self.calls.remove(0);
            }
            self.calls.push(call);
        }
        let tokens = message.usage.as_ref().map_or(0, |usage| usage.context());
        if tokens > 0 {
            emit(Event::Usage {
                tokens,
                model: message.model.unwrap_or_default().to_owned(),
            });
        }
    }

    fn system(&mut self, row: &TranscriptRow, emit: &mut dyn FnMut(Event)) {
        match row.subtype {
            Some("compact_boundary") => {
                self.awaits_summary = true;
                let details: Value = decode(row.compact_metadata).unwrap_or_default();
                let automatic_at = match details["trigger"].as_str() {
                    Some("auto") => details["preTokens"].as_u64(),
                    _ => None,
                };
                emit(Event::Compacted { automatic_at });
            }
            Some("local_command") => {
                if let Some(input) = prompt::command(text_of(row.content).trim())
                    && input.kind == Kind::Slash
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

/// When a line's row was written.
pub fn time_of(line: &[u8]) -> Option<jiff::Timestamp> {
    #[derive(Deserialize)]
    struct Timed {
        timestamp: jiff::Timestamp,
    }
    serde_json::from_str(str::from_utf8(line).ok()?)
        .ok()
        .map(|row: Timed| row.timestamp)
}

/// Whether a row that cannot be parsed is a message, and neither the agent's, a subagent's nor a tool's.
fn may_be_prompt(row: &str) -> bool {
    let others = [
        "\"assistant\"",
        "\"model\":",
        "\"tool_",
        "\"isSidechain\":true",
    ];
    row.contains("\"message\":") && !others.iter().any(|mark| row.contains(mark))
}

fn unreadable(text: &str) -> Event {
    Event::Trigger {
        kind: TriggerKind::Unreadable,
        text: text.to_owned(),
        opens_turn: true,
    }
}

/// Older hosts name the error only in its text.
fn halt(row: &TranscriptRow, text: &str) -> Halt {
    const LIMITS: [&str; 7] = [
        "usage limit",
        "hit your limit",
        "hour limit",
        "weekly limit",
        "session limit",
        "rate_limit",
        "api error: 429",
    ];
    let text = text.to_lowercase();
    let error: Option<String> = decode(row.error);
    if matches!(error.as_deref(), Some("rate_limit" | "billing_error"))
        || LIMITS.iter().any(|limit| text.contains(limit))
    {
        Halt::UsageLimit
    } else {
        Halt::Error
    }
}

fn is_bookkeeping(line: &[u8]) -> bool {
    let kind = line
        .strip_prefix(b"{\"type\":\"")
        .and_then(|rest| rest.split(|byte| *byte == b'"').next());
    kind.is_some_and(|kind| WANTED.iter().all(|wanted| wanted.as_bytes() != kind))
        && line.ends_with(b"}")
        && memchr::memmem::find(line, b"}{\"").is_none()
}
