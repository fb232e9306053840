//! Carries out an install or an uninstall, or shows what it would do.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::app::caller::SessionChoice;
use crate::app::workspace::Workspace;
use crate::host::Host;
use crate::host::setup::{Scope, Target};
pub use crate::install::InstallOptions;
use crate::install::binary::Binary;
use crate::install::{self, ChangeSet, FileChange, exclude};
use crate::project::Project;
use crate::state::StateDir;
use crate::sys::env;
use crate::text::count;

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
    /// The changes that a person is shown: in a dry run all, and else those that `closing` does not sum up.
    #[serde(skip)]
    pub told: Vec<String>,
    /// What came of it, and what the user does next.
    #[serde(skip)]
    pub closing: String,
}

/// What to say at the end.
struct Closings {
    done: String,
    nothing_to_do: String,
}

/// `future_path` is where an installer will put the binary before the real run.
pub fn install(
    request: &Request,
    options: &InstallOptions,
    future_path: Option<&Path>,
) -> Result<SetupReport> {
    let binary = match future_path {
        Some(path) => Binary::once_at(path)?,
        None => Binary::locate()?,
    };
    let workspace = request.workspace()?;
    let target = target(request.host, workspace.as_ref(), &binary)?;
    let mut plan = install::plan_install(&target, options)?;
    if let Some(workspace) = &workspace {
        ensure_inside(&workspace.project, &plan)?;
        exclude::add(&mut plan, &target, &workspace.project);
        warn_if_tracked(&mut plan, &target, workspace);
        warn_if_doubled(&mut plan, &target, &binary);
    }
    if let Some(choice) = &options.compaction {
        install::choose_compaction(&mut plan, request.host, choice)?;
    }
    binary.plan_copy(&mut plan);
    if let Some(fault) = &target.caveat {
        plan.warnings
            .push(format!("{}; {}", fault.detail, fault.fix));
    }

    let mut done = installed(request, &target, &binary);
    if let Some(choice) = &options.compaction {
        done += &format!("\nCompaction is set to `{choice}`, in every project.");
    }
    let others = request.other_hosts(&binary, |other| {
        let (name, setup) = (other.host.facts().name, other.host.setup());
        let has_folder = other.settings.parent().is_some_and(Path::is_dir);
        let is_here = has_folder || env::find_program(setup.program).is_some();
        // Only the user's own choice sets up a host, and one who named a host has made it.
        let is_news = request.host == Host::default() && is_here && !install::has_manifest(other);
        is_news.then(|| {
            format!(
                "{name} is here too: `{}` sets it up.",
                setup.command("install")
            )
        })
    });
    let closings = Closings {
        done: done + &others,
        nothing_to_do: format!("Already installed; nothing to change.{others}"),
    };
    request.carry_out(plan, closings)
}

/// What an install has done, and what to try now.
fn installed(request: &Request, target: &Target, binary: &Binary) -> String {
    let (host, setup) = (request.host, request.host.setup());
    let (name, skill) = (host.facts().name, host.skill("handoff"));
    let rules = target
        .rules_file
        .as_ref()
        .map_or(&target.settings, |file| &file.path);
    let mut text = format!(
        "Installed for {name}:\n  hooks, which tell each new context what was said and done, in {}\n  \
         rules that let it save and resume without asking you, in {}\n  {skill} and its other skills, in {}\n{}\n",
        target.settings.display(),
        rules.display(),
        target.skills.display(),
        setup.first_step
    );
    let top = env::home().and_then(|home| Some(home.ancestors().last()?.to_owned()));
    let earlier = top.map_or(0, |top| host.transcripts_under(&top).len());
    text += &match earlier {
        0 => "`handoff` in a project lists your work there".to_owned(),
        _ => format!(
            "You have {}: `handoff` in a project lists its own, to pick one up",
            count(earlier, "earlier session")
        ),
    };
    text += &format!(". `{}` checks the setup.", setup.command("doctor"));
    if env::find_program("handoff").is_none() {
        text += &format!(
            "\n`handoff` is not on your PATH. {name} finds it anyway; you can type \"{}\", or add its folder.",
            binary.path
        );
    }
    text
}

