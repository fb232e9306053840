//! The handoff as a document: its model, how it is read and written, and every check on it. Pure.

pub mod carry;
pub mod crowding;
pub mod dialect;
pub mod drift;
pub mod evidence;
pub mod fields;
mod front_matter;
mod inline_stamp;
mod layout;
pub mod lint;
pub mod markdown;
pub mod news;
pub mod parse;
pub mod patterns;
pub mod pinned;
pub mod plan;
pub mod portable;
pub mod proof;
pub mod readable;
pub mod remark;
pub mod render;
mod retire;
pub mod rewound;
mod schema;
pub mod seal;
mod section;
pub mod share;
mod stamps;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use evidence::RunStamp;
pub use layout::Draft;
pub use section::Section;

/// The version in `handoff:` that `save` writes. Every earlier one still opens.
pub const FORMAT: u64 = 2;

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Handoff {
    pub dialect: Dialect,
    pub meta: Meta,
    pub body: Body,
}

/// Which tool's habits a handoff follows.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    #[default]
    Native,
    Schema,
    Root,
    Chain,
    Brief,
    Vault,
    Thoughts,
    Freeform,
}

/// A fault in a draft or a plan, with how to fix it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub line: usize,
    pub message: String,
}

impl Finding {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self {
            line: line.max(1),
            message: message.into(),
        }
    }
}

/// What code knows of a handoff as a whole: its front matter, and the like among its stamps.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meta {
    pub id: String,
    pub thread: String,
    pub seq: usize,
    pub supersedes: Option<String>,
    pub time: Option<Timestamp>,
    pub author: Option<String>,
    pub worktree: Option<String>,
    pub branch: Option<String>,
    pub head: Option<String>,
    pub uncommitted: Vec<String>,
    /// A short hash of each file in `uncommitted`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uncommitted_hashes: Vec<String>,
    /// A hash of every file that differed from `head`, which committing them leaves the same. Empty if
    /// they could not be read.
    pub tree: Option<String>,
    pub session: Option<String>,
    pub transcript: Option<String>,
    pub turns: Option<usize>,
    pub tokens: Option<u64>,
    pub session_length: Option<String>,
    pub context: Option<String>,
    pub feeling: Option<String>,
    /// The hash of the copy of the dialogue that release 0.1 stored beside the handoff.
    pub record: Option<String>,
    /// The first turn that `--last-turns` kept.
    pub record_from: Option<usize>,
    /// The turns that `--omit` dropped.
    pub omitted: Option<crate::record::TurnSet>,
    /// An earlier handoff of the thread that has a plan.
    pub plan: Option<String>,
    /// The phases of that plan that are done.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub phases_done: Vec<usize>,
    #[serde(flatten)]
    pub other: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Body {
    pub objective: String,
    pub why: String,
    pub sections: BTreeMap<Section, Vec<Row>>,
    /// Notes and unknown sections: Markdown as it was written, headings included.
    pub notes: String,
    /// The rows that the user withdrew from the thread, oldest first.
    pub withdrawals: Vec<Withdrawal>,
}

/// Enough of a withdrawn row to know it again, and none of its words.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Withdrawal {
    pub id: String,
    pub at: Timestamp,
    /// A hash of the row's text.
    pub gist: String,
    /// The keys of the user's sentences that only this row was drawn from, as in [`Stamp::own`].
    pub sentence: Option<String>,
}

#[derive(Debug, Default, Clone, Serialize)]
pub struct Row {
    pub text: String,
    /// The user's words, in Rules and Decided. Only `stamp.proof` says whether they were found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    #[serde(flatten)]
    pub stamp: Stamp,
    #[serde(skip)]
    pub line: usize,
}

/// What `save` found out about a row.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stamp {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
    /// Which sentences of the quote the draft cited, if it has several: a key for each, between spaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own: Option<String>,
    /// The quote is only a part of its message.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub excerpt: bool,
    /// The question that a short quote answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub later: Option<LaterWords>,
    /// Rows that were drawn from the same quote, and withdrawn since.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<String>,
    /// Orders carried rows by age: those that one save brings share a number, above all before.
    #[serde(skip_serializing_if = "is_zero")]
    pub batch: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<FileStamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunStamp>,
    #[serde(flatten)]
    pub other: serde_json::Map<String, serde_json::Value>,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// A later message that an earlier release stored with a row. It is still carried and shown.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaterWords {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub quote: String,
    pub date: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    Typed,
    /// Typed, as a question.
    Question,
    PickedOption,
    ApprovedPlan,
    OriginUncertain,
    #[serde(other)]
    Unchecked,
}

/// A folder has an empty stamp, and a file too large to read has only `bytes`.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileStamp {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

impl Body {
    pub fn rows(&self, section: Section) -> &[Row] {
        self.sections.get(&section).map_or(&[], Vec::as_slice)
    }

    pub fn first(&self) -> Option<&str> {
        self.rows(Section::First)
            .first()
            .map(|row| row.text.as_str())
    }

    /// Whether First tells the next context to stop and not to start.
    pub fn first_waits(&self) -> bool {
        self.first()
            .is_some_and(|first| fields::after_label(first, &["ask", "wait"]).is_some())
    }

    pub fn push(&mut self, section: Section, row: Row) {
        self.sections.entry(section).or_default().push(row);
    }

    fn take(&mut self, section: Section) -> Vec<Row> {
        self.sections.remove(&section).unwrap_or_default()
    }

    fn retain(&mut self, section: Section, keep: impl Fn(&Row) -> bool) {
        for row in self.take(section).into_iter().filter(keep) {
            self.push(section, row);
        }
    }

    pub fn carried_row(&self, id: &str) -> Option<(Section, &Row)> {
        for (section, rows) in &self.sections {
            if let Some(row) = rows.iter().find(|row| row.stamp.id.as_deref() == Some(id)) {
                return Some((*section, row));
            }
        }
        None
    }

    /// Every text that a person or a model wrote.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = vec![&mut self.objective, &mut self.why, &mut self.notes];
        for row in self.sections.values_mut().flatten() {
            texts.push(&mut row.text);
            texts.extend(&mut row.quote);
            texts.extend(&mut row.stamp.asked);
            texts.extend(&mut row.stamp.withdrawn);
            texts.extend(row.stamp.later.as_mut().map(|later| &mut later.quote));
        }
        texts
    }

    /// Takes back every claim of having been checked. Anyone can write a stamp into a file.
    pub fn distrust(&mut self) {
        self.withdrawals.clear();
        for (section, rows) in &mut self.sections {
            for row in rows {
                let makes_claim = row.quote.is_some() || row.stamp.later.is_some();
                if section.is_carried() || *section == Section::Evidence || makes_claim {
                    row.stamp.proof = Some(Proof::Unchecked);
                }
            }
        }
    }
}

impl Row {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    fn at(line: usize, text: impl Into<String>) -> Self {
        Self {
            line,
            ..Self::new(text)
        }
    }

    pub fn is_proved(&self) -> bool {
        matches!(
            self.stamp.proof,
            Some(Proof::Typed | Proof::Question | Proof::PickedOption | Proof::ApprovedPlan)
        )
    }
}

impl PartialEq for Row {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, &self.quote, &self.stamp) == (&other.text, &other.quote, &other.stamp)
    }
}
