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
            gist: text_key(&row),
            sentence: (!keys.is_empty()).then(|| keys.join(" ")),
        });
        let excess = self.withdrawals.len().saturating_sub(REMEMBERED);
        self.withdrawals.drain(..excess);
        Some(row)
    }

    /// Whether the user withdrew this row, and after the time of the words that it is drawn from.
    pub(super) fn was_withdrawn(
        &self,
        section: Section,
        row: &Row,
        said_at: Option<Timestamp>,
    ) -> bool {
        // Earlier releases hashed the text in another way, but its id comes from it too.
        let (key, id) = (text_key(row), carry::id_for(section, row, 0));
        self.withdrawals.iter().any(|gone| {
            (gone.gist == key || Some(&gone.id) == id.as_ref()) && said_at <= Some(gone.at)
        })
    }

    /// The sentences of a message, said at that time, from which a row was drawn that was withdrawn since.
    pub fn withdrawn_in(&self, text: &str, said_at: Option<Timestamp>) -> Vec<String> {
        let keys: Vec<String> = (self.withdrawals.iter())
            .filter(|gone| said_at <= Some(gone.at))
            .filter_map(|gone| gone.sentence.as_ref())
            .flat_map(|keys| words(keys))
            .collect();
        sentences::with_keys(text, &keys)
    }
}

/// The marks for a new row whose quote has withdrawn `sentences`. A carried row from the same words can
/// still name what was withdrawn; otherwise only the sentence is known.
pub fn marks(inherited: &Body, quote: &str, sentences: Vec<String>) -> Vec<String> {
    for (_, row) in carry::lasting(inherited) {
        if row.quote.as_deref() == Some(quote) && !row.stamp.withdrawn.is_empty() {
            return row.stamp.withdrawn.clone();
        }
    }
    let mark = |sentence: &String| format!("a rule from: {}", clip(sentence, 200));
    sentences.iter().map(mark).collect()
}

fn text_key(row: &Row) -> String {
    hash(carry::plain(&row.text))[..8].to_owned()
}
