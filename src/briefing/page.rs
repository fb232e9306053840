//! Fits entries into a budget.
//!
//! An entry makes one or more claims on the room, each for more of its text than the last. Claims are served best
//! rank first. The first one that does not fit takes all the room that is left, so nothing is cut while room is
//! free, and no text is longer at the cost of a better claim. Entries are shown in the order of adding.

use std::collections::BTreeSet;

use super::budget::Budget;
use super::rank::Rank;
use crate::text::count;

/// As a number of characters to claim: all that there are.
pub const WHOLE: usize = usize::MAX;
/// A text that has to be cut below this many characters says nothing, and is left out.
const LEAST_CHARS: usize = 60;
/// Texts that differ by less than this count as equally long, so that their order decides.
const SIMILAR_CHARS: usize = 800;
/// So much of a message since the save ranks among the [`Rank::Overrides`].
const OVERRIDE_CHARS: usize = 600;
/// With less room than this, no text is written to see whether it fits.
const LEAST_ROOM: usize = 30;

#[derive(Default)]
pub struct Page<'a> {
    parts: Vec<PagePart>,
    /// Each with the position of its part.
    entries: Vec<(usize, Entry<'a>)>,
}

struct PagePart {
    heading: String,
    noun: &'static str,
}

pub struct Entry<'a> {
    /// Writes the entry with about so many characters of its text.
    write: Box<dyn Fn(usize) -> String + 'a>,
    /// From this many characters on, the entry is whole.
    length: usize,
    claims: Vec<Claim>,
    noun: Option<&'static str>,
    place: Option<Place<'a>>,
}

/// Where in a conversation an entry is from.
#[derive(Clone, Copy, PartialEq)]
pub struct Place<'a> {
    pub turn: usize,
    /// `None` for the latest session.
    pub session: Option<&'a str>,
}

#[derive(Clone, Copy)]
struct Claim {
    rank: Rank,
    step: usize,
    order: usize,
    chars: usize,
    /// Fewer characters will do if these do not fit.
    is_elastic: bool,
}

/// An entry as it will be shown.
#[derive(Clone)]
struct Grant {
    chars: usize,
    text: String,
}

impl<'a> Entry<'a> {
    /// A text that can be cut.
    pub fn new(length: usize, write: impl Fn(usize) -> String + 'a) -> Self {
        Self {
            write: Box::new(write),
            length,
            claims: Vec::new(),
            noun: None,
            place: None,
        }
    }

    /// A text that is shown whole or not at all. Within a rank, a lower `order` goes first.
    pub fn fixed(rank: Rank, order: usize, text: String) -> Self {
        Self::new(0, move |_| text.clone()).claim(rank, order, &[0])
    }

    /// A text with a short form and a whole one. Claim the first with 0, and the second with [`WHOLE`].
    pub fn either(short: String, whole: String) -> Self {
        let length = usize::from(short != whole);
        Self::new(length, move |chars| {
            if chars == 0 { &short } else { &whole }.clone()
        })
    }

    /// Asks for room for so many characters of the text, step by step. Within a rank, every entry's first step is
    /// served before any second one, and within a step a lower `order` goes first.
    pub fn claim(mut self, rank: Rank, order: usize, steps: &[usize]) -> Self {
        for (step, chars) in steps.iter().enumerate() {
            let chars = self.length.min(*chars);
            self.claims.push(Claim {
                rank,
                step,
                order,
                chars,
                is_elastic: true,
            });
            if chars == self.length {
                break;
            }
        }
        self
    }

    /// For what was said since the save, of which the start ranks higher still.
    pub fn claim_since_save(self, order: usize, steps: &[usize]) -> Self {
        let starts = Vec::from_iter(steps.iter().map(|chars| OVERRIDE_CHARS.min(*chars)));
        self.claim(Rank::Overrides, order, &starts)
            .claim(Rank::WordsSince, order, steps)
    }

    /// Asks for room for the whole text or for no more of it. Within a rank, shorter texts are served first, after
    /// every first step, so the longest are the ones that stay cut.
    pub fn claim_whole(mut self, rank: Rank, order: usize) -> Self {
        self.claims.push(Claim {
            rank,
            step: 1 + self.length / SIMILAR_CHARS,
            order,
            chars: self.length,
            is_elastic: false,
        });
        self
    }

    pub fn no_better_than(mut self, rank: Rank) -> Self {
        for claim in &mut self.claims {
            claim.rank = claim.rank.max(rank);
        }
        self
    }

    /// What the entry is called in the account of cuts, if not as its part says.
    pub fn called(mut self, noun: &'static str) -> Self {
        self.noun = Some(noun);
        self
    }

