//! Notices rows that a transcript holds twice, as when the host writes a history out again. Only the latest
//! rows are remembered, so that a hook can store them. A longer replay is known by its prompts: after a
//! repeated prompt, every row older than the newest one read is a repeat too.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::host::claude::rows::{Content, TranscriptRow, key};

const INPUTS: usize = 1000;
const STEPS: usize = 1000;
/// How many steps are stored on every prompt.
const FEW_STEPS: usize = 50;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Repeats {
    /// The latest rows that can change a count of turns or compactions.
    inputs: VecDeque<u64>,
    /// The latest of the agent's rows and of the results of its calls.
    steps: VecDeque<u64>,
    newest: Option<Timestamp>,
    /// The last input was a repeat, and nothing new has come since.
    is_replaying: bool,
}

impl Repeats {
    pub fn has_seen(&mut self, row: &TranscriptRow) -> bool {
        let time = row.time();
        let is_older = time.is_some() && time < self.newest;
        let content = row.content_of_message();
        let is_step = match content {
            Some(content) => {
                row.kind == "assistant" || content.blocks_of("tool_result").next().is_some()
            }
            None => false,
        };
        let is_input = match row.kind {
            "user" => !is_step,
            "system" => matches!(row.subtype, Some("compact_boundary" | "local_command")),
            "attachment" => row.queued_command().is_some(),
            _ => false,
        };
        if row.operation == Some("enqueue") && time.is_some() {
            // It has no id, and the same text can be queued twice in a moment.
            let is_known = remember(
                &mut self.inputs,
                INPUTS,
                key((time, row.content.map(RawValue::get))),
            );
            self.is_replaying = is_known && is_older;
            return self.is_replaying;
        }
        if !is_input && self.is_replaying && is_older {
            return true;
        }
        let Some(id) = row.uuid else {
            return false;
        };
        // Some publishers blank ids, so a repeat must match in more than its id.
        let identity = || key((id, row.kind, content.map(sample)));
        let is_repeat = if is_input {
            self.is_replaying = remember(&mut self.inputs, INPUTS, identity());
            self.is_replaying
        } else {
            is_step && remember(&mut self.steps, STEPS, identity())
        };
        if !is_repeat && (is_input || is_step) {
            self.is_replaying = false;
            self.newest = self.newest.max(time);
        }
        is_repeat
    }

    pub fn shrink(&mut self) {
        self.steps
            .drain(..self.steps.len().saturating_sub(FEW_STEPS));
    }
}

/// Returns whether the key was there already.
fn remember(latest: &mut VecDeque<u64>, limit: usize, key: u64) -> bool {
    if latest.contains(&key) {
        return true;
    }
    if latest.len() == limit {
        latest.pop_front();
    }
    latest.push_back(key);
    false
}

/// Enough of a message to tell it from another, without reading all of it.
fn sample<'a>(content: &'a Content) -> (&'a str, Option<&'a str>) {
    let first = content.blocks().first();
    let text = match content {
        Content::Text(text) => text,
        Content::Blocks(_) => first.and_then(|block| block.text).map_or("", RawValue::get),
    };
    (
        &text[..text.floor_char_boundary(200)],
        first.and_then(|block| block.id.or(block.tool_use_id)),
    )
}
