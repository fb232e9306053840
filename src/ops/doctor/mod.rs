//! Tests each link from the host's settings to a briefing. A hook that fails open looks the same
//! working or broken.

mod activity;
mod checks;
mod environment;
mod registration;
mod sample;

use std::time::Duration;

use serde::Serialize;

use crate::app::workspace::Workspace;
use crate::config::Compaction;
use crate::host::Host;
use crate::host::registration::has_our_hooks;
use crate::host::setup::{Fault, Inspection};
use checks::{Check, Checks};

/// For each program that `doctor` runs.
const DEADLINE: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    pub hosts: Vec<Host>,
    pub checks: Vec<Check>,
}

/// With no host named, each that has our hooks is checked. If none has, the default one says what is missing.
pub fn run(workspace: &Workspace, named: Option<Host>) -> Diagnosis {
    let inspect = |host: Host| (host, host.inspect(workspace.project.checkout()));
    let is_installed = |(_, inspection): &(Host, Inspection)| {
        let mut files = inspection.settings.iter();
        inspection.has_plugin || files.any(|file| has_our_hooks(&file.value))
    };
    let asked = Host::ALL
        .into_iter()
        .filter(|host| named.is_none_or(|named| named == *host));
    let (mut checked, mut others): (Vec<_>, Vec<_>) = asked.map(inspect).partition(is_installed);
    if checked.is_empty() {
        checked.push(others.remove(0));
    }
    let hosts = checked.iter().map(|(host, _)| *host).collect();
    let mut checks = Checks::default();
    for (host, inspection) in checked {
        let of_host = check_host(workspace, host, &inspection).0.into_iter();
        let host = Some(host);
        checks
            .0
            .extend(of_host.map(|check| Check { host, ..check }));
    }
    environment::git_version(&mut checks, workspace);
    environment::folders(&mut checks, workspace);
    activity::swallowed_errors(&mut checks, workspace);
    Diagnosis {
        ok: checks.0.iter().all(|check| check.ok),
        hosts,
        checks: checks.0,
    }
}

fn check_host(workspace: &Workspace, host: Host, inspection: &Inspection) -> Checks {
    let mut checks = Checks::default();
    let mut sessions = workspace.state.sessions();
    sessions.retain(|session| session.host == host);
    sessions.sort_by_key(|session| std::cmp::Reverse(session.last_seen()));

    settings(&mut checks, workspace, host, inspection);
    let binary = registration::check(&mut checks, workspace, host, inspection);
    let version = activity::transcript(&mut checks, workspace, host, &sessions);
    environment::host_version(&mut checks, workspace, host, version);
    if let Some(binary) = binary {
        sample::check(&mut checks, host, &binary);
        activity::unseen_session(&mut checks, workspace, host, inspection);
    }
    activity::last_fired(&mut checks, workspace, &sessions);
    checks
}

fn settings(checks: &mut Checks, workspace: &Workspace, host: Host, inspection: &Inspection) {
    let ours = &workspace.settings;
    let mut invalid = inspection.invalid.clone();
    for problem in ours.errors.iter().chain(&ours.ignored) {
        invalid.push(Fault::new(problem, "correct or remove that setting"));
    }
    let valid = format!("{}'s and handoff's own are valid", host.facts().name);
    checks.add("settings", invalid, valid);

    let mut blockers = inspection.blockers.clone();
    if ours.disable {
        blockers.push(Fault::new(
            "HANDOFF_DISABLE, or the setting `disable`, keeps the hooks from running",
            "unset the variable, or take the setting out of config.toml and the project's .handoff.toml",
        ));
    }
    checks.add("hooks enabled", blockers, "nothing switches them off");

    if host.facts().runs_mods {
        let detail = match ours.compaction {
            Compaction::Instant => {
                "instant, with no model call; `handoff install --compaction host` undoes that"
            }
            Compaction::Host => {
                "host, by its summariser; `handoff install --compaction instant` spares the wait"
            }
        };
        checks.pass("compaction", detail);
    }
}