    pub fn at(mut self, place: Place<'a>) -> Self {
        self.place = Some(place);
        self
    }

    /// The longest form that `fits`, of at least `least` characters and fewer than `most`.
    fn longest(&self, least: usize, most: usize, fits: impl Fn(&str) -> bool) -> Option<Grant> {
        let mut range = least..most;
        let mut best = None;
        while !range.is_empty() {
            let chars = range.start.midpoint(range.end - 1);
            let text = (self.write)(chars);
            if fits(&text) {
                best = Some(Grant { chars, text });
                range.start = chars + 1;
            } else {
                range.end = chars;
            }
        }
        best
    }
}

impl<'a> Page<'a> {
    /// Starts a part, whose entries are each called a `noun`. Its heading is shown only if one of them is.
    ///
    /// Once an entry is left out, so is every entry of that name with a worse claim, however short. That is what
    /// keeps an old instruction from being shown without the later message that withdrew it.
    pub fn part(&mut self, heading: impl Into<String>, noun: &'static str) {
        let heading = heading.into();
        self.parts.push(PagePart { heading, noun });
    }

    pub fn add(&mut self, rank: Rank, text: impl Into<String>) {
        self.push(Entry::fixed(rank, 0, text.into()));
    }

    pub fn push(&mut self, entry: Entry<'a>) {
        self.entries.push((self.parts.len() - 1, entry));
    }

    /// In the entries so far, writes each of these texts, where it stands in quotation marks, as its short form.
    pub fn abbreviate(&mut self, short_forms: &'a [(String, String)]) {
        for (_, entry) in &mut self.entries {
            let write = std::mem::replace(&mut entry.write, Box::new(|_| String::new()));
            entry.write = Box::new(move |chars| {
                let shorten = |text: String, (long, short): &(String, String)| {
                    text.replace(&format!("\"{long}\""), short)
                };
                short_forms.iter().fold(write(chars), shorten)
            });
        }
    }

    /// The entries that fit, with no frame and no account of the rest.
    pub fn fit(&self, budget: Budget) -> String {
        self.lay_out(&self.grant(budget))
    }

    /// Within `budget`, provided that `opening` and `closing` fit. If anything is cut, the line after the opening
    /// says what, and names `command`, which prints it all.
    pub fn render(&self, opening: &str, closing: &str, command: &str, budget: Budget) -> String {
        let budget = budget.less(budget.size(opening) + budget.size(closing) + 2);
        // The account needs room too, and grows as room shrinks.
        let mut reserve = 0;
        loop {
            let granted = self.grant(budget.less(reserve));
            let mut account = self.account(&granted, command);
            let needed = budget.size(&account);
            if needed > reserve && reserve < budget.limit {
                reserve = needed + 10;
                continue;
            }
            if needed > budget.limit {
                account = format!("`{command}` prints the rest.\n");
            }
            if budget.size(&account) > budget.limit {
                account.clear();
            }
            return format!("{opening}\n{account}{}\n{closing}", self.lay_out(&granted));
        }
    }

    /// For each entry, what found room.
    fn grant(&self, budget: Budget) -> Vec<Option<Grant>> {
        let mut claims = Vec::new();
        for (at, (_, entry)) in self.entries.iter().enumerate() {
            claims.extend(entry.claims.iter().map(|claim| (at, claim)));
        }
        claims.sort_by_key(|(_, claim)| (claim.rank, claim.step, claim.order));
        let mut fitting = Fitting {
            page: self,
            budget,
            room: budget.limit,
            granted: vec![None; self.entries.len()],
            opened: vec![false; self.parts.len()],
            closed: BTreeSet::new(),
        };
        let ranks = || claims.chunk_by(|a, b| a.1.rank == b.1.rank);
        for claims in ranks() {
            let rank = claims[0].1.rank;
            if rank < Rank::LEFTOVERS {
                fitting.serve(claims, budget.limit.saturating_mul(rank.share()) / 100);
            }
        }
        for claims in ranks() {
            fitting.serve(claims, budget.limit);
        }
        fitting.granted
    }

