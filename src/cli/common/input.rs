//! Reads the draft that a command is given.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};

use crate::app::guard;
use crate::app::saving::GivenText;
use crate::app::workspace::Workspace;
use crate::sys::files;
use crate::text;

/// From a file, or from stdin.
pub fn read_draft(workspace: &Workspace, file: Option<&Path>) -> Result<GivenText> {
    let (bytes, name) = match file.filter(|path| path.as_os_str() != "-") {
        Some(path) => {
            guard::allow_document(workspace, path)?;
            let bytes = files::read(path, files::DRAFT_BYTES)?
                .with_context(|| format!("{} does not exist; check the path", path.display()))?;
            (bytes, path.display().to_string())
        }
        None => {
            ensure!(
                !std::io::stdin().is_terminal(),
                "no draft given; name a file or pipe one in (`handoff draft` prints the template)"
            );
            let bytes = files::read_up_to(std::io::stdin(), files::DRAFT_BYTES)
                .context("cannot read the draft; keep long data in files of its own")?;
            (bytes, "<stdin>".to_owned())
        }
    };
    given_text(name, &bytes)
}

/// `name` is what findings call the draft.
pub fn given_text(name: String, bytes: &[u8]) -> Result<GivenText> {
    let text = text::decode(bytes);
    ensure!(
        !text.contains('\0') && (!text.contains('\u{FFFD}') || str::from_utf8(bytes).is_ok()),
        "{name} is not text in UTF-8, or in UTF-16 with a BOM; save it as UTF-8 Markdown"
    );
    // What was copied from a terminal can bring colour codes, in the middle of a heading or a secret.
    let text = text::without_colours(&text);
    Ok(GivenText { name, text })
}
