//! When to mention that a conversation has grown long, and in what words. Facts only: hosts and models
//! distrust orders that arrive from a hook.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::record::Quota;
use crate::text::minute;

/// The share of the compaction point, in percent, from which a context counts as filling up.
pub const FILL_PERCENT: u64 = 70;
/// The share of the user's quota, in percent, from which a usage limit is near.
const QUOTA_PERCENT: u64 = 90;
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
    /// Whether the quota was mentioned since it was last seen low.
    quota: bool,
}

pub struct SessionLength {
    pub turn: usize,
    /// The turns at which the length is mentioned.
    pub marks: [usize; 2],
    pub compactions: usize,
    /// The tokens in the context, and how many it can hold.
    pub fill: Option<(u64, CompactionPoint)>,
    pub saved_turn: Option<usize>,
}

pub fn fill_percent(tokens: u64, point: u64) -> u64 {
    tokens.saturating_mul(100) / point.max(1)
}

pub fn is_filling(tokens: u64, point: u64) -> bool {
    fill_percent(tokens, point) >= FILL_PERCENT
}

impl NudgesGiven {
    pub fn awaits_fill(&self, compactions: usize) -> bool {
        self.fill != Some(compactions)
    }

    /// The nudge that is due, if any. Each is given once, or not at all after a fresh save.
    /// `command` is how the user calls the skill that saves, in this session's host.
    pub fn nudge(&mut self, length: &SessionLength, command: &str) -> Option<String> {
        let mut news = Vec::new();
        news.extend(self.turn_news(length));
        news.extend(self.fill_news(length));
        if news.is_empty() {
            return None;
        }
        let saved = match length.saved_turn {
            Some(turn) if length.turn.saturating_sub(turn) <= FRESH_TURNS => return None,
            Some(turn) => format!("The last handoff was saved at turn {turn}"),
            None => "No handoff has been saved".to_owned(),
        };
        let news = news.join(", and ");
        Some(format!("{news}. {saved}; {command} saves one."))
    }

    /// The word on the quota, once each time that it runs high. A fresh save does not silence it, since it
    /// also names the way on.
    pub fn quota_nudge(&mut self, quota: Quota, now: Timestamp, command: &str) -> Option<String> {
        let is_high = quota.percent >= QUOTA_PERCENT && quota.resets.is_none_or(|time| time > now);
        let was_told = std::mem::replace(&mut self.quota, is_high);
        if !is_high || was_told {
            return None;
        }
        let resets = match quota.resets {
            Some(time) => format!(", and it resets at {}", minute(time)),
            None => String::new(),
        };
        Some(format!(
            "{}% of the usage quota is spent{resets}. {command} saves a handoff. At the limit, \
             `handoff continue` in a terminal carries the work to another agent.",
            quota.percent
        ))
    }

    fn turn_news(&mut self, length: &SessionLength) -> Option<String> {
        let new_turns = self.turn + 1..=length.turn;
        self.turn = self.turn.max(length.turn);
        if !length.marks.iter().any(|mark| new_turns.contains(mark)) {
            return None;
        }
        let mut news = format!("this is turn {} of the conversation", length.turn);
        if length.marks.iter().all(|mark| length.turn >= *mark) {
            news += "; what was said and done is kept, but only a handoff keeps what the agent has concluded";
        }
        Some(news)
    }

    fn fill_news(&mut self, length: &SessionLength) -> Option<String> {
        let (tokens, point) = length.fill?;
        if !self.awaits_fill(length.compactions) || !is_filling(tokens, point.tokens) {
            return None;
        }
        self.fill = Some(length.compactions);
        let percent = fill_percent(tokens, point.tokens);
        let kind = if point.is_estimate { "estimated " } else { "" };
        Some(format!(
            "the context holds {}k tokens, {percent}% of the {kind}compaction point of {}k",
            tokens / 1000,
            point.tokens / 1000
        ))
    }
}
