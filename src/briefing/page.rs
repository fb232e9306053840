//! Fits entries into a budget. Each entry offers one or more forms, short before long, each with a rank.
//! Forms are granted in order of rank and shown in order of writing.

use std::collections::BTreeMap;

use crate::text::{count, units};

/// What the budget is spent on, best claim first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Identity,
    Rules,
    Standing,
    Drift,
    WordsSince,
    Handoff,
    Words,
    WholeWords,
    Work,
    Git,
    Pastes,
    EarlierWords,
    Extras,
}

#[derive(Default)]
pub struct Page {
    parts: Vec<PagePart>,
    forms: Vec<Form>,
    entries: usize,
}

struct PagePart {
    heading: String,
    noun: &'static str,
    /// The command that shows all of this part.
    command: String,
}

struct Form {
    part: usize,
    entry: usize,
    claim: (Rank, i64),
    text: String,
    is_whole: bool,
}

impl Page {
    /// Starts a part. Its heading is shown only if one of its entries is.
    pub fn part(&mut self, heading: impl Into<String>, noun: &'static str, command: &str) {
        self.parts.push(PagePart {
            heading: heading.into(),
            noun,
            command: command.to_owned(),
        });
    }

    pub fn add(&mut self, rank: Rank, text: impl Into<String>) {
        self.add_forms([(rank, 0, text.into())]);
    }

    /// Within a rank, a lower number goes first. The last form is the entry in full.
    pub fn add_forms(&mut self, forms: impl IntoIterator<Item = (Rank, i64, String)>) {
        let (part, entry, first) = (self.parts.len() - 1, self.entries, self.forms.len());
        for (rank, order, text) in forms {
            if self.forms[first..]
                .last()
                .is_none_or(|shorter| shorter.text != text)
            {
                self.forms.push(Form {
                    part,
                    entry,
                    claim: (rank, order),
                    text,
                    is_whole: false,
                });
            }
        }
        if let Some(last) = self.forms[first..].last_mut() {
            last.is_whole = true;
        }
        self.entries += 1;
    }

    /// At most `budget` UTF-16 units, provided that `opening` and `closing` fit.
    pub fn render(&self, opening: &str, closing: &str, budget: usize) -> String {
        let fixed = units(opening) + units(closing) + 2;
        // The account of what is left out needs room too, and grows as room shrinks.
        let mut reserve = 0;
        loop {
            let granted = self.grant(budget.saturating_sub(fixed + reserve));
            let account = self.account(&granted);
            let room = budget.saturating_sub(fixed);
            if units(&account) > reserve && reserve < room {
                reserve = units(&account) + 20;
                continue;
            }
            let mut text = format!("{opening}\n");
            let mut part = None;
            for form in granted.iter().flatten() {
                if part.replace(form.part) != Some(form.part) {
                    text += &format!("\n{}\n", self.parts[form.part].heading);
                }
                text += &format!("{}\n", form.text);
            }
            return format!(
                "{text}{}\n{closing}",
                if units(&account) <= room {
                    account.as_str()
                } else {
                    ""
                }
            );
        }
    }

    /// For each entry, the longest form that found room.
    fn grant(&self, mut room: usize) -> Vec<Option<&Form>> {
        let mut queue: Vec<&Form> = self.forms.iter().collect();
        queue.sort_by_key(|form| form.claim);
        let mut granted: Vec<Option<&Form>> = vec![None; self.entries];
        let mut opened = vec![false; self.parts.len()];
        for form in queue {
            let held = granted[form.entry];
            let heading = if opened[form.part] {
                0
            } else {
                units(&self.parts[form.part].heading) + 2
            };
            let refund = held.map_or(0, |held| units(&held.text) + 1);
            let left = room
                .saturating_add(refund)
                .checked_sub(heading + units(&form.text) + 1);
            if let Some(left) = left.filter(|_| held.is_none_or(|held| !held.is_whole)) {
                (room, opened[form.part], granted[form.entry]) = (left, true, Some(form));
            }
        }
        granted
    }

    fn account(&self, granted: &[Option<&Form>]) -> String {
        let mut losses: BTreeMap<&str, BTreeMap<(&str, &str), usize>> = BTreeMap::new();
        for form in self.forms.iter().filter(|form| form.is_whole) {
            let fate = match granted[form.entry] {
                None => "left out",
                Some(held) if !held.is_whole => "shortened",
                Some(_) => continue,
            };
            let part = &self.parts[form.part];
            *losses
                .entry(&part.command)
                .or_default()
                .entry((part.noun, fate))
                .or_default() += 1;
        }
        let line = |(command, losses): (&&str, &BTreeMap<(&str, &str), usize>)| {
            let losses: Vec<String> = losses
                .iter()
                .map(|((noun, fate), number)| format!("{} {fate}", count(*number, noun)))
                .collect();
            format!("- {}: `{command}` has all.\n", losses.join(", "))
        };
        let lines: String = losses.iter().map(line).collect();
        if lines.is_empty() {
            lines
        } else {
            format!("\n## What did not fit\n{lines}")
        }
    }
}
