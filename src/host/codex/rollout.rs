//! Turns the rows of a rollout into neutral events. It holds no file: the caller feeds it lines.
//!
//! What each side said comes from Codex's own events: "items" in the newer shape, `user_message` and
//! `agent_message` in the older. The messages that were sent to the model are not used for that, since
//! Codex files its own instructions there under the user's role.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::calls::{self, Calls, ReadOptions};
use super::history::Header;
use super::prompt::{UserEntry, list, string};
use super::rows::{
    RolloutRow, injected, number, path_of_url, quota, report_of, shell_line, trigger,
};
use crate::record::{
    CallResult, Event, Halt, Input, Kind, Lines, Position, Predecessor, QueueStep, Ran, TriggerKind,
};

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Reader {
    pub lines: Lines,
    pub calls: Calls,
    #[serde(skip)]
    pub tells_output: bool,
    session: String,
    /// Whether this is the newer shape.
    has_items: bool,
    /// A subagent's prompts are written by an agent.
    is_subagent: bool,
    turn: Turn,
    model: String,
    folder: Option<String>,
    /// Where each file of the history that still stands begins.
    files: Vec<FileStart>,
    /// In the older shape, the lines of the latest prompts. A rewind there is a count of them.
    prompts: Vec<usize>,
}

/// Who the next message under the user's role is from.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Turn {
    #[default]
    Idle,
    /// The agent is working, so a message steers it.
    Prompted,
    /// `codex queue` began the turn, and any program can run that.
    SentByProgram,
    /// The turn was copied from another agent's chat, where much besides prompts has the user's role.
    Imported,
}

/// Codex numbers the rows of a history, and a file that follows a rewind repeats the numbers taken back.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct FileStart {
    ordinal: usize,
    line: usize,
}

const REWINDABLE_PROMPTS: usize = 100;

impl Reader {
    pub fn read(&mut self, line: &[u8], emit: &mut dyn FnMut(Event, Position)) {
        let line = String::from_utf8_lossy(line);
        let line = line.trim_start_matches(['\u{FEFF}', '\0']).trim();
        if line.is_empty() {
            return;
        }
        self.lines.total += 1;
        for row in serde_json::Deserializer::from_str(line).into_iter::<RolloutRow>() {
            match row {
                Ok(row) => self.row(&row, emit),
                Err(error) if error.is_data() && line.starts_with('{') => {
                    return self.lines.other += 1;
                }
                Err(_) => return self.lines.broken += 1,
            }
        }
    }

    /// Counts a line that is too long to read, of which `start` is the beginning.
    pub fn skip(&mut self, start: &[u8], emit: &mut dyn FnMut(Event, Position)) {
        self.lines.total += 1;
        self.lines.too_long += 1;
        let start = String::from_utf8_lossy(&start[..start.len().min(500)]);
        if start.contains("\"UserMessage\"") || start.contains("\"user_message\"") {
            let text = "It is too long to read.".to_owned();
            let line = self.lines.total;
            emit(
                trigger(TriggerKind::Unreadable, text, true),
                Position { line, at: None },
            );
        }
    }

    fn row(&mut self, row: &RolloutRow, emit: &mut dyn FnMut(Event, Position)) {
        let position = Position {
            line: self.lines.total,
            at: row.timestamp.and_then(|time| time.parse().ok()),
        };
        let emit = &mut |event| emit(event, position);
        let payload = || serde_json::from_str::<Value>(row.payload.get()).unwrap_or_default();
        let messages = self.lines.messages;
        match row.kind {
            "session_meta" => self.header(&payload(), emit),
            "turn_context" => {
                let context = payload();
                self.model = string(&context["model"]).unwrap_or_default();
                self.folder = string(&context["cwd"]).or(self.folder.take());
            }
            "compacted" => emit(Event::Compacted { automatic_at: None }),
            "event_msg" => self.event(&payload(), emit),
            "response_item" => self.sent_to_model(&payload(), position.at, emit),
            _ => {}
        }
        self.lines.other += usize::from(self.lines.messages == messages);
    }

