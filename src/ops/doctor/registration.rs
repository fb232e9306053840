//! Checks what an install puts in place: the hooks, the binary that they run, the skills and the rules.

use std::path::Path;

use super::{Checks, DEADLINE};
use crate::host::setup::{Fault, Inspection, Scope, Target};
use crate::host::{Host, registration};
use crate::install::skills;
use crate::ops::workspace::Workspace;
use crate::sys::env;
use crate::sys::process::Program;

const REINSTALL: &str = "run `handoff install`";
/// What the plugin's hooks and the skills run.
const ON_PATH: &str = "handoff";

/// Returns the binary that the host would run, if it is there.
pub fn check(
    checks: &mut Checks,
    workspace: &Workspace,
    host: Host,
    inspection: &Inspection,
) -> Option<String> {
    let root = &workspace.project.root;
    let binary = hooks(checks, host, inspection)?;
    let Some(path) = env::find_program(&binary).filter(|path| path.is_file()) else {
        let fix = if inspection.has_plugin {
            "put handoff on PATH"
        } else {
            REINSTALL
        };
        let detail = format!("the hooks run `{binary}`, which is not there");
        checks.fail("binary", Fault::new(detail, fix));
        return None;
    };
    versions(checks, root, &path);
    if let Some(target) = installed_target(host, root, &binary, inspection) {
        skill_files(checks, &target);
        rules(checks, &target, inspection);
    }
    Some(binary)
}

/// Returns the binary of the first hook.
fn hooks(checks: &mut Checks, host: Host, inspection: &Inspection) -> Option<String> {
    let mut first = None;
    let mut missing = Vec::new();
    let mut is_double = false;
    for &event in host.setup().events {
        let mut binaries = Vec::new();
        for file in &inspection.settings {
            binaries.extend(registration::binaries(&file.value, event));
        }
        if inspection.has_plugin {
            binaries.push(ON_PATH.to_owned());
        }
        if binaries.is_empty() {
            missing.push(event);
        }
        is_double |= binaries.len() > 1;
        first = first.or(binaries.into_iter().next());
    }
    let mut faults = Vec::new();
    if !missing.is_empty() {
        let detail = format!("no hook for {}", missing.join(", "));
        faults.push(Fault::new(detail, REINSTALL));
    }
    if is_double {
        let ways = host.setup().ways_to_unregister;
        faults.push(Fault::new(
            "the hooks are registered twice, which does no harm but doubles their cost",
            format!("keep one: {ways}; `handoff install` drops repeats within a file"),
        ));
    }
    let sound = if inspection.has_plugin {
        "every event, through the plugin"
    } else {
        "every event, once"
    };
    checks.add("registration", faults, sound);
    first
}

/// The hooks' binary, and the one that the model's shell finds, must both be this release.
fn versions(checks: &mut Checks, root: &Path, registered: &Path) {
    let on_path = env::find_program(ON_PATH);
    for path in [Some(registered), on_path.as_deref()].into_iter().flatten() {
        let answer = Program::new(&path.to_string_lossy(), root, ["--version"])
            .and_then(|program| program.text(DEADLINE))
            .unwrap_or_default();
        if answer.trim() != concat!("handoff ", env!("CARGO_PKG_VERSION")) {
            let fault = Fault::new(
                format!("{} is another version or another program", path.display()),
                "remove or replace it, then run `handoff install`",
            );
            return checks.fail("binary", fault);
        }
    }
    checks.pass("binary", registered.display().to_string());
}

/// The install that registered the hooks. The plugin has none.
fn installed_target(
    host: Host,
    root: &Path,
    binary: &str,
    inspection: &Inspection,
) -> Option<Target> {
    let has_hooks = |target: &Target| {
        let mut files = inspection.settings.iter();
        files.any(|file| file.path == target.settings && registration::has_our_hooks(&file.value))
    };
    [Scope::User, Scope::Project(root)]
        .into_iter()
        .filter_map(|scope| host.target(scope, binary).ok())
        .find(has_hooks)
}

fn skill_files(checks: &mut Checks, target: &Target) {
    let names = skills::not_current(target);
    if names.is_empty() {
        let summary = target.host.setup().skills_summary;
        return checks.pass("skills", format!("{summary} are current"));
    }
    let fault = Fault::new(
        format!("missing, outdated or edited: {}", names.join(", ")),
        "run `handoff install`, with --force if you edited them",
    );
    checks.fail("skills", fault);
}

fn rules(checks: &mut Checks, target: &Target, inspection: &Inspection) {
    let mut missing = target.registration.rules.clone();
    for file in &inspection.settings {
        missing.retain(|rule| !registration::allows(&file.value, rule));
    }
    if missing.is_empty() {
        return checks.pass("permission rules", "saving and resuming need no prompt");
    }
    let detail = format!("missing: {}", missing.join(", "));
    checks.fail("permission rules", Fault::new(detail, REINSTALL));
}
