//! A conversation's sessions as one sequence, divided where the handoff was saved.

use std::cmp::Ordering;

use jiff::Timestamp;

use super::steps::share_a_line;
use crate::document::Meta;
use crate::record::{Record, Spoken, Step};

/// The most steps that share a line.
const ON_ONE_LINE: usize = 10;

/// One session of the conversation.
#[derive(Clone, Copy)]
pub struct BriefedSession<'a> {
    pub id: &'a str,
    pub record: &'a Record,
}

/// One thing that was said or that happened.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Spoken(Spoken<'a>),
    /// One step, or several in a row that share a line.
    Steps(&'a [Step]),
}

/// How a stretch lies to the handoff.
#[derive(Clone, Copy, PartialEq)]
pub enum Era {
    /// In a session before the one that saved it.
    Earlier,
    /// In the session that saved it, up to the save. With no handoff, everything.
    Before,
    Since,
}

/// All of a session, or its part on one side of the save.
pub struct Stretch<'a> {
    pub source: BriefedSession<'a>,
    pub era: Era,
    pub items: Vec<Item<'a>>,
}

/// Oldest first. No stretch is empty.
pub fn stretches<'a>(sources: &[BriefedSession<'a>], save: Option<&Meta>) -> Vec<Stretch<'a>> {
    let mut stretches = in_order(sources);
    if let Some(save) = save {
        divide(&mut stretches, save);
    }
    stretches.retain(|stretch| !stretch.items.is_empty());
    stretches
}

/// Each session whole, except that what one had said before a session that it later took over stands before that.
fn in_order<'a>(sources: &[BriefedSession<'a>]) -> Vec<Stretch<'a>> {
    let mut stretches: Vec<Stretch> = Vec::new();
    for &source in sources {
        let stretch = |items| {
            let era = Era::Before;
            Stretch { source, era, items }
        };
        let mut own = items(source.record);
        for receipt in &source.record.receipts {
            let taken = receipt.linked().and_then(|(id, _)| {
                let at = stretches.iter().rposition(|it| *it.source.id == *id)?;
                Some((at, stretches[at].items.last()?.time()))
            });
            let Some((at, end)) = taken else { continue };
            let is_older = |item: &&Item| item.turn() < receipt.turn && item.time() < end;
            let older = own.iter().take_while(is_older).count();
            if older > 0 {
                stretches.insert(at, stretch(own.drain(..older).collect()));
            }
        }
        stretches.push(stretch(own));
    }
    stretches
}

/// Splits the stretch in which the handoff was saved, and gives each its era. One saved at a shell can lie in any.
fn divide(stretches: &mut Vec<Stretch>, save: &Meta) {
    let made = |stretch: &Stretch| stretch.source.made(Some(save));
    let leads_up = |stretch: &Stretch| {
        let first = stretch.items.first();
        (made(stretch) || save.session.is_none()) && first.is_some_and(|item| !item.is_after(save))
    };
    let saver = stretches.iter().rposition(leads_up);
    let saver = saver.or_else(|| stretches.iter().position(made));
    for (at, stretch) in stretches.iter_mut().enumerate() {
        stretch.era = match Some(at).cmp(&saver) {
            Ordering::Less => Era::Earlier,
            Ordering::Equal => Era::Before,
            Ordering::Greater => Era::Since,
        };
    }
    let Some(at) = saver else { return };
    let Stretch { source, items, .. } = &mut stretches[at];
    let first = items.iter().position(|item| item.is_after(save));
    let mut since = items.split_off(first.unwrap_or(items.len()));
    // The agent's closing words on the save itself override nothing.
    if let Some(Item::Spoken(Spoken::Agent(reply))) = since.first()
        && (reply.ends_turn || since.len() == 1)
    {
        items.push(since.remove(0));
    }
    let (source, era, items) = (*source, Era::Since, since);
    stretches.insert(at + 1, Stretch { source, era, items });
}

/// The user's turns since the save. A session that only received the handoff has had all of its turns since.
pub fn turns_since(sources: &[BriefedSession], save: Option<&Meta>) -> usize {
    let mut turns = 0;
    for source in sources {
        let record = source.record;
        let mut before = record.turns_before();
        if source.made(save) {
            (turns, before) = (0, save.and_then(|meta| meta.turns).unwrap_or(0));
        } else if let Some(meta) = save.filter(|meta| meta.session.is_none()) {
            let last = record.said.iter().rfind(|said| said.at <= meta.time);
            before = last.map_or(before, |said| said.turn);
        }
        turns += record.turns.saturating_sub(before);
    }
    turns
}

impl BriefedSession<'_> {
    pub fn made(self, save: Option<&Meta>) -> bool {
        save.is_some_and(|meta| meta.session.as_deref() == Some(self.id))
    }
}

fn items(record: &Record) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    for spoken in record.dialogue() {
        if !matches!(spoken, Spoken::User(said) if !said.is_request()) {
            items.push(Item::Spoken(spoken));
        }
    }
    let spoken: Vec<usize> = items.iter().map(|item| item.line()).collect();
    let spoken_before = |step: &Step| spoken.partition_point(|line| *line <= step.line);
    let is_shown = |step: &Step| !step.rewound && !step.is_ours();
    let are_joined = |step: &Step, next: &Step| {
        share_a_line(step, next)
            && is_shown(step)
            && is_shown(next)
            && spoken_before(step) == spoken_before(next)
    };
    for steps in record
        .steps
        .chunk_by(are_joined)
        .filter(|steps| is_shown(&steps[0]))
    {
        items.extend(steps.chunks(ON_ONE_LINE).map(Item::Steps));
    }
    items.sort_by_key(|item| item.line());
    items
}

impl Item<'_> {
    pub fn turn(self) -> usize {
        match self {
            Self::Spoken(spoken) => spoken.turn(),
            Self::Steps(steps) => steps[0].turn,
        }
    }

    fn line(self) -> usize {
        match self {
            Self::Spoken(spoken) => spoken.line(),
            Self::Steps(steps) => steps[0].line,
        }
    }

    fn time(self) -> Option<Timestamp> {
        match self {
            Self::Spoken(spoken) => spoken.at(),
            Self::Steps(steps) => steps[0].at,
        }
    }

    /// Turns decide, since clocks can be set back. The time counts only within the turn of the save, or if it has none.
    fn is_after(self, save: &Meta) -> bool {
        if save.session.is_none() {
            return self.time() > save.time;
        }
        let opens_turn = matches!(self, Self::Spoken(Spoken::User(said)) if said.opens_turn);
        let turn = Some(self.turn());
        turn > save.turns || (turn == save.turns && !opens_turn && self.time() > save.time)
    }
}
