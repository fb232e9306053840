//! `handoff hook`. Whatever happens, it exits 0 in time, with nothing on stderr.

mod compact;
mod notice;
mod prompt;
mod start;
mod stop;

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::host::event::{HookEvent, Moment, Reply};
use crate::host::{Host, HostSession};
use crate::ops::conversation::{Conversation, Role};
use crate::ops::workspace::Workspace;
use crate::project::Project;
use crate::state::{Process, Session, SessionStatus, StateDir, log, safe_id};

const GIT_DEADLINE: Duration = Duration::from_secs(2);
/// How long to spend on a transcript's unread part. The next event goes on from there.
const CATCH_UP: Duration = Duration::from_millis(800);

static HAS_LONG_DEADLINE: AtomicBool = AtomicBool::new(false);

struct Hook {
    host: Host,
    workspace: Workspace,
    name: &'static str,
    is_start: bool,
    session: String,
    transcript: Option<PathBuf>,
}

pub fn main() {
    std::panic::set_hook(Box::new(|panic| swallow(&format!("panic: {panic}"))));
    let _ = std::thread::Builder::new().stack_size(256 << 10).spawn(|| {
        let facts = Host::default().facts();
        // Until the input is read, this could be the end of a session.
        std::thread::sleep(facts.end_deadline);
        if HAS_LONG_DEADLINE.load(Ordering::Relaxed) {
            std::thread::sleep(facts.hook_deadline - facts.end_deadline);
        }
        swallow("a hook ran out of time, or its input never came");
        std::process::exit(0);
    });
    if let Ok(Err(error)) = std::panic::catch_unwind(run) {
        swallow(&format!("{error:#}"));
    }
}

fn swallow(message: &str) {
    StateDir::locate()
        .iter()
        .for_each(|state| log::append(state, message));
}

fn run() -> Result<()> {
    let host = Host::default();
    let Some(HookEvent {
        name,
        session,
        transcript,
        folder,
        moment,
    }) = host.read_event(std::io::stdin().lock())?
    else {
        return Ok(());
    };
    HAS_LONG_DEADLINE.store(!matches!(moment, Moment::End { .. }), Ordering::Relaxed);
    #[cfg(debug_assertions)]
    assert!(
        crate::sys::env::var("HANDOFF_TEST_PANIC").is_none(),
        "a test asked for this"
    );
    let (state, session) = (StateDir::locate()?, safe_id(&session));
    let folder = folder
        .or_else(|| host.launch_dir())
        .or_else(|| std::env::current_dir().ok())
        .context("the event names no folder")?;
    let project = Project::locate(&folder, || {
        host.launch_dir()
            .or_else(|| Some(state.session(&session)?.root))
    });
    let hook = Hook {
        host,
        workspace: Workspace::open(project, folder, state, GIT_DEADLINE),
        name,
        is_start: matches!(moment, Moment::Start(_)),
        session,
        transcript,
    };
    if hook.workspace.settings.disable {
        return Ok(());
    }
    hook.workspace
        .settings
        .errors
        .iter()
        .for_each(|junk| log::append(&hook.workspace.state, junk));
    let reply = match moment {
        Moment::Prompt(text) => prompt::run(&hook, text.as_deref()),
        Moment::BeforeCompaction => compact::before(&hook),
        Moment::Start(source) => start::run(&hook, source),
        Moment::Stop(end) => stop::run(&hook, end),
        Moment::End { cleared } => stop::end(&hook, cleared),
    };
    if let Some(reply) = reply.context(name)? {
        writeln!(std::io::stdout(), "{}", host.write_reply(name, &reply))?;
    }
    Ok(())
}

impl Hook {
    fn conversation(&self, session: &Session) -> Conversation<'_> {
        let named = HostSession {
            host: self.host,
            id: session.id.clone(),
        };
        Conversation::new(
            &self.workspace,
            Some(named),
            session.transcript.clone(),
            Role::Observed,
        )
    }

    /// Notes that the event fired, and where, then makes `change` under the session's lock.
    fn update<T>(&self, change: impl FnOnce(&mut Session) -> T) -> Result<T> {
        self.workspace.state.update(&self.session, |session| {
            session
                .fired
                .insert(self.name.to_owned(), self.workspace.now);
            session.root.clone_from(&self.workspace.project.root);
            if session.life != SessionStatus::Open
                || session.process.is_none()
                || session
                    .process
                    .as_ref()
                    .zip(self.host.pid())
                    .is_some_and(|(known, pid)| !known.has_pid(pid))
            {
                session.process = self.host.pid().map(Process::identify);
            }
            session.life = SessionStatus::Open;
            session.last_start.take_if(|_| !self.is_start);
            let transcript = self.find_transcript(session);
            if session.transcript != transcript {
                (session.transcript, session.cursor, session.meter) =
                    (transcript, Default::default(), Default::default());
            }
            change(session)
        })
    }

    /// Some hosts give no path, or a wrong one after a resume or in a worktree.
    fn find_transcript(&self, session: &Session) -> Option<PathBuf> {
        let known = [&self.transcript, &session.transcript]
            .into_iter()
            .flatten()
            .find(|path| path.exists())
            .cloned();
        known
            .or_else(|| self.host.find_transcript(&self.session))
            .or_else(|| self.transcript.clone())
    }

    /// Now that the session is in use, the briefing that it started with counts as received.
    fn earn_receipt(&self, session: &mut Session) {
        if let Some(receipt) = session.briefed_with.take() {
            self.workspace
                .state
                .or_log(self.workspace.state.receipts().add(&session.id, &receipt));
        }
    }
}

fn reply(to_model: String, to_user: impl Into<String>) -> Option<Reply> {
    Some(Reply {
        to_model: Some(to_model),
        to_user: to_user.into(),
    })
}
