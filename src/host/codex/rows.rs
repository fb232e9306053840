//! A rollout's rows, and the parts of them that can be read without knowing what came before.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::prompt::string;
use crate::record::{Event, Input, Kind, Quota, TriggerKind};

#[derive(Deserialize)]
pub struct RolloutRow<'a> {
    pub timestamp: Option<&'a str>,
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub payload: &'a RawValue,
}

pub fn time_of(line: &[u8]) -> Option<Timestamp> {
    let row: RolloutRow = serde_json::from_str(str::from_utf8(line).ok()?).ok()?;
    row.timestamp?.parse().ok()
}

/// A count, which a gateway may write as `12.0` or `"12"`.
pub fn number(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    Some(number as u64)
}

/// The older shape has no event for a subagent's end, and tells the model in a message.
pub fn injected(text: &str, emit: &mut dyn FnMut(Event)) {
    let Some(rest) = text.strip_prefix("<subagent_notification>") else {
        return;
    };
    let json = rest.trim_end().trim_end_matches("</subagent_notification>");
    let notice: Value = serde_json::from_str(json).unwrap_or_default();
    if let Some(report) = notice["status"]["completed"].as_str() {
        let agent = string(&notice["agent_path"]).or_else(|| string(&notice["agent_id"]));
        report_of(agent.unwrap_or_default(), report, emit);
    }
}

pub fn trigger(kind: TriggerKind, text: String, opens_turn: bool) -> Event {
    Event::Trigger {
        kind,
        text,
        opens_turn,
    }
}

pub fn shell_line(text: String) -> Event {
    Event::Said(Input {
        kind: Kind::Shell,
        text,
        ..Input::default()
    })
}

/// A subagent is named after its task, as in `/root/scan`.
pub fn report_of(agent: String, text: &str, emit: &mut dyn FnMut(Event)) {
    if !text.trim().is_empty() {
        let task = agent.rsplit('/').next().unwrap_or("").to_owned();
        let text = text.to_owned();
        emit(Event::Report { agent, task, text });
    }
}

pub fn quota(limit: &Value) -> Option<Quota> {
    let resets = limit["resets_at"].as_i64();
    Some(Quota {
        percent: number(&limit["used_percent"])?,
        resets: resets.and_then(|time| Timestamp::from_second(time).ok()),
    })
}

/// `file:///a%20b` is `/a b`, and `file:///C:/a` is `C:/a`.
pub fn path_of_url(url: &str) -> String {
    let Some(path) = url.strip_prefix("file://") else {
        return url.to_owned();
    };
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    match path.as_bytes() {
        [b'/', _, b':', ..] => path[1..].to_owned(),
        _ => path.into_owned(),
    }
}
