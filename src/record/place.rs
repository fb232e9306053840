//! A place in a session's record, and a link to one. A handoff, a fork and a takeover all refer to words this way.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Record, SessionId, TurnSet};

/// All up to and with this line of this turn. The turn leads, since a host may rewrite a transcript's lines.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub turn: usize,
    pub line: usize,
}

/// A session's work up to a place.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub session: SessionId,
    pub until: Place,
}

/// The start of a fork's transcript, which is a copy of its parent's rows.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Copied {
    /// Where the copy ends, in the fork.
    pub end: Place,
    /// The stamp of its last entry, by which that entry is found in the parent.
    pub stamp: Option<Timestamp>,
}

impl Place {
    pub const END: Place = Place {
        turn: usize::MAX,
        line: usize::MAX,
    };
}

impl Record {
    /// The place after all that it holds.
    pub fn end(&self) -> Place {
        let lines = self.replies.iter().map(|reply| reply.line);
        Place {
            turn: self.turns,
            line: lines.fold(self.lines.total, usize::max),
        }
    }

    /// The place after the entry with this stamp. If none has it, the place before the first that is later.
    pub fn place_at(&self, stamp: Timestamp) -> Place {
        let entries = self.entries();
        let own = entries.iter().rposition(|(_, at)| *at == Some(stamp));
        let earlier = entries.iter().take_while(|(_, at)| *at <= Some(stamp));
        let next = own.map_or_else(|| earlier.count(), |own| own + 1);
        let mut place = entries.get(next).map_or(self.end(), |(next, _)| {
            let mut said = self.said.iter();
            let opens_turn = said.any(|said| said.line == next.line && said.opens_turn);
            Place {
                turn: next.turn.saturating_sub(usize::from(opens_turn)),
                line: next.line.saturating_sub(1),
            }
        });
        // The turns between the two may have been erased.
        if let Some(own) = own {
            place.turn = entries[own].0.turn;
        }
        place
    }

    /// Those of `turns` that this fork copied, as its parent numbers them. A copy may lack the parent's start and
    /// what it had rewound, so the turns that stood at the fork are paired from the end.
    pub fn in_parent(&self, turns: &TurnSet, parent: &Record, until: Place) -> TurnSet {
        let standing = |record: &Record, end: Place| {
            let rewound = record.rewound_turns(end);
            (0..=end.turn)
                .rev()
                .filter(move |turn| !rewound.contains(*turn))
        };
        let copy = standing(self, self.copied.unwrap_or_default().end);
        let mut found = TurnSet::default();
        for (own, theirs) in copy.zip(standing(parent, until)) {
            if turns.has_all_through(own) {
                found.add(&TurnSet::through(theirs));
                break;
            } else if turns.contains(own) {
                found.add(&TurnSet::from(theirs..theirs + 1));
            }
        }
        found
    }

    /// The place and the time of all that was said and done, in order.
    pub fn entries(&self) -> Vec<(Place, Option<Timestamp>)> {
        let place = |turn: usize, line: usize| Place { turn, line };
        let dialogue = self.dialogue_with_rewound().into_iter();
        let mut entries: Vec<_> = dialogue
            .map(|spoken| (place(spoken.turn(), spoken.line()), spoken.at()))
            .collect();
        entries.extend(
            self.steps
                .iter()
                .map(|step| (place(step.turn, step.line), step.at)),
        );
        entries.extend(
            self.commands
                .iter()
                .map(|run| (place(run.turn, run.line), run.at)),
        );
        entries.sort_by_key(|(place, _)| place.line);
        entries
    }
}
