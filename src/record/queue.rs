//! Replays the queue of messages typed while the agent worked. The transcript says little about which
//! message left it, so this matches by text first and falls back on order.

use serde::{Deserialize, Serialize};

/// Real queues hold a few messages; this bounds what a strange transcript can make us keep.
const LIMIT: usize = 200;

/// `T` is what to remember of a person's message. A machine's has `None`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Queue<T> {
    items: Vec<(String, Option<T>)>,
    /// Messages taken to start a turn whose rows have not come yet.
    taken: usize,
    /// Mid-turn deliveries seen in one of their two forms: the key, and whether it was `shown`.
    halves: Vec<(String, bool)>,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            taken: 0,
            halves: Vec::new(),
        }
    }
}

impl<T> Queue<T> {
    pub fn add(&mut self, key: String, message: Option<T>) {
        if self.items.len() == LIMIT {
            self.items.remove(
                self.items
                    .iter()
                    .position(|item| item.1.is_none())
                    .unwrap_or(0),
            );
        }
        self.items.push((key, message));
    }

    pub fn take_next(&mut self) {
        self.taken += 1;
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.taken = 0;
    }

    /// The person's message that this delivers, unless it was counted when shown.
    pub fn remove(&mut self, key: Option<&str>) -> Option<T> {
        let at = key.map_or((!self.items.is_empty()).then_some(0), |key| {
            self.position(key)
        })?;
        let (key, message) = self.items.remove(at);
        message.filter(|_| self.is_first_half(key, false))
    }

    /// Whether this is news, and not the twin of a removal.
    pub fn shown(&mut self, key: String) -> bool {
        let news = self.is_first_half(key.clone(), true);
        // No removal may follow, so the message must not look as if it were still waiting.
        if let Some(at) = self.position(&key).filter(|_| news) {
            self.items.remove(at);
            self.halves.pop();
        }
        news
    }

    /// Whether a removal already passed this machine's message off as a person's.
    pub fn disown(&mut self, key: String) -> bool {
        !self.shown(key)
    }

    /// A machine's message reached the model.
    pub fn machine_arrived(&mut self, key: &str) {
        if let Some(at) = self.position(key) {
            self.items.remove(at);
            self.taken = self.taken.saturating_sub(1);
        }
    }

    /// A person's prompt started a turn. Returns the messages it overtook, which a restart dropped.
    pub fn prompt_arrived(&mut self, key: &str) -> Vec<T> {
        self.halves.clear();
        let first_human = || {
            self.items
                .iter()
                .position(|item| item.1.is_some())
                .filter(|_| self.taken > 0)
        };
        let overtaken = match self.position(key).or_else(first_human) {
            Some(at) => {
                self.items.remove(at);
                at
            }
            None => self.items.len(),
        };
        self.taken = self.taken.saturating_sub(1);
        self.items
            .drain(..overtaken)
            .filter_map(|item| item.1)
            .collect()
    }

    /// The model answered, so whatever was taken has arrived in some form.
    pub fn settle(&mut self) {
        self.items.drain(..self.taken.min(self.items.len()));
        self.taken = 0;
    }

    pub fn into_waiting(self) -> impl Iterator<Item = T> {
        self.items.into_iter().filter_map(|item| item.1)
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.items.iter().position(|item| item.0 == key)
    }

    fn is_first_half(&mut self, key: String, shown: bool) -> bool {
        let twin = self
            .halves
            .iter()
            .position(|half| half.0 == key && half.1 != shown);
        match twin {
            Some(at) => drop(self.halves.remove(at)),
            None if self.halves.len() < LIMIT => self.halves.push((key, shown)),
            None => {}
        }
        twin.is_none()
    }
}
