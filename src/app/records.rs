//! The one way to a session's words. Whatever is read here lacks the turns that the user dropped, and nothing
//! else reads a transcript.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::caller::Via;
use super::workspace::{Loaded, Workspace};
use crate::document::Meta;
use crate::host::Host;
use crate::record::{Link, Predecessor, Receipt, ReceiptKind, Record, SessionId, TurnSet, private};
use crate::shell;
use crate::snapshot::Snapshot;
use crate::state::log;
use crate::state::transcript::{self, Keeper, Narrowing};
pub use crate::state::transcript::{Extent, ToolOutput};
use crate::store::StoredHandoff;
use crate::sys::files;
use crate::text::clip;

/// Forks of forks deeper than this are taken for a circle.
const MOST_FORKS: usize = 100;
/// A transcript that took longer than this to read is not waited for and read again.
const QUICK_READ: Duration = Duration::from_millis(800);

/// A session's record, with what its hooks know besides. A transcript that cannot be read costs only its own part.
pub fn load(workspace: &Workspace, id: &SessionId, extent: Extent) -> Rc<Record> {
    cached(workspace, id, extent).record
}

/// The caller's recent record, after a short wait if its host has yet to write rows that `is_current` needs.
pub fn load_current(
    workspace: &Workspace,
    id: &SessionId,
    is_current: impl Fn(&Record) -> bool,
) -> Rc<Record> {
    let start = Instant::now();
    let record = load(workspace, id, Extent::Recent);
    if !is_current(&record) && record.lines.messages > 0 && start.elapsed() < QUICK_READ {
        wait_for_transcript(workspace);
    }
    load(workspace, id, Extent::Recent)
}

/// The caller's record, for a command that must not go on without it. `None` if there is no transcript.
pub fn of_caller(workspace: &Workspace, extent: Extent) -> Result<Option<Rc<Record>>> {
    let Some(id) = &workspace.caller.session else {
        return Ok(None);
    };
    if transcript_of(workspace, id).is_none() {
        return Ok(None);
    }
    match cached(workspace, id, extent) {
        Loaded {
            failure: Some(failure),
            ..
        } => bail!("{failure}"),
        Loaded { record, .. } => Ok(Some(record)),
    }
}

/// The turn that the caller is in.
pub fn turn_of_caller(workspace: &Workspace) -> Result<usize> {
    Ok(of_caller(workspace, Extent::Recent)?.map_or(0, |record| record.turns))
}

/// Brings a session's record up to date in the state directory, where it outlasts the transcript. Hooks do that
/// with every record that they load, and commands only with those that are there already.
pub fn keep(workspace: &Workspace, id: &SessionId) -> Result<()> {
    workspace
        .records
        .borrow_mut()
        .remove(&(id.clone(), Extent::Whole));
    let (loaded, unstored) = read(workspace, id, Extent::Recent, true);
    workspace
        .records
        .borrow_mut()
        .insert((id.clone(), Extent::Recent), loaded);
    if is_foreign(workspace, id) {
        let snapshot =
            workspace.snapshot(id, || Record::clone(&load(workspace, id, Extent::Whole)));
        return keep_in_project(workspace, &snapshot).map(drop);
    }
    unstored.map_or(Ok(()), Err)
}

/// For words that the state directory may not or cannot take. Returns the file.
pub fn keep_in_project(workspace: &Workspace, snapshot: &Snapshot) -> Result<PathBuf> {
    let folder = workspace.store.any_private("snapshots")?;
    let path = folder.join(format!("{}.json", snapshot.session));
    let stored = Snapshot {
        record: snapshot.record.for_storage(),
        ..snapshot.clone()
    };
    files::ensure_not_newer(&path)?;
    files::write(&path, files::to_json(&stored)?)?;
    Ok(path)
}

/// Waits for the caller's transcript to catch up with the conversation. The next load reads on.
pub fn wait_for_transcript(workspace: &Workspace) {
    std::thread::sleep(workspace.caller.host.facts().transcript_lag);
    let is_other = |id: &SessionId| !workspace.is_caller(id);
    workspace
        .records
        .borrow_mut()
        .retain(|(id, _), _| is_other(id));
}

