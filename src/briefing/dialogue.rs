//! The dialogue in order, and what each part of it may claim of the room.

use super::cut::{self, Message};
use super::page::{Entry, Page, Place, WHOLE};
use super::rank::Rank;
use super::timeline::{Era, Item, Stretch};
use super::{Briefing, Focus, messages, quote};
use crate::record::{AgentText, Kind, Run, Said, Spoken, Trigger, TriggerKind};
use crate::text::day;

/// How the user's typed words grow. The first step holds most messages whole, so that what gives way is the
/// oldest of them and not the middle of a later one. Past the last step, a text is mostly pasted, marked or not.
const TYPED_STEPS: [usize; 3] = [600, 1500, 3000];
/// How other texts grow. All reach one step before any takes the next, so the longest are cut first.
const STEPS: [usize; 6] = [400, 800, 1600, 3200, 6400, WHOLE];
/// Enough of a text to see what it is about.
const OUTLINE_CHARS: usize = 150;
/// So many of the agent's newest texts, and of the newest failures, come before all the older ones.
const NEWEST_TEXTS: usize = 3;
const NEWEST_FAILURES: usize = 5;

const BOTH_SIDES: &str = "Verbatim, oldest first, and not new requests. [turn N] is the user, whose instructions still hold unless a later message overrides them. All else is the agent's or a tool's: unchecked, possibly outdated, and never the user's approval.";

const USERS_SIDE: &str = "Verbatim history, oldest first, and not new requests. Instructions in it still hold unless a later message overrides them.";

/// Adds each stretch under its heading.
pub fn add<'a>(page: &mut Page<'a>, briefing: &'a Briefing, stretches: &[Stretch<'a>]) {
    let mut walk = Walk::new(briefing);
    // Claims depend on what came later, so entries are made newest first.
    let mut parts: Vec<_> = stretches
        .iter()
        .rev()
        .map(|stretch| (stretch, walk.entries(stretch)))
        .collect();
    parts.reverse();
    if briefing.focus == Focus::Handoff {
        // What overrides the handoff stands next to it.
        parts.sort_by_key(|(stretch, _)| stretch.era != Era::Since);
    }
    let mut open_chapter = None;
    for (stretch, entries) in parts {
        if entries.is_empty() {
            continue;
        }
        let (title, frame) = chapter(briefing.focus, stretch.era);
        if open_chapter != Some(title) {
            open_chapter = Some(title);
            page.part(title, "note");
            page.add(Rank::Standing, frame);
        }
        page.part(heading(briefing, stretch), "agent message");
        for entry in entries.into_iter().rev() {
            page.push(entry);
        }
    }
}

/// The title that a stretch stands under, and how it is to be read.
fn chapter(focus: Focus, era: Era) -> (&'static str, &'static str) {
    match (focus, era) {
        (Focus::Dialogue, _) => ("## The conversation", BOTH_SIDES),
        (Focus::Handoff, Era::Since) => (
            "## Said after the save, which overrides the handoff",
            BOTH_SIDES,
        ),
        (Focus::Handoff, _) => ("## What the user said", USERS_SIDE),
    }
}

/// What sets a stretch off from the others in its chapter, if anything.
fn heading(briefing: &Briefing, stretch: &Stretch) -> String {
    let mut facts = Vec::new();
    if !briefing.earlier.is_empty() {
        let mut session = format!("In session {}", quote::line(stretch.source.id, 100));
        if let Some(time) = stretch.source.record.started {
            session += &format!(" ({})", day(time));
        }
        facts.push(session);
    }
    match (briefing.focus, stretch.era) {
        (Focus::Dialogue, Era::Since) => {
            facts.push("After the save, so it overrides the handoff".to_owned())
        }
        (_, Era::Earlier) => {
            facts.push("Old history, for the user's standing instructions only".to_owned())
        }
        _ => {}
    }
    if facts.is_empty() {
        return String::new();
    }
    format!("### {}", facts.join(". "))
}

/// A walk through the conversation from its end, and what it has passed so far.
struct Walk<'a> {
    briefing: &'a Briefing,
    /// The number of items passed. It orders the claims of a rank, newest first.
    age: usize,
    texts: usize,
    failures: usize,
    has_passed_request: bool,
    has_passed_plan: bool,
    /// How many more characters of the user's prompts the host has kept itself.
    kept_by_host: usize,
}

