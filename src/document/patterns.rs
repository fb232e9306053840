//! Finds corrections that recur, in a critique log and a retrospective journal.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use crate::text::words;

#[derive(Debug, PartialEq, Serialize)]
pub struct Recurrence {
    pub slug: String,
    pub count: usize,
}

/// Each line of `logs` is one run, with findings under `f` as `[id, severity, lens, slug, status]`. A slug
/// counts once per run and once for the journal; it takes two to make a candidate.
pub fn candidates(logs: &str, journal: &str) -> Vec<Recurrence> {
    let mut runs: BTreeMap<String, usize> = BTreeMap::new();
    // A model writes these lines, so they may be broken or end in a comma.
    for run in logs.lines().filter_map(|line| {
        serde_json::Deserializer::from_str(line)
            .into_iter::<Value>()
            .next()?
            .ok()
    }) {
        let findings = run["f"].as_array().map_or(&[][..], Vec::as_slice);
        let stands = |finding: &&Value| {
            !finding[4]
                .as_str()
                .is_some_and(|status| status.trim().eq_ignore_ascii_case("withdrawn"))
        };
        let slugs: BTreeSet<String> = findings
            .iter()
            .filter(stands)
            .filter_map(|finding| finding[3].as_str())
            .map(hyphenated)
            .collect();
        slugs
            .into_iter()
            .filter(|slug| !slug.is_empty())
            .for_each(|slug| *runs.entry(slug).or_default() += 1);
    }
    let journal = format!("-{}-", hyphenated(journal));
    let candidate = |(slug, runs): (String, usize)| Recurrence {
        count: runs + usize::from(journal.contains(&format!("-{slug}-"))),
        slug,
    };
    let mut found: Vec<Recurrence> = runs
        .into_iter()
        .map(candidate)
        .filter(|candidate| candidate.count > 1)
        .collect();
    found.sort_by_key(|candidate| std::cmp::Reverse(candidate.count));
    found
}

fn hyphenated(text: &str) -> String {
    words(text).collect::<Vec<_>>().join("-")
}
