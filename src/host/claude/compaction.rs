//! Works out the context size at which the host will compact. No hook is told, and it is not the
//! window size.

use std::path::Path;

use serde_json::Value;

use super::paths;
use crate::host::{ContextUse, json};
use crate::nudge::CompactionPoint;
use crate::sys::{env, files};

/// The host compacts this many tokens before its compaction window is full.
const BUFFER: u64 = 33_000;
const STANDARD_WINDOW: u64 = 200_000;
/// The compaction window that Claude Code 2.1.358 uses for models with a context of a million tokens.
const LARGE_WINDOW: u64 = 400_000;

/// What the user has set, in variables and settings files.
struct Overrides {
    is_off: bool,
    compaction_window: Option<u64>,
    /// A limit on the model's context.
    context: Option<u64>,
    /// The share of the window at which to compact.
    percent: Option<u64>,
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
        && set.percent.is_none()
    {
        return Some(CompactionPoint {
            tokens,
            is_estimate: false,
        });
    }
    let window = match (set.compaction_window, set.context.or(usage.window)) {
        (Some(window), Some(context)) => window.min(context),
        (Some(window), None) => window,
        (None, Some(context)) => context.min(LARGE_WINDOW),
        (None, None) if usage.tokens > STANDARD_WINDOW => LARGE_WINDOW,
        (None, None) => STANDARD_WINDOW,
    };
    let mut tokens = window.saturating_sub(BUFFER);
    if let Some(percent) = set.percent {
        tokens = tokens.min(window * percent / 100);
    }
    Some(CompactionPoint {
        tokens: tokens.max(1),
        is_estimate: !has_size,
    })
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
        let mut context = number("CLAUDE_CODE_MAX_CONTEXT_TOKENS");
        if context.is_none() && is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT") {
            context = Some(STANDARD_WINDOW);
        }
        Self {
            is_off: is_on("DISABLE_AUTO_COMPACT")
                || is_on("DISABLE_COMPACT")
                || is_enabled == Some(false),
            compaction_window: compaction_window.map(|window| window.clamp(100_000, 1_000_000)),
            context,
            percent: number("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE").filter(|percent| *percent < 100),
        }
    }
}

fn is_on(variable: &str) -> bool {
    env::var(variable).is_some_and(|value| value != "0" && value != "false")
}

fn number(variable: &str) -> Option<u64> {
    let number = env::var(variable)?.parse().ok()?;
    (number > 0).then_some(number)
}
