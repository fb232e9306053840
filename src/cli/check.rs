//! `handoff check`: what has changed under a handoff.

use anyhow::Result;

use super::Report;
use crate::app::workspace::Workspace;
use crate::ops::check::{CheckedHandoff, check};
use crate::text::count;

pub fn run(workspace: &Workspace, id: Option<&str>) -> Result<CheckedHandoff> {
    check(workspace, id)
}

impl Report for CheckedHandoff {
    fn text(&self) -> String {
        let age = self.age.as_deref().unwrap_or("at an unknown time");
        let mut text = format!("{}, saved {age}\n", self.id);
        for drift in &self.drift {
            text += &format!("  {}\n", drift.text);
        }
        for gap in &self.not_compared {
            text += &format!("  {gap}\n");
        }
        if self.drift.is_empty() && self.not_compared.is_empty() {
            text += "  No drift found: nothing has changed since.\n";
        }
        if self.stale_when_saved > 0 {
            let rows = count(self.stale_when_saved, "result");
            text += &format!("  Already stale when saved: {rows}.\n");
        }
        for finding in &self.findings {
            text += &format!(
                "{}:{}: {}\n",
                self.short_path, finding.line, finding.message
            );
        }
        text
    }

    fn has_headings(&self) -> bool {
        true
    }

    fn is_flagged(&self) -> bool {
        !self.drift.is_empty() || !self.findings.is_empty()
    }
}
