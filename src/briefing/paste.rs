//! The prompt that a person pastes into a chat that has no hooks.

use crate::document::plan::NextPhase;
use crate::document::proof::PASTE_PROMPT;
use crate::document::{Body, Row, Section};
use crate::text::{clip, count};

/// About 400 tokens.
const PROMPT_CHARS: usize = 1600;
/// Room for the line that counts the rules left out.
const COUNT_CHARS: usize = 30;

/// What to paste into a chat that has no hooks, with all the rules that fit.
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
    let spent = prompt.chars().count() + closing.len() + COUNT_CHARS;
    let mut room = PROMPT_CHARS.saturating_sub(spent);
    let mut lines = Vec::new();
    // Newest first, since a rule must not be shown without a later one that may override it.
    for line in rules.iter().rev().map(rule_line) {
        let Some(rest) = room.checked_sub(line.chars().count()) else {
            break;
        };
        room = rest;
        lines.insert(0, line);
    }
    prompt += &lines.concat();
    if lines.len() < rules.len() {
        let others = count(rules.len() - lines.len(), "more rule");
        prompt += &format!("The file has {others}.\n");
    }
    prompt + &closing
}

fn rule_line(rule: &Row) -> String {
    let caveat = if !rule.is_proved() {
        " (unchecked)"
    } else if rule.stamp.later.is_some() {
        " (see the file for later words)"
    } else {
        ""
    };
    format!("Rule{caveat}: {}\n", clip(&rule.text, 200))
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let crowded = prompt(100);
        assert!((1500..=PROMPT_CHARS).contains(&crowded.len()));
        assert!(
            crowded.contains("branch 100.\nThe file has 63 more rules.\n"),
            "{crowded}"
        );
    }
}
