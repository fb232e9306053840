//! Measures a handoff and a prose recap.

use anyhow::{Context, Result};
use serde::Serialize;

use crate::app::workspace::Workspace;
use crate::app::{guard, threads};
use crate::briefing::CHARS_PER_TOKEN;
use crate::sys::files;
use crate::text;

#[derive(Serialize)]
pub struct Comparison {
    pub a: TextSize,
    pub b: TextSize,
}

#[derive(Serialize)]
pub struct TextSize {
    pub name: String,
    pub bytes: usize,
    pub words: usize,
    pub estimated_tokens: usize,
}

/// Each name is a file or a handoff's id.
pub fn compare(workspace: &Workspace, a: &str, b: &str) -> Result<Comparison> {
    Ok(Comparison {
        a: measure(workspace, a)?,
        b: measure(workspace, b)?,
    })
}

fn measure(workspace: &Workspace, name: &str) -> Result<TextSize> {
    let mut path = workspace.folder.join(name);
    if path.is_file() {
        guard::allow_document(workspace, &path)?;
    } else {
        path = threads::pick(workspace, Some(name))?.path;
    }
    let bytes =
        files::read(&path, files::HANDOFF_BYTES)?.with_context(|| format!("{name} is gone"))?;
    let text = text::decode(&bytes);
    Ok(TextSize {
        name: name.to_owned(),
        bytes: bytes.len(),
        words: text.split_whitespace().count(),
        estimated_tokens: text.chars().count().div_ceil(CHARS_PER_TOKEN),
    })
}
