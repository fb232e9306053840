//! `handoff compare`: the size of a handoff beside a prose recap.

use anyhow::Result;

use super::Report;
use crate::app::workspace::Workspace;
use crate::briefing::CHARS_PER_TOKEN;
use crate::ops::compare::{Comparison, compare};

#[derive(clap::Args)]
pub struct Args {
    /// The handoff: an id or a file
    a: String,
    /// The recap: a file, or another handoff
    b: String,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Comparison> {
    compare(workspace, &args.a, &args.b)
}

impl Report for Comparison {
    fn text(&self) -> String {
        let mut text = "      bytes    words  tokens (estimated)\n".to_owned();
        for size in [&self.a, &self.b] {
            text += &format!(
                "  {:>9}  {:>7}  {:>18}  {}\n",
                size.bytes, size.words, size.estimated_tokens, size.name
            );
        }
        if let Some(percent) = (self.a.bytes * 100).checked_div(self.b.bytes) {
            text += &format!("The first is {percent}% of the second, in bytes.\n");
        }
        text + &format!("Tokens are an estimate, at {CHARS_PER_TOKEN} characters each.")
    }
}
