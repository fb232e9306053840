//! Follows each use of a tool from the model's call to its end.
//!
//! An event of Codex's says best what became of a call, and the call's output says it where there is none.
//! The newer shape of rollout has an event for every command and patch.

mod events;
mod output;
mod patch;
mod returns;
mod script;
mod tools;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rows::Payload;
use crate::record::{Call, CallResult, Event, Outcome, Ran, private};
use crate::secrets::Secrets;
use crate::shell;
use script::{Printing, Spelled};
use tools::{AwaitedCall, SCRIPT};

/// More calls than this never wait at once, so the oldest will not return.
const MOST_OPEN: usize = 100;
/// The kinds of row that we know a call to have.
const KINDS: [&str; 6] = [
    "function_call",
    "custom_tool_call",
    "local_shell_call",
    "tool_search_call",
    "web_search_call",
    "image_generation_call",
];
/// Programs whose status 1 is an answer, and no failure.
const PROBES: [&str; 6] = ["grep", "rg", "test", "[", "diff", "cmp"];

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    open: Vec<AwaitedCall>,
    /// In the older shape, commands that outlasted their call.
    running: Vec<AwaitedCall>,
    /// In the older shape, the latest calls that had no event by the time of their output.
    read_from_output: Vec<String>,
    /// The options of the model's latest questions.
    options: Vec<String>,
}

/// How a rollout is read.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    pub has_items: bool,
    pub tells_output: bool,
    pub skims: bool,
    /// Where commands run unless they say otherwise.
    pub folder: Option<&'a str>,
}

impl Calls {
    /// Returns whether all the commands that it runs can be told.
    pub fn call(
        &mut self,
        payload: &Payload,
        at: Option<Timestamp>,
        reading: ReadOptions,
        emit: &mut dyn FnMut(Event),
    ) -> bool {
        let (id, kind, name) = (payload.call_id(), payload.kind.text(), payload.name.text());
        let decoded = match &payload.arguments {
            Value::String(json) => serde_json::from_str(json).unwrap_or_default(),
            Value::Null => payload.action.value(),
            other => other.clone(),
        };
        let arguments = if decoded.is_null() {
            &payload.input
        } else {
            &decoded
        };
        let namespace = payload.namespace.text();
        let name = match &*name {
            // The tools that the provider runs have a kind of row each.
            "" => kind.trim_end_matches("_call").to_owned(),
            name if namespace.starts_with("mcp__") || namespace == "web" => {
                format!("{}__{name}", namespace.trim_end_matches('_'))
            }
            name => name.to_owned(),
        };
        if name == "wait"
            && let Some(cell) = arguments["cell_id"].as_str()
        {
            self.await_with(&format!("cell {cell}"), &id);
            return true;
        }
        let patch = match reading.has_items {
            true => None,
            false => tools::patch_in_shell(&name, arguments, reading.folder),
        };
        let (name, arguments) = match &patch {
            Some(patch) => (tools::PATCH.to_owned(), patch),
            None => (name, arguments),
        };
        let calls = match arguments.as_str() {
            Some(code) if name == SCRIPT => in_script(&id, code, reading),
            _ => vec![(
                AwaitedCall::new(id, &name, arguments, reading.folder),
                Value::Null,
            )],
        };
        let is_unread = |call: &AwaitedCall| call.is_unread() || call.tool == SCRIPT;
        let is_read = reading.has_items || !calls.iter().any(|(call, _)| is_unread(call));
        for (mut call, own_arguments) in calls {
            call.started = at;
            if !call.questions.is_empty() {
                self.options = call.questions.iter().flat_map(tools::options).collect();
            }
            emit(Event::Called(Call {
                id: call.id.clone(),
                summary: call.summary(),
                ours: call.is_ours(),
            }));
            if !reading.skims {
                let arguments = if call.script.is_some() {
                    &own_arguments
                } else {
                    arguments
                };
                for step in call.steps(arguments, reading.folder) {
                    emit(Event::Began(step));
                }
            }
            if matches!(&*kind, "web_search_call" | "image_generation_call") {
                emit(ended(&call.id, Outcome::Done, ""));
                emit(returned(&call.id, CallResult::Other));
            } else {
                push(&mut self.open, call, MOST_OPEN);
            }
        }
        is_read && KINDS.contains(&&*kind)
    }

