//! Compares text without its typography. A model that copies words changes their case, spacing, quote
//! marks, dashes, emphasis and Unicode form, and the quote is still true.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::text::is_unspaced;

/// The text with only what matters in a quote.
pub fn simplify(text: &str) -> String {
    let mut simple = String::new();
    for c in text.chars() {
        push_simplified(&mut simple, c);
    }
    simple
}

/// A quote to look for: simplified, and without the punctuation that a sentence around it would decide.
pub fn needle(quote: &str) -> String {
    simplify(quote)
        .trim_matches(['.', ',', '!', ';', ':'])
        .to_owned()
}

/// Each place where the text has `needle` as whole words. `simple` is the text simplified.
pub fn places(text: &str, simple: &str, needle: &str) -> Vec<Range<usize>> {
    if needle.is_empty() || !simple.contains(needle) {
        return Vec::new();
    }
    // For each byte of `simple`, where its character stands in `text`.
    let mut origins = Vec::new();
    let mut again = String::new();
    for (at, c) in text.char_indices() {
        push_simplified(&mut again, c);
        origins.resize(again.len(), at);
    }
    let mut places = Vec::new();
    for (at, _) in simple.match_indices(needle) {
        let start = origins[at];
        let end = text.ceil_char_boundary(origins[at + needle.len() - 1] + 1);
        if !splits_word(text, start) && !splits_word(text, end) {
            places.push(start..end);
        }
    }
    places
}

fn splits_word(text: &str, at: usize) -> bool {
    let in_word = |c: char| (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c);
    text[..at].ends_with(in_word) && text[at..].starts_with(in_word)
}

fn push_simplified(simple: &mut String, c: char) {
    match c {
        'a'..='z' => return simple.push(c),
        ' ' => return,
        _ => {}
    }
    decompose_compatible(c, |part| {
        for lower in part.to_lowercase() {
            match lower {
                'ς' => simple.push('σ'),
                'ß' => simple.push_str("ss"),
                '。' => simple.push('.'),
                '、' => simple.push(','),
                '→' => simple.push('>'),
                _ if is_ornament(lower) => {}
                _ => simple.push(lower),
            }
        }
    });
}

fn is_ornament(c: char) -> bool {
    let is_invisible = matches!(c,
        '\u{AD}' | '\u{61C}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{2069}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}');
    let is_dash = matches!(c, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}');
    // Lowering "İ" leaves its dot behind.
    let is_dot_above = c == '\u{307}';
    c.is_whitespace()
        || is_invisible
        || is_dash
        || is_dot_above
        || "\"'`‘’‚“”„«»‹›「」『』′ʼ*_\\•".contains(c)
}
