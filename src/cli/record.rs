//! `handoff record`: the facts in a transcript.

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde_json::json;

use super::Untyped;
use crate::briefing::{messages, quote};
use crate::ops::conversation::Conversation;
use crate::ops::conversation::ensure_transcript;
use crate::state::transcript;
use crate::text::count;

pub fn run(conversation: &Conversation, file: Option<PathBuf>) -> Result<Untyped> {
    let path = file
        .or_else(|| conversation.transcript.clone())
        .context("there is no session here; name a transcript file")?;
    let record = transcript::read(&path, &conversation.workspace.settings.secrets)?;
    ensure_transcript(conversation.host, &record, &path)?;
    let tokens = record
        .context_tokens
        .map(|tokens| format!(", {tokens} tokens of context"))
        .unwrap_or_default();
    let mut lines = vec![format!(
        "{}, {}, {}{tokens}",
        count(record.turns, "turn"),
        count(record.commands.len(), "command"),
        count(record.compactions, "compaction")
    )];
    let (broken, long) = (record.lines.broken, record.lines.too_long);
    lines.extend((broken + long > 0).then(|| {
        format!(
            "Skipped: {}, {} over {} MiB",
            count(broken, "broken line"),
            count(long, "line"),
            crate::host::claude::transcript::LINE_BYTES >> 20
        )
    }));
    let said = record.said.iter().map(|said| {
        format!(
            "{}{}",
            if said.rewound { "(rewound) " } else { "" },
            messages::short(said, 600)
        )
    });
    let failed = record
        .commands
        .iter()
        .filter(|run| run.failed)
        .map(|run| format!("line {}: {}", run.line, quote::line(&run.command, 160)));
    let edited = record
        .files_edited
        .iter()
        .map(|edit| quote::line(&edit.path, 300));
    let todos = record
        .todos
        .iter()
        .map(|todo| quote::line(&format!("{}: {}", todo.status, todo.content), 200));
    for (heading, rows) in [
        ("Said", said.collect::<Vec<_>>()),
        ("Edited", edited.collect()),
        ("Failed", failed.collect()),
        ("Todos", todos.collect()),
    ] {
        lines.extend((!rows.is_empty()).then(|| format!("\n{heading}")));
        lines.extend(
            rows.iter()
                .flat_map(|row| row.lines())
                .map(|line| format!("  {line}")),
        );
    }
    Ok(Untyped::lines(&lines, json!(record)).outlined())
}
