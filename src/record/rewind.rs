//! Finds prompts that the user took back. A rewind leaves no mark: the next prompt just descends from an
//! earlier row. Tool results branch too, so only prompts are compared, and doubt keeps the words.

use foldhash::HashMap;

/// `T` is what to remember of each prompt.
pub struct Ancestry<T> {
    /// For each row, how many of `prompts` lie on its path from the root.
    depths: HashMap<u64, usize>,
    prompts: Vec<T>,
    row: u64,
    /// The current row's depth, if its ancestry is known.
    depth: Option<usize>,
    /// Nothing from before the last compaction can be rewound.
    floor: usize,
    /// Whether rows were seen to link at all: without links, every prompt would look like a new root.
    linked: bool,
}

impl<T> Default for Ancestry<T> {
    fn default() -> Self {
        Self {
            depths: HashMap::default(),
            prompts: Vec::new(),
            row: 0,
            depth: None,
            floor: 0,
            linked: false,
        }
    }
}

impl<T> Ancestry<T> {
    pub fn node(&mut self, id: u64, parent: Option<u64>) {
        self.row = id;
        self.depth = match parent {
            Some(parent) => self.depths.get(&parent).copied(),
            // Only a first prompt can be taken back this way. A later root is a joined file.
            None => (self.linked && self.prompts.len() == 1).then_some(0),
        };
        self.linked |= parent.is_some();
        self.depths
            .insert(id, self.depth.unwrap_or(self.prompts.len()));
    }

    pub fn compacted(&mut self) {
        self.floor = self.prompts.len();
        self.depths.clear();
        self.depths.insert(self.row, self.floor);
    }

    /// Adds the current row as a prompt. Returns the first of the prompts that it replaces.
    pub fn prompt(&mut self, remember: impl FnOnce(Option<&T>) -> T) -> Option<T> {
        let depth = self
            .depth
            .take()
            .unwrap_or(usize::MAX)
            .clamp(self.floor, self.prompts.len());
        let replaced = self.prompts.drain(depth..).next();
        self.prompts.push(remember(replaced.as_ref()));
        self.depths.insert(self.row, self.prompts.len());
        replaced
    }
}
