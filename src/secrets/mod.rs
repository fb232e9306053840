//! Finds credentials in text and replaces them. Pure.
//!
//! A secret is known by its vendor's prefix, by the name before it, by where it stands, or by the question
//! that it answers. `tests.rs` lists what must be found, and what must be left alone.

mod name;
mod named;
mod reply;
mod rules;
#[cfg(test)]
mod tests;
mod tie;
mod value;
mod vendors;

pub use reply::stand_in;

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

use crate::text::{hash, without_colours};

pub const REDACTED: &str = "[REDACTED]";

/// The built-in rules plus the user's own patterns.
#[derive(Default, Clone)]
pub struct Secrets {
    custom: Vec<Regex>,
}

pub struct FoundSecret {
    pub kind: &'static str,
    pub range: Range<usize>,
}

impl Secrets {
    pub fn add(&mut self, pattern: &str) -> Result<(), String> {
        let regex = RegexBuilder::new(pattern)
            .size_limit(1 << 20)
            .build()
            .map_err(|error| error.to_string())?;
        if regex.is_match(b"") {
            return Err(format!("`{pattern}` matches empty text"));
        }
        self.custom.push(regex);
        Ok(())
    }

    /// Changes when the user's patterns do, after which what was redacted before must be redacted again.
    pub fn fingerprint(&self) -> String {
        let patterns: Vec<&str> = self.custom.iter().map(Regex::as_str).collect();
        hash(patterns.join("\n"))
    }

    /// Every secret in `text`, in order and without overlaps.
    pub fn find(&self, text: &str) -> Vec<FoundSecret> {
        let lower = text.to_ascii_lowercase();
        let mut found = Vec::new();
        vendors::find(text, &mut found);
        rules::find(text, &lower, &mut found);
        named::find(text, &lower, &mut found);
        found.extend(self.find_patterns(text));
        merge(text, found)
    }

    /// Applies the user's own patterns alone, to text that was screened before they added one.
    pub fn redact_patterns(&self, text: &str) -> String {
        replace(text, merge(text, self.find_patterns(text)))
    }

    fn find_patterns(&self, text: &str) -> Vec<FoundSecret> {
        let mut found = Vec::new();
        for regex in &self.custom {
            for hit in regex.find_iter(text.as_bytes()) {
                if !is_in_mark(text, hit.range()) {
                    found.push(FoundSecret {
                        kind: "a match of a `redact` pattern",
                        range: hit.range(),
                    });
                }
            }
        }
        found
    }

    /// Also drops colour codes: one can hide a secret from the rules, and it would be dropped before showing.
    pub fn redact(&self, text: &str) -> String {
        let text = without_colours(text);
        replace(&text, self.find(&text))
    }

    /// Redacts the user's reply to the agent's text `asked`. If that asks for a secret, the reply needs no name.
    pub fn redact_reply(&self, asked: &str, reply: &str) -> String {
        let reply = self.redact(reply);
        replace(&reply, reply::find(asked, &reply))
    }
}

/// Whether a range lies in a [`REDACTED`], so that redacting a text again changes nothing.
fn is_in_mark(text: &str, range: Range<usize>) -> bool {
    let earliest = range.end.saturating_sub(REDACTED.len());
    (earliest..=range.start).any(|start| text.as_bytes()[start..].starts_with(REDACTED.as_bytes()))
}

fn merge(text: &str, mut found: Vec<FoundSecret>) -> Vec<FoundSecret> {
    found.sort_by_key(|secret| secret.range.start);
    let mut merged: Vec<FoundSecret> = Vec::new();
    for FoundSecret { kind, range } in found {
        let range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
        match merged.last_mut() {
            Some(last) if range.start <= last.range.end => {
                last.range.end = last.range.end.max(range.end);
            }
            _ => merged.push(FoundSecret { kind, range }),
        }
    }
    merged
}

fn replace(text: &str, found: Vec<FoundSecret>) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut done = 0;
    for secret in found {
        clean += &text[done..secret.range.start];
        clean += REDACTED;
        done = secret.range.end;
    }
    clean + &text[done..]
}
