//! Finds what in Claude Code's settings would keep our hooks from working.

use std::path::Path;

use serde_json::Value;

use super::paths;
use crate::host::Host;
use crate::host::setup::{Fault, Inspection};

pub fn inspect(root: &Path) -> Inspection {
    let mut inspection = Inspection::default();
    for path in paths::settings_files(root) {
        inspection.read(Host::Claude, path);
    }
    inspection.read(Host::Claude, paths::managed_settings());
    for file in &inspection.settings {
        inspection.has_plugin |= enables_plugin(&file.value);
        if let Some(key) = hook_blocker(&file.value) {
            let path = file.path.display();
            let detail = format!("{key} in {path} keeps the hooks from running");
            inspection.blockers.push(Fault::new(detail, "remove it"));
        }
    }
    inspection
}

/// The key that keeps our hooks from running, if one is set.
fn hook_blocker(settings: &Value) -> Option<&'static str> {
    for key in ["disableAllHooks", "allowManagedHooksOnly"] {
        if settings[key] == true {
            return Some(key);
        }
    }
    if settings["env"]["HANDOFF_DISABLE"] == "1" {
        return Some("env.HANDOFF_DISABLE");
    }
    None
}

fn enables_plugin(settings: &Value) -> bool {
    let mut plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
    plugins.any(|(name, is_on)| name.starts_with("handoff@") && is_on == true)
}
