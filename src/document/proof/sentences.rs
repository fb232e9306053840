//! Splits a message into sentences, and notes the paragraph or list item that each is in.

use std::ops::Range;

use super::typography::simplify;
use crate::record::PASTE;
use crate::text::{hash, is_unspaced};

/// Stands for sentences left out of a quote.
pub const GAP: &str = " […] ";
/// How a stored quote shows a paste.
pub const PASTED: &str = "[pasted text]";

/// Text that runs on without a full stop is split about this often, in bytes.
const RUN_ON_BYTES: usize = 300;
/// Stops that bring their own space, and those that need one unless the script has none.
const WIDE_STOPS: &str = "。｡．！？";
const STOPS: &str = ".!?…‼⁇⁈⁉؟۔।॥։።፧။។";
const QUESTION_MARKS: &str = "?？⁇⁈⁉؟፧";

pub struct Sentence<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
    /// Counts paragraphs and list items.
    pub block: usize,
    /// The indent of its list item, if it is in one.
    pub item_indent: Option<usize>,
    pub introduces: Option<Introduction>,
}

/// How a sentence shows that it is about what follows. Each kind encloses those after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Introduction {
    /// A Markdown heading of this level.
    Heading(usize),
    Shouted,
    Bold,
    Colon,
}

impl Sentence<'_> {
    /// Known by its mark alone.
    pub fn is_question(&self) -> bool {
        let trails = |c: char| c.is_whitespace() || is_closer(c) || "!！".contains(c);
        let text = self.text.trim_end_matches(trails);
        text.ends_with(|c| QUESTION_MARKS.contains(c)) || text.starts_with('¿')
    }
}

/// A short hash of each sentence of a message or a stored quote, by which it is known again.
pub fn keys(text: &str) -> Vec<String> {
    keyed(text).into_iter().map(|(key, _)| key).collect()
}

/// The sentences that have one of these keys.
pub fn with_keys(text: &str, keys: &[String]) -> Vec<String> {
    if keys.is_empty() {
        return Vec::new();
    }
    let found = keyed(text)
        .into_iter()
        .filter(|(key, _)| keys.contains(key));
    found.map(|(_, range)| text[range].to_owned()).collect()
}

/// The run of sentences that have exactly these keys.
pub fn stretch<'a>(text: &'a str, keys: &[String]) -> Option<&'a str> {
    let all = keyed(text);
    let run = all
        .windows(keys.len().max(1))
        .find(|run| run.iter().map(|(key, _)| key).eq(keys))?;
    Some(&text[run[0].1.start..run[run.len() - 1].1.end])
}

fn keyed(text: &str) -> Vec<(String, Range<usize>)> {
    // Our marks become blank lines of the same length, so that places stay true.
    let blank = |text: &str, mark: &str| text.replace(mark, &"\n".repeat(mark.len()));
    let unmarked = blank(&blank(&blank(text, GAP), PASTED), &PASTE.to_string());
    let keyed = |sentence: Sentence| {
        (
            hash(simplify(sentence.text))[..8].to_owned(),
            sentence.range,
        )
    };
    split(&unmarked).into_iter().map(keyed).collect()
}

pub fn split(text: &str) -> Vec<Sentence<'_>> {
    let mut sentences = Vec::new();
    for (block, span) in blocks(text).into_iter().enumerate() {
        let source = &text[span.clone()];
        let item_indent = after_marker(source).map(|_| source.len() - source.trim_start().len());
        let mut start = span.start;
        for end in sentence_ends(source) {
            let piece = &text[start..span.start + end];
            let from = start + piece.len() - piece.trim_start().len();
            let piece = piece.trim();
            if !piece.is_empty() {
                sentences.push(Sentence {
                    text: piece,
                    range: from..from + piece.len(),
                    block,
                    item_indent,
                    introduces: introduction(piece),
                });
            }
            start = span.start + end;
        }
    }
    sentences
}

fn blocks(text: &str) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let mut offset = 0;
    let mut is_open = false;
    for line in text.split_inclusive('\n') {
        let end = offset + line.len();
        let is_blank = line.trim().is_empty();
        let heading = heading(line.trim());
        let opens_block =
            after_marker(line).is_some() || matches!(heading, Some(Introduction::Heading(_)));
        match blocks.last_mut() {
            _ if is_blank => {}
            Some(block) if is_open && !opens_block => block.end = end,
            _ => blocks.push(offset..end),
        }
        is_open = !is_blank && heading.is_none();
        offset = end;
    }
    blocks
}

