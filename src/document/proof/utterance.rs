//! The words in a record that can prove a quote: what the user typed, picked or approved, without
//! what they pasted.

use std::ops::Range;

use jiff::Timestamp;

use super::{PASTE_PROMPT, WORD_BYTES, context, sentences, typography};
use crate::document::{Proof, markdown};
use crate::record::{Kind, PASTE, Record, Said};
use crate::secrets::REDACTED;
use crate::text::{BRIEFING, day};

/// A stored handoff has no last line to know it by, so it runs to the end of the message.
const STORED: (&str, &str) = ("---\nhandoff: ", "\0");

pub struct Utterance {
    /// With [`PASTE`] for each paste.
    pub text: String,
    /// The text without its typography.
    pub simple: String,
    pub proof: Proof,
    /// What it responded to.
    pub asked: Option<String>,
    pub at: Option<Timestamp>,
}

impl Utterance {
    pub fn all_in(record: &Record) -> Vec<Utterance> {
        let mut all = Vec::new();
        for said in record.user_messages() {
            let typed = said.typed.as_deref().unwrap_or(&said.text);
            let asked = said.asked.as_deref();
            match said.kind {
                Kind::Typed | Kind::Queued | Kind::RejectionNote | Kind::ApprovalNote => {
                    all.push(Self::new(said, typed, Proof::Typed, asked));
                }
                Kind::Slash if said.is_content() => {
                    all.push(Self::new(said, said.arguments(), Proof::Typed, None));
                }
                Kind::Plan => all.push(Self::new(said, typed, Proof::ApprovedPlan, None)),
                Kind::Answer => {
                    for answer in &said.answers {
                        let proof = if answer.picked {
                            Proof::PickedOption
                        } else {
                            Proof::Typed
                        };
                        all.push(Self::new(
                            said,
                            &answer.answer,
                            proof,
                            Some(&answer.question),
                        ));
                    }
                }
                Kind::Slash | Kind::Shell | Kind::Undelivered => {}
            }
        }
        all
    }

    fn new(said: &Said, text: &str, proof: Proof, asked: Option<&str>) -> Self {
        let mut text = without_our_texts(text);
        let mut asked = asked.map(str::to_owned);
        // The user approved all of a plan, its code too.
        if proof != Proof::ApprovedPlan {
            text = without_fenced(&text);
            asked = opening_quotation(&text).or(asked);
            text = without_quoted(&text);
        }
        Self {
            simple: typography::simplify(&text),
            text,
            proof,
            asked,
            at: said.at,
        }
    }

    pub fn date(&self) -> Option<String> {
        self.at.map(day)
    }

    pub fn places(&self, needle: &str) -> Vec<Range<usize>> {
        typography::places(&self.text, &self.simple, needle)
    }

    /// Whether the words at `place` are more than a scrap, such as "a" or "the", which is in any message.
    pub fn is_statement(&self, place: &Range<usize>) -> bool {
        let words = &self.text[place.clone()];
        let redacted = REDACTED.trim_matches(['[', ']']);
        let mut letters = words.replace(redacted, "");
        letters.retain(char::is_alphanumeric);
        if letters.len() >= WORD_BYTES || words.contains(redacted) {
            return letters.len() >= WORD_BYTES;
        }
        let before = self.text[..place.start].trim_end_matches(' ');
        let after = self.text[place.end..].trim_start_matches(' ');
        let opens_clause = !before.ends_with(char::is_alphanumeric);
        let is_clause = opens_clause && !after.starts_with(char::is_alphanumeric);
        let is_reply = self.asked.is_some();
        match letters.len() {
            // One sign can pick an option, and only that.
            0 | 1 => is_reply && (is_clause || letters.parse::<u8>().is_ok()),
            _ => is_clause || (is_reply && opens_clause),
        }
    }

