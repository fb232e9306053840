//! Compares a handoff with the disk and git.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use crate::app::threads;
use crate::app::workspace::Workspace;
use crate::document::drift::{Drift, DriftKind};
use crate::document::{Dialect, Section, parse};
use crate::document::{Finding, lint};
use crate::text::ago;

#[derive(Serialize)]
pub struct CheckedHandoff {
    pub id: String,
    pub time: Option<Timestamp>,
    pub age: Option<String>,
    pub drift: Vec<Drift>,
    /// What `drift` says nothing about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_compared: Vec<String>,
    /// Only a file in the schema dialect has any, since no `save` has checked it.
    pub findings: Vec<Finding>,
    /// How many Evidence rows were.
    #[serde(skip)]
    pub stale_when_saved: usize,
    /// The path from the top of the checkout.
    #[serde(skip)]
    pub short_path: String,
}

pub fn check(workspace: &Workspace, name: Option<&str>) -> Result<CheckedHandoff> {
    let stored = threads::pick(workspace, name)?;
    let mut findings = Vec::new();
    if stored.handoff.dialect == Dialect::Schema {
        findings = lint::draft(&parse::draft(&stored.text));
    }
    let evidence = stored.handoff.body.rows(Section::Evidence).iter();
    let stale = evidence.filter(|row| row.stamp.run.as_ref().is_some_and(|run| run.stale));
    let (gaps, drift): (Vec<Drift>, _) = workspace
        .drift(&stored)
        .into_iter()
        .partition(|drift| drift.kind == DriftKind::NotCompared);
    let time = stored.handoff.meta.time;
    Ok(CheckedHandoff {
        id: stored.id().to_owned(),
        time,
        age: time.map(|time| ago(time, workspace.now)),
        drift,
        not_compared: gaps.into_iter().map(|gap| gap.text).collect(),
        findings,
        stale_when_saved: stale.count(),
        short_path: workspace.project.name(&stored.path),
    })
}
