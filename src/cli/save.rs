//! `handoff save`: checks a draft, stamps it and stores it.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use jiff::Timestamp;
use serde_json::json;

use super::lineage::{Lineage, parent_body, place_in_thread};
use super::{Untyped, output, plan};
use crate::briefing::{self, HOOK_BUDGET, row_text};
use crate::document::lint::Finding;
use crate::document::parse::{self, Draft};
use crate::document::seal::{self, SealReport, Witness};
use crate::document::{Handoff, Meta, Section, render};
use crate::ops::conversation::{Conversation, Role};
use crate::record::{Receipt, ReceiptKind, Record};
use crate::snapshot::GitState;
use crate::store::{StoredHandoff, root_copy};
use crate::sys::files;
use crate::text::{clip, count, hash, printable};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  handoff save <<'END'\n  # Add rate limiting\n  ## First\n  - Fix test_burst\n  END"
)]
pub struct Args {
    /// The draft [default: stdin]
    file: Option<PathBuf>,
    /// Attach a plan to the handoff just saved
    #[arg(long)]
    plan: bool,
    /// Replace the conversation with the briefing when this turn ends
    #[arg(long)]
    swap: bool,
    /// How the work feels, in a word or two
    #[arg(long)]
    feeling: Option<String>,
    #[command(flatten)]
    options: Options,
}

/// What `save` and `sleep` share.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    lineage: Lineage,
    /// What to do about a secret in the draft
    #[arg(long, value_name = "WHAT")]
    pub secrets: Option<OnSecret>,
    /// Keep only the last N turns of the session's record; 0 keeps none
    #[arg(long, value_name = "N")]
    last_turns: Option<usize>,
    /// A label for the area of work, shown in lists
    #[arg(long, value_name = "LABEL")]
    context: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum OnSecret {
    Redact,
    Keep,
}

/// A draft on its way to the store.
pub struct Request<'a> {
    pub draft: Draft,
    pub name: &'a str,
    pub findings: Vec<Finding>,
    pub feeling: Option<String>,
    pub swap: bool,
    /// At a shell, one `sleep` continues the last. Saves of whole drafts there are separate pieces of work.
    pub is_sleep: bool,
}

pub fn run(conversation: &Conversation, args: Args) -> Result<Untyped> {
    let (text, name) = super::input::read(conversation.workspace, args.file.as_deref())?;
    let (text, findings) = screen(conversation, &text, args.options.secrets);
    if args.plan {
        return plan::attach(conversation, &text, &name, findings, args.swap);
    }
    store(
        conversation,
        Request {
            draft: parse::draft(&text),
            name: &name,
            findings,
            feeling: args.feeling,
            swap: args.swap,
            is_sleep: false,
        },
        &args.options,
    )
}

/// The text to go on with, and a finding for each secret unless the user has said what to do.
pub fn screen(
    conversation: &Conversation,
    text: &str,
    choice: Option<OnSecret>,
) -> (String, Vec<Finding>) {
    let secrets = &conversation.workspace.settings.secrets;
    let finding = |hit: crate::secrets::FoundSecret| {
        let line = text[..hit.range.start].matches('\n').count() + 1;
        let heading = text[..hit.range.start]
            .lines()
            .rev()
            .find(|line| line.starts_with('#'))
            .and_then(Section::named);
        let row = heading.map_or_else(
            || "line".to_owned(),
            |section| format!("{} row", section.name()),
        );
        Finding::new(
            line,
            format!(
                "this {row} holds what looks like a secret ({}); remove it, or pass --secrets redact, or --secrets keep if the user says so",
                hit.kind
            ),
        )
    };
    match choice {
        Some(OnSecret::Keep) => (text.to_owned(), Vec::new()),
        Some(OnSecret::Redact) => (secrets.redact(text), Vec::new()),
        None => (
            secrets.redact(text),
            secrets.find(text).into_iter().map(finding).collect(),
        ),
    }
}

