//! `handoff doctor`.

use anyhow::Result;

use super::Report;
use super::common::HostFlag;
use crate::app::caller::SessionChoice;
use crate::app::workspace::Workspace;
use crate::ops::doctor::{self, Diagnosis};
use crate::text::count;

pub fn run(flag: &HostFlag) -> Result<Diagnosis> {
    let workspace = Workspace::of_command(&SessionChoice::default())?;
    Ok(doctor::run(&workspace, flag.host))
}

impl Report for Diagnosis {
    fn text(&self) -> String {
        let mut text = String::new();
        for check in &self.checks {
            let mark = if check.ok { "  ok" } else { "FAIL" };
            text += &format!("{mark}  {}: {}\n", check.name, check.detail);
            if let Some(fix) = &check.fix {
                text += &format!("      fix: {fix}\n");
            }
        }
        match self.checks.iter().filter(|check| !check.ok).count() {
            0 => text + "No faults found.",
            faults => text + &format!("Found {}.", count(faults, "fault")),
        }
    }

    fn has_headings(&self) -> bool {
        true
    }

    fn is_flagged(&self) -> bool {
        !self.ok
    }
}
