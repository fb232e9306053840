//! Finds a quote in what the user really said. Proof is by text, order by position and context by
//! structure: nothing here knows what a word means.

mod context;
pub(super) mod sentences;
#[cfg(test)]
mod tests;
mod typography;
mod utterance;

use std::collections::HashSet;
use std::ops::Range;

use jiff::Timestamp;

use super::{Proof, Row};
use crate::record::{PASTE, Record};
use crate::text::{clip, is_unspaced, tail, words};
use utterance::Utterance;

/// How the prompt that a save prints starts and ends. Pasted, it is still not the user's words.
pub const PASTE_PROMPT: (&str, &str) =
    ("Pick up the work in this handoff:", "wait for my go-ahead.");

/// Fewer bytes of letters than this say little in any script: up to three Latin ones, or one Chinese.
const WORD_BYTES: usize = 4;
/// A quote of up to this many characters is most likely a reply such as "yes".
const REPLY_CHARS: usize = 4;

pub struct ProvedQuote {
    /// The words that were looked for, as the user wrote them, with their context.
    pub quote: String,
    /// Only the sentences that those words are in.
    pub sentence: String,
    /// The whole message, but for its pastes.
    pub message: String,
    pub proof: Proof,
    pub at: Option<Timestamp>,
    pub asked: Option<String>,
    /// The same words also answered another question.
    pub is_ambiguous: bool,
    /// Its message's place in the conversation.
    pub order: usize,
}

/// Everything in a conversation that can prove a quote, oldest first.
pub struct Testimony(Vec<Utterance>);

impl Testimony {
    /// `records` are those of the conversation's sessions, oldest first.
    pub fn of(records: &[&Record]) -> Self {
        let all = records.iter().flat_map(|record| Utterance::all_in(record));
        Self(all.collect())
    }

    /// The latest message with these words. `reading` is the row's text: among several "yes", the one whose
    /// question shares most words with it wins.
    pub fn find(&self, quote: &str, reading: &str) -> Option<ProvedQuote> {
        let needle = typography::needle(quote);
        if needle.contains(PASTE) {
            return None;
        }
        let mut hits = Vec::new();
        for (order, utterance) in self.0.iter().enumerate() {
            let mut places = utterance.places(&needle);
            places.retain(|place| utterance.is_statement(place));
            // Typography can be all that tells two sentences apart, as with `-v` and `-V`.
            let is_exact = |place: &Range<usize>| quote.contains(&utterance.text[place.clone()]);
            hits.extend(
                places
                    .into_iter()
                    .max_by_key(is_exact)
                    .map(|place| (order, place)),
            );
        }
        let is_short = needle.chars().count() <= REPLY_CHARS;
        let question = |order: usize| {
            let utterance = &self.0[order];
            let asked = utterance.asked.as_deref();
            asked.filter(|_| is_short || is_same(&utterance.text, quote))
        };
        let topic = terms(reading);
        let (order, place) = hits.iter().max_by_key(|(order, place)| {
            let fit = question(*order).map(|asked| terms(asked).intersection(&topic).count());
            // A plan is the agent's wording, and a question decides nothing.
            let proof = self.0[*order].proof_at(place);
            (
                proof != Proof::ApprovedPlan,
                fit.filter(|fit| is_short || *fit > 0),
                proof != Proof::Question,
            )
        })?;
        let mut questions = hits.iter().filter_map(|(other, _)| question(*other));
        Some(ProvedQuote {
            is_ambiguous: question(*order).is_some_and(|own| questions.any(|other| other != own)),
            ..self.prove(*order, place)
        })
    }

    /// Whether the words occur at all, however little they say.
    pub fn has(&self, quote: &str) -> bool {
        let needle = typography::needle(quote);
        self.0
            .iter()
            .any(|utterance| !utterance.places(&needle).is_empty())
    }

