//! The path by which the hooks run this program. It must outlive an upgrade and a cache purge.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::change::ChangeSet;
use crate::shell;
use crate::sys::env;

/// Folders that a package manager empties or replaces as it likes.
const PACKAGE_FOLDERS: [&str; 3] = ["node_modules", "_npx", ".cache"];

pub struct Binary {
    /// As it is registered.
    pub path: String,
    /// The running program, if `path` is to be a copy of it.
    original: Option<PathBuf>,
}

impl Binary {
    /// A link that leads to the running program, else the program itself, else a copy in a folder of ours.
    pub fn locate() -> Result<Self> {
        let running = running()?;
        let started_as = std::env::args_os().next().map(std::path::absolute);
        let candidates = [
            started_as.and_then(Result::ok),
            env::find_program("handoff"),
        ];
        let leads_here = |path: &PathBuf| dunce::canonicalize(path).is_ok_and(|to| to == running);
        let links = candidates.into_iter().flatten().filter(leads_here);
        if let Some(path) = links.chain([running.clone()]).find(|path| will_last(path)) {
            return Self::new(&path, None);
        }
        Self::copy_of(running)
    }

    /// What `locate` will find once the running program has been copied to `path` and is started there.
    pub fn once_at(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path)?;
        if will_last(&path) {
            return Self::new(&path, None);
        }
        Self::copy_of(running()?)
    }

    fn copy_of(running: PathBuf) -> Result<Self> {
        let name = format!("handoff{}", std::env::consts::EXE_SUFFIX);
        Self::new(&env::data_dir()?.join("bin").join(name), Some(running))
    }

    pub fn plan_copy(&self, plan: &mut ChangeSet) {
        let Some(original) = &self.original else {
            return;
        };
        let present = std::fs::read(&self.path).ok();
        if present.is_none() || present != std::fs::read(original).ok() {
            plan.copy_program(Path::new(&self.path), original);
        }
    }

    fn new(path: &Path, original: Option<PathBuf>) -> Result<Self> {
        let mut path = path
            .to_str()
            .context("this binary's path is not Unicode; move it")?
            .to_owned();
        if cfg!(windows) {
            path = path.replace('\\', "/");
        }
        Ok(Self { path, original })
    }
}

fn running() -> Result<PathBuf> {
    std::env::current_exe()
        .and_then(dunce::canonicalize)
        .context("cannot tell where this binary is")
}

fn will_last(path: &Path) -> bool {
    let is_passing = |part: Component| {
        let name = part.as_os_str().to_string_lossy();
        // A folder named after this version goes at the next upgrade.
        part == Component::ParentDir
            || PACKAGE_FOLDERS.contains(&name.as_ref())
            || name.contains(env!("CARGO_PKG_VERSION"))
    };
    // Hooks are known as ours by the program's name.
    shell::is_handoff(&path.to_string_lossy()) && !path.components().any(is_passing)
}
