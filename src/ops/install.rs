//! Carries out an install or an uninstall, or shows what it would do.

use anyhow::{Result, ensure};
use serde::Serialize;

use super::open::SessionChoice;
use crate::host::Host;
use crate::host::setup::{Scope, Target};
pub use crate::install::InstallOptions;
use crate::install::{self, ChangeSet, FileChange, binary};
use crate::project::Project;
use crate::sys::{env, files};

pub struct Request {
    pub host: Host,
    /// For the project that the command runs in, and not for the user.
    pub in_project: bool,
    pub dry_run: bool,
}

#[derive(Serialize)]
pub struct SetupReport {
    pub changes: Vec<String>,
    pub warnings: Vec<String>,
    pub dry_run: bool,
    /// Empty unless this is a dry run.
    pub diff: String,
    /// What came of it, and what the user does next.
    #[serde(skip)]
    pub closing: String,
}

/// What to say at the end.
struct Closings {
    done: String,
    nothing_to_do: &'static str,
}

pub fn install(request: &Request, options: &InstallOptions) -> Result<SetupReport> {
    let binary = binary::path()?;
    let first_step = request.host.setup().first_step;
    let mut done = format!("Installed. {first_step} `handoff doctor` checks the setup.");
    if env::find_program("handoff").is_none() {
        let host = request.host.facts().name;
        done += &format!(
            "\n{host} will find {binary} by itself. To run it yourself, add its folder to PATH."
        );
    }
    let closings = Closings {
        done,
        nothing_to_do: "Already installed; nothing to change.",
    };
    let plan = request.plan(&binary, |target| install::plan_install(target, options))?;
    request.carry_out(plan, closings)
}

pub fn uninstall(request: &Request) -> Result<SetupReport> {
    let binary = binary::path()?;
    let closings = Closings {
        done: format!("Uninstalled. Your handoffs stay. So does the binary, {binary}."),
        nothing_to_do: "Not installed; nothing to change.",
    };
    let plan = request.plan(&binary, install::plan_uninstall)?;
    request.carry_out(plan, closings)
}

impl Request {
    fn plan(
        &self,
        binary: &str,
        planner: impl Fn(&Target) -> Result<ChangeSet>,
    ) -> Result<ChangeSet> {
        if !self.in_project {
            return planner(&self.host.target(Scope::User, binary)?);
        }
        let project = SessionChoice::default().workspace()?.project;
        let plan = planner(&self.host.target(Scope::Project(&project.root), binary)?)?;
        for change in &plan.changes {
            ensure!(
                stays_inside(&project, change),
                "{} leads out of the project through a link; nothing was changed. \
                 Remove the link, or install without --project",
                change.path.display()
            );
        }
        Ok(plan)
    }

    fn carry_out(&self, plan: ChangeSet, closings: Closings) -> Result<SetupReport> {
        let mut diff = String::new();
        let closing = if plan.changes.is_empty() {
            closings.nothing_to_do.to_owned()
        } else if self.dry_run {
            diff = plan.changes.iter().filter_map(FileChange::diff).collect();
            format!("\n{diff}\nThis was a dry run; nothing was changed.")
        } else {
            for change in &plan.changes {
                change.make()?;
            }
            closings.done
        };
        Ok(SetupReport {
            changes: plan
                .changes
                .iter()
                .filter_map(FileChange::describe)
                .collect(),
            warnings: plan.warnings,
            dry_run: self.dry_run,
            diff,
            closing,
        })
    }
}

/// A clone can bring a link that points anywhere.
fn stays_inside(project: &Project, change: &FileChange) -> bool {
    let mut ancestors = change.path.ancestors();
    let existing = ancestors.find(|part| part.symlink_metadata().is_ok());
    files::has_no_link(&project.root, &change.path)
        || existing.is_some_and(|part| project.contains(part))
}
