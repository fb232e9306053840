//! Our hooks and permission rules in a host's settings file. Pure: text goes in and text comes out.
//!
//! Hosts nest hooks alike: `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`, where the inner object is a group.

use anyhow::{Context, Result, ensure};
use jsonc_parser::cst::{CstArray, CstNode, CstObject};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::json;
use crate::shell;

/// What an install puts in the settings file.
pub struct Registration {
    pub hooks: Vec<HookEntry>,
    /// Entries of `permissions.allow`.
    pub rules: Vec<String>,
}

pub struct HookEntry {
    pub event: &'static str,
    pub handler: Value,
}

/// What an install added besides its hooks, so that uninstall removes nothing that was there before.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Added {
    pub rules: Vec<String>,
    /// Dotted keys such as `hooks` and `hooks.Stop`.
    pub containers: Vec<String>,
}

impl Registration {
    /// Adds the hooks and rules, replacing what an earlier install put there.
    pub fn add_to(&self, text: &str, added: &mut Added) -> Result<String> {
        json::edit(text, |top| {
            let hooks = open(top, "hooks", added, CstObject::object_value_or_create)?;
            for entry in &self.hooks {
                let path = format!("hooks.{}", entry.event);
                let groups = open(&hooks, &path, added, CstObject::array_value_or_create)?;
                add_hook(&groups, &entry.handler);
            }
            self.add_rules(top, added)
        })
    }

    fn add_rules(&self, top: &CstObject, added: &mut Added) -> Result<()> {
        if self.rules.is_empty() {
            return Ok(());
        }
        let permissions = open(top, "permissions", added, CstObject::object_value_or_create)?;
        let path = "permissions.allow";
        let allow = open(&permissions, path, added, CstObject::array_value_or_create)?;
        for outdated in added
            .rules
            .extract_if(.., |rule| !self.rules.contains(rule))
        {
            remove_rule(&allow, &outdated);
        }
        for rule in &self.rules {
            if find_rule(&allow, rule).is_some() {
                continue;
            }
            allow.append(rule.as_str().into());
            if !added.rules.contains(rule) {
                added.rules.push(rule.clone());
            }
        }
        Ok(())
    }
}

/// Takes out every hook of ours, and what `added` lists.
pub fn remove_from(text: &str, added: &Added) -> Result<String> {
    json::edit(text, |top| {
        if let Some(hooks) = top.object_value("hooks") {
            for property in hooks.properties() {
                let (Some(event), Some(groups)) = (property.decoded_name(), property.array_value())
                else {
                    continue;
                };
                for hook in our_hooks(&groups) {
                    hook.remove();
                }
                prune(&hooks, &format!("hooks.{event}"), added);
            }
            prune(top, "hooks", added);
        }
        if let Some(permissions) = top.object_value("permissions")
            && let Some(allow) = permissions.array_value("allow")
        {
            for rule in &added.rules {
                remove_rule(&allow, rule);
            }
            prune(&permissions, "permissions.allow", added);
            prune(top, "permissions", added);
        }
        Ok(())
    })
}

/// One of our hooks in a settings file.
pub struct RegisteredHook<'a> {
    pub call: Invocation,
    pub position: HandlerPlace,
    pub matcher: &'a Value,
    pub handler: &'a Value,
}

/// A program with its arguments.
pub struct Invocation {
    pub binary: String,
    pub arguments: Vec<String>,
}

/// Where a handler stands among those of its event.
#[derive(Clone, Copy, PartialEq)]
pub struct HandlerPlace {
    pub group: usize,
    pub index: usize,
}

/// Our hooks for an event.
pub fn registered<'a>(settings: &'a Value, event: &str) -> Vec<RegisteredHook<'a>> {
    let mut hooks = Vec::new();
    for (position, handler) in handlers(settings, event) {
        if let Some(call) = our_call(handler) {
            hooks.push(RegisteredHook {
                call,
                position,
                matcher: &settings["hooks"][event][position.group]["matcher"],
                handler,
            });
        }
    }
    hooks
}

pub fn has_our_hooks(settings: &Value) -> bool {
    events(settings).any(|event| !registered(settings, event).is_empty())
}

/// The events in which a hook that is not ours stands elsewhere in `new` than in `old`.
pub fn events_with_moved_hooks(old: &Value, new: &Value) -> Vec<String> {
    let theirs = |settings, event| {
        let mut all = handlers(settings, event);
        all.retain(|(_, handler)| our_call(handler).is_none());
        all
    };
    let moved = events(old).filter(|event| theirs(old, event) != theirs(new, event));
    moved.map(str::to_owned).collect()
}

fn events(settings: &Value) -> impl Iterator<Item = &str> {
    let events = settings["hooks"].as_object().into_iter().flatten();
    events.map(|(event, _)| event.as_str())
}

fn handlers<'a>(settings: &'a Value, event: &str) -> Vec<(HandlerPlace, &'a Value)> {
    let elements = |list: &'a Value| list.as_array().into_iter().flatten().enumerate();
    let mut handlers = Vec::new();
    for (group, value) in elements(&settings["hooks"][event]) {
        for (index, handler) in elements(&value["hooks"]) {
            handlers.push((HandlerPlace { group, index }, handler));
        }
    }
    handlers
}

