//! `handoff check`: what has changed under a handoff.

use anyhow::Result;
use serde_json::json;

use super::Untyped;
use crate::document::{Dialect, Section, lint, parse};
use crate::ops::conversation::Conversation;
use crate::ops::select;
use crate::text::{ago, count};

pub fn run(conversation: &Conversation, id: Option<&str>) -> Result<Untyped> {
    let workspace = conversation.workspace;
    let entry = select::pick(conversation, &workspace.store.everything(), id)?;
    let drift = workspace.drift(&entry);
    let findings = if entry.handoff.dialect == Dialect::Schema {
        lint::draft(&parse::draft(&workspace.store.read(&entry.path)?.1))
    } else {
        Vec::new()
    };
    let age = entry.handoff.meta.time.map(|time| ago(time, workspace.now));
    let mut lines = vec![format!(
        "{}, saved {}",
        entry.id(),
        age.as_deref().unwrap_or("at an unknown time")
    )];
    lines.extend(drift.iter().map(|drift| format!("  {}", drift.text)));
    lines.extend(drift.is_empty().then(|| "  No drift found.".to_owned()));
    let stale = entry
        .handoff
        .body
        .rows(Section::Evidence)
        .iter()
        .filter(|row| row.stamp.run.as_ref().is_some_and(|run| run.stale))
        .count();
    lines.extend((stale > 0).then(|| {
        format!(
            "  Already stale when saved: {}.",
            count(stale, "Evidence row")
        )
    }));
    lines.extend(findings.iter().map(|finding| {
        format!(
            "{}:{}: {}",
            workspace.project.name(&entry.path),
            finding.line,
            finding.message
        )
    }));
    let flagged = !drift.is_empty() || !findings.is_empty();
    Ok(Untyped::lines(&lines, json!({ "id": entry.id(), "time": entry.handoff.meta.time, "age": age, "drift": drift, "findings": findings })).flag(flagged).outlined())
}
