//! Ends calls by their output, where no event has.

use serde_json::Value;

use super::output::{Printed, Status};
use super::tools::{AwaitedCall, PATCH, SCRIPT};
use super::{Calls, MOST_OPEN, ReadOptions, ended, patch, push, ran, returned, take};
use crate::host::codex::rows::{Payload, parts, string, text_of};
use crate::host::codex::{prompt, subagents};
use crate::record::{Action, CallResult, Event, Outcome, Ran, Task, Tool, private};

/// How many calls later an event may come than the output of its call.
const LATEST_EVENT: usize = 8;

impl Calls {
    pub fn output(&mut self, payload: &Payload, reading: ReadOptions, emit: &mut dyn FnMut(Event)) {
        let id = payload.call_id();
        let is_ended = |call: &mut AwaitedCall| call.returns_with() == id;
        let calls: Vec<AwaitedCall> = self.open.extract_if(.., is_ended).collect();
        let has_event = |call: &AwaitedCall| call.is_shell() && (call.is_told || reading.has_items);
        if reading.tells_output && (calls.is_empty() || !calls.iter().all(has_event)) {
            let summaries: Vec<String> = calls.iter().map(AwaitedCall::summary).collect();
            let (call, text) = (summaries.join("; "), text_of(&payload.output));
            emit(Event::Output { call, text });
        }
        if calls.iter().any(|call| call.script.is_some()) {
            let printed = Printed::of(parts(&payload.output));
            if let Some(cell) = printed.cell {
                self.open.extend(calls);
                return self.await_with(&id, &format!("cell {cell}"));
            }
            return self.script_returned(calls, &printed, reading, emit);
        }
        for call in calls {
            emit(returned(&call.id, CallResult::Other));
            if call.is_told {
                continue;
            }
            let joined;
            let text = match payload.output.as_str() {
                Some(text) => text,
                None => {
                    joined = text_of(&payload.output);
                    &joined
                }
            };
            if let Some(answers) = call.answers(text) {
                emit(Event::Said(prompt::answered(answers)));
            }
            let status = runs_program(&call).then(|| Status::of(text)).flatten();
            match status {
                Some(status) => self.program_returned(call, status, reading, emit),
                // Codex says in prose why it did not start a program.
                None if runs_program(&call) => emit(ended(&call.id, Outcome::Failed, text)),
                None => other_returned(call, text, emit),
            }
        }
    }

    /// A script prints what it likes. Its texts are taken for its commands' only if there is one for each, in order.
    /// A command that it may have gone round counts as run only if it has one.
    fn script_returned(
        &mut self,
        calls: Vec<AwaitedCall>,
        printed: &Printed,
        reading: ReadOptions,
        emit: &mut dyn FnMut(Event),
    ) {
        let has_status = |call: &AwaitedCall| runs_program(call) && call.tool != PATCH;
        let mut statuses = Vec::new();
        if calls
            .iter()
            .any(|call| has_status(call) && !call.is_told && !call.is_unwrapped)
        {
            statuses = printed.statuses();
        }
        let is_read_whole = calls
            .iter()
            .all(|call| call.tool != SCRIPT && !call.is_shuffled);
        if !is_read_whole || statuses.len() != calls.iter().filter(|it| has_status(it)).count() {
            statuses.clear();
        }
        let has_a_text_each =
            is_read_whole && calls.len() == printed.texts.len() && !calls[0].is_uneven;
        if statuses.is_empty() && calls.len() > 1 && !has_a_text_each && printed.is_complete {
            unattributed(&calls, printed, reading, emit);
        }
        let (mut statuses, count) = (statuses.into_iter(), calls.len());
        for (at, call) in calls.into_iter().enumerate() {
            emit(returned(&call.id, CallResult::Other));
            let status = has_status(&call).then(|| statuses.next()).flatten();
            if call.is_told {
                continue;
            }
            let text = match count {
                _ if call.tool == SCRIPT => printed.plain(reading.has_items),
                1 => printed.texts.join("\n"),
                _ if has_a_text_each => printed.texts[at].to_owned(),
                _ => String::new(),
            };
            match status {
                Some(status) => self.program_returned(call, status, reading, emit),
                None if !printed.is_complete => {
                    // Of several calls, any may be the one at which it stopped.
                    let outcome = if count == 1 {
                        Outcome::Failed
                    } else {
                        Outcome::NoResult
                    };
                    emit(ended(
                        &call.id,
                        outcome,
                        printed.texts.last().unwrap_or(&""),
                    ));
                }
                None if call.is_conditional => emit(ended(&call.id, Outcome::NoResult, &text)),
                None if call.command.is_some() && !reading.has_items => {
                    let status = Status {
                        output: text,
                        ..Status::default()
                    };
                    self.program_returned(call, status, reading, emit);
                }
                // Its event is yet to come, or the script went round it.
                None if call.is_shell() || call.tool == PATCH => {
                    emit(ended(&call.id, Outcome::NoResult, &text));
                }
                None => other_returned(call, &text, emit),
            }
        }
    }

