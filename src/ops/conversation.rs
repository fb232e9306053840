//! The conversation that a hook or a command is about. It alone answers what was said in it, which handoff
//! is its own, and what is trusted. Those answers are in `receipts` and, for the sessions before it, `chain`.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::workspace::Workspace;
use crate::host::{Host, HostSession};
use crate::record::Record;
use crate::state::{safe_id, transcript};
use crate::text::clip;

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

    /// The part of the record that a briefing can show.
    pub fn recent_record(&self) -> &Record {
        self.record()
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
