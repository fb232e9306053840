//! `handoff continue`: briefs another agent from a session, with no help from that session's model.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::app::brief::{self, Channel};
use crate::app::caller::Via;
use crate::app::error::NotFound;
use crate::app::records::{self, Extent};
use crate::app::sessions::{self, Fate, Session, inherit};
use crate::app::workspace::Workspace;
use crate::briefing::opening;
use crate::host::{Host, agent};
use crate::record::{Receipt, SessionId};
use crate::store::root_copy::{self, CopySource};
use crate::sys::process::Successor;
use crate::sys::{env, files};
use crate::text::ago;

/// A session that was cut off comes first, unless other work has gone on for longer than this since.
const GIVEN_UP: SignedDuration = SignedDuration::from_hours(24);
/// Some agents' file tools cut a line at 2,000 characters.
const LINE_CHARS: usize = 1900;

#[derive(Serialize)]
pub struct Continuation {
    pub session: SessionId,
    pub host: Host,
    pub topic: String,
    /// The file that holds the briefing.
    pub path: PathBuf,
    pub prompt: String,
    pub notes: Vec<String>,
    /// The way to the session's worktree, if that is another.
    pub worktree: Option<String>,
    /// How the session ended, and when.
    #[serde(skip)]
    pub ending: Option<String>,
    #[serde(skip)]
    pub successor: Option<Successor>,
}

/// Writes the briefing for the session that a flag named, or else for the one that the user most likely means.
/// `command` is the agent to start and its arguments, or empty.
pub fn prepare(workspace: &Workspace, command: &[String]) -> Result<Continuation> {
    let program = command
        .first()
        .map(|name| find_agent(workspace, name))
        .transpose()?;
    let id = choose(workspace)?;
    let elsewhere = sessions::other_worktree(workspace, &id).map(|root| workspace.at(&root));
    let there = elsewhere.as_ref().unwrap_or(workspace);
    let briefing = brief::of_session(
        workspace,
        &id,
        &brief::on_continuing(workspace, &id),
        Extent::Recent,
    )?;
    let text = wrapped(&brief::deliver(workspace, &briefing, Channel::File));
    let mut notes = Vec::from_iter(sessions::lost_worktree(workspace, &id).map(|root| {
        let root = root.display();
        format!("Its worktree {root} was moved or removed, so its files may not be here.")
    }));
    let path = write(there, &id, &text, &mut notes)?;
    let file = path.strip_prefix(&there.folder).unwrap_or(&path);
    let prompt = opening::prompt(&id, &file.to_string_lossy());
    let (host, session) = (workspace.host_of(&id), sessions::seen(workspace, &id));
    let fate = session
        .as_ref()
        .map(|session| sessions::fate(workspace, session));
    let is_open = session
        .as_ref()
        .and_then(|session| session.state.as_ref())
        .is_some_and(|state| state.is_running());
    let runs_in_it = workspace.caller.via == Via::Command && workspace.is_caller(&id);
    if is_open && !runs_in_it {
        let why = match fate {
            Some(Fate::UsageLimit) => "it may go on by itself when the limit resets, and ",
            _ => "",
        };
        notes.push(format!(
            "Close that {} session: {why}two agents would edit the same files.",
            host.facts().name
        ));
    }
    let successor = program.map(|program| {
        note_takeover(workspace, &id, &program);
        let (last, input) = agent::opening(&program, &prompt);
        Successor {
            arguments: [&command[1..], &last].concat(),
            folder: there.folder.clone(),
            program,
            input,
        }
    });
    Ok(Continuation {
        topic: sessions::topic(workspace, &id),
        worktree: elsewhere
            .as_ref()
            .map(|other| workspace.project.way_to(&other.project.root)),
        ending: session.zip(fate).map(|(session, fate)| {
            format!(
                "{} {}",
                fate.label(),
                ago(session.last_active, workspace.now)
            )
        }),
        session: id,
        host,
        path,
        prompt,
        notes,
        successor,
    })
}

