//! Widens a quote so that it cannot hide what qualifies it.
//!
//! A short message is kept whole. Of a long one, a quote keeps its sentences, their neighbours, what
//! introduces them and what follows their list, in any language. Other sentences are added where their
//! wording hints that they bear on it.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use super::sentences::{self, Introduction, Sentence};
use crate::document::wording;
use crate::text::words;

/// Stands for sentences left out of a quote.
pub const GAP: &str = " […] ";

const WHOLE_CHARS: usize = 500;
/// Short sentences come in runs, as in "Hmm. That was the old plan. We changed course." So all that start
/// within this many bytes after the quote are kept, and those that end within half as many before it.
const NEAR_BYTES: usize = 160;
/// Sentences that judge the quote, or share its subject or its list, are added up to this many bytes in all.
const BEARING_BYTES: usize = 1600;
/// Those that are only in its paragraph, up to this many.
const PARAGRAPH_BYTES: usize = 800;

pub fn widen(text: &str, place: &Range<usize>) -> String {
    if text.chars().count() <= WHOLE_CHARS {
        return text.trim().to_owned();
    }
    let sentences = sentences::split(text);
    let quoted = covering(&sentences, place);
    let mut kept: BTreeSet<usize> = quoted.clone().collect();
    kept.extend(frame(&sentences, &quoted));
    kept.extend(near(&sentences, &quoted));

    let subject = wording::subject(&text[place.clone()]);
    let blocks = sentences[*quoted.start()].block..=sentences[*quoted.end()].block;
    let mut by_distance: Vec<usize> = (0..sentences.len()).collect();
    by_distance.sort_by_cached_key(|at| at.abs_diff(*quoted.end()));
    let mut add = |limit: usize, bears: &dyn Fn(&Sentence) -> bool| {
        let mut size: usize = kept.iter().map(|at| sentences[*at].text.len()).sum();
        for at in &by_distance {
            let sentence = &sentences[*at];
            if size + sentence.text.len() <= limit && bears(sentence) && kept.insert(*at) {
                size += sentence.text.len();
            }
        }
    };
    add(BEARING_BYTES, &|other| wording::judges_others(other.text));
    let list = list_blocks(&sentences, &quoted);
    let number = item_number(&sentences, *quoted.start());
    add(BEARING_BYTES, &|other| {
        let names_it = words(other.text).skip(1).any(|word| Some(word) == number);
        list.contains(&other.block) && (names_it || wording::qualifies(other.text))
    });
    add(BEARING_BYTES, &|other| {
        let is_over_it = other.introduces.is_some() && other.range.end <= place.start;
        (is_over_it || wording::overlap(&subject, other.text) * 2 >= subject.len().max(1))
            && wording::qualifies(other.text)
    });
    add(PARAGRAPH_BYTES, &|other| {
        blocks.contains(&other.block) && wording::qualifies(other.text)
    });
    join(text, &sentences, &kept)
}

/// The sentences that `place` touches. It must hold more than white space.
pub fn covering(sentences: &[Sentence], place: &Range<usize>) -> RangeInclusive<usize> {
    let first = sentences.partition_point(|sentence| sentence.range.end <= place.start);
    let after = sentences.partition_point(|sentence| sentence.range.start < place.end);
    first..=after - 1
}

/// The blocks of the whole list that the quoted sentences are in. Empty if they are prose.
fn list_blocks(sentences: &[Sentence], quoted: &RangeInclusive<usize>) -> BTreeSet<usize> {
    let is_item = |sentence: &&Sentence| sentence.item_indent.is_some();
    let before = sentences[..=*quoted.start()]
        .iter()
        .rev()
        .take_while(is_item);
    let after = sentences[*quoted.end()..].iter().take_while(is_item);
    before.chain(after).map(|item| item.block).collect()
}

/// The number by which other items can name the one that this sentence is in: "Skip step 1".
fn item_number(sentences: &[Sentence], at: usize) -> Option<String> {
    let opening = sentences
        .iter()
        .find(|other| other.block == sentences[at].block)?;
    words(opening.text)
        .next()
        .filter(|word| word.parse::<usize>().is_ok())
}

/// The nearest introduction before the sentence `first`, and all that enclose that one.
fn introductions(sentences: &[Sentence], first: usize) -> Vec<usize> {
    let mut found = Vec::new();
    let mut outermost: Option<Introduction> = None;
    for at in (0..first).rev() {
        let Some(kind) = sentences[at].introduces else {
            continue;
        };
        let is_stacked = found.last() == Some(&(at + 1));
        if outermost.is_none_or(|inner| kind < inner) {
            outermost = Some(kind);
        } else if !is_stacked {
            continue;
        }
        // A heading can be several sentences: "## 2. Off limits".
        if matches!(kind, Introduction::Heading(_)) {
            let block = sentences[at].block;
            found.extend((at + 1..first).take_while(|next| sentences[*next].block == block));
        }
        found.push(at);
    }
    found
}

/// The sentences that bear on the quoted ones by their position alone.
fn frame(sentences: &[Sentence], quoted: &RangeInclusive<usize>) -> Vec<usize> {
    let (first, last) = (*quoted.start(), *quoted.end());
    let mut frame = introductions(sentences, first);

    // Other items of a list stand alone. Those that enclose the quoted one do not, nor does the list's opening.
    let mut indent = sentences[first].item_indent;
    for at in (0..first).rev() {
        let other = &sentences[at];
        let is_neighbour = at + 1 == first && other.block == sentences[first].block;
        if is_neighbour || indent.is_none() || other.item_indent < indent {
            frame.push(at);
        }
        if indent.is_none() || other.item_indent.is_none() {
            break;
        }
        indent = indent.min(other.item_indent);
    }

    let indent = sentences[last].item_indent;
    for (at, other) in sentences.iter().enumerate().skip(last + 1) {
        let is_within = other.block == sentences[last].block || other.item_indent > indent;
        if other.item_indent.is_none() || (at == last + 1 && is_within) {
            frame.push(at);
        }
        if indent.is_none() || other.item_indent.is_none() {
            break;
        }
    }
    frame
}

/// The prose close to the quoted sentences. Items of a list stand alone.
fn near(sentences: &[Sentence], quoted: &RangeInclusive<usize>) -> Vec<usize> {
    let start = sentences[*quoted.start()]
        .range
        .start
        .saturating_sub(NEAR_BYTES / 2);
    let end = sentences[*quoted.end()].range.end + NEAR_BYTES;
    let mut near = Vec::new();
    for (at, other) in sentences.iter().enumerate() {
        if other.item_indent.is_none() && other.range.end > start && other.range.start < end {
            near.push(at);
        }
    }
    near
}

fn join(text: &str, sentences: &[Sentence], kept: &BTreeSet<usize>) -> String {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for at in kept {
        let range = sentences[*at].range.clone();
        match stretches.last_mut() {
            Some(stretch) if kept.contains(&(at - 1)) => stretch.end = range.end,
            _ => stretches.push(range),
        }
    }
    let stretches: Vec<&str> = stretches.into_iter().map(|range| &text[range]).collect();
    stretches.join(GAP)
}
