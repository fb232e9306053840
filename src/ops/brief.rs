//! Gathers what goes into a briefing.

use std::path::Path;

use super::conversation::Conversation;
use crate::briefing::{BriefedHandoff, Briefing};
use crate::document::plan;
use crate::record::{Receipt, ReceiptKind, Record};
use crate::snapshot::Snapshot;
use crate::store::StoredHandoff;
use crate::sys::files;
use crate::text::hash;

/// How many handoffs back to look for the user's words.
const ANCESTORS: usize = 12;

impl Conversation<'_> {
    /// For a context that takes over from a session: all of its record, and the handoff of `receipt`.
    pub fn brief_session(
        &self,
        snapshot: Snapshot,
        receipt: Option<&Receipt>,
        occasion: &str,
    ) -> Briefing {
        let found = receipt.and_then(|receipt| self.workspace.store.read_receipted(receipt));
        let name =
            |receipt: &Receipt| Some(receipt.path.file_stem()?.to_string_lossy().into_owned());
        let mut briefing = Briefing {
            occasion: occasion.to_owned(),
            now: self.workspace.now,
            root: self.workspace.project.root.display().to_string(),
            unverified: receipt.filter(|_| found.is_none()).and_then(name),
            command: format!("handoff show {}", snapshot.session),
            snapshot,
            ..Briefing::default()
        };
        if let Some((entry, text)) = found {
            briefing.earlier = self.earlier_records(&entry, &briefing.snapshot.session);
            briefing.handoff = Some(self.shown(entry, text));
        }
        briefing
    }

    /// For a context that takes over from a handoff: the words that were kept with it, and those said since.
    pub fn brief_handoff(&self, entry: &StoredHandoff, occasion: &str) -> Briefing {
        let session = entry.handoff.meta.session.clone().unwrap_or_default();
        let snapshot = self.workspace.snapshot(&session, || self.record_of(entry));
        let briefing = self.brief_session(
            snapshot,
            Some(&self.receipt(entry, ReceiptKind::Received, 0)),
            occasion,
        );
        Briefing {
            command: format!("handoff show {} --words", entry.id()),
            ..briefing
        }
    }

    pub fn receipt(&self, entry: &StoredHandoff, action: ReceiptKind, turn: usize) -> Receipt {
        Receipt {
            action,
            hash: entry.hash.clone(),
            path: entry.path.clone(),
            turn,
            at: jiff::Timestamp::now(),
            swap: false,
        }
    }

    /// The saving session's record, as far as the user let it be kept. Empty unless this user saved the
    /// handoff: anyone else's record would put words in their mouth.
    pub fn record_of(&self, entry: &StoredHandoff) -> Record {
        let meta = &entry.handoff.meta;
        let Some(session) = meta
            .session
            .as_ref()
            .filter(|_| self.vouches(&entry.hash, ReceiptKind::Saved))
        else {
            return Record::default();
        };
        let mut record = Conversation::of_session(
            self.workspace,
            session,
            meta.transcript.as_ref().map(Into::into),
        )
        .record()
        .clone();
        // The transcript has expired, or was cut back to before the save.
        if let Some(stored) = self
            .workspace
            .store
            .record(entry)
            .filter(|stored| stored.turns > record.turns || record.lines.messages == 0)
        {
            record = stored;
        }
        meta.record_from
            .into_iter()
            .for_each(|turn| record.keep_from_turn(turn));
        record
    }

    fn shown(&self, entry: StoredHandoff, text: String) -> BriefedHandoff {
        let (drift, is_own) = (
            self.workspace.drift(&entry),
            self.vouches(&entry.hash, ReceiptKind::Saved),
        );
        let read = |path: &Path| {
            files::read_text(path, files::HANDOFF_BYTES)
                .ok()?
                .filter(|_| self.workspace.store.is_safe(path))
        };
        let own_plan = read(&entry.plan_file());
        let plan_file = own_plan
            .as_ref()
            .map(|_| entry.plan_file())
            .or_else(|| Some(entry.plan_file_of(entry.handoff.meta.plan.as_ref()?)));
        let mut handoff = entry.handoff;
        if !is_own {
            handoff.body.distrust();
        }
        BriefedHandoff {
            handoff,
            path: self.workspace.project.name(&entry.path),
            text,
            drift,
            is_own,
            plan_path: plan_file
                .filter(|path| path.is_file())
                .map(|path| self.workspace.project.name(&path)),
            plan: own_plan
                .filter(|text| self.vouches(&hash(text), ReceiptKind::Planned))
                .map(|text| plan::parse(&text)),
        }
    }

    /// The records of the thread's sessions other than `session`, oldest first.
    fn earlier_records(&self, entry: &StoredHandoff, session: &str) -> Vec<(String, Record)> {
        let chain = std::iter::successors(Some(entry.clone()), |entry| {
            self.workspace
                .store
                .by_id(entry.handoff.meta.supersedes.as_ref()?)
        });
        let mut sessions = vec![Some(session.to_owned())];
        let mut records = Vec::new();
        for entry in chain
            .take(ANCESTORS)
            .filter(|entry| self.vouches(&entry.hash, ReceiptKind::Saved))
        {
            // A session's latest record holds all that its earlier ones did.
            if !sessions.contains(&entry.handoff.meta.session) {
                sessions.push(entry.handoff.meta.session.clone());
                records.extend(
                    self.workspace
                        .store
                        .record(&entry)
                        .map(|record| (entry.id().to_owned(), record)),
                );
            }
        }
        records.reverse();
        records
    }
}
