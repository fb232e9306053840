//! The user's words, as a briefing shows them.

use super::budget::Budget;
use super::page::{Page, Rank};
use super::quote;
use crate::record::{Kind, PASTE, Said};
use crate::text::{count, head, tail};

/// A longer message gets a short form, so that it cannot crowd out the others.
const SHORT_CHARS: usize = 300;
/// Beyond this, a message that the host did not mark is mostly pasted all the same.
const TYPED_CHARS: usize = 3000;

/// Adds one message. Among messages of a rank, a lower `order` has the better claim.
pub fn add(page: &mut Page, said: &Said, rank: Rank, order: i64) {
    let typed = said
        .typed
        .as_ref()
        .map(|typed| typed.replace(PASTE, " [pasted text] "));
    let typed = typed.as_deref().unwrap_or(&said.text);
    let length = typed.chars().count();
    let is_bulk = length > TYPED_CHARS || matches!(said.kind, Kind::Plan | Kind::Shell);
    // What is being worked on right now deserves more room at once.
    let short = if rank < Rank::Words {
        4 * SHORT_CHARS
    } else {
        SHORT_CHARS
    };
    let bulk = rank.max(Rank::Pastes);
    let size = i64::try_from(length).unwrap_or(i64::MAX);
    let mut forms = vec![(rank, order, shrink(typed, short))];
    if is_bulk {
        forms.push((bulk, 0, shrink(typed, 5 * SHORT_CHARS)));
    }
    forms.push((
        if is_bulk {
            bulk
        } else {
            rank.max(Rank::WholeWords)
        },
        size,
        typed.to_owned(),
    ));
    if said.typed.is_some() && !is_bulk {
        forms.push((bulk, size, shrink(&said.text, length + 2 * SHORT_CHARS)));
    }
    forms.push((bulk, i64::MAX, said.text.clone()));
    // Most messages are short, so their forms are all one, and quoting is the costly part.
    forms.dedup_by(|form, shorter| form.2 == shorter.2);
    page.add_forms(
        forms
            .into_iter()
            .map(|(rank, order, text)| (rank, order, entry(said, &text, 160))),
    );
}

/// One message in full.
pub fn whole(said: &Said) -> String {
    entry(said, &said.text, usize::MAX)
}

/// A line or more for each message, without its pastes. The newest keep most when room is short.
pub fn listing(messages: &[&Said], budget: Budget) -> String {
    let steps = [
        (Rank::Words, 100),
        (Rank::WholeWords, 240),
        (Rank::Work, 600),
        (Rank::Pastes, 2000),
        (Rank::Extras, usize::MAX),
    ];
    let mut page = Page::default();
    page.part("", "message", "");
    for (said, at) in messages.iter().zip(0..) {
        page.add_forms(steps.map(|(rank, limit)| (rank, -at, short(said, limit))));
    }
    page.fit(budget)
}

/// For a resumed session, which has all of its history but for the messages still `waiting` in the queue.
pub fn undelivered(waiting: &[&Said], session: &str, budget: Budget) -> String {
    let opening = format!(
        "Before this session last stopped, the user typed {} that never reached the agent. Nothing was done about them. `handoff show {session}` has them whole.\n",
        count(waiting.len(), "message")
    );
    let messages = listing(waiting, budget.less(budget.size(&opening)));
    opening + messages.trim_end()
}

/// One message, cut down to about `limit` characters.
pub fn short(said: &Said, limit: usize) -> String {
    let typed = said
        .typed
        .as_ref()
        .map(|typed| typed.replace(PASTE, " [pasted text] "));
    entry(
        said,
        &shrink(typed.as_deref().unwrap_or(&said.text), limit),
        160,
    )
}

fn entry(said: &Said, text: &str, question_chars: usize) -> String {
    let turn = said.turn;
    let about = || {
        said.asked
            .as_deref()
            .map_or_else(|| "a tool call".to_owned(), |call| quote::code(call, 80))
    };
    let how = match said.kind {
        Kind::Answer if !said.answers.is_empty() => {
            let answer = |answer: &crate::record::Answer| {
                let how = if answer.picked { "picked" } else { "answered" };
                format!(
                    "[agent asked] {}\n[turn {turn}, {how}] {}",
                    quote::line(&answer.question, 300),
                    quote::block(&answer.answer)
                )
            };
            return said
                .answers
                .iter()
                .map(answer)
                .collect::<Vec<_>>()
                .join("\n");
        }
        Kind::Typed | Kind::Slash => String::new(),
        Kind::Answer => ", answers".to_owned(),
        Kind::Queued => ", while the agent worked".to_owned(),
        Kind::Undelivered => ", typed but never delivered".to_owned(),
        Kind::RejectionNote => format!(", refusing {}", about()),
        Kind::ApprovalNote => format!(", allowing {}", about()),
        Kind::Shell => ", ran in the shell".to_owned(),
        Kind::Plan => ", approved the agent's plan".to_owned(),
    };
    // "1." or "b" points into a list, which takes more than a sentence to show.
    let question_chars =
        if said.text.len() <= 2 || head(&said.text, 10).contains(|c: char| c.is_ascii_digit()) {
            question_chars.max(450)
        } else {
            question_chars
        };
    let question = said.asked.as_deref().filter(|_| said.kind == Kind::Typed);
    let question = question.map(|text| {
        format!(
            "[agent] {}\n",
            quote::line(&tail(text, question_chars), usize::MAX)
        )
    });
    format!(
        "{}[turn {turn}{how}] {}",
        question.unwrap_or_default(),
        quote::block(text)
    )
}

/// Keeps the start and the end, where people put their own words around a paste.
fn shrink(text: &str, limit: usize) -> String {
    match text
        .chars()
        .count()
        .checked_sub(limit)
        .filter(|cut| *cut > 40)
    {
        Some(cut) => {
            format!(
                "{} [{cut} characters left out] {}",
                head(text, limit * 2 / 3),
                tail(text, limit / 3)
            )
        }
        None => text.to_owned(),
    }
}
