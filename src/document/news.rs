//! What a person must know about the saves of one turn: each way in which a rule of theirs stopped counting.

use super::{Body, Proof, Row, Section, carry, fields, retire};
use crate::text::{clip, printable, some_of};

/// `saves` are oldest first. `left` is the handoff that the session had before them, if they went to another thread.
/// Empty if there is no news.
pub fn text(saves: &[Body], left: Option<&Body>) -> String {
    let mut news: Vec<String> = saves.iter().flat_map(retired).collect();
    if let Some(last) = saves.last() {
        news.extend(left.and_then(|left| left_behind(left, last)));
        news.extend(unproved(last));
    }
    printable(&news.join("; "))
}

fn retired(save: &Body) -> impl Iterator<Item = String> {
    // A row with a batch is from an earlier save.
    let rows = save.rows(Section::Retired).iter();
    rows.filter(|row| row.stamp.batch == 0).filter_map(|row| {
        let words = clip(&row.narrowed().quote?, 200);
        let text = retire::text_in(row)?;
        let you_did = match row.stamp.proof {
            Some(Proof::ApprovedPlan) => "approved a plan that says",
            Some(Proof::PickedOption) => "picked",
            _ => "said",
        };
        Some(format!(
            "\"{text}\" no longer holds, as you {you_did} \"{words}\""
        ))
    })
}

fn left_behind(left: &Body, save: &Body) -> Option<String> {
    let sentence = |row: &Row| row.narrowed().quote;
    let is_written_again = |old: &Row| {
        let has_its_words = |row: &Row| old.quote.is_some() && sentence(row) == sentence(old);
        let mut rules = save.rows(Section::Rules).iter();
        rules.any(|row| carry::repeats(row, old) || has_its_words(row))
    };
    let rules = left.rows(Section::Rules).iter();
    let lost: Vec<String> = rules
        .filter(|old| !is_written_again(old))
        .map(quoted)
        .collect();
    (!lost.is_empty()).then(|| {
        let rules = some_of(&lost, 5);
        format!("this is saved as separate work, without {rules}")
    })
}

fn unproved(save: &Body) -> impl Iterator<Item = String> {
    let rows = save.rows(Section::Proposed).iter();
    rows.filter(|row| row.stamp.proof == Some(Proof::OriginUncertain))
        .map(|row| {
            let text = quoted(row);
            format!("{text} is saved only as a proposal, as it was not found in your words")
        })
}

fn quoted(row: &Row) -> String {
    format!("\"{}\"", clip(fields::split(&row.text)[0], 120))
}
