//! Finds what in Claude Code's settings would keep our hooks, skills or mod from working.

mod permissions;

use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::setup::MOD_NAME;
use super::{compaction, paths};
use crate::host::Host;
use crate::host::setup::skills;
use crate::host::setup::{Checkout, Fault, Inspection, SettingsFile};
use crate::sys::files;
use crate::sys::process::Program;

const CHECKUP_DEADLINE: Duration = Duration::from_secs(10);

pub fn inspect(checkout: Checkout) -> Inspection {
    let mut inspection = Inspection::default();
    let mut files = paths::settings_files(checkout.root);
    // A linked worktree also gets the main one's local settings.
    if checkout.main != checkout.root {
        files.push(checkout.main.join(paths::LOCAL_SETTINGS));
    }
    files.extend(paths::managed_settings(paths::managed_folder()));
    for path in files {
        inspection.read(Host::Claude, path);
    }
    inspection.invalid.extend(mistyped_settings(checkout.root));
    let settings = &inspection.settings;
    inspection.has_plugin = settings.iter().any(|file| enables_plugin(&file.value));
    for file in settings {
        if let Some(key) = hook_blocker(file, inspection.has_plugin) {
            let path = file.path.display();
            let detail = format!("{key} in {path} keeps the hooks from running");
            inspection.blockers.push(Fault::new(detail, "remove it"));
        }
    }
    inspection.hidden_skills = hidden_skills(settings);
    if inspection.has_plugin {
        inspection.hidden_skills.extend(other_plugin(checkout.root));
    }
    inspection.prompts = permissions::obstacles(settings);
    let mut variables = settings.iter().map(|file| &file.value["env"]);
    if compaction::is_forbidden() || variables.any(|env| env[compaction::FORBID] == "1") {
        inspection.hidden_skills.push(Fault::new(
            format!(
                "{} keeps /compact-handoff from swapping",
                compaction::FORBID
            ),
            "set DISABLE_AUTO_COMPACT in its place, or type /clear after each save",
        ));
    }
    inspection
}

/// One value of the wrong type makes the host ignore a whole file. Only the host knows every key's
/// type, so its own checkup is asked. A host that is not on PATH, or gives no such report, finds nothing.
fn mistyped_settings(root: &Path) -> Vec<Fault> {
    let report = Program::new("claude", root, ["doctor"]).and_then(|mut program| {
        // Otherwise the checkup also tries the network.
        program
            .command
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        program.run(CHECKUP_DEADLINE)
    });
    let Ok(report) = report else {
        return Vec::new();
    };
    let lines = report.text.lines();
    let section = lines.skip_while(|line| *line != "Invalid settings");
    let mut faults = Vec::new();
    for line in section.take_while(|line| !line.is_empty()) {
        // The host also lists single entries that it skips, which cost the rest of the file nothing.
        if let Some((file, problem)) = line.trim_start_matches("- ").split_once(" › ")
            && !["skipped", "removed", "ignored"]
                .iter()
                .any(|word| problem.contains(word))
        {
            faults.push(Fault::new(
                format!("Claude Code rejects {file} for {problem}"),
                "correct or remove that setting",
            ));
        }
    }
    faults
}

/// The key that keeps our hooks from running, if one is set.
fn hook_blocker(file: &SettingsFile, has_plugin: bool) -> Option<&'static str> {
    let settings = &file.value;
    if settings["disableAllHooks"] == true {
        return Some("disableAllHooks");
    }
    if settings["env"]["HANDOFF_DISABLE"] == "1" {
        return Some("env.HANDOFF_DISABLE");
    }
    // The host obeys the rest only from an administrator.
    if !file.path.starts_with(paths::managed_folder()) {
        return None;
    }
    if settings["allowManagedHooksOnly"] == true {
        return Some("allowManagedHooksOnly");
    }
    if settings["strictPluginOnlyCustomization"] == true && !has_plugin {
        return Some("strictPluginOnlyCustomization");
    }
    None
}

fn hidden_skills(settings: &[SettingsFile]) -> Vec<Fault> {
    let mut faults = Vec::new();
    for skill in skills::NAMES {
        if let Some((path, value)) = strongest(settings, "skillOverrides", skill)
            && value == "off"
        {
            let detail = format!("skillOverrides in {} switches /{skill} off", path.display());
            faults.push(Fault::new(detail, "remove that entry"));
        }
    }
    let id = format!("{MOD_NAME}@skills-dir");
    if let Some((path, value)) = strongest(settings, "enabledPlugins", &id)
        && value == false
    {
        let path = path.display();
        faults.push(Fault::new(
            format!("enabledPlugins in {path} switches off the mod, and /compact-handoff with it"),
            format!("run `claude plugin enable {id}`"),
        ));
    }
    faults
}

/// The value of `table.key` that counts, and the file that it is in.
fn strongest<'a>(
    settings: &'a [SettingsFile],
    table: &str,
    key: &str,
) -> Option<(&'a Path, &'a Value)> {
    let mut files = settings.iter().rev();
    files.find_map(|file| Some((file.path.as_path(), file.value[table].get(key)?)))
}

fn enables_plugin(settings: &Value) -> bool {
    let mut plugins = settings["enabledPlugins"].as_object().into_iter().flatten();
    plugins.any(|(name, is_on)| name.starts_with("handoff@") && is_on == true)
}

/// The host runs a copy of the plugin, which an upgrade of the binary leaves as it was.
fn other_plugin(root: &Path) -> Option<Fault> {
    let list = paths::config_dir()
        .ok()?
        .join("plugins/installed_plugins.json");
    let list: Value =
        serde_json::from_str(&files::read_text(&list, files::DRAFT_BYTES).ok()??).ok()?;
    let mut plugins = list["plugins"].as_object()?.iter();
    let (id, copies) = plugins.find(|(id, _)| id.starts_with("handoff@"))?;
    let ours = env!("CARGO_PKG_VERSION");
    let theirs = copies
        .as_array()?
        .iter()
        .filter(|copy| {
            copy["projectPath"]
                .as_str()
                .is_none_or(|path| root.starts_with(path))
        })
        .filter_map(|copy| copy["version"].as_str())
        .find(|version| *version != ours)?;
    Some(Fault::new(
        format!("the plugin's hooks and skills are version {theirs}, and this binary is {ours}"),
        format!("upgrade the older one; for the plugin, run `claude plugin update {id}`"),
    ))
}
