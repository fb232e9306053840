//! How one text is shortened. Every cut says how much is missing, and from which turn.

use std::borrow::Cow;

use crate::document::markdown;
use crate::document::proof::PASTE_PROMPT;
use crate::record::{Kind, PASTE, Said};
use crate::text::{head, tail};

/// A cut that would save less than this is not made: its mark is about as long.
const LEAST_SAVING: usize = 45;
/// How much of an answer's end holds the question that a short reply is to.
const QUESTION_CHARS: usize = 160;
/// The most that is kept of the options behind a choice.
const OPTIONS_CHARS: usize = 1500;
/// A reply as short as "yes" or "the second" means nothing without its question.
pub const BARE_REPLY_CHARS: usize = 15;

pub fn length(text: &str) -> usize {
    text.chars().count()
}

/// Whether [`shrink`] leaves a text of this length whole when given `chars`.
pub fn whole_from(length: usize) -> usize {
    length.saturating_sub(LEAST_SAVING)
}

/// Keeps the start and the end, where people put their own words around a paste and agents their conclusions.
pub fn shrink(text: &str, chars: usize, turn: usize) -> String {
    shrink_to_end(text, chars, 0, turn)
}

/// As [`shrink`], but the last `end` characters are the first to be kept.
pub fn shrink_to_end(text: &str, chars: usize, end: usize, turn: usize) -> String {
    let length = length(text);
    if chars >= whole_from(length) {
        return text.to_owned();
    }
    let end = end.min(chars).max(chars / 3);
    let mark = format!("[{} characters of turn {turn} cut]", length - chars);
    match (chars - end, end) {
        (0, 0) => mark,
        (0, end) => format!("{mark} {}", tail(text, end)),
        (start, end) => format!("{} {mark} {}", head(text, start), tail(text, end)),
    }
}

/// At most the last `chars` characters, from the start of a line or a sentence if one is in their first half.
pub fn ending(text: &str, chars: usize) -> String {
    let end = tail(text, chars);
    if length(text.trim()) <= chars {
        return end;
    }
    let starts = ["\n", ". ", "? ", "! "].map(|mark| Some(end.find(mark)? + mark.len()));
    match starts.into_iter().flatten().min() {
        Some(start) if start < end.len() / 2 => format!("… {}", end[start..].trim_start()),
        _ => end,
    }
}

/// An answer without the prompt that a save gives the user to paste, which repeats the handoff and reads as an order.
pub fn without_paste_prompt(answer: &str) -> Cow<'_, str> {
    let found = answer.split_once(PASTE_PROMPT.0);
    match found.and_then(|(before, rest)| Some((before, rest.split_once(PASTE_PROMPT.1)?.1))) {
        Some((before, after)) => format!("{before}[the prompt to paste]{after}").into(),
        None => answer.into(),
    }
}

/// A message of the user's, split into what they typed and what they pasted.
pub struct Message<'a> {
    pub said: &'a Said,
    /// The characters that were typed.
    pub typed: usize,
    /// Each paste, with the typed text before it. The last piece has no paste.
    pieces: Vec<(&'a str, &'a str)>,
}

impl<'a> Message<'a> {
    pub fn new(said: &'a Said) -> Self {
        let pieces = match &said.typed {
            // The rest of a plan's text is the host's wrapper.
            Some(plan) if said.kind == Kind::Plan => vec![(plan.as_str(), "")],
            _ => pieces(said).unwrap_or_else(|| around_fences(&said.text)),
        };
        let typed = pieces.iter().map(|(typed, _)| length(typed)).sum();
        Self {
            said,
            typed,
            pieces,
        }
    }

    /// From this many characters on, [`Self::cut`] gives the whole message.
    pub fn length(&self) -> usize {
        if self.pieces.len() == 1 {
            return whole_from(self.typed);
        }
        let pastes = self.pieces.iter().map(|(_, paste)| length(paste));
        self.typed + whole_from(pastes.max().unwrap_or(0)) * (self.pieces.len() - 1)
    }

