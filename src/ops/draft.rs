//! Gathers all that a draft can cite: the parent's rows, the user's words, numbered runs and Pattern candidates.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::app::records::{self, Extent};
use crate::app::saving::{self, Parent, ThreadChoice};
use crate::app::sessions::inherit;
use crate::app::threads::AtShell;
use crate::app::workspace::Workspace;
use crate::document::Section;
use crate::document::patterns::{self, Recurrence};
use crate::record::{Record, Said};
use crate::sys::files;

pub struct DraftSources {
    pub parent: Option<Parent>,
    /// `None` if there is no transcript.
    pub record: Option<Record>,
    /// What the user said in earlier sessions of the conversation, and no handoff has taken in yet.
    pub said_earlier: Vec<Said>,
    pub patterns: Vec<Recurrence>,
    /// Where a long draft can be written.
    pub drafts_folder: Option<PathBuf>,
}

pub fn sources(workspace: &Workspace, thread: &ThreadChoice) -> Result<DraftSources> {
    let record = records::of_caller(workspace, Extent::Whole)?
        .as_deref()
        .cloned();
    let parent = saving::parent(workspace, thread, AtShell::Resumed)?;
    Ok(DraftSources {
        said_earlier: said_since_parent(workspace, parent.as_ref()),
        parent,
        record,
        patterns: pattern_candidates(workspace),
        drafts_folder: drafts_folder(workspace).ok(),
    })
}

/// Holds a draft for the moment between the model's command and the save. The mod in hooks/skills.ts
/// removes the file afterwards.
pub fn stage(workspace: &Workspace, draft: &str) -> Result<PathBuf> {
    let folder = drafts_folder(workspace)?;
    // A draft is not yet redacted, so one that a killed host left behind must not stay.
    files::sweep(&folder);
    let name = format!("{}{:08x}.md", files::TEMP_PREFIX, fastrand::u32(..));
    let path = folder.join(name);
    files::write(&path, draft)?;
    Ok(path)
}

fn drafts_folder(workspace: &Workspace) -> Result<PathBuf> {
    workspace.writing_own_files(|| workspace.store.private(&workspace.project.root, "drafts"))
}

/// Removes a file that [`stage`] wrote, and no other.
pub fn unstage(path: &Path) -> Result<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_staged = name.starts_with(files::TEMP_PREFIX) && name.ends_with(".md");
    ensure!(is_staged, "{} is no staged draft", path.display());
    files::remove(path)?;
    Ok(path.to_owned())
}

pub fn template() -> String {
    let mut text = "# <the objective>\n<up to three lines of why>\n\n".to_owned();
    for section in Section::all().filter(|section| *section != Section::SinceParent) {
        let spec = section.spec();
        let cap = match spec.cap {
            Some(cap) if cap > 1 => format!(" (up to {cap})"),
            _ => String::new(),
        };
        text += &format!("## {}{cap}\n- {}\n", section.name(), spec.shape);
    }
    text + "## Notes\n<free Markdown, with no cap: tables, measurements, history>\n"
}

fn said_since_parent(workspace: &Workspace, parent: Option<&Parent>) -> Vec<Said> {
    let mut said = Vec::new();
    let Some(id) = &workspace.caller.session else {
        return said;
    };
    for (session, record) in inherit::earlier(workspace, id, Extent::Whole) {
        let mut messages = record.user_messages();
        messages.retain(|_| !record.is_unvouched);
        if let Some(Parent { stored, .. }) = parent
            && stored.session() == Some(session)
        {
            said.clear();
            messages.retain(|message| Some(message.turn) > stored.handoff.meta.turns);
        }
        said.extend(
            messages
                .into_iter()
                .filter(|message| message.is_content())
                .cloned(),
        );
    }
    said
}

fn pattern_candidates(workspace: &Workspace) -> Vec<Recurrence> {
    let root = &workspace.project.root;
    let folder = root.join(workspace.caller.host.facts().critique_log);
    let mut logs = String::new();
    if workspace.store.is_safe(&folder) {
        for name in files::names(&folder) {
            if name.ends_with(".jsonl") {
                logs += &text_or_nothing(&folder.join(name));
                logs.push('\n');
            }
        }
    }
    let journal = match &workspace.settings.journal {
        Some(path) => text_or_nothing(&root.join(path)),
        None => String::new(),
    };
    patterns::candidates(&workspace.settings.secrets.redact(&logs), &journal)
}

fn text_or_nothing(path: &Path) -> String {
    match files::read_text(path, files::HANDOFF_BYTES) {
        Ok(Some(text)) => text,
        _ => String::new(),
    }
}