/// Erases the state directory after an uninstall, and adds to the report what was in it.
pub fn purge(report: &mut SetupReport) -> Result<()> {
    let state = StateDir::locate()?;
    let contents = state.contents();
    let held = format!(
        "{}, which holds what was kept of {} and backups of {} ({} KB)",
        state.0.display(),
        count(contents.sessions, "session"),
        count(contents.handoffs, "handoff"),
        contents.bytes.div_ceil(1000)
    );
    report.changes.push(format!("erase   {held}"));
    if report.dry_run {
        report.closing += &format!("\nA real run would also erase {held}.");
        return Ok(());
    }
    state
        .purge(&contents)
        .with_context(|| format!("uninstalled, but could not erase all of {held}"))?;
    report.closing += &format!(
        "\nErased {held}. Each project's .handoff/ and HANDOFF.md, and the agents' own transcripts, are still there."
    );
    Ok(())
}

pub fn uninstall(request: &Request) -> Result<SetupReport> {
    let binary = Binary::locate()?;
    let workspace = request.workspace()?;
    let target = target(request.host, workspace.as_ref(), &binary)?;
    let mut plan = install::plan_uninstall(&target)?;
    if let Some(workspace) = &workspace {
        ensure_inside(&workspace.project, &plan)?;
        exclude::remove(&mut plan, &target, &workspace.project);
    }
    let others = request.other_hosts(&binary, |other| {
        let (name, command) = (
            other.host.facts().name,
            other.host.setup().command("uninstall"),
        );
        install::has_manifest(other)
            .then(|| format!("{name} still has it: `{command}` removes that."))
    });
    let path = &binary.path;
    let closings = Closings {
        done: format!(
            "Uninstalled the hooks, rules and skills. Your handoffs stay. So does the binary, {path}.{others}"
        ),
        nothing_to_do: format!("Not installed; nothing to change.{others}"),
    };
    request.carry_out(plan, closings)
}

impl Request {
    /// `None` for the user's install, which must work from any folder.
    fn workspace(&self) -> Result<Option<Workspace>> {
        if !self.in_project {
            return Ok(None);
        }
        Ok(Some(Workspace::of_command(&SessionChoice::default())?))
    }

    /// A line for each other host that `remark` has something to say about.
    fn other_hosts(&self, binary: &Binary, remark: impl Fn(&Target) -> Option<String>) -> String {
        let mut lines = String::new();
        // The commands that a remark names are for the user's install.
        if self.in_project {
            return lines;
        }
        for host in Host::ALL {
            if host != self.host
                && let Ok(other) = host.target(Scope::User, &binary.path)
                && let Some(line) = remark(&other)
            {
                lines += &format!("\n{line}");
            }
        }
        lines
    }

    fn carry_out(&self, plan: ChangeSet, closings: Closings) -> Result<SetupReport> {
        let mut diff = String::new();
        let closing = if plan.changes.is_empty() {
            closings.nothing_to_do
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
            told: plan
                .changes
                .iter()
                .filter(|change| self.dry_run || change.is_notable())
                .filter_map(FileChange::describe)
                .collect(),
            warnings: plan.warnings,
            dry_run: self.dry_run,
            diff,
            closing,
        })
    }
}

fn target(host: Host, workspace: Option<&Workspace>, binary: &Binary) -> Result<Target> {
    let scope = match workspace {
        Some(workspace) => Scope::Project(workspace.project.checkout()),
        None => Scope::User,
    };
    host.target(scope, &binary.path)
}

/// A clone can bring a link that points anywhere.
fn ensure_inside(project: &Project, plan: &ChangeSet) -> Result<()> {
    for change in &plan.changes {
        let mut ancestors = change.path.ancestors();
        let existing = ancestors.find(|part| part.symlink_metadata().is_ok());
        ensure!(
            existing.is_some_and(|part| project.contains(part)),
            "{} leads out of the project through a link; nothing was changed. \
             Remove the link, or install without --project",
            change.path.display()
        );
    }
    Ok(())
}

/// Git ignores nothing that it already tracks.
fn warn_if_tracked(plan: &mut ChangeSet, target: &Target, workspace: &Workspace) {
    let name = workspace.project.name(&target.settings);
    if workspace.git.tracks(&name) {
        plan.warnings.push(format!(
            "git tracks {name}, and the hooks in it name a path on this machine; do not commit them"
        ));
    }
}

fn warn_if_doubled(plan: &mut ChangeSet, target: &Target, binary: &Binary) {
    if let Ok(for_user) = target.host.target(Scope::User, &binary.path)
        && for_user.skills != target.skills
        && install::has_manifest(&for_user)
    {
        plan.warnings.push(format!(
            "it is installed for all your projects too, so each hook is registered twice here; `{}` \
             removes that install",
            target.host.setup().command("uninstall")
        ));
    }
}
