//! A folder for each project, which lists its sessions so that no hook has to look at another project's.
//!
//! A project is known by two aliases, either of which leads to its folder: its path, which outlives a fresh
//! clone, and its fingerprint on disk, which outlives a rename.

use std::collections::{HashMap, HashSet};
use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{LOCK_PATIENCE, Session, StateDir, safe_id};
use crate::project::Project;
use crate::sys::files;
use crate::text::hash;

const INDEX_BYTES: u64 = 64 << 20;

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
}

impl StateDir {
    /// Writes nothing, so it works in a sandbox.
    pub fn project(&self, project: &Project) -> ProjectState {
        let anchor = anchor_of(project);
        let fingerprint = fingerprint(&anchor);
        if let Some(fingerprint) = &fingerprint
            && let Some(mut known) = self.project_by_alias(fingerprint)
            && self::fingerprint(&known.places.anchor).as_ref() != Some(fingerprint)
        {
            if known.places.anchor != anchor {
                let old = std::mem::replace(&mut known.places.anchor, anchor);
                known.places.former.push(old);
            }
            return known;
        }
        let path = anchor.to_string_lossy();
        if let Some(known) = self.project_by_alias(&path)
            && known.places.anchor == anchor
        {
            return known;
        }
        let key = hash(format!("{path}{}", fingerprint.unwrap_or_default()));
        ProjectState {
            folder: self.0.join("projects").join(key),
            places: Places {
                anchor,
                former: Vec::new(),
            },
        }
    }

    /// Every project that has been registered.
    pub fn projects(&self) -> Vec<ProjectState> {
        self.or_log(self.index_older_sessions());
        let folders = files::subfolders(&self.0.join("projects"));
        folders.into_iter().filter_map(ProjectState::read).collect()
    }

    /// The project's latest sessions in any of its worktrees, latest first.
    pub fn sessions_of(&self, project: &Project, limit: usize) -> Vec<Session> {
        let mut sessions = Vec::new();
        if self.index_older_sessions().is_ok() {
            let known = self.project(project);
            let listed = known
                .session_ids()
                .into_iter()
                .filter_map(|id| self.session(&id));
            for mut session in listed.take(limit) {
                session.root = known.present_path(&session.root);
                sessions.push(session);
            }
        } else {
            sessions = self.sessions();
            sessions.retain(|session| session.root == project.root);
        }
        sessions.sort_by_cached_key(|session| std::cmp::Reverse(session.last_seen()));
        sessions
    }

    /// Release 0.1.0 kept no list of a project's sessions, so the first look makes those lists.
    fn index_older_sessions(&self) -> Result<()> {
        let done = self.0.join("projects/indexed");
        if done.exists() || !self.0.join("sessions").exists() {
            return Ok(());
        }
        let mut sessions = self.sessions();
        sessions.sort_by_cached_key(Session::last_seen);
        let mut by_root: HashMap<PathBuf, Vec<String>> = HashMap::new();
        for session in sessions {
            if session.indexed.is_none() {
                by_root.entry(session.root).or_default().push(session.id);
            }
        }
        for (root, ids) in by_root {
            let project = Project::locate(&root, || Some(root.clone()));
            self.project(&project).add_sessions(&ids)?;
        }
        files::write(&done, "")
    }

    fn project_by_alias(&self, alias: &str) -> Option<ProjectState> {
        let projects = self.0.join("projects");
        let key = files::read_text(&alias_file(&projects, alias), files::DRAFT_BYTES).ok()??;
        ProjectState::read(projects.join(safe_id(&key)))
    }
}

impl ProjectState {
    /// Call [`Self::register`] before writing here.
    pub fn folder(&self) -> &Path {
        &self.folder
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
        let key = self.folder.file_name().unwrap_or_default();
        let path = self.places.anchor.to_string_lossy().into_owned();
        for alias in [Some(path), fingerprint(&self.places.anchor)]
            .iter()
            .flatten()
        {
            write_if_changed(&alias_file(projects, alias), key.as_encoded_bytes())?;
        }
        Ok(())
    }

    /// Puts sessions at the recent end of the list, whether or not they are in it already.
    pub fn add_sessions(&self, ids: &[String]) -> Result<()> {
        self.register()?;
        let _lock = files::lock(&self.folder.join("sessions.lock"), LOCK_PATIENCE)?;
        // Each id starts its own line, so a write that a crash cut short spoils no other.
        let lines: String = ids.iter().map(|id| format!("\n{id}")).collect();
        let path = self.index_file();
        files::open_with(OpenOptions::new().append(true).create(true), &path)
            .and_then(|mut file| file.write_all(lines.as_bytes()))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Rewrites the list without its repeats, and without the sessions that `keep` refuses.
    pub(super) fn retain_sessions(&self, keep: impl Fn(&str) -> bool) -> Result<()> {
        let _lock = files::lock(&self.folder.join("sessions.lock"), LOCK_PATIENCE)?;
        let kept = self.session_ids().into_iter().rev().filter(|id| keep(id));
        let lines: String = kept.map(|id| format!("\n{id}")).collect();
        write_if_changed(&self.index_file(), lines.as_bytes())
    }

    /// Most recently listed first.
    pub fn session_ids(&self) -> Vec<String> {
        let text = files::read_text(&self.index_file(), INDEX_BYTES);
        let text = text.ok().flatten().unwrap_or_default();
        let mut seen = HashSet::new();
        let ids = text
            .lines()
            .rev()
            .filter(|id| !id.is_empty() && seen.insert(*id));
        ids.map(safe_id).collect()
    }

    fn read(folder: PathBuf) -> Option<Self> {
        let places = files::read_json(&folder.join("project.json")).ok()??;
        Some(Self { folder, places })
    }

    fn index_file(&self) -> PathBuf {
        self.folder.join("sessions.txt")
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
    if files::read(path, INDEX_BYTES)?.as_deref() == Some(bytes) {
        return Ok(());
    }
    files::write(path, bytes)
}
