//! `handoff save --plan`: attaches a plan to the handoff just saved, as a file beside it.

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::{Untyped, save};
use crate::document::lint::Finding;
use crate::document::{FORMAT, Section, markdown, plan};
use crate::ops::conversation::Conversation;
use crate::record::{Receipt, ReceiptKind};
use crate::sys::files::WriteOptions;
use crate::text::{count, hash};
use crate::{briefing, tracker};

pub fn attach(
    conversation: &Conversation,
    text: &str,
    name: &str,
    mut findings: Vec<Finding>,
    swap: bool,
) -> Result<Untyped> {
    let turn = conversation
        .checked_record()?
        .cloned()
        .map_or(0, |record| record.turns);
    let workspace = conversation.workspace;
    let saved = conversation
        .save_receipt()
        .and_then(|receipt| workspace.store.read_receipted(&receipt));
    let (entry, _) = saved.context(
        "a plan goes with a handoff, and this session has saved none; run `handoff save` first",
    )?;
    let (plan, path) = (plan::parse(text), entry.plan_file());
    findings.extend(plan.lint(!entry.handoff.body.rows(Section::DeadEnds).is_empty()));
    if !findings.is_empty() {
        return Ok(Untyped::findings(
            name,
            findings,
            "The plan was not saved. Fix these and save it again; `handoff draft --plan` prints the template.",
        ));
    }
    ensure!(
        workspace.store.is_safe(&path),
        "{} lies behind a link; remove the link",
        path.display()
    );
    ensure!(
        !path.exists(),
        "{} already has a plan, and stored files never change; save a new handoff, then the new plan",
        entry.id()
    );
    let mut beads = Vec::new();
    let failure = tracker::has_beads(&workspace.project)
        .then(|| tracker::create_beads(&workspace.project, &plan, &mut beads).err())
        .flatten();
    let tasks: String = beads
        .iter()
        .map(|bead| format!("- {}: {}\n", bead.id, bead.title))
        .collect();
    let appendix = if tasks.is_empty() {
        String::new()
    } else {
        format!("\n## Tracker tasks\n{tasks}")
    };
    let stored = format!(
        "---\nplan: {FORMAT}\nfor: {}\n---\n\n{}\n{appendix}",
        entry.id(),
        markdown::unwrapped(text).join("\n").trim()
    );
    WriteOptions {
        only_if_absent: true,
        ..WriteOptions::default()
    }
    .write(&path, &stored)?;
    let receipt = Receipt {
        hash: hash(&stored),
        path: path.clone(),
        swap,
        ..conversation.receipt(&entry, ReceiptKind::Planned, turn)
    };
    conversation.store_receipt(&receipt);
    let mut lines = vec![
        receipt.line(),
        format!(
            "Saved a plan of {} as {}.",
            count(plan.phases.len(), "phase"),
            workspace.project.name(&path)
        ),
    ];
    lines.push(match (&failure, beads.is_empty()) {
        (Some(error), _) => {
            format!("{tasks}Note: creating beads stopped ({error:#}); create the remaining tasks by hand.")
        }
        (None, false) => format!("Created these beads, with their dependencies:\n{}", tasks.trim_end()),
        (None, true) => {
            "No tracker tasks were created, as this project does not use the beads tracker.".to_owned()
        }
    });
    let name = |path| workspace.project.name(path);
    let paste = briefing::paste_prompt(&entry.handoff.body, &name(&entry.path), Some(&name(&path)));
    lines.push(save::closing(conversation, swap, &paste));
    Ok(Untyped::lines(
        &lines,
        json!({ "receipt": receipt.line(), "id": entry.id(), "path": path.to_string_lossy(), "phases": plan.phases.len(), "tasks": beads, "paste_prompt": paste }),
    ))
}
