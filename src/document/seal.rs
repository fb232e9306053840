//! Turns a draft into the body of a handoff: proves quotes, ties evidence and carries the parent's rows.

use jiff::Timestamp;
use serde::Serialize;

use super::lint::{self, Finding};
use super::parse::Draft;
use super::proof::Sources;
use super::{Body, Proof, Row, Section, carry, evidence};
use crate::record::Record;
use crate::secrets::Secrets;
use crate::text::{clip, one_line};

pub use super::evidence::exit_status;

/// From this many turns, a session is long.
const LONG_TURNS: usize = 30;

/// What a draft is checked against.
pub struct Witness<'a> {
    pub record: Option<&'a Record>,
    /// The record is the running session's own. Any other could have been written for the occasion.
    pub is_own: bool,
    pub secrets: &'a Secrets,
    /// When an uncommitted file last changed.
    pub changed: Option<Timestamp>,
}

#[derive(Debug, Default, Serialize)]
pub struct SealReport {
    pub proved: usize,
    pub unchecked: usize,
    pub carried: usize,
    /// Rows that went to another section, and why.
    pub moved: Vec<String>,
    pub warnings: Vec<String>,
}

/// Drops repeats of the parent's rows, then lists what would keep the draft from being sealed.
pub fn review(draft: &mut Draft, parent: Option<&Body>, witness: &Witness) -> Vec<Finding> {
    if let Some(parent) = parent {
        let sources = witness.sources();
        let proves = |row: &Row| {
            row.quote.is_some()
                && sources
                    .as_ref()
                    .is_some_and(|sources| sources.find(&witness.claim(row), "").is_some())
        };
        carry::drop_repeats(&mut draft.body, parent, proves);
    }
    let mut findings = lint::draft(draft);
    findings.extend(carry::unknown_ids(&draft.body, parent));
    findings
}

pub fn seal(mut body: Body, parent: Option<&Body>, witness: &Witness) -> (Body, SealReport) {
    let mut outcome = SealReport::default();
    prove(&mut body, witness, &mut outcome);
    let tied = evidence::tie(&mut body, witness.record, witness.is_own, witness.changed);
    outcome.unchecked += tied.unchecked;
    outcome.moved.extend(tied.moved);
    outcome.warnings.extend(tied.warnings);
    if witness.record.is_some_and(is_long) && !lint::notes_degradation(&body) {
        let text = "Details from early in the session may be missing or wrong | context degradation: the session was long or compacted";
        body.push(Section::Unverified, Row::new(text));
    }
    if let Some(parent) = parent {
        outcome.carried = carry::carry(&mut body, parent);
    }
    carry::number(&mut body);
    (body, outcome)
}

pub fn is_long(record: &Record) -> bool {
    record.turns >= LONG_TURNS || record.compactions > 0
}

impl Witness<'_> {
    fn sources(&self) -> Option<Sources<'_>> {
        self.record.filter(|_| self.is_own).map(Sources::of)
    }

    /// The words to look for, redacted as the record is. A row with no quote must itself be the words.
    fn claim(&self, row: &Row) -> String {
        self.secrets.redact(row.quote.as_ref().unwrap_or(&row.text))
    }
}

fn prove(body: &mut Body, witness: &Witness, outcome: &mut SealReport) {
    let sources = witness.sources();
    for section in [Section::Rules, Section::Decided] {
        for mut row in body.take(section) {
            let Some(sources) = &sources else {
                row.stamp.proof = Some(Proof::Unchecked);
                outcome.unchecked += 1;
                body.push(section, row);
                continue;
            };
            let claim = witness.claim(&row);
            if let Some(found) = sources.find(&claim, &row.text) {
                (row.quote, row.stamp.proof) = (Some(found.quote), Some(found.proof));
                (row.stamp.date, row.stamp.asked) = (found.date, found.asked);
                outcome.proved += 1;
                body.push(section, row);
                continue;
            }
            let nearest = sources.nearest(&claim).map_or_else(
                || "Nothing they said is close.".to_owned(),
                |words| format!("Nearest: \"{words}\""),
            );
            let (name, claim) = (section.name(), clip(&claim, 80));
            outcome.moved.push(format!("{name} to Proposed as origin-uncertain: the user's own words do not include \"{claim}\". {nearest}"));
            let mut moved = Row::new(format!(
                "{} | origin-uncertain: not found in the user's words",
                one_line(&row.text)
            ));
            moved.stamp.proof = Some(Proof::OriginUncertain);
            body.push(Section::Proposed, moved);
        }
    }
}
