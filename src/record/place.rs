//! A place in a session's record, and a link to one. A handoff, a fork and a takeover all refer to words this way.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Record, SessionId};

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

    /// The place of the entry with this stamp. If none has it, the place before the first that is later.
    pub fn place_at(&self, stamp: Timestamp) -> Place {
        let entries = self.entries();
        let next = match entries.iter().rposition(|(_, at)| *at == Some(stamp)) {
            Some(own) => own + 1,
            None => entries
                .iter()
                .take_while(|(_, at)| *at <= Some(stamp))
                .count(),
        };
        let Some(&(Place { turn, line }, _)) = entries.get(next) else {
            return self.end();
        };
        let opens_turn = self
            .said
            .iter()
            .any(|said| said.line == line && said.opens_turn);
        Place {
            turn: turn.saturating_sub(usize::from(opens_turn)),
            line: line.saturating_sub(1),
        }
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
