//! When a subagent starts, reports and ends. It has an id, or is named after its task, as in `/root/scan`.

use serde_json::Value;

use super::rows::{Payload, text_of};
use crate::record::{CallResult, Event, Task};
use crate::text::head;

/// Several rows tell of the same start.
pub fn began(agent: &str, emit: &mut dyn FnMut(Event)) {
    ended(agent, "", emit);
    let (id, what) = (name(agent), format!("subagent {agent}"));
    emit(Event::Returned {
        id: String::new(),
        outcome: CallResult::Launched(Task { id, what }),
    });
}

pub fn ended(agent: &str, report: &str, emit: &mut dyn FnMut(Event)) {
    emit(Event::TaskEnded(name(agent)));
    reported(agent, report, emit);
}

pub fn activity(event: &Payload, emit: &mut dyn FnMut(Event)) {
    match &*event.activity.text() {
        "started" => began(&event.agent_path.text(), emit),
        "interacted" => {}
        _ => ended(&event.agent_path.text(), "", emit),
    }
}

pub fn message(item: &Payload, emit: &mut dyn FnMut(Event)) {
    let text = text_of(&item.content.value());
    let (head, report) = text.split_once("\nPayload:\n").unwrap_or((&text, ""));
    if head.starts_with("Message Type: FINAL_ANSWER") {
        ended(&item.author.text(), report, emit);
    } else {
        reported(&item.author.text(), report, emit);
    }
}

/// Older versions tell the model of a subagent's end under the user's role.
pub fn notification(json: &str, emit: &mut dyn FnMut(Event)) {
    let notice: Value = serde_json::from_str(json).unwrap_or_default();
    let agent = notice["agent_path"]
        .as_str()
        .or(notice["agent_id"].as_str());
    ended(agent.unwrap_or(""), &report(&notice["status"]), emit);
}

/// What a subagent's last status says.
pub fn report(status: &Value) -> String {
    match status["errored"].as_str() {
        Some(error) => format!("It stopped on an error: {error}"),
        None => status["completed"].as_str().unwrap_or("").to_owned(),
    }
}

fn reported(agent: &str, text: &str, emit: &mut dyn FnMut(Event)) {
    if !text.trim().is_empty() {
        let (task, agent, text) = (name(agent), agent.to_owned(), text.to_owned());
        emit(Event::Report { agent, task, text });
    }
}

fn name(agent: &str) -> String {
    head(agent.rsplit('/').next().unwrap_or(""), 39)
}
