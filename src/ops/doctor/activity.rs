//! Checks what real sessions left behind: their transcripts, the hooks' traces and the log.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Checks;
use crate::host::Host;
use crate::host::setup::Fault;
use crate::ops::workspace::Workspace;
use crate::record::Record;
use crate::state::{Session, log, transcript};
use crate::sys::files;
use crate::text::{ago, count};

/// Reads the latest transcript. `sessions` are newest first. Returns the version of the host that wrote it.
pub fn transcript(
    checks: &mut Checks,
    workspace: &Workspace,
    host: Host,
    sessions: &[Session],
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
    let record = transcript::read(&path, &workspace.settings.secrets);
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
        (may_be_silent || !record.said.is_empty()) && is_mostly_whole,
        "found none of the user's words in {}",
        path.display()
    );
    let turns = count(record.turns, "turn");
    Ok(format!("read {turns} from the latest transcript"))
}

pub fn last_fired(checks: &mut Checks, workspace: &Workspace, host: Host, sessions: &[Session]) {
    let mut parts = Vec::new();
    for &event in host.setup().events {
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