/// What follows a list item's `-`, `12.`, `b)` or `(iv)`.
fn after_marker(line: &str) -> Option<&str> {
    let (marker, rest) = line.trim_start().split_once([' ', '\t', '\u{A0}'])?;
    if ["-", "*", "+", "•", "◦", "‣", "·", "–", "—"].contains(&marker) {
        return Some(rest);
    }
    let counter = marker.trim_start_matches(['(', '[']);
    let counter = counter.strip_suffix(['.', ')', ']'])?;
    let is_counter = match counter.len() {
        1 => counter.starts_with(|c: char| c.is_ascii_alphanumeric()),
        2..=4 => counter
            .chars()
            .all(|c| c.is_ascii_digit() || "ivx".contains(c)),
        _ => false,
    };
    is_counter.then_some(rest)
}

fn sentence_ends(block: &str) -> Vec<usize> {
    let marker_end = after_marker(block).map_or(0, |rest| block.len() - rest.len());
    let mut ends = Vec::new();
    let mut start = 0;
    for (at, c) in block.char_indices() {
        if at <= marker_end {
            continue;
        }
        let (before, after) = (&block[start..at], &block[at..]);
        let length = before.len();
        let may_follow_stop = c.is_whitespace() || (c.is_alphanumeric() && !c.is_lowercase());
        let ends_here = before.ends_with(|c| WIDE_STOPS.contains(c))
            || (may_follow_stop && ends_in_stop(before, after))
            || (c == '\n' && !is_wrapped(before, after))
            || (c == ' ' && length > RUN_ON_BYTES)
            || length > 2 * RUN_ON_BYTES;
        if ends_here {
            ends.push(at);
            start = at;
        }
    }
    ends.push(block.len());
    ends
}

fn ends_in_stop(text: &str, after: &str) -> bool {
    let closed = text.trim_end_matches(is_closer);
    let words = closed.trim_end_matches(|c| STOPS.contains(c));
    let is_apart = after.starts_with(char::is_whitespace)
        || after.starts_with(is_unspaced)
        || words.ends_with(is_unspaced);
    // As in "e.g.", "z.B." and "..." in mid-sentence.
    let is_abbreviated = match closed.as_bytes() {
        [.., b'.', letter, b'.'] if letter.is_ascii_alphabetic() => true,
        _ => (closed.ends_with("..") || closed.ends_with('…')) && !opens_sentence(after),
    };
    words != closed && is_apart && !is_abbreviated
}

/// What may stand behind a sentence's stop: any language's quote marks and brackets, emphasis, an emoji.
fn is_closer(c: char) -> bool {
    let is_sign = !c.is_ascii() && !c.is_alphanumeric() && !c.is_whitespace();
    "\"')*_".contains(c) || (is_sign && !STOPS.contains(c) && !WIDE_STOPS.contains(c))
}

/// In a script without capitals, any letter may.
fn opens_sentence(text: &str) -> bool {
    let opens = |c: char| c.is_alphabetic() || is_unspaced(c) || "¿¡".contains(c);
    text.trim_start()
        .starts_with(|c| opens(c) && !c.is_lowercase())
}

/// Whether a line break falls in mid-sentence.
fn is_wrapped(before: &str, after: &str) -> bool {
    !before.ends_with([':', '：']) && !opens_sentence(after)
}

fn introduction(sentence: &str) -> Option<Introduction> {
    let has_colon = sentence.trim_end_matches(['*', '_']).ends_with([':', '：']);
    heading(sentence).or(has_colon.then_some(Introduction::Colon))
}

fn heading(line: &str) -> Option<Introduction> {
    let is_shouted = line.contains(char::is_uppercase)
        && !line.contains(char::is_lowercase)
        && line.ends_with(char::is_alphabetic);
    let is_bold = line.starts_with("**") && line.ends_with("**");
    let title = line.trim_start_matches('#');
    if line.starts_with('#') && title.starts_with(' ') {
        Some(Introduction::Heading(line.len() - title.len()))
    } else if is_bold {
        Some(Introduction::Bold)
    } else if is_shouted {
        Some(Introduction::Shouted)
    } else {
        None
    }
}
