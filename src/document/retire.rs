//! Takes carried rows out of a thread. What the user set, only the user can withdraw: in words that a
//! draft quotes, or with `handoff rules drop`.

use jiff::Timestamp;

use super::proof::{self, ProvedQuote, Testimony};
use super::{Body, Finding, Proof, Row, Section, Withdrawal, carry, fields, wording};
use crate::text::{clip, hash, words};

/// How many withdrawals a thread remembers.
const REMEMBERED: usize = 50;

/// The ids that a Retired row names.
pub fn ids_in(row: &Row) -> Vec<String> {
    words(fields::split(&row.text)[0]).collect()
}

pub fn unknown_ids(draft: &Body, parent: Option<&Body>) -> Vec<Finding> {
    let is_known = |id: &String| {
        parent.is_some_and(|parent| {
            parent.carried_row(id).is_some() || parent.withdrawals.iter().any(|gone| gone.id == *id)
        })
    };
    let mut findings = Vec::new();
    for row in draft.rows(Section::Retired) {
        let ids = ids_in(row);
        if ids.is_empty() || !ids.iter().all(is_known) {
            let named = clip(fields::split(&row.text)[0], 30);
            let fix = "`handoff draft` lists the ids";
            let message = format!("the parent has no row with the id `{named}`; {fix}");
            findings.push(Finding::new(row.line, message));
        }
    }
    findings
}

/// Why the quoted words cannot retire a Rule or Decided row. `None` if they can.
pub fn objection(
    section: Section,
    row: &Row,
    words: &ProvedQuote,
    testimony: &Testimony,
) -> Option<&'static str> {
    if !testimony.is_after(words.order, row) {
        return Some("those words are no later than the row's own");
    }
    if words.proof == Proof::Question {
        return Some("those words are a question");
    }
    let original = proof::key_sentence(row).unwrap_or_else(|| row.text.clone());
    let said = format!(
        "{} {}",
        words.asked.as_deref().unwrap_or(""),
        words.sentence
    );
    let subject = wording::subject(&format!("{} {original}", row.text));
    let is_named = row.stamp.id.as_ref().is_some_and(|id| said.contains(id));
    let shared = wording::overlap(&subject, &said);
    // A choice is replaced by naming another, in words that may share none with it.
    let is_choice =
        section == Section::Decided && (wording::chooses(&said) || words.asked.is_some());
    if shared == 0 && !is_named && !is_choice && !wording::lifts(&said) {
        return Some("those words are about something else");
    }
    let negates = wording::negates(&words.sentence);
    let has_same_subject = wording::subject(&words.sentence) == wording::subject(&original);
    let forbids_again = negates && shared > 0 && !wording::permits(&words.sentence);
    let repeats = (has_same_subject || forbids_again)
        && negates == wording::negates(&original)
        && !wording::changes(&words.sentence);
    if repeats && words.asked.is_none() {
        return Some("those words say the same again");
    }
    None
}

impl Body {
    /// Removes a carried row, and marks it as withdrawn in every quote that still has its words.
    pub fn withdraw(&mut self, id: &str, at: Timestamp) -> Option<Row> {
        let (section, row) = self.carried_row(id)?;
        let row = row.clone();
        self.retain(section, |other| other.stamp.id != row.stamp.id);
        let mention = carry::addition(section, &row);
        self.retain(Section::SinceParent, |change| change.text != mention);

        let sentence = proof::key_sentence(&row).map(|sentence| sentence_key(&sentence));
        for other in self.sections.values_mut().flatten() {
            if let (Some(sentence), Some(quote)) = (&sentence, &other.quote)
                && sentence_with_key(quote, sentence).is_some()
                && other.stamp.asked == row.stamp.asked
            {
                other.stamp.withdrawn.push(clip(&row.text, 200));
            }
        }
        // The sentence as a whole is withdrawn only if no other row comes from it, and "yes" is in many messages.
        let source = proof::key_sentence(&row);
        let is_shared = carry::lasting(self).any(|(_, other)| proof::key_sentence(other) == source);
        let is_whole = !is_shared && row.stamp.asked.is_none();
        self.withdrawals.push(Withdrawal {
            id: id.to_owned(),
            at,
            gist: gist_key(&row),
            sentence: if is_whole { sentence } else { None },
        });
        let excess = self.withdrawals.len().saturating_sub(REMEMBERED);
        self.withdrawals.drain(..excess);
        Some(row)
    }

    /// Whether the user withdrew this row, and after the time of the words that it is drawn from.
    pub(super) fn was_withdrawn(&self, row: &Row, said_at: Option<Timestamp>) -> bool {
        let gist = gist_key(row);
        self.withdrawals
            .iter()
            .any(|withdrawal| withdrawal.gist == gist && said_at <= Some(withdrawal.at))
    }

    /// The sentences of a message, said at that time, from which a row was drawn that was withdrawn since.
    pub fn withdrawn_in(&self, text: &str, said_at: Option<Timestamp>) -> Vec<String> {
        let mut found = Vec::new();
        for withdrawal in &self.withdrawals {
            if said_at <= Some(withdrawal.at)
                && let Some(key) = &withdrawal.sentence
                && let Some(sentence) = sentence_with_key(text, key)
                && !found.contains(&sentence)
            {
                found.push(sentence);
            }
        }
        found
    }
}

/// The marks for a new row whose quote has withdrawn `sentences`. A carried row from the same words can
/// still name what was withdrawn; otherwise only the sentence is known.
pub fn marks(inherited: &Body, quote: &str, sentences: Vec<String>) -> Vec<String> {
    for (_, row) in carry::lasting(inherited) {
        if row.quote.as_deref() == Some(quote) && !row.stamp.withdrawn.is_empty() {
            return row.stamp.withdrawn.clone();
        }
    }
    let mark = |sentence: &String| format!("a rule from: {}", clip(sentence, 200));
    sentences.iter().map(mark).collect()
}

fn gist_key(row: &Row) -> String {
    hash(wording::gist(&row.text).join(" "))[..8].to_owned()
}

fn sentence_key(sentence: &str) -> String {
    hash(proof::simplify(sentence))[..8].to_owned()
}

fn sentence_with_key(text: &str, key: &str) -> Option<String> {
    let mut sentences = proof::sentences_of(text).into_iter();
    sentences.find(|sentence| sentence_key(sentence) == key)
}
