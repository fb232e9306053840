//! What an install in Claude Code consists of.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::{event, paths};
use crate::host::Host;
use crate::host::registration::{HookEntry, Registration};
use crate::host::setup::{
    ALLOWED_COMMANDS, HOOK_TIMEOUT_SECONDS, Sample, Scope, Setup, SkillFile, Target, Version,
    VersionNeed,
};

const MOD: &str = include_str!("../../../hooks/register.ts");
/// The line of the mod that names the binary. In the plugin it is found on PATH.
const MOD_BINARY: &str = "const BINARY = 'handoff'";

pub const SETUP: Setup = Setup {
    program: "claude",
    folder_variable: paths::CONFIG_DIR,
    events: &event::NAMES,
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
    first_step: "Start a new Claude Code session and type /handoff.",
    ways_to_unregister: "`handoff uninstall`, `handoff uninstall --project` or \
        `claude plugin uninstall handoff`",
    skills_summary: "all four, and the mod,",
};

pub fn target(scope: Scope, binary: &str) -> Result<Target> {
    let (folder, settings, instructions) = match scope {
        Scope::User => {
            let folder = paths::config_dir()?;
            let instructions = folder.join("CLAUDE.md");
            (folder, "settings.json", instructions)
        }
        // The local settings file, since the registration holds a path of this machine's.
        Scope::Project(root) => (
            root.join(".claude"),
            "settings.local.json",
            root.join("CLAUDE.md"),
        ),
    };
    let skills = folder.join("skills");
    Ok(Target {
        host: Host::Claude,
        settings: folder.join(settings),
        registration: Registration {
            hooks: hooks(binary),
            rules: rules(&skills),
        },
        skills,
        extra_skill_files: mod_files(binary),
        instructions,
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
    SETUP.events.iter().map(entry).collect()
}

fn rules(skills: &Path) -> Vec<String> {
    let mut rules = Vec::new();
    for command in ALLOWED_COMMANDS {
        rules.push(format!("Bash(handoff {command} *)"));
    }
    rules.push("Skill(handoff)".to_owned());
    // In a rule, a second slash marks a path as absolute.
    let skills = paths::posix(skills);
    rules.push(format!("Read(/{skills}/handoff/references/**)"));
    rules
}

/// A skill's folder that has a manifest also loads as a mod, with no marketplace.
fn mod_files(binary: &str) -> Vec<SkillFile> {
    let file = |name: &str, text: String| SkillFile {
        name: format!("compact-handoff/{name}"),
        text,
    };
    let manifest = json!({
        "name": "handoff-swap",
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Replaces the conversation with a handoff",
    });
    let hooks = json!({ "modules": ["./register.ts"] });
    let source = MOD.replace(MOD_BINARY, &format!("const BINARY = {}", json!(binary)));
    vec![
        file(".claude-plugin/plugin.json", format!("{manifest:#}\n")),
        file("hooks/hooks.json", format!("{hooks:#}\n")),
        file("hooks/register.ts", source),
    ]
}
