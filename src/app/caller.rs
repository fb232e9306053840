//! Who is asking: the session that a hook fired for or that a command runs in, and its project.

use std::path::{Path, PathBuf};

use crate::host::{Host, HostSession};
use crate::project::Project;
use crate::record::SessionId;
use crate::state::StateDir;
use crate::sys::files;

#[derive(Default)]
pub struct Caller {
    pub host: Host,
    /// `None` at a person's shell.
    pub session: Option<SessionId>,
    /// The transcript that the event or a flag named.
    pub transcript: Option<PathBuf>,
    pub via: Via,
}

/// How we came by the session, which decides how far it is believed.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub enum Via {
    /// A command runs in it. Only then do its words prove quotes.
    #[default]
    Command,
    /// A flag named it, so its transcript could have been written for the occasion.
    Flag,
    /// Nothing that a clone can bring counts in a hook.
    Hook,
}

/// The session or transcript that a command was told to use. With neither, it is the running one.
#[derive(Default)]
pub struct SessionChoice {
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
}

impl SessionChoice {
    pub fn caller(&self, state: &StateDir) -> std::io::Result<Caller> {
        let running = running_session(state);
        let running_id = running.as_ref().map(|session| SessionId::new(&session.id));
        let of_file = self.transcript.as_deref().and_then(Host::session_of);
        let named = self
            .session
            .as_ref()
            .or(of_file.as_ref().map(|session| &session.id));
        let session = named.map(|id| SessionId::new(id)).or(running_id.clone());
        if self.transcript.is_none() && session == running_id {
            return Ok(Caller {
                host: running.map_or(Host::default(), |session| session.host),
                session,
                ..Caller::default()
            });
        }
        let host = match (of_file, &session) {
            (Some(file), _) => file.host,
            (None, Some(id)) => state.host_of(id),
            (None, None) => Host::default(),
        };
        Ok(Caller {
            host,
            session,
            transcript: self
                .transcript
                .as_ref()
                .map(std::path::absolute)
                .transpose()?,
            via: Via::Flag,
        })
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
        let depth = match state.session(&SessionId::new(&session.id)) {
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
