//! Finds a secret in a reply that has no name beside it, because the question held the name.

use super::FoundSecret;
use super::name::{self, Label, is_listed};
use super::value::{self, Look};
use crate::text::{tail, words};

/// How much of the end of the agent's text can hold the question.
const QUESTION_CHARS: usize = 400;
/// In a longer reply, only what looks random is taken for the secret.
const SHORT_WORDS: usize = 12;
const REQUESTS: &str =
    "what whats paste provide send enter share give tell need type supply have know";
const REPLIES: &str = "okay sure nope yeah skip continue proceed later stop cancel wait dunno forgot thanks generate \
    guess nothing whatever retry again help ahead next neither both";

pub fn find(asked: &str, reply: &str) -> Vec<FoundSecret> {
    let Some(label) = requested(asked) else {
        return Vec::new();
    };
    let least = match (
        label,
        reply.split_whitespace().take(SHORT_WORDS + 1).count(),
    ) {
        (Label::Password, 1) => Look::Word,
        (_, ..=SHORT_WORDS) => Look::Mixed,
        _ => Look::Random,
    };
    let mut found = Vec::new();
    for word in reply.split_whitespace() {
        let word = word.trim_matches(['"', '\'', '`', '.', ',', '(', ')', '?']);
        let is_answer =
            word.len() < 4 || !word.is_ascii() && least == Look::Word || is_listed(REPLIES, word);
        if !is_answer && value::look(word) >= least && !value::is_code(word) {
            let start = word.as_ptr().addr() - reply.as_ptr().addr();
            found.push(FoundSecret {
                kind: "a reply to a request for a secret",
                range: start..start + word.len(),
            });
        }
    }
    found
}

/// A question that asks for the same kind of secret as `asked`, and has none of its words. Empty if that asks for none.
pub fn stand_in(asked: &str) -> &'static str {
    match requested(asked) {
        Some(Label::Password) => "What is the password?",
        Some(_) => "What is the API token?",
        None => "",
    }
}

/// The kind of secret that the end of a text asks for: "What is the password?", but not "Which password policy?"
fn requested(asked: &str) -> Option<Label> {
    let mut found = None;
    for sentence in tail(asked, QUESTION_CHARS).split_inclusive(['.', '?', '!', '\n']) {
        if !name::has_stem(sentence) {
            continue;
        }
        let words: Vec<String> = words(sentence).collect();
        let is_request = sentence.trim_end().ends_with(['?', ':'])
            || words
                .iter()
                .any(|word| is_listed("please need paste", word));
        let start = words.iter().position(|word| is_listed(REQUESTS, word));
        let start = match start {
            Some(start) if is_request => start,
            // "Password?" and "Database password:".
            None if is_request && words.len() <= 3 => 0,
            _ => continue,
        };
        for at in start..words.len().min(start + 8) {
            let before = at.checked_sub(1).map_or("", |before| &words[before]);
            let is_about = words.get(at + 1).is_some_and(|next| name::is_about(next));
            if !is_about && words[at] != "pass" {
                found = found.max(name::judge(&words[at], before));
            }
        }
    }
    found.filter(|label| *label > Label::Doubtful)
}
