//! What the hosts' hook protocols have in common. Codex took Claude Code's for its model.

use std::io::{BufRead, Read};

use anyhow::{Context, Result};
use serde::Deserialize;

use serde_json::json;
use serde_json::value::RawValue;

use super::event::{Reply, StartCause};

const INPUT_BYTES: u64 = 32 << 20;

/// Stops at the end of the first value, since some hosts never close the stream.
pub fn read(mut input: impl BufRead) -> Result<Box<RawValue>> {
    if input.fill_buf()?.starts_with(b"\xEF\xBB\xBF") {
        input.consume(3);
    }
    let mut json = serde_json::Deserializer::from_reader(Read::take(input, INPUT_BYTES));
    Box::deserialize(&mut json).context("the event is not JSON of at most 32 MiB")
}

pub fn start_cause(source: Option<&str>) -> StartCause {
    match source {
        Some("clear") => StartCause::Clear,
        Some("compact") => StartCause::Compact,
        Some("fork") => StartCause::Fork,
        Some("startup") | None => StartCause::Startup,
        Some(_) => StartCause::Resume,
    }
}

/// Codex fails a hook for any key that it does not know.
pub fn write(name: &str, reply: &Reply) -> String {
    let mut output = json!({});
    if !reply.to_user.is_empty() {
        output["systemMessage"] = json!(reply.to_user);
    }
    if let Some(context) = &reply.to_model {
        output["hookSpecificOutput"] =
            json!({ "hookEventName": name, "additionalContext": context });
    }
    output.to_string()
}
