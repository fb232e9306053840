//! What the `handoff` skill does when the user gives it no mode. Code decides, so that the model need not guess.

use std::cmp::Reverse;

use serde::Serialize;

use super::Overview;
use crate::app::sessions::{self, Unsaved, inherit};
use crate::app::workspace::Workspace;
use crate::app::{ledger, threads};
use crate::briefing::quote;
use crate::record::Record;
use crate::store::StoredHandoff;
use crate::text::ago;

/// With more turns than this, even a conversation that changed nothing is worth a handoff of its own.
const GLANCE_TURNS: usize = 3;
const MOST_OFFERED: usize = 5;

#[derive(Serialize)]
pub struct BareChoice {
    pub mode: BareMode,
    pub reason: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum BareMode {
    Write,
    Resume,
    /// Either could be meant, so the user is asked.
    Ask,
    Nothing,
}

/// Some work that a new session could pick up.
struct Offer {
    time: Option<jiff::Timestamp>,
    name: String,
    text: String,
    /// It was saved for this, or was cut off. A session that was merely closed is not.
    is_pressing: bool,
    is_script: bool,
}

pub fn choose(workspace: &Workspace, record: Option<&Record>, here: &Overview) -> BareChoice {
    let has_used_one =
        workspace.caller.session.is_some() && !ledger::of_caller(workspace).is_empty();
    let is_empty = !has_work(workspace, record);
    // Finding the offers reads other sessions' records.
    let may_resume = !has_used_one && (is_empty || record.is_some_and(is_only_a_glance));
    let offers = if may_resume {
        offers(workspace, here)
    } else {
        Vec::new()
    };
    let (mode, reason) = if may_resume && is_empty {
        if offers.is_empty() {
            (BareMode::Nothing, why_nothing(workspace))
        } else {
            (BareMode::Resume, listing(&offers))
        }
    } else if offers.iter().any(|offer| offer.is_pressing) {
        let ask = "This conversation is short and has edited no file. Ask the user whether to resume or to write, and do that.";
        (BareMode::Ask, format!("{ask} {}", listing(&offers)))
    } else {
        let reason = "This conversation has work of its own, or has already used a handoff.";
        (BareMode::Write, reason.to_owned())
    };
    BareChoice { mode, reason }
}

impl BareMode {
    pub fn name(self) -> &'static str {
        match self {
            BareMode::Write => "write",
            BareMode::Resume => "resume",
            BareMode::Ask => "ask",
            BareMode::Nothing => "nothing",
        }
    }
}

/// Newest first: this worktree's handoffs that no session has had, a teammate's too, and its unsaved sessions. One
/// that was merely closed before another session saved such a handoff is old news.
fn offers(workspace: &Workspace, here: &Overview) -> Vec<Offer> {
    let (mut offers, mut last_save) = (Vec::new(), None);
    for stored in threads::candidates(workspace) {
        let meta = &stored.handoff.meta;
        let is_waiting = threads::is_waiting(workspace, stored);
        let is_teammates = !stored.is_own
            && !threads::was_received(workspace, stored)
            && workspace.is_on_branch(meta.branch.as_ref());
        if is_waiting || is_teammates {
            let author = meta.author.as_ref().filter(|_| !is_waiting);
            let by = author.map_or(String::new(), |name| {
                format!(" by {}", quote::line(name, 60))
            });
            let is_script = threads::is_by_script(workspace, stored);
            if is_waiting && !is_script && inherit::saver(workspace, stored).is_some() {
                last_save = last_save.max(meta.time);
            }
            offers.push(Offer {
                time: meta.time,
                name: stored.id().to_owned(),
                text: saved(workspace, stored, &by),
                is_pressing: is_waiting,
                is_script,
            });
        }
    }
    let is_here = |work: &Unsaved| work.is_left() && work.worktree.is_none();
    let later = sessions::all_unsaved(workspace, last_save).filter(is_here);
    let stopped = here.stopped.iter().filter(|work| is_here(work)).cloned();
    for work in later.take(MOST_OFFERED).chain(stopped) {
        if offers.iter().all(|offer| offer.name != work.name) {
            offers.push(Offer {
                time: Some(work.last_active),
                text: work.describe(workspace.now),
                is_pressing: work.state.was_cut_off(),
                is_script: work.is_script,
                name: work.name,
            });
        }
    }
    // A script may have saved for a person to go on from, but its other runs only get in the way.
    if offers
        .iter()
        .any(|offer| !offer.is_script || offer.is_pressing)
    {
        offers.retain(|offer| !offer.is_script || offer.is_pressing);
    }
    offers.sort_by_key(|offer| (offer.is_script, Reverse(offer.time)));
    offers
}

fn listing(offers: &[Offer]) -> String {
    let line = |offer: &Offer| format!("{}: `handoff resume {}`", offer.text, offer.name);
    if let [only] = offers {
        return format!("To pick up: {}", line(only));
    }
    let lines: String = offers
        .iter()
        .take(MOST_OFFERED)
        .map(|offer| format!("\n  - {}", line(offer)))
        .collect();
    format!(
        "There are {} to pick up. Unless the user has said which, ask, naming each by its topic:{lines}",
        offers.len()
    )
}

fn saved(workspace: &Workspace, stored: &StoredHandoff, by: &str) -> String {
    let when = stored.handoff.meta.time.map_or(String::new(), |time| {
        format!(" {}", ago(time, workspace.now))
    });
    format!(
        "\"{}\" (saved{when}{by})",
        quote::line(&stored.handoff.body.objective, 100)
    )
}

fn why_nothing(workspace: &Workspace) -> String {
    let mut reason =
        "There is nothing new to pick up, and this conversation has nothing to save yet."
            .to_owned();
    if let Some(stored) = threads::candidates(workspace).first() {
        reason += &format!(
            " The last handoff here is {}: `handoff resume {}`",
            saved(workspace, stored, ""),
            stored.id()
        );
    }
    reason
}

/// People often ask a question or two before they remember to pick up yesterday's work.
fn is_only_a_glance(record: &Record) -> bool {
    let messages = record.user_messages().into_iter();
    let turns = messages.filter(|said| said.opens_turn && said.is_content());
    record.files_edited.is_empty() && record.compactions == 0 && turns.count() <= GLANCE_TURNS
}

fn has_work(workspace: &Workspace, record: Option<&Record>) -> bool {
    if let Some(record) = record {
        return record.has_work();
    }
    // With no transcript, only the hooks can tell that there was a turn before this one.
    let session = workspace.session();
    session.is_some_and(|session| session.window.is_some() || session.background.is_some())
}
