//! Visits the project's files: all that git does not ignore, in submodules too, but not our own.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::app::workspace::Workspace;
use crate::host::Host;
use crate::project;
use crate::store::root_copy;
use crate::sys::files;

/// Outside git the project can be a whole home folder.
const ENTRIES_OUTSIDE_GIT: usize = 20_000;

/// One folder of the project.
pub struct Folder {
    pub path: PathBuf,
    pub metadata: Metadata,
    /// Links count as files.
    pub files: Vec<(PathBuf, Metadata)>,
    /// What it holds that is not the project's.
    pub skipped: Vec<PathBuf>,
}

/// Whether a path is ours or a host's, or a cache that nobody commits.
pub fn is_no_work(workspace: &Workspace, path: &Path) -> bool {
    let Ok(inside) = path.strip_prefix(&workspace.project.root) else {
        return true;
    };
    let name = inside.to_string_lossy();
    // A host writes its local settings whenever the user allows a command for good.
    let is_hosts = |host: &Host| inside.starts_with(host.facts().project_folder);
    let is_store = |dir: &PathBuf| {
        dir.file_name().is_some() && path.starts_with(workspace.project.root.join(dir))
    };
    name.starts_with(root_copy::NAME)
        || name.starts_with(".handoff")
        || inside
            .iter()
            .any(|part| part == "__pycache__" || part == ".DS_Store")
        || (name.contains(".local.") && Host::ALL.iter().any(is_hosts))
        || workspace.settings.dir.as_ref().is_some_and(is_store)
        || (project::is_checkout(path) && workspace.project.is_sibling(path))
}

/// Going through the files gets half of the time that git has, which is less in a hook.
pub fn deadline(workspace: &Workspace) -> Instant {
    Instant::now() + workspace.git.patience / 2
}

pub fn walk(workspace: &Workspace, mut visit: impl FnMut(Folder)) -> Result<()> {
    let in_git = workspace.project.git_dir.is_some();
    let deadline = deadline(workspace);
    let mut ignored = HashSet::new();
    let mut entries = 0;
    let mut pending = vec![workspace.project.root.clone()];
    while let Some(path) = pending.pop() {
        if project::is_checkout(&path) {
            ignored.extend(workspace.git.nested(&path).ignored()?);
        }
        let unreadable = || format!("cannot read {}", workspace.project.name(&path));
        let mut files = Vec::new();
        let mut skipped = Vec::new();
        for entry in fs::read_dir(&path).with_context(unreadable)? {
            let entry = entry.with_context(unreadable)?;
            let child = entry.path();
            let metadata = child.symlink_metadata().with_context(unreadable)?;
            let is_skipped = entry.file_name() == ".git"
                || ignored.contains(&child)
                || is_no_work(workspace, &child)
                || (!in_git && metadata.is_dir() && is_generated(&child));
            if is_skipped || (!metadata.is_file() && files::is_device(&child)) {
                skipped.push(child);
            } else if metadata.is_dir() {
                pending.push(child);
            } else {
                files.push((child, metadata));
            }
            entries += 1;
            let has_room = in_git || entries <= ENTRIES_OUTSIDE_GIT;
            ensure!(
                has_room && Instant::now() < deadline,
                "the project has too many files"
            );
        }
        let metadata = path.metadata().with_context(unreadable)?;
        visit(Folder {
            path,
            metadata,
            files,
            skipped,
        });
    }
    Ok(())
}

/// Stands in for ignore rules outside git.
fn is_generated(folder: &Path) -> bool {
    folder.ends_with("node_modules")
        || ["CACHEDIR.TAG", "pyvenv.cfg"]
            .iter()
            .any(|mark| folder.join(mark).exists())
}
