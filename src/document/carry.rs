//! Carries a parent's lasting rows into its child, and merges those that the child repeats.

use std::collections::{HashMap, HashSet};

use super::{Body, Row, Section, fields, wording};
use crate::text::{clip, hash};

/// A line of Since parent about a carried row.
pub struct RowChange {
    pub section: Section,
    pub text: String,
}

/// Gives an id to each carried kind of row that lacks one.
pub fn number(body: &mut Body) {
    let mut taken: HashSet<String> = lasting(body)
        .filter_map(|(_, row)| row.stamp.id.clone())
        .collect();
    for (section, rows) in &mut body.sections {
        for row in rows.iter_mut().filter(|row| row.stamp.id.is_none()) {
            let mut ids = (0..).map_while(|salt| id_for(*section, row, salt));
            row.stamp.id = ids.find(|id| taken.insert(id.clone()));
        }
    }
}

/// An id comes from the row's text, so a row that is written again gets the same. `salt` counts collisions.
fn id_for(section: Section, row: &Row, salt: usize) -> Option<String> {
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

/// Whether `row` adds nothing to `old`: it has the same gist, or says no more about the same quote.
pub fn repeats(row: &Row, old: &Row) -> bool {
    if row.quote.is_some() && row.quote == old.quote && row.stamp.asked == old.stamp.asked {
        let subject = wording::subject(&row.text);
        if !subject.is_empty()
            && subject == wording::subject(&old.text)
            && wording::negates(&row.text) == wording::negates(&old.text)
        {
            return true;
        }
    }
    wording::gist(&row.text) == wording::gist(&old.text)
}

/// Puts the parent's rows before the draft's, oldest first. Returns how many were carried, and adds
/// the new ones to `changes`.
pub fn carry(draft: &mut Body, parent: &Body, changes: &mut Vec<RowChange>) -> usize {
    let mut carried = 0;
    let newest = lasting(parent).map(|(_, row)| row.stamp.batch).max();
    let batch = newest.map_or(0, |newest| newest.saturating_add(1));
    for section in Section::all().filter(|section| section.is_carried()) {
        let own = draft.take(section);
        let mut rows = without_repeats(parent.rows(section));
        carried += rows.len();
        for mut row in own {
            match rows.iter_mut().find(|old| repeats(&row, old)) {
                // This session can prove what the parent could not.
                Some(old) if row.is_proved() && !old.is_proved() => {
                    row.stamp.id = old.stamp.id.take();
                    row.stamp.batch = old.stamp.batch;
                    *old = row;
                }
                Some(_) => {}
                None => {
                    changes.push(RowChange {
                        section,
                        text: addition(section, &row),
                    });
                    row.stamp.batch = batch;
                    rows.push(row);
                }
            }
        }
        for row in rows {
            draft.push(section, row);
        }
    }
    draft.withdrawals.clone_from(&parent.withdrawals);
    carried
}

/// Of rows with one gist, the oldest stays, unless only a later one is proved.
fn without_repeats(rows: &[Row]) -> Vec<Row> {
    let mut kept: Vec<Row> = Vec::new();
    let mut places: HashMap<Vec<String>, usize> = HashMap::new();
    for row in rows {
        let place = *places.entry(wording::gist(&row.text)).or_insert(kept.len());
        match kept.get_mut(place) {
            None => kept.push(row.clone()),
            Some(old) if row.is_proved() && !old.is_proved() => *old = row.clone(),
            Some(_) => {}
        }
    }
    kept
}

/// How Since parent mentions a new row.
pub fn addition(section: Section, row: &Row) -> String {
    format!("new in {}: {}", section.name(), clip(&row.text, 80))
}

/// Writes Since parent.
pub fn note_changes(draft: &mut Body, parent: &Body, mut row_changes: Vec<RowChange>) {
    let mut changes = Vec::new();
    if wording::gist(&draft.objective) != wording::gist(&parent.objective) {
        changes.push(format!("objective was: {}", clip(&parent.objective, 120)));
    }
    if let Some(first) = parent.first()
        && draft.first() != Some(first)
    {
        changes.push(format!("First was: {}", clip(first, 120)));
    }
    row_changes.sort_by_cached_key(|change| change.section);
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