    fn noun(&self, at: usize) -> &'static str {
        let (part, entry) = &self.entries[at];
        entry.noun.unwrap_or(self.parts[*part].noun)
    }

    fn lay_out(&self, granted: &[Option<Grant>]) -> String {
        let mut text = String::new();
        let mut open_part = None;
        for ((part, _), grant) in self.entries.iter().zip(granted) {
            let Some(grant) = grant else { continue };
            let heading = &self.parts[*part].heading;
            if open_part != Some(part) && !heading.is_empty() {
                text += &format!("\n{heading}\n");
            }
            open_part = Some(part);
            text += &grant.text;
            text += "\n";
        }
        text
    }

    /// One line on what was cut, or nothing.
    fn account(&self, granted: &[Option<Grant>], command: &str) -> String {
        let mut shortened = 0;
        let mut losses: Vec<Loss> = Vec::new();
        for (at, (_, entry)) in self.entries.iter().enumerate() {
            if let Some(grant) = &granted[at] {
                shortened += usize::from(grant.chars < entry.length);
                continue;
            }
            let noun = self.noun(at);
            match losses.iter_mut().find(|loss| loss.noun == noun) {
                Some(loss) => {
                    loss.number += 1;
                    loss.last = entry.place;
                }
                None => losses.push(Loss {
                    noun,
                    number: 1,
                    first: entry.place,
                    last: entry.place,
                }),
            }
        }
        let mut cuts = Vec::new();
        if !losses.is_empty() {
            let losses: Vec<String> = losses.iter().map(Loss::describe).collect();
            cuts.push(format!("Left out: {}.", losses.join(", ")));
        }
        if shortened > 0 {
            cuts.push(format!("Shortened: {}.", count(shortened, "text")));
        }
        if cuts.is_empty() {
            return String::new();
        }
        format!(
            "Not all fits here; `{command}` prints all. {}\n",
            cuts.join(" ")
        )
    }
}

/// A page, part of the way through its claims.
struct Fitting<'a> {
    page: &'a Page<'a>,
    budget: Budget,
    room: usize,
    granted: Vec<Option<Grant>>,
    /// For each part, whether its heading is paid for.
    opened: Vec<bool>,
    /// The nouns of the entries that found no room.
    closed: BTreeSet<&'static str>,
}

impl Fitting<'_> {
    /// Serves the claims of one rank, with at most `share` of the room.
    fn serve(&mut self, claims: &[(usize, &Claim)], share: usize) {
        let held_back = self.room.saturating_sub(share);
        self.room -= held_back;
        let mut closed = self.closed.clone();
        let mut is_blocked = false;
        for (at, claim) in claims {
            let noun = self.page.noun(*at);
            let is_new = self.granted[*at].is_none();
            if is_new && (is_blocked || closed.contains(noun)) {
                closed.insert(noun);
            } else if !self.extend(*at, claim) && is_new {
                closed.insert(noun);
                is_blocked = claim.rank.is_one_sequence();
            }
        }
        // What only the share kept out gets another chance.
        if held_back == 0 {
            self.closed = closed;
        }
        self.room += held_back;
    }

    /// Gives an entry what it claims, or as much of that as fits. Says whether it got it all.
    fn extend(&mut self, at: usize, claim: &Claim) -> bool {
        let chars = claim.chars;
        let (part, entry) = &self.page.entries[at];
        let size = |text: &str| self.budget.size(text) + 1;
        let (mut room, least) = match &self.granted[at] {
            Some(held) if held.chars >= chars => return true,
            _ if self.room < LEAST_ROOM => return false,
            Some(held) => (self.room + size(&held.text), held.chars + 1),
            None => (self.room, LEAST_CHARS),
        };
        if !self.opened[*part] {
            room = room.saturating_sub(size(&self.page.parts[*part].heading) + 1);
        }
        let text = (entry.write)(chars);
        let grant = if size(&text) <= room {
            Some(Grant { chars, text })
        } else if claim.is_elastic {
            entry.longest(least, chars, |text| size(text) <= room)
        } else {
            None
        };
        let Some(grant) = grant else { return false };
        let got_all = grant.chars == chars;
        self.room = room - size(&grant.text);
        self.opened[*part] = true;
        self.granted[at] = Some(grant);
        got_all
    }
}

/// The entries of one name that were left out.
struct Loss<'a> {
    noun: &'static str,
    number: usize,
    first: Option<Place<'a>>,
    last: Option<Place<'a>>,
}

impl Loss<'_> {
    fn describe(&self) -> String {
        let entries = count(self.number, self.noun);
        let (Some(first), Some(last)) = (self.first, self.last) else {
            return entries;
        };
        let of = |place: Place| {
            place
                .session
                .map_or_else(String::new, |id| format!(" of {id}"))
        };
        let turns = if first == last {
            format!("turn {}{}", last.turn, of(last))
        } else if first.session == last.session {
            format!("turns {}-{}{}", first.turn, last.turn, of(last))
        } else {
            format!(
                "turn {}{} to turn {}{}",
                first.turn,
                of(first),
                last.turn,
                of(last)
            )
        };
        format!("{entries} ({turns})")
    }
}
