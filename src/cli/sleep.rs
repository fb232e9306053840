//! `handoff sleep`: a handoff in one line.

use anyhow::Result;

use super::Untyped;
use super::save::{self, Options, Request};
use crate::document::parse::Draft;
use crate::document::{Row, Section, fields};
use crate::ops::conversation::Conversation;
use crate::text::{clip, one_line};

#[derive(clap::Args)]
#[command(
    after_help = "Each list is comma-separated or repeated. Commas in backticks, quotes, brackets or numbers, and `\\,`, do not split.\n\n\
    Example:\n  handoff sleep \"Limiter half done\" -n \"fix test_burst, update the docs\" -b \"staging is down\" -f tired"
)]
pub struct Args {
    /// What you were working on
    summary: String,
    /// What comes next; the first is the first action
    #[arg(short, long, value_name = "LIST")]
    next: Vec<String>,
    /// What is in the way
    #[arg(short, long, value_name = "LIST")]
    blocked: Vec<String>,
    /// What you decided
    #[arg(short, long, value_name = "LIST")]
    decisions: Vec<String>,
    /// What is still open
    #[arg(short, long, value_name = "LIST")]
    questions: Vec<String>,
    /// How it feels, in a word or two
    #[arg(short, long)]
    feeling: Option<String>,
    #[command(flatten)]
    options: Options,
}

pub fn run(conversation: &Conversation, args: Args) -> Result<Untyped> {
    let mut findings = Vec::new();
    let mut screen = |text: &str| {
        let (text, found) = save::screen(conversation, text, args.options.secrets);
        findings.extend(found);
        one_line(&text)
    };
    let mut draft = Draft::default();
    let summary = screen(&args.summary);
    draft.body.objective = clip(&summary, 200);
    if draft.body.objective != summary {
        draft.body.notes = format!("## Summary\n{summary}");
    }
    let [mut next, blocked, decisions, questions] =
        [&args.next, &args.blocked, &args.decisions, &args.questions].map(|lists| {
            lists
                .iter()
                .flat_map(|list| items(&screen(list)))
                .collect::<Vec<_>>()
        });
    let first = if next.is_empty() {
        "ask: what to do next; no step was noted".to_owned()
    } else {
        next.remove(0)
    };
    let open = |question: String| {
        if fields::split(&question).len() > 1 {
            question
        } else {
            format!("{question} | blocks: not stated")
        }
    };
    let rows = [
        (Section::First, vec![first]),
        (Section::Next, next),
        (
            Section::Progress,
            blocked
                .into_iter()
                .map(|text| format!("blocked: {text}"))
                .collect(),
        ),
        (Section::Decided, decisions),
        (Section::Open, questions.into_iter().map(open).collect()),
    ];
    for (section, texts) in rows {
        // The words of a decision are their own quote. Inside a session they must be the user's, like any other.
        texts.into_iter().for_each(|text| {
            draft.body.push(
                section,
                Row {
                    quote: section.is_quoted().then(|| text.clone()),
                    ..Row::new(text)
                },
            )
        });
    }
    save::store(
        conversation,
        Request {
            draft,
            name: "sleep",
            findings,
            feeling: args.feeling,
            swap: false,
            is_sleep: true,
        },
        &args.options,
    )
}

fn items(list: &str) -> Vec<String> {
    let (mut items, mut closers) = (vec![String::new()], Vec::new());
    for (at, c) in list.char_indices() {
        let (before, after) = (&list[..at], &list[at + c.len_utf8()..]);
        let in_number = before.ends_with(|c: char| c.is_ascii_digit())
            && after.bytes().take_while(u8::is_ascii_digit).count() == 3;
        if closers.last() == Some(&c) {
            closers.pop();
        } else if let Some((_, closer)) = [('`', '`'), ('"', '"'), ('(', ')'), ('[', ']')]
            .into_iter()
            .find(|pair| pair.0 == c && after.contains(pair.1))
        {
            closers.push(closer);
        } else if c == ',' && closers.is_empty() && !in_number && !before.ends_with('\\') {
            items.push(String::new());
            continue;
        }
        items.last_mut().into_iter().for_each(|item| item.push(c));
    }
    items
        .iter()
        .map(|item| item.trim().replace("\\,", ","))
        .filter(|item| !item.is_empty())
        .collect()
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
