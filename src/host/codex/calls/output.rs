//! What the output of a call says became of a command. In the older shape of rollout, often nothing else does.

use serde_json::Value;

use crate::host::codex::rows::{list, string};

/// How a command stood when its call returned.
#[derive(Default)]
pub struct Status {
    pub exit_code: Option<i64>,
    /// The number by which the model can wait for it, if it still runs.
    pub process: Option<String>,
    pub output: String,
}

/// What a script printed.
pub struct Printed<'a> {
    pub is_complete: bool,
    /// The number by which the model can wait for it, if it still runs.
    pub cell: Option<&'a str>,
    pub texts: Vec<&'a str>,
}

impl Status {
    /// `None` unless the text starts with Codex's own lines, or is its JSON.
    pub fn of(text: &str) -> Option<Self> {
        if text.starts_with('{') {
            return Self::of_json(&serde_json::from_str(text).ok()?);
        }
        let (head, output) = split(text);
        let field = |mark: &str| Some(head.lines().find_map(|it| it.strip_prefix(mark))?.trim());
        let code = field("Process exited with code ").or_else(|| field("Exit code: "));
        Self {
            exit_code: code.and_then(|code| code.parse().ok()),
            process: field("Process running with session ID ").map(str::to_owned),
            output: output?.to_owned(),
        }
        .if_known()
    }

    fn of_json(json: &Value) -> Option<Self> {
        let code = json["exit_code"].as_i64();
        Self {
            exit_code: code.or(json["metadata"]["exit_code"].as_i64()),
            process: json["session_id"].as_i64().map(|id| id.to_string()),
            output: string(&json["output"])?,
        }
        .if_known()
    }

    fn if_known(self) -> Option<Self> {
        (self.exit_code.is_some() || self.process.is_some()).then_some(self)
    }
}

impl<'a> Printed<'a> {
    pub fn of(mut parts: impl Iterator<Item = &'a str>) -> Self {
        let first = parts.next().unwrap_or("");
        let (head, rest) = match first.starts_with("Script ") {
            true => split(first),
            false => ("", Some(first)),
        };
        let state = head.lines().next().unwrap_or("");
        let rest = rest.filter(|rest| !rest.is_empty());
        Self {
            is_complete: state == "Script completed",
            cell: state.strip_prefix("Script running with cell ID "),
            texts: rest.into_iter().chain(parts).collect(),
        }
    }

    /// All of it, with its results out of JSON, whose escapes would hide a secret. Where items have told of
    /// its commands, their results are left out.
    pub fn plain(&self, has_items: bool) -> String {
        let show = |status: &Status| match status.exit_code {
            Some(code) => format!("[exit {code}] {}", status.output.trim_end()),
            None => status.output.clone(),
        };
        match &self.statuses()[..] {
            [] => self.texts.join("\n"),
            _ if has_items => String::new(),
            statuses => statuses.iter().map(show).collect::<Vec<_>>().join("\n"),
        }
    }

    /// The results that it printed whole, in order.
    pub fn statuses(&self) -> Vec<Status> {
        let mut found = Vec::new();
        for text in &self.texts {
            let text = text.strip_prefix("Script error:\n").unwrap_or(text);
            if text.starts_with(['{', '[']) {
                let values = serde_json::Deserializer::from_str(text).into_iter();
                for json in values.map_while(Result::ok) {
                    collect(&json, &mut found);
                }
            } else if text.starts_with("Exit code: ") {
                found.extend(Status::of(text));
            }
        }
        found
    }
}

/// A script may print results in a list, or each under a name.
fn collect(json: &Value, found: &mut Vec<Status>) {
    if let Some(status) = Status::of_json(json) {
        return found.push(status);
    }
    let named = json.as_object().into_iter().flat_map(|it| it.values());
    for inner in list(json).iter().chain(named) {
        collect(inner, found);
    }
}

/// Codex's own lines, and what the program printed.
pub fn split(text: &str) -> (&str, Option<&str>) {
    match text.split_once("\nOutput:") {
        Some((head, rest)) => (head, Some(rest.strip_prefix('\n').unwrap_or(rest))),
        None => (text, None),
    }
}
