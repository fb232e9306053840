//! `handoff recover`: the briefing for a session that left no handoff, or went on after its last.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::Untyped;
use crate::briefing::{Briefing, COMMAND_BUDGET, quote};
use crate::host::Host;
use crate::ops::conversation::{Conversation, Role};
use crate::ops::error::NotFound;
use crate::record::{Ending, Receipt, ReceiptKind};
use crate::snapshot::Snapshot;
use crate::state::{Session, SessionStatus, safe_id};
use crate::sys::files;
use crate::text::{ago, count};

/// Listing reads each transcript, so it stops at this many.
const LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A session's id, or the start of one [default: the only one that crashed]
    #[arg(value_name = "SESSION")]
    id: Option<String>,
    /// List the sessions, even if there is only one
    #[arg(short, long)]
    list: bool,
}

#[derive(Serialize)]
struct Candidate {
    session: String,
    state: &'static str,
    last_active: Timestamp,
    turns: usize,
    last_prompt: String,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<Untyped> {
    let turn = conversation
        .checked_record()?
        .cloned()
        .map_or(0, |record| record.turns);
    let id = match args.id.as_ref().or(conversation.session.as_ref().filter(|_| conversation.role != Role::Running)) {
        Some(name) => find(conversation, name).ok_or_else(|| {
            NotFound(format!(
                "no one session of this project matches `{name}`; `handoff recover --list` shows them"
            ))
        })?,
        None => {
            let candidates = candidates(conversation);
            let crashed: Vec<&Candidate> =
                candidates.iter().filter(|candidate| candidate.state == "crashed").collect();
            match (&crashed[..], &candidates[..], args.list) {
                (_, [], _) => bail!(NotFound("no session of this project has unsaved work".to_owned())),
                ([only], _, false) => only.session.clone(),
                (_, [only], false) => only.session.clone(),
                _ => return Ok(listing(conversation, &candidates)),
            }
        }
    };
    let workspace = conversation.workspace;
    let has_crashed = workspace
        .state
        .session(&id)
        .is_some_and(|session| session.has_crashed() || session.life == SessionStatus::Recovered);
    let (briefing, receipt) = briefing(
        conversation,
        &id,
        &format!(
            "for `handoff recover`, from a session that {}",
            if has_crashed {
                "crashed"
            } else {
                "came before"
            }
        ),
    )?;
    if has_crashed {
        let _ = workspace
            .state
            .update(&id, |session| session.life = SessionStatus::Recovered);
    }
    let receipt = receipt
        .filter(|_| briefing.handoff.is_some())
        .map(|receipt| Receipt {
            action: ReceiptKind::Received,
            turn,
            at: workspace.now,
            swap: false,
            ..receipt
        });
    receipt
        .iter()
        .for_each(|receipt| conversation.store_receipt(receipt));
    let (line, text) = (
        receipt.map(|receipt| receipt.line()),
        briefing.render(COMMAND_BUDGET),
    );
    Ok(Untyped::new(
        line.iter()
            .map(|line| format!("{line}\n\n"))
            .collect::<String>()
            + &text,
        json!({ "receipt": line, "session": id, "briefing": text }),
    ))
}

/// The one session of this project whose id starts with `name`.
pub fn find(conversation: &Conversation, name: &str) -> Option<String> {
    let noted = conversation
        .workspace
        .sessions()
        .into_iter()
        .map(|session| session.id)
        .chain(conversation.session.clone());
    let unnoted = transcripts(conversation).into_iter().map(|(id, _)| id);
    let mut ids: Vec<String> = noted
        .chain(unnoted)
        .filter(|id| id.starts_with(name) || *id == safe_id(name))
        .collect::<HashSet<_>>()
        .into_iter()
        .collect();
    let exact = ids.iter().position(|id| id == name);
    exact
        .or((ids.len() == 1).then_some(0))
        .map(|at| ids.swap_remove(at))
}

pub fn briefing(
    conversation: &Conversation,
    id: &str,
    occasion: &str,
) -> Result<(Briefing, Option<Receipt>)> {
    let workspace = conversation.workspace;
    let is_current = conversation.session.as_deref() == Some(id);
    let path = conversation
        .transcript
        .clone()
        .filter(|_| is_current)
        .or_else(|| {
            conversation
                .workspace
                .find_transcript(conversation.host, id)
        });
    let noted = workspace.state.session(id);
    if let Some(path) = path.as_ref().filter(|_| noted.is_none() && !is_current) {
        crate::ops::guard::allow_transcript(conversation.workspace, path)?;
    }
    let past = Conversation::of_session(workspace, id, path);
    let mut snapshot = workspace.snapshot(id, || past.record().clone());
    let in_project = workspace
        .store
        .private_paths(&format!("snapshots/{id}.json"))
        .into_iter();
    in_project
        .filter_map(|path| files::read_json::<Snapshot>(&path).ok()?)
        .for_each(|earlier| snapshot.record.restore(earlier.record));
    let receipt = past.handoff_receipt();
    ensure!(
        snapshot.record.lines.messages > 0 || receipt.is_some(),
        NotFound(format!(
            "session {id} has neither a transcript nor a snapshot"
        ))
    );
    Ok((
        conversation.brief_session(snapshot, receipt.as_ref(), occasion),
        receipt,
    ))
}

fn transcripts(conversation: &Conversation) -> Vec<(String, PathBuf)> {
    let paths = conversation
        .host
        .transcripts_under(&conversation.workspace.project.root)
        .into_iter();
    paths
        .filter_map(|path| Some((safe_id(&Host::session_of(&path)?.id), path)))
        .collect()
}

fn candidates(conversation: &Conversation) -> Vec<Candidate> {
    let workspace = conversation.workspace;
    let sessions = conversation.workspace.sessions();
    let noted: HashSet<&str> = sessions.iter().map(|session| session.id.as_str()).collect();
    let is_over = |session: &&Session| {
        session.life != SessionStatus::Open || session.process.is_none() || session.has_crashed()
    };
    let mut found: Vec<(Timestamp, String, Option<&Session>)> = sessions
        .iter()
        .filter(is_over)
        .map(|session| (session.last_seen(), session.id.clone(), Some(session)))
        .collect();
    let unnoted = transcripts(conversation)
        .into_iter()
        .filter(|(id, _)| !noted.contains(id.as_str()));
    found.extend(unnoted.map(|(id, path)| (files::modified(&path).unwrap_or_default(), id, None)));
    found.retain(|(_, id, _)| Some(id) != conversation.session.as_ref());
    found.sort_by_key(|(time, ..)| std::cmp::Reverse(*time));
    let candidate = |(last_active, id, session): (Timestamp, String, Option<&Session>)| {
        let past = Conversation::of_session(workspace, &id, None);
        let record = past.record();
        let is_here = session.is_some()
            || record
                .folder
                .as_ref()
                .is_some_and(|folder| workspace.project.contains(Path::new(folder)));
        let last_prompt = quote::line(
            &record
                .user_messages()
                .into_iter()
                .rfind(|said| said.is_content())
                .filter(|_| is_here)?
                .text,
            80,
        );
        let saved = past.save_receipt();
        let state = match (session, &record.ending) {
            (Some(session), _) if session.has_crashed() => "crashed",
            _ if saved.is_some_and(|receipt| receipt.turn >= record.turns) => return None,
            (_, Ending::Failed(_)) => "stopped by a usage limit or an error",
            (None, _) => "not seen by the hooks",
            (Some(session), _) => match session.life {
                SessionStatus::Cleared => "cleared",
                SessionStatus::Recovered => "already recovered",
                SessionStatus::Open => "not seen to end",
                SessionStatus::Ended | SessionStatus::Crashed => "ended without a save",
            },
        };
        Some(Candidate {
            session: id,
            state,
            last_active,
            turns: record.turns,
            last_prompt,
        })
    };
    found
        .into_iter()
        .take(5 * LISTED)
        .filter_map(candidate)
        .take(LISTED)
        .collect()
}

fn listing(conversation: &Conversation, candidates: &[Candidate]) -> Untyped {
    let mut lines =
        vec!["Sessions with unsaved work; `handoff recover SESSION` briefs from one".to_owned()];
    lines.extend(candidates.iter().map(|found| {
        let (age, turns) = (
            ago(found.last_active, conversation.workspace.now),
            count(found.turns, "turn"),
        );
        format!(
            "  {}  {age}, {turns}, {}\n    last prompt: {}",
            found.session, found.state, found.last_prompt
        )
    }));
    Untyped::lines(&lines, json!({ "sessions": candidates })).outlined()
}
