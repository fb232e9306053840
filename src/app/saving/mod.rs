//! Saving: checks a draft, proves and stamps it, and stores it with its receipt and copy.

mod parent;
mod screen;
mod stamps;
pub mod write;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::caller::Via;
use super::pinned::InstructionFiles;
use super::records::{self, Extent};
use super::sessions::{self, inherit};
use super::workspace::Workspace;
use super::{ledger, threads};
use crate::briefing;
use crate::document::evidence::Activity;
use crate::document::plan::NextPhase;
use crate::document::seal::{self, SealReport, Witness};
use crate::document::{Body, Draft, Finding, Handoff, Section, crowding, fields, portable, render};
use crate::record::{Receipt, ReceiptKind, Record, TurnSet};
use crate::store::StoredHandoff;
use crate::text::hash;
pub use parent::{Parent, ThreadChoice, parent};
pub use screen::{FileFindings, GivenText, OnSecret, screen};

const EARLIER_SESSIONS_STAY: &str = "--omit covers this session alone. If the topic came up in an earlier one, tell the \
    user: `handoff search WORDS` names the turns, and `handoff forget SESSION --turns N` erases them.";

pub struct SaveOptions {
    pub thread: ThreadChoice,
    pub on_secret: OnSecret,
    /// How many turns of the record to keep, if not all.
    pub last_turns: Option<usize>,
    /// The turns to leave out of it.
    pub omit: TurnSet,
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
    /// The receipts for the sessions that the save took over along with its parent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
    pub id: String,
    pub path: String,
    pub thread: String,
    pub seq: usize,
    pub supersedes: Option<String>,
    #[serde(flatten)]
    pub sealed: SealReport,
    /// How far the thread's plan is.
    pub plan: Option<String>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub onward: Onward,
    #[serde(skip)]
    pub title: String,
    /// What a person types to pick it up.
    #[serde(skip)]
    pub command: String,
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
pub struct Submission<'a> {
    pub draft: Draft,
    /// What to call the draft in findings.
    pub name: &'a str,
    pub findings: Vec<Finding>,
    pub parent: Option<Parent>,
}

/// The words that a draft is proved against.
struct Testimony {
    earlier: Vec<inherit::Inherited>,
    /// `None` if there is no transcript.
    record: Option<Record>,
    omits_turns: bool,
}

pub fn submit(
    workspace: &Workspace,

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
    let saved = store(workspace, &draft, parent.as_ref(), options)?;
    Ok(SaveOutcome::Stored(saved))
}

/// Stores a draft that has passed its review.
fn store(
    workspace: &Workspace,

    draft: &Draft,
    parent: Option<&Parent>,

    options: &SaveOptions,
) -> Result<SavedHandoff> {
    let catalog = threads::all(workspace);
    let mut notes = Vec::from_iter(parent::note(workspace, catalog, &options.thread, parent));
    let objective = &draft.body.objective;
    let mut meta = parent::place_in_thread(workspace, catalog, &options.thread, parent, objective);
    stamps::labels(workspace, &mut meta, draft, options);
    stamps::checkout(workspace, &mut meta, &mut notes);

    let mut testimony = Testimony::gather(workspace, parent, options)?;
    let (mut body, mut report) = testimony.prove(workspace, &draft.body, parent);
    // A quote or a run that is not found may only be late in reaching the transcript, so it gets a second try.
    if !report.moved.is_empty() || !report.kept.is_empty() {
        records::wait_for_transcript(workspace);
        testimony = Testimony::gather(workspace, parent, options)?;
        (body, report) = testimony.prove(workspace, &draft.body, parent);
    }
    for path in workspace.stamp_state(&mut body, &workspace.folder) {
        notes.push(format!(
            "State names `{path}`, which is not in the project."
        ));
    }
    if !report.retired.is_empty() {
        notes.extend(still_pinned(workspace, &body));
    }
    notes.extend(crowding::warning(
        &body,
        super::brief::room_after_save(workspace),
    ));
    stamps::session(workspace, &mut meta, testimony.record.as_ref());
    stamps::dropped(&mut meta, testimony.record.as_ref(), options);
    notes.extend(dropped_note(workspace));
    if !options.omit.is_empty() && !testimony.earlier.is_empty() {
        notes.push(EARLIER_SESSIONS_STAY.to_owned());
    }
    let mut handoff = Handoff {
        meta,
        body,
        ..Handoff::default()
    };
    if write::is_shared(workspace) {
        for home in write::home_spellings() {
            handoff = portable::handoff(&handoff, &home);
        }
    }
    let text = render::handoff(&handoff);
    let id = &handoff.meta.id;
    let path = workspace.writing_own_files(|| write::to_store(workspace, id, &text, &mut notes))?;
    let stored = StoredHandoff {
        path,
        hash: hash(&text),
        handoff,
        text: text.into(),
        is_own: true,
        edited: false,
        archived: false,
        live: true,
    };
    let Handoff { meta, body, .. } = &stored.handoff;
    let turn = meta.turns.unwrap_or(0);
    let mut receipt = ledger::issue(
        workspace,
        ReceiptKind::Saved,
        &stored.hash,
        &stored.path,
        turn,
    );
    receipt.swap = options.swap;
    let links = ledger::takeover(
        workspace,
        None,
        parent.map_or(&[], |parent| &parent.links),
        turn,
    );
    notes.extend(sessions::secure_save(
        workspace,
        &[std::slice::from_ref(&receipt), &links].concat(),
    ));
    // An older release made no copies. Whatever stops this has just been told, or is a sandbox.
    let mut own = catalog.entries.iter().filter(|older| older.is_own);
    let _ = own.try_for_each(|older| workspace.store.back_up(older));
    if let Err(error) = write::to_root(workspace, &stored) {
        notes.push(format!("{error:#}."));
    }
    if let Some(parent) = parent
        && let Some(sibling) = (catalog.children(parent.stored.id()))
            .find(|sibling| !threads::was_rewound(workspace, sibling))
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
        links: links.iter().map(Receipt::line).collect(),
        id: meta.id.clone(),
        title: body.objective.clone(),
        command: threads::pick_up(workspace, &stored, &meta.thread),
        path: stored.path.display().to_string(),
        thread: meta.thread.clone(),
        seq: meta.seq,
        supersedes: meta.supersedes.clone(),
        plan: plan.map(|stored| stored.plan.progress(&stored.done)),
        notes: [&report.warnings[..], &notes].concat(),
        sealed: report,
        onward: Onward::new(workspace, options.swap, paste_prompt),
        short_path,
    })
}

