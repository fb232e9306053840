//! `handoff compare`: the size of a handoff beside a prose recap.

use anyhow::{Context as _, Result};
use serde::Serialize;
use serde_json::json;

use super::Untyped;
use crate::ops::conversation::Conversation;
use crate::ops::select;
use crate::{sys::files, text};

/// A rule of thumb for English. No tokenizer is involved.
const CHARS_PER_TOKEN: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// The handoff: an id or a file
    a: String,
    /// The recap: a file, or another handoff
    b: String,
}

#[derive(Serialize)]
struct Size {
    name: String,
    bytes: usize,
    words: usize,
    estimated_tokens: usize,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<Untyped> {
    let (a, b) = (
        measure(conversation, &args.a)?,
        measure(conversation, &args.b)?,
    );
    let line = |size: &Size| {
        format!(
            "  {:>9}  {:>7}  {:>18}  {}",
            size.bytes, size.words, size.estimated_tokens, size.name
        )
    };
    let mut lines = vec![
        "      bytes    words  tokens (estimated)".to_owned(),
        line(&a),
        line(&b),
    ];
    lines.extend(
        (a.bytes * 100)
            .checked_div(b.bytes)
            .map(|percent| format!("The first is {percent}% of the second, in bytes.")),
    );
    lines.push(format!(
        "Tokens are an estimate, at {CHARS_PER_TOKEN} characters each."
    ));
    Ok(Untyped::lines(&lines, json!({ "a": a, "b": b })))
}

fn measure(conversation: &Conversation, name: &str) -> Result<Size> {
    let file = conversation.workspace.folder.join(name);
    let path = if file.is_file() {
        crate::ops::guard::allow_document(conversation.workspace, &file).map(|()| file)?
    } else {
        select::pick(
            conversation,
            &conversation.workspace.store.everything(),
            Some(name),
        )?
        .path
    };
    let bytes =
        files::read(&path, files::HANDOFF_BYTES)?.with_context(|| format!("{name} is gone"))?;
    let text = text::decode(&bytes);
    Ok(Size {
        name: name.to_owned(),
        bytes: bytes.len(),
        words: text.split_whitespace().count(),
        estimated_tokens: text.chars().count().div_ceil(CHARS_PER_TOKEN),
    })
}
