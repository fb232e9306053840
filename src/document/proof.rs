//! Finds a quote in what the user really said, and widens it so that it cannot hide its context.

use std::collections::HashSet;
use std::ops::Range;

use super::Proof;
use crate::record::{Kind, PASTE, Record, Said};
use crate::text::{clip, day, tail, words};

/// How our own texts start and end. Pasted into a prompt, they are still not the user's words.
pub const BRIEFING: (&str, &str) = ("# Briefing from handoff", "End of briefing.");
pub const PASTE_PROMPT: (&str, &str) =
    ("Pick up the work in this handoff:", "wait for my go-ahead.");
const STORED: (&str, &str) = ("---\nhandoff: ", "\0");

/// A message up to this long is quoted whole.
const WHOLE_CHARS: usize = 300;
/// How far to look for the end of a sentence.
const REACH_BYTES: usize = 600;

pub struct Found {
    pub quote: String,
    pub proof: Proof,
    pub date: Option<String>,
    pub asked: Option<String>,
}

/// Everything in a record that can prove a quote.
pub struct Sources<'a>(Vec<Utterance<'a>>);

struct Utterance<'a> {
    text: String,
    folded: String,
    proof: Proof,
    asked: Option<&'a str>,
    said: &'a Said,
}

impl<'a> Sources<'a> {
    pub fn of(record: &'a Record) -> Self {
        let mut sources = Vec::new();
        for said in record.user_messages() {
            let mut add = |text: &str, proof, asked| {
                let text = without_our_texts(text);
                sources.push(Utterance {
                    folded: normalize(&text),
                    text,
                    proof,
                    asked,
                    said,
                });
            };
            let typed = said.typed.as_deref().unwrap_or(&said.text);
            match said.kind {
                Kind::Typed | Kind::Queued | Kind::RejectionNote | Kind::ApprovalNote => {
                    add(typed, Proof::Typed, said.asked.as_deref())
                }
                Kind::Slash if said.is_content() => add(
                    typed
                        .split_once(char::is_whitespace)
                        .map_or("", |parts| parts.1),
                    Proof::Typed,
                    None,
                ),
                Kind::Plan => add(&said.text, Proof::ApprovedPlan, None),
                Kind::Answer => said.answers.iter().for_each(|answer| {
                    add(
                        &answer.answer,
                        if answer.picked {
                            Proof::PickedOption
                        } else {
                            Proof::Typed
                        },
                        Some(&answer.question),
                    );
                }),
                Kind::Slash | Kind::Shell | Kind::Undelivered => {}
            }
        }
        Self(sources)
    }

    /// `reading` breaks ties: among several "yes", the one whose question fits it wins, then the latest.
    pub fn find(&self, quote: &str, reading: &str) -> Option<Found> {
        let trim = |text: &str| {
            text.trim_matches(['.', ',', '!', ';', '…', '。'])
                .to_owned()
        };
        let needle = trim(&normalize(quote));
        if needle.is_empty() || needle.contains(PASTE) {
            return None;
        }
        let reading: HashSet<String> = words(reading).collect();
        let matches = self
            .0
            .iter()
            .filter(|source| source.folded.contains(&needle));
        let (source, range) = matches
            .filter_map(|source| Some((source, source.locate(&needle)?)))
            .max_by_key(|(source, _)| {
                let fit = shared(&reading, source.asked.unwrap_or(""));
                (
                    source.proof != Proof::ApprovedPlan,
                    trim(&source.folded) == needle,
                    fit,
                )
            })?;
        Some(Found {
            quote: widen(&source.text, range).replace(PASTE, "[pasted text]"),
            proof: source.proof,
            date: source.said.at.map(day),
            asked: source.asked.map(|asked| tail(asked, 400)),
        })
    }

    /// The user's sentence that shares most words with a quote that was not found.
    pub fn nearest(&self, quote: &str) -> Option<String> {
        let wanted: HashSet<String> = words(quote).collect();
        let sentences = self.0.iter().flat_map(|source| {
            source
                .text
                .lines()
                .flat_map(|line| line.split_inclusive(". "))
        });
        let (count, best) = sentences
            .map(|sentence| (shared(&wanted, sentence), sentence))
            .max_by_key(|scored| scored.0)?;
        (count > 0).then(|| clip(&best.replace(PASTE, "[pasted text]"), 200))
    }
}

impl Utterance<'_> {
    /// Where the folded `needle` stands in the text, as whole words.
    fn locate(&self, needle: &str) -> Option<Range<usize>> {
        let origins: Vec<usize> = self
            .text
            .char_indices()
            .flat_map(|(at, c)| std::iter::repeat_n(at, fold_char(c).map(char::len_utf8).sum()))
            .collect();
        // Chinese and Japanese have no spaces between words.
        let in_word = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{2E80}');
        let splits_word = |at: usize| {
            in_word(self.text[..at].chars().next_back()) && in_word(self.text[at..].chars().next())
        };
        self.folded.rmatch_indices(needle).find_map(|(at, _)| {
            let range = origins[at]
                ..self
                    .text
                    .ceil_char_boundary(origins[at + needle.len() - 1] + 1);
            (!splits_word(range.start) && !splits_word(range.end)).then_some(range)
        })
    }
}

/// Text without what does not matter in a quote: case, spacing and quote marks.
pub fn normalize(text: &str) -> String {
    text.chars().flat_map(fold_char).collect()
}