    fn header(&mut self, payload: &Value, emit: &mut dyn FnMut(Event)) {
        let header = Header::deserialize(payload).unwrap_or_default();
        // A subagent's file goes on with a copy of its parent's header.
        if self.is_subagent {
            return;
        }
        self.is_subagent = header.is_subagent();
        self.has_items = header.history_mode.as_deref() == Some("paginated");
        self.turn = Turn::Idle;
        self.folder.clone_from(&header.cwd);
        emit(Event::Place {
            folder: header.cwd,
            // A rollout names only the branch that its session began on.
            branch: None,
            host_version: header.cli_version,
        });
        if let Some(session) = header.forked_from_id {
            emit(Event::Follows(Predecessor::Fork { session }));
        }
        let ordinal = header
            .history_base
            .as_ref()
            .map_or(0, |base| base.end_ordinal_exclusive);
        if self.has_items && self.session == header.id {
            self.rewind_to(ordinal, emit);
        } else if let Some(base) = header.history_base
            && self.files.is_empty()
        {
            let id = base.thread_id;
            let text =
                format!("The start of this session is missing: no rollout's name ends in {id}.");
            emit(trigger(TriggerKind::Unreadable, text, false));
        }
        let line = self.lines.total;
        self.files.push(FileStart { ordinal, line });
        self.session = header.id;
    }

    fn rewind_to(&mut self, ordinal: usize, emit: &mut dyn FnMut(Event)) {
        while self.files.len() > 1 && self.files.pop_if(|file| file.ordinal > ordinal).is_some() {}
        if let Some(file) = self.files.last() {
            let line = file
                .line
                .saturating_add(ordinal.saturating_sub(file.ordinal));
            emit(Event::Rewound { line });
        }
    }

    fn event(&mut self, event: &Value, emit: &mut dyn FnMut(Event)) {
        match event["type"].as_str().unwrap_or("") {
            "item_completed" => self.item(event, emit),
            "user_message" => self.user(UserEntry::of_event(event), emit),
            "agent_message" => self.agent(string(&event["message"]).unwrap_or_default(), emit),
            "task_started" => self.turn = Turn::of(event),
            "task_complete" => {
                self.turn = Turn::Idle;
                if let Some(text) = string(&event["error"]["message"]) {
                    let halt = match event["error"]["codex_error_info"].as_str() {
                        Some("usage_limit_exceeded") => Halt::UsageLimit,
                        _ => Halt::Error,
                    };
                    emit(Event::Failed { text, halt });
                }
            }
            "turn_aborted" => {
                self.turn = Turn::Idle;
                emit(Event::Interrupted);
            }
            "thread_rolled_back" => {
                let count = event["num_turns"].as_u64().unwrap_or(0) as usize;
                let kept = self.prompts.len().saturating_sub(count);
                if let Some(line) = self.prompts.drain(kept..).next() {
                    emit(Event::Rewound { line });
                }
            }
            "token_count" => self.usage(event, emit),
            _ => {}
        }
    }

    fn item(&mut self, event: &Value, emit: &mut dyn FnMut(Event)) {
        let item = &event["item"];
        let id = string(&item["id"]).unwrap_or_default();
        match item["type"].as_str().unwrap_or("") {
            "UserMessage" => {
                self.has_items = true;
                self.user(UserEntry::of_item(item), emit);
            }
            "AgentMessage" => self.agent(calls::text_of(&item["content"]), emit),
            "Plan" => self.agent(calls::text_of(&item["text"]), emit),
            "CommandExecution" => self.command(id, event, emit),
            "FileChange" if item["status"] == "completed" => {
                for (path, change) in item["changes"].as_object().into_iter().flatten() {
                    for path in [Some(path.clone()), string(&change["move_path"])]
                        .into_iter()
                        .flatten()
                    {
                        let (id, outcome) = (id.clone(), CallResult::Edited(path));
                        emit(Event::Returned { id, outcome });
                    }
                }
            }
            _ => {}
        }
    }

