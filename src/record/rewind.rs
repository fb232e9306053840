//! Finds prompts that the user took back. A rewind leaves no mark: the next prompt just descends from an
//! earlier row. Tool results branch too, so only prompts are compared, and doubt keeps the words.
//!
//! A row's depth is the number of prompts on its path from the root:
//!
//! ```text
//! prompt A (1) -- answer (1) -+- prompt B (2) -- answer (2)
//!                             +- prompt C
//! ```
//!
//! C's parent has depth 1 while two prompts stand, so C replaces the second, B, and all that followed it.

use std::collections::HashMap;

#[derive(Default)]
pub struct Ancestry {
    depths: HashMap<u64, usize>,
    /// The prompts that stand, oldest first.
    prompts: Vec<Prompt>,
    /// The row being read.
    row: u64,
    /// That row's depth, if its ancestry is known.
    depth: Option<usize>,
    /// How many prompts came before the last compaction. Those cannot be rewound.
    floor: usize,
    /// Whether rows were seen to link at all: without links, every prompt would look like a new root.
    linked: bool,
}

pub struct Prompt {
    pub line: usize,
    /// The end of the answer that the prompt followed.
    pub question: Option<String>,
}

impl Ancestry {
    pub fn node(&mut self, id: u64, parent: Option<u64>) {
        self.row = id;
        self.depth = match parent {
            Some(parent) => self.depths.get(&parent).copied(),
            // Only a first prompt can be taken back this way. A later root is a joined file.
            None if self.linked && self.prompts.len() == 1 => Some(0),
            None => None,
        };
        self.linked |= parent.is_some();
        let depth = self.depth.unwrap_or(self.prompts.len());
        self.depths.insert(id, depth);
    }

    pub fn compacted(&mut self) {
        self.floor = self.prompts.len();
        self.depths.clear();
        self.depths.insert(self.row, self.floor);
    }

    /// Drops the prompts that a prompt in the current row replaces, and returns the first of them.
    pub fn rewind(&mut self) -> Option<Prompt> {
        let depth = self.depth.take()?.clamp(self.floor, self.prompts.len());
        self.prompts.drain(depth..).next()
    }

    /// Makes the current row a prompt.
    pub fn add(&mut self, prompt: Prompt) {
        self.prompts.push(prompt);
        self.depths.insert(self.row, self.prompts.len());
    }
}
