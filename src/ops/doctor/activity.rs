//! Checks what real sessions left behind: their transcripts, the hooks' traces and the log.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::Checks;
use crate::app::records;
use crate::app::workspace::Workspace;
use crate::host::event::EVENTS;
use crate::host::setup::{Fault, Inspection};
use crate::host::{Host, HostSession};
use crate::record::{Outcome, Record, SessionId};
use crate::state::{SessionState, log};
use crate::sys::files;
use crate::text::{ago, count};

/// The trace of an older session may have been pruned.
const RECENT: Duration = Duration::from_hours(7 * 24);

/// Reads the latest transcript. `sessions` are newest first. Returns the version of the host that wrote it.
pub fn transcript(
    checks: &mut Checks,
    workspace: &Workspace,
    host: Host,
    sessions: &[SessionState],
) -> Option<String> {
    let name = "transcript format";
    let prompted = sessions
        .iter()
        .filter(|session| session.prompted > 0)
        .filter_map(|session| session.transcript.clone())
        .find(|path| path.is_file());
    let newest = || {
        let all = host.transcripts_under(&workspace.project.root);
        all.into_iter().max_by_key(|path| files::modified(path))
    };
    let was_prompted = prompted.is_some();
    let Some(path) = prompted.or_else(newest) else {
        checks.pass(name, "there is no transcript to try yet");
        return None;
    };
    let record = records::of_file(workspace, &path);
    let version = match &record {
        Ok(record) => record.host_version.clone(),
        Err(_) => None,
    };
    match record.and_then(|record| describe(&record, &path, was_prompted)) {
        Ok(detail) => checks.pass(name, detail),
        Err(error) => {
            let product = host.facts().name;
            let fix = format!("{product} may have changed its format; upgrade handoff");
            checks.fail(name, Fault::new(format!("{error:#}"), fix));
        }
    }
    version
}

fn describe(record: &Record, path: &Path, was_prompted: bool) -> Result<String> {
    let lines = &record.lines;
    // A session that nobody typed in has a few rows and no message.
    let may_be_silent = !was_prompted && (lines.messages > 0 || lines.total < 10);
    let is_mostly_whole = lines.broken * 2 <= lines.total;
    ensure!(
        (may_be_silent || !record.said.is_empty() || record.turns > 0) && is_mostly_whole,
        "found none of the user's words in {}",
        path.display()
    );
    let steps = record.steps.iter();
    let unanswered =
        steps.filter(|step| step.outcome == Outcome::NoResult && step.turn < record.turns);
    let unread = lines.unread_calls.max(unanswered.count());
    let calls = format!(
        "{unread} of {}",
        count(record.calls.max(unread), "tool call")
    );
    // A few are usual: a script computes a command, or the user interrupts one.
    ensure!(
        unread < 3 || unread * 2 <= record.calls,
        "cannot read {calls} in {}",
        path.display()
    );
    let read = format!(
        "read {} from the latest transcript",
        count(record.turns, "turn")
    );
    Ok(match unread {
        0 => read,
        _ => format!("{read}, but cannot read {calls}"),
    })
}

/// A session that ran with the present settings and left no trace shows a cause that no other check knows.
pub fn unseen_session(
    checks: &mut Checks,
    workspace: &Workspace,
    host: Host,
    inspection: &Inspection,
) {
    let all = host.transcripts_under(&workspace.project.root);
    let Some(path) = all.into_iter().max_by_key(|path| files::modified(path)) else {
        return;
    };
    let is_seen = |session: HostSession| {
        workspace
            .state
            .session(&SessionId::new(&session.id))
            .is_some()
    };
    if Host::session_of(&path).is_none_or(is_seen)
        || files::is_older(&path, RECENT)
        || !began_after_settings(&path, inspection)
    {
        return;
    }
    if let Ok(record) = records::of_file(workspace, &path)
        && record.turns > 0
        && let Some(folder) = &record.folder
        && workspace.project.contains(Path::new(folder))
    {
        let name = host.facts().name;
        let fault = Fault::new(
            format!("no hook ran in the latest session, {}", path.display()),
            format!(
                "unless you started it without hooks, {name} is not using its settings: \
                 start it here, and look at its warnings and /hooks"
            ),
        );
        checks.fail("real sessions", fault);
    }
}

fn began_after_settings(transcript: &Path, inspection: &Inspection) -> bool {
    let Ok(metadata) = transcript.metadata() else {
        return false;
    };
    // Not every file system knows when a file was made.
    let began = metadata.created().or_else(|_| metadata.modified()).ok();
    let settings = inspection.settings.iter().map(|file| &file.path);
    let mut paths = settings.chain(&inspection.approvals);
    paths.all(|path| path.metadata().and_then(|file| file.modified()).ok() < began)
}

pub fn last_fired(checks: &mut Checks, workspace: &Workspace, sessions: &[SessionState]) {
    let mut parts = Vec::new();
    for event in EVENTS {
        let times = sessions
            .iter()
            .filter_map(|session| session.fired.get(event));
        parts.push(match times.max() {
            Some(time) => format!("{event} {}", ago(*time, workspace.now)),
            None => format!("{event} never"),
        });
    }
    checks.pass("last fired", parts.join(", "));
}

pub fn swallowed_errors(checks: &mut Checks, workspace: &Workspace) {
    let name = "swallowed errors";
    let mut recent = log::read(&workspace.state);
    recent.retain(|(time, _)| workspace.now.duration_since(*time).as_hours() < 24);
    if recent.is_empty() {
        return checks.pass(name, "none in the last day");
    }
    let mut detail = format!("{} in the last day", recent.len());
    for (time, message) in recent.iter().rev().take(5) {
        detail += &format!("\n      {}: {message}", ago(*time, workspace.now));
    }
    let log = log::path(&workspace.state);
    let fix = format!("mend the cause, then delete {}", log.display());
    checks.fail(name, Fault::new(detail, fix));
}
