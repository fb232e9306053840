//! Finds words in a project's handoffs, and in all that was said and printed in its sessions, saved or not.

mod query;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use crate::app::records::{self, Extent, ToolOutput};
use crate::app::workspace::Workspace;
use crate::app::{sessions, threads};
use crate::document::{Proof, Section};
use crate::record::{Kind, PASTE, SessionId, Spoken};
use crate::store::StoredHandoff;
use crate::text::hash;
use query::{Query, Relevance};

const NEAREST: usize = 5;

#[derive(Clone, Copy)]
pub struct Scope {
    pub since: Option<Timestamp>,
    /// Only the user's own words: what they typed, and the rules and decisions that quote it.
    pub is_mine: bool,
}

#[derive(Serialize)]
pub struct SearchResults {
    pub total: usize,
    /// Best first, and among equals newest first.
    pub results: Vec<Hit>,
    /// If there are no results, what matches in part.
    pub nearest: Vec<Hit>,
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
    relevance: Relevance,
}

#[derive(Clone, Serialize)]
pub struct HitPlace {
    pub time: Option<Timestamp>,
    /// A handoff's id, or `session` and a session's.
    pub source: String,
    /// What that handoff or session is about.
    pub topic: String,
    /// The section of a handoff, or whose words they are.
    pub section: String,
    pub archived: bool,
    pub session: Option<String>,
    pub turn: Option<usize>,
    /// The command that prints it whole.
    pub command: String,
}

struct Search<'a> {
    workspace: &'a Workspace,
    query: &'a Query,
    scope: Scope,
    hits: Vec<Hit>,
    skipped: Vec<String>,
}

pub fn search(
    workspace: &Workspace,
    words: &str,
    scope: Scope,
    limit: usize,
) -> Result<SearchResults> {
    let query = Query::new(words)?;
    let (mut results, skipped) = find(workspace, &query, scope);
    let loosened = query.loosened().filter(|_| results.is_empty());
    let mut nearest = loosened.map_or(Vec::new(), |query| find(workspace, &query, scope).0);
    nearest.truncate(limit.min(NEAREST));
    let total = results.len();
    results.truncate(limit);
    Ok(SearchResults {
        total,
        results,
        nearest,
        skipped,
    })
}

fn find(workspace: &Workspace, query: &Query, scope: Scope) -> (Vec<Hit>, Vec<String>) {
    let (hits, skipped) = Default::default();
    let mut search = Search {
        workspace,
        query,
        scope,
        hits,
        skipped,
    };
    let mut saves: HashMap<_, Vec<_>> = HashMap::new();
    for stored in &threads::all(workspace).entries {
        search.handoff(stored);
        saves.entry(stored.saver()).or_default().push(stored);
    }
    let sieve = query.sieve();
    for id in sessions::ids(workspace, "") {
        if records::may_hold(workspace, &id, &sieve)
            && let Err(error) = search.session(&id, saves.entry(Some(id.clone())).or_default())
        {
            search.skipped.push(format!("{error:#}"));
        }
    }
    let mut hits = search.hits;
    hits.retain(|hit| hit.place.time >= scope.since);
    hits.sort_by_key(|hit| Reverse((hit.relevance, hit.place.time)));
    // A carried row or a rerun's output stands in many places, and is reported from the latest.
    let mut seen = HashSet::new();
    hits.retain(|hit| seen.insert((hit.place.section.clone(), hash(hit.text.to_lowercase()))));
    (hits, search.skipped)
}

