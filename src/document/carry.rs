//! Carries a parent's lasting rows into its child.

use std::collections::HashSet;

use super::{Body, Row, Section, fields};
use crate::text::{clip, hash, one_line};

/// A line of Since parent about a carried row.
pub struct RowChange {
    pub section: Section,
    pub text: String,
}

/// Gives an id to each carried kind of row that lacks one, and never that of a row shown as retired.
pub fn number(body: &mut Body) {
    let retired = body.rows(Section::Retired).iter();
    let mut taken: HashSet<String> = lasting(body)
        .filter_map(|(_, row)| row.stamp.id.clone())
        .chain(retired.map(|row| fields::split(&row.text)[0].to_owned()))
        .collect();
    for (section, rows) in &mut body.sections {
        for row in rows.iter_mut().filter(|row| row.stamp.id.is_none()) {
            let mut ids = (0..).map_while(|salt| id_for(*section, row, salt));
            row.stamp.id = ids.find(|id| taken.insert(id.clone()));
        }
    }
}

/// An id comes from the row's text, so a row that is written again gets the same. `salt` counts collisions.
pub(super) fn id_for(section: Section, row: &Row, salt: usize) -> Option<String> {
    let letter = section.id_letter()?;
    let mut text = row.text.to_lowercase();
    text.retain(|c| !c.is_whitespace() && !"\"'`‘’“”„«»".contains(c));
    Some(format!("{letter}{}", &hash(format!("{salt}{text}"))[..4]))
}

pub fn lasting(body: &Body) -> impl Iterator<Item = (Section, &Row)> {
    Section::all()
        .filter(|section| section.is_carried())
        .flat_map(|section| body.rows(section).iter().map(move |row| (section, row)))
}

/// A row's text as it is compared. Case counts, since `-v` is not `-V`; spacing and a last full stop do not.
pub fn plain(text: &str) -> String {
    one_line(text.trim_end_matches(['.', '。']))
}

pub fn repeats(row: &Row, other: &Row) -> bool {
    plain(&row.text) == plain(&other.text)
}

/// Puts the parent's rows before the draft's, oldest first. Returns how many were carried, and adds
/// the new ones to `changes`.
pub fn carry(draft: &mut Body, parent: &Body, changes: &mut Vec<RowChange>) -> usize {
    let newest = lasting(parent).map(|(_, row)| row.stamp.batch).max();
    let batch = newest.map_or(0, |newest| newest.saturating_add(1));
    for section in Section::all().filter(|section| section.is_carried()) {
        let own = draft.take(section);
        for row in parent.rows(section) {
            draft.push(section, row.clone());
        }
        for mut row in own {
            let text = addition(section, &row);
            changes.push(RowChange { section, text });
            row.stamp.batch = batch;
            draft.push(section, row);
        }
    }
    draft.withdrawals.clone_from(&parent.withdrawals);
    lasting(parent).count()
}

/// How Since parent mentions a new row.
pub fn addition(section: Section, row: &Row) -> String {
    format!("new in {}: {}", section.name(), clip(&row.text, 80))
}

/// Writes Since parent.
pub fn note_changes(draft: &mut Body, parent: &Body, mut row_changes: Vec<RowChange>) {
    let mut changes = Vec::new();
    if plain(&draft.objective) != plain(&parent.objective) {
        changes.push(format!("objective was: {}", clip(&parent.objective, 120)));
    }
    if let Some(first) = parent.first()
        && draft.first() != Some(first)
    {
        changes.push(format!("First was: {}", clip(first, 120)));
    }
    row_changes.sort_by_key(|change| change.section);
    changes.extend(row_changes.into_iter().map(|change| change.text));
    for old in parent.rows(Section::Open) {
        if !draft
            .rows(Section::Open)
            .iter()
            .any(|row| repeats(row, old))
        {
            let question = clip(fields::split(&old.text)[0], 80);
            changes.push(format!("no longer listed in Open: {question}"));
        }
    }
    if changes.is_empty() {
        changes.push("same objective, First and carried rows".to_owned());
    }
    for change in changes {
        draft.push(Section::SinceParent, Row::new(change));
    }
}
