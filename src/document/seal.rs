//! Turns a draft into the body of a handoff: proves quotes, ties evidence, and retires or carries the
//! parent's rows.

use jiff::Timestamp;

use super::carry::{self, RowChange};
use super::evidence::Activity;
use super::proof::{self, ProvedQuote, Testimony};
use super::{Body, Draft, Finding, Proof, Row, Section, evidence, fields, lint, retire};
use crate::record::Record;
use crate::secrets::Secrets;
use crate::text::{clip, day, one_line};

pub use super::evidence::exit_status;

/// From this many turns, a session is long.
const LONG_TURNS: usize = 30;
const DEGRADATION_ROW: &str = "Details from early in the session may be missing or wrong | \
    context degradation: the session was long or compacted";

/// What a draft is checked against.
pub struct Witness<'a> {
    /// What proves a quote: the records of the conversation's sessions, oldest first. Empty if there are
    /// none to believe.
    pub records: Vec<&'a Record>,
    pub record: Option<&'a Record>,
    /// The record is the running session's own. Any other could have been written for the occasion.
    pub is_own: bool,
    pub secrets: &'a Secrets,
    /// When the project's files changed, if there is Evidence to judge.
    pub changed: Option<&'a Activity>,
    pub now: Timestamp,
}

#[derive(Debug, Default)]
pub struct SealReport {
    pub proved: usize,
    pub unchecked: usize,
    pub carried: usize,
    /// Rows that went to another section, and why.
    pub moved: Vec<String>,
    /// The user's rows that the draft retired, and on which words.
    pub retired: Vec<String>,
    /// Those that it could not retire, and why.
    pub kept: Vec<String>,
    /// What the handoff holds of the conversation beyond the words that the draft quoted.
    pub widened: Vec<String>,
    pub warnings: Vec<String>,
}

/// Drops repeats of the parent's rows, so that they count against no cap. Then lists what would keep the
/// draft from being sealed.
pub fn review(draft: &mut Draft, parent: Option<&Body>, witness: &Witness) -> Vec<Finding> {
    if let Some(parent) = parent {
        Sealer::new(witness).drop_repeats(&mut draft.body, parent);
    }
    let mut findings = lint::draft(draft);
    findings.extend(retire::unknown_ids(&draft.body, parent));
    findings
}

pub fn seal(mut body: Body, parent: Option<&Body>, witness: &Witness) -> (Body, SealReport) {
    let mut sealer = Sealer::new(witness);
    let mut inherited = parent.cloned().unwrap_or_default();
    let mut changes = sealer.retire(&mut body, &mut inherited);
    sealer.update(&mut inherited);
    for section in Section::all().filter(|section| section.is_carried()) {
        for row in body.take(section) {
            sealer.admit(&mut body, section, row, &inherited);
        }
    }
    let mut report = sealer.report;
    let tied = evidence::tie(&mut body, witness.record, witness.is_own, witness.changed);
    report.unchecked += tied.unchecked;
    report.moved.extend(tied.moved);
    report.warnings.extend(tied.warnings);
    if witness.record.is_some_and(is_long) && !lint::notes_degradation(&body) {
        body.push(Section::Unverified, Row::new(DEGRADATION_ROW));
    }
    report.carried = carry::carry(&mut body, &inherited, &mut changes);
    if let Some(parent) = parent {
        carry::note_changes(&mut body, parent, changes);
    }
    carry::number(&mut body);
    (body, report)
}

pub fn is_long(record: &Record) -> bool {
    record.turns >= LONG_TURNS || record.compactions > 0
}

struct Sealer<'a> {
    witness: &'a Witness<'a>,
    testimony: Testimony,
    report: SealReport,
}

impl<'a> Sealer<'a> {
    fn new(witness: &'a Witness<'a>) -> Self {
        Self {
            witness,
            testimony: Testimony::of(&witness.records),
            report: SealReport::default(),
        }
    }

    /// The words to look for, redacted as the record is. A row with no quote must itself be the words.
    fn cited(&self, row: &Row) -> String {
        let words = row.quote.as_ref().unwrap_or(&row.text);
        self.witness.secrets.redact(words)
    }

    /// A repeat stays if it replaces a retired row, or if this session proves it and the parent could not.
    fn drop_repeats(&self, draft: &mut Body, parent: &Body) {
        let retired = draft.rows(Section::Retired).iter().flat_map(retire::ids_in);
        let retired: Vec<Option<String>> = retired.map(Some).collect();
        let proves =
            |row: &Row| row.quote.is_some() && self.testimony.find(&self.cited(row), "").is_some();
        for section in Section::all().filter(|section| section.is_carried()) {
            draft.retain(section, |row| {
                !parent.rows(section).iter().any(|old| {
                    carry::repeats(row, old)
                        && !retired.contains(&old.stamp.id)
                        && (old.is_proved() || !proves(row))
                })
            });
        }
    }

