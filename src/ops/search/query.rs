//! Whether a text matches the words searched for, how well, and where.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use regex::{Regex, RegexBuilder};

use crate::text::{head, one_line, tail};

/// Words within this many bytes of each other are likely to be about the same thing.
const NEAR: usize = 200;
/// How many places of one word are weighed in one text.
const PLACES: usize = 200;
const EXCERPT_CHARS: usize = 300;

pub struct Query {
    words: Vec<Regex>,
    /// All the words in order, with nothing but spaces and punctuation between them.
    phrase: Regex,
}

#[derive(Debug, PartialEq)]
pub struct Relevance {
    /// Each word starts a word of the text, as "port" does not in "import".
    pub is_on_words: bool,
    pub closeness: Closeness,
    /// Where the text matches best.
    at: usize,
}

/// Worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    Scattered,
    Near,
    Phrase,
}

impl Query {
    pub fn new(text: &str) -> Result<Self> {
        let words: Vec<String> = text.split_whitespace().map(regex::escape).collect();
        ensure!(
            !words.is_empty(),
            "there is nothing to search for; give at least one word"
        );
        let compile = |pattern: &String| {
            let built = RegexBuilder::new(pattern).case_insensitive(true).build();
            built.context("that is too much to search for; give fewer words")
        };
        Ok(Self {
            phrase: compile(&words.join(r"[\s[:punct:]]+"))?,
            words: words.iter().map(compile).collect::<Result<_>>()?,
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        self.words.iter().all(|word| word.is_match(text))
    }

    /// `None` unless the text holds every word.
    pub fn fit(&self, text: &str) -> Option<Relevance> {
        if !self.matches(text) {
            return None;
        }
        let places_of = |pattern: &Regex| -> Vec<Range<usize>> {
            pattern
                .find_iter(text)
                .take(PLACES)
                .map(|found| found.range())
                .collect()
        };
        let starts_word =
            |place: &Range<usize>| !text[..place.start].ends_with(char::is_alphanumeric);
        let places: Vec<Vec<Range<usize>>> = self.words.iter().map(places_of).collect();
        let is_on_words = places.iter().all(|of_word| of_word.iter().any(starts_word));

        let phrases = places_of(&self.phrase);
        let is_near_the_rest = |place: &&Range<usize>| {
            let is_near = |other: &Range<usize>| other.start.abs_diff(place.start) <= NEAR;
            places.iter().all(|of_word| of_word.iter().any(is_near))
        };
        let (closeness, place) = if let Some(first) = phrases.first() {
            let on_word = phrases.iter().find(|place| starts_word(place));
            (Closeness::Phrase, on_word.unwrap_or(first))
        } else if let Some(place) = places[0].iter().find(is_near_the_rest) {
            (Closeness::Near, place)
        } else {
            (Closeness::Scattered, &places[0][0])
        };
        Some(Relevance {
            is_on_words,
            closeness,
            at: place.start,
        })
    }
}

impl Relevance {
    /// The part of the text around the match, on one line.
    pub fn excerpt(&self, text: &str) -> String {
        if text.chars().nth(EXCERPT_CHARS).is_none() {
            return one_line(text);
        }
        let (before, rest) = text.split_at(self.at);
        let gap = if before.ends_with(char::is_whitespace) {
            " "
        } else {
            ""
        };
        let before = tail(before, EXCERPT_CHARS / 3);
        one_line(&format!(
            "{before}{gap}{}",
            head(rest, EXCERPT_CHARS * 2 / 3)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(query: &str, text: &str) -> Option<(bool, Closeness)> {
        let fit = Query::new(query).unwrap().fit(text)?;
        Some((fit.is_on_words, fit.closeness))
    }

    #[test]
    fn words_match_in_any_order_and_case_and_best_as_a_phrase() {
        let far = format!("bucket {} token", "x ".repeat(200));
        assert_eq!(
            fit("token bucket", "A Token-Bucket."),
            Some((true, Closeness::Phrase))
        );
        assert_eq!(
            fit("token bucket", "a bucket per token"),
            Some((true, Closeness::Near))
        );
        assert_eq!(
            fit("token bucket", &far),
            Some((true, Closeness::Scattered))
        );
        assert_eq!(fit("port", "import os"), Some((false, Closeness::Phrase)));
        assert_eq!(
            fit("ÉCOLE f(x", "l'école: f(x)"),
            Some((true, Closeness::Phrase))
        );
        assert_eq!(fit("token bucket", "a token"), None);
    }

    #[test]
    fn the_excerpt_of_a_long_text_holds_the_match() {
        let text = format!("{} the cause is DNS {}", "é ".repeat(900), "z ".repeat(900));
        let excerpt = Query::new("dns")
            .unwrap()
            .fit(&text)
            .unwrap()
            .excerpt(&text);
        assert!(excerpt.starts_with('…') && excerpt.ends_with('…'));
        assert!(excerpt.contains("the cause is DNS z") && excerpt.chars().count() < 310);
    }
}
