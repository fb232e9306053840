//! Splits a record into a recent part of bounded size and the older entries, and joins the two again.
//! A briefing loads only the recent part, so its cost does not grow with the session.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::fold::RECENT_STEPS;
use super::{AgentText, Edit, Record};

/// How many older entries of each kind a record leaves out.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Omitted {
    /// The user's messages and approved plans.
    pub said: usize,
    pub replies: usize,
    pub reports: usize,
    pub triggers: usize,
    pub commands: usize,
    pub steps: usize,
    /// A file that was edited again much later can count twice.
    pub files_edited: usize,
}

/// The most that one list may hold. It always keeps its newest entry.
#[derive(Clone, Copy)]
struct Room {
    entries: usize,
    /// A briefing shortens a long entry, so only this much of it counts, and it does not push out the rest.
    shown_of_each: usize,
    shown_bytes: usize,
    bytes: usize,
}

/// How much of a room some entries take.
#[derive(Default, Clone, Copy)]
struct Used {
    entries: usize,
    shown_bytes: usize,
    bytes: usize,
}

/// More than a briefing can show of each.
const USER_ROOM: Room = Room {
    entries: 600,
    shown_of_each: 400,
    shown_bytes: 80 << 10,
    bytes: 12 << 20,
};
const AGENT_ROOM: Room = Room {
    entries: 500,
    shown_of_each: 400,
    shown_bytes: 100 << 10,
    bytes: 2 << 20,
};
const OTHER_ROOM: Room = Room {
    entries: 60,
    shown_of_each: 2000,
    shown_bytes: 24 << 10,
    bytes: 1 << 20,
};
const RECENT_EDITS: usize = 300;
/// What a stored record may hold of each list. All of it, as JSON, must stay within what can be read back.
const STORED_BYTES: usize = 4 << 20;
const STORED_ROOM: Room = Room {
    entries: 20_000,
    shown_of_each: 2000,
    shown_bytes: STORED_BYTES,
    bytes: STORED_BYTES,
};

impl Omitted {
    pub fn is_empty(&self) -> bool {
        *self == Omitted::default()
    }
}

impl Record {
    /// Moves out the dialogue and the edits that are not recent, and counts them as omitted.
    pub fn split_older(&mut self) -> Record {
        // In a briefing the user's words come first, so the agent's need only fill what they leave.
        let words = USER_ROOM.fill(self.said.iter().map(|said| said.text.len()));
        let agent_room = AGENT_ROOM.less(Used {
            shown_bytes: words.shown_bytes,
            ..Used::default()
        });
        let mut older = self.split_dialogue(USER_ROOM, agent_room, OTHER_ROOM);
        if self.files_edited.len() > RECENT_EDITS {
            self.files_edited.sort_by_key(|edit| edit.last_line);
            let count = self.files_edited.len() - RECENT_EDITS;
            older.files_edited = self.files_edited.drain(..count).collect();
            self.files_edited.sort_by_key(|edit| edit.line);
            self.omitted.files_edited += count;
        }
        older
    }

    /// Puts back all that was split off, given oldest first.
    pub fn join_older(&mut self, parts: Vec<Record>) {
        let mut all = Record::default();
        for mut part in parts {
            all.append(&mut part);
        }
        all.append(self);
        self.append(&mut all);
        self.said.sort_by_key(|said| said.line);
        self.approved_plans.sort_by_key(|said| said.line);
        self.replies.sort_by_key(|reply| (reply.line, reply.at));
        self.reports.sort_by_key(|report| report.line);
        self.triggers.sort_by_key(|trigger| trigger.line);
        self.commands.sort_by_key(|run| run.number);
        self.files_edited = one_per_file(std::mem::take(&mut self.files_edited));
        self.omitted = Omitted::default();
    }

    /// Whether none of its lists of entries holds anything.
    pub fn has_no_entries(&self) -> bool {
        self.dialogue_with_rewound().is_empty()
            && self.commands.is_empty()
            && self.steps.is_empty()
            && self.files_edited.is_empty()
    }

    /// What is worth keeping where a record is stored in one piece: everything that a briefing can show. The oldest
    /// entries of a record that would be too large to read back are counted as omitted.
    pub fn for_storage(&self) -> Record {
        let mut stored = self.clone();
        stored.omitted.commands += std::mem::take(&mut stored.commands).len();
        let user_room = Room {
            bytes: USER_ROOM.bytes,
            ..STORED_ROOM
        };
        stored.split_dialogue(
            user_room,
            STORED_ROOM,
            Room {
                entries: 2000,
                bytes: OTHER_ROOM.bytes,
                ..STORED_ROOM
            },
        );
        stored
    }

