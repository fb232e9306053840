//! What the model asked its tools to do, and what their output means.
//!
//! The newer shape of rollout has an item for each command and edit. In the older one, only the output of
//! the call tells of them.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prompt::{self, list, string};
use super::script;
use crate::record::{Answer, Call, CallResult, Event, Ran, Task, Todo};
use crate::secrets::Secrets;
use crate::shell;

/// More calls than this never wait at once, so the oldest will not return.
const MOST_OPEN: usize = 100;
/// Programs whose status 1 is an answer, and no failure.
const PROBES: [&str; 6] = ["grep", "rg", "test", "[", "diff", "cmp"];

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    open: Vec<AwaitedCall>,
    /// In the older shape, commands that outlasted their call, each under its process's number.
    running: Vec<AwaitedCall>,
    /// The options of the model's latest questions.
    options: Vec<String>,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
struct AwaitedCall {
    id: String,
    tool: String,
    /// Several if a script runs several.
    commands: Vec<String>,
    folder: Option<String>,
    started: Option<Timestamp>,
    /// The process that the call writes to, or waits for.
    process: Option<String>,
    todos: Option<Vec<Todo>>,
    questions: Vec<Value>,
}

/// How a rollout is read.
#[derive(Clone, Copy)]
pub struct ReadOptions<'a> {
    pub has_items: bool,
    pub tells_output: bool,
    /// Where commands run unless they say otherwise.
    pub folder: Option<&'a str>,
}

impl Calls {
    pub fn call(&mut self, payload: &Value, at: Option<Timestamp>) -> Event {
        let call = AwaitedCall {
            started: at,
            ..AwaitedCall::of(payload)
        };
        if !call.questions.is_empty() {
            self.options = call.questions.iter().flat_map(options).collect();
        }
        let is_ours = |command: &String| {
            shell::own_verb(command).is_some() || command.contains("skills/handoff")
        };
        let event = Event::Called(Call {
            id: call.id.clone(),
            summary: call.summary(),
            ours: !call.commands.is_empty() && call.commands.iter().all(is_ours),
        });
        push(&mut self.open, call);
        event
    }

    pub fn output(&mut self, payload: &Value, reading: ReadOptions, emit: &mut dyn FnMut(Event)) {
        let id = string(&payload["call_id"]).unwrap_or_default();
        let call = take(&mut self.open, &id).unwrap_or_default();
        let text = text_of(&payload["output"]);
        let is_in_item = reading.has_items && !call.commands.is_empty();
        if reading.tells_output && !is_in_item {
            let (call, text) = (call.summary(), text.clone());
            emit(Event::Output { call, text });
        }
        if let Some(answers) = call.answers(&text) {
            emit(Event::Said(prompt::answered(answers)));
        }
        let mut outcomes = vec![CallResult::Other];
        outcomes.extend(call.todos.clone().map(CallResult::Todos));
        if reading.has_items {
            outcomes.extend(call.still_running(&text).map(CallResult::Launched));
        } else {
            outcomes.extend(edits(&call, &text, reading.folder));
            outcomes.extend(self.runs(call, &text, reading.folder));
        }
        for outcome in outcomes {
            let id = id.clone();
            emit(Event::Returned { id, outcome });
        }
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
            texts.extend(&mut call.commands);
            texts.extend(
                call.todos
                    .iter_mut()
                    .flatten()
                    .map(|todo| &mut todo.content),
            );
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
            let verbs = call
                .commands
                .iter()
                .filter_map(|line| shell::own_verb(line));
            let commands = verbs.map(|verb| format!("handoff {}", crate::text::slug(&verb)));
            *call = AwaitedCall {
                commands: commands.collect(),
                id: std::mem::take(&mut call.id),
                process: call.process.take(),
                ..AwaitedCall::default()
            };
        }
    }

    /// In the older shape, what became of the command that a call started or waited for.
    fn runs(&mut self, call: AwaitedCall, text: &str, folder: Option<&str>) -> Vec<CallResult> {
        let (status, output) = split_status(text);
        let mut outcomes = Vec::new();
        let Some(code) = exit_code(&status) else {
            if let Some(task) = call.still_running(&status) {
                let id = task.id.clone();
                push(&mut self.running, AwaitedCall { id, ..call });
                outcomes.push(CallResult::Launched(task));
            }
            return outcomes;
        };
        let mut call = call;
        if let Some(process) = call.process.take() {
            call = take(&mut self.running, &process).unwrap_or_default();
            outcomes.push(CallResult::Stopped(process));
        }
        if call.tool != "exec"
            && let Some(command) = call.commands.pop()
        {
            outcomes.push(CallResult::Ran(Ran {
                started: call.started,
                folder: call
                    .folder
                    .map(|inner| within(folder, &inner))
                    .or(folder.map(str::to_owned)),
                ..ran(command, Some(code), output)
            }));
        }
        outcomes
    }
}

impl AwaitedCall {
    fn of(payload: &Value) -> Self {
        let tool = string(&payload["name"]).unwrap_or_default();
        let arguments: Value =
            serde_json::from_str(payload["arguments"].as_str().unwrap_or("")).unwrap_or_default();
        let mut call = Self {
            id: string(&payload["call_id"]).unwrap_or_default(),
            ..Self::default()
        };
        match tool.as_str() {
            "exec" => {
                let code = payload["input"].as_str().unwrap_or("");
                for run in script::arguments(code, "exec_command") {
                    call.commands.extend(string(&run["cmd"]));
                }
                let plans = script::arguments(code, "update_plan");
                call.todos = plans.last().map(todos);
            }
            "exec_command" | "shell" | "shell_command" => {
                call.commands.extend(string(&arguments["cmd"]));
                call.commands.extend(command_line(&arguments["command"]));
                call.folder = string(&arguments["workdir"]);
            }
            "write_stdin" => call.process = Some(arguments["session_id"].to_string()),
            "update_plan" => call.todos = Some(todos(&arguments)),
            "request_user_input" | "request_user_input_async" => {
                call.questions = list(&arguments["questions"]).to_vec();
            }
            _ => {}
        }
        Self { tool, ..call }
    }

