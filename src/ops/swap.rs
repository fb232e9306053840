//! The binary's side of the mod in hooks/register.ts, which reports what happens and carries out the answer.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use crate::app::brief::{self, Channel, Takeover};
use crate::app::sessions::inherit;
use crate::app::workspace::Workspace;
use crate::app::{ledger, records, threads};
use crate::briefing::Briefing;
use crate::config::Compaction;
use crate::nudge::fill_percent;
use crate::record::{Quota, Receipt, SessionId, TurnSet};
use crate::store::StoredHandoff;
use crate::swap::{CONTINUE, SwapAction, SwapStage, TurnReport};
use crate::text::BRIEFING;

const REPLACED: &str = "handoff replaced the conversation so far with its briefing.";

/// What the mod saw when a turn ended.
#[derive(Clone, Copy)]
pub struct EndedTurn {
    pub aborted: bool,
    pub tokens: Option<u64>,
    pub threshold: Option<u64>,
    pub quota: Option<Quota>,
}

/// What the mod is to do.
#[derive(Serialize)]
#[serde(untagged)]
pub enum ModOrder {
    Nothing {},
    Warn {
        toast: String,
    },
    Save {
        save: bool,
        toast: String,
    },
    Replace {
        replace: bool,
    },
    /// Replace the conversation with `text`, and show the user only `line`.
    Deliver {
        text: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        line: Option<String>,
        /// The turns that the user has dropped, whose texts the mod must not put back.
        #[serde(skip_serializing_if = "TurnSet::is_empty")]
        dropped: TurnSet,
    },
    /// Put `text` in the place of the hook's output that starts with `replaces`.
    Extend {
        text: String,
        replaces: &'static str,
    },
    Mode {
        instant: bool,
        #[serde(skip_serializing_if = "TurnSet::is_empty")]
        dropped: TurnSet,
    },
    Submit {
        prompt: Option<&'static str>,
    },
}

pub fn turn_ended(workspace: &Workspace, id: &SessionId, turn: EndedTurn) -> Result<ModOrder> {
    let (state, host) = (&workspace.state, workspace.host_of(id));
    let requested = || last_request(&state.receipts().of_session(id));
    // A sandboxed save could write only to the project, and the transcript that vouches for it may lag.
    let folders = workspace.project_receipts();
    if folders
        .iter()
        .any(|folder| last_request(&folder.of_session(id)) > requested())
    {
        std::thread::sleep(host.facts().transcript_lag);
    }
    let threshold = turn
        .threshold
        .map(|reported| host.corrected_point(reported));
    let action = state.update(id, |session| {
        state.catch_up(session, Duration::from_secs(1));
        session.meter.quota = turn.quota;
        session.swap.turn_ended(TurnReport {
            now: workspace.now,
            aborted: turn.aborted,
            tokens: turn.tokens,
            threshold,
            requested: requested(),
            automatic: workspace.settings.auto_swap,
        })
    })?;
    let percent = fill_percent(turn.tokens.unwrap_or(0), threshold.unwrap_or(0));
    let fill = format!("The context is at {percent}% of the compaction point.");
    Ok(match action {
        SwapAction::Warn if workspace.settings.watch => {
            let skill = host.skill("compact-handoff");
            let toast =
                format!("{fill} {skill} saves a handoff, and goes on from it in a fresh context.");
            ModOrder::Warn { toast }
        }
        SwapAction::Save => ModOrder::Save {
            save: true,
            toast: format!("{fill} Saving a handoff, to go on from it in a fresh context."),
        },
        SwapAction::Replace => ModOrder::Replace {
            replace: saved(workspace).is_some(),
        },
        SwapAction::Nothing | SwapAction::Warn => ModOrder::Nothing {},
    })
}

