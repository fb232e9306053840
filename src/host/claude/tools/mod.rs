//! What the host's tools were asked to do, and what their results mean.

mod questions;
pub mod steps;

use std::path::PathBuf;

use jiff::Timestamp;
use memchr::memmem;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prompt::{self, INTERRUPT};
use super::rows::{Block, TranscriptRow, decode, key, text_of};
use crate::host::setup::Version;
use crate::record::{CallResult, Event, Input, Kind, Ran, Task, Todo, TodoStatus, private};
use crate::secrets::Secrets;
use crate::shell::{own_verb, sole_own_verb};
use crate::text::{is_our_skill, slug};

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
/// Of a longer output, the host shows the start.
const OUTPUT_CHARS: usize = 30_000;

/// A call that waits for its result.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Pending {
    /// The hash of the host's id for it.
    pub id: u64,
    pub started: Option<Timestamp>,
    pub name: String,
    folder: Option<String>,
    arguments: Arguments,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
struct Arguments {
    command: Option<String>,
    #[serde(alias = "notebook_path")]
    file_path: Option<String>,
    description: Option<String>,
    #[serde(alias = "url", alias = "query")]
    pattern: Option<String>,
    skill: Option<String>,
    subject: Option<String>,
    status: Option<TodoStatus>,
    #[serde(rename = "taskId", alias = "task_id", alias = "shell_id")]
    task_id: Option<Value>,
    todos: Option<Vec<Todo>>,
    plan: Option<String>,
}

/// The host's own record of a result, beside what it told the model.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    is_async: bool,
    status: Option<String>,
    agent_id: Option<String>,
    task_id: Option<String>,
    background_task_id: Option<String>,
    plan: Option<String>,
    /// Either says that the command exited with 1, which for `grep`, `test` or `diff` is no error.
    return_code_interpretation: Option<IgnoredAny>,
    exit_meaning: Option<IgnoredAny>,
    interrupted: bool,
    persisted_output_path: Option<PathBuf>,
}

impl Pending {
    pub fn new(call: &Block, row: &TranscriptRow) -> Self {
        Self {
            id: key(call.id.unwrap_or_default()),
            started: row.time(),
            name: call.name.unwrap_or_default().to_owned(),
            folder: decode(row.cwd),
            arguments: decode(call.input).unwrap_or_default(),
        }
    }

    /// A stand-in for one of our own commands, which is enough to find the receipt in its result.
    pub fn without_text(&self) -> Option<Self> {
        let verb = sole_own_verb(self.arguments.command.as_ref()?)?;
        let command = Some(format!("handoff {}", slug(&verb)));
        let arguments = Arguments {
            command,
            ..Arguments::default()
        };
        Some(Self {
            id: self.id,
            name: self.name.clone(),
            arguments,
            ..Self::default()
        })
    }

    pub fn redact(&mut self, secrets: &Secrets) {
        let Arguments {
            command,
            file_path,
            description,
            pattern,
            skill,
            subject,
            todos,
            plan,
            ..
        } = &mut self.arguments;
        *command = command.as_deref().map(private::bare_command);
        let texts = [
            command,
            file_path,
            description,
            pattern,
            skill,
            subject,
            plan,
            &mut self.folder,
        ];
        let contents = todos.iter_mut().flatten().map(|todo| &mut todo.content);
        for text in texts.into_iter().flatten().chain(contents) {
            *text = secrets.redact(text);
        }
    }

    pub fn is_ours(&self) -> bool {
        let Arguments {
            command,
            skill,
            file_path,
            ..
        } = &self.arguments;
        command.as_deref().and_then(own_verb).is_some()
            || skill.as_deref().is_some_and(is_our_skill)
            || file_path
                .as_ref()
                .is_some_and(|path| path.replace('\\', "/").contains("handoff/references/"))
    }

    pub fn is_edit(&self) -> bool {
        ["Edit", "MultiEdit", "Write", "NotebookEdit"].contains(&self.name.as_str())
    }

    pub fn summary(&self) -> String {
        let Arguments {
            command,
            file_path,
            description,
            pattern,
            ..
        } = &self.arguments;
        match [command, file_path, description, pattern]
            .into_iter()
            .flatten()
            .next()
        {
            Some(detail) => format!("{}: {detail}", self.name),
            None => self.name.clone(),
        }
    }

    /// Emits whatever was said through this result, and returns what the call did.
    pub fn finish(
        self,
        result: &Block,
        row: &TranscriptRow,
        emit: &mut dyn FnMut(Event),
    ) -> CallResult {
        let is_shell = ["Bash", "PowerShell"].contains(&self.name.as_str());
        if row.tool_denial_kind == Some("interrupted") {
            return CallResult::Lost;
        }
        if result.is_error == Some(true) {
            let text = text_of(result.content);
            if let Some(note) = rejection_note(&text, row) {
                let about = Some(self.summary()).filter(|summary| !summary.is_empty());
                emit(Event::Said(Input {
                    about,
                    ..prompt::input(Kind::RejectionNote, &note)
                }));
            }
            return if is_shell {
                self.shell_failure(text, row)
            } else {
                CallResult::Other
            };
        }
        if is_shell {
            return self.shell_success(text_of(result.content), row);
        }
        if self.is_edit() {
            return self
                .arguments
                .file_path
                .map_or(CallResult::Other, CallResult::Edited);
        }
        self.other_success(result, row, emit)
            .unwrap_or(CallResult::Other)
    }

