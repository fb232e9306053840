//! A conversation's sessions as one sequence, divided where the handoff was saved.

use jiff::Timestamp;

use super::steps::share_a_line;
use crate::document::Meta;
use crate::record::{Record, Said, Spoken, Step};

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
    let saver = sources.iter().position(|source| source.made(save));
    let mut stretches = Vec::new();
    for (at, &source) in sources.iter().enumerate() {
        let mut items = items(source.record);
        let mut add = |era, items| stretches.push(Stretch { source, era, items });
        match (save, saver) {
            (None, _) => add(Era::Before, items),
            (Some(_), Some(saver)) if at < saver => add(Era::Earlier, items),
            (Some(meta), Some(saver)) if at == saver => {
                let first = items.iter().position(|item| item.is_after(meta));
                let mut since = items.split_off(first.unwrap_or(items.len()));
                // The agent's closing words on the save itself override nothing.
                if let [Item::Spoken(Spoken::Agent(_))] = since[..] {
                    items.append(&mut since);
                }
                add(Era::Before, items);
                add(Era::Since, since);
            }
            (Some(_), _) => add(Era::Since, items),
        }
    }
    stretches.retain(|stretch| !stretch.items.is_empty());
    stretches
}

/// The user's turns since the save. A session that only received the handoff has had all of its turns since.
pub fn turns_since(sources: &[BriefedSession], save: Option<&Meta>) -> usize {
    let mut turns = 0;
    for source in sources {
        turns += source
            .record
            .turns
            .saturating_sub(source.record.turns_before());
        if source.made(save) {
            let saved_turn = save.and_then(|meta| meta.turns).unwrap_or(0);
            turns = source.record.turns.saturating_sub(saved_turn);
        }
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
        // A skill with no arguments is a request too.
        let asks = |said: &Said| said.is_content() || (said.opens_turn && !said.is_our_skill());
        if !matches!(spoken, Spoken::User(said) if !asks(said)) {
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

    /// Turns decide, since clocks can be set back. Only within the turn of the save does the time count.
    fn is_after(self, save: &Meta) -> bool {
        let opens_turn = matches!(self, Self::Spoken(Spoken::User(said)) if said.opens_turn);
        let turn = Some(self.turn());
        turn > save.turns || (turn == save.turns && !opens_turn && self.time() > save.time)
    }
}