fn find_agent(workspace: &Workspace, name: &str) -> Result<PathBuf> {
    // A path is the user's own choice, and must hold after the change to another worktree.
    let by_path = Some(workspace.folder.join(name)).filter(|_| name.contains(['/', '\\']));
    let found = by_path
        .or_else(|| env::find_program(name))
        .or_else(|| env::find_program(&name.to_lowercase()));
    found.filter(|path| env::is_program(path)).with_context(|| {
        format!(
            "{name} is not on PATH or cannot be run, so nothing was written; install it, or run `handoff continue` alone for a prompt \
             to paste into any agent"
        )
    })
}

/// A person's before a script's, then one that was cut off, then this worktree's, then the one in which someone
/// spoke last. A hook's time would not tell that, since a session can end long after it was used.
fn choose(workspace: &Workspace) -> Result<SessionId> {
    if let Some(name) = &workspace.caller.session
        && workspace.caller.via == Via::Flag
    {
        return sessions::find(workspace, name);
    }
    let mut found: Vec<(Timestamp, bool, Session)> = Vec::new();
    let mut latest = Timestamp::UNIX_EPOCH;
    for session in sessions::list(workspace, sessions::RECENT) {
        let is_outranked = |(.., first): &(_, _, Session)| session.is_script && !first.is_script;
        if found.first().is_some_and(is_outranked)
            || latest.duration_since(session.last_active) >= GIVEN_UP
        {
            break;
        }
        let record = records::load(workspace, &session.id, Extent::Recent);
        let fate = sessions::fate(workspace, &session);
        let is_cut_off =
            fate.was_cut_off() && sessions::cut_off_work(workspace, &session).is_some();
        if let Some(spoke) = record.entries().iter().map(|(_, at)| *at).max()
            && (record.has_work() || is_cut_off)
        {
            let spoke = match fate {
                // The agent that it was handed on to may have failed to start.
                Fate::HandedOn(time) => time,
                _ => spoke.unwrap_or(session.last_active),
            };
            latest = latest.max(spoke);
            found.push((spoke, is_cut_off, session));
        }
    }
    let chosen = found
        .into_iter()
        .max_by_key(|(spoke, is_cut_off, session)| {
            let is_here = !workspace.project.is_sibling(&session.root);
            (
                latest.duration_since(*spoke) < GIVEN_UP,
                *is_cut_off,
                is_here,
                *spoke,
            )
        });
    match chosen {
        Some((.., session)) => Ok(session.id),
        None => bail!(NotFound(
            "no session of this project has any work to continue; `handoff resume` loads a saved handoff".to_owned()
        )),
    }
}

/// To `HANDOFF.md`, or if that is not ours, to a private file.
fn write(
    workspace: &Workspace,
    id: &SessionId,
    text: &str,
    notes: &mut Vec<String>,
) -> Result<PathBuf> {
    let (store, source) = (&workspace.store, CopySource::Session { id: id.clone() });
    let Err(error) =
        workspace.writing_own_files(|| root_copy::write(store, &workspace.git, text, &source, &[]))
    else {
        return Ok(workspace.project.root.join(root_copy::NAME));
    };
    notes.push(format!("{error:#}."));
    let path = store
        .private(&workspace.project.root, "snapshots")?
        .join(format!("{id}.md"));
    files::write(&path, text)?;
    Ok(path)
}

/// An agent without our hooks will never say that it took over, so the receipt is kept under its name.
fn note_takeover(workspace: &Workspace, id: &SessionId, program: &Path) {
    let name = SessionId::new(&program.file_stem().unwrap_or_default().to_string_lossy());
    let receipt = Receipt::of_link(&inherit::link_to(workspace, id), 0, workspace.now);
    // In a sandbox it cannot be stored, which costs only a later notice.
    let _ = workspace.user_receipts().add(&name, &receipt);
}

/// Breaks long lines at a space, where there is one. What follows is indented, as any quoted text is.
fn wrapped(text: &str) -> String {
    let mut lines = String::new();
    for mut line in text.lines() {
        while let Some((limit, _)) = line.char_indices().nth(LINE_CHARS) {
            let end = line[..limit]
                .rfind(' ')
                .filter(|at| *at > limit / 2)
                .unwrap_or(limit);
            lines += &format!("{}\n  ", &line[..end]);
            line = line[end..].trim_start_matches(' ');
        }
        lines += &format!("{line}\n");
    }
    lines
}
