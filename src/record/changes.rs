//! Picks the lines that an edit changed, from texts that are already redacted.

use std::collections::HashSet;

use crate::text::{count, head};

const LINE_CHARS: usize = 300;
/// What is gone matters less than what took its place, so it gets only so much before that.
const REMOVED_CHARS: usize = 160;

/// The lines that only `old` has, each after `- `, and then those that only `new` has, each after `+ `.
/// A line of `…` stands for unchanged lines between new ones.
pub fn between(old: &str, new: &str) -> Vec<String> {
    let (mut old, mut new) = (filled_lines(old), filled_lines(new));
    let same_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    old.drain(..same_start);
    new.drain(..same_start);
    while !old.is_empty() && old.last() == new.last() {
        old.pop();
        new.pop();
    }
    let (mut removed, mut added) = (only_in(&old, &new), only_in(&new, &old));
    // Then lines were only moved or indented.
    if removed.is_empty() && added.is_empty() {
        (removed, added) = (old, new.clone());
    }
    let indent = |line: &&str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let indent = removed.iter().chain(&added).map(indent).min().unwrap_or(0);
    let skipped = match (removed.first(), added.first()) {
        (Some(old), Some(new)) if new.len() > LINE_CHARS => shared_start(old, new),
        _ => 0,
    };
    let show = |sign: char, at: usize, line: &str, chars: usize| match at {
        0 if skipped > indent => format!("{sign} …{}", head(&line[skipped..], chars)),
        _ => format!("{sign} {}", head(&line[indent..], chars)),
    };
    let mut lines = Vec::new();
    let mut used = 0;
    for (at, line) in removed.iter().enumerate() {
        used += line.len() - indent;
        if at > 0 && used > REMOVED_CHARS && !added.is_empty() {
            lines.push(format!("- [{}]", count(removed.len() - at, "more line")));
            break;
        }
        lines.push(show('-', at, line, REMOVED_CHARS));
    }
    let mut added = added.iter().enumerate().peekable();
    for line in &new {
        match added.next_if(|(_, next)| *next == line) {
            Some((at, _)) => lines.push(show('+', at, line, LINE_CHARS)),
            None if added.peek().is_some()
                && lines.last().is_some_and(|last| last.starts_with('+')) =>
            {
                lines.push("…".to_owned())
            }
            None => {}
        }
    }
    lines
}

fn filled_lines(text: &str) -> Vec<&str> {
    text.lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .collect()
}

fn only_in<'a>(lines: &[&'a str], other: &[&str]) -> Vec<&'a str> {
    let other: HashSet<&str> = other.iter().map(|line| line.trim_start()).collect();
    lines
        .iter()
        .copied()
        .filter(|line| !other.contains(line.trim_start()))
        .collect()
}

/// Where two long lines are about to differ.
fn shared_start(old: &str, new: &str) -> usize {
    let same = old
        .bytes()
        .zip(new.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    new.floor_char_boundary(same.saturating_sub(40))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_changed_is_picked() {
        let old = "fn a() {\n    one();\n    keep();\n    two();\n}";
        let new = "fn a() {\n    uno();\n    keep();\n\n    dos();\n}";
        assert_eq!(
            between(old, new),
            ["- one();", "- two();", "+ uno();", "…", "+ dos();"]
        );
        assert_eq!(between("a\nb", "b\na"), ["- a", "- b", "+ b", "+ a"]);
        assert_eq!(between("}", "}\n}"), ["+ }"]);
    }

    #[test]
    fn the_new_text_is_not_crowded_out() {
        let old: String = (0..50).map(|n| format!("{n:0>100}\n")).collect();
        assert_eq!(between(&old, "new")[1..], ["- [49 more lines]", "+ new"]);
        let start = "é".repeat(400);
        let lines = between(&format!("{start} old"), &format!("{start} new"));
        assert!(lines[0].ends_with("é old") && lines[1].ends_with("é new"));
    }
}
