//! `handoff record`: the facts in a transcript.

use std::path::PathBuf;

use anyhow::Result;

use super::{Report, section};
use crate::briefing::{messages, quote};
use crate::host::reader::LINE_BYTES;
use crate::ops::conversation::Conversation;
use crate::ops::record::record_of_file;
use crate::record::Record;
use crate::text::count;

pub fn run(conversation: &Conversation, file: Option<PathBuf>) -> Result<Record> {
    record_of_file(conversation, file)
}

impl Report for Record {
    fn text(&self) -> String {
        let said = self.said.iter().map(|said| {
            let mark = if said.rewound { "(rewound) " } else { "" };
            format!("{mark}{}", messages::short(said, 600))
        });
        let edited = self
            .files_edited
            .iter()
            .map(|edit| quote::line(&edit.path, 300));
        let failed = self
            .commands
            .iter()
            .filter(|run| run.failed)
            .map(|run| format!("line {}: {}", run.line, quote::line(&run.command, 160)));
        let todos = self
            .todos
            .iter()
            .map(|todo| quote::line(&format!("{}: {}", todo.status, todo.content), 200));
        [
            totals(self),
            section("Said", said),
            section("Edited", edited),
            section("Failed", failed),
            section("Todos", todos),
        ]
        .concat()
    }

    fn has_headings(&self) -> bool {
        true
    }
}

fn totals(record: &Record) -> String {
    let mut text = format!(
        "{}, {}, {}",
        count(record.turns, "turn"),
        count(record.commands.len(), "command"),
        count(record.compactions, "compaction")
    );
    if let Some(tokens) = record.context_tokens {
        text += &format!(", {tokens} tokens of context");
    }
    text.push('\n');
    let lines = &record.lines;
    if lines.broken + lines.too_long > 0 {
        text += &format!(
            "Skipped: {}, {} over {} MiB\n",
            count(lines.broken, "broken line"),
            count(lines.too_long, "line"),
            LINE_BYTES >> 20
        );
    }
    text
}
