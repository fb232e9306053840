//! Whether a text matches the words searched for, how well, and where. Letter case and accents do not matter.

use anyhow::{Result, ensure};

use crate::text::{fold, head, one_line, tail};

/// Words within this many bytes of each other are likely to be about the same thing.
const NEAR: usize = 200;
/// How many places of one word are weighed in one text.
const PLACES: usize = 200;
const EXCERPT_CHARS: usize = 300;
/// A word's first letters, which its other forms and most misspellings share.
const STEM_CHARS: usize = 5;

pub struct Query {
    /// Folded.
    words: Vec<String>,
    /// How many of them a text must hold.
    needed: usize,
}

/// Compared field by field, worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relevance {
    words_held: usize,
    /// Each word starts a word of the text, as "port" does not in "import".
    is_on_words: bool,
    /// Tool output is so plentiful that it would bury what people and agents wrote.
    pub is_written: bool,
    closeness: Closeness,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Scattered,
    Near,
    Phrase,
}

impl Query {
    pub fn new(text: &str) -> Result<Self> {
        let words: Vec<String> = fold(text).split_whitespace().map(str::to_owned).collect();
        ensure!(
            !words.is_empty(),
            "there is nothing to search for; give at least one word"
        );
        let needed = words.len();
        Ok(Self { words, needed })
    }

    /// For when nothing matches: the start of each word, and half of the words, will do. `None` if that is no looser.
    pub fn loosened(&self) -> Option<Self> {
        let words: Vec<String> = self
            .words
            .iter()
            .map(|word| word.chars().take(STEM_CHARS).collect())
            .collect();
        let needed = words.len().div_ceil(2);
        (words != self.words || needed < self.needed).then_some(Self { words, needed })
    }

    /// Whether a line of JSON could hold a text that matches. It escapes some characters, and never a letter.
    pub fn sieve(&self) -> impl Fn(&str) -> bool + use<> {
        let longest_run = |word: &String| {
            let runs = word.split(|c: char| !c.is_alphanumeric());
            memchr::memmem::Finder::new(runs.max_by_key(|run| run.len()).unwrap_or("")).into_owned()
        };
        let (finders, needed): (Vec<_>, _) =
            (self.words.iter().map(longest_run).collect(), self.needed);
        move |line| {
            let line = fold(line);
            finders
                .iter()
                .filter(|finder| finder.find(line.as_bytes()).is_some())
                .count()
                >= needed
        }
    }

    /// How well the text matches, and the part of it around the match, on one line.
    pub fn fit(&self, text: &str) -> Option<(Relevance, String)> {
        let folded = fold(text);
        let places_of = |word: &String| -> Vec<usize> {
            folded
                .match_indices(word.as_str())
                .take(PLACES)
                .map(|(at, _)| at)
                .collect()
        };
        let mut places: Vec<Vec<usize>> = self.words.iter().map(places_of).collect();
        places.retain(|of_word| !of_word.is_empty());
        if places.len() < self.needed {
            return None;
        }
        let starts_word = |at: &usize| !folded[..*at].ends_with(char::is_alphanumeric);
        let is_near_the_rest = |at: &&usize| {
            places
                .iter()
                .all(|of_word| of_word.iter().any(|other| other.abs_diff(**at) <= NEAR))
        };
        let phrases: Vec<&usize> = places[0]
            .iter()
            .filter(|at| self.is_phrase(&folded[**at..]))
            .collect();
        let phrase = phrases
            .iter()
            .find(|at| starts_word(at))
            .or(phrases.first());
        let (closeness, at) = match (phrase, places[0].iter().find(is_near_the_rest)) {
            (Some(at), _) => (Closeness::Phrase, **at),
            (None, Some(at)) => (Closeness::Near, *at),
            (None, None) => (Closeness::Scattered, places[0][0]),
        };
        let relevance = Relevance {
            words_held: places.len(),
            is_on_words: places.iter().all(|of_word| of_word.iter().any(starts_word)),
            is_written: true,
            closeness,
        };
        Some((relevance, excerpt(text, at)))
    }

    /// Whether the text starts with all the words in order, with nothing but spaces and punctuation between them.
    fn is_phrase(&self, text: &str) -> bool {
        let rest = self.words.iter().try_fold(text, |rest, word| {
            let bare =
                rest.trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_punctuation());
            rest.strip_prefix(word.as_str())
                .or_else(|| bare.strip_prefix(word.as_str()))
        });
        rest.is_some()
    }
}

/// `folded_at` is a place in the folded text.
fn excerpt(text: &str, folded_at: usize) -> String {
    if text.chars().nth(EXCERPT_CHARS).is_none() {
        return one_line(text);
    }
    let mut passed = 0;
    let mut ends = text.char_indices().map(|(at, c)| {
        passed += if c.is_ascii() {
            1
        } else {
            fold(&text[at..at + c.len_utf8()]).len()
        };
        (at, passed)
    });
    let (before, rest) = text.split_at(
        ends.find(|(_, end)| *end > folded_at)
            .map_or(0, |(at, _)| at),
    );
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

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(words: &str, text: &str) -> Option<(Relevance, String)> {
        Query::new(words).unwrap().fit(text)
    }

    #[test]
    fn a_phrase_beats_near_words_and_those_beat_scattered_ones() {
        let far = format!("rate {} limit", "x ".repeat(200));
        let texts = [
            "an accurate limit",
            &far,
            "limit the rate",
            "the Rate-limit",
        ];
        assert!(
            texts
                .map(|text| fit("rate limit", text).unwrap().0)
                .is_sorted_by(|a, b| a < b)
        );
        assert_eq!(fit("rate limit", "the rate alone"), None);
    }

    #[test]
    fn accents_and_case_do_not_matter_and_signs_are_literal() {
        for (words, text) in [
            ("cafe", "CAFÉ"),
            ("Übung", "u\u{308}bung"),
            ("a.b(", "call a.b(1)"),
            ("限流", "加上限流器"),
        ] {
            assert!(
                fit(words, text).is_some() && Query::new(words).unwrap().sieve()(text),
                "{words}"
            );
        }
        assert_eq!(fit("a.b", "axb"), None);
    }

    #[test]
    fn the_excerpt_is_around_the_match() {
        let text = format!("{} needle {}", "é".repeat(900), "z".repeat(900));
        let (_, excerpt) = fit("needle", &text).unwrap();
        assert!(
            excerpt.contains("é needle z") && excerpt.chars().count() < 310,
            "{excerpt}"
        );
    }
}
