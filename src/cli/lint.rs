//! `handoff lint`: a file's structure, without saving it.

use std::path::PathBuf;

use anyhow::{Result, anyhow};

use super::Untyped;
use crate::document::{Dialect, lint, parse, plan};
use crate::ops::conversation::Conversation;
use crate::store::root_copy;

#[derive(clap::Args)]
pub struct Args {
    /// A draft, a stored handoff, or a file in the schema dialect [default: stdin]
    file: Option<PathBuf>,
    /// The file is a plan
    #[arg(long)]
    plan: bool,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<Untyped> {
    let (text, name) = super::input::read(conversation.workspace, args.file.as_deref())?;
    let (text, mut findings) = super::save::screen(
        conversation,
        root_copy::original(&text).unwrap_or(&text),
        None,
    );
    let handoff =
        parse::handoff(&text, &name).map_err(|cause| anyhow!("cannot open {name}: {cause}"))?;
    findings.extend(match (args.plan, handoff.dialect) {
        (true, _) => plan::parse(&text).lint(false),
        (false, Dialect::Native) => lint::stored(parse::draft(&text)),
        (false, _) => lint::draft(&parse::draft(&text)),
    });
    let verdict = if findings.is_empty() {
        format!("{name}: no findings")
    } else {
        String::new()
    };
    Ok(Untyped::findings(&name, findings, &verdict))
}
