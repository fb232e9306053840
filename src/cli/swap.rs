//! `handoff swap`: what the mod in hooks/register.ts asks.

use anyhow::{Context as _, Result};
use serde_json::json;

use super::Report;
use crate::app::brief;
use crate::app::caller::{SessionChoice, Via};
use crate::app::workspace::Workspace;
use crate::ops::swap::{self, EndedTurn, ModOrder};
use crate::record::{Quota, SessionId};

#[derive(clap::Subcommand)]
pub enum Step {
    /// A turn ended; say what to do
    Turn {
        #[arg(long)]
        aborted: bool,
        #[arg(long)]
        tokens: Option<u64>,
        #[arg(long)]
        threshold: Option<u64>,
        /// The percentage spent of the quota that is nearest its limit
        #[arg(long)]
        quota: Option<u64>,
        #[arg(long)]
        quota_resets: Option<String>,
    },
    /// Print the text that replaces the conversation, once
    Text,
    /// Print the prompt that restarts the work, if the conversation really was replaced
    Prompt,
    /// Print the text that answers a compaction, if compaction is instant
    Instant,
    /// Say whether compaction is instant
    Mode,
    /// A session is starting; have its hook leave the full briefing
    Open,
    /// Print the full briefing that the hook left, once
    Take,
}

pub fn run(step: &Step, session: Option<&str>) -> Result<ModOrder> {
    let id = SessionId::new(session.context("pass --session")?);
    let choice = SessionChoice {
        session: Some(id.to_string()),
        transcript: None,
    };
    let mut workspace = Workspace::of_command(&choice)?;
    // The mod is a hook by another way.
    workspace.caller.via = Via::Hook;
    if workspace.settings.disable || !workspace.may_carry() {
        return Ok(ModOrder::Nothing {});
    }
    Ok(match *step {
        Step::Turn {
            aborted,
            tokens,
            threshold,
            quota,
            ref quota_resets,
        } => {
            let resets = quota_resets.as_ref().and_then(|time| time.parse().ok());
            let turn = EndedTurn {
                quota: quota.map(|percent| Quota { percent, resets }),
                aborted,
                tokens,
                threshold,
            };
            swap::turn_ended(&workspace, &id, turn)?
        }
        Step::Text => swap::text(&workspace, &id)?,
        Step::Instant => swap::instant(&workspace, &id)?,
        Step::Mode => swap::mode(&workspace, &id),
        Step::Open => {
            brief::await_longer(&workspace, &id)?;
            ModOrder::Nothing {}
        }
        Step::Take => swap::take(&workspace, &id)?,
        Step::Prompt => ModOrder::Submit {
            prompt: swap::prompt(&workspace, &id),
        },
    })
}

impl Report for ModOrder {
    fn text(&self) -> String {
        json!(self).to_string()
    }
}
