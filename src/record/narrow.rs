//! Cuts a record down to a stretch of the conversation.

use jiff::Timestamp;

use super::{Ending, Omitted, Record, Spoken};

impl Record {
    /// Forgets all that came before turn `first`.
    pub fn keep_from_turn(&mut self, first: usize) {
        if first <= 1 {
            return;
        }
        self.said.retain(|said| said.turn >= first);
        self.approved_plans.retain(|said| said.turn >= first);
        self.replies.retain(|reply| reply.turn >= first);
        self.reports.retain(|report| report.turn >= first);
        self.triggers.retain(|trigger| trigger.turn >= first);
        self.commands.retain(|run| run.turn >= first);
        let line = self.said.first().map_or(usize::MAX, |said| said.line);
        self.files_edited.retain(|edit| edit.last_line >= line);
        self.retain_todos(|turn| turn >= first);
        // A short reply carries the end of the answer before it, which a dropped turn gave.
        for said in &mut self.said {
            if said.turn == first && said.opens_turn {
                said.asked = None;
            }
        }
        if self.said.is_empty() {
            self.last_answer = None;
        }
        self.predecessor = None;
        // If the entries that were left out reach into the kept turns, they must still be told of.
        if self.said.first().is_none_or(|said| said.turn <= first) {
            self.omitted = Omitted::default();
        }
    }

    /// Forgets all that came after `time`.
    pub fn keep_until(&mut self, time: Timestamp) {
        let is_later = |at: Option<Timestamp>| at.is_some_and(|at| at > time);
        let dialogue = self.dialogue_with_rewound();
        let later_words = dialogue.iter().filter(|spoken| is_later(spoken.at()));
        let later_runs = self.commands.iter().filter(|run| is_later(run.at));
        let lines = later_words
            .copied()
            .map(Spoken::line)
            .chain(later_runs.map(|run| run.line));
        let Some(line) = lines.min() else {
            return;
        };
        self.said.retain(|said| !is_later(said.at));
        self.approved_plans.retain(|said| !is_later(said.at));
        self.replies.retain(|reply| !is_later(reply.at));
        self.reports.retain(|report| !is_later(report.at));
        self.triggers.retain(|trigger| !is_later(trigger.at));
        self.commands.retain(|run| !is_later(run.at));
        self.files_edited.retain(|edit| edit.line < line);
        self.receipts.retain(|receipt| receipt.at <= time);
        let turns = self.said.iter().map(|said| said.turn).max().unwrap_or(0);
        self.retain_todos(|turn| turn <= turns);
        self.turns = turns;
        // How things stood is known only for the transcript's end.
        self.unreturned.clear();
        self.background.clear();
        self.last_answer = None;
        self.ending = Ending::Answered;
        self.usage_limit = false;
        self.unread_bytes = 0;
    }

    /// Keeps the todos by the turn that last wrote them. A record that does not say keeps none.
    fn retain_todos(&mut self, keep: impl Fn(usize) -> bool) {
        let mut turns = self.todo_turns.iter();
        self.todos
            .retain(|_| turns.next().is_some_and(|turn| keep(*turn)));
        self.todo_turns.retain(|turn| keep(*turn));
    }
}
