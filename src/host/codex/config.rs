//! The user's settings in Codex that decide when it compacts, what a hook may say and when a session ends.

use std::path::Path;
use std::time::Duration;

use super::paths;
use super::rows::list;
use crate::host::{ContextUse, json};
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

/// A hook cannot tell which handler started it, so each of ours that gives briefings must have no limit.
pub fn lifts_hook_cap(root: &Path) -> bool {
    let mut limits = Vec::new();
    for folder in paths::home().into_iter().chain([root.join(".codex")]) {
        let text = files::read_text(&folder.join("hooks.json"), files::DRAFT_BYTES);
        let Some(file) = text.ok().flatten().and_then(|text| json::value(&text)) else {
            continue;
        };
        let groups = ["SessionStart", "UserPromptSubmit"].map(|event| list(&file["hooks"][event]));
        for handler in groups
            .into_iter()
            .flatten()
            .flat_map(|group| list(&group["hooks"]))
        {
            if handler["command"]
                .as_str()
                .is_some_and(|line| line.ends_with(" hook codex"))
            {
                limits.push(handler["additionalContextLimit"].as_u64());
            }
        }
    }
    !limits.is_empty() && limits.iter().all(|limit| *limit == Some(0))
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
