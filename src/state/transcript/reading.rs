//! A transcript and its subagents' files, read into a fold as far as a bookmark. It can be stored, and go on
//! later. Subagents' rows are merged in by time, so their edits and runs fall in the turn where they happened.

use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc;
use std::time::Instant;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Narrowing;
use crate::host::Host;
use crate::host::reader::{self, Bookmark, Reader, Source, SubagentFile};
use crate::record::{CallResult, Event, Fold, Position, Record, TurnSet};
use crate::secrets::Secrets;

/// So much is read even when the time is up, so that a short session is never cut.
const BATCH_BYTES: usize = 512 << 10;

/// What one line tells.
type Events = Vec<(Event, Position)>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    pub bookmark: Bookmark,
    pub fold: Fold,
    host: Host,
    reader: Reader,
    subagents: BTreeMap<String, Subagent>,
    /// The subagents' files that have unread rows, latest first by the time of the next row.
    #[serde(skip)]
    due: Vec<(Timestamp, SubagentFile)>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
struct Subagent {
    bookmark: Bookmark,
    /// `None` when it would have nothing to remember.
    reader: Option<Reader>,
}

impl Reading {
    pub fn new(host: Host) -> Self {
        Self {
            bookmark: Bookmark::default(),
            fold: Fold::default(),
            host,
            reader: Reader::new(host),
            subagents: BTreeMap::new(),
            due: Vec::new(),
        }
    }

    /// Reads whole lines from `source`, which must be at the bookmark, until it ends or the deadline passes.
    /// `between` is called after each line.
    pub fn read(
        &mut self,
        path: &Path,
        source: &mut Source,
        secrets: &Secrets,
        narrowing: &Narrowing,
        deadline: Option<Instant>,
        mut between: impl FnMut(&mut Fold),
    ) -> io::Result<ControlFlow<()>> {
        self.find_subagents(path);
        let mut reader = std::mem::replace(&mut self.reader, Reader::new(self.host));
        // Parsing and folding take about as long as each other, so each has a thread.
        let (sender, batches) = mpsc::sync_channel(2);
        let flow = std::thread::scope(|scope| {
            let parsing = scope.spawn(|| parse(&mut reader, source, deadline, sender));
            for events in batches.into_iter().flatten() {
                self.fold_line(path, events, secrets, narrowing);
                between(&mut self.fold);
            }
            parsing.join().unwrap_or_else(|panic| resume_unwind(panic))
        });
        (self.reader, self.bookmark) = (reader, source.bookmark());
        flow
    }

    /// Reads what has no settled place yet: a last line with no line end, and subagents' rows that are newer
    /// than the transcript. The reading must not be stored afterwards.
    pub fn read_loose_ends(
        &mut self,
        path: &Path,
        source: &mut Source,
        secrets: &Secrets,
        narrowing: &Narrowing,
        deadline: Option<Instant>,
    ) {
        if let Some(line) = source.take_rest() {
            let events = events_of(&mut self.reader, line);
            self.fold_line(path, events, secrets, narrowing);
        }
        let line = self.reader.lines().total;
        while deadline.is_none_or(|deadline| Instant::now() < deadline)
            && let Some((_, file)) = self.due.pop()
        {
            self.read_subagent(path, file, (line, Timestamp::MAX), secrets);
        }
    }

    /// Redacts all that is still raw, and erases the dropped turns. Call it before storing the reading.
    pub fn settle(&mut self, secrets: &Secrets, dropped: &TurnSet) {
        if !dropped.is_empty() {
            self.fold.drop_turns(|turn| dropped.contains(turn));
            self.reader.forget_goal();
        }
        if dropped.contains(self.fold.turn()) {
            self.reader.forget_text();
        }
        self.fold.settle(secrets);
        self.reader.redact(secrets);
        for reader in self
            .subagents
            .values_mut()
            .filter_map(|agent| agent.reader.as_mut())
        {
            reader.redact(secrets);
        }
    }

    pub fn has_messages(&self) -> bool {
        self.reader.lines().messages > 0
    }

