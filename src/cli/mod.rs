//! The commands. Each has a short file, and returns a [`Report`] for `output` to print.

mod archive;
mod carry_on;
mod check;
mod common;
mod compare;
mod completions;
mod doctor;
mod draft;
mod forget;
mod install;
mod lint;
mod list;
mod record;
mod recover;
mod resume;
mod rules;
mod save;
mod search;
mod show;
mod sleep;
mod snapshot;
mod stage;
mod status;
mod swap;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::app::caller::{SessionChoice, Via};
use crate::app::workspace::Workspace;
use crate::app::{guard, records};
use crate::host::Host;
use common::output::{self, Rendered};
use common::{
    Either, Report, SaveFlags, ThreadFlags, findings_text, given_text, onward_text, read_draft,
    section,
};

const HELP: &str = "\
{about}

{usage-heading} {usage}

Pick up work:
  status       Live threads, cut-off sessions and tasks (the default; alias: wake)
  resume       Print the briefing for a handoff
  recover      Brief from a session that crashed, or ended without saving
  continue     Carry the newest session's work on in another agent

Put work down:
  draft        Print the template, with what this session can cite
  save         Check a draft and store it as a handoff
  sleep        Save a handoff in one line
  snapshot     Take a snapshot of this session now

Look back:
  list         List threads as chains of handoffs
  show         Print one handoff or snapshot, whole
  search       Search handoffs, what either side said, and tool output
  record       Print the facts in a transcript

Check:
  lint         Check a draft's structure
  check        Compare a handoff with the disk and git
  compare      Compare the size of a handoff and a prose recap

Tidy up:
  rules        List the rules that threads carry; drop or pin one
  archive      File a finished thread away
  forget       Erase a handoff or a session, with every copy

Set up:
  install      Add the hooks and skills to Claude Code or Codex
  uninstall    Remove them again
  doctor       Check that everything works
  completions  Print a shell's completion script
  hook         Handle one hook event from stdin (the agent runs this)

Options:
{options}

Examples:
  handoff sleep \"Rate limiter half done\" --next \"fix test_burst\"
  handoff resume
  handoff search redis

Exit status: 0 fine, 1 findings or nothing found, 2 error.
";

/// Carries a coding session's working state across /clear, compaction, crashes and changes of agent.
#[derive(Parser)]
#[command(name = "handoff", version, help_template = HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    status: status::Args,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    /// Use this session, not the running one
    #[arg(long, global = true, value_name = "ID")]
    session: Option<String>,
    /// Use this transcript, not the running session's
    #[arg(long, global = true, value_name = "FILE")]
    transcript: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Recent handoffs, tasks, crashed sessions, and what a bare /handoff would do
    #[command(visible_alias = "wake")]
    Status(status::Args),
    /// Print the briefing for a handoff, and note that this session received it
    Resume(Which),
    /// Brief from a session that crashed, or ended without saving
    Recover(recover::Args),
    /// Write the newest session's briefing to HANDOFF.md, and start another agent on it
    Continue(carry_on::Args),
    /// Print the template, with the parent's rows, the user's words and numbered runs
    Draft(draft::Args),
    /// Check a draft, stamp it and store it
    Save(save::Args),
    /// Save a handoff in one line
    Sleep(sleep::Args),
    /// Take a snapshot of this session now
    Snapshot(snapshot::Args),
    /// List threads as chains of handoffs
    List(list::Args),
    /// Print one handoff, or a session's snapshot, whole
    Show(show::Args),
    /// Search handoffs, the archive and the user's words
    Search(search::Args),
    /// Print the facts in a transcript
    Record {
        /// A transcript of Claude Code or Codex [default: this session's]
        file: Option<PathBuf>,
    },
    /// Check the structure of a draft, a handoff or a plan
    Lint(lint::Args),
    /// Compare a handoff with the disk and git
    Check(Which),
    /// Compare the size of a handoff and a prose recap
    Compare(compare::Args),
    /// List the rules and other rows that live threads carry; drop or pin one
    Rules(rules::Args),
    /// Move a finished thread to archive/YYYY-MM/
    Archive {
        /// Any handoff of the thread, or its name
        id: String,
    },
    /// Erase a handoff or a session from everything that handoff stored
    Forget(forget::Args),
    /// Add the hooks, skills and permission rules to Claude Code or Codex
    Install(install::Args),
    /// Remove exactly what install added; handoffs stay
    Uninstall(install::ScopeFlags),
    /// Check that everything works, and say how to fix what does not
    Doctor(doctor::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  handoff completions zsh > ~/.zfunc/_handoff")]
    Completions { shell: clap_complete::Shell },
    /// Handle one hook event, given as JSON on stdin. Always exits 0
    Hook {
        /// The agent that runs the hook [default: claude]
        host: Option<String>,
    },
    /// The mod's side of /compact-handoff
    #[command(hide = true, subcommand)]
    Swap(swap::Step),
    /// For the mod: put the draft on stdin in a private file, and print its path
    #[command(hide = true)]
    Stage(stage::Args),
}

