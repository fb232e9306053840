//! When to mention that a conversation has grown long, and in what words. SessionLength only: hosts and models
//! distrust orders that arrive from a hook.

use serde::{Deserialize, Serialize};

/// The share of the compaction point, in percent, from which a context counts as filling up.
pub const FILL_PERCENT: u64 = 70;
/// A save is fresh for this many turns.
pub const FRESH_TURNS: usize = 3;

/// The context size at which the host compacts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CompactionPoint {
    pub tokens: u64,
    pub is_estimate: bool,
}

/// What a session has been told.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct NudgesGiven {
    turn: usize,
    /// The number of compactions at the last word on context size.
    fill: Option<usize>,
}

pub struct SessionLength {
    pub turn: usize,
    pub marks: [usize; 2],
    pub compactions: usize,
    pub fill: Option<(u64, CompactionPoint)>,
    pub saved_turn: Option<usize>,
}

pub fn is_filling(tokens: u64, point: u64) -> bool {
    tokens.saturating_mul(100) >= point.saturating_mul(FILL_PERCENT)
}

impl NudgesGiven {
    pub fn awaits_fill(&self, compactions: usize) -> bool {
        self.fill != Some(compactions)
    }

    /// The nudge that is due, if any. Each is given once, or not at all after a fresh save.
    pub fn nudge(&mut self, facts: &SessionLength) -> Option<String> {
        let mut news = Vec::new();
        if facts
            .marks
            .iter()
            .any(|mark| (self.turn + 1..=facts.turn).contains(mark))
        {
            let long = facts.marks.iter().all(|mark| facts.turn >= *mark);
            let remark = if long {
                "; at this length, early details are often lost"
            } else {
                ""
            };
            news.push(format!(
                "this is turn {} of the conversation{remark}",
                facts.turn
            ));
        }
        self.turn = self.turn.max(facts.turn);
        if let Some((tokens, point)) = facts.fill.filter(|(tokens, point)| {
            self.awaits_fill(facts.compactions) && is_filling(*tokens, point.tokens)
        }) {
            self.fill = Some(facts.compactions);
            let (percent, kind) = (
                tokens.saturating_mul(100) / point.tokens.max(1),
                if point.is_estimate { "estimated " } else { "" },
            );
            news.push(format!(
                "the context holds {}k tokens, {percent}% of the {kind}compaction point of {}k",
                tokens / 1000,
                point.tokens / 1000
            ));
        }
        let saved = match facts.saved_turn {
            Some(turn) if facts.turn.saturating_sub(turn) <= FRESH_TURNS => return None,
            Some(turn) => format!("The last handoff was saved at turn {turn}"),
            None => "No handoff has been saved".to_owned(),
        };
        (!news.is_empty()).then(|| {
            format!(
                "Session state: {}. {saved}; /handoff saves one.",
                news.join(", and ")
            )
        })
    }
}
