//! The sessions that a conversation took over from, and what was said in them.
//!
//! Receipts are the links. A `Linked` one leads to a session. A `Received` one leads to a handoff, and so to
//! the session that saved it, to those that received it and worked on without saving, and to its parent.

use std::path::Path;

use jiff::Timestamp;

use super::conversation::Conversation;
use crate::record::{Receipt, ReceiptKind, Record};
use crate::state::safe_id;
use crate::store::StoredHandoff;

/// How many sessions back a conversation reaches. Rules reach further, as handoffs carry them.
const SESSIONS: usize = 20;

pub struct EarlierSession {
    pub id: String,
    /// Without what the user had dropped, or said there after the work had moved on.
    pub record: Record,
}

/// What records are wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Only as much of each as a briefing can show.
    Briefing,
    /// All of each.
    Reading,
    /// All of each that can prove a quote.
    Proof,
}

/// A session on the chain, before its record is read.
struct Link {
    session: String,
    /// When its work was taken over.
    until: Timestamp,
    /// Its latest save up to then.
    saved: Option<StoredHandoff>,
    /// It is on the chain only for having received a handoff, so it counts only if it did something.
    is_follower: bool,
}

/// Follows links from the latest back.
struct ChainWalk<'a> {
    conversation: &'a Conversation<'a>,
    links: Vec<Link>,
    handoffs_seen: Vec<String>,
}

impl Conversation<'_> {
    pub fn record_for(&self, purpose: Purpose) -> &Record {
        match purpose {
            Purpose::Briefing => self.recent_record(),
            Purpose::Reading | Purpose::Proof => self.record(),
        }
    }

    /// The sessions before this one, oldest first.
    pub fn earlier(&self, purpose: Purpose) -> Vec<EarlierSession> {
        let mut walk = ChainWalk::new(self);
        if self.session.is_some() {
            walk.follow_receipts(self, Timestamp::MAX, None);
        }
        walk.links
            .retain(|link| Some(&link.session) != self.session.as_ref());
        walk.read(purpose)
    }

    /// The sessions that lead up to a handoff and on from it, oldest first. Empty unless this user saved it:
    /// anyone else's record would put words in their mouth.
    pub fn sessions_of(&self, stored: &StoredHandoff, purpose: Purpose) -> Vec<EarlierSession> {
        let mut walk = ChainWalk::new(self);
        walk.follow_handoff(stored, Timestamp::MAX);
        walk.read(purpose)
    }

    /// The record of the session that saved a handoff, as far as the user let it be kept. Empty unless this
    /// user saved it.
    pub fn record_of(&self, stored: &StoredHandoff) -> Record {
        match &stored.handoff.meta.session {
            Some(id) if self.vouches(&stored.hash, ReceiptKind::Saved) => {
                self.kept_record(&safe_id(id), Some(stored), Purpose::Reading)
            }
            _ => Record::default(),
        }
    }

    /// A session's record, as far as the user let it be kept. `saved` is a handoff that it saved.
    pub fn kept_record(
        &self,
        session: &str,
        saved: Option<&StoredHandoff>,
        purpose: Purpose,
    ) -> Record {
        let past = Conversation::of_session(self.workspace, session, None);
        let mut record = past.record_for(purpose).clone();
        // The transcript has expired, or was cut back to before the save.
        if let Some(saved) = saved
            && (record.lines.messages == 0 || saved.handoff.meta.turns > Some(record.turns))
            && (purpose != Purpose::Proof || self.is_from_host(session, saved))
            && let Some(copy) = self.workspace.store.record(saved)
            && (record.lines.messages == 0 || copy.turns > record.turns)
        {
            record = copy;
            record.redact(&self.workspace.settings.secrets);
        }
        if let Some(turn) = self.first_kept_turn(session, saved) {
            record.keep_from_turn(turn);
        }
        record
    }

    /// Whether a handoff's record is of a real session, and not of a file that a clone brought and a flag named.
    fn is_from_host(&self, session: &str, saved: &StoredHandoff) -> bool {
        let project = &self.workspace.project;
        match saved.handoff.meta.transcript.as_deref().map(Path::new) {
            Some(path) if path.starts_with(&project.root) || path.starts_with(&project.main) => {
                false
            }
            Some(_) => true,
            None => self.workspace.state.session(session).is_some(),
        }
    }

    /// The turn before which `--last-turns` or `forget` dropped a session's words.
    pub fn first_kept_turn(&self, session: &str, saved: Option<&StoredHandoff>) -> Option<usize> {
        let narrowed = saved.and_then(|saved| saved.handoff.meta.record_from);
        let forgotten = self.workspace.state.forgotten_turns(session);
        narrowed.max(forgotten.map(|turns| turns.saturating_add(1)))
    }
}

impl<'a> ChainWalk<'a> {
    fn new(conversation: &'a Conversation<'a>) -> Self {
        Self {
            conversation,
            links: Vec::new(),
            handoffs_seen: Vec::new(),
        }
    }