impl Search<'_> {
    fn handoff(&mut self, stored: &StoredHandoff) {
        let body = &stored.handoff.body;
        let title = format!("{} {}", body.objective, body.why);
        let mut texts = vec![("Objective".to_owned(), title.trim_end().to_owned(), false)];
        // Since parent only repeats other rows.
        for (section, rows) in body
            .sections
            .iter()
            .filter(|(section, _)| **section != Section::SinceParent)
        {
            for row in rows {
                let is_unchecked = row.stamp.proof == Some(Proof::Unchecked)
                    || (section.is_quoted() && !stored.is_own);
                let mark = if is_unchecked { ", unchecked" } else { "" };
                let quote = row
                    .quote
                    .as_ref()
                    .map_or(String::new(), |quote| format!(" | \"{quote}\""));
                texts.push((
                    format!("{}{mark}", section.name()),
                    format!("{}{quote}", row.text),
                    section.is_quoted() && stored.is_own,
                ));
            }
        }
        texts.extend(
            body.notes
                .lines()
                .map(|line| ("Notes".to_owned(), line.to_owned(), false)),
        );
        for (section, text, _) in texts
            .into_iter()
            .filter(|(.., is_users)| *is_users || !self.scope.is_mine)
        {
            self.hits.extend(hit(self.query, &text, || HitPlace {
                time: stored.handoff.meta.time,
                source: stored.id().to_owned(),
                topic: body.objective.clone(),
                section,
                archived: stored.archived,
                session: None,
                turn: None,
                command: format!("handoff show {}", stored.id()),
            }));
        }
    }

    /// `saves` are the session's, newest first.
    fn session(&mut self, id: &SessionId, saves: &[&StoredHandoff]) -> Result<()> {
        let Self {
            workspace,
            query,
            scope,
            hits,
            ..
        } = self;
        let topic = std::cell::LazyCell::new(|| sessions::topic(workspace, id));
        let place = |turn: usize, time: Option<Timestamp>, label: &str| {
            // A turn that led up to a handoff has that handoff as its source.
            let saved = saves
                .iter()
                .rfind(|saved| saved.handoff.meta.turns >= Some(turn));
            HitPlace {
                time,
                source: saved
                    .map_or_else(|| format!("session {id}"), |saved| saved.id().to_owned()),
                topic: saved.map_or_else(
                    || topic.clone(),
                    |saved| saved.handoff.body.objective.clone(),
                ),
                section: label.to_owned(),
                archived: saved.is_some_and(|saved| saved.archived),
                session: Some(id.to_string()),
                turn: Some(turn),
                command: format!("handoff show {id} --turn {turn}"),
            }
        };
        for spoken in records::load(workspace, id, Extent::Whole).dialogue() {
            let text = match spoken {
                _ if !scope.is_mine => spoken.text().to_owned(),
                Spoken::User(said) if !said.answers.is_empty() => {
                    Vec::from_iter(said.answers.iter().map(|it| it.answer.as_str())).join("\n")
                }
                Spoken::User(said) if said.kind != Kind::Plan => said
                    .typed
                    .as_ref()
                    .unwrap_or(&said.text)
                    .replace(PASTE, "[…]"),
                _ => continue,
            };
            hits.extend(hit(query, &text, || {
                place(spoken.turn(), spoken.at(), spoken.label())
            }));
        }
        if scope.is_mine {
            return Ok(());
        }
        let whole = |output: &ToolOutput| format!("{}\n{}", output.call, output.text);
        let sieve = query.sieve();
        records::tool_output(
            workspace,
            id,
            |output| sieve(&whole(output)),
            |output| {
                // This second match is on the redacted text, so a search cannot be used to guess a secret.
                if !output.is_ours
                    && let Some(mut hit) = hit(query, &whole(&output), || {
                        place(output.turn, output.at, ToolOutput::LABEL)
                    })
                {
                    hit.relevance.is_written = false;
                    hit.text = hit.excerpt.clone();
                    hits.push(hit);
                }
            },
        )
    }
}

fn hit(query: &Query, text: &str, place: impl FnOnce() -> HitPlace) -> Option<Hit> {
    let (relevance, excerpt) = query.fit(text)?;
    Some(Hit {
        place: place(),
        text: text.to_owned(),
        excerpt,
        relevance,
    })
}
