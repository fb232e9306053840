//! A project's list of sessions, so that no hook has to look at another project's.
//!
//! The file's first line holds its length, which shows when it was emptied or cut. Each session's own state names
//! its project, so the list can always be made again.

use std::collections::{HashMap, HashSet};
use std::fs::OpenOptions;
use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{KEEP, LOCK_PATIENCE, ProjectState, SessionState, StateDir};
use crate::project::Project;
use crate::record::SessionId;
use crate::sys::files;

const ROSTER_BYTES: u64 = 64 << 20;
/// Ends the line of a run from a script.
const SCRIPT: &str = " script";

impl StateDir {
    /// The project's latest sessions in any of its worktrees: up to `limit` of people's, latest first, and then as
    /// many of scripts'. Those that are kept past their time, for a handoff's sake, are left out.
    pub fn sessions_of(&self, project: &Project, limit: usize) -> Vec<SessionState> {
        let known = self.project(project);
        let mut sessions = Vec::new();
        let (mut seen, mut people, mut scripts) = (HashSet::new(), 0, 0);
        let roster = self.roster(&known);
        for line in roster.lines().rev() {
            let (id, count) = match line.strip_suffix(SCRIPT) {
                Some(id) => (id, &mut scripts),
                None => (line, &mut people),
            };
            // A run from a script can have an earlier line that lacks the mark.
            if !seen.insert(id) || *count == limit {
                continue;
            }
            *count += 1;
            if let Some(id) = SessionId::exact(id)
                && !files::is_older(&self.session_file(&id), KEEP)
                && let Some(mut session) = self.session(&id)
            {
                session.root = known.present_path(&session.root);
                sessions.push(session);
            }
        }
        sessions
            .sort_by_key(|session| (session.is_script(), std::cmp::Reverse(session.last_seen())));
        sessions
    }

    /// Most recently listed first. Some may have expired.
    pub fn session_ids(&self, project: &ProjectState) -> Vec<SessionId> {
        let mut seen = HashSet::new();
        let roster = self.roster(project);
        let ids = roster.lines().rev().filter_map(id_in);
        ids.filter(|id| seen.insert(id.clone())).collect()
    }

    /// Puts a session at the recent end of the list, whether or not it is in it already.
    pub fn enrol(&self, project: &ProjectState, session: &SessionState) -> Result<()> {
        project.register()?;
        let _lock = lock(project)?;
        let path = roster_file(project);
        if !is_whole(&read(&path)) {
            write(&path, &self.rebuilt(project))?;
        }
        let append = || {
            let mut file = files::open_with(OpenOptions::new().write(true), &path)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(line_of(session).as_bytes())?;
            let length = file.stream_position()?;
            file.rewind()?;
            file.write_all(header(length).as_bytes())
        };
        append().with_context(|| format!("cannot write {}", path.display()))
    }

    /// Rewrites the list without its repeats, and without the sessions that have expired.
    pub(super) fn tidy_roster(&self, project: &ProjectState) -> Result<()> {
        let _lock = lock(project)?;
        let (roster, mut seen) = (self.roster(project), HashSet::new());
        let mut is_current = |id: SessionId| self.session_file(&id).exists() && seen.insert(id);
        let lines = roster.lines().rev();
        let kept: Vec<&str> = lines
            .filter(|line| id_in(line).is_some_and(&mut is_current))
            .collect();
        let text: String = kept.iter().rev().map(|line| format!("\n{line}")).collect();
        write(&roster_file(project), &text)
    }

    fn roster(&self, project: &ProjectState) -> String {
        let text = read(&roster_file(project));
        if is_whole(&text) {
            return text;
        }
        self.rebuilt(project)
    }

    /// The lines for all of the project's sessions, after a look at every session that there is.
    fn rebuilt(&self, project: &ProjectState) -> String {
        let left = read(&roster_file(project));
        let left: HashSet<SessionId> = left.lines().filter_map(id_in).collect();
        let mut keys: HashMap<PathBuf, String> = HashMap::new();
        let key_at = |root: &PathBuf| {
            let root = project.present_path(root);
            self.project(&Project::locate(&root, || Some(root.clone())))
                .key()
        };
        let mut sessions = self.sessions();
        sessions.retain(|session| match &session.project {
            Some(key) => *key == project.key(),
            // Release 0.1 noted only the folder.
            None => {
                left.contains(&session.id)
                    || *keys.entry(session.root.clone()).or_insert_with_key(key_at) == project.key()
            }
        });
        sessions.sort_by_key(SessionState::last_seen);
        sessions.iter().map(line_of).collect()
    }
}

/// Each id starts its own line, so a write that a crash cut short spoils no other.
fn line_of(session: &SessionState) -> String {
    let mark = if session.is_script() { SCRIPT } else { "" };
    format!("\n{}{mark}", session.id)
}

fn id_in(line: &str) -> Option<SessionId> {
    SessionId::exact(line.trim_end_matches(SCRIPT))
}

fn header(length: u64) -> String {
    format!("#{length:012}")
}

fn is_whole(text: &str) -> bool {
    let length = text
        .lines()
        .next()
        .and_then(|first| first.strip_prefix('#')?.parse().ok());
    length.is_some_and(|length: usize| length > 0 && text.len() >= length)
}

fn read(path: &Path) -> String {
    let text = files::read_text(path, ROSTER_BYTES);
    text.ok().flatten().unwrap_or_default()
}

fn write(path: &Path, lines: &str) -> Result<()> {
    let length = header(0).len() + lines.len();
    files::write(path, header(length as u64) + lines)
}

fn lock(project: &ProjectState) -> Result<std::fs::File> {
    files::lock(&project.folder().join("sessions.lock"), LOCK_PATIENCE)
}

fn roster_file(project: &ProjectState) -> PathBuf {
    project.folder().join("sessions.txt")
}
