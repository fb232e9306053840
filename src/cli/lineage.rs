//! Which handoff a save continues, and where that puts it in a thread.

use anyhow::{Result, bail};

use crate::document::{Body, Meta, carry};
use crate::ops::conversation::Conversation;
use crate::ops::error::NotFound;
use crate::ops::select;
use crate::record::{ReceiptKind, Record};
use crate::store::{Catalog, StoredHandoff, root_copy};
use crate::text::slug;
use crate::tracker;

#[derive(clap::Args)]
pub struct Lineage {
    /// Start a thread, for unrelated work
    #[arg(long)]
    new: bool,
    /// Continue this thread or handoff; a new name starts a thread
    #[arg(long, value_name = "NAME")]
    thread: Option<String>,
}

impl Lineage {
    pub fn parent(
        &self,
        conversation: &Conversation,
        catalog: &Catalog,
        record: Option<&Record>,
        is_sleep: bool,
    ) -> Result<Option<StoredHandoff>> {
        if self.new {
            return Ok(None);
        }
        let Some(name) = &self.thread else {
            let opening = record
                .and_then(|record| {
                    record
                        .user_messages()
                        .into_iter()
                        .find(|said| said.is_content())
                })
                .map_or("", |said| &said.text);
            let is_named = |entry: &&StoredHandoff| {
                opening.contains(entry.id())
                    || opening.contains(&conversation.workspace.project.name(&entry.path))
            };
            // The copy at the top of the checkout is of the latest save there.
            let by_copy = || {
                catalog.live().find(|entry| {
                    opening.contains(root_copy::NAME)
                        && root_copy::is_of(&conversation.workspace.store, &entry.hash)
                })
            };
            let named = || {
                catalog
                    .entries
                    .iter()
                    .filter(|entry| !entry.archived)
                    .find(is_named)
                    .or_else(by_copy)
                    .cloned()
            };
            let at_shell = if is_sleep {
                select::AtShell::ResumedOrSaved
            } else {
                select::AtShell::Resumed
            };
            return Ok(select::own_handoff(conversation, catalog, at_shell).or_else(named));
        };
        // A part of an id is too loose here: a new thread's name often is one.
        let (tail, threads) = (format!("-{name}"), [name.clone(), slug(name)]);
        let is_known = |entry: &&StoredHandoff| {
            entry.id().ends_with(&tail)
                || entry.id() == name
                || (entry.live && threads.contains(&entry.handoff.meta.thread))
        };
        let known: Vec<&StoredHandoff> = catalog.entries.iter().filter(is_known).collect();
        match known[..] {
            [] if conversation.workspace.folder.join(name).is_file() => {
                select::pick(conversation, catalog, Some(name)).map(Some)
            }
            [] => Ok(None),
            [only] => Ok(Some(only.clone())),
            _ => bail!(NotFound(format!(
                "`{name}` has several live ends; pass one to --thread: {}",
                known
                    .iter()
                    .map(|entry| entry.id())
                    .collect::<Vec<_>>()
                    .join(", ")
            ))),
        }
    }
}

/// A parent's rows as its child inherits them.
pub fn parent_body(conversation: &Conversation, parent: &StoredHandoff) -> Body {
    let mut body = parent.handoff.body.clone();
    if !conversation.vouches(&parent.hash, ReceiptKind::Saved) {
        body.distrust();
        // Nobody has said to keep a secret that a stranger's file holds.
        let texts = body
            .sections
            .values_mut()
            .flatten()
            .flat_map(|row| row.quote.iter_mut().chain([&mut row.text]));
        texts
            .chain([&mut body.objective])
            .for_each(|text| *text = conversation.workspace.settings.secrets.redact(text));
    }
    carry::number(&mut body);
    body
}

/// Sets the id, the thread and what is inherited.
pub fn place_in_thread(
    conversation: &Conversation,
    meta: &mut Meta,
    body: &Body,
    parent: Option<&StoredHandoff>,
    lineage: &Lineage,
    catalog: &Catalog,
) {
    let tail: String = std::iter::repeat_with(|| fastrand::digit(36))
        .take(4)
        .collect();
    meta.id = format!(
        "{}-{}-{tail}",
        conversation.workspace.now.strftime("%Y-%m-%d-%H%M"),
        slug(&body.objective)
    );
    let Some(parent) = parent else {
        let chosen = lineage
            .thread
            .clone()
            .or_else(|| tracker::active_bead(&conversation.workspace.project))
            .map(|name| slug(&name));
        // A name made from the title gets the tail, since a teammate may be starting the same one right now.
        let is_free = |name: &String| {
            catalog
                .entries
                .iter()
                .all(|entry| entry.handoff.meta.thread != *name)
        };
        meta.thread = chosen.clone().filter(is_free).unwrap_or_else(|| {
            format!("{}-{tail}", chosen.unwrap_or_else(|| slug(&body.objective)))
        });
        meta.seq = 1;
        return;
    };
    let old = &parent.handoff.meta;
    (meta.thread, meta.seq, meta.supersedes) = (
        old.thread.clone(),
        old.seq.saturating_add(1),
        Some(old.id.clone()),
    );
    meta.context.clone_from(&old.context);
    meta.plan = parent
        .plan_file()
        .is_file()
        .then(|| old.id.clone())
        .or_else(|| old.plan.clone());
}
