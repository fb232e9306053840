//! Cuts a record down to some of its turns.

use super::{Ending, Kind, Omitted, Place, Record, TurnSet};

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

    pub fn drop_set(&mut self, turns: &TurnSet) {
        if turns.is_empty() {
            return;
        }
        self.drop_turns(|turn| turns.contains(turn));
        // If the entries that were left out reach into the kept turns, they must still be told of.
        let first_kept = self.said.first().map_or(self.turns + 1, |said| said.turn);
        if turns.has_all_through(first_kept.saturating_sub(1)) {
            self.omitted = Omitted::default();
        }
    }

    /// Makes it the record as it was at a place.
    pub fn keep_until(&mut self, place: Place) {
        let is_kept = |turn: usize, line: usize| Place { turn, line } <= place;
        let entries = self.entries();
        if self.turns <= place.turn
            && entries
                .iter()
                .all(|(place, _)| is_kept(place.turn, place.line))
        {
            return self.undo_rewinds_after(place.line);
        }
        self.drop_turns(|turn| turn > place.turn);
        self.retain(is_kept);
        self.undo_rewinds_after(place.line);
        self.turns = self.turns.min(place.turn);
        // How things stood is known only for the transcript's end.
        self.unreturned.clear();
        self.background.clear();
        self.last_answer = None;
        self.ending = Ending::Answered;
        self.usage_limit = false;
        self.unread_bytes = 0;
    }

    /// A fork goes on with its parent's work: it can cite those runs, and has those todos until it writes its own.
    pub fn go_on_from(&mut self, mut parent: Record) {
        let before = parent.commands.last().map_or(0, |run| run.number);
        let shift =
            (before + 1).saturating_sub(self.commands.first().map_or(usize::MAX, |run| run.number));
        for run in &mut self.commands {
            run.number += shift;
        }
        for run in &mut parent.commands {
            (run.turn, run.line) = (0, 0);
        }
        self.commands.splice(..0, parent.commands);
        if self.todos.is_empty() {
            self.todo_turns = vec![self.turns_before(); parent.todos.len()];
            self.todos = parent.todos;
        }
    }

    /// How many of its turns a fork copied.
    pub fn turns_before(&self) -> usize {
        self.copied.map_or(0, |copied| copied.end.turn)
    }
}
