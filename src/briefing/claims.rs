//! What each part of the dialogue may claim of the room.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::cut::{self, BARE_REPLY_CHARS, Message};
use super::page::{Entry, Place, WHOLE};
use super::rank::Rank;
use super::steps::{self, Roots};
use super::timeline::{Era, Item, Stretch};
use super::{Briefing, messages, quote};
use crate::record::{
    AgentText, Ending, Kind, Outcome, REQUEST_BYTES, Said, Spoken, Step, SubagentReport, Tool,
    Trigger, TriggerKind,
};

/// How the user's typed words grow. The first step holds most messages whole, so that what gives way is the
/// oldest of them and not the middle of a later one. Past the last step, a text is mostly pasted, marked or not.
const TYPED_STEPS: [usize; 3] = [600, 1500, 3000];
/// A message that is longer than the second step may well be a log, so it starts with less.
const LONG_TYPED_STEPS: [usize; 3] = [240, 1500, 3000];
/// How texts that cannot be whole share what room is left. All reach one step before any takes the next.
const STEPS: [usize; 6] = [400, 800, 1600, 3200, 6400, WHOLE];
/// How much is shown of a paste or plan that cannot be whole, before the agent's answers have had their turn.
const EXCERPT_STEPS: [usize; 2] = [400, 1600];
const CURRENT_STEPS: [usize; 3] = [400, 1600, 3200];
/// Enough of a text to see what it is about.
const OUTLINE_CHARS: usize = 150;
const SHORT_REPORT_CHARS: usize = 1000;
/// Enough to get its point.
const GIST_CHARS: usize = 400;
/// So many of the agent's newest texts, and of the newest failures, come before all the older ones.
const NEWEST_TEXTS: usize = 3;
const NEWEST_FAILURES: usize = 2;
/// How much is shown of the text of each of the last steps, and then of each other step.
const LAST_STEP_CHARS: [usize; 3] = [0, 240, 500];
const STEP_CHARS: usize = 500;
/// So many of the agent's texts after a message in mid-turn may hold the reply to it.
const REPLY_TEXTS: usize = 2;

/// A walk through the conversation from its end, and what it has passed so far.
pub struct Walk<'a> {
    briefing: &'a Briefing,
    /// The number of items passed. It orders the claims of a rank, newest first.
    age: usize,
    texts: usize,
    failures: usize,
    /// How many steps of each tool were passed.
    steps: HashMap<&'a Tool, usize>,
    /// The subjects of the steps that were passed, and their texts.
    subjects: HashSet<(&'a Tool, &'a str)>,
    step_texts: HashSet<[&'a str; 3]>,
    /// The conversation's first request.
    opening: Option<&'a Said>,
    is_unfinished: bool,
    has_passed_request: bool,
    has_passed_plan: bool,
    has_passed_answer: bool,
}

