//! Works out the context size at which the host will compact. No hook is told, and it is not the
//! window size.

use std::path::Path;

use serde_json::Value;

use super::paths;
use crate::host::{ContextUse, json};
use crate::nudge::CompactionPoint;
use crate::sys::{env, files};

/// Set, it removes `/compact` as well as automatic compaction.
pub const FORBID: &str = "DISABLE_COMPACT";

// These figures are what Claude Code 2.1.358 was seen to do.
/// The host compacts this many tokens before its compaction window is full.
const BUFFER: u64 = 33_000;
/// The part of the buffer that is kept for output. A percentage is of the window without it.
const OUTPUT_RESERVE: u64 = 20_000;
const STANDARD_WINDOW: u64 = 200_000;
const LARGE_CONTEXT: u64 = 1_000_000;
/// The compaction window of models with a large context, unless a percentage is set.
const LARGE_WINDOW: u64 = 400_000;
/// The models that get a million tokens only on request, and then compact only when that is full.
const EARLIER_MODELS: [&str; 2] = ["claude-sonnet-4", "claude-opus-4-6"];

/// What the user has set, in variables and settings files.
struct Overrides {
    is_off: bool,
    compaction_window: Option<u64>,
    /// A limit on the model's context.
    context: Option<u64>,
}

/// `None` when automatic compaction is off.
pub fn point(usage: &ContextUse, root: &Path) -> Option<CompactionPoint> {
    let set = Overrides::read(root, usage.model);
    if set.is_off {
        return None;
    }
    let has_size = set.compaction_window.is_some() || set.context.is_some();
    if let Some(tokens) = usage.last_seen
        && !has_size
        && percent().is_none()
    {
        return Some(CompactionPoint {
            tokens,
            is_estimate: false,
        });
    }
    let known_context = set.context.or(usage.window);
    let context = match known_context {
        Some(context) => context,
        None if usage.tokens > STANDARD_WINDOW => LARGE_CONTEXT,
        None => STANDARD_WINDOW,
    };
    let model = usage.model.unwrap_or("");
    let is_earlier = EARLIER_MODELS.iter().any(|name| model.contains(name));
    let window = match set.compaction_window {
        Some(window) => window.min(known_context.unwrap_or(window)),
        None if is_earlier || percent().is_some() => context,
        None => context.min(LARGE_WINDOW),
    };
    Some(CompactionPoint {
        tokens: with_percentage(window.saturating_sub(BUFFER)).max(1),
        is_estimate: !has_size,
    })
}

/// Lowers a compaction point to the user's percentage, which the host leaves out of what it tells a mod.
pub fn with_percentage(point: u64) -> u64 {
    match percent() {
        Some(percent) => point.min(point.saturating_add(BUFFER - OUTPUT_RESERVE) / 100 * percent),
        None => point,
    }
}

pub fn is_forbidden() -> bool {
    is_on(FORBID)
}

fn percent() -> Option<u64> {
    number("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE").filter(|percent| *percent < 100)
}

impl Overrides {
    fn read(root: &Path, model: Option<&str>) -> Self {
        let strongest_first: Vec<Value> = paths::settings_files(root)
            .iter()
            .rev()
            .filter_map(|path| json::value(&files::read_text(path, files::DRAFT_BYTES).ok()??))
            .collect();
        let files = || strongest_first.iter();
        let is_enabled = files().find_map(|file| file["autoCompactEnabled"].as_bool());
        let for_model = |file: &Value| file["modelSettings"][model?]["autoCompactWindow"].as_u64();
        let compaction_window = number("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
            .or_else(|| files().find_map(for_model))
            .or_else(|| files().find_map(|file| file["autoCompactWindow"].as_u64()));
        let mut context = None;
        // The host heeds this only for a model that is not one of its own.
        if model.is_some_and(|name| !name.contains("claude")) {
            context = number("CLAUDE_CODE_MAX_CONTEXT_TOKENS");
        }
        if context.is_none() && is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT") {
            context = Some(STANDARD_WINDOW);
        }
        Self {
            is_off: is_on("DISABLE_AUTO_COMPACT") || is_forbidden() || is_enabled == Some(false),
            compaction_window: compaction_window.map(|window| window.clamp(100_000, LARGE_CONTEXT)),
            context,
        }
    }
}

fn is_on(variable: &str) -> bool {
    env::var(variable).is_some_and(|value| value != "0" && value != "false")
}

/// A positive number, such as `50`, `500k` or `0.5M`.
fn number(variable: &str) -> Option<u64> {
    let text = env::var(variable)?.trim().to_lowercase();
    let scientific = text.replace('k', "e3").replace('m', "e6");
    let number = scientific.parse::<f64>().ok()? as u64;
    (number > 0).then_some(number)
}
