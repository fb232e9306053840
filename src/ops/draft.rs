//! Gathers all that a draft can cite: the parent's rows, the user's words, numbered runs and Pattern candidates.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::chain::Purpose;
use super::conversation::Conversation;
use super::lineage::{self, Parent, ThreadChoice};
use super::select::AtShell;
use super::workspace::Workspace;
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

pub fn sources(conversation: &Conversation, thread: &ThreadChoice) -> Result<DraftSources> {
    let workspace = conversation.workspace;
    let store = &workspace.store;
    let record = conversation.checked_record()?.cloned();
    let parent = lineage::parent(conversation, &store.everything(), thread, AtShell::Resumed)?;
    Ok(DraftSources {
        said_earlier: said_since_parent(conversation, parent.as_ref()),
        parent,
        record,
        patterns: pattern_candidates(conversation),
        drafts_folder: drafts_folder(workspace).ok(),
    })
}

/// Holds a draft for the moment between the model's command and the save. The mod in hooks/skills.ts
/// removes the file afterwards.
pub fn stage(conversation: &Conversation, draft: &str) -> Result<PathBuf> {
    let workspace = conversation.workspace;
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

fn said_since_parent(conversation: &Conversation, parent: Option<&Parent>) -> Vec<Said> {
    let mut said = Vec::new();
    for session in conversation.earlier(Purpose::Proof) {
        let mut messages = session.record.user_messages();
        if let Some(meta) = parent.map(|parent| &parent.stored.handoff.meta)
            && meta.session.as_ref() == Some(&session.id)
        {
            said.clear();
            messages.retain(|message| Some(message.turn) > meta.turns);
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

fn pattern_candidates(conversation: &Conversation) -> Vec<Recurrence> {
    let workspace = conversation.workspace;
    let root = &workspace.project.root;
    let folder = root.join(conversation.host.facts().critique_log);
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