    /// An answer to a question that we did not see asked may be one of its options.
    pub fn was_offered(&self, answer: &str) -> bool {
        self.options.is_empty() || self.options.iter().any(|option| answer.contains(option))
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty() && self.running.is_empty()
    }

    pub fn redact(&mut self, secrets: &Secrets) {
        let mut texts: Vec<&mut String> = self.options.iter_mut().collect();
        for call in self.open.iter_mut().chain(&mut self.running) {
            call.command = call.command.as_deref().map(private::bare_command);
            texts.extend(call.command.iter_mut().chain(&mut call.path));
            let todos = call.todos.iter_mut().flatten();
            texts.extend(todos.map(|todo| &mut todo.content));
            for question in &mut call.questions {
                let redacted = secrets.redact(&question.to_string());
                *question = serde_json::from_str(&redacted).unwrap_or_default();
            }
        }
        for text in texts {
            *text = secrets.redact(text);
        }
    }

    /// Keeps what finds a receipt: which calls run which command of ours.
    pub fn forget_text(&mut self) {
        self.options.clear();
        for call in self.open.iter_mut().chain(&mut self.running) {
            let verb = call.command.as_deref().and_then(shell::sole_own_verb);
            call.command = verb.map(|verb| format!("handoff {}", crate::text::slug(&verb)));
            (call.path, call.todos, call.questions) = (None, None, Vec::new());
        }
    }

    /// A script that outlasts its call goes on as a cell, which a later call waits for.
    fn await_with(&mut self, old: &str, new: &str) {
        for script in self.open.iter_mut().flat_map(|call| &mut call.script) {
            if script == old {
                new.clone_into(script);
            }
        }
    }
}

/// Each call that a script spells out, with its argument. The script itself stands for any that it computes.
fn in_script(id: &str, code: &str, reading: ReadOptions) -> Vec<(AwaitedCall, Value)> {
    let spelled = script::calls(code);
    let printing = match !reading.skims && (spelled.len() > 1 || code.contains("output")) {
        true => script::printing(code),
        false => Printing::default(),
    };
    let is_several = spelled.len() > 1;
    let new = |at: usize, it: Spelled| {
        let call = AwaitedCall {
            script: Some(id.to_owned()),
            is_conditional: it.is_conditional,
            is_shuffled: is_several && printing.is_shuffled,
            is_uneven: is_several && printing.is_uneven,
            is_unwrapped: printing.is_unwrapped,
            ..AwaitedCall::new(format!("{id}.{at}"), it.tool, &it.argument, reading.folder)
        };
        (call, it.argument)
    };
    let mut calls: Vec<_> = (0..).zip(spelled).map(|(at, it)| new(at, it)).collect();
    let count = calls.len();
    calls.retain(|(call, _)| !call.is_unread());
    if calls.is_empty() || calls.len() < count {
        calls.push(new(
            count,
            Spelled {
                tool: SCRIPT,
                argument: code.into(),
                is_conditional: false,
            },
        ));
    }
    calls
}

pub fn ended(id: &str, outcome: Outcome, output: &str) -> Event {
    Event::Ended {
        id: id.to_owned(),
        outcome,
        output: output.to_owned(),
    }
}

fn returned(id: &str, outcome: CallResult) -> Event {
    let id = id.to_owned();
    Event::Returned { id, outcome }
}

/// A command that ended with this status, if that is known. Codex writes -1 for one that it killed.
fn ran(command: String, code: Option<i64>, output: String) -> Ran {
    let is_probe = || {
        let steps = shell::commands(&command);
        let last = steps.last();
        last.is_some_and(|step| PROBES.contains(&step.program()))
    };
    Ran {
        failed: code.is_some_and(|code| code != 0 && !(code == 1 && is_probe())),
        exit_code: code.filter(|code| *code >= 0),
        command,
        output,
        ..Ran::default()
    }
}

fn push<T>(list: &mut Vec<T>, entry: T, most: usize) {
    if list.len() >= most {
        list.remove(0);
    }
    list.push(entry);
}

fn take(calls: &mut Vec<AwaitedCall>, is_it: impl Fn(&AwaitedCall) -> bool) -> Option<AwaitedCall> {
    let at = calls.iter().rposition(is_it)?;
    Some(calls.remove(at))
}
