//! The host's settings.json, edited in place. Pure but for `read`: text goes in and text comes out.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::event::NAMES;
use crate::sys::files;

/// Commands that the model may run without asking. None of them deletes anything or reads outside the project.
const COMMANDS: [&str; 10] = [
    "status", "draft", "save", "resume", "recover", "list", "show", "search", "check", "lint",
];
/// Above the hooks' own deadline, so that the host never has to kill one.
const TIMEOUT_SECONDS: u64 = 10;

/// What an install added besides its hooks, so that uninstall removes nothing that was there before.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Added {
    pub rules: Vec<String>,
    /// Keys such as `hooks` and `hooks.Stop`.
    pub containers: Vec<String>,
}

/// The permission rules for an install whose skills are in `skills`.
pub fn rules(skills: &Path) -> Vec<String> {
    let mut rules: Vec<String> = COMMANDS
        .iter()
        .map(|command| format!("Bash(handoff {command} *)"))
        .collect();
    let folder = skills.to_string_lossy().replace('\\', "/");
    let folder = match folder.split_once(':').filter(|_| cfg!(windows)) {
        Some((drive, rest)) => format!("/{}{rest}", drive.to_lowercase()),
        None => folder,
    };
    rules.extend([
        "Skill(handoff)".to_owned(),
        format!("Read(/{folder}/handoff/references/**)"),
    ]);
    rules
}

/// Reads a settings file as leniently as we edit it.
pub fn read(path: &Path) -> Option<Value> {
    value(&files::read_text(path, files::DRAFT_BYTES).ok()??)
}

pub fn value(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{FEFF}');
    serde_json::from_str(text)
        .ok()
        .or_else(|| Some(parse(text).ok()?.to_serde_value().unwrap_or(json!({}))))
}

/// The line of the first comment or trailing comma: we can edit such a file, and the host rejects it.
pub fn rejected_line(text: &str) -> Option<usize> {
    let text = text.trim_start_matches('\u{FEFF}');
    let error = serde_json::from_str::<serde::de::IgnoredAny>(text)
        .err()
        .filter(|_| !text.trim().is_empty())?;
    // A trailing comma is reported at the bracket after it.
    let before: Vec<&str> = text.lines().take(error.line()).collect();
    let closes = before
        .last()
        .is_some_and(|line| line.trim_start().starts_with([']', '}']));
    let comma = before[..before.len().saturating_sub(1)]
        .iter()
        .rposition(|line| !line.trim().is_empty())
        .filter(|at| closes && before[*at].trim_end().ends_with(','));
    Some(comma.map_or(error.line(), |at| at + 1))
}

/// The binary of each of our hooks for an event.
pub fn registered(settings: &Value, event: &str) -> Vec<String> {
    let groups = settings["hooks"][event].as_array().into_iter().flatten();
    groups
        .filter_map(|group| group["hooks"].as_array())
        .flatten()
        .filter_map(our_binary)
        .collect()
}

pub fn has_our_hooks(settings: &Value) -> bool {
    NAMES
        .iter()
        .any(|event| !registered(settings, event).is_empty())
}

pub fn allows(settings: &Value, rule: &str) -> bool {
    settings["permissions"]["allow"]
        .as_array()
        .is_some_and(|rules| rules.iter().any(|allowed| allowed == rule))
}

/// The key that keeps our hooks from running, if one is set.
pub fn hook_blocker(settings: &Value) -> Option<&'static str> {
    let switched = ["disableAllHooks", "allowManagedHooksOnly"]
        .into_iter()
        .find(|key| settings[key] == true);
    switched
        .or_else(|| (settings["env"]["HANDOFF_DISABLE"] == "1").then_some("env.HANDOFF_DISABLE"))
}

pub fn enables_plugin(settings: &Value) -> bool {
    settings["enabledPlugins"]
        .as_object()
        .is_some_and(|plugins| {
            plugins
                .iter()
                .any(|(name, on)| name.starts_with("handoff@") && on == true)
        })
}

/// Registers `binary` and allows `rules`, replacing what an earlier install put there.
pub fn install(text: &str, binary: &str, rules: &[String], added: &mut Added) -> Result<String> {
    let wanted = json!({ "type": "command", "command": binary, "args": ["hook"], "timeout": TIMEOUT_SECONDS });
    edit(text, |top| {
        let hooks = open(top, "", "hooks", added, CstObject::object_value_or_create)?;
        for event in NAMES {
            let groups = open(
                &hooks,
                "hooks.",
                event,
                added,
                CstObject::array_value_or_create,
            )?;
            let mut kept = false;
            remove_hooks(&groups, |group, hook| {
                let is_current = hook["command"] == wanted["command"]
                    && hook["args"] == wanted["args"]
                    && group.get("matcher").is_none();
                is_current && !std::mem::replace(&mut kept, true)
            });
            if !kept {
                groups.append(input(&json!({ "hooks": [wanted] })));
            }
        }
        let permissions = open(
            top,
            "",
            "permissions",
            added,
            CstObject::object_value_or_create,
        )?;
        let allow = open(
            &permissions,
            "permissions.",
            "allow",
            added,
            CstObject::array_value_or_create,
        )?;
        added
            .rules
            .extract_if(.., |rule| !rules.contains(rule))
            .for_each(|rule| remove_rule(&allow, &rule));
        for rule in rules
            .iter()
            .filter(|rule| find_rule(&allow, rule).is_none())
            .collect::<Vec<_>>()
        {
            allow.append(rule.as_str().into());
            if !added.rules.contains(rule) {
                added.rules.push(rule.clone());
            }
        }
        Ok(())
    })
}

