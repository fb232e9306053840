//! The few numbers that every prompt needs, kept so that a hook can continue from the last byte it read.
//! Of the transcript's text it holds only the branch's name.

use serde::{Deserialize, Serialize};

use super::{CallResult, Event, Halt, Predecessor, Quota, Receipt, Turns};
use crate::text::hash;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    #[serde(flatten)]
    counter: Turns,
    /// The size of the context. Unknown from a compaction until the next response.
    pub tokens: Option<u64>,
    pub model: Option<String>,
    /// The model's context window, in a host whose transcript tells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quota: Option<Quota>,
    pub compactions: usize,
    pub branch: Option<String>,
    /// The hash of the latest prompt, until the model responds to it.
    pub unanswered: Option<String>,
    /// Why the host ended the last turn, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halt: Option<Halt>,
    /// The last turn that a usage limit stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limited_in: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predecessor: Option<Predecessor>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_script: bool,
    /// The receipts found since the caller last took them.
    #[serde(skip)]
    pub receipts: Vec<Receipt>,
    /// The size of the context at an automatic compaction, until the caller takes it.
    #[serde(skip)]
    pub compacted_at: Option<u64>,
}

impl Meter {
    pub fn turns(&self) -> usize {
        self.counter.count()
    }

    pub fn apply(&mut self, event: Event) {
        // The meter never looks a queued message up, so it needs no line.
        self.counter.apply(&event, 0);
        match event {
            Event::Said(input) if input.is_turn => {
                self.unanswered = Some(hash(input.text));
                self.halt = None;
            }
            Event::Answer(_) | Event::Called(_) => {
                self.unanswered = None;
                self.halt = None;
            }
            Event::Failed { halt, .. } => {
                self.halt = Some(halt);
                if halt == Halt::UsageLimit {
                    self.limited_in = Some(self.turns());
                }
            }
            Event::Scripted => self.is_script = true,
            Event::Follows(found) => Predecessor::note(&mut self.predecessor, found),
            Event::Usage { tokens, model } => {
                self.tokens = Some(tokens);
                self.model = Some(model);
            }
            Event::Limits { window, quota } => {
                self.window = window.or(self.window);
                self.quota = quota.or(self.quota);
            }
            Event::Rewound { .. } => self.halt = None,
            Event::Place { branch, .. } => self.branch = branch,
            Event::Compacted { automatic_at } => {
                self.compactions += 1;
                self.tokens = None;
                self.compacted_at = automatic_at.or(self.compacted_at);
            }
            Event::Returned {
                outcome: CallResult::Ran(ran),
                ..
            } => {
                let receipt = Receipt::from_run(&ran.command, &ran.output, self.turns());
                self.receipts.extend(receipt);
            }
            _ => {}
        }
    }
}
