//! The conversation that a hook or a command is about. It alone answers what was said in it, which handoff
//! is its own, and what is trusted.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::workspace::Workspace;
use crate::host::{Host, HostSession};
use crate::record::{Receipt, ReceiptKind, Record};
use crate::state::{ReceiptFolder, safe_id, transcript};
use crate::store::StoredHandoff;
use crate::text::clip;

/// Whose receipts they are when there is no session.
const SHELL: &str = "shell";

pub struct Conversation<'a> {
    pub workspace: &'a Workspace,
    pub host: Host,
    /// `None` at a person's shell.
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
    pub role: Role,
    reading: OnceCell<Reading>,
}

/// How we came by a conversation, which decides how far it is believed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    /// A command runs in it. Only such a conversation proves quotes.
    Running,
    /// A flag named it, so its transcript could have been written for the occasion.
    Named,
    /// A hook fired for it, or it is an earlier session. Nothing that a clone can bring counts for it.
    Observed,
}

struct Reading {
    record: Record,
    /// Why the transcript could not be read.
    failure: Option<String>,
}

impl<'a> Conversation<'a> {
    /// Without `transcript`, the session's own is looked for.
    pub fn new(
        workspace: &'a Workspace,
        session: Option<HostSession>,
        transcript: Option<PathBuf>,
        role: Role,
    ) -> Self {
        let (host, session) = match session {
            Some(HostSession { host, id }) => (host, Some(safe_id(&id))),
            None => (Host::default(), None),
        };
        let transcript = transcript.or_else(|| workspace.find_transcript(host, session.as_ref()?));
        Self {
            workspace,
            host,
            session,
            transcript,
            role,
            reading: OnceCell::new(),
        }
    }

    /// The conversation of another session of this user's.
    pub fn of_session(workspace: &'a Workspace, id: &str, transcript: Option<PathBuf>) -> Self {
        let session = HostSession {
            host: workspace.host_of(id),
            id: id.to_owned(),
        };
        Self::new(workspace, Some(session), transcript, Role::Observed)
    }

    /// The same conversation once its transcript has had time to catch up.
    pub fn after_lag(&self) -> Self {
        std::thread::sleep(self.host.facts().transcript_lag);
        Self {
            session: self.session.clone(),
            transcript: self.transcript.clone(),
            reading: OnceCell::new(),
            ..*self
        }
    }

    /// The session's record, with what its last snapshot and its hooks know besides. A transcript that
    /// cannot be read costs only its own part.
    pub fn record(&self) -> &Record {
        &self.reading().record
    }

    /// The record, for a command that must not go on without it. `None` if there is no transcript.
    pub fn checked_record(&self) -> Result<Option<&Record>> {
        if self.transcript.is_none() {
            return Ok(None);
        }
        match &self.reading().failure {
            Some(failure) => bail!("{failure}"),
            None => Ok(Some(self.record())),
        }
    }

    /// Everything that the session saved or received.
    pub fn receipts(&self) -> Vec<Receipt> {
        let Workspace { state, store, .. } = self.workspace;
        let owner = self.receipt_owner();
        let mut receipts = Vec::new();
        if self.role != Role::Observed {
            for folder in store.receipt_folders() {
                receipts.extend(folder.of_session(owner));
            }
        }
        receipts.extend(state.receipts().of_session(owner));
        receipts.extend_from_slice(self.receipts_in_transcript());
        if let Some(session) = state.session(owner) {
            receipts.extend(session.briefed_with);
        }
        // All of a user's shells share one name, whatever their project.
        if self.session.is_none() {
            receipts.retain(|receipt| store.contains(&receipt.path));
        }
        receipts
    }

    /// The receipt for the handoff that the session last saved or received.
    pub fn handoff_receipt(&self) -> Option<Receipt> {
        let mut receipts = self.receipts();
        receipts.retain(|receipt| receipt.action != ReceiptKind::Planned);
        receipts.into_iter().max_by_key(|receipt| receipt.at)
    }

    /// The receipt for the handoff that the session last saved.
    pub fn save_receipt(&self) -> Option<Receipt> {
        latest_save(self.receipts())
    }