impl<'a> Walk<'a> {
    pub fn new(briefing: &'a Briefing, stretches: &[Stretch<'a>]) -> Self {
        // A handoff has summed up the sessions before its own.
        let current = stretches
            .iter()
            .filter(|stretch| stretch.era != Era::Earlier);
        let opening = current
            .flat_map(|stretch| &stretch.items)
            .find_map(|item| match item {
                Item::Spoken(Spoken::User(said))
                    if said.opens_turn && said.text.len() >= REQUEST_BYTES =>
                {
                    Some(*said)
                }
                _ => None,
            });
        Self {
            briefing,
            age: 0,
            texts: 0,
            failures: 0,
            steps: HashMap::new(),
            subjects: HashSet::new(),
            step_texts: HashSet::new(),
            opening,
            is_unfinished: stretches
                .last()
                .is_some_and(|last| last.source.record.ending != Ending::Answered),
            has_passed_request: false,
            has_passed_plan: false,
            has_passed_answer: false,
        }
    }

    /// Newest first.
    pub fn entries(&mut self, stretch: &Stretch<'a>) -> Vec<Entry<'a>> {
        let roots = self.briefing.roots(stretch.source.record);
        let save = self
            .briefing
            .handoff
            .as_ref()
            .map(|shown| &shown.handoff.meta);
        let saved_turn = save
            .filter(|_| stretch.source.made(save))
            .and_then(|meta| meta.turns);
        let id = stretch.source.id;
        let is_latest = self.briefing.snapshot.session == id;
        let mut entries = Vec::new();
        for (at, item) in stretch.items.iter().enumerate().rev() {
            self.age += 1;
            let before = at.checked_sub(1).map(|at| stretch.items[at]);
            let mut entry = match *item {
                Item::Spoken(Spoken::User(said)) => {
                    let question = match before {
                        Some(Item::Spoken(Spoken::Agent(_))) => String::new(),
                        _ => messages::question(said),
                    };
                    let is_kept = is_latest && self.briefing.kept_by_host.contains(&said.line);
                    self.user(said, question, stretch.era, is_kept)
                        .called("user message")
                }
                Item::Spoken(Spoken::Agent(text)) => {
                    let entry = self.agent(text, stretch.items.get(at + 1), stretch.era);
                    // The closing words on a save sum up no work.
                    self.has_passed_answer |= text.ends_turn && Some(text.turn) != saved_turn;
                    if follows_message_in_mid_turn(&stretch.items[..at]) {
                        entry.claim(Rank::Current, self.age, &[2 * OUTLINE_CHARS])
                    } else {
                        entry
                    }
                }
                Item::Spoken(Spoken::Report(report)) => self.report(report).called("report"),
                Item::Spoken(Spoken::Trigger(trigger)) => self.trigger(trigger).called("notice"),
                Item::Steps(steps) => self.step(steps, roots).called("step"),
            };
            if stretch.era == Era::Earlier {
                let is_users = matches!(item, Item::Spoken(Spoken::User(_)));
                entry = entry.no_better_than(if is_users {
                    Rank::EarlierWords
                } else {
                    Rank::Extras
                });
            }
            entries.push(entry.at(Place {
                turn: item.turn(),
                session: (!is_latest).then_some(id),
            }));
        }
        entries
    }

    /// `question` is shown before the message, and never cut.
    fn user(&mut self, said: &'a Said, question: String, era: Era, is_kept: bool) -> Entry<'a> {
        let message = Message::new(said);
        let is_current = if said.kind == Kind::Plan {
            !std::mem::replace(&mut self.has_passed_plan, true)
        } else {
            !self.has_passed_request
        };
        self.has_passed_request |= said.opens_turn;
        // A plan or a command only holds its place among the user's own words.
        let is_own_words = !matches!(said.kind, Kind::Plan | Kind::Shell);
        let is_opening = self
            .opening
            .is_some_and(|opening| std::ptr::eq(opening, said));
        let may_be_log = message.typed > TYPED_STEPS[1] && !is_current && !is_opening;
        let steps = if !is_own_words {
            [OUTLINE_CHARS; 3]
        } else if may_be_log {
            LONG_TYPED_STEPS
        } else {
            TYPED_STEPS
        };
        let steps = steps.map(|chars| chars.min(message.typed));
        let mut length = message.length();
        if is_kept {
            length = length.min(OUTLINE_CHARS);
        }
        let withdrawn = self.withdrawn(said);
        let mut entry = Entry::new(length, move |chars| {
            let message = messages::labelled(said, &message.cut(chars));
            format!("{question}{message}{withdrawn}")
        });
        let age = self.age;
        if is_opening {
            // It says what all the rest is for.
            entry = entry.claim(Rank::Words, 0, &steps[..1]);
        }
        if era == Era::Since {
            entry = entry.claim_since_save(age, &steps);
        }
        // The rest of what may be a log must not cost the last steps.
        let sure = if may_be_log { 1 } else { steps.len() };
        entry =
            entry
                .claim(Rank::Words, age, &steps[..sure])
                .claim(Rank::Pastes, age, &steps[sure..]);
        if is_current {
            entry =
                entry
                    .claim_whole(Rank::Current, age)
                    .claim(Rank::Excerpts, age, &CURRENT_STEPS);
        } else if era == Era::Earlier {
            return entry.claim(Rank::Rest, age, &STEPS);
        }
        let rank = if is_own_words {
            Rank::Pastes
        } else {
            Rank::Excerpts
        };
        entry
            .claim_whole(rank, age)
            .claim(Rank::Excerpts, age, &EXCERPT_STEPS)
            .claim(Rank::Rest, age, &CURRENT_STEPS)
            .claim(Rank::Extras, age, &STEPS)
    }

    /// A line for each rule that was drawn from the message, and withdrawn since.
    fn withdrawn(&self, said: &Said) -> String {
        let mut lines = String::new();
        if let Some(shown) = &self.briefing.handoff {
            for rule in shown.handoff.body.withdrawn_in(&said.text, said.at) {
                lines += &format!("\n  withdrawn since: \"{}\"", quote::line(&rule, 300));
            }
        }
        lines
    }

    /// `next` is what followed the text. If that is a short reply, the text keeps what it replies to.
    fn agent(&mut self, text: &'a AgentText, next: Option<&Item>, era: Era) -> Entry<'a> {
        let reply = match next {
            Some(Item::Spoken(Spoken::User(said)))
                if said.kind == Kind::Typed && said.asked.is_some() =>
            {
                Some(said.text.as_str())
            }
            _ => None,
        };
        let question = reply.map_or(0, |reply| cut::question_length(&text.text, reply));
        let label = if text.ends_turn {
            "[agent]"
        } else {
            "[agent, mid-turn]"
        };
        let mut entry = labelled(
            label.to_owned(),
            cut::without_paste_prompt(&text.text),
            text.turn,
            question,
        );
        if let Some(reply) = reply
            && (cut::length(reply) <= BARE_REPLY_CHARS || cut::is_choice(reply))
        {
            // With the reply's own order it is served just before the reply, which is thus never shown alone.
            if era == Era::Since {
                entry = entry.claim_since_save(self.age - 1, &[question]);
            }
            entry = entry.claim(Rank::Words, self.age - 1, &[question]);
        }
        let is_narration = !text.ends_turn && is_narration(&text.text);
        if self.texts < NEWEST_TEXTS && (self.texts == 0 || !is_narration) {
            entry = entry.claim(Rank::Latest, self.age, &[OUTLINE_CHARS, WHOLE]);
            self.texts += 1;
        }
        if text.ends_turn {
            return self.answer(entry);
        }
        match (self.is_underway(), is_narration) {
            (true, false) => entry.claim(Rank::Underway, self.age, &[GIST_CHARS]).claim(
                Rank::Detail,
                self.age,
                &[WHOLE],
            ),
            (true, true) => entry.claim(Rank::Detail, self.age, &[WHOLE]),
            (false, false) => entry.claim(Rank::Rest, self.age, &STEPS),
            (false, true) => entry.claim(Rank::Extras, self.age, &STEPS),
        }
    }

    /// Whether the walk is still in work that no answer has summed up.
    fn is_underway(&self) -> bool {
        !self.has_passed_answer || (self.is_unfinished && !self.has_passed_request)
    }

    fn answer(&self, entry: Entry<'a>) -> Entry<'a> {
        entry
            .claim(Rank::Outline, self.age, &[OUTLINE_CHARS])
            .claim_whole(Rank::Answers, self.age)
            .claim(Rank::Rest, self.age, &STEPS)
    }

    /// Once a turn has ended, the agent's answer has drawn on its reports.
    fn report(&self, report: &'a SubagentReport) -> Entry<'a> {
        let label = format!("[subagent's report on {}]", quote::code(&report.task, 80));
        let mut entry = labelled(label, report.text.as_str().into(), report.turn, 0);
        if self.is_underway() {
            entry = entry.claim(Rank::Underway, self.age, &STEPS).claim(
                Rank::Outline,
                self.age,
                &[OUTLINE_CHARS],
            );
        }
        // The first lines of a long report rarely say anything, so it gets no stub at an answer's cost.
        if cut::length(&report.text) <= SHORT_REPORT_CHARS {
            entry = entry.claim_whole(Rank::Answers, self.age);
        }
        entry.claim(Rank::Rest, self.age, &STEPS)
    }

    fn trigger(&self, trigger: &'a Trigger) -> Entry<'a> {
        let entry = labelled(
            trigger_label(trigger),
            trigger.text.as_str().into(),
            trigger.turn,
            0,
        );
        match trigger.kind {
            TriggerKind::Notification
            | TriggerKind::Attached
            | TriggerKind::Plugin
            | TriggerKind::Scheduled => entry.claim(Rank::Rest, self.age, &[OUTLINE_CHARS]).claim(
                Rank::Extras,
                self.age,
                &STEPS,
            ),
            // A person may be behind the others.
            _ => self.answer(entry),
        }
    }

    fn step(&mut self, steps: &'a [Step], roots: Roots) -> Entry<'a> {
        let (step, age) = (&steps[0], self.age);
        let has_text = !step.detail.is_empty() || !step.output.is_empty();
        let is_repeat = has_text
            && !self
                .step_texts
                .insert([&step.subject, &step.detail, &step.output]);
        let mut entry = steps::entry(steps, is_repeat, roots);
        let is_newest = self.subjects.insert((&step.tool, &step.subject));
        // A later run of it may have had more words, as when it first needed a virtual environment.
        let was_run_again = || {
            self.subjects
                .iter()
                .any(|(_, later)| *later != step.subject && later.contains(&step.subject))
        };
        let still_fails = is_newest
            && step.tool == Tool::Run
            && step.outcome == Outcome::Failed
            && !was_run_again();
        self.failures += usize::from(still_fails);
        if (still_fails && self.failures <= NEWEST_FAILURES)
            || (is_newest && step.tool == Tool::Skill)
        {
            entry = entry.claim(Rank::Work, age, &LAST_STEP_CHARS);
        }
        let passed = self.steps.entry(&step.tool).or_default();
        let is_last = *passed < last_steps(&step.tool);
        // A file that is read again and again counts once.
        *passed += usize::from(is_newest || step.tool != Tool::Read);
        if !self.is_underway() {
            let first = if is_last { STEP_CHARS } else { 0 };
            return entry
                .claim(Rank::Rest, age, &[first, STEP_CHARS / 2])
                .claim(Rank::Extras, age, &[WHOLE]);
        }
        if is_last {
            entry = entry.claim(Rank::LastSteps, age, &LAST_STEP_CHARS);
        }
        entry
            .claim(Rank::Underway, age, &[0])
            .claim(Rank::Detail, age, &[STEP_CHARS, WHOLE])
    }
}

/// How many of a tool's newest steps come before most of the dialogue.
fn last_steps(tool: &Tool) -> usize {
    match tool {
        Tool::Read => 20,
        Tool::Edit | Tool::Write | Tool::Delete => 8,
        Tool::Run => 5,
        _ => 2,
    }
}

/// Whether the agent's text after `before` is among its first since the user spoke while it worked.
fn follows_message_in_mid_turn(before: &[Item]) -> bool {
    let spoken = before.iter().rev().filter_map(|item| match item {
        Item::Spoken(Spoken::User(said)) => Some(Some(said.kind)),
        Item::Spoken(Spoken::Agent(_)) => Some(None),
        _ => None,
    });
    spoken.take(REPLY_TEXTS).flatten().next() == Some(Kind::Queued)
}

pub fn trigger_label(trigger: &Trigger) -> String {
    format!("[{}, not the user's words]", trigger.kind.label())
}

/// A text that is not the user's, under its label. Its last `end` characters are the first to be kept.
fn labelled(label: String, text: Cow<'_, str>, turn: usize, end: usize) -> Entry<'_> {
    Entry::new(cut::whole_from(cut::length(&text)), move |chars| {
        format!(
            "{label} {}",
            quote::block(&cut::shrink_to_end(&text, chars, end, turn))
        )
    })
}

/// Whether a remark only announces a tool call, as in "Let me read the file:". One that finds something out takes
/// another sentence or clause to say so.
fn is_narration(text: &str) -> bool {
    let text = text.trim();
    let is_one_sentence = ![". ", "! ", "\n", " — ", "; "]
        .iter()
        .any(|end| text.contains(end));
    is_one_sentence && text.len() < 160 && text.ends_with([':', '：'])
}
