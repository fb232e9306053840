//! Finds corrections that recur, in a critique log and a retrospective journal.

use std::cmp::Reverse;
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
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for slug in logs.lines().flat_map(slugs_of_run) {
        *counts.entry(slug).or_default() += 1;
    }
    let journal = format!("-{}-", hyphenated(journal));
    let mut found = Vec::new();
    for (slug, mut count) in counts {
        if journal.contains(&format!("-{slug}-")) {
            count += 1;
        }
        if count > 1 {
            found.push(Recurrence { slug, count });
        }
    }
    found.sort_by_key(|candidate| Reverse(candidate.count));
    found
}

/// The slugs of the findings that were not withdrawn.
fn slugs_of_run(line: &str) -> BTreeSet<String> {
    let mut slugs = BTreeSet::new();
    // A model writes these lines, so they may be broken or end in a comma.
    let mut values = serde_json::Deserializer::from_str(line).into_iter::<Value>();
    let Some(Ok(run)) = values.next() else {
        return slugs;
    };
    for finding in run["f"].as_array().map_or(&[][..], Vec::as_slice) {
        let slug = hyphenated(finding[3].as_str().unwrap_or(""));
        let status = finding[4].as_str().unwrap_or("").trim();
        if !slug.is_empty() && !status.eq_ignore_ascii_case("withdrawn") {
            slugs.insert(slug);
        }
    }
    slugs
}

fn hyphenated(text: &str) -> String {
    words(text).collect::<Vec<_>>().join("-")
}
