//! A snapshot: a record plus git state and tracker tasks, made by code alone. Data only.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::record::Record;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    pub session: String,
    pub time: Timestamp,
    pub record: Record,
    pub git: Option<GitState>,
    pub tasks: Vec<String>,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct GitState {
    pub branch: Option<String>,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub changes: Vec<ChangedFile>,
    /// The number of changes, of which `changes` may hold only the first.
    pub uncommitted: usize,
    pub diff_stat: Option<String>,
    /// The files that differ from the commit on which the session began, if git told that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub since_start: Vec<ChangedLines>,
    /// Newest first.
    pub commits: Vec<Commit>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ChangedFile {
    /// git's two letters, such as `M` or `??`.
    pub status: String,
    pub path: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ChangedLines {
    pub path: String,
    /// How many were added, and how many removed. `None` for a file that is not text.
    pub lines: Option<(usize, usize)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Commit {
    pub time: Timestamp,
    /// The short hash and the subject.
    pub summary: String,
}

/// What is checked out.
#[derive(Debug, Clone, PartialEq)]
pub enum Branch {
    Named(String),
    Detached,
}

impl Branch {
    pub fn name(&self) -> Option<&str> {
        match self {
            Branch::Named(name) => Some(name),
            Branch::Detached => None,
        }
    }
}

/// How HEAD stands to a commit that was saved.
#[derive(Debug, Default)]
pub enum History {
    #[default]
    Same,
    /// How many commits came since, and the latest few.
    Ahead(usize, Vec<String>),
    /// HEAD, which does not descend from the saved commit.
    Diverged(String),
    Missing,
    NoAnswer,
}
