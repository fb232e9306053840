//! Fits entries into a budget. Each entry offers one or more forms, short before long, each with a rank.
//! Forms are granted in order of rank and shown in order of writing.

use std::collections::BTreeMap;

use super::budget::Budget;
use crate::text::count;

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

    /// Within `budget`, provided that `opening` and `closing` fit.
    pub fn render(&self, opening: &str, closing: &str, budget: Budget) -> String {
        let fixed = budget.size(opening) + budget.size(closing) + 2;
        let room = budget.limit.saturating_sub(fixed);
        // The account of what is left out needs room too, and grows as room shrinks.
        let mut reserve = 0;
        loop {
            let granted = self.grant(budget.less(fixed + reserve));
            let mut account = self.account(&granted);
            let needed = budget.size(&account);
            if needed > reserve && reserve < room {
                reserve = needed + 20;
                continue;
            }
            if needed > room {
                account.clear();
            }
            return format!("{opening}\n{}{account}\n{closing}", self.lay_out(&granted));
        }
    }

    /// The entries that fit, with no frame and no account of the rest.
    pub fn fit(&self, budget: Budget) -> String {
        self.lay_out(&self.grant(budget))
    }

    fn lay_out(&self, granted: &[Option<&Form>]) -> String {
        let mut text = String::new();
        let mut part = None;
        for form in granted.iter().flatten() {
            let heading = &self.parts[form.part].heading;
            if part != Some(form.part) && !heading.is_empty() {
                text += &format!("\n{heading}\n");
            }
            part = Some(form.part);
            text += &format!("{}\n", form.text);
        }
        text
    }

    /// For each entry, the longest form that found room.
    fn grant(&self, budget: Budget) -> Vec<Option<&Form>> {
        let mut queue: Vec<&Form> = self.forms.iter().collect();
        queue.sort_by_key(|form| form.claim);
        let mut granted: Vec<Option<&Form>> = vec![None; self.entries];
        let mut opened = vec![false; self.parts.len()];
        let mut room = budget.limit;
        for form in queue {
            let refund = match granted[form.entry] {
                Some(held) if held.is_whole => continue,
                Some(held) => budget.size(&held.text) + 1,
                None => 0,
            };
            let mut cost = budget.size(&form.text) + 1;
            if !opened[form.part] {
                cost += budget.size(&self.parts[form.part].heading) + 2;
            }
            if let Some(left) = room.saturating_add(refund).checked_sub(cost) {
                room = left;
                opened[form.part] = true;
                granted[form.entry] = Some(form);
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
