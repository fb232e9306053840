//! Tells each tool call as a step.

use serde_json::Value;

use crate::host::claude::rows::{Block, TranscriptRow, decode, text_of};
use crate::record::{Action, CallResult, Event, Given, Outcome, Tool};

/// How the host starts the text of a skill.
const SKILL_FOLDER: &str = "Base directory for this skill: ";
/// Tools whose success says nothing, is a whole file, or is told as part of the dialogue or the todos.
#[rustfmt::skip]
const QUIET: [&str; 20] = [
    "Read", "NotebookRead", "Edit", "MultiEdit", "Write", "NotebookEdit", "Skill", "Agent", "Task", "TodoWrite",
    "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode",
    "KillShell", "KillBash",
];

pub fn began(call: &Block) -> Event {
    let name = call.name.unwrap_or_default();
    let input: Value = decode(call.input).unwrap_or_default();
    let text = |key: &str| string(&input[key]);
    let texts = |keys: &[&str], between: &str| {
        let found: Vec<&str> = keys.iter().filter_map(|key| input[key].as_str()).collect();
        found.join(between)
    };
    let path = || texts(&["file_path", "notebook_path"], "");
    let replacement = |edit: &Value| (string(&edit["old_string"]), string(&edit["new_string"]));
    let added = |key: &str| Given::Replacements(vec![(String::new(), text(key))]);
    let other = || Tool::Other(name.to_owned());
    let (tool, subject, given) = match name {
        "Bash" | "PowerShell" => (Tool::Run, text("command"), Given::Nothing),
        "Read" | "NotebookRead" => (Tool::Read, path(), Given::Nothing),
        "Grep" | "Glob" | "LS" => (
            Tool::Search,
            texts(&["pattern", "path", "glob"], " in "),
            Given::Nothing,
        ),
        "Edit" => (
            Tool::Edit,
            path(),
            Given::Replacements(vec![replacement(&input)]),
        ),
        "MultiEdit" => {
            let edits = input["edits"].as_array().into_iter().flatten();
            (
                Tool::Edit,
                path(),
                Given::Replacements(edits.map(replacement).collect()),
            )
        }
        "NotebookEdit" => (Tool::Edit, path(), added("new_source")),
        "Write" => (Tool::Write, path(), added("content")),
        "Agent" | "Task" => (
            Tool::Subagent,
            text("description"),
            Given::Text(text("prompt")),
        ),
        "Skill" => (
            Tool::Skill,
            texts(&["skill", "command", "args"], " "),
            Given::Nothing,
        ),
        "WebFetch" | "WebSearch" => (Tool::Web, texts(&["url", "query"], " "), Given::Nothing),
        "TaskCreate" => (other(), text("subject"), Given::Text(text("description"))),
        // The list repeats the todos of earlier turns, whose words must go when those are erased.
        "TodoWrite" => (other(), String::new(), Given::Nothing),
        "AskUserQuestion" => (
            other(),
            string(&input["questions"][0]["question"]),
            Given::Nothing,
        ),
        "ExitPlanMode" => (other(), String::new(), Given::Text(text("plan"))),
        _ => (other(), Action::arguments(&input), Given::Nothing),
    };
    Event::Began(Action {
        id: call.id.unwrap_or_default().to_owned(),
        tool,
        subject,
        given,
    })
}

/// `None` for a command that ran, which ends its own step, and for a call whose result was lost.
pub fn ended(name: &str, result: &Block, did: &CallResult) -> Option<Event> {
    let outcome = match did {
        CallResult::Ran(_) | CallResult::Lost => return None,
        CallResult::Launched(_) => Outcome::Started,
        _ if result.is_error == Some(true) => Outcome::Failed,
        _ => Outcome::Done,
    };
    let mut output = String::new();
    if outcome == Outcome::Failed || !QUIET.contains(&name) {
        output = text_of(result.content);
        // The host appends its reminders, which can quote any file.
        output.truncate(output.find("<system-reminder>").unwrap_or(output.len()));
        output = output
            .replace("<tool_use_error>", "")
            .replace("</tool_use_error>", "");
    }
    if outcome == Outcome::Started && output.is_empty() {
        let text = text_of(result.content);
        output.extend(text.lines().find(|line| line.starts_with("output_file: ")));
    }
    Some(Event::Ended {
        id: result.tool_use_id.unwrap_or_default().to_owned(),
        outcome,
        output,
    })
}

/// Tells of instructions that the host loaded with no call of their own: a skill's file, or a subfolder's CLAUDE.md.
pub fn tell_loaded(row: &TranscriptRow, text: &str, emit: &mut dyn FnMut(Event)) {
    let (tool, path) = match (&row.attachment, text.strip_prefix(SKILL_FOLDER)) {
        (Some(file), _) if file.kind == Some("nested_memory") => (Tool::Read, decode(file.path)),
        (None, Some(rest)) if row.is_meta == Some(true) => (
            Tool::Skill,
            rest.lines()
                .next()
                .map(|folder| format!("{folder}/SKILL.md")),
        ),
        _ => return,
    };
    emit(Event::Began(Action::new(
        "",
        tool,
        &path.unwrap_or_default(),
    )));
    emit(Event::Ended {
        id: String::new(),
        outcome: Outcome::Done,
        output: String::new(),
    });
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
