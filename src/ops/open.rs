//! Works out the workspace and the conversation of a command, from its flags and from where it runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::conversation::{Conversation, Role};
use super::guard;
use super::workspace::Workspace;
use crate::host::{Host, HostSession};
use crate::project::Project;
use crate::state::{StateDir, safe_id};
use crate::sys::files;

pub const GIT_DEADLINE: Duration = Duration::from_secs(10);

/// The session or transcript that a command was told to use. With neither, it is the running one.
#[derive(Default)]
pub struct SessionChoice {
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
}

impl SessionChoice {
    pub fn workspace(&self) -> Result<Workspace> {
        let folder = std::env::current_dir()
            .and_then(dunce::canonicalize)
            .context("the current folder is gone; change to the project's")?;
        let state = StateDir::locate()?;
        let session = self.session_id(&state).and_then(|id| state.session(&id));
        let root = session.map(|session| session.root);
        let project = project_of(&folder, root.filter(|root| folder.starts_with(root)));
        Ok(Workspace::open(project, folder, state, GIT_DEADLINE))
    }

    /// Fails on a bad setting, and on a transcript that this command may not read.
    pub fn conversation<'a>(&self, workspace: &'a Workspace) -> Result<Conversation<'a>> {
        let errors = &workspace.settings.errors;
        ensure!(errors.is_empty(), "{}", errors.join("\n"));
        let running = running_session(&workspace.state);
        let running_id = running.as_ref().map(|session| safe_id(&session.id));
        if self.transcript.is_none() && self.session_id(&workspace.state) == running_id {
            return Ok(Conversation::new(workspace, running, None, Role::Running));
        }
        let transcript = self.transcript.as_ref().map(std::path::absolute);
        let session = self.session_id(&workspace.state).map(|id| HostSession {
            host: match self.transcript.as_deref().and_then(Host::session_of) {
                Some(session) => session.host,
                None => workspace.host_of(&id),
            },
            id,
        });
        let named = Conversation::new(workspace, session, transcript.transpose()?, Role::Named);
        if let Some(path) = &named.transcript {
            guard::allow_transcript(workspace, path)?;
        }
        Ok(named)
    }

    fn session_id(&self, state: &StateDir) -> Option<String> {
        if let Some(id) = &self.session {
            return Some(safe_id(id));
        }
        let of_file = self.transcript.as_deref().and_then(Host::session_of);
        Some(safe_id(&of_file.or_else(|| running_session(state))?.id))
    }
}

/// The session whose shell this command runs in. Where one host runs inside another, that is the inner one.
fn running_session(state: &StateDir) -> Option<HostSession> {
    let mut sessions = Host::running_sessions();
    if sessions.len() < 2 {
        return sessions.pop();
    }
    let ids: Vec<String> = sessions.iter().map(|session| session.id.clone()).collect();
    sessions.into_iter().max_by_key(|session| {
        let transcript = session.host.find_transcript(&session.id);
        let written = transcript.and_then(|path| files::modified(&path));
        let depth = match state.session(&safe_id(&session.id)) {
            Some(stored) if stored.within.as_ref().is_some_and(|id| ids.contains(id)) => {
                Depth::Inner
            }
            Some(_) => Depth::Outer,
            None => Depth::Unknown,
        };
        // With no hook to go by, the session that is at work wrote last.
        (depth, written)
    })
}

/// Where a session lies, by whether its hooks saw the other session's variables.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Depth {
    Outer,
    Unknown,
    Inner,
}

/// The project of a session that is in `folder` and began in `home`. It follows the session into another
/// worktree of the same repository, and into no other repository that the model steps into.
pub fn project_of(folder: &Path, home: Option<PathBuf>) -> Project {
    let here = Project::locate(folder, || home.clone());
    let Some(home) = home.filter(|home| *home != here.root && home.is_dir()) else {
        return here;
    };
    let original = Project::locate(&home, || Some(home.clone()));
    if here.git_dir.is_some() && here.git_dir == original.git_dir {
        here
    } else {
        original
    }
}
