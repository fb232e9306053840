//! The few numbers that every prompt needs, kept so that a hook can continue from the last byte it read.
//! It holds no text from the transcript, so nothing in it needs redacting.

use serde::{Deserialize, Serialize};

use super::queue::Queue;
use super::{CallResult, Event, QueueStep, Receipt};
use crate::text::hash;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub turns: usize,
    /// Unknown from a compaction until the next response.
    pub tokens: Option<u64>,
    pub model: Option<String>,
    pub compactions: usize,
    pub branch: Option<String>,
    /// The hash of the latest prompt, until the model responds to it.
    pub unanswered: Option<String>,
    queue: Queue<bool>,
    /// Found since the caller last took them.
    #[serde(skip)]
    pub receipts: Vec<Receipt>,
    #[serde(skip)]
    pub compacted_at: Option<u64>,
}

impl Meter {
    pub fn apply(&mut self, event: Event) {
        match event {
            Event::Said(input) if input.is_turn => {
                let key = hash(&input.text);
                self.queue.prompt_arrived(&key);
                self.unanswered = Some(key);
                self.turns += 1;
            }
            Event::Said(input) => self.queue.machine_arrived(&hash(input.text)),
            Event::Machine(text) => self.queue.machine_arrived(&hash(text)),
            Event::Queue(step) => self.step(step),
            Event::Answer(_) | Event::Called(_) => {
                self.queue.settle();
                self.unanswered = None;
            }
            Event::Usage { tokens, model } => {
                (self.tokens, self.model) = (Some(tokens), Some(model))
            }
            Event::Place { branch, .. } => self.branch = branch,
            Event::Compacted { automatic_at } => {
                self.compactions += 1;
                self.tokens = None;
                self.compacted_at = automatic_at.or(self.compacted_at);
            }
            Event::Returned {
                outcome: CallResult::Ran {
                    command, output, ..
                },
                ..
            } => {
                self.receipts
                    .extend(Receipt::from_run(&command, &output, self.turns));
            }
            _ => {}
        }
    }

    fn step(&mut self, step: QueueStep) {
        match step {
            QueueStep::Add { text, input } => {
                self.queue.add(hash(text), input.map(|input| input.is_turn))
            }
            QueueStep::Next => self.queue.take_next(),
            QueueStep::TakenBack => self.queue.clear(),
            QueueStep::Remove(text) => {
                let key = (!text.is_empty()).then(|| hash(text));
                self.turns += usize::from(self.queue.remove(key.as_deref()) == Some(true));
            }
            QueueStep::Disowned(text) => {
                self.turns = self
                    .turns
                    .saturating_sub(self.queue.disown(hash(text)).into())
            }
            QueueStep::Shown(input) => {
                self.turns += usize::from(self.queue.shown(hash(input.text)) && input.is_turn)
            }
        }
    }
}
