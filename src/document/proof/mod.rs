//! Finds a quote in what the user really said, with what qualifies it and what they said of it later.

mod context;
mod sentences;
#[cfg(test)]
mod tests;
mod typography;
mod utterance;

use std::collections::HashSet;
use std::ops::Range;

use jiff::Timestamp;

use super::{LaterWords, Proof, Row, wording};
use crate::record::{PASTE, Record};
use crate::text::{clip, tail, words};
pub use typography::simplify;
use utterance::Utterance;

/// How our own texts start and end. Pasted into a prompt, they are still not the user's words.
pub const BRIEFING: (&str, &str) = ("# Briefing from handoff", "End of briefing.");
pub const PASTE_PROMPT: (&str, &str) =
    ("Pick up the work in this handoff:", "wait for my go-ahead.");

/// How a stored quote shows a paste.
const PASTED: &str = "[pasted text]";

pub struct ProvedQuote {
    /// The words that were looked for, as the user wrote them, with their context.
    pub quote: String,
    /// Only the sentences that those words are in.
    pub sentence: String,
    pub proof: Proof,
    pub at: Option<Timestamp>,
    pub asked: Option<String>,
    pub later: Option<LaterWords>,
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

    /// The latest message with these words. `reading` is what the row makes of them: among several "yes",
    /// the one whose question fits it wins.
    pub fn find(&self, quote: &str, reading: &str) -> Option<ProvedQuote> {
        let needle = typography::needle(quote);
        if needle.contains(PASTE) {
            return None;
        }
        let subject = wording::subject(quote);
        let topic = wording::subject(reading);
        let mut hits = Vec::new();
        for (order, utterance) in self.0.iter().enumerate() {
            let mut places = utterance.places(&needle).into_iter();
            if let Some(place) = places.rfind(|place| utterance.is_statement(place)) {
                hits.push((order, place));
            }
        }
        let (order, place) = hits.into_iter().max_by_key(|(order, place)| {
            let utterance = &self.0[*order];
            let is_reply = typography::needle(&utterance.text) == needle;
            let mut fit = 0;
            if let Some(asked) = &utterance.asked
                && (is_reply || subject.is_empty())
            {
                fit = wording::overlap(&topic, asked);
            }
            // A plan is the agent's wording, and a question decides nothing.
            let proof = utterance.proof_at(place);
            let is_bare_reply = is_reply && subject.is_empty();
            (
                proof != Proof::ApprovedPlan,
                fit,
                is_bare_reply,
                proof != Proof::Question,
            )
        })?;
        Some(self.prove(order, &place, &topic))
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
        let wanted: HashSet<String> = words(quote).collect();
        let shared = |sentence: &str| {
            let found: HashSet<String> = words(sentence).collect();
            found.intersection(&wanted).count()
        };
        let best = self
            .0
            .iter()
            .flat_map(|utterance| sentences::split(&utterance.text))
            .max_by_key(|sentence| shared(sentence.text))?;
        if shared(best.text) == 0 {
            return None;
        }
        Some(clip(&shown(best.text), 200))
    }

    /// Whether a message, given by its order, came after the words of a row from an earlier save.
    pub fn is_after(&self, order: usize, row: &Row) -> bool {
        order >= self.first_after(row)
    }

    /// The user's last word on the matter of a row from an earlier save, if it may reverse the row.
    pub fn later_words(&self, row: &Row) -> Option<LaterWords> {
        let sentence = key_sentence(row)?;
        // One sentence can set several rules, so the row's own words narrow its subject.
        let mut subject = wording::subject(&sentence);
        let shared = &subject & &wording::subject(&row.text);
        if shared.len() > 1 {
            subject = shared;
        }
        self.turnaround(self.first_after(row), &sentence, &subject)
    }

    fn prove(&self, order: usize, place: &Range<usize>, topic: &HashSet<String>) -> ProvedQuote {
        let utterance = &self.0[order];
        let all = sentences::split(&utterance.text);
        let quoted = context::covering(&all, place);
        let sentence =
            &utterance.text[all[*quoted.start()].range.start..all[*quoted.end()].range.end];
        let mut subject = wording::subject(&utterance.text[place.clone()]);
        if subject.is_empty() {
            subject.clone_from(topic);
        }
        let later = self.turnaround(order + 1, sentence, &subject);
        ProvedQuote {
            quote: shown(&context::widen(&utterance.text, place)),
            sentence: shown(sentence),
            proof: utterance.proof_at(place),
            at: utterance.at,
            asked: utterance.asked.as_ref().map(|asked| tail(asked, 400)),
            later: later.or_else(|| self.retraction(order + 1)),
            order,
        }
    }

