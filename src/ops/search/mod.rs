//! Finds words in a project's handoffs, and in all that was said and printed in its sessions, saved or not.

mod query;

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use crate::app::records::{self, Extent, ToolOutput};
use crate::app::sessions;
use crate::app::threads;
use crate::app::workspace::Workspace;
use crate::document::{Proof, Section};
use crate::record::SessionId;
use crate::store::StoredHandoff;
use crate::text::hash;

use query::{Closeness, Query};

#[derive(Serialize)]
pub struct SearchResults {
    pub total: usize,
    /// Best first, and among equals newest first.
    pub results: Vec<Hit>,
    /// Why some tool output could not be searched.
    pub skipped: Vec<String>,
}

#[derive(Serialize)]
pub struct Hit {
    #[serde(flatten)]
    pub place: HitPlace,
    /// Whole, but for tool output, which has no bound.
    pub text: String,
    pub excerpt: String,
    #[serde(skip)]
    quality: Quality,
}

#[derive(Clone, Serialize)]
pub struct HitPlace {
    pub time: Option<Timestamp>,
    /// A handoff's id, or `session` and a session's.
    pub source: String,
    /// The section of a handoff, or whose words they are.
    pub section: String,
    pub archived: bool,
    pub session: Option<String>,
    pub turn: Option<usize>,
    /// The command that prints it whole.
    pub command: String,
}

/// Compared field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Quality {
    is_on_words: bool,
    /// Tool output is so plentiful that it would bury what people and agents wrote.
    is_written: bool,
    closeness: Closeness,
}

struct Search {
    query: Query,
    hits: Vec<Hit>,
}

pub fn search(workspace: &Workspace, words: &str, limit: usize) -> Result<SearchResults> {
    let mut search = Search {
        query: Query::new(words)?,
        hits: Vec::new(),
    };
    let catalog = threads::all(workspace);
    for stored in &catalog.entries {
        search.handoff(stored);
    }
    let mut skipped = Vec::new();
    for id in sessions::ids(workspace, "") {
        if let Err(error) = search.session(workspace, &id) {
            skipped.push(format!("{error:#}"));
        }
    }
    let mut results = search.hits;
    results.sort_by_cached_key(|hit| Reverse((hit.quality, hit.place.time)));
    // A carried row, a forked message or a rerun's output stands in many places, and is reported from the latest.
    let mut seen = HashSet::new();
    results.retain(|hit| seen.insert((hit.place.section.clone(), hash(hit.text.to_lowercase()))));
    let total = results.len();
    results.truncate(limit);
    Ok(SearchResults {
        total,
        results,
        skipped,
    })
}

impl Search {
    fn handoff(&mut self, stored: &StoredHandoff) {
        let place = |section: &str| HitPlace {
            time: stored.handoff.meta.time,
            source: stored.id().to_owned(),
            section: section.to_owned(),
            archived: stored.archived,
            session: None,
            turn: None,
            command: format!("handoff show {}", stored.id()),
        };
        let body = &stored.handoff.body;
        let title = format!("{} {}", body.objective, body.why);
        self.hits
            .extend(hit(&self.query, title.trim_end(), || place("Objective")));
        for (section, rows) in &body.sections {
            // These only repeat other rows.
            if *section == Section::SinceParent {
                continue;
            }
            for row in rows {
                let text = match &row.quote {
                    Some(quote) => format!("{} | \"{quote}\"", row.text),
                    None => row.text.clone(),
                };
                self.hits.extend(hit(&self.query, &text, || {
                    if row.stamp.proof == Some(Proof::Unchecked)
                        || (section.is_quoted() && !stored.is_own)
                    {
                        place(&format!("{}, unchecked", section.name()))
                    } else {
                        place(section.name())
                    }
                }));
            }
        }
        for line in body.notes.lines() {
            self.hits.extend(hit(&self.query, line, || place("Notes")));
        }
    }

    fn session(&mut self, workspace: &Workspace, id: &SessionId) -> Result<()> {
        let mut handoffs = threads::all(workspace).entries.iter();
        let saved = handoffs.find(|stored| stored.saver().as_ref() == Some(id));
        let Self { query, hits } = self;
        for spoken in records::load(workspace, id, Extent::Whole).dialogue() {
            let place = || place_in(id, saved, spoken.turn(), spoken.at(), spoken.label());
            hits.extend(hit(query, spoken.text(), place));
        }
        let whole = |output: &ToolOutput| format!("{}\n{}", output.call, output.text);
        records::tool_output(
            workspace,
            id,
            |output| query.matches(&whole(output)),
            |output| {
                // This second match is on the redacted text, so a search cannot be used to guess a secret.
                let place = || place_in(id, saved, output.turn, output.at, ToolOutput::LABEL);
                if !output.is_ours
                    && let Some(mut hit) = hit(query, &whole(&output), place)
                {
                    hit.quality.is_written = false;
                    hit.text = hit.excerpt.clone();
                    hits.push(hit);
                }
            },
        )
    }
}

fn hit(query: &Query, text: &str, place: impl FnOnce() -> HitPlace) -> Option<Hit> {
    let fit = query.fit(text)?;
    Some(Hit {
        place: place(),
        text: text.to_owned(),
        excerpt: fit.excerpt(text),
        quality: Quality {
            is_on_words: fit.is_on_words,
            is_written: true,
            closeness: fit.closeness,
        },
    })
}

/// A turn that led up to a handoff has that handoff as its source.
fn place_in(
    id: &SessionId,
    saved: Option<&StoredHandoff>,
    turn: usize,
    time: Option<Timestamp>,
    label: &str,
) -> HitPlace {
    let saved = saved.filter(|saved| saved.handoff.meta.turns >= Some(turn));
    HitPlace {
        time,
        source: match saved {
            Some(saved) => saved.id().to_owned(),
            None => format!("session {}", id),
        },
        section: label.to_owned(),
        archived: saved.is_some_and(|saved| saved.archived),
        session: Some(id.to_string()),
        turn: Some(turn),
        command: format!("handoff show {} --turn {turn}", id),
    }
}