pub fn store(
    conversation: &Conversation,
    mut request: Request,
    options: &Options,
) -> Result<Untyped> {
    let mut record = conversation.checked_record()?.cloned();
    let catalog = conversation.workspace.store.everything();
    let parent =
        options
            .lineage
            .parent(conversation, &catalog, record.as_ref(), request.is_sleep)?;
    let inherited = parent
        .as_ref()
        .map(|parent| parent_body(conversation, parent));
    request.findings.extend(seal::review(
        &mut request.draft,
        inherited.as_ref(),
        &witness(conversation, record.as_ref(), None),
    ));
    if !request.findings.is_empty() {
        return Ok(Untyped::findings(
            request.name,
            request.findings,
            "Nothing was saved. Fix these and save again.",
        ));
    }
    let git = conversation
        .workspace
        .git
        .state(&conversation.workspace.settings.secrets);
    let mut notes: Vec<String> = git
        .as_ref()
        .err()
        .iter()
        .map(|error| format!("No git state was stamped: {error:#}."))
        .collect();
    let git = git.ok().flatten();
    let has_evidence = !request.draft.body.rows(Section::Evidence).is_empty();
    let tree = git
        .as_ref()
        .filter(|_| has_evidence)
        .and_then(|git| conversation.workspace.tree(git.head.as_deref()));
    let changed = tree.as_ref().and_then(|tree| tree.last_change);
    let attempt = |conversation: &Conversation, record: Option<&Record>| {
        seal::seal(
            request.draft.body.clone(),
            inherited.as_ref(),
            &witness(conversation, record, changed),
        )
    };
    let (mut body, mut outcome) = attempt(conversation, record.as_ref());
    if !outcome.moved.is_empty() {
        record = conversation.after_lag().checked_record()?.cloned();
        (body, outcome) = attempt(conversation, record.as_ref());
    }
    let workspace = conversation.workspace;
    notes.extend(
        workspace
            .stamp_state(&mut body, &conversation.workspace.folder)
            .iter()
            .map(|path| format!("State names `{path}`, which is not in the project.")),
    );
    if body
        .rows(Section::Rules)
        .iter()
        .map(|row| row_text(row, false, false).len())
        .sum::<usize>()
        > HOOK_BUDGET * 2 / 3
    {
        notes.push(
            "The Rules take most of a briefing. Retire those that no longer hold.".to_owned(),
        );
    }
    let label = |flag: &Option<String>, key: &str| {
        let text = flag
            .as_deref()
            .or_else(|| request.draft.front.get(key)?.as_str())?;
        Some(clip(
            &printable(&workspace.settings.secrets.redact(text)),
            80,
        ))
    };
    let mut meta = Meta {
        tree: tree.map(|tree| tree.hash),
        feeling: label(&request.feeling, "feeling"),
        ..stamps(conversation, record.as_ref(), git)
    };
    place_in_thread(
        conversation,
        &mut meta,
        &body,
        parent.as_ref(),
        &options.lineage,
        &catalog,
    );
    meta.context = label(&options.context, "context").or(meta.context);
    let kept = record
        .and_then(|record| narrow(record, options.last_turns, &mut meta))
        .map(|record| files::to_json(&record))
        .transpose()?;
    meta.record = kept.as_ref().map(hash);
    let handoff = Handoff {
        meta,
        body,
        ..Handoff::default()
    };
    let text = render::handoff(&handoff);
    let path = write(
        conversation,
        &handoff.meta.id,
        &text,
        kept.as_deref(),
        &mut notes,
    )?;
    let entry = StoredHandoff {
        path,
        hash: hash(&text),
        handoff,
        edited: false,
        archived: false,
        live: true,
    };
    let receipt = Receipt {
        swap: request.swap,
        ..conversation.receipt(
            &entry,
            ReceiptKind::Saved,
            entry.handoff.meta.turns.unwrap_or(0),
        )
    };
    conversation.store_receipt(&receipt);
    let is_parent = |other: &StoredHandoff| {
        parent
            .as_ref()
            .is_some_and(|parent| parent.id() == other.id())
    };
    let others = catalog
        .live()
        .filter(|other| other.is_native() && !is_parent(other))
        .take(10);
    let others: Vec<String> = others
        .map(|other| {
            format!(
                "{}: {}",
                workspace.project.name(&other.path),
                clip(&other.handoff.body.objective, 100)
            )
        })
        .collect();
    notes.extend(
        root_copy::write(
            &workspace.store,
            &workspace.git,
            &text,
            &entry.path,
            &others,
        )
        .err()
        .map(|error| format!("{error:#}.")),
    );
    notes.extend(
        parent
            .iter()
            .flat_map(|parent| catalog.children(parent.id()))
            .take(1)
            .map(|other| format!("This is a fork: {} continues the same parent.", other.id())),
    );
    Ok(report(conversation, &entry, &receipt, &outcome, &notes))
}

/// The last lines of a save's output: what happens to the conversation, or else the paste prompt.
pub fn closing(conversation: &Conversation, swap: bool, paste: &str) -> String {
    if !swap {
        return format!("\nPaste prompt, for a chat without the hooks:\n{paste}");
    }
    let session = conversation
        .session
        .as_ref()
        .and_then(|id| conversation.workspace.state.session(id));
    let note = if session.is_some_and(|session| session.swap.has_mod) {
        "End the turn now, telling the user in one line that the handoff will replace the conversation."
    } else {
        "End the turn now, telling the user: if the conversation is not replaced by itself, type /clear, which gives the same result."
    };
    note.to_owned()
}

fn witness<'a>(
    conversation: &'a Conversation,
    record: Option<&'a Record>,
    changed: Option<Timestamp>,
) -> Witness<'a> {
    Witness {
        record,
        is_own: conversation.role == Role::Running,
        secrets: &conversation.workspace.settings.secrets,
        changed,
    }
}

