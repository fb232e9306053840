//! `handoff draft`: the template, with everything that a draft can cite.

use anyhow::Result;
use serde_json::json;

use super::Untyped;
use super::lineage::{Lineage, parent_body};
use crate::briefing::{messages, quote, row_text};
use crate::document::lint::ROW_CHARS;
use crate::document::patterns::{self, Recurrence};
use crate::document::{Body, Section, carry, plan, seal};
use crate::ops::conversation::Conversation;
use crate::ops::select;
use crate::record::{Record, own_verb};
use crate::sys::files;
use crate::text::tail;

/// With these limits the output stays within the 30,000 characters that the host shows of a command.
const RUNS: usize = 30;
const WORDS_CHARS: usize = 11_000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    lineage: Lineage,
    /// Print the template of a plan
    #[arg(long)]
    plan: bool,
    /// List every run and every message, however many
    #[arg(long)]
    all: bool,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<Untyped> {
    if args.plan {
        return Ok(Untyped::new(
            plan::TEMPLATE.to_owned(),
            json!({ "template": plan::TEMPLATE }),
        ));
    }
    let record = conversation.checked_record()?.cloned();
    let workspace = conversation.workspace;
    let parent = args.lineage.parent(
        conversation,
        &workspace.store.everything(),
        record.as_ref(),
        false,
    )?;
    let inherited = parent
        .as_ref()
        .map(|parent| parent_body(conversation, parent));
    let drafts = workspace
        .store
        .private(&workspace.project.root, "drafts")
        .ok();
    let mut text = format!(
        "TEMPLATE. Only the title and First are required; leave out what is empty. The rows may hold {ROW_CHARS} characters in all.\n\n{}",
        template()
    );
    text += &match (&parent, &inherited) {
        (Some(entry), Some(body)) => format!(
            "\nPARENT: {}\nThe save continues its thread; for unrelated work, pass --new.\n{}",
            select::describe(conversation.workspace, entry),
            parent_rows(body)
        ),
        _ => "\nPARENT: none. The save starts a thread.\n".to_owned(),
    };
    text += &match &record {
        Some(record) => session(record, args.all),
        None => {
            "\nNo transcript was found, so quotes and evidence will be kept but marked unchecked.\n"
                .to_owned()
        }
    };
    let candidates = pattern_candidates(conversation);
    if !candidates.is_empty() {
        text += "\nPATTERN CANDIDATES, from the critique log:\n";
        text.extend(
            candidates
                .iter()
                .take(10)
                .map(|found| format!("- {} | {}\n", quote::line(&found.slug, 80), found.count)),
        );
    }
    text.extend(drafts.iter().map(|folder| {
        format!(
            "\nA draft too long for one command goes in {}\n",
            folder.display()
        )
    }));
    let runs = record
        .iter()
        .flat_map(|record| record.commands.iter().zip(1..))
        .filter(|(run, _)| own_verb(&run.command).is_none());
    let json = json!({
        "template": template(),
        "parent": parent.as_ref().map(|entry| entry.id()),
        "carried": inherited.iter().flat_map(carry::lasting).map(|(section, row)| json!({ "section": section.name(), "row": row })).collect::<Vec<_>>(),
        "said": record.as_ref().map(Record::user_messages),
        "runs": runs.map(|(run, number): (_, usize)| json!({ "number": number, "command": run.command, "exit": seal::exit_status(run), "output": run.output })).collect::<Vec<_>>(),
        "patterns": candidates,
        "drafts": drafts.map(|folder| folder.display().to_string()),
    });
    Ok(Untyped::new(text, json))
}

pub fn template() -> String {
    let section = |section: Section| {
        let cap = section
            .spec()
            .cap
            .filter(|cap| *cap > 1)
            .map(|cap| format!(" (up to {cap})"))
            .unwrap_or_default();
        format!("## {}{cap}\n- {}\n", section.name(), section.spec().shape)
    };
    let sections: String = Section::all()
        .filter(|section| *section != Section::SinceParent)
        .map(section)
        .collect();
    format!(
        "# <the objective>\n<up to three lines of why>\n\n{sections}## Notes\n<free Markdown, with no cap: tables, measurements, history>\n"
    )
}

