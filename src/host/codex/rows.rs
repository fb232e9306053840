//! A rollout's rows, each parsed in one pass. Most values stay raw until someone needs them, and most never are.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Deserialize)]
pub struct RolloutRow<'a> {
    pub timestamp: Option<&'a str>,
    #[serde(borrow, default)]
    pub ordinal: Json<'a>,
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub payload: Payload<'a>,
}

/// The fields that we read, of any kind of row. An item of the newer shape has those of the older shape's event.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub item: Option<Box<Payload<'a>>>,
    pub id: Json<'a>,
    pub thread_id: Json<'a>,

    // Turns.
    pub turn_id: Json<'a>,
    pub turn_attribution: Json<'a>,
    pub collaboration_mode_kind: Json<'a>,
    pub model: Json<'a>,
    pub error: Json<'a>,
    pub num_turns: Json<'a>,
    pub goal: Json<'a>,
    pub target: Json<'a>,
    pub replacement_history: Option<Vec<Payload<'a>>>,
    pub info: Option<TokenCounts<'a>>,
    pub rate_limits: Option<RateLimits<'a>>,

    // Messages.
    pub role: Json<'a>,
    pub author: Json<'a>,
    pub phase: Json<'a>,
    pub content: Json<'a>,
    pub message: Json<'a>,
    pub text: Json<'a>,
    pub images: Json<'a>,
    pub local_images: Json<'a>,

    // Calls. These four are long and nearly always needed, so they are decoded at once.
    pub arguments: Value,
    pub input: Value,
    pub output: Value,
    pub aggregated_output: Value,
    pub call_id: Json<'a>,
    pub name: Json<'a>,
    pub namespace: Json<'a>,
    pub action: Json<'a>,

    // What became of calls.
    pub status: Json<'a>,
    pub success: Json<'a>,
    pub command: Json<'a>,
    pub cwd: Json<'a>,
    pub source: Json<'a>,
    pub process_id: Json<'a>,
    pub exit_code: Json<'a>,
    pub started_at_ms: Json<'a>,
    pub changes: Json<'a>,
    pub stderr: Json<'a>,
    pub invocation: Json<'a>,
    pub server: Json<'a>,
    pub tool: Json<'a>,
    pub result: Json<'a>,
    #[serde(rename = "kind")]
    pub activity: Json<'a>,
    pub agent_path: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct TokenCounts<'a> {
    pub last_token_usage: Option<TokenUsage<'a>>,
    pub model_context_window: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct TokenUsage<'a> {
    pub total_tokens: Json<'a>,
}

/// One of the user's quotas, each of which has a short period and a long one.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct RateLimits<'a> {
    pub limit_id: Json<'a>,
    pub primary: Option<Period<'a>>,
    pub secondary: Option<Period<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Period<'a> {
    pub used_percent: Json<'a>,
    pub resets_at: Json<'a>,
}

/// A value that is not decoded yet. It may be missing, null or of any type.
#[derive(Default, Clone, Copy, Deserialize)]
#[serde(transparent)]
pub struct Json<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Json<'a> {
    /// Empty unless it is a string.
    pub fn text(self) -> Cow<'a, str> {
        let json = self.json();
        match json.strip_prefix('"').and_then(|it| it.strip_suffix('"')) {
            Some(text) if !text.contains('\\') => Cow::Borrowed(text),
            Some(_) => Cow::Owned(serde_json::from_str(json).unwrap_or_default()),
            None => Cow::Borrowed(""),
        }
    }

    /// A number, which a gateway may write as `12.0` or `"12"`.
    pub fn number(self) -> Option<i64> {
        let number: f64 = self.json().trim_matches('"').parse().ok()?;
        Some(number as i64)
    }

    pub fn count(self) -> Option<u64> {
        self.number()?.try_into().ok()
    }

    pub fn value(self) -> Value {
        self.0
            .and_then(|raw| serde_json::from_str(raw.get()).ok())
            .unwrap_or_default()
    }

    fn json(self) -> &'a str {
        self.0.map_or("", RawValue::get)
    }
}

impl Payload<'_> {
    /// An item has it as its own id, and any other row beside that.
    pub fn call_id(&self) -> String {
        let id = self.call_id.text();
        if id.is_empty() { self.id.text() } else { id }.into_owned()
    }
}

pub fn time_of(line: &[u8]) -> Option<Timestamp> {
    let row: RolloutRow = serde_json::from_slice(line).ok()?;
    row.timestamp?.parse().ok()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// The texts in a value that is a string or a list of parts.
pub fn parts(value: &Value) -> impl Iterator<Item = &str> {
    let listed = list(value).iter().filter_map(|part| part["text"].as_str());
    value.as_str().into_iter().chain(listed)
}

pub fn text_of(value: &Value) -> String {
    parts(value).collect::<Vec<_>>().join("\n")
}

/// What stands between `<name>` and `</name>`.
pub fn tag<'a>(name: &str, text: &'a str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0.trim())
}