    fn summary(&self) -> String {
        match &self.commands[..] {
            [] => self.tool.clone(),
            commands => shell_summary(&commands.join("; ")),
        }
    }

    /// The call's one command, if its output says that it goes on in the background.
    fn still_running(&self, output: &str) -> Option<Task> {
        let [command] = &self.commands[..] else {
            return None;
        };
        let (status, _) = split_status(output);
        // A script prints the result as JSON, in which the command's own quotes are escaped.
        let process = match self.tool.as_str() {
            "exec" => number_after(output, ",\"session_id\":"),
            _ => number_after(&status, "Process running with session ID "),
        };
        Some(Task {
            id: process?.to_string(),
            what: command.clone(),
        })
    }

    /// The user's answers, for a question that made the model wait for them.
    fn answers(&self, output: &str) -> Option<Vec<Answer>> {
        if self.tool != "request_user_input" {
            return None;
        }
        let replies: Value = serde_json::from_str(output).ok()?;
        let mut answers = Vec::new();
        for question in &self.questions {
            let reply = &replies["answers"][question["id"].as_str()?];
            for answer in list(&reply["answers"]).iter().filter_map(string) {
                answers.push(Answer {
                    question: string(&question["question"]).unwrap_or_default(),
                    picked: options(question).contains(&answer),
                    answer,
                });
            }
        }
        (!answers.is_empty()).then_some(answers)
    }
}

/// A command that ended with this status. Codex writes -1 for one that it killed.
pub fn ran(command: String, code: Option<i64>, output: String) -> Ran {
    let is_probe = || {
        let steps = shell::commands(&command);
        steps
            .last()
            .is_some_and(|step| PROBES.contains(&step.program()))
    };
    Ran {
        failed: code != Some(0) && !(code == Some(1) && is_probe()),
        exit_code: code.filter(|code| *code >= 0),
        command,
        output,
        ..Ran::default()
    }
}

/// A command as a string, or as arguments. Those are mostly a shell, its flags and the script.
pub fn command_line(command: &Value) -> Option<String> {
    let Some(words) = command.as_array() else {
        return string(command);
    };
    let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
    match words[..] {
        [] => None,
        [.., "-lc" | "-c" | "-Command" | "/c", script] => Some(script.to_owned()),
        _ => Some(words.join(" ")),
    }
}

pub fn shell_summary(command: &str) -> String {
    format!("shell: {command}")
}

/// The text of a value that is a string or a list of parts.
pub fn text_of(value: &Value) -> String {
    let parts = list(value).iter().filter_map(|part| part["text"].as_str());
    string(value).unwrap_or_else(|| parts.collect::<Vec<_>>().join("\n"))
}

/// Splits a tool's output into Codex's own lines and what the program printed.
fn split_status(text: &str) -> (String, String) {
    if text.starts_with('{')
        && let Ok(json) = serde_json::from_str::<Value>(text)
    {
        let status = format!("Exit code: {}", json["metadata"]["exit_code"]);
        return (status, string(&json["output"]).unwrap_or_default());
    }
    let (status, output) = text.split_once("\nOutput:").unwrap_or((text, ""));
    (
        status.to_owned(),
        output.strip_prefix('\n').unwrap_or(output).to_owned(),
    )
}

fn exit_code(status: &str) -> Option<i64> {
    number_after(status, "Process exited with code ").or(number_after(status, "Exit code: "))
}

fn number_after(text: &str, mark: &str) -> Option<i64> {
    let (_, rest) = text.split_once(mark)?;
    let mut words = rest.split(|c: char| !c.is_ascii_digit() && c != '-');
    words.next()?.parse().ok()
}

/// In the older shape, the files that a patch changed.
fn edits(call: &AwaitedCall, text: &str, folder: Option<&str>) -> Vec<CallResult> {
    if call.tool != "apply_patch" {
        return Vec::new();
    }
    let (_, output) = split_status(text);
    let listed = output.strip_prefix("Success. Updated the following files:\n");
    let lines = listed.unwrap_or("").lines();
    let paths = lines.filter_map(|line| Some(line.split_once(' ')?.1));
    paths
        .map(|path| CallResult::Edited(within(folder, path)))
        .collect()
}

fn within(folder: Option<&str>, path: &str) -> String {
    let path = Path::new(folder.unwrap_or("")).join(path);
    path.to_string_lossy().into_owned()
}

fn todos(arguments: &Value) -> Vec<Todo> {
    let todo = |step: &Value| {
        Some(Todo {
            content: string(&step["step"])?,
            status: Deserialize::deserialize(&step["status"]).ok()?,
        })
    };
    list(&arguments["plan"]).iter().filter_map(todo).collect()
}

fn options(question: &Value) -> Vec<String> {
    let label = |option: &Value| string(option).or_else(|| string(&option["label"]));
    list(&question["options"])
        .iter()
        .filter_map(label)
        .collect()
}

fn push(calls: &mut Vec<AwaitedCall>, call: AwaitedCall) {
    if calls.len() == MOST_OPEN {
        calls.remove(0);
    }
    calls.push(call);
}

fn take(calls: &mut Vec<AwaitedCall>, id: &str) -> Option<AwaitedCall> {
    let at = calls.iter().rposition(|call| call.id == id)?;
    Some(calls.remove(at))
}