pub fn allows(settings: &Value, rule: &str) -> bool {
    let rules = settings["permissions"]["allow"].as_array();
    rules.is_some_and(|rules| rules.iter().any(|allowed| allowed == rule))
}

/// One of our hooks, where it stands in the file.
struct PlacedHook {
    group: CstObject,
    node: CstNode,
    handler: Value,
}

impl PlacedHook {
    /// The group goes with its last hook.
    fn remove(self) {
        let siblings = self.group.array_value("hooks");
        if siblings.is_some_and(|hooks| hooks.elements().len() == 1) {
            self.group.remove();
        } else {
            self.node.remove();
        }
    }
}

fn our_hooks(groups: &CstArray) -> Vec<PlacedHook> {
    let mut found = Vec::new();
    for group in groups.elements().iter().filter_map(CstNode::as_object) {
        let Some(hooks) = group.array_value("hooks") else {
            continue;
        };
        for node in hooks.elements() {
            if let Some(handler) = node.to_serde_value()
                && our_call(&handler).is_some()
            {
                found.push(PlacedHook {
                    group: group.clone(),
                    node,
                    handler,
                });
            }
        }
    }
    found
}

/// Leaves exactly one hook of ours among an event's groups. It is appended, or updated where it
/// stands, since a host may tie its approval of the user's hooks to their positions.
fn add_hook(groups: &CstArray, wanted: &Value) {
    let mut is_present = false;
    for hook in our_hooks(groups) {
        if is_present || hook.group.get("matcher").is_some() {
            hook.remove();
            continue;
        }
        is_present = true;
        if !is_current(&hook.handler, wanted)
            && let Some(siblings) = hook.group.array_value("hooks")
            && let Some(index) = hook.node.element_index()
        {
            // The parser's own `replace_with` indents the new object one level too little.
            siblings.insert(index, json::input(wanted));
            hook.node.remove();
        }
    }
    if !is_present {
        groups.append(json::input(&json!({ "hooks": [wanted] })));
    }
}

/// A timeout that the user changed, and keys that they added, are theirs to keep.
fn is_current(handler: &Value, wanted: &Value) -> bool {
    let mut fields = wanted.as_object().into_iter().flatten();
    handler["args"] == wanted["args"]
        && fields.all(|(key, value)| key == "timeout" || handler[key] == *value)
}

/// What a handler runs, if that is this tool's hook for any host.
fn our_call(handler: &Value) -> Option<Invocation> {
    let command = handler["command"].as_str()?;
    let mut words = vec![command.to_owned()];
    if let Some(arguments) = handler.get("args") {
        words.extend(Vec::<String>::deserialize(arguments).ok()?);
    } else {
        // A line that does anything more is the user's own.
        let [only] = &shell::commands(command)[..] else {
            return None;
        };
        words.clone_from(&only.words);
    }
    match &words[..] {
        [program, verb] | [program, verb, _] if shell::is_handoff(program) && verb == "hook" => {
            Some(Invocation {
                binary: program.clone(),
                arguments: words[1..].to_vec(),
            })
        }
        _ => None,
    }
}

/// The object or array at the dotted `path`, whose last key is in `parent`. It is made if it is missing.
fn open<T>(
    parent: &CstObject,
    path: &str,
    added: &mut Added,
    get_or_create: fn(&CstObject, &str) -> Option<T>,
) -> Result<T> {
    let key = last_key(path);
    let properties = parent.properties();
    let count = properties
        .iter()
        .filter(|property| property.decoded_name().as_deref() == Some(key))
        .count();
    // The host reads the last of two equal keys, and we would edit the first.
    ensure!(count < 2, "`{path}` stands there twice");
    if count == 0 && !added.containers.iter().any(|made| made == path) {
        added.containers.push(path.to_owned());
    }
    get_or_create(parent, key).with_context(|| format!("`{path}` has the wrong type"))
}

/// Removes the container at `path` if an install made it and nothing is left in it, not even a comment.
fn prune(parent: &CstObject, path: &str, added: &Added) {
    let is_blank = |node: &CstNode| node.is_token() || (node.is_trivia() && !node.is_comment());
    if added.containers.iter().any(|made| made == path)
        && let Some(property) = parent.get(last_key(path))
        && let Some(container) = property.value()
        && container.children().iter().all(is_blank)
    {
        property.remove();
    }
}

fn last_key(path: &str) -> &str {
    path.rsplit_once('.').map_or(path, |(_, key)| key)
}

fn find_rule(allow: &CstArray, rule: &str) -> Option<CstNode> {
    let mut elements = allow.elements().into_iter();
    elements.rfind(|element| element.to_serde_value().is_some_and(|value| value == rule))
}

fn remove_rule(allow: &CstArray, rule: &str) {
    if let Some(element) = find_rule(allow, rule) {
        element.remove();
    }
}