    /// The order of the first message after a row's words: by those words if they are here, else by date.
    fn first_after(&self, row: &Row) -> usize {
        let needle = typography::needle(&key_sentence(row).unwrap_or_default());
        let date = &row.stamp.date;
        let is_source = |utterance: &Utterance| {
            (date.is_none() || utterance.date() == *date) && !utterance.places(&needle).is_empty()
        };
        if let Some(source) = self.0.iter().position(is_source) {
            return source + 1;
        }
        let is_older = |utterance: &Utterance| utterance.at.is_some() && utterance.date() < *date;
        self.0.iter().rposition(is_older).map_or(0, |last| last + 1)
    }

    /// The last sentence from message `from` on that is about `subject` and may go against `original`.
    fn turnaround(
        &self,
        from: usize,
        original: &str,
        subject: &HashSet<String>,
    ) -> Option<LaterWords> {
        for utterance in self.0[from..].iter().rev() {
            let shared = utterance.subject().intersection(subject).count();
            if utterance.proof == Proof::ApprovedPlan || shared * 2 < subject.len().max(1) {
                continue;
            }
            let all = sentences::split(&utterance.text);
            for (at, sentence) in all.iter().enumerate().rev() {
                let shared = wording::overlap(subject, sentence.text);
                if shared * 2 < subject.len() {
                    continue;
                }
                // People answer their own question: "Why Redis? I said no."
                let asks = wording::is_question(sentence.text);
                let is_answered_against = asks
                    && all
                        .get(at + 1)
                        .is_some_and(|next| goes_against(original, next.text));
                if is_answered_against || goes_against(original, sentence.text) {
                    return Some(LaterWords {
                        quote: shown(&context::widen(&utterance.text, &sentence.range)),
                        date: utterance.date(),
                    });
                }
                // The user's last word on it says the same again.
                if !asks
                    && shared == subject.len()
                    && wording::negates(original) == wording::negates(sentence.text)
                {
                    return None;
                }
            }
        }
        None
    }

    /// The message of this order, if it takes back the one before without naming it: "Scratch that."
    fn retraction(&self, order: usize) -> Option<LaterWords> {
        let utterance = self.0.get(order)?;
        let all = sentences::split(&utterance.text);
        let opening = all.first()?;
        let is_answer = utterance.asked.as_deref().is_some_and(wording::is_question);
        let takes_back = wording::changes(opening.text) || wording::negates(opening.text);
        if is_answer || !takes_back || !wording::subject(opening.text).is_empty() {
            return None;
        }
        Some(LaterWords {
            quote: shown(&context::widen(&utterance.text, &opening.range)),
            date: utterance.date(),
        })
    }
}

/// Whether the wording of `later` hints that it reverses `original`, given that both are on one matter.
fn goes_against(original: &str, later: &str) -> bool {
    if wording::changes(later) {
        true
    } else if wording::negates(original) {
        wording::permits(later) && !wording::negates(later)
    } else {
        wording::negates(later)
    }
}

/// Whether two quotes differ only in typography.
pub fn is_same(quote: &str, other: &str) -> bool {
    typography::needle(quote) == typography::needle(other)
}

/// The sentence of a row's quote that the row is most likely drawn from.
pub fn key_sentence(row: &Row) -> Option<String> {
    let subject = wording::subject(&row.text);
    sentences_of(row.quote.as_ref()?)
        .into_iter()
        .rev()
        .max_by_key(|sentence| wording::overlap(&subject, sentence))
}

/// The sentences of a message or of a stored quote.
pub fn sentences_of(quote: &str) -> Vec<String> {
    let text = quote.replace(context::GAP, "\n\n").replace(PASTED, "\n\n");
    let all = sentences::split(&text);
    all.iter()
        .map(|sentence| sentence.text.to_owned())
        .collect()
}

fn shown(text: &str) -> String {
    text.replace(PASTE, PASTED)
}
