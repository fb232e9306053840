//! A folder for each project, with its list of sessions and the copies of its handoffs.
//!
//! A project is known by two aliases, either of which leads to its folder: its fingerprint on disk, which outlives
//! a rename, and its path, which outlives a fresh clone from the same origin.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::StateDir;
use crate::project::Project;
use crate::record::Receipt;
use crate::sys::files;
use crate::text::hash;

pub struct ProjectState {
    folder: PathBuf,
    places: Places,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Places {
    /// The main worktree, or the git folder of a repository that has none.
    anchor: PathBuf,
    /// Where the anchor was before it was renamed.
    former: Vec<PathBuf>,
    /// Of the one folder that is this project now.
    fingerprint: Option<String>,
    /// The hash of where the repository was cloned from.
    origin: Option<String>,
}

impl StateDir {
    /// Writes nothing, so it works in a sandbox.
    pub fn project(&self, project: &Project) -> ProjectState {
        let anchor = anchor_of(project);
        let path = anchor.to_string_lossy().into_owned();
        let here = Places {
            fingerprint: fingerprint(&anchor),
            origin: project.origin().map(hash),
            former: Vec::new(),
            anchor,
        };
        let by_fingerprint = || {
            let known = self.project_by_alias(here.fingerprint.as_ref()?)?;
            // One folder that is mounted in two places is a project in each.
            let has_moved = || fingerprint(known.anchor()) != here.fingerprint;
            (known.places.is_same_folder(&here) && (known.anchor() == here.anchor || has_moved()))
                .then_some(known)
        };
        let by_path = || {
            let known = self.project_by_alias(&path)?;
            let is_clone = here.origin.is_some() && known.places.origin == here.origin;
            (known.anchor() == here.anchor && (is_clone || known.places.is_same_folder(&here)))
                .then_some(known)
        };
        let Some(ProjectState { folder, places }) = by_fingerprint().or_else(by_path) else {
            let key = hash(path + here.fingerprint.as_deref().unwrap_or(""));
            return ProjectState {
                folder: self.0.join("projects").join(key),
                places: here,
            };
        };
        let mut former = places.former;
        if places.anchor != here.anchor {
            former.push(places.anchor);
        }
        ProjectState {
            folder,
            places: Places { former, ..here },
        }
    }

    /// Every project that has been registered.
    pub fn projects(&self) -> Vec<ProjectState> {
        let folders = files::subfolders(&self.0.join("projects"));
        folders.into_iter().filter_map(ProjectState::read).collect()
    }

    fn project_by_alias(&self, alias: &str) -> Option<ProjectState> {
        let projects = self.0.join("projects");
        let key = files::read_text(&alias_file(&projects, alias), files::DRAFT_BYTES).ok()??;
        Receipt::is_hash(&key).then(|| ProjectState::read(projects.join(key)))?
    }
}

impl ProjectState {
    /// Call [`Self::register`] before writing here.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn key(&self) -> String {
        let name = self.folder.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// The main worktree, or the git folder of a repository that has none.
    pub fn anchor(&self) -> &Path {
        &self.places.anchor
    }

    /// Where a path from before the project was renamed leads today.
    pub fn present_path(&self, path: &Path) -> PathBuf {
        if !path.starts_with(&self.places.anchor) {
            for former in &self.places.former {
                if let Ok(inside) = path.strip_prefix(former) {
                    return self.places.anchor.join(inside).components().collect();
                }
            }
        }
        path.to_owned()
    }

    /// Makes the folder findable. Writes only what has changed.
    pub fn register(&self) -> Result<()> {
        write_if_changed(
            &self.folder.join("project.json"),
            &files::to_json(&self.places)?,
        )?;
        let projects = self.folder.parent().context("the state has no folder")?;

        let path = self.places.anchor.to_string_lossy().into_owned();
        for alias in [Some(path), self.places.fingerprint.clone()]
            .iter()
            .flatten()
        {
            write_if_changed(&alias_file(projects, alias), self.key().as_bytes())?;
        }
        Ok(())
    }

    fn read(folder: PathBuf) -> Option<Self> {
        let places = files::read_json(&folder.join("project.json")).ok()??;
        Some(Self { folder, places })
    }
}

impl Places {
    /// True unless the fingerprints show otherwise.
    fn is_same_folder(&self, other: &Places) -> bool {
        match (&self.fingerprint, &other.fingerprint) {
            (Some(own), Some(theirs)) => own == theirs,
            _ => true,
        }
    }
}

fn anchor_of(project: &Project) -> PathBuf {
    match &project.git_dir {
        Some(git_dir) if !git_dir.ends_with(".git") => git_dir.clone(),
        _ => project.main.clone(),
    }
}

/// What stays the same when a folder is renamed. An inode alone would not do: a new folder often gets the
/// inode of one just deleted. `None` where the file system keeps no time of creation.
fn fingerprint(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    let created = jiff::Timestamp::try_from(metadata.created().ok()?).ok()?;
    // Wine gives the time of the last change in its place.
    #[cfg(windows)]
    if metadata.created().ok() == metadata.modified().ok() {
        return None;
    }
    #[cfg(unix)]
    let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let inode = 0;
    Some(format!("{inode} {created}"))
}

fn alias_file(projects: &Path, alias: &str) -> PathBuf {
    projects.join("aliases").join(hash(alias))
}

fn write_if_changed(path: &Path, bytes: &[u8]) -> Result<()> {
    if files::read(path, files::DRAFT_BYTES)?.as_deref() == Some(bytes) {
        return Ok(());
    }
    files::write(path, bytes)
}