/// The briefing that replaces the conversation in a swap. It is given once, and only when a swap is due.
pub fn text(workspace: &Workspace, id: &SessionId) -> Result<ModOrder> {
    let state = &workspace.state;
    let is_due = state.update(id, |session| session.swap.leave(SwapStage::Due))?;

    let (true, Some(entry)) = (is_due, saved(workspace)) else {
        return Ok(ModOrder::Deliver {
            text: None,
            line: None,
            dropped: TurnSet::default(),
        });
    };
    let occasion = "in place of the conversation, which was just saved as a handoff";
    let turn = state.session(id).map_or(0, |session| session.meter.turns());
    let links = [inherit::link_to(workspace, id)];
    let Takeover { briefing, receipts } =
        brief::take_over_handoff(workspace, &entry, &links, occasion, turn);
    state.update(id, |session| {
        session.swap.stage = SwapStage::Delivered;
        session.briefed_with = receipts;
    })?;
    Ok(deliver(workspace, id, &briefing))
}

pub fn mode(workspace: &Workspace, id: &SessionId) -> ModOrder {
    ModOrder::Mode {
        instant: is_instant(workspace),
        dropped: records::dropped(workspace, id),
    }
}

fn is_instant(workspace: &Workspace) -> bool {
    workspace.settings.compaction == Compaction::Instant
}

/// The briefing that answers a compaction in the summariser's place. If the user has not chosen that, or if any
/// of the conversation would be missing from it, there is none, and the summariser does the job.
pub fn instant(workspace: &Workspace, id: &SessionId) -> Result<ModOrder> {
    let state = &workspace.state;
    let (true, Some(session)) = (is_instant(workspace), state.session(id)) else {
        return Ok(ModOrder::Nothing {});
    };

    let Some(briefing) = brief::after_compaction(workspace, &session) else {
        return Ok(ModOrder::Nothing {});
    };
    let record = &briefing.snapshot.record;
    let has_transcript = records::transcript_of(workspace, id).is_some();
    if !has_transcript
        || record.replies.is_empty() && record.calls == 0
        || record.unread_bytes > 0
        || record.lines.unreadable > 0
    {
        return Ok(ModOrder::Nothing {});
    }
    state.update(id, |session| session.swap.stage = SwapStage::Delivered)?;
    Ok(deliver(workspace, id, &briefing))
}

/// The whole of the briefing that a hook or a command has just given within its cap, if it gave one.
pub fn take(workspace: &Workspace, id: &SessionId) -> Result<ModOrder> {
    let state = &workspace.state;
    // A save in the first turn must know of the mod too.
    if state
        .session(id)
        .is_some_and(|session| !session.swap.has_mod)
    {
        state.or_log(state.update(id, |session| session.swap.has_mod = true));
    }
    Ok(match brief::take_longer(workspace, id)? {
        Some(text) => ModOrder::Extend {
            text,
            replaces: BRIEFING.0,
        },
        None => ModOrder::Nothing {},
    })
}

fn deliver(workspace: &Workspace, id: &SessionId, briefing: &Briefing) -> ModOrder {
    let text = brief::deliver(workspace, briefing, Channel::Mod);
    // The model sees the line too, and must not be left with it alone if the briefing goes astray.
    let line = format!("{REPLACED} {}", brief::cost(&text));
    ModOrder::Deliver {
        text: Some(text),
        line: Some(line),
        dropped: records::dropped(workspace, id),
    }
}

/// The prompt that restarts the work, if the conversation really was replaced and need not wait for the user.
pub fn prompt(workspace: &Workspace, id: &SessionId) -> Option<&'static str> {
    if workspace.state.session(id)?.swap.stage != SwapStage::Delivered {
        return None;
    }
    let entry = saved(workspace)?;
    (!workspace.must_wait(&entry)).then_some(CONTINUE)
}

/// When a save last asked for a swap.
fn last_request(receipts: &[Receipt]) -> Option<Timestamp> {
    let requests = receipts.iter().filter(|receipt| receipt.swap);
    requests.map(|receipt| receipt.at).max()
}

fn saved(workspace: &Workspace) -> Option<StoredHandoff> {
    threads::of_receipt(workspace, &ledger::last_save(ledger::of_caller(workspace))?)
}