    fn program_returned(
        &mut self,
        mut call: AwaitedCall,
        status: Status,
        reading: ReadOptions,
        emit: &mut dyn FnMut(Event),
    ) {
        let id = call.id.clone();
        if let Some(process) = status.process.filter(|_| status.exit_code.is_none()) {
            emit(ended(&id, Outcome::Started, &status.output));
            if call.is_shell() {
                let (task, what) = (process.clone(), call.command.clone().unwrap_or_default());
                emit(returned(&id, CallResult::Launched(Task { id: task, what })));
                if !reading.has_items {
                    call.process = Some(process);
                    push(&mut self.running, call, MOST_OPEN);
                }
            }
            return;
        }
        if let Some(process) = call.process.take() {
            emit(ended(&id, Outcome::Done, ""));
            let is_it = |running: &AwaitedCall| running.process.as_ref() == Some(&process);
            call = take(&mut self.running, is_it).unwrap_or_default();
            emit(Event::TaskEnded(process));
        }
        if reading.has_items {
            return;
        }
        push(&mut self.read_from_output, call.id, LATEST_EVENT);
        if let Some(command) = call.command {
            let ran = Ran {
                started: call.started,
                folder: call.path,
                ..ran(command, status.exit_code, status.output)
            };
            emit(returned(&id, CallResult::Ran(ran)));
        } else if status.exit_code == Some(0) {
            for path in patch::edited(&status.output, reading.folder) {
                emit(returned(&id, CallResult::Edited(path)));
            }
            emit(ended(&id, Outcome::Done, ""));
        } else {
            emit(ended(&id, Outcome::Failed, &status.output));
        }
    }
}

/// What a script printed is a step of its own if nothing tells whose it is, and no other row or step has it.
fn unattributed(
    calls: &[AwaitedCall],
    printed: &Printed,
    reading: ReadOptions,
    emit: &mut dyn FnMut(Event),
) {
    let is_private = |call: &AwaitedCall| call.command.as_deref().is_some_and(private::may_print);
    let is_kept_out = |call: &AwaitedCall| call.tool == SCRIPT || call.is_told || is_private(call);
    if reading.has_items
        || reading.skims
        || printed.texts.is_empty()
        || calls.iter().any(is_kept_out)
    {
        return;
    }
    let subject = format!(
        "what the script with the last {} calls printed",
        calls.len()
    );
    emit(Event::Began(Action::new(
        "",
        Tool::Other(SCRIPT.to_owned()),
        &subject,
    )));
    emit(ended("", Outcome::Done, &printed.plain(false)));
}

fn runs_program(call: &AwaitedCall) -> bool {
    call.is_shell() || [PATCH, "write_stdin"].contains(&call.tool.as_str())
}

fn other_returned(call: AwaitedCall, text: &str, emit: &mut dyn FnMut(Event)) {
    let reply = || serde_json::from_str::<Value>(text).unwrap_or_default();
    let (mut outcome, mut output) = (Outcome::Done, text);
    match (call.tool.as_str(), &call.process) {
        ("spawn_agent", _) => {
            let reply = reply();
            let agent = string(&reply["task_name"]).or_else(|| string(&reply["agent_id"]));
            outcome = Outcome::Failed;
            if let Some(agent) = agent {
                (outcome, output) = (Outcome::Started, "");
                subagents::began(&agent, emit);
            }
        }
        ("followup_task" | "send_input", Some(agent)) => subagents::began(agent, emit),
        ("close_agent" | "interrupt_agent", Some(agent)) => subagents::ended(agent, "", emit),
        ("wait_agent" | "wait", _) => {
            for (agent, status) in reply()["status"].as_object().into_iter().flatten() {
                subagents::ended(agent, &subagents::report(status), emit);
                output = "";
            }
        }
        ("update_plan" | "request_user_input" | "view_image", _) => output = "",
        _ => {}
    }
    emit(ended(&call.id, outcome, output));
    if let Some(todos) = call.todos {
        emit(returned(&call.id, CallResult::Todos(todos)));
    }
}
