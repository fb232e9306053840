//! From an occasion to a briefing: a session that is taken over, a handoff that is picked up, or a compaction.

mod deliver;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::error::NotFound;
use super::records::{self, Extent};
use super::sessions;
use super::sessions::inherit::{self, Inherited};
use super::workspace::Workspace;
use super::{ledger, threads};
use crate::briefing::{BriefedHandoff, Briefing, Focus, quote};
use crate::record::{Kind, Link, Receipt, ReceiptKind, Record, SessionId};
use crate::snapshot::Snapshot;
use crate::state::SessionState;
use crate::store::StoredHandoff;
use crate::sys::files;
pub use deliver::{
    Channel, await_longer, compaction_point, cost, deliver, last_given, reply, room_after_save,
    take_longer,
};

/// For so long, an earlier snapshot's git state stands in for one that git did not give in time.
const RECENT_MINUTES: i64 = 15;

/// A briefing, and the receipts with which the caller takes that work over. They are not stored yet.
pub struct Takeover {
    pub briefing: Briefing,
    pub receipts: Vec<Receipt>,
}

/// A session that a command took over.
#[derive(Serialize)]
pub struct Recovered {
    /// The line for the session's handoff, if it had one.
    pub receipt: Option<String>,
    /// The line that links the caller to it.
    pub link: Option<String>,
    pub session: SessionId,
    pub briefing: String,
}

/// For a context that takes over from a session: all that it inherited, said and did, and its handoff.
pub fn of_session(
    workspace: &Workspace,
    id: &SessionId,
    occasion: &str,
    extent: Extent,
) -> Result<Briefing> {
    // The files and the branch that count are those of the session's own worktree.
    let elsewhere = sessions::other_worktree(workspace, id).map(|root| workspace.at(&root));
    let checkout = elsewhere.as_ref().unwrap_or(workspace);
    let snapshot = checkout.snapshot(id, || Record::clone(&records::load(workspace, id, extent)));
    let receipt = ledger::last_handoff(ledger::of(workspace, id));
    let earlier = inherit::earlier(workspace, id, extent);
    ensure!(
        snapshot.record.lines.messages > 0 || receipt.is_some() || !earlier.is_empty(),
        NotFound(format!(
            "session {id} has no transcript, and nothing was kept of it; `handoff` lists the recent work"
        ))
    );
    let mut briefing = assemble(workspace, snapshot, earlier, receipt.as_ref(), occasion);
    if let Some(elsewhere) = &elsewhere {
        briefing.root = elsewhere.project.root.display().to_string();
        briefing.occasion += &format!(
            ", in the worktree {}, where its files are",
            quote::code(&briefing.root, 300)
        );
        let stored = receipt.and_then(|receipt| threads::of_receipt(workspace, &receipt));
        if let (Some(shown), Some(stored)) = (&mut briefing.handoff, stored) {
            shown.drift = elsewhere.drift(&stored);
        }
    } else if let Some(root) = sessions::lost_worktree(workspace, id) {
        briefing.occasion += &format!(
            ", in the worktree {}, which is gone; Git below is of this checkout, which may lack its changes",
            quote::code(&root.to_string_lossy(), 300)
        );
    }
    Ok(briefing)
}

/// The same, for a caller that is in `turn`.
pub fn take_over_session(
    workspace: &Workspace,
    id: &SessionId,
    occasion: &str,
    turn: usize,
) -> Result<Takeover> {
    // Kept now, a long transcript is not read again by each briefing of the session that takes over.
    let _ = records::keep(workspace, id);
    let briefing = of_session(workspace, id, occasion, Extent::Recent)?;
    // A session that a flag named is looked at. It takes nothing over.
    if workspace.is_caller(id) {
        let receipts = Vec::new();
        return Ok(Takeover { briefing, receipts });
    }
    let handoff =
        ledger::last_handoff(ledger::of(workspace, id)).filter(|_| briefing.handoff.is_some());
    let receipts = ledger::takeover(
        workspace,
        handoff.as_ref(),
        &[inherit::link_to(workspace, id)],
        turn,
    );
    Ok(Takeover { briefing, receipts })
}

/// Takes a session over by command.
pub fn recover(workspace: &Workspace, id: &SessionId) -> Result<Recovered> {
    let what = cut_off_by(workspace, id).unwrap_or("came before");
    let occasion = format!("from a session that {what}");
    let turn = records::turn_of_caller(workspace)?;
    let Takeover { briefing, receipts } = take_over_session(workspace, id, &occasion, turn)?;
    // In a sandbox, a hook will copy them from the transcript.
    let _ = ledger::store(workspace, &receipts);
    let line = |action: ReceiptKind| {
        receipts
            .iter()
            .find(|receipt| receipt.action == action)
            .map(Receipt::line)
    };
    Ok(Recovered {
        receipt: line(ReceiptKind::Received),
        link: line(ReceiptKind::Linked),
        session: id.clone(),
        briefing: deliver(workspace, &briefing, Channel::Command),
    })
}

/// The occasion of `handoff continue`, for the file that it writes and for the new agent's hook.
pub fn on_continuing(workspace: &Workspace, id: &SessionId) -> String {
    let end = cut_off_by(workspace, id).map_or(String::new(), |what| format!(" that {what}"));
    let host = workspace.host_of(id).facts().name;
    format!("for `handoff continue`, from a {host} session{end}")
}

/// How a session was cut off, whether or not anyone has taken it over since.
fn cut_off_by(workspace: &Workspace, id: &SessionId) -> Option<&'static str> {
    if workspace
        .state
        .session(id)
        .is_some_and(|session| session.has_crashed())
    {
        return Some("crashed");
    }
    records::load(workspace, id, Extent::Recent)
        .usage_limit
        .then_some("hit a usage limit")
}

