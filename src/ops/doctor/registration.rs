//! Checks what an install puts in place: the hooks, the binary that they run, the skills and the rules.

use std::path::Path;

use super::{Checks, DEADLINE};
use crate::host::event::EVENTS;
use crate::host::setup::{Checkout, Fault, Inspection, Scope, Target};
use crate::host::{Host, registration};
use crate::install::{self, skills};

use crate::app::workspace::Workspace;
use crate::project::Project;
use crate::sys::env;
use crate::sys::files;
use crate::sys::process::Program;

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
            "put handoff on PATH".to_owned()
        } else {
            reinstall(host)
        };
        let detail = format!("the hooks run `{binary}`, which is not there");
        checks.fail("binary", Fault::new(detail, fix));
        return None;
    };
    versions(checks, host, root, &path);
    if let Some(target) = installed_target(host, &workspace.project, &binary, inspection) {
        skill_files(checks, &target, inspection);
        rules(checks, &target, inspection);
    } else {
        // The plugin brings its own skills and rules, which settings can still get in the way of.
        for fault in &inspection.hidden_skills {
            checks.fail("skills", fault.clone());
        }
        for fault in &inspection.prompts {
            checks.fail("permission rules", fault.clone());
        }
    }
    Some(binary)
}

/// Returns the binary of the first hook.
fn hooks(checks: &mut Checks, host: Host, inspection: &Inspection) -> Option<String> {
    let mut first = None;
    let mut missing = Vec::new();
    let mut is_double = false;
    for event in EVENTS {
        let mut binaries = Vec::new();
        for file in &inspection.settings {
            for hook in registration::registered(&file.value, event) {
                if hook.call.arguments == host.setup().hook_arguments {
                    binaries.push(hook.call.binary);
                }
            }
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
        faults.push(Fault::new(detail, reinstall(host)));
    }
    if is_double {
        let (ways, install) = (
            host.setup().ways_to_unregister,
            host.setup().command("install"),
        );
        faults.push(Fault::new(
            "the hooks are registered twice, which does no harm but doubles their cost",
            format!("keep one: {ways}; `{install}` drops repeats within a file"),
        ));
    }
    let sound = if inspection.has_plugin {
        "every event, through the plugin"
    } else {
        "one hook for each event"
    };
    checks.add("registration", faults, sound);
    first
}

/// The hooks' binary, and the one that the model's shell finds, must both be this release.
fn versions(checks: &mut Checks, host: Host, root: &Path, registered: &Path) {
    let on_path = env::find_program(ON_PATH);
    for path in [Some(registered), on_path.as_deref()].into_iter().flatten() {
        let answer = Program::new(&path.to_string_lossy(), root, ["--version"])
            .and_then(|program| program.text(DEADLINE))
            .unwrap_or_default();
        if answer.trim() != concat!("handoff ", env!("CARGO_PKG_VERSION")) {
            let fault = Fault::new(
                format!("{} is another version or another program", path.display()),
                format!("remove or replace it, then {}", reinstall(host)),
            );
            return checks.fail("binary", fault);
        }
    }
    checks.pass("binary", registered.display().to_string());
}

/// The install that registered the hooks. The plugin has none.
fn installed_target(
    host: Host,
    project: &Project,
    binary: &str,
    inspection: &Inspection,
) -> Option<Target> {
    let has_hooks = |target: &Target| {
        let mut files = inspection.settings.iter();
        files.any(|file| file.path == target.settings && registration::has_our_hooks(&file.value))
    };
    let here = project.checkout();
    let main = Checkout {
        root: here.main,
        ..here
    };
    // A host can apply the main worktree's hooks here, so the skills tell which install it is.
    [Scope::User, Scope::Project(here), Scope::Project(main)]
        .into_iter()
        .filter_map(|scope| host.target(scope, binary).ok())
        .filter(has_hooks)
        .min_by_key(|target| !install::has_manifest(target))
}

fn skill_files(checks: &mut Checks, target: &Target, inspection: &Inspection) {
    let mut faults = inspection.hidden_skills.clone();
    let names = skills::not_current(target);
    if !names.is_empty() {
        faults.push(Fault::new(
            format!("missing, outdated or edited: {}", names.join(", ")),
            format!(
                "{}, with --force if you edited them",
                reinstall(target.host)
            ),
        ));
    }
    let summary = target.host.setup().skills_summary;
    checks.add("skills", faults, format!("{summary} are current"));
}

fn rules(checks: &mut Checks, target: &Target, inspection: &Inspection) {
    let mut missing = target.registration.rules.clone();
    for file in &inspection.settings {
        missing.retain(|rule| !registration::allows(&file.value, rule));
    }
    if let Some(rules) = &target.rules_file {
        let found = files::read_text(&rules.path, files::DRAFT_BYTES);
        if !matches!(found, Ok(Some(text)) if text.contains(&rules.text)) {
            missing.push(format!("those in {}", rules.path.display()));
        }
    }
    let mut faults = inspection.prompts.clone();
    faults.extend(target.caveat.clone());
    if !missing.is_empty() {
        let detail = format!("missing: {}", missing.join(", "));
        faults.push(Fault::new(detail, reinstall(target.host)));
    }
    checks.add(
        "permission rules",
        faults,
        "saving and resuming need no prompt",
    );
}

fn reinstall(host: Host) -> String {
    format!("run `{}`", host.setup().command("install"))
}
