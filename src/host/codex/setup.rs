//! What an install in Codex consists of.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use super::paths;
use crate::host::Host;
use crate::host::event::EVENTS;
use crate::host::registration::{HookEntry, Registration};
use crate::host::setup::skills::{self, SkillFile, SkillText};
use crate::host::setup::{
    ALLOWED_COMMANDS, Fault, HOOK_TIMEOUT_SECONDS, RulesFile, Sample, Scope, Setup, Target,
    Version, VersionNeed,
};
use crate::sys::env;

pub const HOOKS_FILE: &str = "hooks.json";
/// Codex warns at every start about a longer one.
const END_TIMEOUT_SECONDS: u64 = 3;
/// The other skills need a swap, and nothing can start one in Codex.
const SKILLS: [&str; 2] = ["handoff", "handoffplan"];

const QUOTING: &str = "Write an apostrophe as `'\"'\"'`, since any other way keeps the command in \
    the sandbox. In PowerShell, write the draft to a new `.md` file in the drafts folder that `draft` \
    names, and pass its path instead.";

pub const SETUP: Setup = Setup {
    program: "codex",
    folder_variable: "CODEX_HOME",
    hook_arguments: &["hook", "codex"],
    version_needs: &[VersionNeed {
        since: Version([0, 148, 0]),
        needed_by: "the hooks need",
    }],
    upgrade_command: "npm install -g @openai/codex",
    host_flag: " --host codex",
    accepts_bom: false,
    top_level_keys: Some(&["description", "hooks"]),
    needs_approval: true,
    first_step: "Run `codex` in a terminal and approve the hooks when it asks, or in /hooks: \
        until you do, they do not run. Then type $handoff.",
    ways_to_unregister: "`handoff uninstall --host codex`, with or without --project",
    skills_summary: "both",
};

pub fn target(scope: Scope, binary: &str) -> Result<Target> {
    let (folder, settings, top, instructions) = match scope {
        Scope::User => {
            let folder = paths::home()?;
            let home = env::home().context("found no home folder; set HOME")?;
            let (settings, instructions) = (folder.join(HOOKS_FILE), folder.join("AGENTS.md"));
            (folder, settings, home, instructions)
        }
        // In a linked worktree, Codex reads the main one's hooks and not the worktree's own.
        Scope::Project(checkout) => (
            checkout.root.join(".codex"),
            checkout.main.join(".codex").join(HOOKS_FILE),
            checkout.root.to_owned(),
            checkout.root.join("AGENTS.md"),
        ),
    };
    Ok(Target {
        host: Host::Codex,
        settings,
        registration: Registration {
            hooks: hooks(binary),
            rules: Vec::new(),
        },
        skills: top.join(".agents").join("skills"),
        skill_files: skill_files(binary),
        rules_file: Some(RulesFile {
            path: folder.join("rules").join("handoff.rules"),
            text: rules(binary),
        }),
        instructions,
        caveat: caveat(binary),
    })
}

pub fn sample(event: &str, folder: &Path, words: &str) -> Sample {
    let event = json!({
        "hook_event_name": event, "session_id": "sample", "source": "compact", "prompt": words,
        "cwd": folder, "transcript_path": folder.join("sample.jsonl"),
    });
    let header = json!({ "type": "session_meta", "payload": { "id": "sample" } });
    let item = json!({ "type": "UserMessage", "content": [{ "type": "text", "text": words }] });
    let row = json!({ "type": "event_msg", "payload": { "type": "item_completed", "item": item } });
    Sample {
        event: event.to_string(),
        transcript: format!("{header}\n{row}\n"),
    }
}