/// For a context that takes over from a handoff, and from the sessions that come with it.
pub fn of_handoff(
    workspace: &Workspace,
    stored: &StoredHandoff,
    links: &[Link],
    occasion: &str,
    extent: Extent,
) -> Briefing {
    let mut sessions = inherit::through(workspace, links, stored.thread(), extent);
    let (id, record) = sessions.pop().unwrap_or_default();
    let snapshot = workspace.snapshot(&id, || record);
    let receipt = Receipt::of_file(
        ReceiptKind::Received,
        &stored.hash,
        &stored.path,
        0,
        workspace.now,
    );
    Briefing {
        focus: Focus::Handoff,
        command: format!("handoff show {} --briefing", stored.id()),
        ..assemble(workspace, snapshot, sessions, Some(&receipt), occasion)
    }
}

/// The same, for a caller that is in `turn`.
pub fn take_over_handoff(
    workspace: &Workspace,
    stored: &StoredHandoff,
    links: &[Link],
    occasion: &str,
    turn: usize,
) -> Takeover {
    Takeover {
        briefing: of_handoff(workspace, stored, links, occasion, Extent::Recent),
        receipts: ledger::takeover_of(workspace, stored, links, turn),
    }
}

/// For the caller's own session, whether the host or the mod compacts it. `None` if there is nothing to tell.
pub fn after_compaction(workspace: &Workspace, session: &SessionState) -> Option<Briefing> {
    let mut snapshot = take_snapshot(workspace, session);
    workspace
        .state
        .or_log(ledger::store(workspace, &snapshot.record.receipts));
    // The session goes on, so the host will still deliver what is in its queue.
    for said in snapshot.record.said.iter_mut().filter(|said| said.waiting) {
        said.kind = Kind::Queued;
    }
    let receipt = ledger::last_handoff(ledger::of(workspace, &session.id));
    let earlier = inherit::earlier(workspace, &session.id, Extent::Recent);
    let occasion = "after a compaction, from the transcript and git";
    let mut briefing = assemble(workspace, snapshot, earlier, receipt.as_ref(), occasion);
    briefing.kept_by_host = briefing.snapshot.record.kept_by_host.clone();
    let Snapshot { record, git, .. } = &briefing.snapshot;
    let has_dialogue =
        briefing.user_messages() > 0 || !record.replies.is_empty() || record.unread_bytes > 0;
    (has_dialogue || receipt.is_some() || git.is_some()).then_some(briefing)
}

/// Brings the record up to date around a compaction, and notes the state of git.
pub fn take_snapshot(workspace: &Workspace, session: &SessionState) -> Snapshot {
    let mut snapshot = workspace.snapshot(&session.id, || current_record(workspace, session));
    // The host compacts between calls, so one that still lacks its result did return.
    snapshot.record.unreturned.clear();
    if snapshot.git.is_none()
        && let Ok(Some(earlier)) =
            files::read_json::<Snapshot>(&workspace.state.snapshot_file(&session.id))
        && workspace.now.duration_since(earlier.time).as_mins() < RECENT_MINUTES
    {
        snapshot.git = earlier.git;
    }
    workspace
        .state
        .or_log(workspace.state.note_snapshot(&session.id, &snapshot));
    snapshot
}

/// A compaction can follow a prompt or a tool's result so closely that its row is not written yet.
fn current_record(workspace: &Workspace, session: &SessionState) -> Record {
    let is_current =
        |record: &Record| record.turns >= session.prompted && record.unreturned.is_empty();
    Record::clone(&records::load_current(workspace, &session.id, is_current))
}

fn assemble(
    workspace: &Workspace,
    snapshot: Snapshot,
    earlier: Vec<Inherited>,
    receipt: Option<&Receipt>,
    occasion: &str,
) -> Briefing {
    let stored = receipt.and_then(|receipt| threads::of_receipt(workspace, receipt));
    let lost = receipt.filter(|_| stored.is_none());
    Briefing {
        occasion: occasion.to_owned(),
        now: workspace.now,
        root: workspace.project.root.display().to_string(),
        unverified: lost
            .and_then(|receipt| Some(receipt.path().file_stem()?.to_string_lossy().into_owned())),
        handoff: stored.map(|stored| shown(workspace, &stored)),
        command: format!("handoff show {}", snapshot.session),
        snapshot,
        earlier: earlier
            .into_iter()
            .map(|(id, record)| (id.to_string(), record))
            .collect(),
        ..Briefing::default()
    }
}

fn shown(workspace: &Workspace, stored: &StoredHandoff) -> BriefedHandoff {
    let mut handoff = stored.handoff.clone();
    handoff.body = threads::rows(workspace, stored);
    let (mut plan_path, mut plan) = (None, None);
    if let Some(followed) = workspace.store.plan_followed_by(stored) {
        // A plan of its own replaces the one that it inherited.
        if followed.path == stored.plan_file() {
            handoff.meta.plan = None;
        }
        handoff.meta.phases_done = followed.done;
        plan_path = Some(workspace.project.name(&followed.path));
        if ledger::vouches(workspace, &followed.hash, ReceiptKind::Planned) {
            plan = Some(followed.plan);
        }
    }
    BriefedHandoff {
        handoff,
        path: workspace.project.name(&stored.path),
        text: stored.text.to_string(),
        drift: workspace.drift(stored),
        is_own: stored.is_own,
        plan_path,
        plan,
    }
}
