//! Turns a draft into the body of a handoff: proves quotes, ties evidence, and retires or carries the
//! parent's rows.

use std::cell::OnceCell;

use jiff::Timestamp;
use serde::Serialize;

use super::carry::{self, RowChange};
use super::evidence::Activity;
use super::proof::{self, ProvedQuote, Testimony, sentences};
use super::{Body, Draft, Finding, Proof, Row, Section, evidence, fields, lint, retire};
use crate::record::Record;
use crate::secrets::Secrets;
use crate::text::{clip, day, one_line, tail};

pub use super::evidence::exit_status;

/// From this many turns, a session is long.
const LONG_TURNS: usize = 30;
pub const DEGRADATION_ROW: &str = "Details from early in the session may be missing or wrong | \
    context degradation: the session was long or compacted";

/// What a draft is checked against.
pub struct Witness<'a> {
    /// What proves a quote: the records of the conversation's sessions, oldest first. Empty if there are
    /// none to believe.
    pub records: Vec<&'a Record>,
    pub record: Option<&'a Record>,
    /// The record is the running session's own. Any other could have been written for the occasion.
    pub is_own: bool,
    /// The handoff is for a folder that other people read, so a quote is only its own sentences.
    pub is_shared: bool,
    /// The user left turns out, which the parent may still speak of, and which may take back the words
    /// around a quote.
    pub omits_turns: bool,
    /// This context saved the parent, so no other has been shown what that retired.
    pub is_parent_unseen: bool,
    pub secrets: &'a Secrets,
    /// When the project's files changed, if there is Evidence to judge.
    pub changed: Option<&'a Activity>,
    pub now: Timestamp,
}

#[derive(Debug, Default, Serialize)]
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
    /// For a folder that other people read, the sentences of which the draft quoted only a part.
    pub widened: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// What would keep the draft from being sealed. A repeat of a parent's row counts against no cap.
pub fn review(draft: &Draft, parent: Option<&Body>) -> Vec<Finding> {
    let mut own = draft.clone();
    let retired = draft.body.rows(Section::Retired).iter();
    let retired: Vec<Option<String>> = retired.flat_map(retire::ids_in).map(Some).collect();
    for (section, old) in parent.into_iter().flat_map(carry::lasting) {
        if !retired.contains(&old.stamp.id) {
            own.body.retain(section, |row| !carry::repeats(row, old));
        }
    }
    let mut findings = lint::draft(&own);
    findings.extend(retire::unknown_ids(&draft.body, parent));
    findings
}

