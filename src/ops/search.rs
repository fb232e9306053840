//! Finds words in rows and in the user's messages, across handoffs, the archive and snapshots.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::conversation::Conversation;
use crate::document::Proof;
use crate::record::{Kind, ReceiptKind, Record};
use crate::store::StoredHandoff;

#[derive(Serialize)]
pub struct SearchResults {
    pub total: usize,
    pub results: Vec<Hit>,
    #[serde(skip)]
    pub terms: Vec<String>,
}

#[derive(Serialize)]
pub struct Hit {
    pub time: Option<Timestamp>,
    pub source: String,
    pub section: String,
    pub text: String,
    pub archived: bool,
}

pub fn search(conversation: &Conversation, query: &str, limit: usize) -> Result<SearchResults> {
    let workspace = conversation.workspace;
    let terms: Vec<String> = query.split_whitespace().map(str::to_lowercase).collect();
    ensure!(
        !terms.is_empty(),
        "there is nothing to search for; give at least one word"
    );
    let mut results = Vec::new();
    // A carried row or a message stands in many files, and is reported from the latest.
    let mut seen = HashSet::new();
    let mut offer = |hit: Hit| {
        let lower = hit.text.to_lowercase();
        if terms.iter().all(|term| lower.contains(term))
            && seen.insert((hit.section.clone(), lower))
        {
            results.push(hit);
        }
    };
    for stored in &workspace.store.everything().entries {
        let is_own = conversation.vouches(&stored.hash, ReceiptKind::Saved);
        offer_rows(stored, is_own, &mut offer);
        if is_own && let Some(record) = workspace.store.record(stored) {
            offer_messages(&record, stored.id(), stored.archived, &mut offer);
        }
    }
    for session in workspace.sessions(usize::MAX) {
        if let Some(snapshot) = workspace.state.snapshot(&session.id) {
            let source = format!("session {}", session.id);
            offer_messages(&snapshot.record, &source, false, &mut offer);
        }
    }
    results.sort_by_key(|hit| Reverse(hit.time));
    let total = results.len();
    results.truncate(limit);
    Ok(SearchResults {
        total,
        results,
        terms,
    })
}

fn offer_rows(stored: &StoredHandoff, is_own: bool, offer: &mut impl FnMut(Hit)) {
    let mut offer = |section: &str, text: &str| {
        offer(Hit {
            time: stored.handoff.meta.time,
            source: stored.id().to_owned(),
            section: section.to_owned(),
            text: text.to_owned(),
            archived: stored.archived,
        })
    };
    let body = &stored.handoff.body;
    offer(
        "Objective",
        format!("{} {}", body.objective, body.why).trim_end(),
    );
    for (section, rows) in &body.sections {
        for row in rows {
            let mut label = section.name().to_owned();
            if row.stamp.proof == Some(Proof::Unchecked) || (section.is_quoted() && !is_own) {
                label += ", unchecked";
            }
            match &row.quote {
                Some(quote) => offer(&label, &format!("{} | \"{quote}\"", row.text)),
                None => offer(&label, &row.text),
            }
        }
    }
    for line in body.notes.lines() {
        offer("Notes", line);
    }
}

fn offer_messages(record: &Record, source: &str, archived: bool, offer: &mut impl FnMut(Hit)) {
    for said in record.user_messages() {
        let section = match said.kind {
            Kind::Plan => "a plan that the user approved",
            Kind::Answer => "the user's answer",
            _ if said.typed.is_some() => "the user's words, with a paste",
            _ => "the user's words",
        };
        offer(Hit {
            time: said.at,
            source: source.to_owned(),
            section: section.to_owned(),
            text: said.text.clone(),
            archived,
        });
    }
}
