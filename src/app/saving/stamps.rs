//! The front matter of a new handoff: what code knows of the checkout and the session.

use super::SaveOptions;
use crate::app::records;
use crate::app::workspace::Workspace;
use crate::document::{Draft, Meta, seal};
use crate::record::Record;

use crate::text::{clip, printable};

/// The feeling and the context label, each from its flag or else from the draft's own front matter.
pub fn labels(workspace: &Workspace, meta: &mut Meta, draft: &Draft, options: &SaveOptions) {
    let label = |flag: &Option<String>, key: &str| {
        let text = flag.as_deref().or_else(|| draft.front.get(key)?.as_str())?;
        let text = workspace.settings.secrets.redact(text);
        Some(clip(&printable(&text), 80))
    };
    meta.feeling = label(&options.feeling, "feeling");
    if let Some(context) = label(&options.context, "context") {
        meta.context = Some(context);
    }
}

/// The time, the author and the state of the files.
pub fn checkout(workspace: &Workspace, meta: &mut Meta, notes: &mut Vec<String>) {
    meta.time = Some(workspace.now);
    meta.author = workspace.author();
    meta.worktree = Some(workspace.project.root.display().to_string());
    if let Err(error) = workspace.stamp_checkout(meta) {
        notes.push(format!(
            "The state of the files could not be noted, so later changes to them will go unnoticed: {error:#}."
        ));
    }
}

pub fn session(workspace: &Workspace, meta: &mut Meta, record: Option<&Record>) {
    let Some(id) = &workspace.caller.session else {
        return;
    };
    meta.session = Some(id.to_string());
    if let Some(path) = records::transcript_of(workspace, id) {
        meta.transcript = Some(path.display().to_string());
    }
    if let Some(record) = record {
        let length = if seal::is_long(record) {
            "long"
        } else {
            "short"
        };
        meta.session_length = Some(length.to_owned());
        meta.turns = Some(record.turns);
        meta.tokens = record.context_tokens;
    }
    // The transcript may not hold this turn's prompt yet, which the hook has seen.
    if let Some(session) = workspace.state.session(id) {
        meta.turns = meta.turns.max(Some(session.prompted));
    }
}

/// The turns that the save drops from the session's record.
pub fn dropped(meta: &mut Meta, record: Option<&Record>, options: &SaveOptions) {
    if let (Some(record), Some(wanted)) = (record, options.last_turns) {
        meta.record_from = Some(first_of_last_turns(record, wanted));
    }
    meta.omitted = Some(options.omit.clone()).filter(|turns| !turns.is_empty());
}

/// The turn that only asked for the handoff does not count among the last.
fn first_of_last_turns(record: &Record, wanted: usize) -> usize {
    let openings = record
        .said
        .iter()
        .filter(|said| said.opens_turn && !said.rewound && said.is_content());
    match openings.rev().take(wanted).last() {
        Some(said) => said.turn,
        None => record.turns + 1,
    }
}
