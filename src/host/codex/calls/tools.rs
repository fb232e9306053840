//! What one use of a tool asks for, whether the model called it directly or from a script.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::patch;
use crate::host::codex::rows::{list, string};
use crate::record::{Action, Answer, Given, Todo, Tool};
use crate::shell;

/// The tool that runs a script.
pub const SCRIPT: &str = "exec";
pub const PATCH: &str = "apply_patch";
const SHELLS: [&str; 4] = ["exec_command", "shell", "shell_command", "local_shell"];
#[rustfmt::skip]
const INTERPRETERS: [&str; 9] = ["sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"];

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct AwaitedCall {
    pub id: String,
    pub tool: String,
    /// For a call in a script, the id of the call whose output will end it.
    pub script: Option<String>,
    /// Its script may go round it.
    pub is_conditional: bool,
    /// Its script does not print results in the order of its calls.
    pub is_shuffled: bool,
    /// Its script may print several texts of one result, or one of none.
    pub is_uneven: bool,
    /// Its script prints a command's bare output, in which anything can look like a result.
    pub is_unwrapped: bool,
    pub command: Option<String>,
    /// Where a command runs, or the first file of a patch.
    #[serde(alias = "folder")]
    pub path: Option<String>,
    pub started: Option<Timestamp>,
    /// The process or the subagent that the call is aimed at.
    pub process: Option<String>,
    pub todos: Option<Vec<Todo>>,
    pub questions: Vec<Value>,
    /// An event has said what became of it, so its output is no news.
    pub is_told: bool,
}

impl AwaitedCall {
    /// `folder` is where commands run unless they say otherwise.
    pub fn new(id: String, name: &str, arguments: &Value, folder: Option<&str>) -> Self {
        let mut call = Self {
            id,
            tool: name.to_owned(),
            ..Self::default()
        };
        match name {
            _ if SHELLS.contains(&name) => {
                call.command =
                    string(&arguments["cmd"]).or_else(|| command_line(&arguments["command"]));
                call.path = match arguments["workdir"].as_str() {
                    Some(inner) => Some(patch::within(folder, inner)),
                    // A script computed it.
                    None if arguments.get("workdir").is_some() => None,
                    None => folder.map(str::to_owned),
                };
            }
            PATCH => call.path = patch::first_file(patch_text(arguments), folder),
            "write_stdin" => call.process = Some(arguments["session_id"].to_string()),
            "update_plan" if arguments["plan"].is_array() => call.todos = Some(todos(arguments)),
            "followup_task" | "send_input" | "close_agent" | "interrupt_agent" => {
                call.process = string(&arguments["target"]).or_else(|| string(&arguments["id"]));
            }
            _ if name.contains("request_user_input") => {
                call.questions = list(&arguments["questions"]).to_vec();
            }
            _ => {}
        }
        call
    }

    /// The id on the output that ends it.
    pub fn returns_with(&self) -> &str {
        self.script.as_deref().unwrap_or(&self.id)
    }

    pub fn is_shell(&self) -> bool {
        SHELLS.contains(&self.tool.as_str())
    }

    /// Whether it runs a command or applies a patch, and we cannot tell which.
    pub fn is_unread(&self) -> bool {
        (self.is_shell() && self.command.is_none()) || (self.tool == PATCH && self.path.is_none())
    }

    pub fn is_ours(&self) -> bool {
        let is_ours =
            |line: &str| shell::own_verb(line).is_some() || line.contains("skills/handoff");
        self.command.as_deref().is_some_and(is_ours)
    }

    pub fn summary(&self) -> String {
        self.command
            .as_deref()
            .map_or_else(|| self.tool.clone(), shell_summary)
    }

