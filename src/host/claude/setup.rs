//! What an install in Claude Code consists of.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::paths;
use crate::host::Host;
use crate::host::event::EVENTS;
use crate::host::registration::{HookEntry, Registration};
use crate::host::setup::skills::{self, SkillFile};
use crate::host::setup::{
    ALLOWED_COMMANDS, Checkout, HOOK_TIMEOUT_SECONDS, Sample, Scope, Setup, Target, Version,
    VersionNeed,
};

/// The tools that run commands.
pub const SHELLS: [&str; 2] = ["Bash", "PowerShell"];
pub const MOD_NAME: &str = "handoff-swap";
const MOD_SOURCES: [(&str, &str); 3] = [
    ("carried.ts", include_str!("../../../hooks/carried.ts")),
    ("register.ts", include_str!("../../../hooks/register.ts")),
    ("skills.ts", include_str!("../../../hooks/skills.ts")),
];
/// The line of the mod that names the binary. In the plugin it is found on PATH.
const MOD_BINARY: &str = "const BINARY = 'handoff'";

pub const SETUP: Setup = Setup {
    program: "claude",
    folder_variable: paths::CONFIG_DIR,
    hook_arguments: &["hook"],
    version_needs: &[
        VersionNeed {
            since: Version([2, 1, 139]),
            needed_by: "the hooks (exec form) need",
        },
        VersionNeed {
            since: Version([2, 1, 214]),
            needed_by: "delivery after /clear and crash notices need",
        },
        VersionNeed {
            since: Version([2, 1, 287]),
            needed_by: "the swap (a mod) needs",
        },
    ],
    upgrade_command: "claude update",
    host_flag: "",
    accepts_bom: true,
    top_level_keys: None,
    needs_approval: false,
    first_step: "It works from the next session on, with nothing to type. /handoff adds the agent's own notes.",
    ways_to_unregister: "`handoff uninstall`, `handoff uninstall --project` or \
        `claude plugin uninstall handoff`",
    skills_summary: "all four, and the plugin that comes with them,",
};

pub fn target(scope: Scope, binary: &str) -> Result<Target> {
    let (folder, settings, instructions) = match scope {
        Scope::User => {
            let folder = paths::config_dir()?;
            let (settings, instructions) = (folder.join("settings.json"), folder.join("CLAUDE.md"));
            (folder, settings, instructions)
        }
        // The local settings file, since the registration holds a path of this machine's.
        Scope::Project(Checkout { root, .. }) => (
            root.join(".claude"),
            root.join(paths::LOCAL_SETTINGS),
            root.join("CLAUDE.md"),
        ),
    };
    let skills = folder.join("skills");
    Ok(Target {
        host: Host::Claude,
        settings,
        registration: Registration {
            hooks: hooks(binary),
            rules: rules(&skills),
        },
        skills,
        skill_files: skill_files(binary),
        rules_file: None,
        instructions,
        caveat: None,
    })
}

pub fn sample(event: &str, folder: &Path, words: &str) -> Sample {
    let event = json!({
        "hook_event_name": event, "session_id": "sample", "source": "compact", "prompt": words,
        "cwd": folder, "transcript_path": folder.join("sample.jsonl"),
    });
    let row = json!({ "type": "user", "message": { "role": "user", "content": words } });
    Sample {
        event: event.to_string(),
        transcript: format!("{row}\n"),
    }
}

/// In exec form, which needs no shell and so no quoting.
fn hooks(binary: &str) -> Vec<HookEntry> {
    let handler = json!({
        "type": "command",
        "command": binary,
        "args": SETUP.hook_arguments,
        "timeout": HOOK_TIMEOUT_SECONDS,
    });
    let entry = |&event| HookEntry {
        event,
        handler: handler.clone(),
    };
    EVENTS.iter().map(entry).collect()
}

fn rules(skills: &Path) -> Vec<String> {
    let mut rules = Vec::new();
    for shell in SHELLS {
        for command in ALLOWED_COMMANDS {
            rules.push(format!("{shell}(handoff {command} *)"));
        }
    }
    rules.push("Skill(handoff)".to_owned());
    // In a rule, a second slash marks a path as absolute.
    let skills = paths::posix(skills);
    rules.push(format!("Read(/{skills}/handoff/references/**)"));
    rules
}

/// The hints are added here, since claude.ai refuses an uploaded skill that has one.
fn skill_files(binary: &str) -> Vec<SkillFile> {
    let mut files = Vec::new();
    for skill in skills::NAMES {
        let hint = match skill {
            "handoff" => "[write|resume|read|review] [note]",
            "compact-handoff" => "[cancel] [note]",
            _ => "[note]",
        };
        files.extend(skills::files(skill, |text| {
            text.front_matter.push(format!("argument-hint: \"{hint}\""));
        }));
    }
    files.extend(mod_files(binary));
    files
}

/// A skill's folder that has a manifest also loads as a mod, with no marketplace.
fn mod_files(binary: &str) -> Vec<SkillFile> {
    let file = |name: &str, text: String| SkillFile {
        name: format!("compact-handoff/{name}"),
        text,
    };
    let manifest = json!({
        "name": MOD_NAME,
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Replaces the conversation with a handoff",
    });
    let hooks = json!({ "modules": ["./register.ts"] });
    let mut files = vec![
        file(".claude-plugin/plugin.json", format!("{manifest:#}\n")),
        file("hooks/hooks.json", format!("{hooks:#}\n")),
    ];
    let with_path = format!("const BINARY = {}", json!(binary));
    for (name, source) in MOD_SOURCES {
        let text = source.replace(MOD_BINARY, &with_path);
        files.push(file(&format!("hooks/{name}"), text));
    }
    files
}
