//! Briefings: whatever they quote, they keep their size and their frame.

use proptest::collection::vec;
use proptest::prelude::*;

use super::{assert_fits, config, odd_text, record, sealed};
use crate::briefing::HOOK_BUDGET;

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_briefing_keeps_its_budget_and_its_frame(text in odd_text(60), said in vec((odd_text(12), 1..60usize), 0..25), budget in 300..HOOK_BUDGET) {
        let record = record(&said.iter().map(|(text, times)| text.repeat(*times)).collect::<Vec<_>>());
        let briefing = assert_fits(sealed(&format!("# Title\n{text}"), None, &record), record, budget);
        prop_assert!(!briefing.contains("<system-reminder"));
        prop_assert!(!briefing.lines().skip(1).any(|line| line.starts_with("# ") || line == "## Rules" || line == "## First"), "{}", briefing);
    }
}