    /// Takes the rows that the draft may retire out of `inherited`. Returns the changes, for Since parent.
    fn retire(&mut self, draft: &mut Body, inherited: &mut Body) -> Vec<RowChange> {
        let mut changes = Vec::new();
        for request in draft.take(Section::Retired) {
            for id in retire::ids_in(&request) {
                let Some((section, old)) = inherited.carried_row(&id) else {
                    continue;
                };
                let name = section.name();
                let text = clip(&old.text, 120);
                let change = RowChange {
                    section,
                    text: format!("retired from {name}: {text}"),
                };
                if !section.is_quoted() {
                    inherited.retain(section, |row| row.stamp.id.as_ref() != Some(&id));
                    let why = fields::split(&request.text)[1..].join(" | ");
                    draft.push(Section::Retired, Row::new(format!("{id} | {why}")));
                    changes.push(change);
                    continue;
                }
                match self.withdrawing_words(&request, section, old) {
                    Ok(words) => {
                        let said = clip(&words.sentence, 200);
                        let line = format!("{id} \"{text}\", on the user's words \"{said}\".");
                        self.report.retired.push(line);
                        let mut row = Row::new(format!("{id} | withdrawn by the user"));
                        row.quote = fields::split_quote(&request.text).map(|(_, quote)| quote);
                        self.stamp(&mut row, words);
                        draft.push(Section::Retired, row);
                        inherited.withdraw(&id, self.witness.now);
                        changes.push(change);
                    }
                    Err(cause) => self.report.kept.push(format!(
                        "{id} \"{text}\" stays in {name}: {cause}. Only the user can withdraw it, \
                         in words that Retired quotes or with `handoff rules drop {id}`."
                    )),
                }
            }
        }
        changes
    }

    fn withdrawing_words(
        &self,
        request: &Row,
        section: Section,
        old: &Row,
    ) -> Result<ProvedQuote, &'static str> {
        let (_, quote) = fields::split_quote(&request.text).ok_or("Retired quotes no words")?;
        if self.witness.records.is_empty() {
            return Err("there is no transcript to check the quote against");
        }
        let quote = self.witness.secrets.redact(&quote);
        let found = self.testimony.find(&quote, &old.text);
        let words = found.ok_or("the quote is not in the user's own words")?;
        match retire::objection(section, old, &words, &self.testimony) {
            Some(cause) => Err(cause),
            None => Ok(words),
        }
    }

    /// Adds to the carried rows what the user has said of them since.
    fn update(&mut self, inherited: &mut Body) {
        for row in inherited.sections.values_mut().flatten() {
            if row.is_proved()
                && row.stamp.id.is_some()
                && let Some(later) = self.testimony.later_words(row)
                && row.stamp.later.as_ref() != Some(&later)
            {
                self.report.widened.push(one_line(&later.quote));
                row.stamp.later = Some(later);
                self.warn_of_later_words(row);
            }
        }
    }

    /// Puts one of the draft's own lasting rows where it belongs, if anywhere.
    fn admit(&mut self, body: &mut Body, section: Section, mut row: Row, inherited: &Body) {
        let mut found = None;
        if section.is_quoted() {
            found = self.testimony.find(&self.cited(&row), &row.text);
        }
        let said_at = found.as_ref().and_then(|found| found.at);
        if inherited.was_withdrawn(&row, said_at) {
            self.report.warnings.push(format!(
                "\"{}\" was left out: the user withdrew it, and has not said it again.",
                clip(&row.text, 80)
            ));
            return;
        }
        if let Some(found) = found {
            let withdrawn = inherited.withdrawn_in(&found.quote, said_at);
            row.stamp.withdrawn = retire::marks(inherited, &found.quote, withdrawn);
            self.stamp(&mut row, found);
            self.warn_of_later_words(&row);
            self.report.proved += 1;
        } else if section.is_quoted() && self.witness.records.is_empty() {
            row.stamp.proof = Some(Proof::Unchecked);
            self.report.unchecked += 1;
        } else if section.is_quoted() {
            body.push(Section::Proposed, self.unproved(section, &row));
            return;
        }
        body.push(section, row);
    }

    fn stamp(&mut self, row: &mut Row, found: ProvedQuote) {
        let cited = self.cited(row);
        let mut added = Vec::new();
        if !proof::is_same(&found.quote, &cited) {
            added.push(&found.quote);
        }
        added.extend(&found.asked);
        added.extend(found.later.as_ref().map(|later| &later.quote));
        for words in added.into_iter().map(|words| one_line(words)) {
            if !self.report.widened.contains(&words) {
                self.report.widened.push(words);
            }
        }
        row.quote = Some(found.quote);
        row.stamp.proof = Some(found.proof);
        row.stamp.date = found.at.map(day);
        row.stamp.asked = found.asked;
        row.stamp.later = found.later;
    }

    fn warn_of_later_words(&mut self, row: &Row) {
        if let Some(later) = &row.stamp.later {
            self.report.warnings.push(format!(
                "\"{}\" is stored with later words of the user's, which may reverse it: \"{}\"",
                clip(&row.text, 80),
                clip(&later.quote, 200)
            ));
        }
    }

    /// The row as a proposal, for want of the user's words.
    fn unproved(&mut self, section: Section, row: &Row) -> Row {
        let cited = self.cited(row);
        let hint = match self.testimony.nearest(&cited) {
            Some(words) => format!("Nearest: \"{words}\""),
            None => "Nothing they said is close.".to_owned(),
        };
        let fault = if self.testimony.has(&cited) {
            "these words alone say too little, so quote more than"
        } else {
            "the user's own words do not include"
        };
        self.report.moved.push(format!(
            "{} to Proposed as origin-uncertain: {fault} \"{}\". {hint}",
            section.name(),
            clip(&cited, 80)
        ));
        let reading = one_line(&row.text);
        let mut moved = Row::new(format!(
            "{reading} | origin-uncertain: not found in the user's words"
        ));
        moved.stamp.proof = Some(Proof::OriginUncertain);
        moved
    }
}
