//! Saves a draft as a handoff, or attaches a plan to the handoff just saved, as a file beside it.

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::app::saving::{
    self, FileFindings, GivenText, Onward, SaveOptions, SaveOutcome, SavedHandoff, Submission,
    screen, write,
};
use crate::app::threads::{self, AtShell};
use crate::app::workspace::Workspace;
use crate::app::{ledger, records, sessions};
use crate::briefing;
use crate::document::plan::{self, PLAN_FORMAT};
use crate::document::{Section, markdown, parse};
use crate::record::ReceiptKind;
use crate::store::{root_copy, write_new};
use crate::text::hash;
use crate::tracker::{self, Bead};

#[derive(Serialize)]
pub struct SavedPlan {
    pub receipt: String,
    /// The id of its handoff.
    pub id: String,
    pub path: String,
    pub phases: usize,
    pub tasks: Vec<Bead>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub onward: Onward,
    /// The path from the top of the checkout.
    #[serde(skip)]
    pub short_path: String,
    /// Why the tracker has only some of the tasks.
    #[serde(skip)]
    pub tracker_failure: Option<String>,
}

pub fn save(
    workspace: &Workspace,
    given: &GivenText,
    options: &SaveOptions,
) -> Result<SaveOutcome<SavedHandoff>> {
    let mut findings = Vec::new();
    let text = screen(
        &workspace.settings.secrets,
        &given.text,
        options.on_secret,
        &mut findings,
    );
    let submission = Submission {
        draft: parse::draft(&text),
        name: &given.name,
        findings,
        parent: saving::parent(workspace, &options.thread, AtShell::Resumed)?,
    };
    saving::submit(workspace, submission, options)
}

pub fn attach_plan(
    workspace: &Workspace,
    given: &GivenText,
    options: &SaveOptions,
) -> Result<SaveOutcome<SavedPlan>> {
    let project = &workspace.project;
    let turn = records::turn_of_caller(workspace)?;
    let handoff = ledger::last_save(ledger::of_caller(workspace))
        .and_then(|receipt| threads::of_receipt(workspace, &receipt))
        .context(
            "a plan goes with a handoff, and this session has saved none; run `handoff save` first",
        )?;
    let body = &handoff.handoff.body;

    let mut findings = Vec::new();
    let secrets = &workspace.settings.secrets;
    let text = screen(secrets, &given.text, options.on_secret, &mut findings);
    let plan = plan::parse(&text);
    findings.extend(plan.lint(!body.rows(Section::DeadEnds).is_empty()));
    if !findings.is_empty() {
        let findings = FileFindings::new(&given.name, findings);
        return Ok(SaveOutcome::Refused(findings));
    }

    let path = handoff.plan_file();
    ensure!(
        workspace.store.is_safe(&path),
        "{} lies behind a link; remove the link",
        path.display()
    );
    ensure!(
        !path.exists(),
        "{} already has a plan, and stored files never change; save a new handoff, then the new \
         plan",
        handoff.id()
    );
    let mut tasks = Vec::new();
    let mut tracker_failure = None;
    if tracker::has_beads(project)
        && let Err(error) = tracker::create_beads(project, &plan, &mut tasks)
    {
        tracker_failure = Some(format!("{error:#}"));
    }
    let mut stored = file_text(handoff.id(), &text, &tasks);
    if write::is_shared(workspace) {
        stored = write::without_home(&stored);
    }
    write_new(&path, &stored)?;
    let mut receipt = ledger::issue(workspace, ReceiptKind::Planned, &hash(&stored), &path, turn);
    receipt.swap = options.swap;
    let notes = Vec::from_iter(sessions::secure_save(
        workspace,
        std::slice::from_ref(&receipt),
    ));
    if root_copy::is_current(&workspace.store, &handoff.hash) {
        // The plan is stored, and the copy that lacks it is still true.
        let _ = write::to_root(workspace, &handoff);
    }

    let short_path = project.name(&path);
    let first_phase = plan::NextPhase {
        number: 1,
        plan_path: short_path.clone(),
    };
    let paste_prompt =
        briefing::paste_prompt(body, &project.name(&handoff.path), Some(first_phase));
    Ok(SaveOutcome::Stored(SavedPlan {
        receipt: receipt.line(),
        id: handoff.id().to_owned(),
        path: path.display().to_string(),
        phases: plan.phases.len(),
        tasks,
        notes,
        onward: Onward::new(workspace, options.swap, paste_prompt),
        short_path,
        tracker_failure,
    }))
}

/// A Markdown list, with a line for each task.
pub fn task_list(tasks: &[Bead]) -> String {
    tasks
        .iter()
        .map(|task| format!("- {}: {}\n", task.id, task.title))
        .collect()
}

fn file_text(handoff_id: &str, plan: &str, tasks: &[Bead]) -> String {
    let mut text = format!(
        "---\nplan: {PLAN_FORMAT}\nfor: {handoff_id}\n---\n\n{}\n",
        markdown::unwrapped(plan).join("\n").trim()
    );
    if !tasks.is_empty() {
        text += &format!("\n## Tracker tasks\n{}", task_list(tasks));
    }
    text
}
