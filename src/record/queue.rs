//! Replays the queue of messages that arrive while the agent works. The transcript says little about
//! which message left it, so this matches by text first and falls back on order.
//!
//! A message leaves in one of two ways. Here the user types "A" and "B" during one turn:
//!
//! | Transcript             | Method           | Waiting | Meaning                              |
//! |------------------------|------------------|---------|--------------------------------------|
//! | "A" is added           | `add`            | A       |                                      |
//! | "B" is added           | `add`            | A B     |                                      |
//! | "A" is removed         | `remove`         | B       | A was handed over in mid-turn        |
//! | the model is shown "A" | `shown`          | B       | the twin of that removal, so no news |
//! | the next one is taken  | `take_next`      | B       | the row does not say which           |
//! | the prompt "B"         | `prompt_arrived` |         | B starts a turn of its own           |
//!
//! The twins come in either order, and some hosts write only one of them.

use serde::{Deserialize, Serialize};

/// Real queues hold a few messages; this bounds what a strange transcript can make us keep.
const LIMIT: usize = 200;

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Queue {
    #[serde(rename = "items")]
    waiting: Vec<Waiting>,
    /// How many messages were taken to start a turn, whose rows have not come yet.
    taken: usize,
    /// Mid-turn deliveries whose twin has not come yet.
    halves: Vec<Half>,
}

/// A message in the queue.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Waiting {
    /// The hash of its text.
    pub key: String,
    /// Whether a person's message counts as a turn. `None` for a machine's.
    pub is_turn: Option<bool>,
    /// The line of the transcript that added it.
    #[serde(default)]
    pub line: usize,
    /// A prompt that came later has arrived first. A restart drops the queue, so this one may never come.
    #[serde(default)]
    pub overtaken: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Half {
    key: String,
    /// Which twin came: the message as it was shown, or else its removal.
    was_shown: bool,
}

impl Waiting {
    fn is_from_person(&self) -> bool {
        self.is_turn.is_some()
    }
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// The message added on `line`, if it is still waiting.
    pub fn added_on(&self, line: usize) -> Option<&Waiting> {
        self.waiting.iter().find(|message| message.line == line)
    }

    pub fn add(&mut self, message: Waiting) {
        if self.waiting.len() == LIMIT {
            let machines = self.waiting.iter().position(|old| !old.is_from_person());
            self.waiting.remove(machines.unwrap_or(0));
        }
        self.waiting.push(message);
    }

    pub fn take_next(&mut self) {
        self.taken += 1;
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
        self.taken = 0;
    }

    /// Hands over the message with this key, or else the oldest. Returns it if it is a person's and
    /// its twin has not delivered it already.
    pub fn remove(&mut self, key: Option<&str>) -> Option<Waiting> {
        let at = match key {
            Some(key) if self.take_half(key, true) => return None,
            Some(key) => self.position(key)?,
            None => self.next()?,
        };
        let message = self.waiting.remove(at);
        if !message.is_from_person() {
            return None;
        }
        self.add_half(message.key.clone(), false);
        Some(message)
    }

    /// The model was shown a message. Returns whether this is news, and not the twin of a removal.
    pub fn shown(&mut self, key: String) -> bool {
        if self.take_half(&key, false) {
            return false;
        }
        // No removal may follow, so the message must not look as if it were still waiting.
        if let Some(at) = self.position(&key) {
            self.waiting.remove(at);
        }
        self.add_half(key, true);
        true
    }

    /// A message that starts no turn of the user's reached the model.
    pub fn other_arrived(&mut self, key: &str) {
        if let Some(at) = self.position(key) {
            self.waiting.remove(at);
            self.taken = self.taken.saturating_sub(1);
        }
    }

    /// A person's prompt started a turn. What it overtakes gets until the next prompt to arrive.
    pub fn prompt_arrived(&mut self, key: &str) {
        self.halves.clear();
        let mut found = self.position(key);
        if found.is_none() && self.taken > 0 {
            found = self
                .waiting
                .iter()
                .position(|message| message.is_from_person() && !message.overtaken);
        }
        self.taken = self.taken.saturating_sub(1);
        let mut before: Vec<Waiting> = match found {
            Some(at) => {
                self.waiting.remove(at);
                self.waiting.drain(..at).collect()
            }
            None => std::mem::take(&mut self.waiting),
        };
        before.retain(|message| message.is_from_person() && !message.overtaken);
        for message in &mut before {
            message.overtaken = true;
        }
        self.waiting.splice(..0, before);
    }

    /// The model answered, so whatever was taken has arrived in some form. With nothing in the transcript to
    /// show for it, that was more likely a machine's message.
    pub fn settle(&mut self) {
        for _ in 0..std::mem::take(&mut self.taken) {
            let machines = self
                .waiting
                .iter()
                .position(|message| !message.is_from_person());
            let Some(at) = machines.or(self.next()) else {
                break;
            };
            self.waiting.remove(at);
        }
    }

    /// The message most likely to leave next.
    fn next(&self) -> Option<usize> {
        let in_time = self.waiting.iter().position(|message| !message.overtaken);
        in_time.or(self.waiting.len().checked_sub(1))
    }

    fn position(&self, key: &str) -> Option<usize> {
        let matches = |message: &Waiting| message.key == key;
        let in_time = self
            .waiting
            .iter()
            .position(|message| matches(message) && !message.overtaken);
        in_time.or(self.waiting.iter().position(matches))
    }

    fn add_half(&mut self, key: String, was_shown: bool) {
        if self.halves.len() < LIMIT {
            self.halves.push(Half { key, was_shown });
        }
    }

    /// Removes such a half, and returns whether there was one.
    fn take_half(&mut self, key: &str, was_shown: bool) -> bool {
        let is_it = |half: &Half| half.key == key && half.was_shown == was_shown;
        let Some(at) = self.halves.iter().position(is_it) else {
            return false;
        };
        self.halves.remove(at);
        true
    }
}
