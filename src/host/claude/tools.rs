//! What the host's tools were asked to do, and what their results mean.

use serde::Deserialize;
use serde_json::Value;

use super::prompt::{self, INTERRUPT};
use super::rows::{Block, Raw, TranscriptRow, decode, text_of};
use crate::host::setup::Version;
use crate::record::{Answer, CallResult, Event, Input, Kind, Task, Todo, TodoStatus};
use crate::shell::own_verb;

/// Results of shell commands that never started, for hosts too old to print an exit code.
const NOT_RUN: [&str; 6] = [
    "The user doesn't want to",
    "<tool_use_error>",
    INTERRUPT,
    "Permission to use ",
    "This command requires approval",
    "Claude requested permissions",
];
const EXIT_CODES_SINCE: Version = Version([2, 0, 37]);

/// A call that waits for its result.
#[derive(Default)]
pub struct Pending {
    name: String,
    arguments: Arguments,
}

#[derive(Default, Deserialize)]
struct Arguments {
    command: Option<String>,
    #[serde(alias = "notebook_path")]
    file_path: Option<String>,
    description: Option<String>,
    skill: Option<String>,
    subject: Option<String>,
    status: Option<TodoStatus>,
    #[serde(rename = "taskId", alias = "task_id", alias = "shell_id")]
    task_id: Option<Value>,
    todos: Option<Vec<Todo>>,
    plan: Option<String>,
}

impl Pending {
    pub fn new(name: &str, input: Raw) -> Self {
        Self {
            name: name.to_owned(),
            arguments: decode(input).unwrap_or_default(),
        }
    }

    /// Stands for a `handoff` command that was still running when a hook last read the transcript.
    pub fn own(verb: &str) -> Self {
        let command = Some(format!("handoff {verb}"));
        Self {
            name: "Bash".to_owned(),
            arguments: Arguments {
                command,
                ..Arguments::default()
            },
        }
    }

    pub fn own_verb(&self) -> Option<String> {
        self.arguments.command.as_deref().and_then(own_verb)
    }

    pub fn is_ours(&self) -> bool {
        let Arguments {
            skill, file_path, ..
        } = &self.arguments;
        self.own_verb().is_some()
            || skill
                .as_ref()
                .is_some_and(|skill| skill.contains("handoff"))
            || file_path
                .as_ref()
                .is_some_and(|path| path.replace('\\', "/").contains("handoff/references/"))
    }

    pub fn summary(&self) -> String {
        let Arguments {
            command,
            file_path,
            description,
            ..
        } = &self.arguments;
        let detail = [command, file_path, description]
            .into_iter()
            .flatten()
            .next();
        detail.map_or_else(
            || self.name.clone(),
            |detail| format!("{}: {detail}", self.name),
        )
    }

