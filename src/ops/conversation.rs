//! The conversation that a hook or a command is about. It alone answers what was said in it, which handoff
//! is its own, and what is trusted. Those answers are in `receipts` and, for the sessions before it, `chain`.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, bail};

use super::workspace::Workspace;
use crate::host::{Host, HostSession};
use crate::record::Record;
use crate::state::safe_id;
use crate::state::transcript::{self, Extent, Keeper};
use crate::text::clip;

pub struct Conversation<'a> {
    pub workspace: &'a Workspace,
    pub host: Host,
    /// `None` at a person's shell.
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
    pub role: Role,
    whole: OnceCell<SessionRecord>,
    recent: OnceCell<SessionRecord>,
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

struct SessionRecord {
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
            whole: OnceCell::new(),
            recent: OnceCell::new(),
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
            whole: OnceCell::new(),
            recent: OnceCell::new(),
            ..*self
        }
    }

    /// All of the session's record, with what its hooks know besides. A transcript that cannot be read costs
    /// only its own part.
    pub fn record(&self) -> &Record {
        &self.whole().record
    }

    /// The part of the record that a briefing can show. Its cost does not grow with the session.
    pub fn recent_record(&self) -> &Record {
        &self.recent.get_or_init(|| self.load(Extent::Recent)).record
    }

    /// The record, for a command that must not go on without it. `None` if there is no transcript.
    pub fn checked_record(&self) -> Result<Option<&Record>> {
        if self.transcript.is_none() {
            return Ok(None);
        }
        match &self.whole().failure {
            Some(failure) => bail!("{failure}"),
            None => Ok(Some(self.record())),
        }
    }

    fn whole(&self) -> &SessionRecord {
        self.whole.get_or_init(|| self.load(Extent::Whole))
    }

    fn load(&self, extent: Extent) -> SessionRecord {
        let state = &self.workspace.state;
        let session = self.session.as_ref().and_then(|id| state.session(id));
        let (mut record, failure) = match &self.session {
            // A file that a flag named stays out of the state directory, which hooks brief from.
            Some(id) if self.role != Role::Named => self.load_kept(id, extent),
            _ => self.read_afresh(),
        };
        let failure = failure.map(|error| format!("{error:#}"));
        // A command reports the failure itself.
        if let Some(failure) = &failure
            && self.role == Role::Observed
        {
            crate::state::log::append(state, failure);
        }
        if let Some(session) = session {
            session.complete(&mut record, &self.workspace.settings.secrets);
        }
        SessionRecord { record, failure }
    }

    /// Only a hook starts keeping a record, since it is pruned and forgotten with the state that hooks keep.
    fn load_kept(&self, id: &str, extent: Extent) -> (Record, Option<Error>) {
        let Workspace {
            state,
            settings,
            read_until,
            ..
        } = self.workspace;
        let file = state.record_file(id);
        let is_kept = file.exists() || (read_until.is_some() && state.session(id).is_some());
        let keeper = Keeper {
            file,
            host: self.host,
            secrets: &settings.secrets,
            may_store: is_kept && settings.privacy_fault.is_none(),
            deadline: *read_until,
        };
        let snapshot = || Some(state.snapshot(id)?.record);
        let loaded = keeper.load(self.transcript.as_deref(), extent, snapshot);
        if let Some(error) = loaded.unstored {
            crate::state::log::append(state, &format!("{error:#}"));
        }
        (loaded.record, loaded.unread)
    }

    fn read_afresh(&self) -> (Record, Option<Error>) {
        let Some(path) = &self.transcript else {
            return (Record::default(), None);
        };
        let read = transcript::read_of(self.host, path, &self.workspace.settings.secrets);
        let record = match read {
            Ok(record) => record,
            Err(error) => return (Record::default(), Some(error)),
        };
        let failure = ensure_transcript(self.host, &record, path).err();
        (record, failure)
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
