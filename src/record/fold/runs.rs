//! The part of the fold that follows shell commands. Redacting every output would cost more than reading
//! the transcript, so only the latest runs keep theirs, and it stays raw until the fold is settled.

use std::collections::{HashSet, VecDeque};

use serde::{Deserialize, Serialize};

use crate::record::{Position, Ran, Run, output, private};
use crate::secrets::Secrets;

/// How many runs that passed keep their output, and how many that failed.
const WITH_OUTPUT: usize = 500;
/// How many of each count as recent. Fewer do if their commands are longer than `RECENT_BYTES` together.
const RECENT: usize = 50;
const RECENT_BYTES: usize = 100 << 10;
/// Longer output is redacted and cut at once, to bound the memory that raw output takes. Hosts cut
/// theirs at 64 KiB or less, and many outputs are that long.
const RAW_BYTES: usize = 65 << 10;

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Runs {
    count: usize,
    passed: VecDeque<FoldedRun>,
    failed: VecDeque<FoldedRun>,
    /// The runs that have left those two lists.
    older: Vec<Run>,
}

#[derive(Clone, Serialize, Deserialize)]
struct FoldedRun {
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
    /// `ran` has been through [`screen`].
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
        let mut entry = FoldedRun {
            run: Run {
                command: ran.command,
                failed: ran.failed,
                exit_code: ran.exit_code,
                line: position.line,
                turn,
                at: position.at,
                number: self.count,
                started: ran.started,
                folder: ran.folder.map(|folder| self.clean_folder(folder, secrets)),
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
        if has_passed(&entry.run) {
            for FoldedRun { run, .. } in self.failed.iter_mut().rev().take(RECENT) {
                run.passed_later |= run.command == entry.run.command;
            }
        }
        let list = if entry.run.failed {
            &mut self.failed
        } else {
            &mut self.passed
        };
        list.push_back(entry);
        if list.len() > WITH_OUTPUT
            && let Some(entry) = list.pop_front()
        {
            self.older.push(entry.run);
        }
    }

    pub fn settle(&mut self, secrets: &Secrets) {
        for entry in self.passed.iter_mut().chain(&mut self.failed) {
            entry.settle(secrets);
        }
    }

    /// Counts all but the recent runs as older, with their output.
    pub fn shrink(&mut self, secrets: &Secrets) {
        self.settle(secrets);
        for list in [&mut self.passed, &mut self.failed] {
            let mut bytes: usize = list.iter().map(|entry| entry.run.command.len()).sum();
            while (list.len() > RECENT || (list.len() > 1 && bytes > RECENT_BYTES))
                && let Some(entry) = list.pop_front()
            {
                bytes -= entry.run.command.len();
                self.older.push(entry.run);
            }
        }
    }

    pub fn drop_turns(&mut self, is_dropped: &dyn Fn(usize) -> bool) {
        self.passed.retain(|entry| !is_dropped(entry.run.turn));
        self.failed.retain(|entry| !is_dropped(entry.run.turn));
        self.older.retain(|run| !is_dropped(run.turn));
    }

    pub fn take_older(&mut self) -> Vec<Run> {
        std::mem::take(&mut self.older)
    }

    pub fn into_list(self) -> Vec<Run> {
        let mut runs = self.older;
        let latest = self.passed.into_iter().chain(self.failed);
        runs.extend(latest.map(|entry| entry.run));
        runs.sort_by_key(|run| run.number);
        runs
    }

    /// Nearly every run is in the folder of the one before, which is redacted already.
    fn clean_folder(&self, folder: String, secrets: &Secrets) -> String {
        match self.passed.back() {
            Some(last) if last.run.folder.as_ref() == Some(&folder) => folder,
            _ => secrets.redact(&folder),
        }
    }
}

/// Redacts a run's command, and takes away an output that may be private. Returns whether it did that.
pub fn screen(ran: &mut Ran, secrets: &Secrets) -> bool {
    let is_withheld = private::may_print(&ran.command);
    ran.command = secrets.redact(&private::bare_command(&ran.command));
    if is_withheld {
        ran.output.clear();
    }
    is_withheld
}

/// Brings all of a session's runs up to date, so that it does not show when each left the fold.
pub fn review(runs: &mut [Run]) {
    let mut passed_since = HashSet::new();
    let (mut passed, mut failed) = (0, 0);
    for run in runs.iter_mut().rev() {
        let later = if run.failed { &mut failed } else { &mut passed };
        *later += 1;
        if *later > WITH_OUTPUT {
            run.output.clear();
            run.errors.clear();
        }
        run.passed_later = run.failed && passed_since.contains(run.command.as_str());
        if has_passed(run) {
            passed_since.insert(run.command.as_str());
        }
    }
}

fn has_passed(run: &Run) -> bool {
    !run.failed && run.exit_code == Some(0)
}

impl FoldedRun {
    fn settle(&mut self, secrets: &Secrets) {
        let Some(raw) = self.raw.take() else {
            return;
        };
        let text = private::without_hits(&secrets.redact(&raw.text));
        if !raw.is_cut {
            self.run.output = output::end(&text);
        }
        if self.run.failed {
            self.run.errors = output::errors(&text);
        }
    }
}