    /// Emits whatever the user said through this result, and returns what the call did.
    pub fn finish(
        self,
        result: &Block,
        row: &TranscriptRow,
        emit: &mut impl FnMut(Event),
    ) -> CallResult {
        let text = || text_of(result.content);
        let is_shell = ["Bash", "PowerShell"].contains(&self.name.as_str());
        if row.tool_denial_kind == Some("interrupted") {
            return CallResult::Lost;
        }
        if result.is_error == Some(true) {
            let text = text();
            if let Some(note) = rejection_note(&text, row) {
                let about = (!self.name.is_empty()).then(|| self.summary());
                emit(Event::Said(Input {
                    about,
                    ..prompt::input(Kind::RejectionNote, &note)
                }));
            }
            return if is_shell {
                self.failure(text, row.version)
            } else {
                CallResult::Other
            };
        }
        let Arguments {
            command,
            file_path,
            description,
            subject,
            status,
            task_id,
            todos,
            plan,
            ..
        } = self.arguments;
        let task_id = task_id.map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned));
        match self.name.as_str() {
            _ if is_shell => {
                let (command, output) = (command.unwrap_or_default(), text());
                let id = output
                    .lines()
                    .next()
                    .filter(|line| line.starts_with("Command "))
                    .and_then(|line| word_after("ID: ", line));
                let background = id.map(|id| Task {
                    id,
                    what: command.clone(),
                });
                CallResult::Ran {
                    command,
                    failed: false,
                    exit_code: background.is_none().then_some(0),
                    output,
                    background,
                }
            }
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" => {
                file_path.map_or(CallResult::Other, CallResult::Edited)
            }
            "TodoWrite" => todos.map_or(CallResult::Other, CallResult::Todos),
            "TaskCreate" => match (word_after("Task #", &text()), subject) {
                (Some(id), Some(content)) => CallResult::TodoAdded { id, content },
                _ => CallResult::Other,
            },
            "TaskUpdate" => match (task_id, status) {
                (None, _) => CallResult::Other,
                (Some(id), Some(status)) if status.name() == "deleted" => {
                    CallResult::TodoRemoved(id)
                }
                (Some(id), status) => CallResult::TodoChanged {
                    id,
                    content: subject,
                    status,
                },
            },
            "TaskStop" | "KillShell" | "KillBash" => {
                task_id.map_or(CallResult::Other, CallResult::Stopped)
            }
            "TaskOutput" | "BashOutput" => {
                let ended =
                    prompt::tag("status", &text()).is_some_and(|status| status != "running");
                task_id
                    .filter(|_| ended)
                    .map_or(CallResult::Other, CallResult::Stopped)
            }
            "Agent" | "Task" => {
                let details: Details = decode(row.tool_use_result).unwrap_or_default();
                let what = format!("agent: {}", description.unwrap_or_default());
                details
                    .agent_id
                    .filter(|_| details.is_async)
                    .map_or(CallResult::Other, |id| {
                        CallResult::Launched(Task { id, what })
                    })
            }
            "AskUserQuestion" => {
                let text = text();
                let answers = answers(decode(row.tool_use_result).unwrap_or_default(), &text);
                emit(Event::Said(Input {
                    answers,
                    ..prompt::input(Kind::Answer, &text)
                }));
                CallResult::Other
            }
            "ExitPlanMode" if text().starts_with("User has approved") => {
                let details: Details = decode(row.tool_use_result).unwrap_or_default();
                if let Some(plan) = details.plan.or(plan) {
                    emit(Event::PlanApproved(plan));
                }
                CallResult::Other
            }
            _ => CallResult::Other,
        }
    }

    fn failure(self, output: String, version: Option<&str>) -> CallResult {
        let exit_code = output
            .strip_prefix("Exit code ")
            .and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        let is_old = Version::find(version.unwrap_or("")) < EXIT_CODES_SINCE;
        if exit_code.is_none() && (!is_old || NOT_RUN.iter().any(|start| output.starts_with(start)))
        {
            return CallResult::Other;
        }
        let output = match exit_code {
            Some(_) => output
                .split_once('\n')
                .map(|(_, rest)| rest.to_owned())
                .unwrap_or_default(),
            None => output,
        };
        CallResult::Ran {
            command: self.arguments.command.unwrap_or_default(),
            failed: true,
            exit_code,
            output,
            background: None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    is_async: bool,
    agent_id: Option<String>,
    plan: Option<String>,
    questions: Vec<Value>,
    answers: serde_json::Map<String, Value>,
    annotations: Value,
}

fn word_after(mark: &str, text: &str) -> Option<String> {
    let rest = text.split_once(mark)?.1;
    rest.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
        .next()
        .map(str::to_owned)
}

fn rejection_note(text: &str, row: &TranscriptRow) -> Option<String> {
    let inline = text
        .strip_prefix("The user doesn't want to proceed")
        .and_then(|rest| rest.split_once(" the user said:\n"));
    let note =
        decode::<String>(row.user_feedback).or_else(|| inline.map(|(_, note)| note.to_owned()))?;
    // The host words this one itself, when the user picks "chat about this".
    (!note.trim().is_empty() && !note.starts_with("The user wants to clarify"))
        .then(|| note.trim().to_owned())
}

fn answers(details: Details, text: &str) -> Vec<Answer> {
    let mut answers = Vec::new();
    for (question, answer) in &details.answers {
        let answer = answer
            .as_str()
            .map_or_else(|| answer.to_string(), str::to_owned);
        let asked = details
            .questions
            .iter()
            .find(|asked| asked["question"] == *question);
        let options = asked.and_then(|asked| asked["options"].as_array());
        // Several picks arrive joined by commas. With any option in it, the answer is not all the user's wording.
        let is_in = |label: &str| format!(", {answer}, ").contains(&format!(", {label}, "));
        let picked = options.is_none_or(|options| {
            options
                .iter()
                .filter_map(|option| option["label"].as_str())
                .any(is_in)
        });
        answers.push(Answer {
            question: question.clone(),
            answer,
            picked,
        });
        if let Some(note) = details.annotations[question]["notes"].as_str() {
            answers.push(Answer {
                question: question.clone(),
                answer: note.to_owned(),
                picked: false,
            });
        }
    }
    if answers.is_empty() {
        let list = text
            .split_once('"')
            .and_then(|(_, rest)| rest.rsplit_once('"'))
            .map_or("", |(list, _)| list);
        let pairs = list
            .split("\", \"")
            .filter_map(|pair| pair.split_once("\"=\""));
        answers.extend(pairs.map(|(question, answer)| Answer {
            question: question.into(),
            answer: answer.into(),
            picked: true,
        }));
    }
    answers
}
