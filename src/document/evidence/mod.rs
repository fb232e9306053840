//! Ties a claim to the command that it came from, with that command's exit status and freshness.

mod citation;
mod freshness;
mod status;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Body, Proof, Row, Section};
use crate::record::{Record, Run};
use crate::text::{clip, one_line};
pub use citation::{Citation, citation};
use freshness::Verdict;
pub use freshness::{Activity, Freshness, Touch, TouchKind, folders};
pub use status::{ExitStatus, exit_status};

const NO_RUN: &str = "its run was not found, or its turn was left out";

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStamp {
    pub command: String,
    pub time: Option<Timestamp>,
    pub exit: ExitStatus,
    pub output: String,
    /// Known to be stale when it was saved. False does not mean fresh.
    pub stale: bool,
    /// When it was saved. Format 1 has only `stale`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub freshness: Option<Freshness>,
    /// Why `freshness` is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
}

/// What became of a draft's Evidence.
#[derive(Default)]
pub struct Tied {
    pub unchecked: usize,
    pub moved: Vec<String>,
    pub warnings: Vec<String>,
}

impl RunStamp {
    /// What to tell a reader, given what happened since the save. `None` where format 1 left it open.
    pub fn freshness_text(&self, since_save: Freshness) -> Option<String> {
        if self.stale || since_save == Freshness::Stale {
            return Some("stale, as files changed since".to_owned());
        }
        Some(match (self.freshness?, since_save, &self.doubt) {
            (Freshness::Fresh, Freshness::Fresh, _) => "fresh".to_owned(),
            (_, _, Some(doubt)) => {
                format!("unknown whether it still holds, as {}", clip(doubt, 200))
            }
            _ => "unknown whether it still holds, as files were not compared".to_owned(),
        })
    }
}

/// Stamps each Evidence row with its run. `is_own` says that the record is the running session's.
pub fn tie(
    body: &mut Body,
    record: Option<&Record>,
    is_own: bool,
    activity: Option<&Activity>,
) -> Tied {
    let mut tied = Tied::default();
    for mut row in body.take(Section::Evidence) {
        row.stamp.run = record.and_then(|record| stamp(&row.text, record, activity));
        let claim = clip(&row.text, 80);
        if !is_own || record.is_none() {
            row.stamp.proof = Some(Proof::Unchecked);
            tied.unchecked += 1;
        } else if let Some(run) = &row.stamp.run {
            tied.warnings.extend(warnings(&claim, run));
        } else {
            tied.moved.push(format!(
                "Evidence to Unverified: for \"{claim}\", {NO_RUN}."
            ));
            let text = format!("{} | {NO_RUN}", one_line(&row.text));
            body.push(Section::Unverified, Row::new(text));
            continue;
        }
        body.push(Section::Evidence, row);
    }
    tied
}

pub fn cited_runs<'a>(body: &Body, record: &'a Record) -> Vec<&'a Run> {
    let rows = body.rows(Section::Evidence).iter();
    rows.filter_map(|row| Some(citation::find(&row.text, record)?.run))
        .collect()
}

fn stamp(row: &str, record: &Record, activity: Option<&Activity>) -> Option<RunStamp> {
    let cited = citation::find(row, record)?;
    let verdict = match activity {
        Some(activity) => freshness::judge(&cited, record, activity),
        None => Verdict::Unknown("files were not compared".to_owned()),
    };
    let (freshness, doubt) = match verdict {
        Verdict::Fresh => (Freshness::Fresh, None),
        Verdict::Stale => (Freshness::Stale, None),
        Verdict::Unknown(reason) => (Freshness::Unknown, Some(reason)),
    };
    Some(RunStamp {
        command: crate::shell::gist(&cited.run.command, 200),
        time: cited.run.at,
        exit: status::of_cited(&cited),
        output: cited.run.output.clone(),
        stale: freshness == Freshness::Stale,
        freshness: Some(freshness),
        doubt,
    })
}

fn warnings(claim: &str, run: &RunStamp) -> Vec<String> {
    let mut warnings = Vec::new();
    if run.stale {
        warnings.push(format!(
            "Evidence \"{claim}\" is stale: files changed after its run. The reader is told so."
        ));
    } else if run.exit.is_failure() {
        warnings.push(format!(
            "Evidence \"{claim}\" cites a run that failed (exit {}). That is fine if the row says so.",
            run.exit
        ));
    }
    if let Some(doubt) = &run.doubt {
        warnings.push(format!(
            "Evidence \"{claim}\" may be outdated, as {doubt}. The reader is told so."
        ));
    }
    warnings
}