    /// Stores a receipt wherever it can. In a sandbox, a hook will copy it from the transcript.
    pub fn store_receipt(&self, receipt: &Receipt) {
        let Workspace { state, store, .. } = self.workspace;
        let _ = state.receipts().add(self.receipt_owner(), receipt);
        if let Ok(folder) = store.any_private("receipts") {
            let _ = ReceiptFolder(folder).add(self.receipt_owner(), receipt);
        }
    }

    /// Whether this user's own command did that with exactly these bytes.
    pub fn vouches(&self, hash: &str, action: ReceiptKind) -> bool {
        if self.workspace.user_receipts().has(hash, action) {
            return true;
        }
        self.receipts_in_transcript()
            .iter()
            .any(|receipt| receipt.hash == hash && receipt.action == action)
    }

    /// By any receipt, the project's included.
    pub fn was_received(&self, handoff: &StoredHandoff) -> bool {
        let in_project = self.workspace.project_receipts();
        in_project.has(&handoff.hash, ReceiptKind::Received)
            || self.vouches(&handoff.hash, ReceiptKind::Received)
    }

    /// Whether a handoff is this user's, for this worktree and branch, and no session has had it yet.
    pub fn is_waiting(&self, handoff: &StoredHandoff) -> bool {
        let workspace = self.workspace;
        let meta = &handoff.handoff.meta;
        if !handoff.live
            || self.was_received(handoff)
            || !workspace.is_in_worktree(handoff)
            || !workspace.is_on_branch(meta.branch.as_ref())
        {
            return false;
        }
        !handoff.is_native()
            || self.vouches(&handoff.hash, ReceiptKind::Saved)
            || meta.author == workspace.author()
    }

    /// Receipts that our commands printed, which a hook may not have copied yet.
    fn receipts_in_transcript(&self) -> &[Receipt] {
        match self.role {
            Role::Running | Role::Observed => &self.record().receipts,
            Role::Named => &[],
        }
    }

    fn receipt_owner(&self) -> &str {
        self.session.as_deref().unwrap_or(SHELL)
    }

    fn reading(&self) -> &Reading {
        self.reading.get_or_init(|| self.read())
    }

    fn read(&self) -> Reading {
        let state = &self.workspace.state;
        let (mut record, failure) = match self.read_transcript() {
            Ok(record) => (record, None),
            Err(error) => (Record::default(), Some(format!("{error:#}"))),
        };
        // A command reports the failure itself.
        if let Some(failure) = &failure
            && self.role == Role::Observed
        {
            crate::state::log::append(state, failure);
        }
        if let Some(id) = &self.session {
            if let Some(earlier) = state.snapshot(id) {
                record.restore(earlier.record);
            }
            if let Some(session) = state.session(id) {
                session.complete(&mut record);
            }
        }
        Reading { record, failure }
    }

    fn read_transcript(&self) -> Result<Record> {
        let Some(path) = &self.transcript else {
            return Ok(Record::default());
        };
        // The host creates the file only after the first prompt.
        if self.role == Role::Observed && !path.exists() {
            return Ok(Record::default());
        }
        let record = transcript::read(path, &self.workspace.settings.secrets)?;
        if self.role == Role::Named {
            ensure_transcript(self.host, &record, path)?;
        }
        Ok(record)
    }
}

pub fn latest_save(receipts: Vec<Receipt>) -> Option<Receipt> {
    receipts
        .into_iter()
        .filter(|receipt| receipt.action == ReceiptKind::Saved)
        .max_by_key(|receipt| receipt.at)
}

/// Refuses a file that a person named as a transcript and that is none.
pub fn ensure_transcript(host: Host, record: &Record, path: &Path) -> Result<()> {
    if record.lines.messages > 0 || !record.said.is_empty() {
        return Ok(());
    }
    let cause = match (record.lines.total, record.lines.other) {
        (0, _) => "it is empty",
        (_, 0) => "its lines are not JSON objects",
        _ => "it has no user or assistant message",
    };
    bail!(
        "{} is not a transcript: {cause}; transcripts are {}",
        clip(&path.to_string_lossy(), 300),
        host.facts().transcripts_are
    )
}