#[derive(clap::Args)]
struct Which {
    /// An id, a unique part of one, or a file [default: this session's handoff, else the only candidate]
    id: Option<String>,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let json = cli.json;
    output::finish(run(cli), json)
}

fn run(cli: Cli) -> Result<Rendered> {
    let choice = &SessionChoice {
        session: cli.session.clone(),
        transcript: cli.transcript,
    };
    match cli.command.unwrap_or(Command::Status(cli.status)) {
        Command::Status(args) => in_workspace(choice, status::run, &args),
        Command::Resume(which) => in_workspace(choice, resume::run, which.id.as_deref()),
        Command::Recover(args) => in_workspace(choice, recover::run, &args),
        Command::Continue(args) => in_workspace(choice, carry_on::run, &args),
        Command::Draft(args) => in_workspace(choice, draft::run, &args),
        Command::Save(args) => in_workspace(choice, save::run, args),
        Command::Sleep(args) => in_workspace(choice, sleep::run, args),
        Command::Snapshot(args) => in_workspace(choice, snapshot::run, args),
        Command::List(args) => in_workspace(choice, list::run, &args),
        Command::Show(args) => in_workspace(choice, show::run, &args),
        Command::Search(args) => in_workspace(choice, search::run, &args),
        Command::Record { file } => in_workspace(choice, record::run, file),
        Command::Lint(args) => in_workspace(choice, lint::run, &args),
        Command::Check(which) => in_workspace(choice, check::run, which.id.as_deref()),
        Command::Compare(args) => in_workspace(choice, compare::run, &args),
        Command::Rules(args) => in_workspace(choice, rules::run, &args),
        Command::Archive { id } => in_workspace(choice, archive::run, id.as_str()),
        Command::Forget(args) => in_workspace(choice, forget::run, args),
        Command::Install(args) => Rendered::of(install::install(&args)?),
        Command::Uninstall(scope) => Rendered::of(install::uninstall(&scope)?),
        Command::Doctor(flag) => Rendered::of(doctor::run(&flag)?),
        Command::Swap(step) => Rendered::of(swap::run(&step, cli.session.as_deref())?),
        Command::Stage(args) => in_workspace(choice, stage::run, &args),
        Command::Completions { shell } => Rendered::of(completions::run(shell, Cli::command())?),
        Command::Hook { .. } => anyhow::bail!("`hook` must be the first argument"),
    }
}

/// Runs a command that is about a project and, if there is one, a session.
fn in_workspace<A, R: Report>(
    choice: &SessionChoice,
    command: fn(&Workspace, A) -> Result<R>,
    args: A,
) -> Result<Rendered> {
    let workspace = Workspace::of_command(choice)?;
    let errors = &workspace.settings.errors;
    anyhow::ensure!(errors.is_empty(), "{}", errors.join("\n"));
    if let Some(id) = &workspace.caller.session
        && workspace.caller.via == Via::Flag
        && let Some(path) = records::transcript_of(&workspace, id)
    {
        guard::allow_transcript(&workspace, &path)?;
    }
    // Inside a session this would come before the receipt, which must be the first line.
    if Host::enclosing().is_none() {
        for note in &workspace.settings.ignored {
            output::warn(note);
        }
    }
    Rendered::of(command(&workspace, args)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_help_lists_every_command() {
        Cli::command().debug_assert();
        for command in Cli::command()
            .get_subcommands()
            .filter(|command| !command.is_hide_set())
        {
            assert!(
                HELP.contains(&format!("\n  {} ", command.get_name())),
                "{}",
                command.get_name()
            );
        }
    }
}
