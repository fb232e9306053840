//! `handoff install` and `handoff uninstall`.

use std::path::PathBuf;

use anyhow::Result;

use super::Report;
use super::common::host_parser;
use crate::host::Host;
use crate::ops::install::{self, InstallOptions, Request, SetupReport};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: ScopeFlags,
    /// Also add a few lines about nudges to CLAUDE.md or AGENTS.md, as a marked block
    #[arg(long, visible_alias = "agents-md")]
    claude_md: bool,
    /// Move aside a skill of the same name that is someone else's or was edited
    #[arg(long)]
    force: bool,
    /// Who compacts a full context: handoff, at once and with no model call, or the host's summariser
    #[arg(long, value_parser = ["instant", "host"], value_name = "WHO")]
    compaction: Option<String>,
    /// For the installers' dry run: where a real run would have put this binary
    #[arg(long, hide = true, requires = "dry_run", value_name = "FILE")]
    as_if_at: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ScopeFlags {
    /// The agent
    #[arg(long, default_value = Host::default().key(), value_parser = host_parser())]
    host: Host,
    /// For this project only, in the host's folder there
    #[arg(long)]
    project: bool,
    /// Show the changes and make none
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct UninstallArgs {
    #[command(flatten)]
    scope: ScopeFlags,
    /// Also erase all that was kept of your sessions, in every project. Handoffs in projects stay
    #[arg(long)]
    purge: bool,
}

pub fn install(args: &Args) -> Result<SetupReport> {
    let options = InstallOptions {
        with_snippet: args.claude_md,
        force: args.force,
        compaction: args.compaction.clone(),
    };
    install::install(&args.scope.request(), &options, args.as_if_at.as_deref())
}

pub fn uninstall(args: &UninstallArgs) -> Result<SetupReport> {
    let mut report = install::uninstall(&args.scope.request())?;
    if args.purge {
        install::purge(&mut report)?;
    }
    Ok(report)
}

impl ScopeFlags {
    fn request(&self) -> Request {
        Request {
            host: self.host,
            in_project: self.project,
            dry_run: self.dry_run,
        }
    }
}

impl Report for SetupReport {
    fn text(&self) -> String {
        let mut text = String::new();
        for change in &self.told {
            text += &format!("  {change}\n");
        }
        text + &self.closing
    }

    fn warnings(&self) -> Vec<String> {
        let warnings = self.warnings.iter();
        warnings.map(|text| format!("warning: {text}")).collect()
    }
}
