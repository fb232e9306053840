//! The snapshot and the briefing of a compaction, whether the host or the mod carries it out.

use std::time::{Duration, Instant};

use super::chain::Purpose;
use super::conversation::Conversation;
use super::workspace::Workspace;
use crate::briefing::Briefing;
use crate::record::{Kind, Record};
use crate::snapshot::Snapshot;
use crate::state::Session;

/// A transcript that took longer than this to read is not waited for and read again.
const QUICK_READ: Duration = Duration::from_millis(800);
/// For so long, an earlier snapshot's git state stands in for one that git did not give in time.
const RECENT_MINUTES: i64 = 15;

/// `None` if there is nothing to tell.
pub fn briefing(conversation: &Conversation, session: &Session) -> Option<Briefing> {
    let state = &conversation.workspace.state;
    let mut snapshot = take_snapshot(conversation, session);
    for receipt in &snapshot.record.receipts {
        state.or_log(state.receipts().add(&session.id, receipt));
    }
    // The session goes on, so the host will still deliver what is in its queue.
    for said in &mut snapshot.record.said {
        if said.waiting {
            said.kind = Kind::Queued;
        }
    }
    let receipt = conversation.handoff_receipt();
    let occasion = "after a compaction, from the transcript and git";
    let mut briefing =
        conversation.brief_session(snapshot, receipt.as_ref(), occasion, Purpose::Briefing);
    briefing.kept_by_host = briefing.snapshot.record.kept_by_host.clone();
    let Snapshot { record, git, .. } = &briefing.snapshot;
    let has_dialogue =
        briefing.user_messages() > 0 || !record.replies.is_empty() || record.unread_bytes > 0;
    (has_dialogue || receipt.is_some() || git.is_some()).then_some(briefing)
}

/// Takes a snapshot of the session and stores it.
pub fn take_snapshot(conversation: &Conversation, session: &Session) -> Snapshot {
    let workspace = conversation.workspace;
    let state = &workspace.state;
    let mut snapshot = workspace.snapshot(&session.id, || current_record(conversation, session));
    if let Some(turn) = conversation.first_kept_turn(&session.id, None) {
        snapshot.record.keep_from_turn(turn);
    }
    // The host compacts between calls, so one that still lacks its result did return.
    snapshot.record.unreturned.clear();
    if snapshot.git.is_none()
        && let Some(earlier) = state.snapshot(&session.id)
        && workspace.now.duration_since(earlier.time).as_mins() < RECENT_MINUTES
    {
        snapshot.git = earlier.git;
    }
    state.or_log(Workspace::keep(
        &snapshot,
        &state.snapshot_file(&session.id),
    ));
    snapshot
}

/// A compaction can follow a prompt or a tool's result so closely that its row is not written yet.
fn current_record(conversation: &Conversation, session: &Session) -> Record {
    let start = Instant::now();
    let record = conversation.recent_record();
    let is_current = record.turns >= session.prompted && record.unreturned.is_empty();
    if is_current || record.lines.messages == 0 || start.elapsed() > QUICK_READ {
        return record.clone();
    }
    conversation.after_lag().recent_record().clone()
}
