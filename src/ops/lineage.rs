//! Which handoff a save continues, and where that puts it in a thread.

use anyhow::{Result, anyhow, bail};

use super::conversation::Conversation;
use super::error::NotFound;
use super::select::{self, AtShell};
use super::workspace::Workspace;
use crate::document::{Body, Meta};
use crate::record::ReceiptKind;
use crate::store::{Catalog, StoredHandoff, StoredPlan, root_copy};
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
    pub plan: Option<StoredPlan>,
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
        ThreadChoice::Own => {
            ensure_own_is_whole(conversation, catalog, at_shell)?;
            match select::own_handoff(conversation, catalog, at_shell) {
                Some(own) => Some(own),
                None => named_by_opening_prompt(conversation, catalog)?.cloned(),
            }
        }
    };
    let Some(stored) = stored else {
        return Ok(None);
    };
    let store = &conversation.workspace.store;
    if let Some(cause) = store.damage(&stored.path) {
        return Err(damaged(&cause));
    }
    Ok(Some(Parent {
        inherited: conversation.standing_body(&stored),
        plan: store.plan_followed_by(&stored),
        stored,
    }))
}

/// What to tell the user if a save inherits less than they may expect.
pub fn note(
    conversation: &Conversation,
    catalog: &Catalog,
    choice: &ThreadChoice,
    parent: Option<&Parent>,
) -> Option<String> {
    if let Some(parent) = parent {
        return parent.stored.edited.then(|| {
            format!(
                "{} was edited after its save, so its rows are carried as they stand, unchecked.",
                parent.stored.id()
            )
        });
    }
    match choice {
        ThreadChoice::New { .. } => None,
        ThreadChoice::Named(name) => similar_thread_note(catalog, name),
        ThreadChoice::Own if conversation.session.is_some() => lost_parent_note(conversation),
        ThreadChoice::Own => overtaken_parent_note(conversation, catalog),
    }
}

/// Other commands take a part of a name, so this may have been meant as one.
fn similar_thread_note(catalog: &Catalog, name: &str) -> Option<String> {
    let part = slug(name);
    let mut ends = catalog.live().filter(|end| end.is_native());
    let similar = ends.find(|end| end.thread().contains(&part))?;
    Some(format!(
        "`{name}` is only a part of a live thread's name, so nothing is carried; `--thread {}` \
         continues that one.",
        catalog.short_name(similar)
    ))
}

/// A shell continues what it resumed only while that is live.
fn overtaken_parent_note(conversation: &Conversation, catalog: &Catalog) -> Option<String> {
    let receipt = conversation.handoff_receipt()?;
    let mut entries = catalog.entries.iter();
    let resumed = entries.find(|entry| entry.hash == receipt.hash)?;
    if receipt.action != ReceiptKind::Received || resumed.live {
        return None;
    }
    let end = catalog
        .live()
        .find(|end| end.thread() == resumed.thread())?;
    Some(format!(
        "{}, which was last resumed here, is superseded, so nothing is carried; `--thread {}` \
         continues its thread.",
        resumed.id(),
        catalog.short_name(end)
    ))
}

fn lost_parent_note(conversation: &Conversation) -> Option<String> {
    let receipt = conversation.handoff_receipt()?;
    if receipt.path.exists() {
        return None;
    }
    let name = conversation.workspace.project.name(&receipt.path);
    Some(format!(
        "{name}, this session's last handoff, was archived or removed, so nothing is carried from it."
    ))
}

/// A parent that cannot be read is not no parent: going on would drop its rules in silence.
fn ensure_own_is_whole(
    conversation: &Conversation,
    catalog: &Catalog,
    at_shell: AtShell,
) -> Result<()> {
    let Some(receipt) = conversation.handoff_receipt() else {
        return Ok(());
    };
    let is_parent = conversation.session.is_some()
        || receipt.action == ReceiptKind::Received
        || at_shell == AtShell::ResumedOrSaved;
    let has_whole_copy = catalog
        .entries
        .iter()
        .any(|entry| entry.hash == receipt.hash);
    if is_parent
        && !has_whole_copy
        && let Some(cause) = conversation.workspace.store.damage(&receipt.path)
    {
        return Err(damaged(&cause));
    }
    Ok(())
}

fn damaged(cause: &str) -> anyhow::Error {
    anyhow!(
        "the handoff to continue is damaged, so its rules cannot be carried: {cause}; restore the \
         file, name another with --thread, or pass --new to start a thread without them"
    )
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
    let Some(Parent {
        stored,
        plan: followed,
        ..
    }) = parent
    else {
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
        phases_done: followed
            .as_ref()
            .map_or_else(Vec::new, |plan| plan.done.clone()),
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
    let mut found = catalog.all_where(|entry| {
        let is_thread = entry.thread() == name || entry.thread() == thread;
        entry.id() == name || (entry.live && is_thread)
    });
    if found.is_empty() {
        found = catalog.by_part_of_id(name, |id| id.ends_with(&ending));
    }
    match found[..] {
        [] if conversation.workspace.folder.join(name).is_file() => {
            Ok(Some(select::pick(conversation, catalog, Some(name))?))
        }
        [] => match catalog
            .skipped
            .iter()
            .find(|cause| cause.contains(&format!("{name}.md")))
        {
            Some(cause) => Err(damaged(cause)),
            None => Ok(None),
        },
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
) -> Result<Option<&'a StoredHandoff>> {
    let Workspace { project, store, .. } = conversation.workspace;
    let messages = conversation.record().user_messages();
    let Some(opening) = messages.into_iter().find(|said| said.is_content()) else {
        return Ok(None);
    };
    let opening = &opening.text;
    for entry in catalog.entries.iter().filter(|entry| !entry.archived) {
        if opening.contains(entry.id()) || opening.contains(&project.name(&entry.path)) {
            return Ok(Some(entry));
        }
    }
    for file in opening
        .split_whitespace()
        .filter(|word| word.contains('/') && word.ends_with(".md"))
    {
        if let Some(cause) = catalog.skipped.iter().find(|cause| cause.contains(file)) {
            return Err(damaged(cause));
        }
    }
    if !opening.contains(root_copy::NAME) {
        return Ok(None);
    }
    Ok(catalog
        .live()
        .find(|entry| root_copy::is_of(store, &entry.hash)))
}
