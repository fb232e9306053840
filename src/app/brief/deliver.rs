//! Sizes a briefing for the way it travels, and notes what each session was given.

use std::path::PathBuf;

use anyhow::Result;

use crate::app::caller::Via;
use crate::app::workspace::Workspace;
use crate::briefing::{self, Briefing, Budget, CHARS_PER_TOKEN, Focus};
use crate::host::ContextUse;
use crate::host::event::Reply;
use crate::nudge::CompactionPoint;
use crate::record::SessionId;
use crate::state::{LastBriefing, SessionState};

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Hook,
    Mod,
    Command,
    /// A command's output, with nothing cut.
    Whole,
    /// For another agent, whose context we know nothing of.
    File,
}

/// The text for the caller's model. If the mod is waiting, it is left a longer one to put in its place.
pub fn deliver(workspace: &Workspace, briefing: &Briefing, channel: Channel) -> String {
    let text = render(workspace, briefing, channel);
    if let Some(id) = &workspace.caller.session
        && workspace.caller.via != Via::Flag
        && channel != Channel::File
    {
        let path = workspace.state.briefing_file(id);
        let is_awaited = LastBriefing::read(&path).is_some_and(|last| last.is_awaited);
        let earlier = briefing.earlier.iter().map(|(id, _)| id);
        let sources = earlier.chain([&briefing.snapshot.session]);
        let last = LastBriefing {
            text: text.clone(),
            time: workspace.now,
            sources: sources.map(|id| SessionId::new(id)).collect(),
            longer: (is_awaited && channel != Channel::Whole)
                .then(|| render(workspace, briefing, Channel::Mod)),
            is_awaited: false,
        };
        let in_project = || {
            last.write(
                &workspace
                    .store
                    .any_private("briefings")?
                    .join(format!("{id}.json")),
            )
        };
        match last.write(&path) {
            // A sandbox lets a command write in the project alone.
            Err(_) if matches!(channel, Channel::Command | Channel::Whole) => {
                drop(workspace.writing_own_files(in_project))
            }
            written => drop(workspace.state.or_log(written)),
        }
    }
    text
}

/// The same for a hook, with its one line for the user. `done` completes "handoff: ".
pub fn reply(workspace: &Workspace, briefing: &Briefing, done: &str) -> Reply {
    let text = deliver(workspace, briefing, Channel::Hook);
    let last = workspace
        .caller
        .session
        .as_ref()
        .and_then(|id| last_given(workspace, id));
    let stop = if done.ends_with(['.', '?', '!']) {
        ""
    } else {
        "."
    };
    let longer = last.and_then(|last| last.longer);
    Reply {
        to_user: format!(
            "handoff: {done}{stop} {}",
            cost(longer.as_ref().unwrap_or(&text))
        ),
        to_model: Some(text),
    }
}

/// What a briefing takes of the context, and how to read it.
pub fn cost(text: &str) -> String {
    // Bytes suit more scripts than characters do.
    let tokens = (text.len() / CHARS_PER_TOKEN).next_multiple_of(100);
    format!("About {tokens} tokens; `handoff show --last` in a terminal prints them.")
}

/// What a session's model was last given.
pub fn last_given(workspace: &Workspace, id: &SessionId) -> Option<LastBriefing> {
    let paths = places(workspace, id);
    let found = paths.iter().filter_map(|path| LastBriefing::read(path));
    found
        .filter(|last| !last.text.is_empty())
        .max_by_key(|last| last.time)
}

/// The mod is about to let a hook or a command run, and can pass on more than that can.
pub fn await_longer(workspace: &Workspace, id: &SessionId) -> Result<()> {
    let path = workspace.state.briefing_file(id);
    let last = LastBriefing {
        is_awaited: true,
        longer: None,
        ..LastBriefing::read(&path).unwrap_or_default()
    };
    last.write(&path)
}

/// The longer text, once, if a briefing was given since [`await_longer`].
pub fn take_longer(workspace: &Workspace, id: &SessionId) -> Result<Option<String>> {
    let mut taken = None;
    for path in places(workspace, id) {
        if let Some(mut last) = LastBriefing::read(&path)
            && (last.is_awaited || last.longer.is_some())
        {
            if let Some(longer) = last.longer.take() {
                last.text.clone_from(&longer);
                taken = Some(longer);
            }
            last.is_awaited = false;
            last.write(&path)?;
        }
    }
    Ok(taken)
}

/// How large the briefing of a handoff that the caller saves can be.
pub fn room_after_save(workspace: &Workspace) -> usize {
    let host = workspace.caller.host;
    let session = workspace.session();
    if session.is_some_and(|session| session.swap.has_mod)
        || host.lifts_hook_cap(&workspace.project.main)
    {
        return Focus::Handoff.wanted_chars(dialogue_chars(workspace));
    }
    host.facts().hook_budget.limit
}

/// Where a session's last briefing can be: in the project if a sandbox was in the way, and else in the state directory.
fn places(workspace: &Workspace, id: &SessionId) -> Vec<PathBuf> {
    let mut paths = workspace
        .store
        .private_paths(&format!("briefings/{id}.json"));
    paths.push(workspace.state.briefing_file(id));
    paths
}

/// The context size at which the host will compact a session. `None` if it never will.
pub fn compaction_point(workspace: &Workspace, session: &SessionState) -> Option<CompactionPoint> {
    if let Some(tokens) = workspace.settings.compact_at.or(session.swap.threshold) {
        return Some(CompactionPoint {
            tokens,
            is_estimate: false,
        });
    }
    let usage = ContextUse {
        tokens: session.meter.tokens.unwrap_or(0),
        window: session.window.or(session.meter.window),
        model: session.meter.model.as_deref(),
        last_seen: workspace.state.last_compaction(session),
    };
    session
        .host
        .compaction_point(&usage, &workspace.project.root)
}

fn render(workspace: &Workspace, briefing: &Briefing, channel: Channel) -> String {
    let (host, setting) = (workspace.caller.host, workspace.settings.briefing_chars);
    let cap = match channel {
        Channel::Hook if !host.lifts_hook_cap(&workspace.project.main) => host.facts().hook_budget,
        Channel::Hook | Channel::Mod => Budget::UNLIMITED,
        Channel::Command => host.facts().command_budget,
        Channel::Whole => return briefing.render(Budget::UNLIMITED),
        Channel::File => {
            let chars = briefing::dialogue_chars(setting, None);
            // Agents cut a command's output at a round size, such as 40,000. The file's last lines and the
            // agent's own must fit in that too.
            return briefing.render(Budget::utf16(chars - chars / 40));
        }
    };
    let wanted = briefing.focus.wanted_chars(dialogue_chars(workspace));
    briefing.render(Budget {
        limit: cap.limit.min(wanted),
        ..cap
    })
}

fn dialogue_chars(workspace: &Workspace) -> usize {
    let settings = &workspace.settings;
    let session = workspace.session();
    let point = session.and_then(|session| compaction_point(workspace, &session));
    briefing::dialogue_chars(
        settings.briefing_chars,
        settings.compact_at.or(point.map(|point| point.tokens)),
    )
}
