//! Turns the rows of a rollout into neutral events. It holds no file: the caller feeds it lines.

mod dialogue;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::calls::{Calls, ReadOptions};
use super::history::{HANDED_PLAN, Header};
use super::prompt::UserEntry;
use super::rows::{Payload, Period, RolloutRow, parts, string, text_of};
use super::subagents;
use crate::record::{Event, Lines, Position, Predecessor, Quota, TriggerKind};
use crate::secrets::Secrets;
use dialogue::Turn;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Reader {
    pub lines: Lines,
    pub calls: Calls,
    #[serde(skip)]
    pub tells_output: bool,
    #[serde(skip)]
    pub skims: bool,
    session: String,
    /// The other sessions whose rows are in this history.
    threads: Vec<String>,
    /// Whether this is the newer shape.
    has_items: bool,
    /// A subagent's prompts are written by an agent.
    is_subagent: bool,
    turn: Turn,
    model: String,
    folder: Option<String>,
    /// Where each file of the history that still stands begins.
    files: Vec<FileStart>,
    /// In the older shape, the lines of the latest prompts.
    prompts: Vec<usize>,
    /// The line and hash of each prompt that a compaction may keep.
    keepable: Vec<(usize, String)>,
    is_planning: bool,
    /// The plan that the agent proposed, until the user replies.
    plan: Option<String>,
    /// That plan was made in another session, and approved there.
    is_plan_handed: bool,
    pub goal: String,
    /// The hashes of the skills' files that this turn has loaded.
    skills: Vec<String>,
    /// The last report of each of the user's quotas. A row has only one.
    quotas: BTreeMap<String, Quota>,
}

/// Codex numbers the rows of a history, and a file that follows a rewind repeats the numbers taken back.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct FileStart {
    ordinal: usize,
    line: usize,
}

