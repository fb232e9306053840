//! A handoff in one line: turns a summary and a few lists into a draft, and saves it.

use anyhow::Result;

use super::{SaveOptions, SaveOutcome, SavedHandoff, Submission, submit};
use crate::document::parse::Draft;
use crate::document::{Body, Row, Section, fields};
use crate::ops::conversation::Conversation;
use crate::ops::screen::screen;
use crate::ops::select::AtShell;
use crate::text::{clip, one_line};

/// Each string of a list may hold several items, with commas between them.
pub struct SleepNote {
    pub summary: String,
    pub next: Vec<String>,
    pub blocked: Vec<String>,
    pub decisions: Vec<String>,
    pub questions: Vec<String>,
}

pub fn sleep(
    conversation: &Conversation,
    note: &SleepNote,
    options: &SaveOptions,
) -> Result<SaveOutcome<SavedHandoff>> {
    let secrets = &conversation.workspace.settings.secrets;
    let mut findings = Vec::new();
    let body = body_of(note, |text| {
        one_line(&screen(secrets, text, options.on_secret, &mut findings))
    });
    let submission = Submission {
        draft: Draft {
            body,
            ..Draft::default()
        },
        name: "sleep",
        findings,
        at_shell: AtShell::ResumedOrSaved,
    };
    submit(conversation, submission, options)
}

/// Every text of the note goes through `clean` before it is split or cut.
fn body_of(note: &SleepNote, mut clean: impl FnMut(&str) -> String) -> Body {
    let mut body = Body::default();
    let summary = clean(&note.summary);
    body.objective = clip(&summary, 200);
    if body.objective != summary {
        body.notes = format!("## Summary\n{summary}");
    }
    let mut items_of = |lists: &[String]| -> Vec<String> {
        lists.iter().flat_map(|list| items(&clean(list))).collect()
    };
    let mut steps = items_of(&note.next).into_iter();
    let first = steps
        .next()
        .unwrap_or_else(|| "ask: what to do next; no step was noted".to_owned());
    body.push(Section::First, Row::new(first));
    for step in steps {
        body.push(Section::Next, Row::new(step));
    }
    for blocker in items_of(&note.blocked) {
        body.push(Section::Progress, Row::new(format!("blocked: {blocker}")));
    }
    for decision in items_of(&note.decisions) {
        // The words of a decision are their own quote. Inside a session they must be the user's, like any other.
        let row = Row {
            quote: Some(decision.clone()),
            ..Row::new(decision)
        };
        body.push(Section::Decided, row);
    }
    for mut question in items_of(&note.questions) {
        if fields::split(&question).len() <= 1 {
            question += " | blocks: not stated";
        }
        body.push(Section::Open, Row::new(question));
    }
    body
}

/// Splits at commas, but for those in backticks, quotes, brackets or numbers, and `\,`.
fn items(list: &str) -> Vec<String> {
    let mut items = Vec::new();
    let mut item_start = 0;
    let mut awaited_closers = Vec::new();
    for (at, c) in list.char_indices() {
        let before = &list[..at];
        let after = &list[at + c.len_utf8()..];
        if awaited_closers.last() == Some(&c) {
            awaited_closers.pop();
        } else if let Some(closer) = closer_of(c)
            && after.contains(closer)
        {
            awaited_closers.push(closer);
        } else if c == ',' && awaited_closers.is_empty() && is_separator(before, after) {
            items.push(&list[item_start..at]);
            item_start = at + 1;
        }
    }
    items.push(&list[item_start..]);
    items
        .iter()
        .map(|item| item.trim().replace("\\,", ","))
        .filter(|item| !item.is_empty())
        .collect()
}

fn closer_of(opener: char) -> Option<char> {
    match opener {
        '`' | '"' => Some(opener),
        '(' => Some(')'),
        '[' => Some(']'),
        _ => None,
    }
}

/// Whether a comma between these texts parts two items.
fn is_separator(before: &str, after: &str) -> bool {
    let is_in_number = before.ends_with(|c: char| c.is_ascii_digit())
        && after.bytes().take_while(u8::is_ascii_digit).count() == 3;
    !is_in_number && !before.ends_with('\\')
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_commas_between_items_split() {
        assert_eq!(
            super::items(r"a,b, call `f(x, y)`, cap at 10,000 (or 5, 6), c\, d,"),
            [
                "a",
                "b",
                "call `f(x, y)`",
                "cap at 10,000 (or 5, 6)",
                "c, d"
            ]
        );
    }
}
