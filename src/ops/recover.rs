//! Takes over from a session that left no handoff, or went on after its last.

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::chain::Purpose;
use super::conversation::{Conversation, Role};
use super::error::NotFound;
use super::guard;
use super::sessions::{self, Fate, UnsavedSession};
use crate::briefing::Briefing;
use crate::snapshot::Snapshot;
use crate::state::SessionStatus;
use crate::sys::files;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Recovery {
    Briefed {
        /// The line for the session's handoff, if it had one.
        receipt: Option<String>,
        /// The line that links this session to that one.
        link: Option<String>,
        session: String,
        briefing: String,
    },
    /// The user asked for the list, or must choose from it.
    Listed {
        sessions: Vec<UnsavedSession>,
        #[serde(skip)]
        now: jiff::Timestamp,
    },
}

/// Recovers the session that `name` means, or with none, the only one that can be meant.
pub fn recover(conversation: &Conversation, name: Option<&str>, list: bool) -> Result<Recovery> {
    let turn = conversation
        .checked_record()?
        .map_or(0, |record| record.turns);
    let by_flag = match conversation.role {
        Role::Named => conversation.session.as_deref(),
        Role::Running | Role::Observed => None,
    };
    if let Some(name) = name.or(by_flag) {
        let Some(id) = sessions::find(conversation, name) else {
            bail!(NotFound(format!(
                "no one session of this project matches `{name}`; `handoff recover --list` shows them"
            )));
        };
        return take_over(conversation, &id, turn);
    }
    let sessions = sessions::unsaved(conversation);
    ensure!(
        !sessions.is_empty(),
        NotFound("no session of this project has unsaved work".to_owned())
    );
    match obvious_choice(conversation, &sessions) {
        Some(only) if !list => take_over(conversation, &only.session, turn),
        _ => Ok(Recovery::Listed {
            sessions,
            now: conversation.workspace.now,
        }),
    }
}

/// The briefing for a session, and its conversation.
pub fn briefing<'a>(
    conversation: &Conversation<'a>,
    id: &str,
    occasion: &str,
    purpose: Purpose,
) -> Result<(Briefing, Conversation<'a>)> {
    let workspace = conversation.workspace;
    let is_current = conversation.session.as_deref() == Some(id);
    let transcript = if is_current {
        conversation.transcript.clone()
    } else {
        None
    };
    let past = Conversation::of_session(workspace, id, transcript);
    if let Some(path) = &past.transcript
        && !is_current
        && workspace.state.session(id).is_none()
    {
        guard::allow_transcript(workspace, path)?;
    }
    let mut snapshot = workspace.snapshot(id, || past.record_for(purpose).clone());
    for path in workspace
        .store
        .private_paths(&format!("snapshots/{id}.json"))
    {
        if let Ok(Some(mut earlier)) = files::read_json::<Snapshot>(&path) {
            earlier.record.redact(&workspace.settings.secrets);
            snapshot.record.restore(earlier.record);
        }
    }
    if let Some(turn) = conversation.first_kept_turn(id, None) {
        snapshot.record.keep_from_turn(turn);
    }
    let receipt = past.handoff_receipt();
    ensure!(
        snapshot.record.lines.messages > 0 || receipt.is_some(),
        NotFound(format!(
            "session {id} has neither a transcript nor a snapshot"
        ))
    );
    let briefing = conversation.brief_session(snapshot, receipt.as_ref(), occasion, purpose);
    Ok((briefing, past))
}

/// The only session that was cut off and that the user has not closed since, else the only one at all.
fn obvious_choice<'a>(
    conversation: &Conversation,
    sessions: &'a [UnsavedSession],
) -> Option<&'a UnsavedSession> {
    let is_unclosed = |id: &str| {
        let status = conversation
            .workspace
            .state
            .session(id)
            .map(|session| session.status);
        matches!(status, Some(SessionStatus::Open | SessionStatus::Crashed))
    };
    let cut_off: Vec<&UnsavedSession> = sessions
        .iter()
        .filter(|found| found.state.was_cut_off() && is_unclosed(&found.session))
        .collect();
    match (&cut_off[..], sessions) {
        ([only], _) => Some(only),
        (_, [only]) => Some(only),
        _ => None,
    }
}

fn take_over(conversation: &Conversation, id: &str, turn: usize) -> Result<Recovery> {
    let workspace = conversation.workspace;
    let session = workspace.state.session(id);
    let what = match session {
        Some(session) if session.has_crashed() => "crashed",
        Some(session) if sessions::fate(workspace, &session) == Fate::UsageLimit => {
            "hit a usage limit"
        }
        _ => "came before",
    };
    let occasion = format!("for `handoff recover`, from a session that {what}");
    let (briefing, past) = briefing(conversation, id, &occasion, Purpose::Briefing)?;
    let (mut receipt, mut link) = (None, None);
    // A session that a flag named is looked at. It takes nothing over.
    if conversation.session != past.session {
        for taken in conversation.link_to(&past, turn) {
            if !taken.is_of_handoff() {
                link = Some(taken.line());
            } else if briefing.handoff.is_some() {
                receipt = Some(taken.line());
            } else {
                continue;
            }
            conversation.store_receipt(&taken);
        }
    }
    Ok(Recovery::Briefed {
        receipt,
        link,
        session: id.to_owned(),
        briefing: conversation.for_command(&briefing),
    })
}
