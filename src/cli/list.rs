//! `handoff list`: threads as chains.

use anyhow::Result;
use serde_json::{Value, json};

use super::Untyped;
use super::output::warn;
use crate::briefing::quote;
use crate::ops::conversation::Conversation;
use crate::store::StoredHandoff;
use crate::text::ago;

#[derive(clap::Args)]
pub struct Args {
    /// Include archived threads
    #[arg(short, long)]
    all: bool,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<Untyped> {
    let catalog = conversation.workspace.store.everything();
    catalog
        .skipped
        .iter()
        .for_each(|problem| warn(&format!("skipped: {problem}")));
    let (mut lines, mut threads) = (Vec::new(), Vec::new());
    for mut thread in catalog.threads() {
        thread.retain(|entry| args.all || !entry.archived);
        let Some(name) = thread.first().map(|entry| &entry.handoff.meta.thread) else {
            continue;
        };
        let ends = thread.iter().filter(|entry| entry.live).count();
        let fork = if ends > 1 {
            format!(" (fork: {ends} live ends)")
        } else {
            String::new()
        };
        lines.push(format!("{}{fork}", quote::line(name, 80)));
        for (at, entry) in thread.iter().enumerate() {
            let previous = at.checked_sub(1).map(|before| thread[before].id());
            let parent = entry
                .handoff
                .meta
                .supersedes
                .as_deref()
                .filter(|parent| previous.is_some_and(|previous| previous != *parent));
            lines.push(line(conversation, entry, parent));
        }
        threads.push(json!({ "thread": name, "fork": ends > 1, "handoffs": thread.iter().map(|entry| summary(conversation, entry)).collect::<Vec<_>>() }));
    }
    if lines.is_empty() {
        lines
            .push("No handoffs in this project. /handoff or `handoff sleep` saves one.".to_owned());
    }
    Ok(Untyped::lines(
        &lines,
        json!({ "threads": threads, "skipped": catalog.skipped }),
    )
    .outlined())
}

pub fn standing(conversation: &Conversation, entry: &StoredHandoff) -> &'static str {
    match entry {
        StoredHandoff { archived: true, .. } => "archived",
        StoredHandoff { live: false, .. } => "superseded",
        _ if conversation.is_waiting(entry) => "waiting",
        _ if conversation.was_received(entry) => "live, received",
        _ => "live",
    }
}

pub fn summary(conversation: &Conversation, entry: &StoredHandoff) -> Value {
    let (meta, body) = (&entry.handoff.meta, &entry.handoff.body);
    json!({
        "id": meta.id, "thread": meta.thread, "seq": meta.seq, "supersedes": meta.supersedes, "dialect": entry.handoff.dialect,
        "objective": body.objective, "first": body.first(), "path": entry.path.to_string_lossy(), "time": meta.time,
        "author": meta.author, "branch": meta.branch, "context": meta.context, "feeling": meta.feeling,
        "live": entry.live, "waiting": conversation.is_waiting(entry), "archived": entry.archived,
    })
}

fn line(conversation: &Conversation, entry: &StoredHandoff, parent: Option<&str>) -> String {
    let (workspace, meta) = (conversation.workspace, &entry.handoff.meta);
    let facts = [
        meta.time.map(|time| ago(time, workspace.now)),
        Some(standing(conversation, entry).to_owned()),
        parent.map(|parent| format!("after {parent}")),
        meta.context.clone(),
        meta.branch
            .as_ref()
            .filter(|branch| !workspace.is_on_branch(Some(branch)))
            .map(|branch| format!("on {branch}")),
        (!workspace.is_in_worktree(entry)).then(|| "in another worktree".to_owned()),
        meta.author
            .as_ref()
            .filter(|_| meta.author != workspace.author())
            .map(|author| format!("by {author}")),
        (!entry.is_native()).then(|| workspace.project.name(&entry.path)),
    ];
    let facts: Vec<String> = facts
        .into_iter()
        .flatten()
        .map(|fact| quote::line(&fact, 100))
        .collect();
    format!(
        "  {:>2}. {}\n      {}  {}",
        meta.seq,
        quote::line(&entry.handoff.body.objective, 100),
        meta.id,
        facts.join(", ")
    )
}