    /// The record so far: whole if `older` is all that was taken from the fold, and else the recent part.
    pub fn finish(self, older: Option<Vec<Record>>, secrets: &Secrets) -> Record {
        Record {
            host: self.host.key().to_owned(),
            lines: self.reader.lines(),
            ..self.fold.finish(older, secrets)
        }
    }

    fn fold_line(&mut self, path: &Path, events: Events, secrets: &Secrets, narrowing: &Narrowing) {
        if let Some(&(
            _,
            Position {
                line,
                at: Some(now),
            },
        )) = events.first()
        {
            while let Some((_, file)) = self.due.pop_if(|(time, _)| *time <= now) {
                self.read_subagent(path, file, (line, now), secrets);
            }
        }
        for (event, position) in events {
            if let Event::Copied { line, stamp } = event
                && let Some(parent) = self.fold.parent()
                && (self.fold.copied().is_some() || (narrowing.leaves_out_copy)(&parent))
            {
                self.fold.leave_to_parent(line, stamp);
            }
            self.fold
                .apply(with_whole_output(self.host, path, event), position, secrets);
        }
    }

    fn find_subagents(&mut self, path: &Path) {
        self.due.clear();
        for file in reader::subagent_files(self.host, path) {
            let read = self
                .subagents
                .get(&file.agent)
                .map_or(0, |agent| agent.bookmark.offset);
            if file.path.metadata().is_ok_and(|found| found.len() > read) {
                // When its next row was written shows once the file is opened.
                self.due.push((Timestamp::MIN, file));
            }
        }
        self.due.reverse();
    }

    /// Reads a subagent's rows up to the time of the transcript's `line`. A file that cannot be read costs only its own part.
    fn read_subagent(
        &mut self,
        path: &Path,
        file: SubagentFile,
        (line, until): (usize, Timestamp),
        secrets: &Secrets,
    ) {
        let host = self.host;
        let agent = self.subagents.entry(file.agent.clone()).or_default();
        let Ok(Some(mut source)) = Source::open(host, &file.path, &agent.bookmark) else {
            return;
        };
        let reader = agent
            .reader
            .get_or_insert_with(|| Reader::of_subagent(host));
        while let Ok(Some(row)) = source.next_line() {
            if let Some(time) = reader.time_of(row)
                && time > until
            {
                let at = self.due.partition_point(|(other, _)| *other > time);
                self.due.insert(at, (time, file));
                return;
            }
            reader.read(row, &mut |event, Position { at, .. }| {
                let event = with_whole_output(host, path, event);
                self.fold
                    .apply_subagent(&file.agent, event, Position { line, at }, secrets);
            });
            agent.bookmark = source.bookmark();
        }
        // A session can have hundreds of subagents, and one that has ended needs nothing remembered.
        if !reader.awaits_results() {
            agent.reader = None;
        }
    }
}

/// Sends the events of each line, some lines at a time.
fn parse(
    reader: &mut Reader,
    source: &mut Source,
    deadline: Option<Instant>,
    sender: mpsc::SyncSender<Vec<Events>>,
) -> io::Result<ControlFlow<()>> {
    loop {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(line) = source.next_line()?
        {
            bytes += line.len();
            batch.push(events_of(reader, line));
        }
        if sender.send(batch).is_err() || bytes < BATCH_BYTES {
            return Ok(ControlFlow::Continue(()));
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok(ControlFlow::Break(()));
        }
    }
}

fn events_of(reader: &mut Reader, line: &[u8]) -> Events {
    let mut events = Vec::new();
    reader.read(line, &mut |event, position| events.push((event, position)));
    events
}

/// Gives a run whose output the host put in a file the real end of that output.
fn with_whole_output(host: Host, transcript: &Path, mut event: Event) -> Event {
    if let Event::Returned {
        outcome: CallResult::Ran(ran),
        ..
    } = &mut event
        && let Some(file) = &ran.output_file
        && let Some(end) = reader::end_of_output(host, transcript, file)
    {
        // The host's own first lines stay first, so that the file's cannot pass for a receipt.
        ran.output = format!("{}\n{end}", ran.output);
        ran.is_cut = false;
    }
    event
}
