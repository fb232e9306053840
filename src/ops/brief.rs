//! Gathers what goes into a briefing.

use super::chain::{EarlierSession, Purpose};
use super::conversation::Conversation;
use crate::briefing::{BriefedHandoff, Briefing, Focus};
use crate::record::{Receipt, ReceiptKind};
use crate::snapshot::Snapshot;
use crate::store::StoredHandoff;

impl Conversation<'_> {
    /// For a context that takes over from a session: all of its record, and the handoff of `receipt`.
    pub fn brief_session(
        &self,
        snapshot: Snapshot,
        receipt: Option<&Receipt>,
        occasion: &str,
        purpose: Purpose,
    ) -> Briefing {
        let earlier = if self.session.as_ref() == Some(&snapshot.session) {
            self.earlier(purpose)
        } else {
            Conversation::of_session(self.workspace, &snapshot.session, None).earlier(purpose)
        };
        self.brief(snapshot, earlier, receipt, occasion)
    }

    fn brief(
        &self,
        snapshot: Snapshot,
        earlier: Vec<EarlierSession>,
        receipt: Option<&Receipt>,
        occasion: &str,
    ) -> Briefing {
        let found = receipt.and_then(|receipt| self.workspace.store.read_receipted(receipt));
        let unverified = match (receipt, &found) {
            (Some(receipt), None) => receipt
                .path
                .file_stem()
                .map(|name| name.to_string_lossy().into_owned()),
            _ => None,
        };
        let mut briefing = Briefing {
            occasion: occasion.to_owned(),
            now: self.workspace.now,
            root: self.workspace.project.root.display().to_string(),
            unverified,
            command: format!("handoff show {}", snapshot.session),
            snapshot,
            earlier: earlier
                .into_iter()
                .map(|session| (session.id, session.record))
                .collect(),
            ..Briefing::default()
        };
        if let Some((entry, text)) = found {
            briefing.handoff = Some(self.shown(entry, text));
        }
        briefing
    }

    /// For a context that takes over from a handoff: the words that were kept with it, and those said since.
    pub fn brief_handoff(
        &self,
        entry: &StoredHandoff,
        occasion: &str,
        purpose: Purpose,
    ) -> Briefing {
        let mut sessions = self.sessions_of(entry, purpose);
        let (id, record) = match sessions.pop() {
            Some(latest) => (latest.id, latest.record),
            None => Default::default(),
        };
        let snapshot = self.workspace.snapshot(&id, || record);
        let receipt = self.receipt(entry, ReceiptKind::Received, 0);
        Briefing {
            focus: Focus::Handoff,
            command: format!("handoff show {} --briefing", entry.id()),
            ..self.brief(snapshot, sessions, Some(&receipt), occasion)
        }
    }

    fn shown(&self, entry: StoredHandoff, text: String) -> BriefedHandoff {
        let mut handoff = entry.handoff.clone();
        handoff.body = self.standing_body(&entry);
        let mut plan_path = None;
        let mut plan = None;
        if let Some(stored) = self.workspace.store.plan_followed_by(&entry) {
            // A plan of its own replaces the one that it inherited.
            if stored.path == entry.plan_file() {
                handoff.meta.plan = None;
            }
            handoff.meta.phases_done = stored.done;
            plan_path = Some(self.workspace.project.name(&stored.path));
            if self.vouches(&stored.hash, ReceiptKind::Planned) {
                plan = Some(stored.plan);
            }
        }
        BriefedHandoff {
            handoff,
            path: self.workspace.project.name(&entry.path),
            text,
            drift: self.workspace.drift(&entry),
            is_own: self.vouches(&entry.hash, ReceiptKind::Saved),
            plan_path,
            plan,
        }
    }
}
