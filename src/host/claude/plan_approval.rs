//! Tells a plan approved with "clear context" from a `/clear` that the user typed. The host reports both as
//! the same clear, and starts work on the plan before any other event.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::sys::files;

/// The plan and the few rows after it are within this much of the transcript's end.
const TAIL_BYTES: u64 = 1 << 20;
/// Nobody refuses a plan and types `/clear` this quickly.
const AT_ONCE: SignedDuration = SignedDuration::from_millis(1500);

/// `prompt_id` is that of the event: the planning turn's for an approval, and a new one for a typed command.
pub fn caused_clear(transcript: &Path, prompt_id: Option<&str>) -> bool {
    let tail = read_tail(transcript).unwrap_or_default();
    let mut after_plan: Option<Value> = None;
    for line in String::from_utf8_lossy(&tail).lines().rev() {
        let Ok(row) = serde_json::from_str::<Value>(line) else {
            continue;
        };
        if row["isSidechain"] == true {
            continue;
        }
        if row["type"] == "user" {
            after_plan.get_or_insert(row);
        } else if row["type"] == "assistant" {
            // With no row after the plan, its dialog is still open, and no command can be typed.
            return proposes_plan(&row)
                && after_plan.is_none_or(|last| is_same_turn(&last, prompt_id));
        }
    }
    false
}

fn proposes_plan(row: &Value) -> bool {
    let mut blocks = row["message"]["content"].as_array().into_iter().flatten();
    blocks.any(|block| block["name"] == "ExitPlanMode")
}

/// The host files an approval with "clear context" as a refusal, within the turn that proposed the plan.
fn is_same_turn(last_row: &Value, prompt_id: Option<&str>) -> bool {
    if let (Some(ours), Some(theirs)) = (prompt_id, last_row["promptId"].as_str()) {
        return ours == theirs;
    }
    let time: Option<Timestamp> = last_row["timestamp"]
        .as_str()
        .and_then(|time| time.parse().ok());
    time.is_some_and(|time| Timestamp::now().duration_since(time) < AT_ONCE)
}

fn read_tail(transcript: &Path) -> std::io::Result<Vec<u8>> {
    let mut file = files::open(transcript)?;
    let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start))?;
    let mut tail = Vec::new();
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail)
}