    pub fn steps(&self, arguments: &Value, folder: Option<&str>) -> Vec<Action> {
        let text = |key: &str| string(&arguments[key]).unwrap_or_default();
        let other = || Tool::Other(self.tool.clone());
        let mut given = Given::Nothing;
        let (tool, subject) = match self.tool.as_str() {
            _ if self.command.is_some() => (Tool::Run, self.command.clone().unwrap_or_default()),
            PATCH if self.path.is_some() => {
                return patch::steps(&self.id, patch_text(arguments), folder);
            }
            "view_image" => (Tool::Read, text("path")),
            "web_search" if arguments["query"].is_string() => (Tool::Web, text("query")),
            "web__run" | "web_search" => (Tool::Web, Action::arguments(arguments)),
            // With a task's name, the message is encrypted.
            "spawn_agent" if arguments["task_name"].is_string() => {
                (Tool::Subagent, text("task_name"))
            }
            "spawn_agent" => {
                given = Given::Text(text("message"));
                (Tool::Subagent, text("agent_type"))
            }
            "followup_task" | "send_message" => (other(), text("target")),
            // What is typed at a program's prompt is often a password.
            "write_stdin" => (other(), format!("process {}", arguments["session_id"])),
            // The list repeats the todos of earlier turns, whose words must go when those are erased.
            "update_plan" => (other(), String::new()),
            _ if !self.questions.is_empty() => (other(), question_text(&self.questions[0])),
            _ => (
                other(),
                string(arguments).unwrap_or_else(|| Action::arguments(arguments)),
            ),
        };
        let id = self.id.clone();
        vec![Action {
            id,
            tool,
            subject,
            given,
        }]
    }

    /// The user's answers, for a question that made the model wait for them.
    pub fn answers(&self, output: &str) -> Option<Vec<Answer>> {
        if self.tool != "request_user_input" {
            return None;
        }
        let replies: Value = serde_json::from_str(output).ok()?;
        let mut answers = Vec::new();
        for question in &self.questions {
            let reply = &replies["answers"][question["id"].as_str()?];
            for answer in list(&reply["answers"]).iter().filter_map(string) {
                answers.push(Answer {
                    question: question_text(question),
                    picked: options(question).contains(&answer),
                    answer,
                });
            }
        }
        (!answers.is_empty()).then_some(answers)
    }
}

/// A command as a string, or as arguments. Those are mostly a shell, its flags and the script.
pub fn command_line(command: &Value) -> Option<String> {
    let Some(words) = command.as_array() else {
        return string(command);
    };
    let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
    let is_interpreter =
        |word: &&str| INTERPRETERS.contains(&&*shell::program_name(word).to_lowercase());
    let quoted = |word: &&str| match word.contains(|c| " \t\n;&|<>()'\"`$".contains(c)) {
        true => format!("'{}'", word.replace('\'', r"'\''")),
        false => (*word).to_owned(),
    };
    match &words[..] {
        [] => None,
        [start @ .., "-lc" | "-c" | "-Command" | "/c", script]
            if start.iter().any(is_interpreter) =>
        {
            Some((*script).to_owned())
        }
        _ => Some(words.iter().map(quoted).collect::<Vec<_>>().join(" ")),
    }
}

/// The patch, if all that a call of the shell does is to apply one in the session's own folder.
pub fn patch_in_shell(name: &str, arguments: &Value, folder: Option<&str>) -> Option<Value> {
    let given = arguments.get("cmd").unwrap_or(&arguments["command"]);
    let text = list(given).last().unwrap_or(given).as_str()?;
    let patch = &text[text.find("*** Begin Patch\n")?..];
    let patch = &patch[..patch.rfind("\n*** End Patch")?];
    let call = AwaitedCall::new(String::new(), name, arguments, folder);
    let is_all = matches!(&shell::commands(&call.command?)[..], [only] if only.program() == PATCH);
    (is_all && call.path.as_deref() == folder).then(|| patch.into())
}

pub fn shell_summary(command: &str) -> String {
    format!("shell: {command}")
}

pub fn options(question: &Value) -> Vec<String> {
    let label = |option: &Value| string(option).or_else(|| string(&option["label"]));
    let options = list(&question["options"]).iter();
    options.filter_map(label).collect()
}

fn question_text(question: &Value) -> String {
    let text = string(&question["question"]).or_else(|| string(&question["title"]));
    text.unwrap_or_default()
}

fn patch_text(arguments: &Value) -> &str {
    let text = arguments.as_str().or_else(|| arguments["input"].as_str());
    text.unwrap_or("")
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
