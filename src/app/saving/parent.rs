//! Which handoff a save continues, and where that puts it in a thread.

use anyhow::{Result, anyhow, bail};

use crate::app::error::NotFound;
use crate::app::records::{self, Extent};
use crate::app::sessions::{self, inherit};
use crate::app::threads::{self, AtShell};
use crate::app::{ledger, workspace::Workspace};
use crate::briefing::opening;
use crate::document::{Body, Meta};
use crate::record::{Link, ReceiptKind, Record};
use crate::store::root_copy::{self, CopySource};
use crate::store::{Catalog, StoredHandoff, StoredPlan};
use crate::text::slug;
use crate::tracker;

/// The thread that a save was told to go in.
pub enum ThreadChoice {
    /// The caller's own, if it has one.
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
    /// What the save takes over along with it, if the session had not yet.
    pub links: Vec<Link>,
}

impl Parent {
    /// Whether the caller saved it and has not been compacted since. `record` is the caller's.
    pub fn is_unseen(&self, workspace: &Workspace, record: &Record) -> bool {
        let turn = self.stored.handoff.meta.turns;
        let before = record.said.iter().rfind(|said| Some(said.turn) <= turn);
        self.stored.session() == workspace.caller.session
            && before.is_some_and(|said| said.epoch == record.compactions)
    }
}

pub fn parent(
    workspace: &Workspace,
    choice: &ThreadChoice,
    at_shell: AtShell,
) -> Result<Option<Parent>> {
    let catalog = threads::all(workspace);
    let own = threads::own(workspace, at_shell);
    let stored = match choice {
        ThreadChoice::New { .. } => None,
        ThreadChoice::Named(name) => named_by_flag(workspace, catalog, name)?,
        ThreadChoice::Own => {
            ensure_own_is_whole(workspace, catalog, at_shell)?;
            match &own {
                Some(own) => Some(own.clone()),
                None => named_by_opening_prompt(workspace, catalog)?,
            }
        }
    };
    let Some(stored) = stored else {
        return Ok(None);
    };
    if let Some(cause) = workspace.store.damage(&stored.path) {
        return Err(damaged(&cause));
    }
    let is_new =
        workspace.caller.session.is_some() && own.is_none_or(|own| own.hash != stored.hash);
    let saver = inherit::saver(workspace, &stored).filter(|_| is_new);
    Ok(Some(Parent {
        inherited: threads::rows(workspace, &stored),
        plan: workspace.store.plan_followed_by(&stored),
        links: Vec::from_iter(saver.map(|id| inherit::link_to(workspace, &id))),
        stored,
    }))
}

/// What to tell the user if a save inherits less than they may expect.
pub fn note(
    workspace: &Workspace,
    catalog: &Catalog,
    choice: &ThreadChoice,
    parent: Option<&Parent>,
) -> Option<String> {
    if let Some(parent) = parent {
        return parent.stored.edited.then(|| {
            format!(
                "{} was edited after its save, so its rules and findings are kept as they stand, unchecked.",
                parent.stored.id()
            )
        });
    }
    match choice {
        ThreadChoice::New { .. } => None,
        ThreadChoice::Named(name) => similar_thread_note(catalog, name),
        ThreadChoice::Own if workspace.caller.session.is_some() => lost_parent_note(workspace),
        ThreadChoice::Own => overtaken_parent_note(workspace, catalog),
    }
}

/// Other commands take a part of a name, so this may have been meant as one.
fn similar_thread_note(catalog: &Catalog, name: &str) -> Option<String> {
    let part = slug(name);
    let mut ends = catalog.live().filter(|end| end.is_native());
    let similar = ends.find(|end| end.thread().contains(&part))?;
    Some(format!(
        "`{name}` is only a part of a thread's name, so this starts a new one; `--thread {}` \
         continues that one.",
        catalog.short_name(similar)
    ))
}

/// A shell continues what it resumed only while that is live.
fn overtaken_parent_note(workspace: &Workspace, catalog: &Catalog) -> Option<String> {
    let receipt = ledger::last_handoff(ledger::of_caller(workspace))?;
    let mut entries = catalog.entries.iter();
    let resumed = entries.find(|entry| entry.hash == receipt.hash)?;
    if receipt.action != ReceiptKind::Received || resumed.live {
        return None;
    }
    let end = catalog
        .live()
        .find(|end| end.thread() == resumed.thread())?;
    Some(format!(
        "{}, which was last resumed here, has a newer save, so this starts a new thread; `--thread {}` \
         continues its thread.",
        resumed.id(),
        catalog.short_name(end)
    ))
}

