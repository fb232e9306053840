//! The prompt that a person pastes into a chat that has no hooks.

use super::rows::short_row;
use crate::document::plan::NextPhase;
use crate::document::proof::PASTE_PROMPT;
use crate::document::{Body, Section};
use crate::text::{clip, count};

/// About 600 tokens.
const PROMPT_CHARS: usize = 2400;
const RULES_HEADING: &str = "Rules (where a row and its quote differ, the quote holds):\n";
/// Room for the line that counts the rules left out.
const COUNT_CHARS: usize = 30;

/// What to paste into a chat that has no hooks, with all the rules that fit with their quotes.
pub fn paste_prompt(body: &Body, path: &str, phase: Option<NextPhase>) -> String {
    let objective = clip(&body.objective, 200);
    let mut prompt = format!("{} {path}\nObjective: {objective}\n", PASTE_PROMPT.0);
    if let Some(NextPhase { number, plan_path }) = phase {
        prompt += &format!("Plan, to start at phase {number}: {plan_path}\n");
    }
    let closing = format!(
        "Read the whole file, restate the objective, the state and the first action, then {}",
        PASTE_PROMPT.1
    );
    let rules = body.rows(Section::Rules);
    let spent = prompt.chars().count() + closing.len() + RULES_HEADING.len() + COUNT_CHARS;
    let mut room = PROMPT_CHARS.saturating_sub(spent);
    let mut lines = Vec::new();
    // Newest first, since a rule must not be shown without a later one that may override it.
    for line in rules.iter().rev().map(|rule| short_row(rule) + "\n") {
        let Some(rest) = room.checked_sub(line.chars().count()) else {
            break;
        };
        room = rest;
        lines.insert(0, line);
    }
    if !lines.is_empty() {
        prompt += &format!("{RULES_HEADING}{}", lines.concat());
    }
    if lines.len() < rules.len() {
        let others = count(rules.len() - lines.len(), "more rule");
        prompt += &format!("The file has {others}.\n");
    }
    prompt + &closing
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::Row;

    #[test]
    fn it_has_the_newest_rules_that_fit() {
        let prompt = |rules: usize| {
            let mut body = Body::default();
            for number in 1..=rules {
                body.push(
                    Section::Rules,
                    Row::new(format!("Keep off branch {number}.")),
                );
            }
            paste_prompt(&body, "h.md", None)
        };
        assert_eq!(prompt(20).matches("Keep off").count(), 20);
        let crowded = prompt(200);
        assert!((2300..=PROMPT_CHARS).contains(&crowded.len()));
        assert!(
            crowded.contains("branch 200.\nThe file has 107 more rules.\n"),
            "{crowded}"
        );
    }
}