pub fn seal(mut body: Body, parent: Option<&Body>, witness: &Witness) -> (Body, SealReport) {
    let mut sealer = Sealer {
        witness,
        testimony: OnceCell::new(),
        report: SealReport::default(),
    };
    for row in body.take(Section::SinceParent) {
        let text = clip(&row.text, 80);
        let warning = format!("\"{text}\" was left out, as handoff writes Since parent itself.");
        sealer.report.warnings.push(warning);
    }
    let mut inherited = parent.cloned().unwrap_or_default();
    let mut changes = sealer.retire(&mut body, &mut inherited);
    for row in inherited.sections.values_mut().flatten() {
        if witness.is_shared || (witness.omits_turns && sealer.testimony().sources(row).is_empty())
        {
            *row = row.narrowed();
            row.stamp.asked = None;
        }
    }
    for mut row in inherited.take(Section::Retired) {
        if witness.is_parent_unseen && row.quote.is_some() {
            row.stamp.batch += 1;
            body.push(Section::Retired, row);
        }
    }
    for section in Section::all().filter(|section| section.is_carried()) {
        for row in body.take(section) {
            sealer.admit(&mut body, section, row, &mut inherited);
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
    if let Some(parent) = parent.filter(|_| !witness.omits_turns) {
        carry::note_changes(&mut body, parent, changes);
    }
    body.reinstate();
    carry::number(&mut body);
    (body, report)
}

pub fn is_long(record: &Record) -> bool {
    record.turns >= LONG_TURNS || record.compactions > 0
}

struct Sealer<'a> {
    witness: &'a Witness<'a>,
    testimony: OnceCell<Testimony>,
    report: SealReport,
}

impl Sealer<'_> {
    fn testimony(&self) -> &Testimony {
        let records = &self.witness.records;
        self.testimony.get_or_init(|| Testimony::of(records))
    }

    /// The words to look for, redacted as the record is. A row with no quote must itself be the words.
    fn cited(&self, row: &Row) -> String {
        let words = row.quote.as_ref().unwrap_or(&row.text);
        self.witness.secrets.redact(words)
    }

    /// Takes the rows that the draft may retire out of `inherited`. Returns the changes, for Since parent.
    fn retire(&mut self, draft: &mut Body, inherited: &mut Body) -> Vec<RowChange> {
        let mut changes = Vec::new();
        for request in draft.take(Section::Retired) {
            for id in retire::ids_in(&request) {
                let Some((section, old)) = inherited.carried_row(&id) else {
                    let warning = format!("{id} was already retired.");
                    self.report.warnings.push(warning);
                    continue;
                };
                let name = section.name();
                let text = clip(&old.text, 120);
                let change = format!("retired from {name}: {text}");
                if !section.is_quoted() {
                    inherited.retain(section, |row| row.stamp.id.as_ref() != Some(&id));
                    let why = fields::split(&request.text)[1..].join(" | ");
                    draft.push(Section::Retired, Row::new(format!("{id} | {why}")));
                    changes.push(RowChange {
                        section,
                        text: change,
                    });
                    continue;
                }
                match self.withdrawing_words(&request, old) {
                    Ok((cited, words)) => {
                        let said = clip(&words.sentence, 200);
                        let source = match words.proof {
                            Proof::ApprovedPlan => "approved plan",
                            Proof::PickedOption => "picked option",
                            _ => "user",
                        };
                        let line = format!("{id} \"{text}\", on the {source}'s words \"{said}\".");
                        self.report.retired.push(line);
                        inherited.withdraw(&id, words.at.unwrap_or(self.witness.now));
                        let mut row = Row::new(format!("{id} | {change}"));
                        self.stamp(&mut row, &cited, words);
                        draft.push(Section::Retired, row);
                        let text = format!("retired from {name}: {id}");
                        changes.push(RowChange { section, text });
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

    /// The words that a Retired row cites, and their proof. Whether they mean that is for people and models to judge.
    fn withdrawing_words(
        &self,
        request: &Row,
        old: &Row,
    ) -> Result<(String, ProvedQuote), &'static str> {
        let (_, quote) = fields::split_quote(&request.text).ok_or("Retired quotes no words")?;
        if self.witness.records.is_empty() {
            return Err("there is no transcript to check the quote against");
        }
        let cited = self.witness.secrets.redact(&quote);
        let found = self.testimony().find(&cited, &old.text);
        let words = found.ok_or("the quote is not in the user's own words")?;
        if !self.testimony().is_after(&words, old) {
            return Err("those words are no later than the row's own");
        }
        if words.proof == Proof::Question {
            return Err("those words are a question");
        }
        Ok((cited, words))
    }

    /// Puts one of the draft's own lasting rows where it belongs, or reports why not.
    fn admit(&mut self, body: &mut Body, section: Section, mut row: Row, inherited: &mut Body) {
        let (name, text) = (section.name(), clip(&row.text, 80));
        let cited = self.cited(&row);
        let mut found = None;
        if section.is_quoted() {
            found = self.testimony().find(&cited, &row.text);
        }
        let said_at = found.as_ref().and_then(|found| found.at);
        let mut present = inherited.rows(section).iter().chain(body.rows(section));
        let twin = present.find(|other| carry::repeats(&row, other)).cloned();
        if let Some(twin) = &twin {
            let warning = format!("\"{text}\" is in {name} already, so the two were merged.");
            self.report.warnings.push(warning);
            // This session may prove what the parent could not.
            if twin.is_proved() || found.is_none() {
                return;
            }
        } else if inherited.was_withdrawn(section, &row, said_at) {
            return self.report.warnings.push(format!(
                "\"{text}\" was left out: the user withdrew it, and has not said it again."
            ));
        }
        if let Some(found) = found {
            self.stamp(&mut row, &cited, found);
            let quote = row.quote.as_deref().unwrap_or("");
            row.stamp.withdrawn = inherited.marks(quote, said_at);
            self.report.proved += 1;
        } else if section.is_quoted() && self.witness.records.is_empty() {
            row.stamp.proof = Some(Proof::Unchecked);
            self.report.unchecked += 1;
        } else if section.is_quoted() {
            return body.push(Section::Proposed, self.unproved(section, &row));
        }
        let mut carried = inherited.sections.get_mut(&section).into_iter().flatten();
        match carried.find(|old| Some(&**old) == twin.as_ref()) {
            Some(old) => {
                (row.stamp.id, row.stamp.batch) = (old.stamp.id.take(), old.stamp.batch);
                *old = row;
            }
            None => body.push(section, row),
        }
    }

    fn stamp(&mut self, row: &mut Row, cited: &str, found: ProvedQuote) {
        let sentence = one_line(&found.sentence);
        if self.witness.is_shared
            && !proof::is_same(&sentence, cited)
            && !self.report.widened.contains(&sentence)
        {
            self.report.widened.push(sentence);
        }
        if let Some(asked) = found.asked.as_ref().filter(|_| found.is_ambiguous) {
            self.report.warnings.push(format!(
                "\"{}\" answered several questions. For \"{}\" it is taken as the reply to \"{}\"",
                clip(cited, 80),
                clip(&row.text, 80),
                one_line(&tail(asked, 200))
            ));
        }
        let own = sentences::keys(&found.sentence);
        let Witness {
            is_shared,
            omits_turns,
            ..
        } = *self.witness;
        let quote = if is_shared || omits_turns {
            found.sentence
        } else {
            found.quote
        };
        row.stamp.own = (sentences::keys(&quote).len() > 1).then(|| own.join(" "));
        row.stamp.excerpt = quote != found.message;
        row.stamp.proof = Some(found.proof);
        row.stamp.date = found.at.map(day);
        row.stamp.asked = found.asked.filter(|_| !is_shared);
        row.quote = Some(quote);
    }

    /// The row as a proposal, for want of the user's words.
    fn unproved(&mut self, section: Section, row: &Row) -> Row {
        let cited = self.cited(row);
        let hint = match self.testimony().nearest(&cited) {
            Some(words) => format!("Nearest: \"{words}\""),
            None => "Nothing they said is close.".to_owned(),
        };
        let fault = if self.testimony().has(&cited) {
            "these words alone say too little, so quote more than"
        } else {
            "the user's own words do not include"
        };
        let reading = one_line(&row.text);
        self.report.moved.push(format!(
            "{} to Proposed as origin-uncertain: for \"{}\", {fault} \"{}\". {hint}",
            section.name(),
            clip(&reading, 80),
            clip(&cited, 80)
        ));
        let mut moved = Row::new(format!(
            "{reading} | origin-uncertain: not found in the user's words"
        ));
        moved.stamp.proof = Some(Proof::OriginUncertain);
        moved
    }
}
