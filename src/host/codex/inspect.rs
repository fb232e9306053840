//! Finds what in Codex's settings would keep our hooks from working: above all, that the user has not
//! approved them. Approval is only ever read here.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::paths;
use super::setup::HOOKS_FILE;
use crate::host::Host;
use crate::host::event::EVENTS;
use crate::host::registration::{self, RegisteredHook};
use crate::host::setup::{Checkout, Fault, Inspection, SettingsFile};
use crate::sys::files;

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

pub fn inspect(checkout: Checkout) -> Inspection {
    let mut inspection = Inspection::default();
    let Ok(home) = paths::home() else {
        return inspection;
    };
    let config_file = home.join("config.toml");
    let config = read_config(&mut inspection, &config_file);
    let users_hooks = home.join(HOOKS_FILE);
    inspection.read(Host::Codex, users_hooks.clone());
    // A linked worktree gets the main one's hooks, if it has a folder of Codex's at all.
    let projects_hooks = checkout.main.join(".codex").join(HOOKS_FILE);
    if projects_hooks != users_hooks && checkout.root.join(".codex").is_dir() {
        inspection.read(Host::Codex, projects_hooks);
    }

    let mut blockers = Vec::new();
    if config["features"]["hooks"] == false {
        let detail = format!("features.hooks in {} is false", config_file.display());
        blockers.push(Fault::new(detail, "remove it"));
    }
    for file in &inspection.settings {
        let is_projects = file.path != users_hooks && registration::has_our_hooks(&file.value);
        if is_projects && !is_trusted(&config, checkout) {
            blockers.push(Fault::new(
                format!(
                    "Codex reads {} only in a trusted project",
                    file.path.display()
                ),
                "start Codex here, and trust the folder when it asks",
            ));
        }
        blockers.extend(unapproved(file, &config));
    }
    inspection.blockers = blockers;
    inspection.hidden_skills = hidden_skills(&config, &config_file);
    inspection.approvals = Some(config_file);
    inspection
}

/// Null if there is no such file, or it is invalid.
fn read_config(inspection: &mut Inspection, path: &Path) -> Value {
    let problem = match files::read_text(path, files::DRAFT_BYTES) {
        Ok(None) => return Value::Null,
        Ok(Some(text)) => match toml::from_str(&text) {
            Ok(config) => return config,
            Err(error) => format!("{} is not TOML: {}", path.display(), error.message()),
        },
        Err(error) => format!("{error:#}"),
    };
    let fault = Fault::new(problem, "mend the file; Codex does not start without it");
    inspection.invalid.push(fault);
    Value::Null
}

fn is_trusted(config: &Value, checkout: Checkout) -> bool {
    let mut projects = config["projects"].as_object().into_iter().flatten();
    projects.any(|(folder, project)| {
        let folder = real(Path::new(folder));
        (folder == checkout.root || folder == checkout.main) && project["trust_level"] == "trusted"
    })
}

fn unapproved(file: &SettingsFile, config: &Value) -> Vec<Fault> {
    let (mut untrusted, mut disabled) = (Vec::new(), Vec::new());
    for event in EVENTS {
        for hook in registration::registered(&file.value, event) {
            let state = stored_state(config, &file.path, event, &hook);
            if state["enabled"] == false {
                disabled.push(event);
            } else if state["trusted_hash"] != trust_hash(event, &hook) {
                untrusted.push(event);
            }
        }
    }
    let mut faults = Vec::new();
    if !untrusted.is_empty() {
        faults.push(Fault::new(
            format!(
                "Codex skips hooks that are not trusted as they stand: {}",
                untrusted.join(", ")
            ),
            "run `codex` in a terminal and approve them when it asks, or in /hooks",
        ));
    }
    if !disabled.is_empty() {
        let detail = format!("switched off in Codex: {}", disabled.join(", "));
        faults.push(Fault::new(detail, "switch them on in /hooks"));
    }
    faults
}

/// What Codex keeps under `hooks.state."FILE:EVENT:GROUP:INDEX"`.
fn stored_state<'a>(
    config: &'a Value,
    file: &Path,
    event: &str,
    hook: &RegisteredHook,
) -> &'a Value {
    let (group, index) = (hook.position.group, hook.position.index);
    let ending = format!(":{}:{group}:{index}", snake_case(event));
    for (key, state) in config["hooks"]["state"].as_object().into_iter().flatten() {
        if let Some(path) = key.strip_suffix(&ending)
            && real(Path::new(path)) == real(file)
        {
            return state;
        }
    }
    &Value::Null
}

/// Codex hashes a hook's definition as JSON with sorted keys, and with its defaults filled in.
fn trust_hash(event: &str, hook: &RegisteredHook) -> String {
    let mut handler = json!({ "async": false, "timeout": DEFAULT_TIMEOUT_SECONDS });
    for key in [
        "type",
        "command",
        "timeout",
        "async",
        "statusMessage",
        "additionalContextLimit",
    ] {
        if !hook.handler[key].is_null() {
            handler[key] = hook.handler[key].clone();
        }
    }
    let mut definition = json!({ "event_name": snake_case(event), "hooks": [handler] });
    if !hook.matcher.is_null() {
        definition["matcher"] = hook.matcher.clone();
    }
    definition.sort_all_objects();
    let digest = Sha256::digest(definition.to_string());
    let hex: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}

fn hidden_skills(config: &Value, config_file: &Path) -> Vec<Fault> {
    let mut faults = Vec::new();
    for entry in config["skills"]["config"].as_array().into_iter().flatten() {
        let path = Path::new(entry["path"].as_str().unwrap_or(""));
        let is_ours = entry["name"] == "handoff" || path.ends_with("handoff/SKILL.md");
        if is_ours && entry["enabled"] == false {
            let detail = format!(
                "skills.config in {} switches $handoff off",
                config_file.display()
            );
            faults.push(Fault::new(detail, "remove that entry"));
        }
    }
    faults
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for c in event.chars() {
        if c.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(c.to_ascii_lowercase());
    }
    name
}

fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_one_that_codex_0_177_reports() {
        let command = "'/a \u{e9}/handoff' hook codex";
        let handler = json!({
            "type": "command", "command": command, "timeout": 10, "additionalContextLimit": 0,
        });
        let settings = json!({ "hooks": { "SessionStart": [{ "hooks": [handler] }] } });
        let hooks = registration::registered(&settings, "SessionStart");
        assert_eq!(
            trust_hash("SessionStart", &hooks[0]),
            "sha256:3351ff6d403beecf648ff691244a9b709b773fed0cfa5f6d34ad2c03ce80e70a"
        );
    }
}
