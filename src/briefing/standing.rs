//! Where things stood when a session broke off. The dialogue has the same texts in full.

use super::claims::trigger_label;
use super::page::{Entry, Page, WHOLE};
use super::rank::Rank;
use super::{Focus, cut, messages, quote};
use crate::record::{AgentText, Ending, Kind, Outcome, Record, Said, Spoken, Step, Task};
use crate::text::{head, tail};

const EXCERPT_CHARS: usize = 300;
/// A request this short often makes sense only after the answer before it.
const TERSE_CHARS: usize = 60;
const NOT_APPROVED: &str =
    "The user has not replied, so nothing offered or asked here is approved:";

/// `just_saved` means that the last turn saved the handoff.
pub fn add(page: &mut Page, record: &Record, just_saved: bool, focus: Focus) {
    page.part("## Where things stood", "detail");
    let said = record.user_messages();
    let request = &said[said
        .iter()
        .rposition(|said| said.opens_turn)
        .unwrap_or(said.len())..];
    // Turns that only save leave the work where the request before them did.
    let (mut start, mut end) = (0, usize::MAX);
    for said in said.iter().rev().filter(|said| said.opens_turn) {
        if !just_saved || !only_saves(record, said) {
            start = said.line;
            break;
        }
        end = said.line;
    }
    add_unanswered(page, record, start, end);
    if record.ending != Ending::Answered && !(just_saved && focus == Focus::Handoff) {
        add_unfinished(page, record, request);
    }
    for call in record.unreturned.iter().rev().take(5).rev() {
        let call = quote::code(call, 300);
        page.add(Rank::Standing, format!("This call never returned, so it may have run in part, in full or not at all: {call}"));
    }
    for (age, task) in (0..record.background.len()).rev().zip(&record.background) {
        let (id, what) = (quote::line(&task.id, 40), quote::code(&task.what, 160));
        let rank = if age < 4 {
            Rank::Standing
        } else {
            Rank::Extras
        };
        page.push(Entry::fixed(
            rank,
            age,
            format!("Background task {id} was not seen to end: {what}. Check before starting it again.{}", output_note(record, task).unwrap_or_default()),
        ));
    }
    let waiting: Vec<&Said> = said.into_iter().filter(|said| said.waiting).collect();
    for said in &waiting[waiting.len().saturating_sub(3)..] {
        page.add(Rank::Standing, messages::short(said, EXCERPT_CHARS));
    }
}

/// Whether the turn that `said` opens ran our skill, or nothing but our commands.
fn only_saves(record: &Record, said: &Said) -> bool {
    let steps = record.steps.iter();
    let mut steps = steps.filter(|step| step.turn == said.turn).peekable();
    said.is_our_skill() || (steps.peek().is_some() && steps.all(Step::is_ours))
}

/// Where a task's output goes: the path with its id that the step which started it returned.
fn output_note(record: &Record, task: &Task) -> Option<String> {
    let started = record
        .steps
        .iter()
        .filter(|step| step.outcome == Outcome::Started);
    let mut words = started.flat_map(|step| step.output.split_whitespace());
    let path = words
        .rfind(|word| word.contains(['/', '\\']) && word.contains(&format!("{}.", task.id)))?;
    Some(format!(
        " Its output is in {}.",
        quote::code(path.trim_end_matches('.'), 300)
    ))
}

/// What the agent answered after the user's last request, from `line` to `end`. A notification can make it answer
/// again, and an offer from before that is still open.
fn add_unanswered(page: &mut Page, record: &Record, line: usize, end: usize) {
    let is_answer =
        |reply: &&AgentText| reply.ends_turn && !reply.rewound && (line..end).contains(&reply.line);
    let mut answers: Vec<&str> = record
        .replies
        .iter()
        .filter(is_answer)
        .map(|reply| reply.text.as_str())
        .collect();
    // Only the hook at the turn's end may have seen the last answer, and then the dialogue lacks it.
    let mut chars = EXCERPT_CHARS;
    if answers.is_empty() && record.ending == Ending::Answered && end == usize::MAX {
        answers.extend(record.last_answer.as_deref());
        chars = WHOLE;
    }
    let asks = |text: &str| tail(text, EXCERPT_CHARS).contains(['?', '？']);
    let Some((last, earlier)) = answers.split_last() else {
        return;
    };
    let mut shown: Vec<&str> = earlier
        .iter()
        .copied()
        .rfind(|text| asks(text))
        .into_iter()
        .collect();
    shown.push(last);
    let frame = match record.ending {
        Ending::Answered => "The agent had answered the last request.",
        _ => "The agent went on working after this answer.",
    };
    let mut text = format!("{frame} {NOT_APPROVED}");
    for answer in shown {
        text += &format!(
            "\n[agent] {}",
            quote::block(&cut::ending(&cut::without_paste_prompt(answer), chars))
        );
    }
    page.add(Rank::Standing, text);
}

/// The work that had not ended. `request` is the user's last one, and what they said during it.
fn add_unfinished(page: &mut Page, record: &Record, request: &[&Said]) {
    let Some(starter) = record.starter() else {
        return;
    };
    let (work, mut lines) = match starter {
        Spoken::Trigger(trigger) => {
            let text = head(&trigger.text, EXCERPT_CHARS);
            (
                "this, which is no request of the user's",
                vec![format!(
                    "{} {}",
                    trigger_label(trigger),
                    quote::block(&text)
                )],
            )
        }
        _ => ("this request", Vec::new()),
    };
    let is_part = |said: &&Said| {
        said.line >= starter.line()
            && said.kind != Kind::Undelivered
            && !said.waiting
            && (said.opens_turn || said.is_content())
    };
    let parts: Vec<&Said> = request.iter().copied().filter(is_part).collect();
    for (at, said) in parts.iter().enumerate() {
        if at == 0 || at + 2 >= parts.len() {
            lines.push(messages::opening(said, EXCERPT_CHARS));
        }
    }
    lines.extend(context_of(record, starter));
    let frame = match &record.ending {
        Ending::Interrupted => format!("The user interrupted the agent's work on {work}:"),
        Ending::Failed(error) => format!(
            "Work on {work} stopped on the host's error {}:",
            quote::code(error, 200)
        ),
        Ending::Working | Ending::Answered => format!("The agent was in the middle of {work}:"),
    };
    page.add(Rank::Standing, format!("{frame}\n{}", lines.join("\n")));
}

/// The end of the answer that a terse request follows, unless the request is shown with its question anyway.
fn context_of(record: &Record, request: Spoken) -> Option<String> {
    let Spoken::User(said) = request else {
        return None;
    };
    if said.kind != Kind::Typed || said.asked.is_some() || cut::length(&said.text) > TERSE_CHARS {
        return None;
    }
    let is_before =
        |reply: &&AgentText| reply.ends_turn && !reply.rewound && reply.turn + 1 == said.turn;
    let answer = record.replies.iter().rfind(is_before)?;
    let answer = cut::without_paste_prompt(&answer.text);
    let end = quote::line(&cut::ending(&answer, EXCERPT_CHARS), WHOLE);
    Some(format!("[agent, before that request] {end}"))
}