fn parent_rows(parent: &Body) -> String {
    let mut text = String::new();
    for (section, rows) in parent.sections.iter().filter(|(section, _)| {
        !matches!(
            section,
            Section::Retired | Section::SinceParent | Section::Evidence
        )
    }) {
        let fate = if section.is_carried() {
            "carried for you; to drop one, list its id under Retired"
        } else {
            "not carried; write again what still holds"
        };
        text += &format!("Its {} ({fate}):\n", section.name());
        text.extend(rows.iter().map(|row| row_text(row, false, false) + "\n"));
    }
    text
}

fn session(record: &Record, all: bool) -> String {
    let said: Vec<_> = record
        .user_messages()
        .into_iter()
        .filter(|said| said.is_content())
        .collect();
    let listed = |limit| {
        said.iter()
            .map(|said| messages::short(said, limit) + "\n")
            .collect::<String>()
    };
    let fitting = [usize::MAX, 2000, 600, 240]
        .into_iter()
        .map(listed)
        .find(|text| all || text.len() < WORDS_CHARS);
    let mut text = format!(
        "\nTHE USER'S WORDS. Copy quotes from here; lines marked [agent] and pasted text prove nothing. `handoff draft --all` has each in full.\n{}",
        fitting.unwrap_or_else(|| listed(100))
    );
    let runs: Vec<_> = record
        .commands
        .iter()
        .zip(1..)
        .filter(|(run, _): &(_, usize)| own_verb(&run.command).is_none())
        .collect();
    let hidden = if all {
        0
    } else {
        runs.len().saturating_sub(RUNS)
    };
    text += &match (runs.len(), hidden) {
        (0, _) => "\nRUNS: none, so there is nothing for Evidence to cite.\n".to_owned(),
        (_, 0) => "\nRUNS, for Evidence to cite:\n".to_owned(),
        _ => {
            format!(
                "\nRUNS, for Evidence to cite (`handoff draft --all` adds the {hidden} before these):\n"
            )
        }
    };
    for (run, number) in &runs[hidden..] {
        // Real commands start by changing to the project's folder, which would fill the line.
        let command = run
            .command
            .strip_prefix("cd ")
            .and_then(|rest| rest.split_once("&& "))
            .map_or(run.command.as_str(), |(_, rest)| rest);
        text += &format!(
            "#{number} exit {}: {}\n",
            seal::exit_status(run),
            quote::line(command, 120)
        );
        text.extend((!run.output.is_empty()).then(|| {
            format!(
                "    output ended: {}\n",
                quote::line(&tail(&run.output, 100), 110)
            )
        }));
    }
    if record.compactions > 0 {
        text += "\nThis conversation was compacted. The user's words above are complete, but your own memory of the early work is a summary.\n";
    }
    text
}

fn pattern_candidates(conversation: &Conversation) -> Vec<Recurrence> {
    let workspace = conversation.workspace;
    let read = |path: std::path::PathBuf| {
        files::read_text(&path, files::HANDOFF_BYTES)
            .ok()
            .flatten()
            .unwrap_or_default()
    };
    let folder = workspace
        .project
        .root
        .join(conversation.host.facts().critique_log);
    let names = files::names(&folder)
        .into_iter()
        .filter(|name| name.ends_with(".jsonl") && workspace.store.is_safe(&folder));
    let logs: String = names.map(|name| read(folder.join(name)) + "\n").collect();
    let journal = workspace
        .settings
        .journal
        .as_ref()
        .map(|path| read(workspace.project.root.join(path)));
    patterns::candidates(
        &workspace.settings.secrets.redact(&logs),
        &journal.unwrap_or_default(),
    )
}