/// The record of any transcript, read afresh. A fork's has what it copied, unless the user dropped some of that.
pub fn of_file(workspace: &Workspace, path: &Path) -> Result<Record> {
    let Some(session) = Host::session_of(path) else {
        bail!("{} is no file", path.display());
    };
    let narrowing = Narrowing {
        dropped: dropped(workspace, &SessionId::new(&session.id)),
        leaves_out_copy: &|parent| is_narrowed(workspace, parent),
    };
    transcript::read(session.host, path, &workspace.settings.secrets, &narrowing)
}

/// Calls `each` with the redacted form of every tool output whose raw form `wanted` accepts. Whole outputs are only
/// in the transcript, so they last as long as it does.
pub fn tool_output(
    workspace: &Workspace,
    id: &SessionId,
    mut wanted: impl FnMut(&ToolOutput) -> bool,
    mut each: impl FnMut(ToolOutput),
) -> Result<()> {
    let Some(path) = transcript_of(workspace, id) else {
        return Ok(());
    };
    let dropped = dropped(workspace, id);
    let copied = load(workspace, id, Extent::Recent)
        .copied
        .unwrap_or_default();
    transcript::tool_output(
        workspace.host_of(id),
        &path,
        &workspace.settings.secrets,
        |output| !dropped.contains(output.turn) && output.line > copied.end.line && wanted(output),
        |output| each(without_copies(output)),
    )
}

/// False if no line that is stored of a session passes `sieve`, which is far quicker to learn than its record.
pub fn may_hold(workspace: &Workspace, id: &SessionId, sieve: &dyn Fn(&str) -> bool) -> bool {
    let Some(path) = transcript_of(workspace, id) else {
        return true;
    };
    // A record keeps words that its transcript has lost.
    let in_record = |path: &PathBuf| matches!(files::read_text(path, files::JSON_BYTES), Ok(Some(text)) if sieve(&text));
    transcript::any_line(workspace.host_of(id), &path, sieve).unwrap_or(true)
        || workspace.state.record_files(id).iter().any(in_record)
}

pub fn transcript_of(workspace: &Workspace, id: &SessionId) -> Option<PathBuf> {
    let named = workspace.caller.transcript.clone();
    let named = named.filter(|_| workspace.is_caller(id));
    named.or_else(|| hosts_transcript(workspace, id))
}

/// Whether the caller's transcript is a file that a flag named, and not the one that its host keeps.
pub fn is_foreign(workspace: &Workspace, id: &SessionId) -> bool {
    workspace.caller.via == Via::Flag
        && transcript_of(workspace, id) != hosts_transcript(workspace, id)
}

/// The part of its parent that a fork began with.
pub fn fork_point(workspace: &Workspace, fork: &Record, extent: Extent) -> Option<Link> {
    let Some(Predecessor::Fork { session }) = &fork.predecessor else {
        return None;
    };
    let (session, copied) = (SessionId::new(session), fork.copied.unwrap_or_default());
    let until = match copied.stamp {
        Some(stamp) => load(workspace, &session, extent).place_at(stamp),
        None => copied.end,
    };
    Some(Link { session, until })
}

/// The fork's point, and those of `turns` that it copied, as its parent numbers them.
pub fn in_parent(
    workspace: &Workspace,
    fork: &Record,
    turns: &TurnSet,
    extent: Extent,
) -> Option<(Link, TurnSet)> {
    let link = fork_point(workspace, fork, extent)?;
    let parent = load(workspace, &link.session, extent);
    let theirs = fork.in_parent(turns, &parent, link.until);
    Some((link, theirs))
}

/// The turns that the user dropped, also by a save whose mark no hook has stored yet.
pub fn dropped(workspace: &Workspace, id: &SessionId) -> TurnSet {
    let mut dropped = workspace.state.dropped_turns(id);
    let secured = workspace
        .state
        .session(id)
        .and_then(|session| session.secured);
    let mut receipts = workspace.user_receipts().of_session(id);
    for folder in workspace.project_receipts() {
        receipts.extend(folder.of_session(id));
    }
    receipts.retain(|receipt| Some(receipt.at) > secured);
    for stored in saves_among(workspace, id, receipts) {
        dropped.add(&dropped_by(&stored.handoff.meta));
    }
    dropped
}

