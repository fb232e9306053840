//! Finds a project's folders without starting git, since this runs on every prompt.

use std::path::{Path, PathBuf};

use crate::host::setup::Checkout;
use crate::sys::{env, files};

#[derive(Debug, Clone)]
pub struct Project {
    /// The top of this checkout. Outside git, the folder that the session started in.
    pub root: PathBuf,
    /// The top of the repository's main worktree, which outlives the others.
    pub main: PathBuf,
    /// The `.git` folder that all worktrees share.
    pub git_dir: Option<PathBuf>,
}

impl Project {
    /// `started_in` is asked only outside git.
    pub fn locate(folder: &Path, started_in: impl FnOnce() -> Option<PathBuf>) -> Self {
        let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = real(folder);
        let Some((root, git_dir)) = folder
            .ancestors()
            .find_map(|root| Some((root, shared_git_dir(root)?)))
        else {
            let has_store = || {
                folder.ancestors().find(|root| {
                    root.join(".handoff").is_dir()
                        && !files::is_anothers(&root.join(".handoff"))
                        && Some(*root) != env::home().as_deref()
                })
            };
            let root = started_in().filter(|path| path.is_dir()).map_or_else(
                || has_store().unwrap_or(&folder).to_owned(),
                |path| real(&path),
            );
            return Self {
                main: root.clone(),
                root,
                git_dir: None,
            };
        };
        // A submodule's or a bare repository's git folder has no checkout around it.
        let main = match git_dir.parent() {
            Some(checkout) if git_dir.ends_with(".git") => checkout,
            _ => root,
        };
        Self {
            root: root.to_owned(),
            main: main.to_owned(),
            git_dir: Some(git_dir),
        }
    }

    /// Whether an existing path lies in this checkout or the main one, once links are resolved.
    pub fn contains(&self, path: &Path) -> bool {
        dunce::canonicalize(path)
            .is_ok_and(|path| path.starts_with(&self.root) || path.starts_with(&self.main))
    }

    /// The address of the repository's first remote.
    pub fn origin(&self) -> Option<String> {
        let config = self.git_dir.as_ref()?.join("config");
        let text = files::read_text(&config, files::DRAFT_BYTES).ok()??;
        let mut lines = text.lines();
        lines.find_map(|line| Some(line.trim().strip_prefix("url = ")?.to_owned()))
    }

    /// The top of each of the repository's worktrees, this one first.
    pub fn checkouts(&self) -> Vec<PathBuf> {
        let mut tops = vec![self.root.clone()];
        let linked = self
            .git_dir
            .iter()
            .flat_map(|dir| files::subfolders(&dir.join("worktrees")));
        let top_of = |folder: PathBuf| {
            let marker = files::read_text(&folder.join("gitdir"), files::DRAFT_BYTES).ok()??;
            dunce::canonicalize(folder.join(marker.trim()).parent()?).ok()
        };
        let others = linked.filter_map(top_of).chain([self.main.clone()]);
        tops.extend(others.filter(|top| self.is_sibling(top)));
        tops
    }

    /// The top of the worktree that holds a folder, or else of this one.
    pub fn checkout_of(&self, folder: &Path) -> PathBuf {
        let mut tops = folder.ancestors().take_while(|top| *top != self.root);
        tops.find(|top| self.is_sibling(top))
            .unwrap_or(&self.root)
            .to_owned()
    }

    /// The folders that a host's settings can be in.
    pub fn checkout(&self) -> Checkout<'_> {
        Checkout {
            root: &self.root,
            main: &self.main,
        }
    }

    /// Another worktree's folder, as short as a person would type it from this one.
    pub fn way_to(&self, folder: &Path) -> String {
        let beside = self
            .root
            .parent()
            .and_then(|parent| folder.strip_prefix(parent).ok());
        match beside {
            Some(beside) if !folder.starts_with(&self.root) => {
                format!("../{}", beside.display()).replace(std::path::MAIN_SEPARATOR, "/")
            }
            _ => self.name(folder),
        }
    }

    /// Whether a folder is another worktree of this repository.
    pub fn is_sibling(&self, folder: &Path) -> bool {
        folder != self.root && self.git_dir.is_some() && shared_git_dir(folder) == self.git_dir
    }

    /// A path as short as it can be from the top of the checkout.
    pub fn name(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) => inside
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => path.display().to_string(),
        }
    }
}

/// Whether a folder is the top of a checkout that git would work in.
pub fn is_checkout(folder: &Path) -> bool {
    shared_git_dir(folder).is_some()
}

fn shared_git_dir(root: &Path) -> Option<PathBuf> {
    let marker = root.join(".git");
    let metadata = marker.metadata().ok()?;
    if files::is_anothers(&marker) && !is_safe_directory(root) {
        return None;
    }
    if metadata.is_dir() {
        return marker.join("HEAD").exists().then_some(marker);
    }
    let line = |path: &Path| files::read_text(path, files::DRAFT_BYTES).ok().flatten();
    let own = root.join(line(&marker)?.strip_prefix("gitdir:")?.trim());
    let shared = line(&own.join("commondir"))
        .map_or_else(|| own.clone(), |relative| own.join(relative.trim()));
    dunce::canonicalize(shared)
        .ok()
        .filter(|dir| dir.join("HEAD").exists())
}

/// Whether the user has told git to trust a repository that someone else owns, by `safe.directory`.
fn is_safe_directory(root: &Path) -> bool {
    let in_home = |name: &str| Some(env::home()?.join(name));
    let xdg = env::path("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
    let configs = [
        env::path("GIT_CONFIG_SYSTEM").or_else(|| Some("/etc/gitconfig".into())),
        env::path("GIT_CONFIG_GLOBAL").or_else(|| in_home(".gitconfig")),
        xdg.map(|folder| folder.join("git/config")),
    ];
    let allows = |line: &str| {
        let (key, value) = line.split_once('=').unwrap_or_default();
        let value = value.trim().trim_matches('"');
        let covers = match value.strip_suffix('*') {
            Some(parent) => root.starts_with(parent),
            None => root == Path::new(value),
        };
        key.trim().eq_ignore_ascii_case("directory") && covers
    };
    configs.iter().flatten().any(|path| {
        let text = files::read_text(path, files::DRAFT_BYTES).ok().flatten();
        text.is_some_and(|text| text.lines().any(allows))
    })
}
