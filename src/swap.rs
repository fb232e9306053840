//! Decides when the mod replaces the conversation. Pure: the mod reports, and this answers.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::nudge::is_filling;

/// What the mod submits after a swap. No person typed it.
pub const CONTINUE: &str = "The conversation was replaced by the handoff briefing above. Carry on with the work from there.";

/// Whether the mod submitted this prompt. Its hook event looks like a typed one's.
/// `prefix` is what the host puts before the name of a skill.
pub fn is_from_mod(prompt: &str, prefix: &str) -> bool {
    match prompt.strip_prefix(prefix) {
        Some(skill) => skill.trim_start_matches("handoff:") == "compact-handoff auto",
        None => prompt == CONTINUE,
    }
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Swap {
    /// A request from before this is void. Every prompt and every turn's end moves it, so a swap happens at
    /// the end of the turn that asked for it or never.
    not_before: Timestamp,
    #[serde(flatten)]
    pub stage: SwapStage,
    /// The mod runs in this session.
    pub has_mod: bool,
    /// The real compaction point, which only the mod is told.
    pub threshold: Option<u64>,
    /// The context is past the mark, and that was acted on.
    crossed: bool,
    /// An automatic swap was started and no person has typed since.
    unattended: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredStage", into = "StoredStage")]
pub enum SwapStage {
    #[default]
    Idle,
    /// The conversation is about to be replaced.
    Due,
    /// The mod has the briefing, so SessionStart must not repeat it.
    Delivered,
}

/// A stage, as a session's file spells it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredStage {
    due: bool,
    delivered: bool,
}

impl From<StoredStage> for SwapStage {
    fn from(stored: StoredStage) -> Self {
        if stored.due {
            Self::Due
        } else if stored.delivered {
            Self::Delivered
        } else {
            Self::Idle
        }
    }
}

impl From<SwapStage> for StoredStage {
    fn from(stage: SwapStage) -> Self {
        Self {
            due: stage == SwapStage::Due,
            delivered: stage == SwapStage::Delivered,
        }
    }
}

pub struct TurnReport {
    pub now: Timestamp,
    pub aborted: bool,
    pub tokens: Option<u64>,
    pub threshold: Option<u64>,
    /// When a save last asked for a swap.
    pub requested: Option<Timestamp>,
    pub automatic: bool,
}

#[derive(Debug, PartialEq)]
pub enum SwapAction {
    Nothing,
    Warn,
    /// Run the skill, which saves and asks for a swap.
    Save,
    Replace,
}

impl Swap {
    pub fn human_prompt(&mut self, now: Timestamp) {
        self.not_before = now;
        self.stage = SwapStage::Idle;
        self.unattended = false;
    }

    /// Moves on from `stage`, and says whether the swap was there.
    pub fn leave(&mut self, stage: SwapStage) -> bool {
        let was_there = self.stage == stage;
        if was_there {
            self.stage = SwapStage::Idle;
        }
        was_there
    }

    pub fn turn_ended(&mut self, report: TurnReport) -> SwapAction {
        self.has_mod = true;
        self.threshold = report.threshold.or(self.threshold);
        let was_requested = report.requested > Some(self.not_before);
        self.not_before = report.now;
        if report.aborted {
            return SwapAction::Nothing;
        }
        if was_requested {
            self.stage = SwapStage::Due;
            self.crossed = true;
            return SwapAction::Replace;
        }
        let (Some(tokens), Some(threshold)) = (report.tokens, report.threshold) else {
            return SwapAction::Nothing;
        };
        let was_crossed = self.crossed;
        self.crossed = is_filling(tokens, threshold);
        if was_crossed || !self.crossed {
            return SwapAction::Nothing;
        }
        if report.automatic && !self.unattended {
            self.unattended = true;
            return SwapAction::Save;
        }
        SwapAction::Warn
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(second: i64, tokens: u64, saved_at: Option<i64>) -> TurnReport {
        let time = |second| Timestamp::from_second(second).unwrap();
        TurnReport {
            now: time(second),
            aborted: false,
            tokens: Some(tokens),
            threshold: Some(100),
            requested: saved_at.map(time),
            automatic: true,
        }
    }

    #[test]
    fn a_request_is_good_for_its_own_turn_only() {
        let mut swap = Swap::default();
        assert_eq!(
            swap.turn_ended(TurnReport {
                aborted: true,
                ..report(2, 0, Some(1))
            }),
            SwapAction::Nothing
        );
        assert_eq!(swap.turn_ended(report(3, 0, Some(1))), SwapAction::Nothing);
        assert_eq!(swap.turn_ended(report(5, 0, Some(4))), SwapAction::Replace);
        assert_eq!(swap.turn_ended(report(5, 0, Some(4))), SwapAction::Nothing);
    }

    #[test]
    fn a_stage_is_stored_as_two_flags() {
        let swap: Swap = serde_json::from_str(r#"{"due":false,"delivered":true}"#).unwrap();
        assert_eq!(swap.stage, SwapStage::Delivered);
        assert_eq!(serde_json::to_value(swap).unwrap()["delivered"], true);
    }

    #[test]
    fn the_automatic_swap_cannot_loop() {
        let mut swap = Swap::default();
        let steps = [80, 80, 10, 80, 80].map(|tokens| swap.turn_ended(report(1, tokens, None)));
        assert_eq!(
            steps,
            [
                SwapAction::Save,
                SwapAction::Nothing,
                SwapAction::Nothing,
                SwapAction::Warn,
                SwapAction::Nothing
            ]
        );
        swap.human_prompt(Timestamp::UNIX_EPOCH);
        assert_eq!(
            [69, 70].map(|tokens| swap.turn_ended(report(2, tokens, None))),
            [SwapAction::Nothing, SwapAction::Save]
        );
    }
}