/// The turns that a save dropped.
pub fn dropped_by(meta: &Meta) -> TurnSet {
    let mut dropped = meta.omitted.clone().unwrap_or_default();
    if let Some(first) = meta.record_from {
        dropped.add(&TurnSet::through(first.saturating_sub(1)));
    }
    dropped
}

/// The files in which release 0.1 stored a copy of the session's words, and the one in the project.
pub fn copies(workspace: &Workspace, id: &SessionId) -> Vec<PathBuf> {
    let mut paths = project_snapshots(workspace, id);
    paths.push(workspace.state.snapshot_file(id));
    for stored in saves_among(workspace, id, workspace.user_receipts().of_session(id)) {
        paths.extend(workspace.store.record_files(&stored));
    }
    paths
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

/// Our own commands, and our own files, only repeat what is stored, or what was stored and has been erased since.
fn without_copies(mut output: ToolOutput) -> ToolOutput {
    let (_tool, given) = output.call.split_once(": ").unwrap_or_default();
    let is_ours = shell::runs_us(given)
        || private::is_copy(&output.text)
        || given.contains("HANDOFF.md")
        || given.contains(".handoff/");
    if let Some(bare) = shell::without_own_arguments(given) {
        output.call = bare;
    }
    if is_ours {
        output.text = "(Left out, as it only repeats what is stored.)".to_owned();
        output.is_ours = true;
    }
    output
}

fn cached(workspace: &Workspace, id: &SessionId, extent: Extent) -> Loaded {
    let key = (id.clone(), extent);
    if let Some(loaded) = workspace.records.borrow().get(&key) {
        return loaded.clone();
    }
    // Should forks name each other in a circle, it ends at this empty record.
    workspace
        .records
        .borrow_mut()
        .insert(key.clone(), Loaded::default());
    let is_hook = workspace.caller.via == Via::Hook;
    let is_kept = is_hook || workspace.state.record_file(id).exists();
    let (loaded, unstored) = read(workspace, id, extent, is_kept);
    // A command reports what it cannot go on without.
    if is_hook {
        // A hook that is registered twice finds its twin at work.
        let unstored = unstored.filter(|error| !error.is::<files::Locked>());
        let unstored = unstored.map(|error| format!("{error:#}"));
        for fault in loaded.failure.iter().chain(&unstored) {
            log::append(&workspace.state, fault);
        }
    }
    workspace.records.borrow_mut().insert(key, loaded.clone());
    loaded
}

/// Also returns why the record could not be stored.
fn read(
    workspace: &Workspace,
    id: &SessionId,
    extent: Extent,
    store: bool,
) -> (Loaded, Option<anyhow::Error>) {
    let Workspace {
        state, settings, ..
    } = workspace;
    let path = transcript_of(workspace, id);
    let narrowing = Narrowing {
        dropped: dropped(workspace, id),
        leaves_out_copy: &|parent| parent != id && is_known(workspace, parent),
    };
    let host = workspace.host_of(id);
    let (mut record, unread, unstored) = match &path {
        // Such a file stays out of the state directory, which hooks brief from.
        Some(path) if is_foreign(workspace, id) => {
            match transcript::read(host, path, &settings.secrets, &narrowing) {
                Ok(record) => {
                    let failure = ensure_transcript(host, &record, path).err();
                    (record, failure, None)
                }
                Err(error) => (Record::default(), Some(error), None),
            }
        }
        _ => {
            let keeper = Keeper {
                file: state.record_file(id),
                host,
                secrets: &settings.secrets,
                narrowing: &narrowing,
                may_store: store && workspace.may_carry(),
                deadline: workspace.read_until,
            };
            let read = keeper.load(path.as_deref(), extent, || released_copies(workspace, id));
            (read.record, read.unread, read.unstored)
        }
    };
    if record.lines.messages == 0
        && workspace.caller.via != Via::Hook
        && let Some(copy) = unvouched_copy(workspace, id)
    {
        record = copy;
    }
    if let Some(session) = state.session(id) {
        session.complete(&mut record, &settings.secrets);
    }
    record.drop_set(&narrowing.dropped);
    if record.copied.is_some()
        && let Some(Link { session, until }) = fork_point(workspace, &record, extent)
    {
        let mut parent = Record::clone(&load(workspace, &session, extent));
        parent.keep_until(until);
        parent.drop_set(&record.in_parent(&narrowing.dropped, &parent, until));
        record.go_on_from(parent);
    }
    let loaded = Loaded {
        record: Rc::new(record),
        failure: unread.map(|error| format!("{error:#}")),
    };
    (loaded, unstored)
}

fn hosts_transcript(workspace: &Workspace, id: &SessionId) -> Option<PathBuf> {
    match workspace
        .state
        .session(id)
        .and_then(|session| session.transcript)
    {
        Some(path) if path.is_file() => Some(path),
        _ => workspace.host_of(id).find_transcript(id),
    }
}

/// Whether anything is left of a session, so that a fork can refer to it for what it copied.
fn is_known(workspace: &Workspace, id: &SessionId) -> bool {
    workspace.state.record_file(id).exists()
        || hosts_transcript(workspace, id).is_some()
        || !workspace.state.dropped_turns(id).is_empty()
}

/// Whether the user dropped any turn of this session, or of one that it is a fork of.
fn is_narrowed(workspace: &Workspace, id: &SessionId) -> bool {
    let parent_of = |id: &SessionId| {
        let record = load(workspace, id, Extent::Recent);
        Some(fork_point(workspace, &record, Extent::Recent)?.session)
    };
    let mut line = std::iter::successors(Some(id.clone()), parent_of).take(MOST_FORKS);
    line.any(|id| !dropped(workspace, &id).is_empty())
}

/// The handoffs that the session itself saved, oldest first. A fork also has receipts for its parent's.
fn saves_among(
    workspace: &Workspace,
    id: &SessionId,
    mut receipts: Vec<Receipt>,
) -> Vec<StoredHandoff> {
    receipts.retain(|receipt| receipt.action == ReceiptKind::Saved);
    receipts.sort_by_key(|receipt| receipt.at);
    receipts.dedup();
    let found = receipts
        .iter()
        .filter_map(|receipt| workspace.store.read_receipted(receipt));
    found
        .filter(|stored| stored.session().as_ref() == Some(id))
        .collect()
}

/// What release 0.1 stored of a real session besides its record: with its snapshot, and with its last save.
fn released_copies(workspace: &Workspace, id: &SessionId) -> Vec<Record> {
    let snapshot = files::read_json::<Snapshot>(&workspace.state.snapshot_file(id));
    let snapshot = snapshot.ok().flatten().map(|snapshot| snapshot.record);
    let saved = last_saved_copy(workspace, id).filter(|copy| !copy.is_unvouched);
    snapshot.into_iter().chain(saved).collect()
}

fn last_saved_copy(workspace: &Workspace, id: &SessionId) -> Option<Record> {
    let mut receipts = workspace.user_receipts().of_session(id);
    receipts.retain(|receipt| receipt.action == ReceiptKind::Saved);
    let latest = receipts.into_iter().max_by_key(|receipt| receipt.at);
    let stored = saves_among(workspace, id, Vec::from_iter(latest)).pop()?;
    let project = &workspace.project;
    let is_unvouched = match stored.handoff.meta.transcript.as_deref().map(Path::new) {
        // A clone can have brought that file.
        Some(path) => path.starts_with(&project.root) || path.starts_with(&project.main),
        None => workspace.state.session(id).is_none(),
    };
    Some(Record {
        is_unvouched,
        ..workspace.store.record(&stored)?
    })
}

/// Words that are in the project alone. They can be shown, and prove nothing.
fn unvouched_copy(workspace: &Workspace, id: &SessionId) -> Option<Record> {
    let paths = project_snapshots(workspace, id);
    let snapshot = paths
        .iter()
        .find_map(|path| files::read_json::<Snapshot>(path).ok()?);
    let mut record = snapshot
        .map(|snapshot| snapshot.record)
        .or_else(|| last_saved_copy(workspace, id))?;
    record.redact(&workspace.settings.secrets);
    record.is_unvouched = true;
    Some(record)
}

fn project_snapshots(workspace: &Workspace, id: &SessionId) -> Vec<PathBuf> {
    workspace
        .store
        .private_paths(&format!("snapshots/{id}.json"))
}
