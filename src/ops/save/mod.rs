//! Saving: checks a draft, proves and stamps it, and stores it with its record, receipt and copy.

pub mod backup;
pub mod plan;
pub mod sleep;
mod stamps;
pub mod write;

use anyhow::Result;
use serde::Serialize;

use super::chain::{EarlierSession, Purpose};
use super::conversation::{Conversation, Role};
use super::lineage::{self, Parent, ThreadChoice};
use super::lint::{FileFindings, GivenText};
use super::pinned::InstructionFiles;
use super::screen::{OnSecret, screen};
use super::select::AtShell;
use crate::briefing;
use crate::document::evidence::Activity;
use crate::document::plan::NextPhase;
use crate::document::seal::{self, SealReport, Witness};
use crate::document::{
    Body, Draft, Finding, Handoff, Section, crowding, fields, parse, portable, render,
};
use crate::record::{Receipt, ReceiptKind, Record};
use crate::store::{Catalog, StoredHandoff};
use crate::text::{count, hash};

pub struct SaveOptions {
    pub thread: ThreadChoice,
    pub on_secret: OnSecret,
    /// How many turns of the record to keep, if not all.
    pub last_turns: Option<usize>,
    pub context: Option<String>,
    pub feeling: Option<String>,
    /// The conversation is to be replaced when this turn ends.
    pub swap: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum SaveOutcome<T> {
    Stored(T),
    /// Nothing was stored.
    Refused(FileFindings),
}

#[derive(Serialize)]
pub struct SavedHandoff {
    pub receipt: String,
    pub id: String,
    pub path: String,
    pub thread: String,
    pub seq: usize,
    pub supersedes: Option<String>,
    pub proved: usize,
    pub unchecked: usize,
    pub carried: usize,
    pub moved: Vec<String>,
    /// Rules and decisions that the draft retired, with the user's words.
    pub retired: Vec<String>,
    /// Those that it could not retire, and why.
    pub kept: Vec<String>,
    /// Words that a file in a tracked folder holds beyond the draft's quotes.
    pub widened: Vec<String>,
    /// How far the thread's plan is.
    pub plan: Option<String>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub onward: Onward,
    /// The path from the top of the checkout.
    #[serde(skip)]
    pub short_path: String,
}

/// How the work goes on after a save.
#[derive(Serialize)]
pub struct Onward {
    pub paste_prompt: String,
    #[serde(skip)]
    pub swap: SwapOutlook,
}

#[derive(Clone, Copy)]
pub enum SwapOutlook {
    NotAsked,
    /// The mod was seen in this session, so it will replace the conversation.
    Expected,
    Uncertain,
    /// By this setting or host.
    Blocked(&'static str),
}

/// A draft on its way to the store.
struct Submission<'a> {
    draft: Draft,
    /// What to call the draft in findings.
    name: &'a str,
    findings: Vec<Finding>,
    parent: Option<Parent>,
}

/// A draft's rows once proved, and the record that they were proved against.
struct Sealed {
    body: Body,
    report: SealReport,
    record: Option<Record>,
}

pub fn save(
    conversation: &Conversation,
    given: &GivenText,
    options: &SaveOptions,
) -> Result<SaveOutcome<SavedHandoff>> {
    let secrets = &conversation.workspace.settings.secrets;
    let mut findings = Vec::new();
    let text = screen(secrets, &given.text, options.on_secret, &mut findings);
    let catalog = conversation.workspace.store.everything();
    let submission = Submission {
        draft: parse::draft(&text),
        name: &given.name,
        findings,
        parent: lineage::parent(conversation, &catalog, &options.thread, AtShell::Resumed)?,
    };
    submit(conversation, &catalog, submission, options)
}

fn submit(
    conversation: &Conversation,
    catalog: &Catalog,
    submission: Submission,
    options: &SaveOptions,
) -> Result<SaveOutcome<SavedHandoff>> {
    let Submission {
        draft,
        name,
        mut findings,
        mut parent,
    } = submission;
    let inherited = parent.as_ref().map(|parent| &parent.inherited);
    findings.extend(seal::review(&draft, inherited));
    if let Some(Parent {
        plan: Some(plan), ..
    }) = &mut parent
    {
        match plan.plan.advance(&plan.done, &draft.body) {
            Ok(done) => plan.done = done,
            Err(faults) => findings.extend(faults),
        }
    }
    if !findings.is_empty() {
        return Ok(SaveOutcome::Refused(FileFindings::new(name, findings)));
    }
    let saved = store(conversation, catalog, &draft, parent.as_ref(), options)?;
    Ok(SaveOutcome::Stored(saved))
}

/// Stores a draft that has passed its review.
fn store(
    conversation: &Conversation,
    catalog: &Catalog,
    draft: &Draft,
    parent: Option<&Parent>,
    options: &SaveOptions,
) -> Result<SavedHandoff> {
    let workspace = conversation.workspace;
    let mut notes = Vec::from_iter(lineage::note(
        conversation,
        catalog,
        &options.thread,
        parent,
    ));
    let objective = &draft.body.objective;
    let mut meta = lineage::place_in_thread(workspace, catalog, &options.thread, parent, objective);
    stamps::labels(workspace, &mut meta, draft, options);
    stamps::checkout(workspace, &mut meta, &mut notes);

    let Sealed {
        mut body,
        report,
        mut record,
    } = prove(conversation, &draft.body, parent)?;
    for path in workspace.stamp_state(&mut body, &workspace.folder) {
        notes.push(format!(
            "State names `{path}`, which is not in the project."
        ));
    }
    if !report.retired.is_empty() {
        notes.extend(still_pinned(conversation, &body));
    }
    let budget = conversation.host.facts().hook_budget;
    notes.extend(crowding::warning(&body, budget.limit));
    stamps::session(conversation, &mut meta, record.as_ref());
    if let Some(record) = &mut record {
        notes.extend(leave_out_dropped(conversation, record));
        notes.extend(overflow_note(record));
    }
    let record = stamps::record_to_store(&mut meta, record, options.last_turns)?;

    let mut handoff = Handoff {
        meta,
        body,
        ..Handoff::default()
    };
    let mut widened = Vec::new();
    if write::is_shared(workspace) {
        widened = report.widened;
        for home in write::home_spellings() {
            handoff = portable::handoff(&handoff, &home);
        }
    }
    let text = render::handoff(&handoff);
    let id = &handoff.meta.id;
    let path = workspace.writing_own_files(|| {
        write::to_store(workspace, id, &text, record.as_deref(), &mut notes)
    })?;
    let stored = StoredHandoff {
        path,
        hash: hash(&text),
        handoff,
        edited: false,
        archived: false,
        live: true,
    };
    let Handoff { meta, body, .. } = &stored.handoff;
    let receipt = Receipt {
        swap: options.swap,
        ..conversation.receipt(&stored, ReceiptKind::Saved, meta.turns.unwrap_or(0))
    };
    notes.extend(backup::secure(conversation, &receipt));
    // Whatever stops this has just been told, or is a sandbox.
    let _ = backup::back_up_older(workspace, catalog);
    if let Err(error) = write::to_root(workspace, catalog, &stored) {
        notes.push(format!("{error:#}."));
    }
    if let Some(parent) = parent
        && let Some(sibling) = catalog.children(parent.stored.id()).next()
    {
        let id = sibling.id();
        notes.push(format!("This is a fork: {id} continues the same parent."));
    }

    let short_path = workspace.project.name(&stored.path);
    let plan = parent.and_then(|parent| parent.plan.as_ref());
    let next_phase = plan.and_then(|stored| {
        Some(NextPhase {
            number: stored.plan.next_phase(&stored.done)?.number,
            plan_path: workspace.project.name(&stored.path),
        })
    });
    let paste_prompt = briefing::paste_prompt(body, &short_path, next_phase);
    Ok(SavedHandoff {
        receipt: receipt.line(),
        id: meta.id.clone(),
        path: stored.path.display().to_string(),
        thread: meta.thread.clone(),
        seq: meta.seq,
        supersedes: meta.supersedes.clone(),
        proved: report.proved,
        unchecked: report.unchecked,
        carried: report.carried,
        moved: report.moved,
        retired: report.retired,
        kept: report.kept,
        widened,
        plan: plan.map(|stored| stored.plan.progress(&stored.done)),
        notes: [report.warnings, notes].concat(),
        onward: Onward::new(conversation, options.swap, paste_prompt),
        short_path,
    })
}

/// Turns that the user once dropped are not stored again. Returns a note if there are any.
fn leave_out_dropped(conversation: &Conversation, record: &mut Record) -> Option<String> {
    let session = conversation.session.as_ref()?;
    let dropped = conversation
        .workspace
        .state
        .forgotten_turns(session)?
        .min(record.turns);
    record.keep_from_turn(dropped + 1);
    Some(format!(
        "The record leaves out this session's first {}, dropped earlier by `--last-turns` or `forget`.",
        count(dropped, "turn")
    ))
}

fn overflow_note(record: &Record) -> Option<String> {
    match record.for_storage().omitted.said {
        0 => None,
        oldest => Some(format!(
            "The record is too large for the user's oldest {}, which only the transcript keeps.",
            count(oldest, "message")
        )),
    }
}

/// A quote or a run that is not found may only be late in reaching the transcript, so it gets a second try.
fn prove(conversation: &Conversation, body: &Body, parent: Option<&Parent>) -> Result<Sealed> {
    let attempt = |conversation: &Conversation| -> Result<Sealed> {
        let record = conversation.checked_record()?;
        let inherited = parent.map(|parent| &parent.inherited);
        let earlier = conversation.earlier(Purpose::Proof);
        let activity = conversation.workspace.activity(body, record);
        let witness = witness(conversation, &earlier, record, activity.as_ref());
        let (body, report) = seal::seal(body.clone(), inherited, &witness);
        Ok(Sealed {
            body,
            report,
            record: record.cloned(),
        })
    };
    let sealed = attempt(conversation)?;
    if sealed.report.moved.is_empty() && sealed.report.kept.is_empty() {
        return Ok(sealed);
    }
    attempt(&conversation.after_lag())
}

fn witness<'a>(
    conversation: &'a Conversation,
    earlier: &'a [EarlierSession],
    record: Option<&'a Record>,
    activity: Option<&'a Activity>,
) -> Witness<'a> {
    let is_own = conversation.role == Role::Running;
    let mut records = Vec::new();
    if is_own {
        records.extend(earlier.iter().map(|session| &session.record));
        records.extend(record);
    }
    Witness {
        records,
        record,
        is_own,
        is_shared: write::is_shared(conversation.workspace),
        now: conversation.workspace.now,
        secrets: &conversation.workspace.settings.secrets,
        changed: activity,
    }
}

/// A save leaves the project's instructions alone, so a retired rule can live on there.
fn still_pinned(conversation: &Conversation, body: &Body) -> Vec<String> {
    let project = &conversation.workspace.project;
    let files = InstructionFiles::read(project);
    let mut notes = Vec::new();
    for row in body.rows(Section::Retired) {
        let id = fields::split(&row.text)[0];
        for path in files.with_rule(id) {
            let name = project.name(&path);
            notes.push(format!(
                "{id} is still pinned in {name}; tell the user to delete its line."
            ));
        }
    }
    notes
}

impl Onward {
    fn new(conversation: &Conversation, swap: bool, paste_prompt: String) -> Self {
        let has_mod = || {
            let id = conversation.session.as_ref()?;
            Some(conversation.workspace.state.session(id)?.swap.has_mod)
        };
        let swap = if !swap {
            SwapOutlook::NotAsked
        } else if let Some(blocker) = conversation.host.swap_blocker() {
            SwapOutlook::Blocked(blocker)
        } else if has_mod() == Some(true) {
            SwapOutlook::Expected
        } else {
            SwapOutlook::Uncertain
        };
        Self { paste_prompt, swap }
    }
}
