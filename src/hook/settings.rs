//! Tells the user when settings keep the hooks from doing all of their job.

use super::Hook;
use crate::host::event::{Moment, Reply, StartCause};
use crate::sys::files;
use crate::text::{clip, printable};

/// Patterns that could not be read would leave in clear what the user meant to hide, so nothing is stored.
pub fn report_fault(fault: &str, moment: &Moment) -> Option<Reply> {
    if !matches!(moment, Moment::Start(_) | Moment::Prompt(Some(_))) {
        return None;
    }
    let fault = clip(&printable(fault), 400);
    tell(
        None,
        Some(format!("nothing is stored until you fix {fault}")),
    )
}

/// What the project's file restricts, to be told since a clone can bring that file. A user whose hooks
/// are off hears it at every start, and otherwise once for each set of patterns.
pub fn restrictions(hook: &Hook, moment: &Moment) -> Option<String> {
    let workspace = &hook.workspace;
    let settings = &workspace.settings;
    let is_start = matches!(
        moment,
        Moment::Start(StartCause::Startup | StartCause::Resume)
    );
    if !is_start || settings.restrictions.is_empty() {
        return None;
    }
    if !settings.disable {
        let told = workspace
            .state
            .project(&workspace.project)
            .folder()
            .join("patterns-told");
        let patterns = settings.secrets.fingerprint();
        if files::read_text(&told, files::DRAFT_BYTES)
            .is_ok_and(|known| known.as_ref() == Some(&patterns))
        {
            return None;
        }
        workspace.state.or_log(files::write(&told, patterns));
    }
    Some(format!(
        "this project's .handoff.toml sets {}.",
        settings.restrictions.join(", and ")
    ))
}

/// Adds a sentence to the user's line of a reply.
pub fn tell(reply: Option<Reply>, news: Option<String>) -> Option<Reply> {
    let Some(news) = news else {
        return reply;
    };
    Some(match reply {
        Some(reply) => Reply {
            to_user: format!("{} Also, {news}", reply.to_user),
            ..reply
        },
        None => Reply {
            to_model: None,
            to_user: format!("handoff: {news}"),
        },
    })
}
