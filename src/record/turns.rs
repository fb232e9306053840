//! The turn counter. The meter and the fold each pass every event through one, so they cannot disagree.
//! A turn is a prompt, a skill, or a message that reached the agent while it worked.

use serde::{Deserialize, Serialize};

use super::queue::{Queue, Waiting};
use super::{Event, QueueStep};
use crate::text::hash;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Turns {
    #[serde(rename = "turns")]
    count: usize,
    queue: Queue,
}

/// What a step of the queue did to the user's messages.
#[derive(Debug, PartialEq)]
pub enum Delivery {
    Nothing,
    /// The message that the event holds reached the agent.
    Shown,
    /// The message that was queued on this line reached the agent.
    Queued(usize),
    /// The message last delivered from the queue turns out to be a machine's.
    Retracted,
}

impl Turns {
    pub fn count(&self) -> usize {
        self.count
    }

    /// The message queued on `line`, if it has yet to reach the agent.
    pub fn queued(&self, line: usize) -> Option<&Waiting> {
        self.queue.added_on(line)
    }

    pub fn apply(&mut self, event: &Event, line: usize) -> Delivery {
        match event {
            Event::Said(input) if input.opens_turn() => {
                self.count += usize::from(input.is_turn);
                self.queue.prompt_arrived(&self.key(&input.text));
            }
            Event::Said(input) => self.queue.other_arrived(&self.key(&input.text)),
            Event::Machine(text) => self.queue.other_arrived(&self.key(text)),
            Event::Answer(_) | Event::Called(_) => self.queue.settle(),
            Event::Queue(step) => return self.step(step, line),
            _ => {}
        }
        Delivery::Nothing
    }

    fn step(&mut self, step: &QueueStep, line: usize) -> Delivery {
        match step {
            QueueStep::Add { text, input } => self.queue.add(Waiting {
                key: hash(text),
                is_turn: input.as_ref().map(|input| input.is_turn),
                line,
                overtaken: false,
            }),
            QueueStep::Next => self.queue.take_next(),
            QueueStep::TakenBack => self.queue.clear(),
            QueueStep::Remove(text) => {
                let key = text.as_ref().map(hash);
                if let Some(message) = self.queue.remove(key.as_deref()) {
                    self.count += usize::from(message.is_turn == Some(true));
                    return Delivery::Queued(message.line);
                }
            }
            QueueStep::Shown(input) => {
                if self.queue.shown(hash(&input.text)) {
                    self.count += usize::from(input.is_turn);
                    return Delivery::Shown;
                }
            }
            QueueStep::Disowned(text) => {
                if !self.queue.shown(hash(text)) {
                    self.count = self.count.saturating_sub(1);
                    return Delivery::Retracted;
                }
            }
        }
        Delivery::Nothing
    }

    /// The key to look a text up by. The queue is mostly empty, and then a long text is not worth hashing.
    fn key(&self, text: &str) -> String {
        if self.queue.is_empty() {
            String::new()
        } else {
            hash(text)
        }
    }
}