/// Any change to a handler voids the user's approval of it, so nothing here may vary between releases
/// without need.
fn hooks(binary: &str) -> Vec<HookEntry> {
    let command = format!("{} {}", invocation(binary), SETUP.hook_arguments.join(" "));
    let mut hooks = Vec::new();
    for event in EVENTS {
        let mut handler =
            json!({ "type": "command", "command": command, "timeout": HOOK_TIMEOUT_SECONDS });
        match event {
            "SessionEnd" => handler["timeout"] = END_TIMEOUT_SECONDS.into(),
            // With no limit a full briefing arrives whole. The hook keeps to its own budget.
            "SessionStart" | "UserPromptSubmit" => handler["additionalContextLimit"] = 0.into(),
            _ => {}
        }
        hooks.push(HookEntry { event, handler });
    }
    hooks
}

/// Codex runs commands in the user's shell, which is PowerShell on Windows.
fn invocation(binary: &str) -> String {
    if !needs_quotes(binary) {
        binary.to_owned()
    } else if cfg!(windows) {
        format!("& '{}'", binary.replace('\'', "''"))
    } else {
        format!("'{}'", binary.replace('\'', r#"'"'"'"#))
    }
}

fn needs_quotes(binary: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "/:._-@+".contains(c);
    !binary.chars().all(is_plain)
}

/// No rule matches a program whose name is quoted.
fn caveat(binary: &str) -> Option<Fault> {
    // npx puts its own folder on PATH, for one run.
    let will_stay = |path: &Path| !path.iter().any(|part| part == "node_modules");
    if !needs_quotes(binary) || env::find_program("handoff").is_some_and(|path| will_stay(&path)) {
        return None;
    }
    Some(Fault::new(
        format!(
            "{binary} needs quotes in a shell, so Codex keeps it in its sandbox, where a save from a \
             subfolder fails"
        ),
        "add its folder to PATH in your login profile",
    ))
}

/// The rule lets our commands out of the sandbox, where the state directory, `.git` and all above the
/// session's folder are read-only. Without `host_executable`, it would let out any file named `handoff`.
fn rules(binary: &str) -> String {
    let (paths, commands) = (json!([binary]), json!(ALLOWED_COMMANDS));
    format!(
        "# Written by `handoff install --host codex`. Keep rules of your own in another file.\n\
         host_executable(name=\"handoff\", paths={paths})\n\
         prefix_rule(pattern=[\"handoff\", {commands}], decision=\"allow\")\n"
    )
}

/// Keeps the front matter that Codex reads, and puts the commands in forms that the rule matches.
fn adapt(skill: &mut SkillText, binary: &str) {
    let is_read = |line: &String| line.starts_with("name:") || line.starts_with("description:");
    skill.front_matter.retain(is_read);
    // The model's shell is a login shell, whose profile may reset PATH.
    let (program, finding) = if needs_quotes(binary) {
        (
            "handoff",
            format!(
                "If `handoff` is not on PATH, run it as `{}`",
                invocation(binary)
            ),
        )
    } else {
        (binary, format!("Run `handoff` as `{binary}`, unquoted"))
    };
    let mut body = String::new();
    for line in skill.body.lines() {
        let text = line.trim_start();
        body += &line[..line.len() - text.len()];
        // No rule matches a command that has a here-document.
        match text {
            "# Handoff" | "# Handoff with a plan" => {
                body += &format!("{text}\n\n{finding}, also where its output names a command. ");
                body += "It needs no escalation.";
            }
            "handoff save <<'HANDOFF_END'" => body += &format!("{program} save --text '"),
            "HANDOFF_END" => body += "'",
            _ if text.starts_with("Where that form would") => body += QUOTING,
            _ => body += text,
        }
        body.push('\n');
    }
    skill.body = body;
}

fn skill_files(binary: &str) -> Vec<SkillFile> {
    let mut files = Vec::new();
    for skill in SKILLS {
        files.extend(skills::files(skill, |text| adapt(text, binary)));
    }
    files.push(SkillFile {
        name: "handoffplan/agents/openai.yaml".to_owned(),
        text: "policy:\n  allow_implicit_invocation: false\n".to_owned(),
    });
    files
}
