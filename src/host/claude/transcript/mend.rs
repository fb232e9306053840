//! Saves what can be saved of a row that does not parse: a later host may give a field a new type, and a
//! pasted file can make a line too long.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::host::claude::rows::{Attachment, Block, Message, TranscriptRow};
use crate::text::head;

/// Fields that can say that a row is not the user's. Dropping one must not make it the user's.
const AUTHORSHIP: [&str; 7] = [
    "origin",
    "isMeta",
    "isSidechain",
    "isCompactSummary",
    "promptSource",
    "rowSource",
    "commandMode",
];

/// The row without the fields that we cannot read.
pub fn row(json: &str) -> String {
    let Ok(mut row) = serde_json::from_str::<Map<String, Value>>(json) else {
        return String::new();
    };
    if let Some(text @ Value::String(_)) = row.get("message") {
        row["message"] = json!({ "content": text });
    }
    if let Some(Value::Object(message)) = row.get_mut("message") {
        if let Some(content) = message.get_mut("content") {
            mend_content(content);
        }
        keep_readable(message, |json| parses::<Message>(json));
    }
    if let Some(Value::Object(attachment)) = row.get_mut("attachment") {
        keep_readable(attachment, |json| parses::<Attachment>(json));
    }
    keep_readable(&mut row, |json| parses::<TranscriptRow>(json));
    Value::Object(row).to_string()
}

/// The first words of the prompt in a line of which only the start is known, if it is a prompt's.
pub fn start_of_prompt(line: &[u8]) -> Option<String> {
    let start = String::from_utf8_lossy(&line[..line.len().min(8 << 10)]).replace("\": ", "\":");
    let (before, content) = start.split_once("\"content\":")?;
    let is_prompt = before.contains("\"message\":")
        && (before.contains("\"type\":\"user\"") || !before.contains("\"type\":"))
        && !before.contains("\"model\":")
        && !before.contains("\"assistant\"")
        && !before.contains("\"isSidechain\":true")
        && !head(content, 200).contains("\"tool_");
    if !is_prompt {
        return None;
    }
    let text = content
        .strip_prefix('"')
        .or_else(|| Some(content.split_once("\"text\":\"")?.1));
    let Some(text) = text else {
        return Some("an image or a file".to_owned());
    };
    // Ending at a space leaves no half of an escape, nor of a secret.
    let words = text.rsplit_once(' ').map_or("", |(words, _)| words);
    let closed = format!("\"{words}\"");
    let mut strings = serde_json::Deserializer::from_str(&closed).into_iter::<String>();
    Some(strings.next()?.unwrap_or_default())
}

fn mend_content(content: &mut Value) {
    if content.is_object() {
        *content = json!([content.take()]);
    }
    let Value::Array(blocks) = content else {
        return;
    };
    for block in blocks {
        match block {
            Value::Object(fields) => keep_readable(fields, |json| parses::<Block>(json)),
            text => *text = json!({ "type": "text", "text": text.take() }),
        }
    }
}

/// Tries each field alone. One that fails is dropped, unless its meaning is plain.
fn keep_readable(fields: &mut Map<String, Value>, is_readable: impl Fn(&str) -> bool) {
    let mut is_author_unknown = false;
    fields.retain(|name, value| {
        let can_read = |value: &Value| is_readable(&json!({ "type": "", name: value }).to_string());
        if can_read(value) {
            return true;
        }
        let plain = match value.to_string().as_str() {
            "1" | "\"true\"" => json!(true),
            "0" | "\"false\"" => json!(false),
            _ => json!({ "kind": value }),
        };
        if (plain.is_boolean() || name == "origin") && can_read(&plain) {
            *value = plain;
            return true;
        }
        is_author_unknown |= AUTHORSHIP.contains(&name.as_str());
        false
    });
    if is_author_unknown && !fields.contains_key("origin") {
        fields.insert("origin".to_owned(), json!({ "kind": "unknown" }));
    }
}

fn parses<'a, T: Deserialize<'a>>(json: &'a str) -> bool {
    serde_json::from_str::<T>(json).is_ok()
}
