//! Says whether a run was made on the files as they are.
//!
//! Nothing is measured when a command runs, so this rests on times that the system keeps and no program
//! can set. Any write, move or checkout gives a file a new change time, and adding or removing an entry
//! gives one to its folder. A run is fresh only if all of these are older than it is.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::citation::{CitedRun, is_incidental};
use crate::record::{Record, Run};
use crate::shell::{self, Command};
use crate::text::clip;

/// How far a transcript's clock may be ahead of ours before it is taken to have been set back.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Fresh,
    Stale,
    #[serde(other)]
    Unknown,
}

/// What the edges found out about when the project changed.
#[derive(Debug, Default)]
pub struct Activity {
    pub root: PathBuf,
    pub now: Timestamp,
    pub touches: Vec<Touch>,
    /// Why `touches` may lack some, if it may.
    pub gap: Option<String>,
    /// Those of the runs' [`folders`] that `touches` covers.
    pub watched: HashSet<PathBuf>,
}

#[derive(Debug)]
pub struct Touch {
    /// From the top of the project, which itself has an empty name.
    pub name: String,
    pub kind: TouchKind,
    pub at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TouchKind {
    Written,
    /// A file was moved, linked or given another mode, or written and then dated back.
    Attributes,
    /// A folder gained or lost an entry, which may have been a file of the project.
    Entries,
    /// A folder lost a file that git knows.
    Removal,
}

pub enum Verdict {
    Fresh,
    Stale,
    /// With the reason.
    Unknown(String),
}

pub fn judge(cited: &CitedRun, record: &Record, activity: &Activity) -> Verdict {
    let run = cited.run;
    let unknown = |reason: &str| Verdict::Unknown(reason.to_owned());
    if was_edited_after(run, record, &activity.root) {
        return Verdict::Stale;
    }
    let Some(ended) = run.at else {
        return unknown("the run has no time");
    };
    let is_loss = |touch: &&Touch| matches!(touch.kind, TouchKind::Written | TouchKind::Removal);
    if activity
        .touches
        .iter()
        .filter(is_loss)
        .any(|touch| touch.at > ended)
    {
        return Verdict::Stale;
    }
    if let Some(gap) = &activity.gap {
        return unknown(gap);
    }
    if ended.duration_since(activity.now) > CLOCK_SLACK {
        return unknown("the clock was set back");
    }
    if !folders(run, &activity.root)
        .iter()
        .all(|folder| activity.watched.contains(folder))
    {
        return unknown("it may have run outside the project's files");
    }
    let Some(started) = run.started else {
        return unknown("the run has no start time");
    };
    for touch in &activity.touches {
        // Programs make and remove their own temporary files and caches, so a folder can change in a run.
        let may_change_in_run = touch.kind == TouchKind::Entries && !goes_on_working(cited);
        let limit = if may_change_in_run { ended } else { started };
        if latest(touch.at) > limit {
            return Verdict::Unknown(reason(touch, ended));
        }
    }
    Verdict::Fresh
}

/// The folders that a run's commands ran in. One that depends on a variable keeps it, and so is found nowhere.
pub fn folders(run: &Run, root: &Path) -> Vec<PathBuf> {
    let mut folder = run.folder.as_ref().map_or(root.to_owned(), PathBuf::from);
    let mut folders = Vec::new();
    for command in shell::commands(&run.command) {
        if command.changes_folder() {
            folder = folder.join(command.arguments().last().map_or("~", String::as_str));
        } else if ["ssh", "kubectl"].contains(&command.program()) {
            folders.push(PathBuf::new());
        } else {
            folders.push(folder.clone());
        }
    }
    folders
}

/// The edit tools reach files that are not watched, such as ignored ones. A note elsewhere does not count.
fn was_edited_after(run: &Run, record: &Record, root: &Path) -> bool {
    record.files_edited.iter().any(|edit| {
        let path = Path::new(&edit.path);
        let is_note = path
            .extension()
            .is_some_and(|ending| ending == "md" || ending == "txt");
        let is_elsewhere = path.has_root() && !path.starts_with(root);
        let is_draft = edit.path.replace('\\', "/").contains(".handoff/");
        edit.last_line > run.line && !is_draft && !(is_note && is_elsewhere)
    })
}

/// Whether something that can change files comes after the first cited command, in the same run.
fn goes_on_working(cited: &CitedRun) -> bool {
    let is_harmless = |command: &Command| {
        (is_incidental(command) || (command.is_piped_to && command.program() == "grep"))
            && !command.substitutes
    };
    let first = cited.cited.first().map_or(0, |first| first + 1);
    !cited.commands[first..].iter().all(is_harmless)
}

/// A volume that keeps whole seconds, or pairs of them, rounds a time down.
fn latest(time: Timestamp) -> Timestamp {
    if time.subsec_nanosecond() != 0 {
        return time;
    }
    time.checked_add(SignedDuration::from_secs(2))
        .unwrap_or(time)
}

fn reason(touch: &Touch, ended: Timestamp) -> String {
    let name = match touch.name.as_str() {
        "" => "the top folder".to_owned(),
        name => format!("`{}`", clip(name, 100).replace('`', "'")),
    };
    let when = if touch.at > ended {
        "after the run"
    } else {
        "during the run"
    };
    match touch.kind {
        TouchKind::Written | TouchKind::Attributes => format!("{name} was touched {when}"),
        TouchKind::Entries | TouchKind::Removal => {
            format!("something was added to or removed from {name} {when}")
        }
    }
}
