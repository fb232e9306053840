//! The part of the fold that follows shell commands. Redacting every output would cost more than reading
//! the transcript, so only the latest runs keep theirs, and it stays raw until the fold is settled.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::record::{Position, Ran, Run, output};
use crate::secrets::Secrets;

/// How many runs that passed keep their output, and how many that failed.
const LATEST: usize = 500;
/// Fewer do if their commands are longer than this together.
const COMMAND_BYTES: usize = 1 << 20;
/// Longer output is redacted and cut at once, to bound the memory that raw output takes.
const RAW_BYTES: usize = 32 << 10;

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Runs {
    count: usize,
    passed: Latest,
    failed: Latest,
    /// The runs that are no longer among the latest.
    older: Vec<Run>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
struct Latest {
    runs: VecDeque<Entry>,
    command_bytes: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry {
    run: Run,
    #[serde(skip)]
    raw: Option<RawOutput>,
}

#[derive(Clone)]
struct RawOutput {
    text: String,
    is_cut: bool,
}

impl Runs {
    pub fn add(
        &mut self,
        ran: Ran,
        agent: Option<&str>,
        position: Position,
        turn: usize,
        secrets: &Secrets,
    ) {
        self.count += 1;
        let is_long = ran.output.len() > RAW_BYTES;
        let mut entry = Entry {
            run: Run {
                command: secrets.redact(&ran.command),
                failed: ran.failed,
                exit_code: ran.exit_code,
                line: position.line,
                turn,
                at: position.at,
                number: self.count,
                started: ran.started,
                folder: ran.folder.map(|folder| secrets.redact(&folder)),
                agent: agent.map(str::to_owned),
                ..Run::default()
            },
            raw: Some(RawOutput {
                text: ran.output,
                is_cut: ran.is_cut,
            }),
        };
        if is_long {
            entry.settle(secrets);
        }
        if entry.run.failed {
            self.failed.push(entry, &mut self.older);
            return;
        }
        if entry.run.exit_code == Some(0) {
            self.note_pass(&entry.run.command);
        }
        self.passed.push(entry, &mut self.older);
    }

    pub fn settle(&mut self, secrets: &Secrets) {
        for entry in self.passed.runs.iter_mut().chain(&mut self.failed.runs) {
            entry.settle(secrets);
        }
    }

    pub fn take_older(&mut self) -> Vec<Run> {
        std::mem::take(&mut self.older)
    }

    pub fn into_list(self) -> Vec<Run> {
        let mut runs = self.older;
        let latest = self.passed.runs.into_iter().chain(self.failed.runs);
        runs.extend(latest.map(|entry| entry.run));
        runs.sort_by_key(|run| run.number);
        runs
    }

    fn note_pass(&mut self, command: &str) {
        for Entry { run, .. } in &mut self.failed.runs {
            run.passed_later |= run.command == command;
        }
    }
}

impl Latest {
    fn push(&mut self, entry: Entry, older: &mut Vec<Run>) {
        self.command_bytes += entry.run.command.len();
        self.runs.push_back(entry);
        while (self.runs.len() > LATEST
            || (self.runs.len() > 1 && self.command_bytes > COMMAND_BYTES))
            && let Some(Entry { run, .. }) = self.runs.pop_front()
        {
            self.command_bytes -= run.command.len();
            older.push(Run {
                output: String::new(),
                errors: String::new(),
                ..run
            });
        }
    }
}

impl Entry {
    fn settle(&mut self, secrets: &Secrets) {
        let Some(raw) = self.raw.take() else {
            return;
        };
        let text = secrets.redact(&raw.text);
        if !raw.is_cut {
            self.run.output = output::end(&text);
        }
        if self.run.failed {
            self.run.errors = output::errors(&text);
        }
    }
}