    /// The label for the words at `place`.
    pub fn proof_at(&self, place: &Range<usize>) -> Proof {
        let sentences = sentences::split(&self.text);
        let quoted = &sentences[context::covering(&sentences, place)];
        let asks = quoted
            .iter()
            .filter(|one| one.text.contains(char::is_alphanumeric))
            .all(sentences::Sentence::is_question);
        if self.proof == Proof::Typed && asks {
            Proof::Question
        } else {
            self.proof
        }
    }
}

fn without_our_texts(text: &str) -> String {
    let mut text = text.replace("\r\n", "\n");
    for (opening, closing) in [BRIEFING, PASTE_PROMPT, STORED] {
        if let Some((before, ours)) = text.split_once(opening) {
            let after = ours.rsplit_once(closing).unwrap_or_default().1;
            text = format!("{before}{PASTE}{after}");
        }
    }
    text
}

fn without_fenced(text: &str) -> String {
    if !text.contains("```") && !text.contains("~~~") {
        return text.to_owned();
    }
    let text = with_fences_on_own_lines(text);
    let mut typed = String::new();
    let mut start = 0;
    for code in markdown::fenced(&text) {
        typed += text[start..code.start].trim();
        typed += &format!("\n{PASTE}\n");
        start = code.end;
    }
    typed + text[start..].trim_start()
}

/// In a chat, people open and close a fence in mid-line, where Markdown sees none. Of an odd number of them
/// one may only be mentioned, so there only those that end a line are moved.
fn with_fences_on_own_lines(text: &str) -> String {
    if text.contains("````") || text.matches("```").count() % 2 == 1 {
        return with_openings_on_own_lines(text);
    }
    let mut lines = String::new();
    for line in text.split_inclusive('\n') {
        if is_quoted(line) {
            lines += line;
        } else {
            lines += &line.replace("```", "\n\n```\n");
        }
    }
    lines
}

/// Breaks the line before each fence that ends it and so opens a paste, with or without a language's name.
fn with_openings_on_own_lines(text: &str) -> String {
    let mut lines = String::new();
    let mut open_fence = None;
    for line in text.split_inclusive('\n') {
        let content = line.trim();
        if let Some(fence) = open_fence {
            if content.starts_with(fence) && content.chars().all(|c| c == '`') {
                open_fence = None;
            }
        } else if !is_quoted(line) && line.matches("```").count() % 2 == 1 {
            let last = line.rfind("```").unwrap_or_default();
            let before = line[..last].trim_end_matches('`');
            let fence = &line[before.len()..last + 3];
            let language = line[last + 3..].trim_end();
            let is_name = language
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+#-".contains(c));
            if before.trim().is_empty() {
                open_fence = Some(fence);
            } else if is_name && line.ends_with('\n') {
                open_fence = Some(fence);
                lines += &format!("{before}\n\n{fence}\n");
                continue;
            }
        }
        lines += line;
    }
    lines
}

/// Markdown would take the line after a `>` line for more of the quotation, but there people put their reply.
fn without_quoted(text: &str) -> String {
    let mut typed = String::new();
    let mut in_quotation = false;
    for line in text.split_inclusive('\n') {
        if !is_quoted(line) {
            typed += line;
        } else if !in_quotation {
            typed += &format!("{PASTE}\n");
        }
        in_quotation = is_quoted(line);
    }
    typed
}

/// What a message replies to, if it opens with its only quotation.
fn opening_quotation(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.trim_start().lines().collect();
    let (quotation, reply) = lines.split_at(lines.iter().position(|line| !is_quoted(line))?);
    if quotation.is_empty() || reply.iter().any(|line| is_quoted(line)) {
        return None;
    }
    let words: Vec<&str> = quotation
        .iter()
        .map(|line| line.trim_start_matches(['>', ' ']))
        .collect();
    Some(words.join(" "))
}

fn is_quoted(line: &str) -> bool {
    line.trim_start().starts_with(['>', '＞', '▎', '│'])
}
