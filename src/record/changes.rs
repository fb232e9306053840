//! Picks the lines that an edit changed, from texts that are already redacted.

use std::collections::HashSet;

use diffy::{DiffOptions, Line};

use crate::text::{count, head};

const LINE_CHARS: usize = 300;
/// What is gone matters less than what took its place, so it gets only so much before that.
const REMOVED_CHARS: usize = 160;
/// Comparing lines in order can cost their square, so among more than these a move goes unnoticed.
const ORDERED_LINES: usize = 400;

/// The lines that went, each after `- `, and those that came, each after `+ `. A line of `…` stands for
/// unchanged lines between them.
pub fn between(old: &str, new: &str) -> Vec<String> {
    let (mut old, mut new) = (filled_lines(old), filled_lines(new));
    let same_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    old.drain(..same_start);
    new.drain(..same_start);
    while !old.is_empty() && old.last() == new.last() {
        old.pop();
        new.pop();
    }
    let diff = compare(&old, &new);
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    for line in &diff {
        match line {
            Line::Delete(line) => removed.push(*line),
            Line::Insert(line) => added.push(*line),
            Line::Context(_) => {}
        }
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
    let (mut gone, mut come, mut used) = (0, 0, 0);
    for line in diff {
        match line {
            Line::Delete(line) if gone < removed.len() => {
                used += line.len() - indent;
                if gone > 0 && used > REMOVED_CHARS && !added.is_empty() {
                    lines.push(format!("- [{}]", count(removed.len() - gone, "more line")));
                    gone = removed.len();
                } else {
                    lines.push(show('-', gone, line, REMOVED_CHARS));
                    gone += 1;
                }
            }
            Line::Insert(line) => {
                lines.push(show('+', come, line, LINE_CHARS));
                come += 1;
            }
            Line::Context(_) if lines.last().is_some_and(|last| last != "…") => {
                lines.push("…".to_owned());
            }
            _ => {}
        }
    }
    lines.pop_if(|last| last == "…");
    lines
}

/// Every line of both texts, with what became of it.
fn compare<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<Line<'a, str>> {
    if old.is_empty() || old.len() + new.len() > ORDERED_LINES {
        let [was, is] = [old, new].map(HashSet::<_>::from_iter);
        let gone = old.iter().filter(|line| !is.contains(line));
        let rest = new.iter().map(|line| match was.contains(line) {
            true => Line::Context(*line),
            false => Line::Insert(*line),
        });
        return gone.map(|line| Line::Delete(*line)).chain(rest).collect();
    }
    let texts = [old, new].map(|lines| lines.iter().flat_map(|line| [line, "\n"]));
    let [before, after] = texts.map(String::from_iter);
    let patch = DiffOptions::new()
        .set_context_len(ORDERED_LINES)
        .create_patch(&before, &after);
    let (mut old, mut new) = (old.iter().copied(), new.iter().copied());
    let lines = patch.hunks().iter().flat_map(|hunk| hunk.lines());
    let original = |line: &Line<str>| match line {
        Line::Delete(_) => old.next().map(Line::Delete),
        Line::Insert(_) => new.next().map(Line::Insert),
        Line::Context(_) => old.next().and(new.next()).map(Line::Context),
    };
    lines.filter_map(original).collect()
}

fn filled_lines(text: &str) -> Vec<&str> {
    text.lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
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
            ["- one();", "+ uno();", "…", "- two();", "+ dos();"]
        );
        assert_eq!(between("a\nb", "b\na"), ["+ b", "…", "- b"]);
        assert_eq!(between("}", "}\n}"), ["+ }"]);
    }

    #[test]
    fn a_line_that_was_doubled_indented_or_moved_shows_beside_other_changes() {
        for (old, new, expected) in [
            ("x\na\nb\nx\n1", "a\nb\nx\n2", "- x|…|- 1|+ 2"),
            ("  a\n1", "a\n2", "-   a|- 1|+ a|+ 2"),
            ("a\nb\nc\n1", "b\nc\na\n2", "- a|…|- 1|+ a|+ 2"),
        ] {
            assert_eq!(between(old, new).join("|"), expected);
        }
    }

    #[test]
    fn a_huge_edit_still_shows_only_its_changes() {
        let same: String = (0..100_000).map(|n| format!("{n}\n")).collect();
        let lines = between(&format!("a\n{same}b"), &format!("c\n{same}d"));
        assert_eq!(lines, ["- a", "- b", "+ c", "…", "+ d"]);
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
