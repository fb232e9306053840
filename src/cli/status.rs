//! `handoff status`: the recap, and what a bare `/handoff` would do.

use anyhow::Result;
use serde_json::json;

use super::{Untyped, list};
use crate::briefing::{quote, row_text};
use crate::document::{Section, fields};
use crate::ops::conversation::Conversation;
use crate::ops::select;
use crate::record::Record;
use crate::store::{Catalog, StoredHandoff};
use crate::text::ago;
use crate::tracker;

#[derive(clap::Args)]
pub struct Args {
    /// How many recent handoffs to show
    #[arg(short = 'n', long = "limit", value_name = "N", default_value_t = 3)]
    number: usize,
    /// Show every row of each
    #[arg(long)]
    full: bool,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<Untyped> {
    let record = conversation.checked_record()?.cloned();
    let workspace = conversation.workspace;
    let (catalog, settings) = (workspace.store.everything(), &workspace.settings);
    let recent: Vec<&StoredHandoff> = catalog
        .entries
        .iter()
        .filter(|entry| !entry.archived)
        .take(args.number)
        .collect();
    let mut lines = vec![
        if catalog.entries.is_empty() {
            "No handoffs in this project yet."
        } else {
            "Recent handoffs"
        }
        .to_owned(),
    ];
    for entry in &recent {
        lines.push(format!(
            "  {} [{}]",
            select::describe(conversation.workspace, entry),
            list::standing(conversation, entry)
        ));
        lines.extend(
            details(entry, args.full)
                .iter()
                .flat_map(|text| text.lines())
                .map(|line| format!("    {line}")),
        );
    }
    let tasks = tracker::tasks(&workspace.project, settings);
    let task_lines = tasks.as_ref().map_or_else(
        |error| vec![format!("(not available: {error:#})")],
        Vec::clone,
    );
    let crashed: Vec<_> = conversation
        .workspace
        .sessions()
        .into_iter()
        .filter(|session| {
            session.was_used()
                && Some(&session.id) != conversation.session.as_ref()
                && session.has_crashed()
        })
        .take(5)
        .collect();
    let crash_lines = crashed
        .iter()
        .map(|session| {
            format!(
                "last active {}: handoff recover {}",
                ago(session.last_seen(), workspace.now),
                session.id
            )
        })
        .collect();
    for (heading, rows) in [
        ("Tasks", task_lines),
        ("Crashed sessions", crash_lines),
        (
            "Skipped files",
            catalog.skipped.iter().take(5).cloned().collect(),
        ),
    ] {
        lines.extend((!rows.is_empty()).then(|| format!("\n{heading}")));
        lines.extend(
            rows.iter()
                .map(|row| format!("  {}", quote::line(row, 300))),
        );
    }
    let (mode, reason) = bare(conversation, &catalog, record.as_ref());
    lines.push(format!("\nBare /handoff: {mode}\n  {reason}"));
    lines.push(format!(
        "  Settings: confirm={} resume={} commit={}",
        settings.confirm, settings.resume, settings.commit
    ));
    let json = json!({
        "mode": mode,
        "reason": reason,
        "handoffs": recent.iter().map(|entry| list::summary(conversation, entry)).collect::<Vec<_>>(),
        "tasks": tasks.unwrap_or_default(),
        "crashed": crashed.iter().map(|session| json!({ "session": session.id, "last_active": session.last_seen() })).collect::<Vec<_>>(),
        "skipped": catalog.skipped,
        "settings": { "confirm": settings.confirm, "resume": settings.resume, "commit": settings.commit },
    });
    Ok(Untyped::lines(&lines, json).outlined())
}

fn bare(
    conversation: &Conversation,
    catalog: &Catalog,
    record: Option<&Record>,
) -> (&'static str, String) {
    let workspace = conversation.workspace;
    let noted = conversation
        .session
        .as_ref()
        .and_then(|id| workspace.state.session(id));
    // With no transcript, only the hooks can tell that there was a turn before this one.
    let has_work = record.map_or_else(
        || noted.is_some_and(|session| session.window.is_some() || session.background.is_some()),
        Record::has_work,
    );
    if has_work || (conversation.session.is_some() && !conversation.receipts().is_empty()) {
        return (
            "write",
            "This conversation has work of its own, or has already used a handoff.".to_owned(),
        );
    }
    match select::candidates(conversation, catalog)
        .into_iter()
        .filter(|entry| conversation.is_waiting(entry))
        .collect::<Vec<_>>()[..]
    {
        [] => {}
        [only] => {
            return (
                "resume",
                format!(
                    "Waiting: {}",
                    select::describe(conversation.workspace, only)
                ),
            );
        }
        ref several => {
            return (
                "resume",
                format!(
                    "{} handoffs wait; `handoff resume` lists them.",
                    several.len()
                ),
            );
        }
    }
    let ledgers: Vec<_> = workspace
        .store
        .receipt_folders()
        .into_iter()
        .chain([workspace.state.receipts()])
        .collect();
    let received: Vec<&StoredHandoff> = catalog
        .live()
        .filter(|entry| conversation.was_received(entry) && workspace.is_in_worktree(entry))
        .take(20)
        .collect();
    let slips: Vec<_> = ledgers
        .iter()
        .flat_map(|ledger| ledger.files(|hash, _| received.iter().any(|entry| entry.hash == hash)))
        .collect();
    let touched = |entry: &&StoredHandoff| {
        slips
            .iter()
            .filter(|path| path.to_string_lossy().contains(&entry.hash))
            .filter_map(|path| crate::sys::files::modified(path))
            .max()
    };
    let offer = received.iter().copied().max_by_key(touched).map(|entry| {
        format!(
            " Last resumed: {}",
            select::describe(conversation.workspace, entry)
        )
    });
    (
        "nothing",
        format!(
            "No handoff waits, and this conversation has nothing to save yet.{}",
            offer.unwrap_or_default()
        ),
    )
}

fn details(entry: &StoredHandoff, full: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for (section, rows) in &entry.handoff.body.sections {
        if full {
            lines.push(format!("{}:", section.name()));
            lines.extend(rows.iter().map(|row| row_text(row, false, false)));
            continue;
        }
        let is_blocked =
            |text: &str| fields::label(text).is_some_and(|(label, _)| label == "blocked");
        let shown = rows.iter().filter(|row| {
            matches!(section, Section::First | Section::Next | Section::Open)
                || (*section == Section::Progress && is_blocked(&row.text))
        });
        lines.extend(
            shown
                .take(3)
                .map(|row| format!("{}: {}", section.name(), quote::line(&row.text, 140))),
        );
    }
    lines.extend(
        entry
            .handoff
            .meta
            .feeling
            .iter()
            .map(|feeling| format!("Feeling: {}", quote::line(feeling, 80))),
    );
    lines
}
