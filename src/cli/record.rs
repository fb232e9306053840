//! `handoff record`: the facts in a transcript.

use std::path::PathBuf;

use anyhow::Result;

use super::{Report, section};
use crate::app::workspace::Workspace;
use crate::briefing::quote;
use crate::host::reader::LINE_BYTES;
use crate::ops::record::record_of_file;
use crate::record::{Answer, Kind, Record, Run, Said, Spoken};
use crate::shell::gist;
use crate::text::{count, head};

pub fn run(workspace: &Workspace, file: Option<PathBuf>) -> Result<Record> {
    record_of_file(workspace, file)
}

impl Report for Record {
    fn text(&self) -> String {
        let said = self.dialogue_with_rewound().into_iter().map(entry);
        let edited = self
            .files_edited
            .iter()
            .map(|edit| quote::line(&edit.path, 300));
        let failed = self.commands.iter().filter(|run| run.failed).map(failure);
        let todos = self
            .todos
            .iter()
            .map(|todo| quote::line(&format!("{}: {}", todo.status.name(), todo.content), 200));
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

fn entry(spoken: Spoken) -> String {
    let (who, text) = match spoken {
        Spoken::User(said) => (format!("turn {}{}", said.turn, how(said)), words(said)),
        Spoken::Agent(reply) if reply.ends_turn => ("agent".to_owned(), reply.text.clone()),
        Spoken::Agent(reply) => ("agent, at work".to_owned(), reply.text.clone()),
        Spoken::Report(report) if report.task.is_empty() => {
            ("subagent".to_owned(), report.text.clone())
        }
        Spoken::Report(report) => (
            format!("subagent: {}", quote::line(&report.task, 80)),
            report.text.clone(),
        ),
        Spoken::Trigger(trigger) => (trigger.kind.label().to_owned(), trigger.text.clone()),
    };
    let mark = if spoken.is_rewound() {
        "(rewound) "
    } else {
        ""
    };
    format!("{mark}[{who}] {}", quote::block(&head(&text, 600)))
}

fn how(said: &Said) -> String {
    let how = match said.kind {
        Kind::Typed | Kind::Slash => "",
        Kind::Queued => ", while the agent worked",
        Kind::Undelivered => ", queued and not seen to arrive",
        Kind::Answer => ", answering",
        Kind::RejectionNote => ", refusing",
        Kind::ApprovalNote => ", approving",
        Kind::Shell => ", a shell command",
        Kind::Plan => ", an approved plan",
    };
    match (said.kind, &said.asked) {
        (Kind::RejectionNote | Kind::ApprovalNote, Some(call)) => {
            format!("{how} {}", quote::code(call, 80))
        }
        _ => how.to_owned(),
    }
}

fn words(said: &Said) -> String {
    if said.answers.is_empty() {
        return said.text_with_images();
    }
    let mut answers = Vec::new();
    for Answer {
        question,
        answer,
        picked,
    } in &said.answers
    {
        let how = if *picked { " (picked)" } else { "" };
        answers.push(format!("\"{question}\": {answer}{how}"));
    }
    answers.join("\n")
}

fn failure(run: &Run) -> String {
    let mut text = format!(
        "line {}: {}",
        run.line,
        quote::line(&gist(&run.command, 160), 161)
    );
    if run.agent.is_some() {
        text += " (a subagent's)";
    }
    if run.passed_later {
        text += " (passed later)";
    }
    for line in run.errors.lines() {
        text += &format!("\n    {}", quote::line(line, 200));
    }
    text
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
    if lines.unreadable > 0 {
        text += &format!(
            "Skipped: {} in an unknown shape\n",
            count(lines.unreadable, "message")
        );
    }
    if record.usage_limit {
        text += "The last turn stopped on a usage limit.\n";
    }
    text
}
