//! The lines under a row that say where it comes from. Stored files and briefings word them alike.

use super::proof::sentences;
use super::{Proof, Row};
use crate::text::words;

pub const IN_REPLY: &str = "in reply to";
pub const LATER: &str = "later";
pub const WITHDRAWN: &str = "withdrawn since, though still in this quote";
pub const SAME_WORDS: &str = "from the same words as";

const EXCERPT: &str = ", in a longer message";
const TYPED: &str = "the user wrote";
const ASKED: &str = "the user asked, as a question";
const PICKED: &str = "the user picked this option";
const APPROVED: &str = "from the agent's plan, approved";
const UNCHECKED: &str = "unchecked quote";
/// How the label of a row's own quote can start.
pub const SOURCES: [&str; 5] = [TYPED, ASKED, PICKED, APPROVED, UNCHECKED];

pub struct Remark {
    pub label: String,
    /// Anyone's text, of any number of lines.
    pub words: String,
}

impl Remark {
    fn new(label: &str, date: Option<&str>, words: &str) -> Self {
        // A file can claim any text as a date.
        let date = date.and_then(|date| date.parse::<jiff::civil::Date>().ok());
        Self {
            label: match date {
                Some(date) => format!("{label} on {date}"),
                None => label.to_owned(),
            },
            words: words.to_owned(),
        }
    }
}

impl Row {
    /// The row's quote, and all that qualifies it.
    pub fn remarks(&self) -> Vec<Remark> {
        let stamp = &self.stamp;
        let mut remarks = Vec::new();
        if let Some(quote) = &self.quote {
            let date = stamp.date.as_deref();
            let mut remark = match stamp.proof {
                Some(Proof::Typed) => Remark::new(TYPED, date, quote),
                Some(Proof::Question) => Remark::new(ASKED, date, quote),
                Some(Proof::PickedOption) => Remark::new(PICKED, date, quote),
                Some(Proof::ApprovedPlan) => Remark::new(APPROVED, date, quote),
                _ => Remark::new(UNCHECKED, None, quote),
            };
            if stamp.excerpt {
                remark.label += EXCERPT;
            }
            remarks.push(remark);
        }
        if let Some(asked) = &stamp.asked {
            remarks.push(Remark::new(IN_REPLY, None, asked));
        }
        for rule in &stamp.withdrawn {
            let beyond = if stamp.excerpt { " or its message" } else { "" };
            remarks.push(Remark::new(&format!("{WITHDRAWN}{beyond}"), None, rule));
        }
        if let Some(later) = &stamp.later {
            let source = if self.is_proved() { TYPED } else { UNCHECKED };
            let label = format!("{LATER}, {source}");
            remarks.push(Remark::new(&label, later.date.as_deref(), &later.quote));
        }
        remarks
    }

    /// The keys of the sentences that the draft cited. Earlier releases did not note which of several those were.
    pub(super) fn own_keys(&self) -> Vec<String> {
        if let Some(own) = &self.stamp.own {
            return words(own).collect();
        }
        let mut keys = sentences::keys(self.quote.as_deref().unwrap_or(""));
        if keys.len() > 1 {
            keys.clear();
        }
        keys
    }

    /// Only the cited sentences of the quote, if those are known.
    pub fn own_words(&self) -> Option<&str> {
        sentences::stretch(self.quote.as_ref()?, &self.own_keys())
    }

    /// The row with its own words for a quote.
    pub fn narrowed(&self) -> Row {
        let mut row = self.clone();
        if let Some(own) = self.own_words()
            && Some(own) != self.quote.as_deref()
        {
            row.quote = Some(own.to_owned());
            row.stamp.excerpt = true;
        }
        row
    }

    /// Whether `other`'s remarks say all that this row's would. One message often sets several rules.
    pub fn has_same_words(&self, other: &Row) -> bool {
        let (mine, theirs) = (&self.stamp, &other.stamp);
        self.quote.is_some()
            && mine.later.is_none()
            && self.quote == other.quote
            && mine.proof == theirs.proof
            && mine.date == theirs.date
            && mine.excerpt == theirs.excerpt
            && mine.asked == theirs.asked
            && mine.withdrawn == theirs.withdrawn
    }
}
