//! All that can still be looked up of one session: its record and, while the transcript lasts, its tool output.
//! What `--last-turns` or `forget` dropped is in neither, though the host's transcript still has it.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;

use crate::host::Host;
use crate::ops::chain::Purpose;
use crate::ops::conversation::Conversation;
use crate::record::{ReceiptKind, Record};
use crate::secrets::Secrets;
use crate::shell;
use crate::state::transcript::{self, ToolOutput};
use crate::store::{Catalog, StoredHandoff};

pub struct KeptSession<'a> {
    pub id: String,
    pub record: Record,
    /// The first turn that was not dropped.
    pub first_turn: usize,
    /// The latest handoff that this user saved from it.
    pub saved: Option<&'a StoredHandoff>,
    host: Host,
    transcript: Option<PathBuf>,
    secrets: &'a Secrets,
}

impl<'a> KeptSession<'a> {
    pub fn open(conversation: &Conversation<'a>, catalog: &'a Catalog, id: &str) -> Self {
        let workspace = conversation.workspace;
        let saved = catalog.entries.iter().find(|stored| {
            stored.handoff.meta.session.as_deref() == Some(id)
                && conversation.vouches(&stored.hash, ReceiptKind::Saved)
        });
        let host = workspace.host_of(id);
        Self {
            id: id.to_owned(),
            record: conversation.kept_record(id, saved, Purpose::Reading),
            first_turn: conversation.first_kept_turn(id, saved).unwrap_or(0),
            saved,
            host,
            transcript: workspace.find_transcript(host, id),
            secrets: &workspace.settings.secrets,
        }
    }

    pub fn has_transcript(&self) -> bool {
        self.transcript.is_some()
    }

    /// Calls `each` with the redacted form of every output whose raw form `wanted` accepts.
    pub fn tool_output(
        &self,
        mut wanted: impl FnMut(&ToolOutput) -> bool,
        mut each: impl FnMut(ToolOutput),
    ) -> Result<()> {
        let Some(path) = &self.transcript else {
            return Ok(());
        };
        transcript::tool_output(
            self.host,
            path,
            self.secrets,
            |output| output.turn >= self.first_turn && wanted(output),
            |output| {
                each(output);
                ControlFlow::Continue(())
            },
        )
    }
}

/// The subcommand, if this is the output of one of our own. That only repeats what is stored, or what was
/// stored and has been forgotten since.
pub fn own_command(output: &ToolOutput) -> Option<String> {
    let (_tool, command) = output.call.split_once(": ")?;
    shell::own_verb(command)
}