    /// About `chars` characters of it. Pastes get only what the typed words leave.
    pub fn cut(&self, chars: usize) -> String {
        let turn = self.said.turn;
        let each_paste = chars.saturating_sub(self.typed) / (self.pieces.len() - 1).max(1);
        let mut text = String::new();
        for (typed, paste) in &self.pieces {
            text += typed;
            // The spaces around a paste set it off from the typed words.
            text += &paste[..paste.len() - paste.trim_start().len()];
            text += &shrink(paste.trim(), each_paste, turn);
            text += &paste.trim_start()[paste.trim().len()..];
        }
        if chars >= self.typed {
            return text;
        }
        shrink(&text, chars, turn)
    }
}

/// Where the host marks no paste, what stands in a fence counts as one.
fn around_fences(text: &str) -> Vec<(&str, &str)> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    if text.contains("```") {
        for fenced in markdown::fenced(text) {
            pieces.push((&text[start..fenced.start], &text[fenced.clone()]));
            start = fenced.end;
        }
    }
    pieces.push((&text[start..], ""));
    pieces
}

/// Finds the typed pieces in the message's whole text. What lies between them was pasted.
fn pieces(said: &Said) -> Option<Vec<(&str, &str)>> {
    let text = said.text.as_str();
    let typed: Vec<&str> = said.typed.as_ref()?.split(PASTE).map(str::trim).collect();
    let (last, middle) = typed[1..].split_last()?;
    let mut start = 0;
    let mut end = text.find(typed[0])? + typed[0].len();
    let last_start = if last.is_empty() {
        text.len()
    } else {
        text.rfind(last)?
    };
    let mut pieces = Vec::new();
    for piece in middle.iter().filter(|piece| !piece.is_empty()) {
        let next = end + text.get(end..last_start)?.find(piece)?;
        pieces.push((&text[start..end], &text[end..next]));
        start = next;
        end = next + piece.len();
    }
    pieces.push((&text[start..end], text.get(end..last_start)?));
    pieces.push((&text[last_start..], ""));
    Some(pieces)
}

/// How much of the end of `answer` it takes to understand `reply`: the options, if it may choose among some.
pub fn question_length(answer: &str, reply: &str) -> usize {
    if !is_choice(reply) && length(reply) > BARE_REPLY_CHARS {
        return QUESTION_CHARS;
    }
    let mut from_end = 0;
    for line in answer.lines().rev() {
        from_end += length(line) + 1;
        if starts_options(line) {
            // The line before the options asks the question.
            return OPTIONS_CHARS.min(from_end + QUESTION_CHARS / 2);
        }
    }
    // A bare label must be to options within a sentence, which take about three lines.
    if length(reply) <= 3 {
        3 * QUESTION_CHARS
    } else {
        QUESTION_CHARS
    }
}

/// Whether a reply starts with few words, of which one is a label: "A.", "2", "do 1 and 3", "option b, but keep it".
pub fn is_choice(reply: &str) -> bool {
    let words = reply.split(|c: char| !c.is_alphanumeric());
    let mut words = words.filter(|word| !word.is_empty()).take(5);
    words.any(|word| match word.as_bytes() {
        [b'0'..=b'9' | b'A'..=b'H' | b'b'..=b'h'] | [b'1'..=b'9', b'a'..=b'h'] => true,
        // Elsewhere it is a word.
        b"a" => reply == "a" || reply.starts_with("a)") || reply.starts_with("a."),
        _ => false,
    })
}

/// "1. ", "**A)**", "### Option A", "| a |".
fn starts_options(line: &str) -> bool {
    let line = line
        .trim_start_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase();
    if let Some(label) = line.strip_prefix("option ") {
        return label.starts_with(['a', '1']);
    }
    line.strip_prefix(['a', '1']).is_some_and(|rest| {
        rest.trim_start()
            .starts_with(['.', ')', ':', '*', '|', '—', '-'])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ending_starts_with_a_sentence() {
        let text = "The parser is done. Next is the lexer, which is harder.";
        assert_eq!(ending(text, 45), "… Next is the lexer, which is harder.");
        assert_eq!(ending(text, 18), "…which is harder.");
        assert_eq!(ending(text, 100), text);
    }

    #[test]
    fn a_label_is_a_choice_and_an_article_is_not() {
        for reply in ["A.", "b", "do 1 and 3", "Option C, but keep it"] {
            assert!(is_choice(reply), "{reply}");
        }
        for reply in ["yes", "add a test", "I think so"] {
            assert!(!is_choice(reply), "{reply}");
        }
    }
}
