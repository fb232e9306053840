//! The prompt that a person pastes into a chat that has no hooks.

use crate::document::proof::PASTE_PROMPT;
use crate::document::{Body, Row, Section};
use crate::text::{clip, count};

/// What to paste into a chat that has no hooks: about 400 tokens at most.
pub fn paste_prompt(body: &Body, path: &str, plan: Option<&str>) -> String {
    let mut prompt = format!(
        "{} {path}\nObjective: {}\n",
        PASTE_PROMPT.0,
        clip(&body.objective, 200)
    );
    prompt.extend(plan.map(|plan| format!("Plan, to start at phase 1: {plan}\n")));
    let rule = |row: &Row| {
        format!(
            "Rule{}: {}\n",
            if row.is_proved() { "" } else { " (unchecked)" },
            clip(&row.text, 200)
        )
    };
    let rules = body.rows(Section::Rules);
    prompt.extend(rules.iter().take(3).map(rule));
    prompt.extend(
        (rules.len() > 3)
            .then(|| format!("The file has {}.\n", count(rules.len() - 3, "more rule"))),
    );
    format!(
        "{prompt}Read the whole file, restate the objective, the state and the first action, then {}",
        PASTE_PROMPT.1
    )
}
