//! Puts a handoff in the store, and a briefing from it at the top of the checkout.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};

use crate::app::error::Unstored;
use crate::app::threads;
use crate::app::workspace::Workspace;
use crate::document::portable;
use crate::document::readable::{self, FollowedPlan};
use crate::store::StoredHandoff;
use crate::store::root_copy::{self, CopySource};
use crate::sys::{env, files};
use crate::text::clip;

/// How many other live threads `HANDOFF.md` names.
const OTHER_THREADS: usize = 10;

/// Whether saves go to a `dir` that git does not ignore, where other people will read them.
pub fn is_shared(workspace: &Workspace) -> bool {
    let dir = workspace.settings.dir.as_ref();
    dir.is_some_and(|dir| !workspace.git.ignores(&dir.join("x.md")))
}

/// A text for other people, with `~` for the home folder.
pub fn without_home(text: &str) -> String {
    let homes = home_spellings().into_iter();
    homes.fold(text.to_owned(), |text, home| portable::text(&text, &home))
}

/// The home folder as paths spell it: as it is set, and with its links resolved.
pub fn home_spellings() -> Vec<String> {
    let Some(home) = env::home() else {
        return Vec::new();
    };
    let resolved = dunce::canonicalize(&home).unwrap_or_else(|_| home.clone());
    vec![resolved.display().to_string(), home.display().to_string()]
}

/// Writes the handoff to the first place that takes it.
pub fn to_store(
    workspace: &Workspace,
    id: &str,
    text: &str,

    notes: &mut Vec<String>,
) -> Result<PathBuf> {
    let Workspace { store, git, .. } = workspace;
    ensure!(
        text.len() as u64 <= files::HANDOFF_BYTES,
        "with its carried rows the handoff would be over {} MiB; retire some, or start afresh \
         with --new",
        files::HANDOFF_BYTES >> 20
    );
    let mut first_failure = None;
    for destination in store.destinations(|path| git.ignores(path)) {
        match store.add(&destination, id, text) {
            Ok(path) => {
                if let Some(error) = first_failure {
                    notes.push(format!(
                        "It is in this worktree, and will go when the worktree does, because of: \
                         {error:#}."
                    ));
                }
                return Ok(path);
            }
            Err(error) => first_failure = first_failure.or(Some(error)),
        }
    }
    let cause = first_failure.unwrap_or_else(|| anyhow!("no folder"));
    Err(cause.context(Unstored(text.to_owned())))
}

/// Writes `HANDOFF.md` from a handoff as it stands.
pub fn to_root(workspace: &Workspace, stored: &StoredHandoff) -> Result<()> {
    let Workspace {
        store,
        git,
        project,
        ..
    } = workspace;
    let plan = store.plan_followed_by(stored);
    let plan_path = plan
        .as_ref()
        .map_or_else(String::new, |plan| project.name(&plan.path));
    let followed = plan.as_ref().map(|stored| FollowedPlan {
        plan: &stored.plan,
        path: &plan_path,
        done: &stored.done,
    });
    let briefing = readable::text(&stored.handoff, &project.name(&stored.path), followed);
    let parent = stored.handoff.meta.supersedes.as_deref();
    let others: Vec<String> = threads::all(workspace)
        .live()
        .filter(|other| other.is_native() && other.id() != stored.id())
        .filter(|other| Some(other.id()) != parent)
        // One of them may be on the topic that was left out.
        .filter(|_| stored.handoff.meta.omitted.is_none())
        .take(OTHER_THREADS)
        .map(|other| {
            let objective = clip(&other.handoff.body.objective, 100);
            format!("{}: {objective}", project.name(&other.path))
        })
        .collect();
    let source = CopySource::Handoff {
        id: stored.id().to_owned(),
        hash: stored.hash.clone(),
    };
    workspace.writing_own_files(|| root_copy::write(store, git, &briefing, &source, &others))
}
