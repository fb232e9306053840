//! `handoff completions`.

use anyhow::Result;
use serde::Serialize;

use super::Report;

#[derive(Serialize)]
pub struct Completions {
    script: String,
}

pub fn run(shell: clap_complete::Shell, mut command: clap::Command) -> Result<Completions> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "handoff", &mut script);
    Ok(Completions {
        script: String::from_utf8(script)?,
    })
}

impl Report for Completions {
    fn text(&self) -> String {
        self.script.clone()
    }
}
