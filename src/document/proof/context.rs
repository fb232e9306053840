//! Widens a quote so that it cannot hide what qualifies it.
//!
//! A short message is kept whole. Of a long one, a quote keeps its sentences, their neighbours, what
//! introduces them and what follows their list. Only structure counts, so this is alike in every language.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use super::sentences::{self, GAP, Introduction, Sentence};

const WHOLE_CHARS: usize = 500;
/// Short sentences come in runs, as in "Hmm. That was the old plan. We changed course." So all that start
/// within this many bytes after the quote are kept, and those that end within half as many before it.
const NEAR_BYTES: usize = 160;

pub fn widen(text: &str, place: &Range<usize>) -> String {
    if text.chars().count() <= WHOLE_CHARS {
        return text.trim().to_owned();
    }
    let sentences = sentences::split(text);
    let (first, last) = covering(&sentences, place).into_inner();
    let neighbours = first.saturating_sub(1)..sentences.len().min(last + 2);
    let mut kept: BTreeSet<usize> = neighbours.collect();
    kept.extend(near(&sentences, first, last));
    kept.extend(introductions(&sentences, first));
    kept.extend(list_frame(&sentences, first, last));
    join(text, &sentences, &kept)
}

/// The sentences that `place` touches. It must hold more than white space.
pub fn covering(sentences: &[Sentence], place: &Range<usize>) -> RangeInclusive<usize> {
    let first = sentences.partition_point(|sentence| sentence.range.end <= place.start);
    let after = sentences.partition_point(|sentence| sentence.range.start < place.end);
    first..=after - 1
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

/// Of a list that the quoted sentences are in: the items that enclose them, and the prose before and after it.
fn list_frame(sentences: &[Sentence], first: usize, last: usize) -> Vec<usize> {
    let mut frame = Vec::new();
    let mut indent = sentences[first].item_indent;
    for at in (0..first).rev() {
        if sentences[at].item_indent < indent {
            indent = sentences[at].item_indent;
            frame.push(at);
        }
    }
    frame.extend((last..sentences.len()).find(|at| sentences[*at].item_indent.is_none()));
    frame
}

/// The prose close to the quoted sentences.
fn near(sentences: &[Sentence], first: usize, last: usize) -> Vec<usize> {
    let start = sentences[first].range.start.saturating_sub(NEAR_BYTES / 2);
    let end = sentences[last].range.end + NEAR_BYTES;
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
