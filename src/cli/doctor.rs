//! `handoff doctor`.

use anyhow::Result;

use super::Report;
use super::common::host_parser;
use crate::app::caller::SessionChoice;
use crate::app::workspace::Workspace;
use crate::host::Host;
use crate::ops::doctor::{self, Diagnosis};
use crate::text::count;

#[derive(clap::Args)]
pub struct Args {
    /// The agent [default: each that has our hooks]
    #[arg(long, value_parser = host_parser())]
    host: Option<Host>,
}

pub fn run(flag: &Args) -> Result<Diagnosis> {
    let workspace = Workspace::of_command(&SessionChoice::default())?;
    Ok(doctor::run(&workspace, flag.host))
}

impl Report for Diagnosis {
    fn text(&self) -> String {
        let mut text = String::new();
        let mut heading = None;
        for check in &self.checks {
            let name = check.host.map_or("Any agent", |host| host.facts().name);
            if self.hosts.len() > 1 && heading.replace(name) != Some(name) {
                text += &format!("{name}:\n");
            }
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