pub fn uninstall(text: &str, added: &Added) -> Result<String> {
    edit(text, |top| {
        let prune = |parent: &CstObject, prefix: &str, key: &str| {
            let property = parent
                .get(key)
                .filter(|_| added.containers.contains(&format!("{prefix}{key}")));
            let is_empty = |node: CstNode| {
                node.children()
                    .iter()
                    .all(|child| child.is_token() || (child.is_trivia() && !child.is_comment()))
            };
            property
                .filter(|property| property.value().is_some_and(is_empty))
                .into_iter()
                .for_each(|property| property.remove());
        };
        if let Some(hooks) = top.object_value("hooks") {
            for event in NAMES {
                hooks
                    .array_value(event)
                    .into_iter()
                    .for_each(|groups| remove_hooks(&groups, |_, _| false));
                prune(&hooks, "hooks.", event);
            }
            prune(top, "", "hooks");
        }
        if let Some((allow, permissions)) = top
            .object_value("permissions")
            .and_then(|found| Some((found.array_value("allow")?, found)))
        {
            added
                .rules
                .iter()
                .for_each(|rule| remove_rule(&allow, rule));
            prune(&permissions, "permissions.", "allow");
            prune(top, "", "permissions");
        }
        Ok(())
    })
}

fn parse(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|error| {
        anyhow!(
            "line {}, column {}: {}",
            error.line_display(),
            error.column_display(),
            error.kind()
        )
    })
}

fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let json = text.trim_start_matches('\u{FEFF}');
    let root = parse(json)?;
    change(
        &root
            .object_value_or_create()
            .context("line 1, column 1: the top level is not an object")?,
    )?;
    Ok(format!("{}{root}", &text[..text.len() - json.len()]))
}

/// The object or array under `key`, made if it is missing.
fn open<T>(
    parent: &CstObject,
    prefix: &str,
    key: &str,
    added: &mut Added,
    get: fn(&CstObject, &str) -> Option<T>,
) -> Result<T> {
    let name = format!("{prefix}{key}");
    // The host reads the last of two equal keys, and we would edit the first.
    let count = parent
        .properties()
        .iter()
        .filter(|property| property.decoded_name().as_deref() == Some(key))
        .count();
    anyhow::ensure!(count < 2, "`{name}` stands there twice");
    if count == 0 && !added.containers.contains(&name) {
        added.containers.push(name.clone());
    }
    get(parent, key).with_context(|| format!("`{name}` has the wrong type"))
}

/// Removes our hooks but for those that `keep` picks, and any group that this empties.
fn remove_hooks(groups: &CstArray, mut keep: impl FnMut(&CstObject, &Value) -> bool) {
    for group in groups.elements().iter().filter_map(CstNode::as_object) {
        let hooks = group
            .array_value("hooks")
            .map(|hooks| hooks.elements())
            .unwrap_or_default();
        let total = hooks.len();
        let goes = |hook: &CstNode| {
            hook.to_serde_value()
                .is_some_and(|hook| our_binary(&hook).is_some() && !keep(&group, &hook))
        };
        let doomed: Vec<CstNode> = hooks.into_iter().filter(goes).collect();
        if doomed.len() == total && total > 0 {
            group.remove()
        } else {
            doomed.into_iter().for_each(CstNode::remove)
        }
    }
}

fn our_binary(hook: &Value) -> Option<String> {
    let command = hook["command"].as_str()?;
    let program = match &hook["args"] {
        Value::Null => command
            .strip_suffix(" hook")
            .filter(|program| !program.contains([';', '&', '|']))?
            .trim_matches(['"', '\'']),
        arguments => Some(command).filter(|_| *arguments == json!(["hook"]))?,
    };
    ["handoff", "handoff.exe"]
        .contains(&program.rsplit(['/', '\\']).next()?)
        .then(|| program.to_owned())
}

fn find_rule(allow: &CstArray, rule: &str) -> Option<CstNode> {
    allow
        .elements()
        .into_iter()
        .rev()
        .find(|element| element.to_serde_value().is_some_and(|value| value == rule))
}

fn remove_rule(allow: &CstArray, rule: &str) {
    find_rule(allow, rule).into_iter().for_each(CstNode::remove);
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Object(map) => CstInputValue::Object(
            map.iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::String(text) => CstInputValue::String(text.clone()),
        other => CstInputValue::Number(other.to_string()),
    }
}
