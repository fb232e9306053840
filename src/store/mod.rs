//! Handoffs in a project: the folders that hold them, and the files that go with each.
//!
//! A cloned repository can put anything in these folders, so no link in them is followed.

mod add;
mod backup;
mod catalog;
mod entry;
mod find;
mod plan;
mod private;

pub mod root_copy;

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::config::Settings;
use crate::git::Git;
use crate::project::Project;
use crate::secrets::Secrets;
use crate::sys::files;
pub use add::write_new;
pub use backup::plan_beside;
pub use catalog::{Catalog, Skipped};
pub use entry::StoredHandoff;
pub use plan::StoredPlan;

/// The folder at the top of a checkout that holds all that is private, and by default the handoffs too.
const FOLDER: &str = ".handoff";

const DATING_DEADLINE: Duration = Duration::from_secs(1);

pub struct Store {
    project: Project,
    /// The setting `dir`.
    dir: Option<PathBuf>,
    secrets: Secrets,
    /// Dates the files that give no date.
    git: Git,
    /// The project's folder in the user's state directory. Most hooks never need to look for it.
    state_folder: LazyCell<PathBuf, Box<dyn FnOnce() -> PathBuf>>,
}

impl Store {
    pub fn new(
        project: &Project,
        settings: &Settings,
        state_folder: impl FnOnce() -> PathBuf + 'static,
    ) -> Self {
        Self {
            project: project.clone(),
            dir: settings.dir.clone(),
            secrets: settings.secrets.clone(),
            git: Git::new(project, DATING_DEADLINE),
            state_folder: LazyCell::new(Box::new(state_folder)),
        }
    }

    /// Whether a path is in the project or the store, once links are resolved.
    pub fn contains(&self, path: &Path) -> bool {
        if self.project.contains(path) {
            return true;
        }
        let Ok(path) = dunce::canonicalize(path) else {
            return false;
        };
        self.folders()
            .iter()
            .filter_map(|folder| dunce::canonicalize(folder).ok())
            .any(|folder| path.starts_with(folder))
    }

    /// Whether a path reaches its place without a link that the project supplied.
    pub fn is_safe(&self, path: &Path) -> bool {
        self.checkouts()
            .into_iter()
            .all(|checkout| files::has_no_link(checkout, path))
    }

    /// The main worktree, then this one if it is another.
    pub fn checkouts(&self) -> Vec<&Path> {
        let mut checkouts = vec![self.project.main.as_path(), &self.project.root];
        checkouts.dedup();
        checkouts
    }

    /// The folders that hold our own handoffs, the preferred one first and the copies last.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for name in self.dir.as_deref().into_iter().chain([Path::new(FOLDER)]) {
            for checkout in self.checkouts().into_iter().rev() {
                folders.push(checkout.join(name));
            }
        }
        folders.dedup();
        folders.retain(|folder| self.is_safe(folder));
        folders.push(self.backup_folder());
        folders
    }

    fn backup_folder(&self) -> PathBuf {
        self.state_folder.join("handoffs")
    }
}