fn fold_char(c: char) -> impl Iterator<Item = char> {
    c.to_lowercase()
        .filter(|c| !c.is_whitespace() && !"\"'`‘’“”„«»".contains(*c))
}

fn shared(wanted: &HashSet<String>, text: &str) -> usize {
    words(text)
        .filter(|word| wanted.contains(word))
        .collect::<HashSet<_>>()
        .len()
}

fn without_our_texts(text: &str) -> String {
    [BRIEFING, PASTE_PROMPT, STORED]
        .iter()
        .fold(text.to_owned(), |text, (opening, closing)| {
            match text.split_once(opening) {
                Some((before, ours)) => {
                    format!(
                        "{before}{PASTE}{}",
                        ours.rsplit_once(closing).map_or("", |(_, after)| after)
                    )
                }
                None => text,
            }
        })
}

/// The whole text if it is short, else the sentences around `range`. A list item brings its list's opening.
fn widen(text: &str, range: Range<usize>) -> String {
    if text.chars().count() <= WHOLE_CHARS {
        return text.trim().to_owned();
    }
    let is_item = |line: &str| {
        let marked = line
            .trim_start()
            .trim_start_matches(|c: char| c.is_ascii_digit());
        ["- ", "* ", "• ", ". ", ") "]
            .iter()
            .any(|marker| marked.starts_with(marker))
    };
    let mut from = range.start;
    loop {
        let line = text[..from].rfind('\n').map_or(0, |at| at + 1);
        if !is_item(&text[line..]) || line == 0 || range.start - line > REACH_BYTES {
            break;
        }
        let before = text[..line].trim_end();
        from = before.floor_char_boundary(before.len().saturating_sub(1));
    }
    let floor = text.ceil_char_boundary(from.saturating_sub(REACH_BYTES));
    let ceiling = text.floor_char_boundary(range.end + REACH_BYTES);
    let start = (floor..=from).rev().find(|at| is_sentence_break(text, *at));
    let end = (range.end..=ceiling).find(|at| is_sentence_break(text, *at));
    let mark = |found: Option<usize>| if found.is_some() { "" } else { "…" };
    format!(
        "{}{}{}",
        mark(start),
        text[start.unwrap_or(floor)..end.unwrap_or(ceiling)].trim(),
        mark(end)
    )
}

fn is_sentence_break(text: &str, at: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else {
        return false;
    };
    let abbreviated = ["e.g.", "i.e.", "etc.", "vs.", ".."]
        .iter()
        .any(|short| before.ends_with(short));
    let stops = before
        .strip_suffix(['.', '!', '?'])
        .is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_digit()));
    before.is_empty()
        || after.is_empty()
        || before.ends_with(['。', '！', '？'])
        || (after.starts_with("\n\n") && !before.ends_with(':'))
        || (stops && !abbreviated && after.starts_with(char::is_whitespace))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(said: &[Said], quote: &str, reading: &str) -> Option<Found> {
        Sources::of(&Record {
            said: said.to_vec(),
            ..Record::default()
        })
        .find(quote, reading)
    }

    fn typed(text: &str) -> Said {
        Said {
            text: text.into(),
            ..Said::default()
        }
    }

    #[test]
    fn a_quote_cannot_hide_a_negation() {
        let filler = "This sentence only fills space. ".repeat(12);
        for (said, stored) in [
            (
                "Whatever you do, don't use Redis".to_owned(),
                "Whatever you do, don't use Redis",
            ),
            (
                format!("{filler}Do not, e.g. for caching, use Redis. {filler}"),
                "Do not, e.g. for caching, use Redis.",
            ),
            (
                format!("{filler}Never do these:\n\n1. Use Kafka.\n2. Use Redis.\n{filler}"),
                "Never do these:\n\n1. Use Kafka.\n2. Use Redis.",
            ),
        ] {
            assert_eq!(
                found(&[typed(&said)], "USE  “redis”", "").unwrap().quote,
                stored
            );
        }
    }

    #[test]
    fn a_short_reply_keeps_the_question_that_fits() {
        let reply = |asked: &str| Said {
            asked: Some(asked.into()),
            ..typed("yes")
        };
        let said = [
            reply("Close the ticket?"),
            reply("Drop the table?"),
            typed("yes and no, it depends"),
        ];
        assert_eq!(
            found(&said, "Yes.", "close ticket 4")
                .unwrap()
                .asked
                .unwrap(),
            "Close the ticket?"
        );
    }

    #[test]
    fn only_the_users_own_words_prove() {
        let words = "ship it";
        for said in [
            typed("membership items"),
            Said {
                rewound: true,
                ..typed(words)
            },
            Said {
                kind: Kind::Shell,
                ..typed(words)
            },
            Said {
                kind: Kind::Undelivered,
                ..typed(words)
            },
            Said {
                typed: Some(format!("see {PASTE}")),
                ..typed(words)
            },
            typed(&format!(
                "look: {}\n{words}\n{} ok?",
                BRIEFING.0, BRIEFING.1
            )),
            typed(&format!(
                "{} x\n- {words}\n{}",
                PASTE_PROMPT.0, PASTE_PROMPT.1
            )),
        ] {
            assert!(
                found(std::slice::from_ref(&said), words, "").is_none(),
                "{said:?}"
            );
        }
        assert!(
            found(
                &[Said {
                    kind: Kind::Slash,
                    ..typed("/plan ship it")
                }],
                words,
                ""
            )
            .is_some()
        );
        assert!(found(&[typed("请不要使用数据库")], "使用数据", "").is_some());
    }
}