fn dropped_note(workspace: &Workspace) -> Option<String> {
    let dropped = workspace
        .state
        .dropped_turns(workspace.caller.session.as_ref()?);
    let turns = dropped.for_people();
    (dropped.last() > Some(0))
        .then(|| format!("The record leaves out turns {turns}, which the user dropped earlier."))
}

impl Testimony {
    fn gather(
        workspace: &Workspace,
        parent: Option<&Parent>,
        options: &SaveOptions,
    ) -> Result<Self> {
        let mut record = records::of_caller(workspace, Extent::Whole)?
            .as_deref()
            .cloned();
        let turns = record.as_ref().map_or(0, |record| record.turns);
        ensure!(
            options.omit.last() <= Some(turns) && !options.omit.contains(0),
            "nothing was saved, as --omit names a turn that this session lacks; it has {turns}, which \
             `handoff draft` lists"
        );
        let mut earlier = Vec::new();
        if let Some(id) = &workspace.caller.session
            && workspace.caller.via == Via::Command
        {
            if let Some(parent) = parent {
                earlier = inherit::through(
                    workspace,
                    &parent.links,
                    parent.stored.thread(),
                    Extent::Whole,
                );
            }
            earlier.extend(inherit::earlier_without(
                workspace,
                id,
                &options.omit,
                Extent::Whole,
            ));
            earlier.retain(|(other, record)| other != id && !record.is_unvouched);
        }
        if let Some(record) = &mut record {
            record.drop_set(&options.omit);
        }
        let omits_turns = !options.omit.is_empty() || options.last_turns.is_some();
        Ok(Self {
            earlier,
            record,
            omits_turns,
        })
    }

    fn prove(
        &self,
        workspace: &Workspace,
        body: &Body,
        parent: Option<&Parent>,
    ) -> (Body, SealReport) {
        let activity = workspace.activity(body, self.record.as_ref());
        let inherited = parent.map(|parent| &parent.inherited);
        seal::seal(
            body.clone(),
            inherited,
            &self.witness(workspace, parent, activity.as_ref()),
        )
    }

    fn witness<'a>(
        &'a self,
        workspace: &'a Workspace,
        parent: Option<&Parent>,
        activity: Option<&'a Activity>,
    ) -> Witness<'a> {
        let record = self.record.as_ref();
        let is_own = workspace.caller.via == Via::Command
            && record.is_none_or(|record| !record.is_unvouched);
        let earlier = self.earlier.iter().map(|(_, record)| record);
        Witness {
            records: earlier.chain(record.filter(|_| is_own)).collect(),
            record,
            is_own,
            is_shared: write::is_shared(workspace),
            omits_turns: self.omits_turns,
            is_parent_unseen: (parent.zip(record))
                .is_some_and(|(parent, record)| parent.is_unseen(workspace, record)),
            now: workspace.now,
            secrets: &workspace.settings.secrets,
            changed: activity,
        }
    }
}

/// A save leaves the project's instructions alone, so a retired rule can live on there.
fn still_pinned(workspace: &Workspace, body: &Body) -> Vec<String> {
    let project = &workspace.project;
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
    pub fn new(workspace: &Workspace, swap: bool, paste_prompt: String) -> Self {
        let swap = if !swap {
            SwapOutlook::NotAsked
        } else if let Some(blocker) = workspace.caller.host.swap_blocker() {
            SwapOutlook::Blocked(blocker)
        } else if workspace
            .session()
            .is_some_and(|session| session.swap.has_mod)
        {
            SwapOutlook::Expected
        } else {
            SwapOutlook::Uncertain
        };
        Self { paste_prompt, swap }
    }
}
