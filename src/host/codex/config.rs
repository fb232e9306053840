//! The user's settings in Codex that decide when it compacts and when it unloads a session.

use std::path::Path;
use std::time::Duration;

use super::paths;
use crate::host::ContextUse;
use crate::nudge::CompactionPoint;
use crate::sys::files;

const UNLOAD_SECONDS: u64 = 60;

/// Codex compacts at 90% of the model's window, and a rollout reports 95% of that window.
pub fn compaction_point(usage: &ContextUse, root: &Path) -> Option<CompactionPoint> {
    let natural = usage.window.map(|window| window.saturating_mul(18) / 19);
    let key = "model_auto_compact_token_limit";
    let set = number(&root.join(".codex"), key).or_else(|| number(&paths::home().ok()?, key));
    Some(CompactionPoint {
        tokens: natural.into_iter().chain(set).min()?,
        is_estimate: false,
    })
}

/// How long a session stays loaded after its terminal left it.
pub fn unload_delay(home: &Path) -> Duration {
    Duration::from_secs(number(home, "thread_unload_delay_secs").unwrap_or(UNLOAD_SECONDS))
}

fn number(folder: &Path, key: &str) -> Option<u64> {
    let text = files::read_text(&folder.join("config.toml"), files::DRAFT_BYTES).ok()??;
    let table: toml::Table = text.parse().ok()?;
    table.get(key)?.as_integer()?.try_into().ok()
}
