//! The model runs some commands without a permission prompt, so they must not become a way to read any file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::workspace::Workspace;
use crate::host::Host;
use crate::state::transcript;

const TEXT_EXTENSIONS: [&str; 4] = ["md", "markdown", "txt", "read"];

/// Inside a session, refuses all but Markdown and text files of the project or its store.
pub fn allow_document(workspace: &Workspace, path: &Path) -> Result<()> {
    let Some(host) = Host::enclosing() else {
        return Ok(());
    };
    ensure!(
        workspace.store.contains(path) && is_text_file(path),
        "{} is not a .md or .txt file in this project or its store, and inside a {} session handoff \
         reads no other; write drafts to .handoff/drafts/",
        path.display(),
        host.facts().name
    );
    Ok(())
}

/// Inside a session, refuses the transcripts of other projects.
pub fn allow_transcript(workspace: &Workspace, path: &Path) -> Result<()> {
    let Some(host) = Host::enclosing() else {
        return Ok(());
    };
    ensure!(
        workspace.project.contains(path) || started_in(workspace, path).is_some(),
        "{} is not one of this project's transcripts, and inside a {} session handoff reads no \
         other; run this in a terminal",
        path.display(),
        host.facts().name
    );
    Ok(())
}

fn is_text_file(path: &Path) -> bool {
    let Ok(path) = dunce::canonicalize(path) else {
        return false;
    };
    let extension = path.extension().unwrap_or_default();
    TEXT_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// The folder that a transcript's session started in, if that is in one of the project's worktrees.
pub fn started_in(workspace: &Workspace, transcript: &Path) -> Option<PathBuf> {
    let folder = PathBuf::from(transcript::head(transcript).folder?);
    let project = &workspace.project;
    let is_ours =
        project.contains(&folder) || folder.ancestors().any(|top| project.is_sibling(top));
    is_ours.then_some(folder)
}
