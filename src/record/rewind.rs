//! Finds prompts that the user took back. A rewind leaves no mark: the next prompt just descends from an
//! earlier row. Tool results branch too, so only prompts are compared, and doubt keeps the words.
//!
//! A row's depth is the number of prompts on its path from the root:
//!
//! ```text
//! prompt A (1) -- answer (1) -+- prompt B (2) -- answer (2)
//!                             +- prompt C
//! ```
//!
//! C's parent has depth 1 while two prompts stand, so C replaces the second, B, and all that followed it.

use std::collections::VecDeque;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Place, Record, TurnSet};

/// How many rows back a parent is looked for. Further back, only the prompts' own parents are known.
const ROWS: usize = 1000;
/// How many prompts back a rewind is followed.
const PROMPTS: usize = 200;

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Ancestry {
    /// The id and depth of the latest rows. The last is the row being read.
    rows: VecDeque<(u64, usize)>,
    /// The parent of the row being read.
    parent: Option<u64>,
    /// The depth of the row being read, if its ancestry is known.
    depth: Option<usize>,
    /// The prompts that stand and could still be rewound, oldest first, each with its parent.
    prompts: VecDeque<(Prompt, Option<u64>)>,
    /// How many prompts stand before those, such as all from before the last compaction.
    floor: usize,
    /// Whether rows were seen to link at all: without links, every prompt would look like a new root.
    linked: bool,
    /// The stretches of lines that were taken back. One may lie within another.
    rewound: Vec<Range<usize>>,
}

/// A stretch of a session that the user took back. Its lines end where they did so.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rewind {
    pub lines: Range<usize>,
    pub turns: Range<usize>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Prompt {
    pub line: usize,
    /// The end of the answer that the prompt followed.
    pub question: Option<String>,
    /// The turn of that answer. 0 if it is not known.
    #[serde(default)]
    pub asked_in: usize,
}

impl Ancestry {
    pub fn node(&mut self, id: u64, parent: Option<u64>) {
        self.parent = parent;
        self.depth = match parent {
            Some(parent) => self.depth_of(parent),
            // Only a first prompt can be taken back this way. A later root is a joined file.
            None if self.linked && self.standing() == 1 => Some(0),
            None => None,
        };
        self.linked |= parent.is_some();
        if self.rows.len() == ROWS {
            self.rows.pop_front();
        }
        self.rows
            .push_back((id, self.depth.unwrap_or(self.standing())));
    }

    pub fn compacted(&mut self) {
        self.floor = self.standing();
        self.prompts.clear();
        self.rows.drain(..self.rows.len().saturating_sub(1));
        self.put_row_on_top();
    }

    /// Drops the prompts that a prompt in the row being read replaces, and returns the first of them.
    pub fn rewind(&mut self, line: usize) -> Option<Prompt> {
        let kept = self.depth.take()?.clamp(self.floor, self.standing()) - self.floor;
        let (first, _) = self.prompts.drain(kept..).next()?;
        self.take_back(first.line..line);
        Some(first)
    }

    /// Marks these lines, which reach up to the row being read, as rewound.
    pub fn take_back(&mut self, lines: Range<usize>) {
        self.rewound.push(lines);
    }

    /// Makes the row being read a prompt.
    pub fn add(&mut self, prompt: Prompt) {
        if self.prompts.len() == PROMPTS {
            self.prompts.pop_front();
            self.floor += 1;
        }
        self.prompts.push_back((prompt, self.parent));
        self.put_row_on_top();
    }

    pub fn drop_turns(&mut self, is_dropped: &dyn Fn(usize) -> bool) {
        for (prompt, _) in &mut self.prompts {
            if prompt.asked_in == 0 || is_dropped(prompt.asked_in) {
                prompt.question = None;
            }
        }
    }

    /// `turn_starts` has the line on which each turn began.
    pub fn mark_rewound(&self, record: &mut Record, turn_starts: &[usize]) {
        let turn_from = |line: usize| turn_starts.partition_point(|start| *start < line) + 1;
        for lines in &self.rewound {
            let turns = turn_from(lines.start)..turn_from(lines.end);
            let lines = lines.clone();
            record.rewinds.push(Rewind { lines, turns });
        }
        for (line, is_rewound) in record.rewound_marks() {
            *is_rewound |= self.rewound.iter().any(|lines| lines.contains(&line));
        }
    }

    fn standing(&self) -> usize {
        self.floor + self.prompts.len()
    }

    fn depth_of(&self, id: u64) -> Option<usize> {
        if let Some((_, depth)) = self.rows.iter().rfind(|(row, _)| *row == id) {
            return Some(*depth);
        }
        let child = self
            .prompts
            .iter()
            .rposition(|(_, parent)| *parent == Some(id))?;
        Some(self.floor + child)
    }

    /// Says that every standing prompt lies on the path of the row being read.
    fn put_row_on_top(&mut self) {
        let standing = self.standing();
        if let Some((_, depth)) = self.rows.back_mut() {
            *depth = standing;
        }
    }
}

impl Record {
    /// The turns that the user had taken back by a place.
    pub fn rewound_turns(&self, until: Place) -> TurnSet {
        let mut turns = TurnSet::default();
        for rewind in self
            .rewinds
            .iter()
            .filter(|rewind| rewind.lines.end <= until.line)
        {
            turns.add(&TurnSet::from(rewind.turns.clone()));
        }
        turns
    }

    /// Lets stand what the user took back only after this line.
    pub(super) fn undo_rewinds_after(&mut self, last: usize) {
        let all = std::mem::take(&mut self.rewinds);
        let (done, later): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|rewind| rewind.lines.end <= last);
        let covers = |rewinds: &[Rewind], line: usize| {
            rewinds.iter().any(|rewind| rewind.lines.contains(&line))
        };
        for (line, is_rewound) in self.rewound_marks() {
            *is_rewound &= !covers(&later, line) || covers(&done, line);
        }
        self.rewinds = done;
    }

    /// Each entry's line, and whether it was taken back.
    fn rewound_marks(&mut self) -> Vec<(usize, &mut bool)> {
        let said = self.said.iter_mut().chain(&mut self.approved_plans);
        let mut marks: Vec<_> = said.map(|said| (said.line, &mut said.rewound)).collect();
        marks.extend(
            self.replies
                .iter_mut()
                .map(|reply| (reply.line, &mut reply.rewound)),
        );
        marks.extend(
            self.reports
                .iter_mut()
                .map(|report| (report.line, &mut report.rewound)),
        );
        marks.extend(
            self.triggers
                .iter_mut()
                .map(|trigger| (trigger.line, &mut trigger.rewound)),
        );
        marks.extend(
            self.steps
                .iter_mut()
                .map(|step| (step.line, &mut step.rewound)),
        );
        marks
    }
}