    fn split_dialogue(&mut self, user: Room, agent: Room, other: Room) -> Record {
        let older = Record {
            said: split_list(&mut self.said, user, |said| said.text.len()),
            approved_plans: split_list(&mut self.approved_plans, other, |plan| plan.text.len()),
            replies: split_replies(&mut self.replies, agent),
            reports: split_list(&mut self.reports, other, |report| report.text.len()),
            triggers: split_list(&mut self.triggers, other, |trigger| trigger.text.len()),
            steps: self
                .steps
                .drain(..self.steps.len().saturating_sub(RECENT_STEPS))
                .collect(),
            ..Record::default()
        };
        self.omitted.steps += older.steps.len();
        self.omitted.said += older.said.len() + older.approved_plans.len();
        self.omitted.replies += older.replies.len();
        self.omitted.reports += older.reports.len();
        self.omitted.triggers += older.triggers.len();
        older
    }

    /// Moves the entries of `later` to the ends of this record's lists.
    pub(super) fn append(&mut self, later: &mut Record) {
        self.said.append(&mut later.said);
        self.approved_plans.append(&mut later.approved_plans);
        self.replies.append(&mut later.replies);
        self.reports.append(&mut later.reports);
        self.triggers.append(&mut later.triggers);
        self.commands.append(&mut later.commands);
        self.steps.append(&mut later.steps);
        self.files_edited.append(&mut later.files_edited);
    }
}

impl Room {
    /// What the newest entries that fit take. `sizes` has the oldest first.
    fn fill(self, sizes: impl DoubleEndedIterator<Item = usize>) -> Used {
        let mut used = Used::default();
        for size in sizes.rev().take(self.entries) {
            let next = Used {
                entries: used.entries + 1,
                shown_bytes: used.shown_bytes + size.min(self.shown_of_each),
                bytes: used.bytes + size,
            };
            let fits = next.shown_bytes <= self.shown_bytes && next.bytes <= self.bytes;
            if used.entries > 0 && !fits {
                break;
            }
            used = next;
        }
        used
    }

    /// What is left beside `used`, but at least a fifth.
    fn less(self, used: Used) -> Room {
        let left = |all: usize, used: usize| all.saturating_sub(used).max(all / 5);
        Room {
            entries: left(self.entries, used.entries),
            shown_of_each: self.shown_of_each,
            shown_bytes: left(self.shown_bytes, used.shown_bytes),
            bytes: left(self.bytes, used.bytes),
        }
    }
}

/// Leaves the newest entries that fit in `list`, and returns the others.
fn split_list<T>(list: &mut Vec<T>, room: Room, size: impl Fn(&T) -> usize) -> Vec<T> {
    let kept = room.fill(list.iter().map(size)).entries;
    list.drain(..list.len() - kept).collect()
}

/// The same for the agent's texts. Answers go first, so that remarks between tool calls push none out.
fn split_replies(replies: &mut Vec<AgentText>, room: Room) -> Vec<AgentText> {
    let sizes = |are_answers: bool| {
        let chosen = replies
            .iter()
            .filter(move |reply| reply.ends_turn == are_answers);
        chosen.map(|reply| reply.text.len())
    };
    let answers = room.fill(sizes(true));
    let remarks = room.less(answers).fill(sizes(false));
    let mut older_answers = sizes(true).count() - answers.entries;
    let mut older_remarks = sizes(false).count() - remarks.entries;
    let is_older = |reply: &mut AgentText| {
        let left = if reply.ends_turn {
            &mut older_answers
        } else {
            &mut older_remarks
        };
        let is_older = *left > 0;
        *left = left.saturating_sub(1);
        is_older
    };
    replies.extract_if(.., is_older).collect()
}

fn one_per_file(edits: Vec<Edit>) -> Vec<Edit> {
    let mut merged: Vec<Edit> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    for edit in edits {
        match places.get(&edit.path) {
            Some(&at) => {
                merged[at].last_line = merged[at].last_line.max(edit.last_line);
                merged[at].turn = merged[at].turn.max(edit.turn);
            }
            None => {
                places.insert(edit.path.clone(), merged.len());
                merged.push(edit);
            }
        }
    }
    merged.sort_by_key(|edit| edit.line);
    merged
}
