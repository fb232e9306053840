//! Takes carried rows out of a thread. What the user set, only the user can withdraw: in words that a
//! draft quotes, or with `handoff rules drop`.

use jiff::Timestamp;

use super::proof::sentences;
use super::{Body, Finding, Row, Section, Withdrawal, carry, fields};
use crate::text::{clip, hash, words};

/// How many withdrawals a thread remembers.
const REMEMBERED: usize = 50;

/// The ids that a Retired row names.
pub fn ids_in(row: &Row) -> Vec<String> {
    words(fields::split(&row.text)[0]).collect()
}

/// The text of the row that a stored Retired row stands for.
pub fn text_in(row: &Row) -> Option<&str> {
    Some(row.text.split_once(": ")?.1)
}

pub fn unknown_ids(draft: &Body, parent: Option<&Body>) -> Vec<Finding> {
    let is_known = |id: &String| {
        parent.is_some_and(|parent| {
            parent.carried_row(id).is_some() || parent.withdrawals.iter().any(|gone| gone.id == *id)
        })
    };
    let mut findings = Vec::new();
    for row in draft.rows(Section::Retired) {
        let ids = ids_in(row);
        if ids.is_empty() || !ids.iter().all(is_known) {
            let named = clip(fields::split(&row.text)[0], 30);
            let fix = "`handoff draft` lists the ids";
            let message = format!("the parent has no row with the id `{named}`; {fix}");
            findings.push(Finding::new(row.line, message));
        }
    }
    findings
}

impl Body {
    /// Removes a carried row, and marks it as withdrawn in every quote that still has its words.
    pub fn withdraw(&mut self, id: &str, at: Timestamp) -> Option<Row> {
        let (section, row) = self.carried_row(id)?;
        let row = row.clone();
        self.retain(section, |other| other.stamp.id != row.stamp.id);
        let mention = carry::addition(section, &row);
        self.retain(Section::SinceParent, |change| change.text != mention);

        let mut keys = row.own_keys();
        for other in self.sections.values_mut().flatten() {
            if let Some(quote) = &other.quote
                && (other.quote == row.quote || !sentences::with_keys(quote, &keys).is_empty())
                && other.stamp.asked == row.stamp.asked
            {
                other.stamp.withdrawn.push(clip(&row.text, 200));
            }
        }
        // A sentence as a whole is withdrawn only if no other row comes from it, and "yes" is in many messages.
        let in_use: Vec<String> = carry::lasting(self)
            .flat_map(|(_, other)| other.own_keys())
            .collect();
        keys.retain(|key| !in_use.contains(key) && row.stamp.asked.is_none());
        self.withdrawals.push(Withdrawal {
            id: id.to_owned(),
            at,
            gist: text_key(&row.text),
            sentence: (!keys.is_empty()).then(|| keys.join(" ")),
        });
        let excess = self.withdrawals.len().saturating_sub(REMEMBERED);
        self.withdrawals.drain(..excess);
        Some(row)
    }

    /// Whether the user withdrew this row, and after the time of the words that it is drawn from. The words that
    /// withdraw a row can set another in its place, however alike.
    pub(super) fn was_withdrawn(
        &self,
        section: Section,
        row: &Row,
        said_at: Option<Timestamp>,
    ) -> bool {
        // Earlier releases hashed the text in another way, but its id comes from it too.
        let (key, id) = (text_key(&row.text), carry::id_for(section, row, 0));
        self.withdrawals.iter().any(|gone| {
            let is_alike = gone.gist == key || Some(&gone.id) == id.as_ref();
            let is_same = gone.gist == key && gone.was_in(section);
            (is_alike && said_at < Some(gone.at)) || (is_same && said_at == Some(gone.at))
        })
    }

    /// Stops calling a row withdrawn that stands again, where it was or as a rule.
    pub(super) fn reinstate(&mut self) {
        let mut withdrawals = std::mem::take(&mut self.withdrawals);
        for gone in &mut withdrawals {
            let Some((_, again)) = carry::lasting(self).find(|(section, row)| {
                (*section == Section::Rules || gone.was_in(*section))
                    && text_key(&row.text) == gone.gist
            }) else {
                continue;
            };
            let name = clip(&again.text, 200);
            self.retain(Section::Retired, |row| !ids_in(row).contains(&gone.id));
            for row in self.sections.values_mut().flatten() {
                let unnamed = gone.marks_in(row.quote.as_deref().unwrap_or(""));
                (row.stamp.withdrawn).retain(|mark| *mark != name && !unnamed.contains(mark));
            }
            gone.sentence = None;
        }
        self.withdrawals = withdrawals;
    }

    /// The rows that were drawn from a message, said at that time, and withdrawn since. Each is named by its
    /// text while the handoff still has that.
    pub fn withdrawn_in(&self, text: &str, said_at: Option<Timestamp>) -> Vec<String> {
        let retired = self.rows(Section::Retired).iter().filter_map(text_in);
        let marked = carry::lasting(self).flat_map(|(_, row)| &row.stamp.withdrawn);
        let names: Vec<&str> = retired.chain(marked.map(String::as_str)).collect();
        let mut all = Vec::new();
        for gone in (self.withdrawals.iter()).filter(|gone| said_at < Some(gone.at)) {
            let marks = gone.marks_in(text);
            match names.iter().find(|name| text_key(name) == gone.gist) {
                Some(name) if !marks.is_empty() => all.push((*name).to_owned()),
                _ => all.extend(marks),
            }
        }
        all
    }

    /// The marks for a new row. A carried row from the same words also knows of a sentence that several rows shared.
    pub(super) fn marks(&self, quote: &str, said_at: Option<Timestamp>) -> Vec<String> {
        for (_, row) in carry::lasting(self) {
            if row.quote.as_deref() == Some(quote) && !row.stamp.withdrawn.is_empty() {
                return row.stamp.withdrawn.clone();
            }
        }
        self.withdrawn_in(quote, said_at)
    }
}

impl Withdrawal {
    fn was_in(&self, section: Section) -> bool {
        self.id.chars().next() == section.id_letter()
    }

    /// A mark for each of its sentences in the text. The rest of such a sentence may still hold.
    fn marks_in(&self, text: &str) -> Vec<String> {
        let keys: Vec<String> = words(self.sentence.as_deref().unwrap_or("")).collect();
        let mark = |sentence: &String| format!("a rule from: {}", clip(sentence, 200));
        sentences::with_keys(text, &keys).iter().map(mark).collect()
    }
}

fn text_key(text: &str) -> String {
    hash(carry::plain(text))[..8].to_owned()
}
