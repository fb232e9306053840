//! `handoff archive`: files a finished thread away.

use anyhow::Result;

use super::Report;
use crate::app::workspace::Workspace;
use crate::ops::archive::{ArchivedThread, archive};
use crate::text::count;

pub fn run(workspace: &Workspace, id: &str) -> Result<ArchivedThread> {
    archive(workspace, id)
}

impl Report for ArchivedThread {
    fn text(&self) -> String {
        if self.handoffs == 0 {
            return format!("Thread {} is already archived.", self.thread);
        }
        let mut text = format!(
            "Archived {} of thread {}. `handoff search` still finds them.\n",
            count(self.handoffs, "handoff"),
            self.thread
        );
        for path in &self.archived {
            text += &format!("  {path}\n");
        }
        text
    }
}