    /// The user's sentence that shares most words with a quote that was not found.
    pub fn nearest(&self, quote: &str) -> Option<String> {
        let wanted = terms(quote);
        let shared = |sentence: &str| terms(sentence).intersection(&wanted).count();
        // Splitting every message of a long conversation would cost more than the rest of a save.
        let needles: Vec<String> = wanted.iter().map(|term| typography::needle(term)).collect();
        let mut likely: Vec<&Utterance> = self.0.iter().collect();
        likely.sort_by_cached_key(|utterance| {
            let held = needles
                .iter()
                .filter(|term| utterance.simple.contains(*term));
            held.count()
        });
        let best = likely[likely.len().saturating_sub(20)..]
            .iter()
            .flat_map(|utterance| sentences::split(&utterance.text))
            .max_by_key(|sentence| shared(sentence.text))?;
        if shared(best.text) == 0 {
            return None;
        }
        Some(clip(&shown(best.text), 200))
    }

    /// Whether these words came after a row's own. If those are not in this conversation, the row's date decides.
    pub fn is_after(&self, words: &ProvedQuote, row: &Row) -> bool {
        let date = self.0[words.order].date();
        match self.sources(row)[..] {
            [] => words.at.is_none() || date >= row.stamp.date,
            // A message can repeat a rule to take it back, but the rule must be older and the words new.
            [ref earlier @ .., last] if last == words.order => {
                let is_quoted = |quote: &String| quote.contains(&words.sentence);
                (!earlier.is_empty() || date > row.stamp.date) && !row.quote.iter().any(is_quoted)
            }
            [.., last] => words.order > last,
        }
    }

    /// The order of each message that has the sentences of a row from an earlier save.
    pub fn sources(&self, row: &Row) -> Vec<usize> {
        let quote = row.narrowed().quote.unwrap_or_default();
        let keys = sentences::keys(&quote);
        let opening = sentences::stretch(&quote, &keys[..keys.len().min(1)]);
        let needle = typography::needle(opening.unwrap_or(""));
        let is_source = |utterance: &Utterance| {
            // A stored quote may have lost its question, but never has another.
            let asked = utterance.asked.as_ref().map(|asked| tail(asked, 400));
            if utterance.places(&needle).is_empty()
                || row.stamp.asked.is_some() && row.stamp.asked != asked
            {
                return false;
            }
            let said = sentences::keys(&utterance.text);
            keys.iter().all(|key| said.contains(key))
        };
        (0..self.0.len())
            .filter(|order| is_source(&self.0[*order]))
            .collect()
    }

    fn prove(&self, order: usize, place: &Range<usize>) -> ProvedQuote {
        let utterance = &self.0[order];
        let all = sentences::split(&utterance.text);
        let (first, last) = context::covering(&all, place).into_inner();
        ProvedQuote {
            quote: shown(&context::widen(&utterance.text, place)),
            sentence: shown(&utterance.text[all[first].range.start..all[last].range.end]),
            message: shown(utterance.text.trim()),
            proof: utterance.proof_at(place),
            at: utterance.at,
            asked: utterance.asked.as_ref().map(|asked| tail(asked, 400)),
            is_ambiguous: false,
            order,
        }
    }
}

/// What two texts can share: words that are no scraps, or pairs of signs in a script without spaces.
fn terms(text: &str) -> HashSet<String> {
    let mut terms = HashSet::new();
    for word in words(text) {
        if word.contains(is_unspaced) {
            let signs: Vec<char> = word.chars().collect();
            terms.extend(signs.windows(2).map(String::from_iter));
        } else if word.len() >= WORD_BYTES {
            terms.insert(word);
        }
    }
    terms
}

/// Whether two quotes differ only in typography.
pub fn is_same(quote: &str, other: &str) -> bool {
    typography::needle(quote) == typography::needle(other)
}

fn shown(text: &str) -> String {
    text.replace(PASTE, sentences::PASTED)
}
