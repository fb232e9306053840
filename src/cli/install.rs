//! `handoff install` and `handoff uninstall`.

use anyhow::{Result, ensure};
use serde_json::json;

use super::Untyped;
use super::output::warn;
use crate::install::{self, ChangeSet, FileChange, Target};
use crate::ops::open::SessionChoice;
use crate::{sys::env, sys::files};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scope: Scope,
    /// Also add a few lines about nudges to CLAUDE.md, as a marked block
    #[arg(long)]
    claude_md: bool,
    /// Move aside a skill of the same name that is someone else's or was edited
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct Scope {
    /// For this project only, in its .claude/ folder
    #[arg(long)]
    project: bool,
    /// Show the changes and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn install(args: &Args) -> Result<Untyped> {
    let binary = install::binary()?;
    let mut next =
        "Start a new Claude Code session and type /handoff. `handoff doctor` checks the setup."
            .to_owned();
    if env::find_program("handoff").is_none() {
        next += &format!(
            "\nClaude Code will find {binary} by itself. To run it yourself, add its folder to PATH."
        );
    }
    carry_out(
        &args.scope,
        |target| target.install(&binary, args.claude_md, args.force),
        ("Installed.", "Already installed; nothing to change."),
        &next,
    )
}

pub fn uninstall(scope: &Scope) -> Result<Untyped> {
    let binary = install::binary()?;
    let next = format!("Your handoffs stay. So does the binary, {binary}.");
    carry_out(
        scope,
        |target| target.uninstall(&binary),
        ("Uninstalled.", "Not installed; nothing to change."),
        &next,
    )
}

fn carry_out(
    scope: &Scope,
    plan: impl FnOnce(&Target) -> Result<ChangeSet>,
    (done, idle): (&str, &str),
    next: &str,
) -> Result<Untyped> {
    let project = scope
        .project
        .then(|| SessionChoice::default().workspace())
        .transpose()?
        .map(|workspace| workspace.project);
    let target = project
        .as_ref()
        .map_or_else(Target::user, |project| Ok(Target::project(&project.root)))?;
    let ChangeSet { changes, warnings } = plan(&target)?;
    for (project, path) in project
        .iter()
        .flat_map(|project| changes.iter().map(move |change| (project, change.path())))
    {
        let is_inside = files::has_no_link(&project.root, path)
            || path
                .ancestors()
                .find(|part| part.symlink_metadata().is_ok())
                .is_some_and(|part| project.contains(part));
        ensure!(
            is_inside,
            "{} leads out of the project through a link; nothing was changed. Remove the link, or install without --project",
            path.display()
        );
    }
    let described: Vec<String> = changes.iter().filter_map(FileChange::describe).collect();
    let diff: String = changes
        .iter()
        .filter(|_| scope.dry_run)
        .filter_map(FileChange::diff)
        .collect();
    let closing = match (changes.is_empty(), scope.dry_run) {
        (true, _) => idle.to_owned(),
        (false, true) => format!("\n{diff}\nThis was a dry run; nothing was changed."),
        (false, false) => changes
            .iter()
            .try_for_each(FileChange::make)
            .map(|()| format!("{done} {next}"))?,
    };
    warnings
        .iter()
        .for_each(|warning| warn(&format!("warning: {warning}")));
    let text = described
        .iter()
        .map(|line| format!("  {line}\n"))
        .collect::<String>()
        + &closing;
    Ok(Untyped::new(
        text,
        json!({ "changes": described, "warnings": warnings, "dry_run": scope.dry_run, "diff": diff }),
    ))
}
