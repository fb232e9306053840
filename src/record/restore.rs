//! Makes use of a record that was stored earlier: under other `redact` patterns, or from a transcript that
//! has since been rewritten.

use std::collections::HashSet;

use jiff::Timestamp;

use super::{AgentText, Ending, Kind, Record, Spoken};
use crate::secrets::{REDACTED, Secrets};

impl Record {
    /// Redacts every text again, since patterns may have been added after the record was stored.
    pub fn redact(&mut self, secrets: &Secrets) {
        let mut texts: Vec<&mut String> = Vec::new();
        for said in self.said.iter_mut().chain(&mut self.approved_plans) {
            texts.push(&mut said.text);
            texts.extend(&mut said.typed);
            texts.extend(&mut said.asked);
            texts.extend(said.images.iter_mut().flat_map(|image| &mut image.path));
            for answer in &mut said.answers {
                texts.extend([&mut answer.question, &mut answer.answer]);
            }
        }
        for report in &mut self.reports {
            texts.extend([&mut report.task, &mut report.text]);
        }
        for run in &mut self.commands {
            texts.extend([&mut run.command, &mut run.output, &mut run.errors]);
            texts.extend(&mut run.folder);
        }
        for step in &mut self.steps {
            texts.extend([&mut step.subject, &mut step.detail, &mut step.output]);
        }
        texts.extend(self.replies.iter_mut().map(|reply| &mut reply.text));
        texts.extend(self.triggers.iter_mut().map(|trigger| &mut trigger.text));
        texts.extend(self.files_edited.iter_mut().map(|edit| &mut edit.path));
        texts.extend(self.todos.iter_mut().map(|todo| &mut todo.content));
        texts.extend(self.background.iter_mut().map(|task| &mut task.what));
        texts.extend(&mut self.unreturned);
        texts.extend(&mut self.last_answer);
        texts.extend(&mut self.branch);
        if let Ending::Failed(error) = &mut self.ending {
            texts.push(error);
        }
        for text in texts {
            *text = secrets.redact(text);
        }
    }

    /// Adds the end of the turn's answer, which a hook was told, if the transcript does not have it yet.
    pub fn add_answer(&mut self, answer: String) {
        let end = answer.trim_start_matches('…');
        let last = self
            .replies
            .iter()
            .rfind(|reply| reply.ends_turn && reply.turn == self.turns);
        // Then something other than the user has set the agent to work since.
        if last.is_some_and(|reply| reply.text.ends_with(end)) {
            return;
        }
        self.replies.push(AgentText {
            text: answer.clone(),
            line: self.lines.total + 1,
            turn: self.turns,
            ends_turn: true,
            ..AgentText::default()
        });
        self.last_answer = Some(answer);
        self.ending = Ending::Answered;
    }

    /// Restores words that an earlier reading had and the transcript has since lost.
    pub fn restore(&mut self, earlier: Record) {
        if self.lines.messages == 0 {
            *self = earlier;
            return;
        }
        // What this record leaves out was not lost.
        if !self.omitted.is_empty() {
            return;
        }
        let mut lost = self.lost_since(earlier);
        lost.append(self);
        self.append(&mut lost);
    }

    /// The dialogue that an earlier reading had and this one lacks, with 0 for every line.
    pub fn lost_since(&self, earlier: Record) -> Record {
        let known = Known::of(self);
        let mut lost = Record {
            said: earlier.said,
            approved_plans: earlier.approved_plans,
            replies: earlier.replies,
            reports: earlier.reports,
            triggers: earlier.triggers,
            ..Record::default()
        };
        for list in [&mut lost.said, &mut lost.approved_plans] {
            // A message that was waiting then has another line and time once it is delivered.
            list.retain(|said| said.kind != Kind::Undelivered && !known.has(Spoken::User(said)));
        }
        // A reply beyond the last line came from a hook, and the transcript has its own copy.
        let lines = earlier.lines.total;
        lost.replies
            .retain(|reply| reply.line <= lines && !known.has(Spoken::Agent(reply)));
        lost.reports
            .retain(|report| !known.has(Spoken::Report(report)));
        lost.triggers
            .retain(|trigger| !known.has(Spoken::Trigger(trigger)));
        let said = lost.said.iter_mut().chain(&mut lost.approved_plans);
        let mut lines: Vec<&mut usize> = said.map(|said| &mut said.line).collect();
        lines.extend(lost.replies.iter_mut().map(|reply| &mut reply.line));
        lines.extend(lost.reports.iter_mut().map(|report| &mut report.line));
        lines.extend(lost.triggers.iter_mut().map(|trigger| &mut trigger.line));
        for line in lines {
            *line = 0;
        }
        lost
    }
}

/// The entries of a record, by what identifies them whichever way they were redacted or classified.
#[derive(Default)]
struct Known<'a> {
    by_text: HashSet<(Option<Timestamp>, &'a str)>,
    by_line: HashSet<(Timestamp, usize)>,
    times: HashSet<Timestamp>,
}

impl<'a> Known<'a> {
    fn of(record: &'a Record) -> Self {
        let mut known = Known::default();
        for spoken in record.dialogue_with_rewound() {
            known.by_text.insert((spoken.at(), spoken.text()));
            if let Some(at) = spoken.at() {
                known.by_line.insert((at, spoken.line()));
                known.times.insert(at);
            }
        }
        known
    }

    fn has(&self, spoken: Spoken) -> bool {
        if self.by_text.contains(&(spoken.at(), spoken.text())) {
            return true;
        }
        let Some(at) = spoken.at() else {
            return false;
        };
        self.by_line.contains(&(at, spoken.line()))
            || (spoken.text().contains(REDACTED) && self.times.contains(&at))
    }
}
