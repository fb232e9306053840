//! `handoff continue`: hands a session's work to any agent.

use anyhow::Result;

use super::Report;
use crate::app::workspace::Workspace;
use crate::ops::carry_on::{self, Continuation};
use crate::sys::process::Successor;

#[derive(clap::Args)]
#[command(
    after_help = "A session that was cut off comes first, and otherwise the latest; --session ID names another.\n\
    Put our flags before PROGRAM. After `--`, every argument is the agent's.\n\n\
    Examples:\n  handoff continue opencode --model MODEL\n  handoff continue --session ID PROGRAM -- --json"
)]
pub struct Args {
    /// The agent to start, and its arguments [default: print an opening prompt, to paste into any agent]
    #[arg(value_name = "PROGRAM")]
    program: Option<String>,
    #[arg(value_name = "ARGS", allow_hyphen_values = true, hide = true)]
    arguments: Vec<String>,
}

pub fn run(workspace: &Workspace, args: Args) -> Result<Continuation> {
    let mut command: Vec<String> = args.program.into_iter().chain(args.arguments).collect();
    // The parser takes the first `--` only if none of the agent's arguments comes before it.
    let typed = std::env::args_os().filter(|word| word == "--").count();
    let marks = Vec::from_iter((0..command.len()).filter(|at| command[*at] == "--"));
    if let Some(first) = marks.first().filter(|_| marks.len() == typed) {
        command.remove(*first);
    }
    carry_on::prepare(workspace, &command)
}

impl Report for Continuation {
    fn text(&self) -> String {
        let ending = self
            .ending
            .as_ref()
            .map_or(String::new(), |ending| format!(", {ending}"));
        let place = self
            .worktree
            .as_ref()
            .map_or("here".to_owned(), |way| format!("in {way}"));
        let mut text = format!(
            "Continuing \"{}\" ({}{ending}) {place}.\n",
            self.topic,
            self.host.facts().name
        );
        for note in &self.notes {
            text += &format!("{note}\n");
        }
        if self.successor.is_none() {
            text += &format!(
                "\nStart any agent {place}, with this prompt:\n{}",
                self.prompt
            );
        }
        text
    }

    fn successor(&self) -> Option<Successor> {
        self.successor.clone()
    }
}