fn lost_parent_note(workspace: &Workspace) -> Option<String> {
    let receipt = ledger::last_handoff(ledger::of_caller(workspace))?;
    if receipt.path().exists() {
        return None;
    }
    let name = workspace.project.name(receipt.path());
    Some(format!(
        "{name}, this session's last handoff, was archived or removed, so nothing is kept from it."
    ))
}

/// A parent that cannot be read is not no parent: going on would drop its rules in silence.
fn ensure_own_is_whole(workspace: &Workspace, catalog: &Catalog, at_shell: AtShell) -> Result<()> {
    let Some(receipt) = ledger::last_handoff(ledger::of_caller(workspace)) else {
        return Ok(());
    };
    let is_parent = workspace.caller.session.is_some()
        || receipt.action == ReceiptKind::Received
        || at_shell == AtShell::ResumedOrSaved;
    let has_whole_copy = catalog
        .entries
        .iter()
        .any(|entry| entry.hash == receipt.hash);
    if is_parent
        && !has_whole_copy
        && let Some(cause) = workspace.store.damage(receipt.path())
    {
        return Err(damaged(&cause));
    }
    Ok(())
}

fn damaged(cause: &str) -> anyhow::Error {
    anyhow!(
        "the handoff to continue is damaged, so its rules cannot be kept: {cause}; restore the \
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
    workspace: &Workspace,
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
        [] if workspace.folder.join(name).is_file() => {
            Ok(Some(threads::pick(workspace, Some(name))?))
        }
        [] => match catalog.skipped_named(&format!("{name}.md")) {
            Some(cause) => Err(damaged(cause)),
            None => Ok(None),
        },
        [only] => Ok(Some(only.clone())),
        _ => {
            let ids: Vec<&str> = found.iter().map(|entry| entry.id()).collect();
            bail!(NotFound(format!(
                "`{name}` has split; pass one to --thread: {}",
                ids.join(", ")
            )))
        }
    }
}

/// A chat without the hooks starts from a pasted prompt, which names a handoff, a session or `HANDOFF.md`. It
/// continues what that was when the prompt was typed.
fn named_by_opening_prompt(
    workspace: &Workspace,
    catalog: &Catalog,
) -> Result<Option<StoredHandoff>> {
    let record = records::of_caller(workspace, Extent::Whole)?.unwrap_or_default();
    let Some(said) = record
        .user_messages()
        .into_iter()
        .find(|said| said.is_content())
    else {
        return Ok(None);
    };
    let (text, typed_at) = (&said.text, said.at.unwrap_or(workspace.now));
    if let Some(found) = opening::find(text) {
        let Ok(session) = sessions::find(workspace, found.session) else {
            return Ok(None);
        };
        let until = records::load(workspace, &session, Extent::Recent).place_at(typed_at);
        let receipt = ledger::last_handoff(ledger::up_to(workspace, &Link { session, until }));
        return Ok(receipt.and_then(|receipt| threads::of_receipt(workspace, &receipt)));
    }
    let mut entries = catalog.entries.iter().filter(|entry| !entry.archived);
    let is_named = |entry: &&StoredHandoff| {
        text.contains(entry.id()) || text.contains(&workspace.project.name(&entry.path))
    };
    if let Some(named) = entries.clone().find(is_named) {
        return Ok(Some(named.clone()));
    }
    let mut files = text
        .split_whitespace()
        .filter(|word| word.contains('/') && word.ends_with(".md"));
    if let Some(cause) = files.find_map(|file| catalog.skipped_named(file)) {
        return Err(damaged(cause));
    }
    // Each save rewrites the copy. With the hooks, the prompt's own has noted what it held.
    let is_seen = workspace
        .session()
        .is_some_and(|session| session.prompted > 0);
    if is_seen
        || !text.contains(root_copy::NAME)
        || !matches!(
            root_copy::source(&workspace.store),
            Some(CopySource::Handoff { .. })
        )
    {
        return Ok(None);
    }
    let was_copied = |entry: &&StoredHandoff| {
        entry.is_native()
            && workspace.is_in_worktree(entry)
            && entry.handoff.meta.time <= Some(typed_at)
    };
    Ok(entries.find(was_copied).cloned())
}
