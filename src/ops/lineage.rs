//! Which handoff a save continues, and where that puts it in a thread.

use anyhow::{Result, bail};

use super::conversation::Conversation;
use super::error::NotFound;
use super::select::{self, AtShell};
use super::workspace::Workspace;
use crate::document::{Body, Meta, carry};
use crate::record::ReceiptKind;
use crate::store::{Catalog, StoredHandoff, root_copy};
use crate::text::slug;
use crate::tracker;

/// The thread that a save was told to go in.
pub enum ThreadChoice {
    /// The conversation's own, if it has one.
    Own,
    /// A thread or a handoff to continue. An unknown name starts a thread.
    Named(String),
    New {
        name: Option<String>,
    },
}

/// The handoff that a save continues.
pub struct Parent {
    pub stored: StoredHandoff,
    /// Its rows as the child inherits them.
    pub inherited: Body,
}

pub fn parent(
    conversation: &Conversation,
    catalog: &Catalog,
    choice: &ThreadChoice,
    at_shell: AtShell,
) -> Result<Option<Parent>> {
    let stored = match choice {
        ThreadChoice::New { .. } => None,
        ThreadChoice::Named(name) => named_by_flag(conversation, catalog, name)?,
        ThreadChoice::Own => select::own_handoff(conversation, catalog, at_shell)
            .or_else(|| named_by_opening_prompt(conversation, catalog).cloned()),
    };
    Ok(stored.map(|stored| Parent {
        inherited: inherited_rows(conversation, &stored),
        stored,
    }))
}

/// A new handoff's id, its place in a thread, and what it inherits. The other fields are left empty.
pub fn place_in_thread(
    workspace: &Workspace,
    catalog: &Catalog,
    choice: &ThreadChoice,
    parent: Option<&Parent>,
    objective: &str,
) -> Meta {
    let tail: String = std::iter::repeat_with(|| fastrand::digit(36))
        .take(4)
        .collect();
    let time = workspace.now.strftime("%Y-%m-%d-%H%M");
    let id = format!("{time}-{}-{tail}", slug(objective));
    let Some(Parent { stored, .. }) = parent else {
        return Meta {
            id,
            thread: new_thread_name(workspace, catalog, choice, objective, &tail),
            seq: 1,
            ..Meta::default()
        };
    };
    let old = &stored.handoff.meta;
    let plan = if stored.plan_file().is_file() {
        Some(old.id.clone())
    } else {
        old.plan.clone()
    };
    Meta {
        id,
        thread: old.thread.clone(),
        seq: old.seq.saturating_add(1),
        supersedes: Some(old.id.clone()),
        context: old.context.clone(),
        plan,
        ..Meta::default()
    }
}

fn new_thread_name(
    workspace: &Workspace,
    catalog: &Catalog,
    choice: &ThreadChoice,
    objective: &str,
    tail: &str,
) -> String {
    let chosen = match choice {
        ThreadChoice::Named(name) | ThreadChoice::New { name: Some(name) } => Some(name.clone()),
        _ => tracker::active_bead(&workspace.project),
    };
    let Some(name) = chosen.map(|name| slug(&name)) else {
        // A teammate may be starting a thread with the same title right now.
        return format!("{}-{tail}", slug(objective));
    };
    if catalog.entries.iter().any(|entry| entry.thread() == name) {
        format!("{name}-{tail}")
    } else {
        name
    }
}

/// A part of an id does not count here, as it does elsewhere: a new thread's name often is one.
fn named_by_flag(
    conversation: &Conversation,
    catalog: &Catalog,
    name: &str,
) -> Result<Option<StoredHandoff>> {
    let ending = format!("-{name}");
    let thread = slug(name);
    let found = catalog.all_where(|entry| {
        let is_thread = entry.thread() == name || entry.thread() == thread;
        entry.id() == name || entry.id().ends_with(&ending) || (entry.live && is_thread)
    });
    match found[..] {
        [] if conversation.workspace.folder.join(name).is_file() => {
            Ok(Some(select::pick(conversation, catalog, Some(name))?))
        }
        [] => Ok(None),
        [only] => Ok(Some(only.clone())),
        _ => {
            let ids: Vec<&str> = found.iter().map(|entry| entry.id()).collect();
            bail!(NotFound(format!(
                "`{name}` has several live ends; pass one to --thread: {}",
                ids.join(", ")
            )))
        }
    }
}

/// A chat without the hooks starts from a pasted prompt, which names a handoff or its copy.
fn named_by_opening_prompt<'a>(
    conversation: &Conversation,
    catalog: &'a Catalog,
) -> Option<&'a StoredHandoff> {
    let workspace = conversation.workspace;
    let messages = conversation.record().user_messages();
    let opening = &messages.into_iter().find(|said| said.is_content())?.text;
    for entry in catalog.entries.iter().filter(|entry| !entry.archived) {
        if opening.contains(entry.id()) || opening.contains(&workspace.project.name(&entry.path)) {
            return Some(entry);
        }
    }
    if !opening.contains(root_copy::NAME) {
        return None;
    }
    catalog
        .live()
        .find(|entry| root_copy::is_of(&workspace.store, &entry.hash))
}

fn inherited_rows(conversation: &Conversation, parent: &StoredHandoff) -> Body {
    let mut body = parent.handoff.body.clone();
    if !conversation.vouches(&parent.hash, ReceiptKind::Saved) {
        body.distrust();
        // Nobody has said to keep a secret that a stranger's file holds.
        let secrets = &conversation.workspace.settings.secrets;
        body.objective = secrets.redact(&body.objective);
        for row in body.sections.values_mut().flatten() {
            row.text = secrets.redact(&row.text);
            row.quote = row.quote.as_ref().map(|quote| secrets.redact(quote));
        }
    }
    carry::number(&mut body);
    body
}
