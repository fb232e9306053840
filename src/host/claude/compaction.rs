//! Works out the context size at which the host will compact. No hook is told, and it is not the window size.

use std::path::Path;

use serde_json::Value;

use super::{host, settings};
use crate::host::ContextUse;
use crate::nudge::CompactionPoint;
use crate::sys::env;

/// The host compacts this many tokens before its compaction window is full.
const BUFFER: u64 = 33_000;
const STANDARD_WINDOW: u64 = 200_000;
/// The compaction window that Claude Code 2.1.358 uses for models with a context of a million tokens.
const LARGE_WINDOW: u64 = 400_000;

/// `None` when automatic compaction is off.
pub fn point(known: &ContextUse, root: &Path) -> Option<CompactionPoint> {
    let is_on =
        |name: &str| env::var(name).is_some_and(|value| !["0", "false"].contains(&value.as_str()));
    let number = |name: &str| {
        env::var(name)?
            .parse::<u64>()
            .ok()
            .filter(|number| *number > 0)
    };
    let files: Vec<Value> = host::settings_files(root)
        .iter()
        .rev()
        .filter_map(|path| settings::read(path))
        .collect();
    if is_on("DISABLE_AUTO_COMPACT")
        || is_on("DISABLE_COMPACT")
        || files
            .iter()
            .find_map(|file| file["autoCompactEnabled"].as_bool())
            == Some(false)
    {
        return None;
    }
    let for_model =
        |file: &Value| file["modelSettings"][known.model?]["autoCompactWindow"].as_u64();
    let configured = number("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
        .or_else(|| files.iter().find_map(for_model))
        .or_else(|| {
            files
                .iter()
                .find_map(|file| file["autoCompactWindow"].as_u64())
        })
        .map(|window| window.clamp(100_000, 1_000_000));
    let capped = number("CLAUDE_CODE_MAX_CONTEXT_TOKENS")
        .or(is_on("CLAUDE_CODE_DISABLE_1M_CONTEXT").then_some(STANDARD_WINDOW));
    let percent = number("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE").filter(|percent| *percent < 100);
    if let Some(tokens) = known
        .last_seen
        .filter(|_| configured.or(capped).or(percent).is_none())
    {
        return Some(CompactionPoint {
            tokens,
            is_estimate: false,
        });
    }
    let guess = if known.tokens > STANDARD_WINDOW {
        LARGE_WINDOW
    } else {
        STANDARD_WINDOW
    };
    let size = capped.or(known.window);
    let window = configured.map_or_else(
        || size.unwrap_or(guess).min(LARGE_WINDOW),
        |window| window.min(size.unwrap_or(window)),
    );
    let tokens = window
        .saturating_sub(BUFFER)
        .min(percent.map_or(u64::MAX, |percent| window * percent / 100));
    Some(CompactionPoint {
        tokens: tokens.max(1),
        is_estimate: configured.or(capped).is_none(),
    })
}