    fn other_success(
        self,
        result: &Block,
        row: &TranscriptRow,
        emit: &mut dyn FnMut(Event),
    ) -> Option<CallResult> {
        let text = || text_of(result.content);
        let details = || row.details::<Details>();
        let Arguments {
            command,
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
            "TodoWrite" => Some(CallResult::Todos(todos?)),
            "TaskCreate" => Some(CallResult::TodoAdded {
                id: word_after("Task #", &text())?,
                content: subject?,
            }),
            "TaskUpdate"
                if status
                    .as_ref()
                    .is_some_and(|status| status.name() == "deleted") =>
            {
                Some(CallResult::TodoRemoved(task_id?))
            }
            "TaskUpdate" => Some(CallResult::TodoChanged {
                id: task_id?,
                content: subject,
                status,
            }),
            "TaskStop" | "KillShell" | "KillBash" => Some(CallResult::Stopped(task_id?)),
            "TaskOutput" | "BashOutput" => task_output(task_id?, &text(), emit),
            "Monitor" => {
                let id = details()
                    .task_id
                    .or_else(|| word_after("(task ", &text()))?;
                let what = format!("monitor: {}", command.or(description).unwrap_or_default());
                Some(CallResult::Launched(Task { id, what }))
            }
            "Agent" | "Task" => {
                delegation(description.unwrap_or_default(), details(), &text(), emit)
            }
            "AskUserQuestion" => {
                emit(questions::read(&text(), row));
                None
            }
            "ExitPlanMode" if text().starts_with("User has approved") => {
                emit(Event::PlanApproved(details().plan.or(plan)?));
                None
            }
            _ => None,
        }
    }

    fn shell_success(self, output: String, row: &TranscriptRow) -> CallResult {
        let details: Details = row.details();
        let mut ran = self.into_ran(output);
        let first_line = ran.output.lines().next().unwrap_or_default();
        let mut task = details.background_task_id;
        if task.is_none() && first_line.starts_with("Command ") {
            task = word_after("ID: ", first_line);
        }
        ran.exit_code = if task.is_some() || details.interrupted {
            None
        } else if details.return_code_interpretation.is_some() || details.exit_meaning.is_some() {
            Some(1)
        } else {
            Some(0)
        };
        ran.background = task.map(|id| Task {
            id,
            what: ran.command.clone(),
        });
        ran.is_cut |= details.persisted_output_path.is_some();
        ran.output_file = details.persisted_output_path;
        CallResult::Ran(ran)
    }

    fn shell_failure(self, output: String, row: &TranscriptRow) -> CallResult {
        let (first_line, rest) = output.split_once('\n').unwrap_or((&output, ""));
        let code = first_line
            .strip_prefix("Exit code ")
            .and_then(|rest| rest.split_whitespace().next());
        let exit_code = code.and_then(|code| code.parse().ok());
        let is_old = Version::find(row.version.unwrap_or("")) < EXIT_CODES_SINCE;
        let output = match exit_code {
            Some(_) => rest.to_owned(),
            None if is_old && !NOT_RUN.iter().any(|start| output.starts_with(start)) => output,
            None => return CallResult::Other,
        };
        CallResult::Ran(Ran {
            failed: true,
            exit_code,
            ..self.into_ran(output)
        })
    }

    fn into_ran(self, output: String) -> Ran {
        Ran {
            command: self.arguments.command.unwrap_or_default(),
            is_cut: lacks_its_end(&output),
            output,
            started: self.started,
            folder: self.folder,
            ..Ran::default()
        }
    }
}

/// Whether the host cut off the end of a command's output. An error's text is cut twice: first to its start,
/// and then in its middle, where a mark says how much went.
fn lacks_its_end(output: &str) -> bool {
    let cut_from_middle = memmem::find(output.as_bytes(), b" characters truncated] ...")
        .and_then(|mark| output[..mark].rsplit_once('[')?.1.parse::<usize>().ok());
    output.starts_with("<persisted-output>")
        || output.trim_end().ends_with(" lines truncated] ...")
        || cut_from_middle.is_some_and(|count| count + output.chars().count() >= OUTPUT_CHARS)
}

/// A subagent was started in the background, or ran and reported.
fn delegation(
    task: String,
    details: Details,
    text: &str,
    emit: &mut dyn FnMut(Event),
) -> Option<CallResult> {
    if details.is_async || text.starts_with("Async agent launched") {
        let id = details.agent_id.or_else(|| word_after("agentId: ", text))?;
        return Some(CallResult::Launched(Task {
            id,
            what: format!("agent: {task}"),
        }));
    }
    // The host ends a report with a note of its own, on how to continue the subagent.
    let report = text
        .rsplit_once("\nagentId: ")
        .map_or(text, |(report, _)| report)
        .trim();
    if !report.is_empty() && details.status.is_none_or(|status| status == "completed") {
        emit(Event::Report {
            agent: details.agent_id.unwrap_or_default(),
            task,
            text: report.to_owned(),
        });
    }
    None
}

/// The agent asked how a background task stands.
fn task_output(id: String, text: &str, emit: &mut dyn FnMut(Event)) -> Option<CallResult> {
    if prompt::tag("status", text)? == "running" {
        return None;
    }
    if prompt::tag("task_type", text) == Some("local_agent")
        && let Some(report) = prompt::tag("output", text)
    {
        emit(Event::Report {
            agent: id.clone(),
            task: String::new(),
            text: report.to_owned(),
        });
    }
    Some(CallResult::Stopped(id))
}

fn word_after(mark: &str, text: &str) -> Option<String> {
    let (_, rest) = text.split_once(mark)?;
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
    if note.trim().is_empty() || note.starts_with("The user wants to clarify") {
        return None;
    }
    Some(note.trim().to_owned())
}