    /// With `thread`, handoffs of other threads are passed over: the session had turned to other work.
    fn follow_receipts(&mut self, from: &Conversation, until: Timestamp, thread: Option<&str>) {
        let mut receipts = from.trusted_receipts();
        receipts.retain(|receipt| receipt.at <= until);
        for receipt in receipts.iter().rev() {
            if let Some(session) = receipt.linked_session() {
                self.follow_session(&safe_id(session), receipt.at, None);
            } else if let Some(stored) = self.handoff_of(receipt)
                && thread.is_none_or(|thread| thread == stored.handoff.meta.thread)
            {
                match receipt.action {
                    ReceiptKind::Saved => self.follow_parent(&stored),
                    _ => self.follow_handoff(&stored, receipt.at),
                }
            }
        }
    }

    fn follow_handoff(&mut self, stored: &StoredHandoff, until: Timestamp) {
        if self.handoffs_seen.contains(&stored.hash) || self.handoffs_seen.len() > 5 * SESSIONS {
            return;
        }
        self.handoffs_seen.push(stored.hash.clone());
        let saver = stored.handoff.meta.session.as_deref().map(safe_id);
        let followers = self.followers(stored, until);
        for follower in followers.iter().filter(|id| Some(*id) != saver.as_ref()) {
            self.add(follower, until, None, true);
        }
        for follower in followers.iter().filter(|id| Some(*id) != saver.as_ref()) {
            self.follow_links_of(follower, until, None, Some(&stored.handoff.meta.thread));
        }
        match saver {
            Some(id) if self.conversation.vouches(&stored.hash, ReceiptKind::Saved) => {
                self.follow_session(&id, until, Some(stored.clone()));
            }
            _ => self.follow_parent(stored),
        }
    }

    fn follow_parent(&mut self, stored: &StoredHandoff) {
        let meta = &stored.handoff.meta;
        if let Some(id) = &meta.supersedes
            && let Some(parent) = self.conversation.workspace.store.by_id(id)
        {
            self.follow_handoff(&parent, meta.time.unwrap_or(Timestamp::MAX));
        }
    }

    fn follow_session(&mut self, id: &str, until: Timestamp, saved: Option<StoredHandoff>) {
        let thread = saved
            .as_ref()
            .map(|saved| saved.handoff.meta.thread.clone());
        let saved = saved.or_else(|| self.latest_save(id, until));
        if self.add(id, until, saved.clone(), false) {
            self.follow_links_of(id, until, saved.as_ref(), thread.as_deref());
        }
    }

    fn follow_links_of(
        &mut self,
        id: &str,
        until: Timestamp,
        saved: Option<&StoredHandoff>,
        thread: Option<&str>,
    ) {
        // Whoever drops the start of a session drops what came before it too.
        if self.conversation.first_kept_turn(id, saved).is_none() {
            let session = Conversation::of_session(self.conversation.workspace, id, None);
            self.follow_receipts(&session, until, thread);
        }
    }

    /// Returns whether the session is new to the chain and there was room for it.
    fn add(
        &mut self,
        id: &str,
        until: Timestamp,
        saved: Option<StoredHandoff>,
        is_follower: bool,
    ) -> bool {
        if let Some(known) = self.links.iter_mut().find(|link| link.session == id) {
            known.until = known.until.max(until);
            known.is_follower &= is_follower;
            return false;
        }
        if self.links.len() == SESSIONS {
            return false;
        }
        self.links.push(Link {
            session: id.to_owned(),
            until,
            saved,
            is_follower,
        });
        true
    }

    /// The other sessions that received a handoff before `until` and saved nothing after that, latest first.
    fn followers(&self, stored: &StoredHandoff, until: Timestamp) -> Vec<String> {
        let folder = self.conversation.workspace.user_receipts();
        let mut found = folder.of_hash(&stored.hash, ReceiptKind::Received);
        found.sort_by_cached_key(|(_, receipt)| std::cmp::Reverse(receipt.at));
        let mut followers = Vec::new();
        for (session, received) in found {
            let saved_since = |receipt: &Receipt| {
                receipt.action == ReceiptKind::Saved
                    && receipt.at > received.at
                    && receipt.at <= until
            };
            if received.at < until
                && Some(&session) != self.conversation.session.as_ref()
                && !folder.of_session(&session).iter().any(saved_since)
            {
                followers.push(session);
            }
        }
        followers.truncate(SESSIONS / 2);
        followers
    }

    fn latest_save(&self, session: &str, until: Timestamp) -> Option<StoredHandoff> {
        let mut receipts = self
            .conversation
            .workspace
            .user_receipts()
            .of_session(session);
        receipts.retain(|receipt| receipt.at <= until);
        self.handoff_of(&super::receipts::latest_save(receipts)?)
    }

    fn handoff_of(&self, receipt: &Receipt) -> Option<StoredHandoff> {
        if !receipt.is_of_handoff() {
            return None;
        }
        let (stored, _) = self.conversation.workspace.store.read_receipted(receipt)?;
        Some(stored)
    }

    fn read(self, purpose: Purpose) -> Vec<EarlierSession> {
        let mut sessions = Vec::new();
        for link in self.links.into_iter().rev() {
            let mut record =
                self.conversation
                    .kept_record(&link.session, link.saved.as_ref(), purpose);
            record.keep_until(link.until);
            if link.is_follower && !record.has_work() {
                continue;
            }
            sessions.push(EarlierSession {
                id: link.session,
                record,
            });
        }
        sessions
    }
}
