//! Cuts a record down to some of its turns.

use jiff::Timestamp;

use super::{Ending, Kind, Omitted, Record};

impl Record {
    /// Keeps the entries, of every list, whose turn and line `keep` accepts. An edited file counts by its last edit.
    pub fn retain(&mut self, keep: impl Fn(usize, usize) -> bool) {
        self.said.retain(|said| keep(said.turn, said.line));
        self.approved_plans
            .retain(|plan| keep(plan.turn, plan.line));
        self.replies.retain(|reply| keep(reply.turn, reply.line));
        self.reports.retain(|report| keep(report.turn, report.line));
        self.triggers
            .retain(|trigger| keep(trigger.turn, trigger.line));
        self.commands.retain(|run| keep(run.turn, run.line));
        self.steps.retain(|step| keep(step.turn, step.line));
        self.files_edited
            .retain(|edit| keep(edit.turn, edit.last_line));
    }

    /// Erases every text of these turns. Counts, lines and the numbers of runs stay as they are.
    pub fn drop_turns(&mut self, is_dropped: impl Fn(usize) -> bool) {
        // A short reply carries the end of the answer before it, which after a rewind is not the last turn's.
        let dropped = self.replies.iter().filter(|reply| is_dropped(reply.turn));
        for said in &mut self.said {
            if said.kind == Kind::Typed && said.opens_turn {
                said.asked.take_if(|asked| {
                    let end = asked.trim_start_matches('…');
                    is_dropped(said.turn.saturating_sub(1))
                        || dropped.clone().any(|reply| reply.text.ends_with(end))
                });
            }
        }
        self.retain(|turn, _| !is_dropped(turn));
        // A record that does not say which turn wrote a todo keeps none.
        let mut turns = self.todo_turns.iter();
        self.todos
            .retain(|_| turns.next().is_some_and(|turn| !is_dropped(*turn)));
        self.todo_turns.retain(|turn| !is_dropped(*turn));
        let began = &self.background_turns;
        self.background
            .retain(|task| began.get(&task.id).is_none_or(|turn| !is_dropped(*turn)));
        if is_dropped(self.turns) {
            self.last_answer = None;
            self.unreturned.clear();
        }
    }

    /// Forgets all that came before turn `first`.
    pub fn keep_from_turn(&mut self, first: usize) {
        if first <= 1 {
            return;
        }
        self.drop_turns(|turn| turn < first);
        self.predecessor = None;
        // If the entries that were left out reach into the kept turns, they must still be told of.
        if self.said.first().is_none_or(|said| said.turn <= first) {
            self.omitted = Omitted::default();
        }
    }

    /// Forgets all that came after `time`.
    pub fn keep_until(&mut self, time: Timestamp) {
        let dialogue = self.dialogue_with_rewound();
        let words = dialogue.iter().map(|spoken| (spoken.line(), spoken.at()));
        let steps = self.steps.iter().map(|step| (step.line, step.at));
        let later = words
            .chain(steps)
            .filter(|(line, at)| *line > 0 && *at > Some(time));
        let Some((end, _)) = later.min() else {
            return;
        };
        self.retain(|_, line| line < end);
        self.receipts.retain(|receipt| receipt.at <= time);
        let turns = self.said.iter().map(|said| said.turn).max().unwrap_or(0);
        self.drop_turns(|turn| turn > turns);
        self.turns = turns;
        // How things stood is known only for the transcript's end.
        self.unreturned.clear();
        self.background.clear();
        self.last_answer = None;
        self.ending = Ending::Answered;
        self.usage_limit = false;
        self.unread_bytes = 0;
    }
}
