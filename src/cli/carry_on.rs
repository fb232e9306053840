//! `handoff continue`: hands the newest session's work to another agent.

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::Report;
use crate::app::workspace::Workspace;
use crate::host::Agent;
use crate::ops::carry_on::{self, Continuation};
use crate::sys::env;
use crate::sys::process::Successor;

#[derive(clap::Args)]
pub struct Args {
    /// The agent to start [default: print the opening prompt, for any agent]
    #[arg(value_parser = agent_parser(), ignore_case = true)]
    agent: Option<Agent>,
}

#[derive(Serialize)]
pub struct Continued {
    #[serde(flatten)]
    continuation: Continuation,
    /// The file as a person would name it.
    #[serde(skip)]
    file: String,
    #[serde(skip)]
    successor: Option<Successor>,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Continued> {
    let continuation = carry_on::prepare(workspace)?;
    let mut successor = None;
    if let Some(name) = args.agent.map(Agent::program) {
        let prompt = &continuation.prompt;
        let program = env::find_program(name).with_context(|| {
            format!("{name} is not on PATH; start it yourself, with this prompt:\n{prompt}")
        })?;
        let arguments = vec![prompt.clone()];
        successor = Some(Successor { program, arguments });
    }
    Ok(Continued {
        file: workspace.project.name(&continuation.path),
        continuation,
        successor,
    })
}

impl Report for Continued {
    fn text(&self) -> String {
        let Continuation {
            session,
            host,
            prompt,
            notes,
            ..
        } = &self.continuation;
        let mut text: String = notes.iter().map(|note| format!("{note}\n")).collect();
        text += &format!(
            "Wrote {} from the {} session {session}.\n",
            self.file,
            host.facts().name
        );
        if self.successor.is_none() {
            text += &format!("\nStart any agent here, with this prompt:\n{prompt}");
        }
        text
    }

    fn successor(&self) -> Option<Successor> {
        self.successor.clone()
    }
}

fn agent_parser() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(Agent::ALL.map(Agent::program)).try_map(|name| {
        let is_named = |agent: &Agent| agent.program().eq_ignore_ascii_case(&name);
        Agent::ALL
            .into_iter()
            .find(is_named)
            .context("no such agent")
    })
}
