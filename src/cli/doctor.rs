//! `handoff doctor`.

use anyhow::Result;
use serde_json::json;

use super::Untyped;
use crate::ops::doctor::{self, Check};
use crate::ops::open::SessionChoice;
use crate::text::count;

pub fn run() -> Result<Untyped> {
    let checks = doctor::run(&SessionChoice::default().workspace()?);
    let line = |check: &Check| match &check.fix {
        None => format!("  ok  {}: {}", check.name, check.detail),
        Some(fix) => format!("FAIL  {}: {}\n      fix: {fix}", check.name, check.detail),
    };
    let faults = checks.iter().filter(|check| !check.ok).count();
    let mut lines: Vec<String> = checks.iter().map(line).collect();
    lines.push(if faults == 0 {
        "No faults found.".to_owned()
    } else {
        format!("Found {}.", count(faults, "fault"))
    });
    Ok(
        Untyped::lines(&lines, json!({ "ok": faults == 0, "checks": checks }))
            .flag(faults > 0)
            .outlined(),
    )
}
