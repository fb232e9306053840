//! A turn ended, or the session did. Both only take notes.

use anyhow::Result;

use super::{CATCH_UP, Hook};
use crate::host::event::{Reply, TurnEnd};
use crate::record::Task;
use crate::state::SessionStatus;
use crate::text::{clip, hash, tail};

pub fn run(hook: &Hook, end: TurnEnd) -> Result<Option<Reply>> {
    let redact = |text: &str| hook.workspace.settings.secrets.redact(text);
    let answer = end.answer.map(|text| tail(&redact(&text), 1200));
    let task = |task: &Task| Task {
        id: clip(&task.id, 40),
        what: clip(&redact(&task.what), 200),
    };
    hook.update(|session| {
        session.window = end.window.or(session.window);
        hook.workspace.state.catch_up(session, CATCH_UP);
        hook.earn_receipt(session);
        let turn = session.meter.turns.max(session.prompted);
        session.answer = answer.map(|text| (turn, text));
        session.background = end
            .background
            .map(|tasks| (turn, tasks.iter().map(task).collect()));
        session.scheduled = end.scheduled.iter().map(hash).collect();
        None
    })
}

pub fn end(hook: &Hook, cleared: bool) -> Result<Option<Reply>> {
    // The host also reports the end of sessions that never started.
    if hook.workspace.state.session(&hook.session).is_none()
        && !hook.transcript.as_ref().is_some_and(|path| path.exists())
    {
        return Ok(None);
    }
    hook.update(|session| {
        hook.workspace.state.catch_up(session, CATCH_UP / 4);
        session.life = if cleared {
            SessionStatus::Cleared
        } else {
            SessionStatus::Ended
        };
        None
    })
}
