//! The handoffs found in a project, as threads: which are live, and which a name means.

use std::collections::{HashMap, HashSet};

use super::StoredHandoff;

pub struct Catalog {
    /// Newest first.
    pub entries: Vec<StoredHandoff>,
    /// Why some files could not be read.
    pub skipped: Vec<String>,
}

impl Catalog {
    pub fn new(mut entries: Vec<StoredHandoff>, skipped: Vec<String>) -> Self {
        let mut ids = HashSet::new();
        entries.retain(|entry| ids.insert(entry.id().to_owned()));
        entries.sort_by(|one, other| {
            (other.handoff.meta.time, other.id()).cmp(&(one.handoff.meta.time, one.id()))
        });
        // Other tools name a parent by its file, and our id for it ends in a hash.
        let foreign = entries.iter().filter(|entry| !entry.is_native());
        let by_stem: HashMap<String, String> = foreign
            .filter_map(|entry| {
                Some((
                    entry.id().rsplit_once('-')?.0.to_lowercase(),
                    entry.id().to_owned(),
                ))
            })
            .collect();
        let (mut superseded, mut gaps) = (HashSet::new(), HashMap::new());
        for entry in &mut entries {
            let is_native = entry.is_native();
            let meta = &mut entry.handoff.meta;
            let Some(parent) = &mut meta.supersedes else {
                continue;
            };
            let named = parent.to_lowercase();
            if let Some(id) = by_stem
                .get(&named)
                .or_else(|| by_stem.get(&format!("handoff-{named}")))
                .filter(|id| !is_native && **id != meta.id)
            {
                parent.clone_from(id);
            }
            superseded.insert(parent.clone());
            // Forgetting a handoff from the middle of a chain must not revive the one before it.
            if !ids.contains(parent) {
                let gap: &mut usize = gaps.entry(meta.thread.clone()).or_default();
                *gap = meta.seq.max(*gap);
            }
        }
        for entry in &mut entries {
            let meta = &entry.handoff.meta;
            let before_gap = gaps
                .get(&meta.thread)
                .is_some_and(|seq| meta.seq.saturating_add(1) < *seq);
            entry.live = !entry.archived && !superseded.contains(&meta.id) && !before_gap;
        }
        Self { entries, skipped }
    }

    pub fn live(&self) -> impl Iterator<Item = &StoredHandoff> {
        self.entries.iter().filter(|entry| entry.live)
    }

    pub fn children(&self, id: &str) -> impl Iterator<Item = &StoredHandoff> {
        self.entries
            .iter()
            .filter(move |entry| entry.handoff.meta.supersedes.as_deref() == Some(id))
    }

    /// The handoff with this id, else the live ends of the thread of this name, else those whose id holds it.
    pub fn matching(&self, name: &str) -> Vec<&StoredHandoff> {
        let name = name.to_lowercase();
        let tests: [&dyn Fn(&StoredHandoff) -> bool; 3] = [
            &|entry| entry.id().eq_ignore_ascii_case(&name),
            &|entry| entry.live && entry.handoff.meta.thread.eq_ignore_ascii_case(&name),
            &|entry| entry.id().to_lowercase().contains(&name),
        ];
        let mut found = tests.iter().map(|test| {
            self.entries
                .iter()
                .filter(|entry| test(entry))
                .collect::<Vec<_>>()
        });
        found
            .find(|entries| !entries.is_empty())
            .unwrap_or_default()
    }

    /// Each thread's handoffs, oldest first. The thread with the latest save comes first.
    pub fn threads(&self) -> Vec<Vec<&StoredHandoff>> {
        let mut threads: Vec<Vec<&StoredHandoff>> = Vec::new();
        let mut places = HashMap::new();
        for entry in &self.entries {
            let at = *places
                .entry(&entry.handoff.meta.thread)
                .or_insert(threads.len());
            threads.resize_with(threads.len().max(at + 1), Vec::new);
            threads[at].push(entry);
        }
        threads.iter_mut().for_each(|thread| {
            thread.sort_by_key(|entry| (entry.handoff.meta.seq, entry.handoff.meta.time))
        });
        threads
    }
}