fn stamps(conversation: &Conversation, record: Option<&Record>, git: Option<GitState>) -> Meta {
    let (workspace, git) = (conversation.workspace, git.unwrap_or_default());
    // The transcript may not hold this turn's prompt yet, which the hook has seen.
    let prompted = conversation
        .session
        .as_ref()
        .and_then(|id| workspace.state.session(id))
        .map(|session| session.prompted);
    Meta {
        time: Some(workspace.now),
        author: workspace.author(),
        worktree: Some(workspace.project.root.display().to_string()),
        branch: git.branch,
        head: git.head,
        uncommitted: git
            .changes
            .into_iter()
            .take(50)
            .map(|change| clip(&printable(&change.path), 300))
            .collect(),
        session: conversation.session.clone(),
        transcript: conversation
            .transcript
            .as_ref()
            .map(|path| path.display().to_string()),
        turns: record.map(|record| record.turns).max(prompted),
        tokens: record.and_then(|record| record.context_tokens),
        session_length: record.map(|record| {
            if seal::is_long(record) {
                "long"
            } else {
                "short"
            }
            .to_owned()
        }),
        ..Meta::default()
    }
}

/// The record to store. The turn that only asked for the handoff does not count among the last.
fn narrow(mut record: Record, last_turns: Option<usize>, meta: &mut Meta) -> Option<Record> {
    let Some(wanted) = last_turns else {
        return Some(record.for_storage());
    };
    let openings = record
        .said
        .iter()
        .rev()
        .filter(|said| said.opens_turn && !said.rewound && said.is_content());
    let first = openings
        .take(wanted)
        .last()
        .map_or(record.turns + 1, |said| said.turn);
    meta.record_from = Some(first);
    record.keep_from_turn(first);
    (wanted > 0).then(|| record.for_storage())
}

fn write(
    conversation: &Conversation,
    id: &str,
    text: &str,
    record: Option<&[u8]>,
    notes: &mut Vec<String>,
) -> Result<PathBuf> {
    let (store, mut failure) = (&conversation.workspace.store, None);
    if text.len() as u64 > files::HANDOFF_BYTES {
        bail!(
            "with its carried rows the handoff would be over {} MiB; retire some, or start afresh with --new",
            files::HANDOFF_BYTES >> 20
        );
    }
    for place in store.places(|path| conversation.workspace.git.ignores(path)) {
        match store.add(&place, id, text, record) {
            Ok(path) => {
                notes.extend(failure.map(|error| {
                    format!(
                        "It is in this worktree, and will go when the worktree does, because of: {error:#}."
                    )
                }));
                return Ok(path);
            }
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    let _ = output::print(&printable(text));
    Err(failure.unwrap_or_else(|| anyhow!("no folder")).context("the handoff was printed but not stored; put the text in a file, which `handoff resume FILE` opens, or fix this and save again"))
}

fn report(
    conversation: &Conversation,
    entry: &StoredHandoff,
    receipt: &Receipt,
    outcome: &SealReport,
    notes: &[String],
) -> Untyped {
    let (meta, body) = (&entry.handoff.meta, &entry.handoff.body);
    let path = conversation.workspace.project.name(&entry.path);
    let paste = briefing::paste_prompt(body, &path, None);
    let place = meta.supersedes.as_ref().map_or_else(
        || "starting".to_owned(),
        |_| format!("number {} of", meta.seq),
    );
    let mut lines = vec![
        receipt.line(),
        format!("Saved {path}, {place} thread {}.", meta.thread),
    ];
    let tallies = [
        (outcome.proved, "quote", "found in the user's words"),
        (outcome.carried, "row", "carried from the parent"),
        (
            outcome.unchecked,
            "row",
            "marked unchecked, for want of the running session's transcript",
        ),
    ];
    lines.extend(
        tallies
            .iter()
            .filter(|tally| tally.0 > 0)
            .map(|(number, noun, what)| format!("{} {what}.", count(*number, noun))),
    );
    lines.extend(
        outcome
            .moved
            .iter()
            .map(|moved| format!("Moved from {moved}")),
    );
    lines.extend(
        outcome
            .warnings
            .iter()
            .chain(notes)
            .map(|note| format!("Note: {note}")),
    );
    lines.push(closing(conversation, receipt.swap, &paste));
    let json = json!({
        "receipt": receipt.line(), "id": meta.id, "path": entry.path.to_string_lossy(), "thread": meta.thread, "seq": meta.seq, "supersedes": meta.supersedes,
        "proved": outcome.proved, "unchecked": outcome.unchecked, "carried": outcome.carried, "moved": outcome.moved,
        "notes": outcome.warnings.iter().chain(notes).collect::<Vec<_>>(), "paste_prompt": paste,
    });
    Untyped::lines(&lines, json)
}