impl Reader {
    pub fn read(&mut self, line: &[u8], emit: &mut dyn FnMut(Event, Position)) {
        let line = encoding_rs::UTF_8.decode_without_bom_handling(line).0;
        let line = line.trim_start_matches(['\u{FEFF}', '\0']).trim();
        if line.is_empty() {
            return;
        }
        self.lines.total += 1;
        for row in serde_json::Deserializer::from_str(line).into_iter::<RolloutRow>() {
            match row {
                Ok(row) => self.row(&row, line, emit),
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

    pub fn redact(&mut self, secrets: &Secrets) {
        self.calls.redact(secrets);
        for text in self.plan.iter_mut().chain([&mut self.goal]) {
            *text = secrets.redact(text);
        }
    }

    /// That a plan was proposed stays, since approving it is no turn.
    pub fn forget_text(&mut self) {
        self.calls.forget_text();
        self.keepable.clear();
        for text in self.plan.iter_mut().chain([&mut self.goal]) {
            text.clear();
        }
    }

    fn row(&mut self, row: &RolloutRow, line: &str, emit: &mut dyn FnMut(Event, Position)) {
        let position = Position {
            line: self.lines.total,
            at: row.timestamp.and_then(|time| time.parse().ok()),
        };
        let emit = &mut |event| emit(event, position);
        let (payload, messages) = (&row.payload, self.lines.messages);
        match row.kind {
            "session_meta" => {
                let header = Header::of_row(line).unwrap_or_default();
                if !self.is_repeat(&header, row.ordinal.count()) {
                    self.header(header, emit);
                }
            }
            "turn_context" => {
                self.model = payload.model.text().into_owned();
                self.folder = string(&payload.cwd.value()).or(self.folder.take());
            }
            "compacted" => self.compacted(payload, emit),
            "event_msg" => self.event(payload, position.at, emit),
            "response_item" => self.sent_to_model(payload, position.at, emit),
            _ => {}
        }
        self.lines.other += usize::from(self.lines.messages == messages);
    }

    /// Codex writes a header again within a file, and a subagent's file goes on with a copy of its parent's.
    /// The one that begins a file is numbered as the first row after those that the file builds on.
    fn is_repeat(&self, header: &Header, ordinal: Option<u64>) -> bool {
        let base = header.history_base.as_ref();
        let first = base.map(|base| base.end_ordinal_exclusive as u64);
        let begins_file = ordinal.or(first) == Some(first.unwrap_or(0));
        self.is_subagent || (self.threads.contains(&header.id) && !begins_file)
    }

    fn header(&mut self, header: Header, emit: &mut dyn FnMut(Event)) {
        self.is_subagent = header.is_subagent();
        let is_script = header.is_script();
        self.has_items = header.history_mode.as_deref() == Some("paginated");
        (self.turn, self.plan) = (Turn::Idle, None);
        for id in header.forked_from_id.iter().chain([&header.id]) {
            if !self.threads.contains(id) {
                self.threads.push(id.clone());
            }
        }
        self.folder.clone_from(&header.cwd);
        emit(Event::Place {
            folder: header.cwd,
            // A rollout names only the branch that its session began on.
            branch: None,
            host_version: header.cli_version,
        });
        if is_script {
            emit(Event::Scripted);
        }
        if let Some(session) = header.forked_from_id
            && self.session != header.id
        {
            emit(Event::Follows(Predecessor::Fork { session }));
            // The rows before this header are the parent's own file.
            if !self.files.is_empty() {
                let line = self.lines.total - 1;
                emit(Event::Copied { line, stamp: None });
            }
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

    /// The two shapes have their own names for the same things.
    fn event(&mut self, event: &Payload, at: Option<Timestamp>, emit: &mut dyn FnMut(Event)) {
        let item = match &event.item {
            Some(item) if event.kind.text() == "item_completed" => item,
            _ => event,
        };
        let (calls, reading) = self.calls_and_options();
        match &*item.kind.text() {
            "token_count" => self.usage(event, at, emit),
            "task_started" | "turn_started" => self.turn_started(event, emit),
            "task_complete" | "turn_complete" => self.turn_ended(event, emit),
            "turn_aborted" => {
                self.turn = Turn::Idle;
                emit(Event::Interrupted);
            }
            "thread_rolled_back" => {
                self.roll_back(event.num_turns.count().unwrap_or(0) as usize, emit);
            }
            "thread_goal_updated" => {
                self.goal = string(&event.goal.value()["objective"]).unwrap_or_default();
            }
            "UserMessage" | "user_message" => {
                self.has_items |= event.item.is_some();
                self.user(UserEntry::of(item), &event.thread_id.text(), emit);
            }
            "AgentMessage" | "agent_message" => self.agent(item, emit),
            "Plan" => self.propose(item.text.text().trim(), emit),
            "EnteredReviewMode" | "entered_review_mode" => self.review(item, emit),
            "ExitedReviewMode" | "exited_review_mode" => self.turn = Turn::Idle,
            "CommandExecution" | "exec_command_end" => {
                let started = event.started_at_ms.number();
                let started = started.and_then(|time| Timestamp::from_millisecond(time).ok());
                calls.command_ended(item, started, reading, emit);
            }
            "FileChange" | "patch_apply_end" => calls.patch_ended(item, reading, emit),
            "McpToolCall" | "mcp_tool_call_end" => calls.mcp_call_ended(item, emit),
            "SubAgentActivity" | "sub_agent_activity" => subagents::activity(item, emit),
            _ => {}
        }
    }

    fn sent_to_model(
        &mut self,
        item: &Payload,
        at: Option<Timestamp>,
        emit: &mut dyn FnMut(Event),
    ) {
        let kind = item.kind.text();
        let is_work = matches!(&*kind, "agent_message" | "reasoning") || kind.ends_with("_call");
        // Only a message that comes before any work can be the other agent's.
        if self.turn == Turn::Delegated && (is_work || item.role.text() == "assistant") {
            self.turn = Turn::Prompted;
        }
        let (calls, reading) = self.calls_and_options();
        match &*kind {
            "agent_message" => subagents::message(item, emit),
            "message" if item.role.text() == "user" => {
                for text in parts(&item.content.value()) {
                    self.injected(text, emit);
                }
            }
            "function_call_output" if item.name.text() == "goal_objective" => {
                self.pursue_goal(Some(&text_of(&item.output)), emit);
            }
            "function_call_output" if item.name.text() == HANDED_PLAN => {
                self.plan = Some(text_of(&item.output).trim().to_owned());
                self.is_plan_handed = true;
            }
            kind if kind.ends_with("_output") => calls.output(item, reading, emit),
            kind if kind.ends_with("_call") => {
                let is_read = calls.call(item, at, reading, emit);
                self.lines.unread_calls += usize::from(!is_read);
            }
            _ => {}
        }
    }

    fn calls_and_options(&mut self) -> (&mut Calls, ReadOptions<'_>) {
        let options = ReadOptions {
            has_items: self.has_items,
            tells_output: self.tells_output,
            skims: self.skims,
            folder: self.folder.as_deref(),
        };
        (&mut self.calls, options)
    }

    fn usage(&mut self, event: &Payload, at: Option<Timestamp>, emit: &mut dyn FnMut(Event)) {
        let info = event.info.as_ref();
        if let Some(usage) = info.and_then(|info| info.last_token_usage.as_ref())
            && let Some(tokens) = usage.total_tokens.count()
        {
            let model = self.model.clone();
            emit(Event::Usage { tokens, model });
        }
        let percent = |quota: &Quota| quota.percent;
        if let Some(limits) = &event.rate_limits {
            let periods = [&limits.primary, &limits.secondary].into_iter().flatten();
            if let Some(quota) = periods.filter_map(quota).max_by_key(percent) {
                self.quotas
                    .insert(limits.limit_id.text().into_owned(), quota);
            }
        }
        let quotas = self.quotas.values().copied();
        emit(Event::Limits {
            window: info.and_then(|info| info.model_context_window.count()),
            // One that has been reset since its report counts last.
            quota: quotas.max_by_key(|it| (it.resets.is_none() || it.resets > at, it.percent)),
        });
    }
}

fn quota(period: &Period) -> Option<Quota> {
    let resets = period.resets_at.number();
    Some(Quota {
        percent: period.used_percent.count()?,
        resets: resets.and_then(|time| Timestamp::from_second(time).ok()),
    })
}

fn trigger(kind: TriggerKind, text: String, opens_turn: bool) -> Event {
    Event::Trigger {
        kind,
        text,
        opens_turn,
    }
}
