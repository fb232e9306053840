//! Checks what handoff needs of the machine: a recent enough host and git, and folders with room to write in.

use std::path::Path;

use super::{Checks, DEADLINE};
use crate::app::workspace::Workspace;
use crate::host::Host;
use crate::host::setup::{Fault, Version};
use crate::sys::process::Program;

/// Room for the snapshot of a very long session, and for the copy that replaces it.
const ENOUGH_SPACE: u64 = 64 << 20;

/// `from_transcript` stands in where the host is not on PATH, as in a desktop app.
pub fn host_version(
    checks: &mut Checks,
    workspace: &Workspace,
    host: Host,
    from_transcript: Option<String>,
) {
    let setup = host.setup();
    let asked = Program::new(setup.program, &workspace.project.root, ["--version"])
        .and_then(|program| program.text(DEADLINE));
    let Some(text) = asked.ok().or(from_transcript) else {
        return checks.pass(host.facts().name, "not on PATH, so its version is unknown");
    };
    let version = Version::find(&text);
    let mut faults = Vec::new();
    for need in setup.version_needs {
        if version < need.since {
            faults.push(Fault::new(
                format!(
                    "version {version} is too old: {} {}",
                    need.needed_by, need.since
                ),
                format!("upgrade it: `{}`", setup.upgrade_command),
            ));
        }
    }
    checks.add(host.facts().name, faults, format!("version {version}"));
}

pub fn git_version(checks: &mut Checks, workspace: &Workspace) {
    let oldest = Version([2, 26, 0]);
    // Without Apple's developer tools, starting git opens a dialog.
    if workspace.project.git_dir.is_none() {
        let detail = format!("not needed here; a repository needs {oldest}");
        return checks.pass("git", detail);
    }
    let asked = Program::new("git", &workspace.project.root, ["--version"])
        .and_then(|program| program.text(DEADLINE));
    let detail = match asked.map(|text| Version::find(&text)) {
        Ok(version) if version >= oldest => {
            return checks.pass(
                "git",
                format!("recent enough; {oldest} is the oldest that works"),
            );
        }
        Ok(version) => format!("version {version} is too old to compare work with"),
        Err(error) => format!("{error:#}, so no work is compared"),
    };
    checks.fail(
        "git",
        Fault::new(detail, format!("install git {oldest} or later")),
    );
}

pub fn folders(checks: &mut Checks, workspace: &Workspace) {
    let state = &workspace.state.0;
    let handoffs = match &workspace.settings.dir {
        Some(dir) => workspace.project.root.join(dir),
        None => workspace.project.main.join(".handoff"),
    };
    let mut faults = Vec::new();
    faults.extend(folder_fault(
        state,
        "make it writable, or set HANDOFF_STATE_DIR",
    ));
    let fix = "make it a writable folder, or set `dir`";
    match folder_fault(&handoffs, fix) {
        Some(fault) => faults.push(fault),
        None if workspace.store.is_safe(&handoffs) => {}
        None => {
            let folder = handoffs.display();
            let detail = format!("{folder} is a link, which handoff does not follow");
            faults.push(Fault::new(detail, fix));
        }
    }
    let writable = format!(
        "{} and {} are writable",
        state.display(),
        handoffs.display()
    );
    checks.add("folders", faults, writable);
}

/// A folder that does not exist yet is judged by the nearest one above it that does.
fn folder_fault(folder: &Path, fix: &str) -> Option<Fault> {
    let nearest = folder
        .ancestors()
        .find(|part| part.symlink_metadata().is_ok())
        .unwrap_or(folder);
    if let Err(error) = tempfile::tempfile_in(nearest) {
        let detail = format!("cannot write in {}: {}", folder.display(), error.kind());
        return Some(Fault::new(detail, fix));
    }
    space_fault(folder, fs4::available_space(nearest).ok()?)
}

fn space_fault(folder: &Path, free_bytes: u64) -> Option<Fault> {
    if free_bytes >= ENOUGH_SPACE {
        return None;
    }
    let (folder, free) = (folder.display(), free_bytes >> 20);
    Some(Fault::new(
        format!("the disk of {folder} has {free} MiB free, so a save or a snapshot may fail"),
        format!("free at least {} MiB there", ENOUGH_SPACE >> 20),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_short_disk_is_a_fault() {
        assert!(space_fault(Path::new("state"), ENOUGH_SPACE).is_none());
        assert_eq!(
            space_fault(Path::new("state"), 3 << 20).unwrap().detail,
            "the disk of state has 3 MiB free, so a save or a snapshot may fail"
        );
    }
}
