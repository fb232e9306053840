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
    receipt_lines, section, unsaved_lines,
};

const HELP: &str = "\
{about}

{usage-heading} {usage}

Pick up work:
  status     Your recent work here, saved or not (the default; alias: wake)
  resume     Print a thread's or a session's briefing; in an agent, type /handoff
  continue   Start any agent on the latest session's work

Look back:
  search     Find words in handoffs, in what either side said, and in tool output
  show       Print a handoff or a session; --last prints what a model was told
  list       List every handoff, thread by thread

Save and tidy up:
  sleep      Save a handoff in one line
  rules      List the rules that handoffs pass on; drop or pin one
  archive    File a finished thread away
  forget     Erase a handoff, a session or some of its turns

Set up:
  install    Add the hooks and skills to Claude Code or Codex; uninstall removes them
  doctor     Check that everything works

Also: draft, save, recover, snapshot, record, lint, check, compare, completions, hook

Options:
{options}

Examples:
  handoff continue codex
  handoff search redis --since 7d
  handoff sleep \"Rate limiter half done\" --next \"fix test_burst\"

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
    #[arg(short, long, global = true, value_name = "ID")]
    session: Option<String>,
    /// Use this transcript, not the running session's
    #[arg(long, global = true, value_name = "FILE")]
    transcript: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Your recent work here, saved or not, and what to type to pick it up
    #[command(visible_alias = "wake")]
    Status(status::Args),
    /// Print the briefing for a thread, a handoff or a session, and take its work over
    Resume(Which),
    /// Brief from a session that crashed, or ended without saving
    Recover(recover::Args),
    /// Write the latest session's briefing to HANDOFF.md, and start any agent on it
    Continue(carry_on::Args),
    /// Print the template, with the parent's rows, the user's words and numbered runs
    Draft(draft::Args),
    /// Check a draft, stamp it and store it
    Save(save::Args),
    /// Save a handoff in one line
    Sleep(sleep::Args),
    /// Take a snapshot of this session now
    Snapshot(snapshot::Args),
    /// List every handoff, thread by thread
    List(list::Args),
    /// Print a handoff or a session, or what a model was last told
    Show(show::Args),
    /// Find words in handoffs, in what either side said, and in tool output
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
    /// List the rules, decisions and findings that handoffs pass on; drop or pin one
    Rules(rules::Args),
    /// Move a finished thread to archive/YYYY-MM/
    Archive(archive::Args),
    /// Erase a handoff, a session or some of its turns from everything that handoff stored
    Forget(forget::Args),
    /// Add the hooks, skills and permission rules to Claude Code or Codex
    Install(install::Args),
    /// Remove exactly what install added; handoffs stay
    Uninstall(install::UninstallArgs),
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
        Command::Continue(args) => in_workspace(choice, carry_on::run, args),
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
        Command::Archive(args) => in_workspace(choice, archive::run, args),
        Command::Forget(args) => in_workspace(choice, forget::run, args),
        Command::Install(args) => Rendered::of(install::install(&args)?),
        Command::Uninstall(args) => Rendered::of(install::uninstall(&args)?),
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
            let mut words = HELP.split([' ', ',', '\n']);
            assert!(
                words.any(|word| word == command.get_name()),
                "{}",
                command.get_name()
            );
        }
    }
}
