//! The handoffs found in a project, as threads: which are live, and which a name means.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;

use super::StoredHandoff;

pub struct Catalog {
    /// Newest first, and each before its parent.
    pub entries: Vec<StoredHandoff>,
    pub skipped: Vec<Skipped>,
}

/// A file that could not be read.
pub struct Skipped {
    pub path: PathBuf,
    pub cause: String,
}

impl Catalog {
    /// Of several entries with one id, such as a handoff and its copy at the top of the checkout, the first stays.
    pub fn new(mut entries: Vec<StoredHandoff>, skipped: Vec<Skipped>) -> Self {
        let mut ids = HashSet::new();
        entries.retain(|entry| ids.insert(entry.id().to_owned()));
        resolve_foreign_parents(&mut entries);
        sort_newest_first(&mut entries);
        mark_superseded(&mut entries, &ids);
        Self { entries, skipped }
    }

    pub fn causes(&self) -> Vec<String> {
        self.skipped.iter().map(|file| file.cause.clone()).collect()
    }

    /// Why a file that `name` could mean was not read.
    pub fn skipped_named(&self, name: &str) -> Option<&str> {
        let mut files = self.skipped.iter();
        let file = files.find(|file| file.path.to_string_lossy().contains(name))?;
        Some(&file.cause)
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
        let mut found = self.all_where(|entry| entry.id().eq_ignore_ascii_case(&name));
        if found.is_empty() {
            found =
                self.all_where(|entry| entry.live && entry.thread().eq_ignore_ascii_case(&name));
        }
        if found.is_empty() {
            found = self.by_part_of_id(&name, |id| id.contains(&name));
        }
        found
    }

    /// The handoffs whose ids, in lower case, pass `has_part`. A generated thread name is also the end of
    /// the id of that thread's first handoff, and as a thread's name it means the newest.
    pub fn by_part_of_id(
        &self,
        name: &str,
        has_part: impl Fn(&str) -> bool,
    ) -> Vec<&StoredHandoff> {
        let found = self.all_where(|entry| has_part(&entry.id().to_lowercase()));
        if found.is_empty() || found.iter().any(|entry| entry.thread() != name) {
            return found;
        }
        Vec::from_iter(self.entries.iter().find(|entry| entry.thread() == name))
    }

    /// The shortest name that means just this live handoff: its thread's, unless that has forked.
    pub fn short_name<'a>(&self, end: &'a StoredHandoff) -> &'a str {
        let ends = self.live().filter(|other| other.thread() == end.thread());
        if end.is_native() && ends.count() == 1 {
            end.thread()
        } else {
            end.id()
        }
    }

    pub fn all_where(&self, is_wanted: impl Fn(&StoredHandoff) -> bool) -> Vec<&StoredHandoff> {
        let entries = self.entries.iter();
        entries.filter(|entry| is_wanted(entry)).collect()
    }

    /// Each thread's handoffs, oldest first. The thread with the latest save comes first.
    pub fn threads(&self) -> Vec<Vec<&StoredHandoff>> {
        let mut threads: Vec<Vec<&StoredHandoff>> = Vec::new();
        let mut positions = HashMap::new();
        for entry in &self.entries {
            let position = *positions.entry(entry.thread()).or_insert(threads.len());
            match threads.get_mut(position) {
                Some(thread) => thread.push(entry),
                None => threads.push(vec![entry]),
            }
        }
        for thread in &mut threads {
            thread.sort_by_key(|entry| (entry.handoff.meta.seq, entry.handoff.meta.time));
        }
        threads
    }
}

/// A clock can be set back between two saves, so a handoff counts as no older than its parent.
fn sort_newest_first(entries: &mut [StoredHandoff]) {
    entries.sort_by_key(|entry| entry.handoff.meta.seq);
    let mut times: HashMap<String, Option<Timestamp>> = HashMap::new();
    for entry in entries.iter() {
        let meta = &entry.handoff.meta;
        let parent_time = meta.supersedes.as_ref().and_then(|id| *times.get(id)?);
        times.insert(meta.id.clone(), meta.time.max(parent_time));
    }
    entries.sort_by_cached_key(|entry| {
        let meta = &entry.handoff.meta;
        Reverse((times[&meta.id], meta.seq, meta.id.clone()))
    });
}

/// Other tools name a parent by its file. This puts our id for that file, which ends in a hash, in its place.
fn resolve_foreign_parents(entries: &mut [StoredHandoff]) {
    let mut id_by_stem = HashMap::new();
    for entry in entries.iter().filter(|entry| !entry.is_native()) {
        if let Some((stem, _hash)) = entry.id().rsplit_once('-') {
            id_by_stem.insert(stem.to_lowercase(), entry.id().to_owned());
        }
    }
    for entry in entries.iter_mut().filter(|entry| !entry.is_native()) {
        let meta = &mut entry.handoff.meta;
        let Some(parent) = &mut meta.supersedes else {
            continue;
        };
        let stem = parent.to_lowercase();
        let id = id_by_stem
            .get(&stem)
            .or_else(|| id_by_stem.get(&format!("handoff-{stem}")));
        if let Some(id) = id
            && *id != meta.id
        {
            parent.clone_from(id);
        }
    }
}

/// Forgetting a handoff from the middle of a thread must not revive the one before it. So where a parent is
/// missing, all that came before that gap is superseded too.
fn mark_superseded(entries: &mut [StoredHandoff], ids: &HashSet<String>) {
    let mut parents = HashSet::new();
    let mut seq_after_gap: HashMap<String, usize> = HashMap::new();
    for entry in entries.iter() {
        let meta = &entry.handoff.meta;
        let Some(parent) = &meta.supersedes else {
            continue;
        };
        parents.insert(parent.clone());
        if !ids.contains(parent) {
            let seq = seq_after_gap.entry(meta.thread.clone()).or_default();
            *seq = meta.seq.max(*seq);
        }
    }
    for entry in entries {
        let meta = &entry.handoff.meta;
        let is_before_gap = seq_after_gap
            .get(&meta.thread)
            .is_some_and(|seq| meta.seq.saturating_add(1) < *seq);
        entry.live = !entry.archived && !parents.contains(&meta.id) && !is_before_gap;
    }
}
