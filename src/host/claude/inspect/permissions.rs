//! Finds the settings that make Claude Code ask about our commands, or refuse them. Its `ask` and
//! `deny` rules beat any `allow` rule.

use regex::Regex;
use serde_json::Value;

use crate::host::claude::setup::SHELLS;
use crate::host::setup::{ALLOWED_COMMANDS, Fault, SettingsFile};
use crate::sys::env;

const POWERSHELL_SWITCH: &str = "CLAUDE_CODE_USE_POWERSHELL_TOOL";

pub fn obstacles(settings: &[SettingsFile]) -> Vec<Fault> {
    let shells = shells_in_use(settings);
    let mut faults = Vec::new();
    for file in settings {
        for (list, effect) in [("deny", "refuse"), ("ask", "ask about")] {
            for rule in rules(&file.value, list) {
                if shells.iter().any(|shell| covers_ours(rule, shell)) {
                    let path = file.path.display();
                    faults.push(Fault::new(
                        format!(
                            "`{rule}` in permissions.{list} of {path} makes Claude Code {effect} \
                             handoff's commands"
                        ),
                        "narrow or remove that rule, which beats every allow rule",
                    ));
                }
            }
        }
    }
    faults
}

fn shells_in_use(settings: &[SettingsFile]) -> Vec<&'static str> {
    let mut strongest_first = settings.iter().rev();
    let switch = strongest_first
        .find_map(|file| {
            file.value["env"][POWERSHELL_SWITCH]
                .as_str()
                .map(str::to_owned)
        })
        .or_else(|| env::var(POWERSHELL_SWITCH));
    if !switch.map_or(cfg!(windows), |value| value != "0") {
        return vec!["Bash"];
    }
    // Denying one shell outright is how people choose the other.
    let is_denied = |shell: &str| {
        let mut denied = settings.iter().flat_map(|file| rules(&file.value, "deny"));
        denied.any(|rule| rule == shell)
    };
    match SHELLS.map(is_denied) {
        [true, false] => vec!["PowerShell"],
        [false, true] => vec!["Bash"],
        _ => SHELLS.to_vec(),
    }
}

fn rules<'a>(settings: &'a Value, list: &str) -> Vec<&'a str> {
    let rules = settings["permissions"][list].as_array();
    rules
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect()
}

/// Whether a rule matches one of the commands that the skills run in `shell`.
fn covers_ours(rule: &str, shell: &str) -> bool {
    let pattern = match rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
        Some((tool, pattern)) if tool == shell => pattern,
        _ => return rule == shell || rule == "*",
    };
    // `:*` is an older way to write ` *`.
    let pattern = regex::escape(&pattern.replace(":*", " *")).replace(r"\*", ".*");
    let Ok(pattern) = Regex::new(&format!("^{pattern} ?$")) else {
        return false;
    };
    let mut commands = ALLOWED_COMMANDS.iter();
    commands.any(|command| pattern.is_match(&format!("handoff {command} ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_rule_that_matches_a_skills_command_covers_it() {
        let covering = ["Bash", "Bash(*)", "Bash(handoff:*)", "Bash(handoff save *)"];
        for rule in covering.into_iter().chain(["Bash(handoff draft)", "*"]) {
            assert!(covers_ours(rule, "Bash"), "{rule}");
        }
        for rule in ["Bash(git push *)", "Bash(handoff forget *)", "PowerShell"] {
            assert!(!covers_ours(rule, "Bash"), "{rule}");
        }
    }
}