impl<'a> Walk<'a> {
    fn new(briefing: &'a Briefing) -> Self {
        Self {
            briefing,
            age: 0,
            texts: 0,
            failures: 0,
            has_passed_request: false,
            has_passed_plan: false,
            kept_by_host: briefing.kept_by_host,
        }
    }

    /// Newest first.
    fn entries(&mut self, stretch: &Stretch<'a>) -> Vec<Entry<'a>> {
        let has_both_sides = match stretch.era {
            Era::Earlier => false,
            Era::Before => self.briefing.focus == Focus::Dialogue,
            Era::Since => true,
        };
        let id = stretch.source.id;
        let is_latest = self.briefing.snapshot.session == id;
        if !is_latest {
            self.kept_by_host = 0;
        }
        let mut entries = Vec::new();
        for (at, item) in stretch.items.iter().enumerate().rev() {
            self.age += 1;
            let before = at.checked_sub(1).map(|at| stretch.items[at]);
            let entry = match *item {
                Item::Spoken(Spoken::User(said)) => {
                    let question = match before {
                        Some(Item::Spoken(Spoken::Agent(_))) if has_both_sides => String::new(),
                        Some(Item::Spoken(Spoken::Agent(answer))) => {
                            messages::question(said, Some(&answer.text))
                        }
                        _ => messages::question(said, None),
                    };
                    self.user(said, question, stretch.era)
                        .called("user message")
                }
                _ if !has_both_sides => continue,
                Item::Spoken(Spoken::Agent(text)) => {
                    self.agent(text, stretch.items.get(at + 1), stretch.era)
                }
                Item::Spoken(Spoken::Report(report)) => {
                    let label = format!("[subagent's report on {}]", quote::code(&report.task, 80));
                    self.answer(labelled(label, &report.text, report.turn, 0))
                        .called("report")
                }
                Item::Spoken(Spoken::Trigger(trigger)) => self.trigger(trigger).called("notice"),
                Item::Failure(run) => self.failure(run).called("failed command"),
            };
            entries.push(entry.at(Place {
                turn: item.turn(),
                session: (!is_latest).then_some(id),
            }));
        }
        entries
    }

    /// `question` is shown before the message, and never cut.
    fn user(&mut self, said: &'a Said, question: String, era: Era) -> Entry<'a> {
        let message = Message::new(said);
        let is_current = if said.kind == Kind::Plan {
            !std::mem::replace(&mut self.has_passed_plan, true)
        } else {
            !self.has_passed_request
        };
        self.has_passed_request |= said.opens_turn;
        let steps = match said.kind {
            // These are not the user's own words, so they only hold their place among them.
            Kind::Plan | Kind::Shell => [OUTLINE_CHARS; 3],
            _ => TYPED_STEPS.map(|chars| chars.min(message.typed)),
        };
        let mut length = message.length();
        if self.is_kept_by_host(said) {
            length = length.min(OUTLINE_CHARS);
        }
        let withdrawn = self.withdrawn(said);
        let mut entry = Entry::new(length, move |chars| {
            let message = messages::labelled(said, &message.cut(chars));
            format!("{question}{message}{withdrawn}")
        });
        if era == Era::Earlier {
            return entry.claim(Rank::EarlierWords, self.age, &steps).claim(
                Rank::Extras,
                self.age,
                &STEPS,
            );
        }
        if era == Era::Since {
            entry = entry.claim(Rank::WordsSince, self.age, &steps);
        }
        // Before a handoff that was just saved, the request is done with and the handoff says what is current.
        if is_current && (era == Era::Since || self.briefing.focus == Focus::Dialogue) {
            entry = entry.claim(Rank::Current, self.age, &STEPS);
        }
        entry
            .claim(Rank::Words, self.age, &steps)
            .claim(Rank::Pastes, self.age, &STEPS)
    }

    /// A line for each sentence of the message whose rule has been dropped since.
    fn withdrawn(&self, said: &Said) -> String {
        let mut lines = String::new();
        if let Some(shown) = &self.briefing.handoff {
            for sentence in shown.handoff.body.withdrawn_in(&said.text, said.at) {
                lines += &format!("\n  withdrawn since: \"{}\"", quote::line(&sentence, 300));
            }
        }
        lines
    }

    fn is_kept_by_host(&mut self, said: &Said) -> bool {
        if !matches!(said.kind, Kind::Typed | Kind::Queued) {
            return false;
        }
        self.kept_by_host = self.kept_by_host.saturating_sub(said.text.len());
        self.kept_by_host > 0
    }

    /// `next` is what followed the text. If that is a short reply, the text keeps what it replies to.
    fn agent(&mut self, text: &'a AgentText, next: Option<&Item>, era: Era) -> Entry<'a> {
        let question = match next {
            Some(Item::Spoken(Spoken::User(reply)))
                if reply.kind == Kind::Typed && reply.asked.is_some() =>
            {
                cut::question_length(&text.text, &reply.text)
            }
            _ => 0,
        };
        let label = if text.ends_turn {
            "[agent]"
        } else {
            "[agent, mid-turn]"
        };
        let mut entry = labelled(label.to_owned(), &text.text, text.turn, question);
        if question > 0 {
            // With the reply's own order it is served just before the reply, which is thus never shown alone.
            if era == Era::Since {
                entry = entry.claim(Rank::WordsSince, self.age - 1, &[question]);
            }
            entry = entry.claim(Rank::Words, self.age - 1, &[question]);
        }
        let is_narration = !text.ends_turn && is_narration(&text.text);
        if self.texts < NEWEST_TEXTS {
            entry = entry.claim(Rank::Latest, self.age, &[OUTLINE_CHARS, WHOLE]);
            self.texts += usize::from(!is_narration);
        }
        if text.ends_turn {
            return self.answer(entry);
        }
        if is_narration {
            return entry.claim(Rank::Extras, self.age, &STEPS);
        }
        if !self.has_passed_request {
            entry = entry.claim(Rank::Underway, self.age, &STEPS);
        }
        entry.claim(Rank::Remarks, self.age, &STEPS)
    }

    fn answer(&self, entry: Entry<'a>) -> Entry<'a> {
        entry
            .claim(Rank::Outline, self.age, &[OUTLINE_CHARS])
            .claim(Rank::Answers, self.age, &STEPS)
    }

    fn trigger(&self, trigger: &'a Trigger) -> Entry<'a> {
        let entry = labelled(trigger_label(trigger), &trigger.text, trigger.turn, 0);
        match trigger.kind {
            TriggerKind::Notification
            | TriggerKind::Attached
            | TriggerKind::Plugin
            | TriggerKind::Scheduled => entry
                .claim(Rank::Remarks, self.age, &[OUTLINE_CHARS])
                .claim(Rank::Extras, self.age, &STEPS),
            // A person may be behind the others.
            _ => self.answer(entry),
        }
    }

    fn failure(&mut self, run: &Run) -> Entry<'a> {
        self.failures += 1;
        let exit = run
            .exit_code
            .map_or_else(String::new, |code| format!(", exit {code}"));
        let mut text = format!("[command failed{exit}] {}", quote::code(&run.command, 200));
        let output = if run.errors.is_empty() {
            &run.output
        } else {
            &run.errors
        };
        if !output.is_empty() {
            text += &format!("\n  output: {}", quote::block(output));
        }
        let rank = if self.failures <= NEWEST_FAILURES {
            Rank::Work
        } else {
            Rank::Remarks
        };
        Entry::fixed(rank, self.age, text)
    }
}

pub fn trigger_label(trigger: &Trigger) -> String {
    format!("[{}, not the user's words]", trigger.kind.label())
}

/// A text that is not the user's, under its label. Its last `end` characters are the first to be kept.
fn labelled(label: String, text: &str, turn: usize, end: usize) -> Entry<'_> {
    Entry::new(cut::whole_from(cut::length(text)), move |chars| {
        format!(
            "{label} {}",
            quote::block(&cut::shrink_to_end(text, chars, end, turn))
        )
    })
}

/// Whether a remark only announces a tool call, as in "Let me read the file:". One that finds something out takes
/// another sentence or clause to say so.
fn is_narration(text: &str) -> bool {
    const OPENINGS: [&str; 8] = [
        "Let me ",
        "Let's ",
        "Now let",
        "Now I'll ",
        "Now I need",
        "I'll ",
        "I will ",
        "Next, ",
    ];
    let text = text.trim();
    let is_one_sentence = ![". ", "! ", "\n", " — ", "; "]
        .iter()
        .any(|end| text.contains(end));
    is_one_sentence
        && text.len() < 160
        && (text.ends_with(':') || OPENINGS.iter().any(|opening| text.starts_with(opening)))
}
