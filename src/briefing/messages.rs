//! The user's messages, each under a label that says how it came.

use super::budget::Budget;
use super::cut::{self, Message};
use super::page::{Entry, Page, WHOLE};
use super::quote;
use super::rank::Rank;
use crate::document::proof::PASTE_PROMPT;
use crate::record::{Kind, Said};
use crate::text::{count, head, tail};

/// One message in full.
pub fn whole(said: &Said) -> String {
    let message = labelled(said, &said.text);
    match &said.asked {
        Some(asked) if said.kind == Kind::Typed => {
            format!("[agent] {}\n{message}", quote::line(asked, WHOLE))
        }
        _ => message,
    }
}

/// One message, cut down to about `chars` characters, after the question that it replies to.
pub fn short(said: &Said, chars: usize) -> String {
    let message = Message::new(said);
    question(said) + &labelled(said, &message.cut(chars.min(message.typed)))
}

/// How a message begins, for where the whole of it stands further down.
pub(super) fn opening(said: &Said, chars: usize) -> String {
    let message = Message::new(said);
    let mut text = message.cut(message.typed);
    if cut::length(&text) > chars {
        let first_line = head(text.lines().next().unwrap_or_default(), chars / 3);
        text = format!("{first_line} [the rest is below]");
    }
    question(said) + &labelled(said, &text)
}

/// Each message without its pastes. When room is short, the longest and oldest are cut first.
pub fn listing(messages: &[&Said], budget: Budget) -> String {
    let mut page = Page::default();
    page.part("", "message");
    for (age, said) in (0..messages.len()).rev().zip(messages) {
        let entry = Entry::new(cut::length(&said.text), |chars| short(said, chars));
        page.push(entry.claim(Rank::Words, age, &[100, 240, 600, 2000, WHOLE]));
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

/// The line that shows what a short reply was to, or nothing.
pub(super) fn question(said: &Said) -> String {
    let Some(text) = said.asked.as_deref() else {
        return String::new();
    };
    // The prompt that a save prints asked nothing, and reads as an order.
    if said.kind != Kind::Typed || text.contains(PASTE_PROMPT.1) {
        return String::new();
    }
    let end = tail(text, cut::question_length(text, &said.text));
    format!("[agent] {}\n", quote::line(&end, WHOLE))
}

/// `text`, which is all or some of the message, under the message's label.
pub(super) fn labelled(said: &Said, text: &str) -> String {
    let turn = said.turn;
    let call = || match &said.asked {
        Some(call) => quote::code(call, 80),
        None => "a tool call".to_owned(),
    };
    let how = match said.kind {
        Kind::Answer if !said.answers.is_empty() => return answers(said),
        Kind::Typed | Kind::Slash => String::new(),
        Kind::Answer => ", answers".to_owned(),
        Kind::Queued if said.waiting => ", typed and still in the queue".to_owned(),
        Kind::Queued => ", while the agent worked".to_owned(),
        Kind::Undelivered => ", typed but never delivered".to_owned(),
        Kind::RejectionNote => format!(", refusing {}", call()),
        Kind::ApprovalNote => format!(", allowing {}", call()),
        Kind::Shell => ", ran in the shell".to_owned(),
        Kind::Plan => ", approved the agent's plan".to_owned(),
    };
    let shown = Said {
        text: text.to_owned(),
        images: said.images.clone(),
        ..Said::default()
    };
    format!(
        "[turn {turn}{how}] {}",
        quote::block(&shown.text_with_images())
    )
}

fn answers(said: &Said) -> String {
    let mut lines = Vec::new();
    for answer in &said.answers {
        let how = if answer.picked { "picked" } else { "answered" };
        lines.push(format!(
            "[agent asked] {}",
            quote::line(&answer.question, 300)
        ));
        lines.push(format!(
            "[turn {}, {how}] {}",
            said.turn,
            quote::block(&answer.answer)
        ));
    }
    lines.join("\n")
}
