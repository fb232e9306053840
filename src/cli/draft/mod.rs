//! `handoff draft`: the template, with everything that a draft can cite.

mod parent;

use anyhow::Result;
use serde::Serialize;

use super::{Either, Report, ThreadFlags};
use crate::app::brief;
use crate::app::threads;
use crate::app::workspace::Workspace;
use crate::briefing::{Budget, messages, quote};
use crate::document::lint::ROW_CHARS;
use crate::document::patterns::Recurrence;
use crate::document::{Row, carry, crowding, plan, seal};
use crate::ops::draft::{self, DraftSources};
use crate::record::{Record, Said};
use crate::shell;
use crate::text::tail;

/// With these limits the output stays within what a host shows of a command.
const RUNS: usize = 30;
const WORDS_CHARS: usize = 11_000;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    thread: ThreadFlags,
    /// Print the template of a plan
    #[arg(long)]
    plan: bool,
    /// List every carried row, run and message, however many
    #[arg(long)]
    all: bool,
}

#[derive(Serialize)]
pub struct PlanTemplate {
    template: &'static str,
}

#[derive(Serialize)]
pub struct DraftReport {
    template: String,
    parent: Option<String>,
    carried: Vec<CarriedRow>,
    crowding: Option<String>,
    plan: Option<parent::PlanReport>,
    /// `None` if there is no transcript.
    said: Option<Vec<Said>>,
    said_earlier: Vec<Said>,
    runs: Vec<NumberedRun>,
    patterns: Vec<Recurrence>,
    drafts: Option<String>,
    #[serde(skip)]
    parent_text: Option<String>,
    #[serde(skip)]
    was_compacted: bool,
    #[serde(skip)]
    lists_all: bool,
}

#[derive(Serialize)]
struct CarriedRow {
    section: &'static str,
    row: Row,
}

#[derive(Serialize)]
struct NumberedRun {
    number: usize,
    command: String,
    exit: String,
    output: String,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Either<PlanTemplate, DraftReport>> {
    if args.plan {
        let template = plan::TEMPLATE;
        return Ok(Either::Left(PlanTemplate { template }));
    }
    let DraftSources {
        parent,
        record,
        said_earlier,
        patterns,
        drafts_folder,
    } = draft::sources(workspace, &args.thread.choice())?;
    let mut report = DraftReport {
        template: draft::template(),
        parent: None,
        carried: Vec::new(),
        crowding: None,
        plan: None,
        said: None,
        said_earlier,
        runs: Vec::new(),
        patterns,
        drafts: drafts_folder.map(|folder| folder.display().to_string()),
        parent_text: None,
        was_compacted: false,
        lists_all: args.all,
    };
    if let Some(parent) = parent {
        let name = threads::describe(workspace, &parent.stored);
        report.parent = Some(parent.stored.id().to_owned());
        report.crowding = crowding::warning(&parent.inherited, brief::room_after_save(workspace));
        let mut text = parent::rows_text(&name, &parent.inherited, args.all);
        if let Some(warning) = &report.crowding {
            text += &format!("{warning}\n");
        }
        if let Some(stored) = &parent.plan {
            let plan = parent::PlanReport::of(stored, &workspace.project);
            text += &plan.text();
            report.plan = Some(plan);
        }
        report.parent_text = Some(text);
        for (section, row) in carry::lasting(&parent.inherited) {
            report.carried.push(CarriedRow {
                section: section.name(),
                row: row.clone(),
            });
        }
    }
    if let Some(record) = record {
        report.said = Some(record.user_messages().into_iter().cloned().collect());
        report.runs = numbered_runs(&record);
        report.was_compacted = record.compactions > 0;
    }
    Ok(Either::Right(report))
}

impl Report for PlanTemplate {
    fn text(&self) -> String {
        self.template.to_owned()
    }
}

impl Report for DraftReport {
    fn text(&self) -> String {
        let mut text = format!(
            "TEMPLATE. Only the title and First are required; leave out what is empty. The rows \
             may hold {ROW_CHARS} characters in all.\n\n{}",
            self.template
        );
        text += match &self.parent_text {
            Some(parent) => parent,
            None => "\nPARENT: none. The save starts a thread.\n",
        };
        if let Some(said) = &self.said {
            text += &self.words_text(said);
            text += &self.runs_text();
        } else {
            text += "\nNo transcript was found, so quotes and evidence will be kept but marked \
                     unchecked.\n";
        }
        if self.was_compacted {
            text += "\nThis conversation was compacted. The user's words above are complete, but \
                     your own memory of the early work is a summary.\n";
        }
        if !self.patterns.is_empty() {
            text += "\nPATTERN CANDIDATES, from the critique log:\n";
        }
        for pattern in self.patterns.iter().take(10) {
            text += &format!("- {} | {}\n", quote::line(&pattern.slug, 80), pattern.count);
        }
        if let Some(folder) = &self.drafts {
            text += &format!("\nA draft too long for one command goes in {folder}\n");
        }
        text
    }
}

impl DraftReport {
    fn words_text(&self, said: &[Said]) -> String {
        let said: Vec<&Said> = said.iter().filter(|said| said.is_content()).collect();
        let budget = |room: usize| {
            if self.lists_all {
                Budget::UNLIMITED
            } else {
                Budget::utf16(room)
            }
        };
        let earlier: Vec<&Said> = self.said_earlier.iter().collect();
        let earlier = messages::listing(&earlier, budget(WORDS_CHARS / 2));
        let mut listing = messages::listing(
            &said,
            budget(WORDS_CHARS.saturating_sub(earlier.chars().count())),
        );
        if !self.said_earlier.is_empty() {
            listing = format!(
                "In the sessions that this one took over from:\n{earlier}In this session:\n{listing}"
            );
        }
        format!(
            "\nTHE USER'S WORDS. Copy quotes from here; lines marked [agent] and pasted text prove \
             nothing. `handoff draft --all` has each in full.\n{listing}"
        )
    }

    fn runs_text(&self) -> String {
        if self.runs.is_empty() {
            return "\nRUNS: none, so there is nothing for Evidence to cite.\n".to_owned();
        }
        let mut text = "\nRUNS, for Evidence to cite".to_owned();
        let mut hidden = 0;
        if !self.lists_all && self.runs.len() > RUNS {
            hidden = self.runs.len() - RUNS;
            text += &format!(" (`handoff draft --all` adds the {hidden} before these)");
        }
        text += ":\n";
        for run in &self.runs[hidden..] {
            // Real commands start by changing to the project's folder, which would fill the line.
            let command = quote::line(&shell::gist(shell::without_cd(&run.command), 120), 121);
            text += &format!("#{} exit {}: {command}\n", run.number, run.exit);
            if !run.output.is_empty() {
                let end = quote::line(&tail(&run.output, 100), 110);
                text += &format!("    output ended: {end}\n");
            }
        }
        text
    }
}

/// Our own commands keep their numbers, but are not offered.
fn numbered_runs(record: &Record) -> Vec<NumberedRun> {
    record
        .commands
        .iter()
        .filter(|run| shell::own_verb(&run.command).is_none())
        .map(|run| NumberedRun {
            number: run.number,
            command: run.command.clone(),
            exit: seal::exit_status(run).to_string(),
            output: run.output.clone(),
        })
        .collect()
}
