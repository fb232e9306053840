//! Notices rows that a transcript holds twice, as when the host writes a history out again. Only the latest
//! rows are remembered, so that a hook can store them. A longer replay is known by its prompts: after a
//! repeated prompt, every row older than the newest one read is a repeat too. The messages that a mod's compaction
//! keeps are written again under new ids, and are known by their place and their old times.

use std::collections::{HashSet, VecDeque};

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
    inputs: Latest,
    /// The latest of the agent's rows and of the results of its calls.
    steps: Latest,
    newest: Option<Timestamp>,
    /// The last input was a repeat, and nothing new has come since.
    is_replaying: bool,
    /// A mod's compaction was read, and nothing new has come since.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    follows_replacement: bool,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(transparent)]
struct Latest {
    keys: VecDeque<u64>,
    /// The same keys, to look them up. Rebuilt whenever it falls out of step.
    #[serde(skip)]
    index: HashSet<u64>,
}

impl Repeats {
    pub fn has_seen(&mut self, row: &TranscriptRow) -> bool {
        let time = row.time();
        let is_older = time.is_some() && time < self.newest;
        let content = row.content_of_message();
        if content.is_some() && row.row_source == Some("hook") && time > self.newest {
            self.follows_replacement = true;
            return false;
        }
        if content.is_some() && self.follows_replacement {
            if time.is_some() && time <= self.newest {
                return true;
            }
            self.follows_replacement = false;
        }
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
            let is_known = self
                .inputs
                .remember(INPUTS, key((time, row.content.map(RawValue::get))));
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
            self.is_replaying = self.inputs.remember(INPUTS, identity());
            self.is_replaying
        } else {
            is_step && self.steps.remember(STEPS, identity())
        };
        if !is_repeat && (is_input || is_step) {
            self.is_replaying = false;
            // A boundary is stamped later than the rows that follow it.
            if row.subtype != Some("compact_boundary") {
                self.newest = self.newest.max(time);
            }
        }
        is_repeat
    }

    pub fn shrink(&mut self) {
        let keys = &mut self.steps.keys;
        keys.drain(..keys.len().saturating_sub(FEW_STEPS));
    }
}

impl Latest {
    /// Returns whether the key was there already.
    fn remember(&mut self, limit: usize, key: u64) -> bool {
        if self.index.len() != self.keys.len() {
            self.index = self.keys.iter().copied().collect();
        }
        if !self.index.insert(key) {
            return true;
        }
        if self.keys.len() == limit
            && let Some(oldest) = self.keys.pop_front()
        {
            self.index.remove(&oldest);
        }
        self.keys.push_back(key);
        false
    }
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
