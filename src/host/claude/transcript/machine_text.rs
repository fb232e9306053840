//! Reads the text that the host, a plugin or another agent files under the user's role.

use crate::host::claude::prompt::{self, TASK_NOTE, is_noise, kind_by_text, tag};
use crate::record::{Event, TriggerKind};

/// The host puts a paragraph before and after the message of a plugin or of another session.
const SENT: &str = " sent a message:\n";

/// What a text is and what to keep of it, given the `origin` on its row. `None` if it is not worth keeping.
pub fn trigger(text: &str, origin: Option<&str>) -> Option<(TriggerKind, String)> {
    if is_noise(text) || prompt::is_command(text) {
        return None;
    }
    let kind = match origin {
        Some("task-notification") => TriggerKind::Notification,
        Some("channel") => TriggerKind::Channel,
        Some("plugin") => TriggerKind::Plugin,
        Some("peer" | "coordinator" | "teammate") => TriggerKind::Teammate,
        Some(origin) if origin.contains("schedul") || origin.contains("cron") => {
            TriggerKind::Scheduled
        }
        _ => kind_by_text(text).unwrap_or_default(),
    };
    // Of a notification, the rest is ids, paths and a subagent's report, which is kept apart.
    let gist: Vec<&str> = ["summary", "event"]
        .iter()
        .filter_map(|name| tag(name, text))
        .collect();
    if kind == TriggerKind::Notification && !gist.is_empty() {
        return Some((kind, unescaped(&gist.join("\n"))));
    }
    if kind == TriggerKind::Notification
        && let (Some(id), Some(status)) = (tag("task-id", text), tag("status", text))
    {
        return Some((kind, format!("Task {id}: {status}")));
    }
    Some((kind, without_wrapping(text).to_owned()))
}

/// A message as its sender wrote it, which is also how the queue held it.
pub fn without_wrapping(text: &str) -> &str {
    match text.split_once(SENT) {
        Some((sender, rest)) if !sender.contains('\n') => {
            rest.rsplit_once("\n\n").map_or(rest, |(bare, _)| bare)
        }
        _ => text,
    }
}

/// Tells of the background tasks that a text says have ended, and of their reports.
pub fn tell_of_tasks(text: &str, emit: &mut dyn FnMut(Event)) {
    if let Some((id, _)) = text
        .strip_prefix(TASK_NOTE)
        .and_then(|rest| rest.split_once('"'))
    {
        return emit(Event::TaskEnded(id.to_owned()));
    }
    if kind_by_text(text) != Some(TriggerKind::Notification) {
        return;
    }
    for notification in text.split_inclusive("-notification>") {
        let Some(id) = tag("task-id", notification).or(tag("agent-id", notification)) else {
            continue;
        };
        // A monitor tells of each event, and goes on.
        let has_ended = match tag("status", notification) {
            Some(status) => status != "running",
            None => {
                !notification.contains("<event>")
                    && !notification.contains("<summary>Monitor event")
            }
        };
        if has_ended {
            emit(Event::TaskEnded(id.to_owned()));
        }
        let result = notification
            .split_once("<result>")
            .and_then(|(_, rest)| rest.rsplit_once("</result>"));
        if let Some((report, _)) = result {
            let summary = tag("summary", notification).unwrap_or_default();
            let quoted = summary
                .split_once('"')
                .and_then(|(_, rest)| rest.rsplit_once('"'));
            let task = quoted.map_or(summary, |(task, _)| task);
            emit(Event::Report {
                agent: id.to_owned(),
                task: unescaped(task),
                text: unescaped(report.trim()),
            });
        }
    }
}

/// The host escapes what it puts between a notification's tags.
fn unescaped(text: &str) -> String {
    text.replace("&lt;", "<")
        .replace("&gt;", ">")
        .replace("&amp;", "&")
}
