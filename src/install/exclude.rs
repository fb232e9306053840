//! Keeps a project install out of git, since its files hold this machine's paths.
//!
//! The patterns go in the repository's `info/exclude`, which is itself never committed.

use std::path::{Path, PathBuf};

use super::change::{ChangeSet, Detail};
use super::{backup_path, skills};
use crate::host::setup::Target;
use crate::project::Project;
use crate::text::Markers;

pub fn add(plan: &mut ChangeSet, target: &Target, project: &Project) {
    let mut paths = vec![target.settings.clone(), backup_path(target)];
    paths.extend(target.rules_file.iter().map(|rules| rules.path.clone()));
    for skill in skills::names(target) {
        paths.push(target.skills.join(skill));
    }
    let patterns: Vec<String> = paths.iter().map(|path| pattern(project, path)).collect();
    let Some(file) = file(project) else {
        return;
    };
    let Ok(old) = target.host.read_exact(&file) else {
        let (file, patterns) = (file.display(), patterns.join(" "));
        let warning =
            format!("{file} cannot be edited as UTF-8; keep these out of git: {patterns}");
        return plan.warnings.push(warning);
    };
    let new = markers(target, project).put(old.as_deref().unwrap_or(""), &patterns.join("\n"));
    plan.edit(&file, old, Some(new), Detail::Diff);
}

pub fn remove(plan: &mut ChangeSet, target: &Target, project: &Project) {
    if let Some(file) = file(project)
        && let Ok(Some(old)) = target.host.read_exact(&file)
    {
        let new = markers(target, project).remove(&old);
        plan.edit(&file, Some(old), Some(new), Detail::Diff);
    }
}

fn file(project: &Project) -> Option<PathBuf> {
    Some(project.git_dir.as_ref()?.join("info").join("exclude"))
}

/// Worktrees share the file, so each install has a block of its own.
fn markers(target: &Target, project: &Project) -> Markers {
    let mut owner = target.host.facts().name.to_owned();
    if project.root != project.main {
        let worktree = project.root.file_name().unwrap_or_default();
        owner += &format!(" in {}", worktree.display());
    }
    Markers {
        begin: format!("# handoff:begin ({owner})"),
        end: format!("# handoff:end ({owner})"),
    }
}

fn pattern(project: &Project, path: &Path) -> String {
    let inside = path
        .strip_prefix(&project.root)
        .or_else(|_| path.strip_prefix(&project.main))
        .unwrap_or(path);
    format!("/{}", inside.to_string_lossy().replace('\\', "/"))
}
