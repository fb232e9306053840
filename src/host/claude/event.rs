//! Reads a hook's input. Any field may be missing, null or of another type.

use std::io::BufRead;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{plan_approval, prompt, rows, variables};
use crate::host::event::{EVENTS, EndCause, HookEvent, Moment, TurnEnd};
use crate::host::wire;
use crate::record::Task;

/// `None` for an event that is not ours to act on.
pub fn read(input: impl BufRead) -> Result<Option<HookEvent>> {
    let event: Value =
        rows::decode(Some(&wire::read(input)?)).context("the event is nested too deeply")?;
    let text = |key: &str| event[key].as_str().filter(|text| !text.is_empty());
    let Some(name) = EVENTS
        .into_iter()
        .find(|name| text("hook_event_name") == Some(name))
    else {
        return Ok(None);
    };
    if is_another_agents(&event) {
        return Ok(None);
    }
    // A subagent's other events come with its parent's session.
    if text("agent_id").is_some() && name != "SubagentStart" {
        return Ok(None);
    }
    let moment = match name {
        "UserPromptSubmit" => Moment::Prompt(
            Some(prompt::without_preface(text("prompt").unwrap_or("")))
                .filter(|text| prompt::is_human(text))
                .map(str::to_owned),
        ),
        "SubagentStart" => Moment::SubagentStart,
        "PreCompact" => Moment::BeforeCompaction,
        "Stop" => Moment::Stop(turn_end(&event)),
        "SessionEnd" => Moment::End(end_cause(&event)),
        _ => Moment::Start(wire::start_cause(text("source"))),
    };
    let session = text("session_id")
        .map(str::to_owned)
        .or_else(variables::session_id)
        .context("the event names no session")?;
    Ok(Some(HookEvent {
        name,
        session,
        transcript: text("transcript_path").map(Into::into),
        folder: text("cwd").map(Into::into),
        moment,
    }))
}

/// Other agents load Claude Code's hooks, and send events like its own with fields of theirs. Claude Code may
/// come to send a time too, and is then known by its variable or by its transcript's name.
fn is_another_agents(event: &Value) -> bool {
    let has = |key: &str| event.get(key).is_some();
    let transcript = Path::new(event["transcript_path"].as_str().unwrap_or(""));
    let is_own_session = |id: &str| {
        transcript.file_stem().is_some_and(|name| name == id)
            || variables::session_id().is_some_and(|own| own == id)
    };
    has("hookEventName")
        || has("cursor_version")
        || (has("timestamp") && !event["session_id"].as_str().is_some_and(is_own_session))
}

fn end_cause(event: &Value) -> EndCause {
    if event["reason"] != "clear" {
        return EndCause::Exit;
    }
    let transcript = event["transcript_path"].as_str().unwrap_or("");
    if plan_approval::caused_clear(transcript.as_ref(), event["prompt_id"].as_str()) {
        EndCause::ClearForPlan
    } else {
        EndCause::Clear
    }
}

fn turn_end(event: &Value) -> TurnEnd {
    let task = |task: &Value| {
        let what = ["command", "description"]
            .iter()
            .find_map(|key| task[key].as_str())
            .unwrap_or("");
        if task["status"]
            .as_str()
            .is_some_and(|status| status != "running")
        {
            return None;
        }
        Some(Task {
            id: task["id"].as_str()?.to_owned(),
            what: what.to_owned(),
        })
    };
    let crons = event["session_crons"].as_array().into_iter().flatten();
    TurnEnd {
        window: event["context_window"]["context_window_size"].as_u64(),
        answer: event["last_assistant_message"].as_str().map(str::to_owned),
        background: event["background_tasks"]
            .as_array()
            .map(|tasks| tasks.iter().filter_map(task).take(20).collect()),
        scheduled: crons
            .filter_map(|cron| Some(cron["prompt"].as_str()?.trim().to_owned()))
            .take(50)
            .collect(),
    }
}