    /// A command's item is written when it exits, which can be turns after it began.
    fn command(&mut self, id: String, event: &Value, emit: &mut dyn FnMut(Event)) {
        let item = &event["item"];
        let Some(command) = calls::command_line(&item["command"]) else {
            return;
        };
        let output = string(&item["aggregated_output"]).unwrap_or_default();
        if self.tells_output {
            let (call, text) = (calls::shell_summary(&command), output.clone());
            emit(Event::Output { call, text });
        }
        if let Some(process) = string(&item["process_id"]) {
            emit(Event::TaskEnded(process));
        }
        if item["source"] == "user_shell" {
            return emit(shell_line(command));
        }
        if item["status"] == "declined" {
            return;
        }
        let started = event["started_at_ms"].as_i64();
        let outcome = CallResult::Ran(Ran {
            started: started.and_then(|time| Timestamp::from_millisecond(time).ok()),
            folder: item["cwd"].as_str().map(path_of_url),
            ..calls::ran(command, item["exit_code"].as_i64(), output)
        });
        emit(Event::Returned { id, outcome });
    }

    fn user(&mut self, message: UserEntry, emit: &mut dyn FnMut(Event)) {
        self.lines.messages += 1;
        let turn = self.turn;
        if turn != Turn::Imported {
            self.turn = Turn::Prompted;
        }
        let author = match turn {
            _ if self.is_subagent => Some(TriggerKind::Teammate),
            Turn::SentByProgram => Some(TriggerKind::Channel),
            Turn::Imported => Some(TriggerKind::Imported),
            Turn::Idle | Turn::Prompted => None,
        };
        if let Some(kind) = author {
            return emit(trigger(kind, message.text, true));
        }
        if message.is_only_blocks() {
            return emit(trigger(
                TriggerKind::Unrecognised,
                message.text,
                turn == Turn::Idle,
            ));
        }
        let input = message.into_input(|answer| self.calls.was_offered(answer));
        if turn == Turn::Prompted && input.kind == Kind::Typed {
            let kind = Kind::Queued;
            return emit(Event::Queue(QueueStep::Shown(Input { kind, ..input })));
        }
        if !self.has_items {
            if self.prompts.len() == REWINDABLE_PROMPTS {
                self.prompts.remove(0);
            }
            self.prompts.push(self.lines.total);
        }
        emit(Event::Said(input));
    }

    fn agent(&mut self, text: String, emit: &mut dyn FnMut(Event)) {
        self.lines.messages += 1;
        if !text.trim().is_empty() {
            emit(Event::Answer(text));
        }
    }

    fn usage(&self, event: &Value, emit: &mut dyn FnMut(Event)) {
        let info = &event["info"];
        if let Some(tokens) = number(&info["last_token_usage"]["total_tokens"]) {
            let model = self.model.clone();
            emit(Event::Usage { tokens, model });
        }
        let quotas = ["primary", "secondary"].map(|key| quota(&event["rate_limits"][key]));
        emit(Event::Limits {
            window: number(&info["model_context_window"]),
            quota: quotas
                .into_iter()
                .flatten()
                .max_by_key(|quota| quota.percent),
        });
    }

    fn sent_to_model(&mut self, item: &Value, at: Option<Timestamp>, emit: &mut dyn FnMut(Event)) {
        match item["type"].as_str().unwrap_or("") {
            "function_call" | "custom_tool_call" => emit(self.calls.call(item, at)),
            "function_call_output" if item["name"] == "goal_objective" => {
                emit(trigger(
                    TriggerKind::Goal,
                    calls::text_of(&item["output"]),
                    true,
                ));
            }
            "function_call_output" | "custom_tool_call_output" => {
                let reading = ReadOptions {
                    has_items: self.has_items,
                    tells_output: self.tells_output,
                    folder: self.folder.as_deref(),
                };
                self.calls.output(item, reading, emit);
            }
            "agent_message" => {
                let text = calls::text_of(&item["content"]);
                if let Some((_, report)) = text.split_once("\nPayload:\n") {
                    let agent = string(&item["author"]).unwrap_or_default();
                    report_of(agent, report, emit);
                }
            }
            "message" if item["role"] == "user" => {
                for part in list(&item["content"]) {
                    injected(part["text"].as_str().unwrap_or(""), emit);
                }
            }
            _ => {}
        }
    }
}

impl Turn {
    fn of(started: &Value) -> Self {
        let id = started["turn_id"].as_str().unwrap_or("");
        if id.starts_with("external-import-") {
            Turn::Imported
        } else if started["turn_attribution"]["turn_trigger"] == "queue" {
            Turn::SentByProgram
        } else {
            Turn::Idle
        }
    }
}
