//! Carries a parent's lasting rows into its child, until a draft retires them by id.

use super::lint::Finding;
use super::proof::normalize;
use super::{Body, Row, Section, fields};
use crate::text::{clip, hash, words};

/// Gives an id to each carried kind of row that lacks one. The id comes from the row's text.
pub fn number(body: &mut Body) {
    let mut taken: Vec<String> = body
        .sections
        .values()
        .flatten()
        .filter_map(|row| row.stamp.id.clone())
        .collect();
    for (section, rows) in &mut body.sections {
        let Some(letter) = section.id_letter() else {
            continue;
        };
        for row in rows.iter_mut().filter(|row| row.stamp.id.is_none()) {
            let mut ids = (0..).map(|salt| {
                format!(
                    "{letter}{}",
                    &hash(format!("{salt}{}", normalize(&row.text)))[..4]
                )
            });
            row.stamp.id = ids.find(|id| !taken.contains(id));
            taken.extend(row.stamp.id.clone());
        }
    }
}

/// Removes the draft's rows that will be carried anyway, so that they count against no cap. One that this
/// session `proves` and the parent could not stays, to replace the parent's.
pub fn drop_repeats(draft: &mut Body, parent: &Body, proves: impl Fn(&Row) -> bool) {
    let retired = retired_ids(draft);
    for (section, rows) in draft
        .sections
        .iter_mut()
        .filter(|(section, _)| section.is_carried())
    {
        let is_repeat = |row: &Row, old: &Row| {
            is_same(row, old) && !is_among(old, &retired) && (old.is_proved() || !proves(row))
        };
        rows.retain(|row| !parent.rows(*section).iter().any(|old| is_repeat(row, old)));
    }
    draft.sections.retain(|_, rows| !rows.is_empty());
}

pub fn unknown_ids(draft: &Body, parent: Option<&Body>) -> Vec<Finding> {
    let known = |id: &String| {
        parent
            .into_iter()
            .flat_map(lasting)
            .any(|(_, row)| row.stamp.id.as_ref() == Some(id))
    };
    let finding = |row: &Row| {
        let ids = ids_in(row);
        let message = format!(
            "the parent has no row with the id `{}`; `handoff draft` lists the ids",
            clip(fields::split(&row.text)[0], 30)
        );
        (ids.is_empty() || !ids.iter().all(known)).then(|| Finding::new(row.line, message))
    };
    draft
        .rows(Section::Retired)
        .iter()
        .filter_map(finding)
        .collect()
}

/// Puts the parent's rows before the draft's, and writes what changed. Returns how many were carried.
pub fn carry(draft: &mut Body, parent: &Body) -> usize {
    let retired = retired_ids(draft);
    let (mut carried, mut changes) = (0, Vec::new());
    if normalize(&draft.objective) != normalize(&parent.objective) {
        changes.push(format!("objective was: {}", clip(&parent.objective, 120)));
    }
    if let Some(first) = parent.first().filter(|first| draft.first() != Some(first)) {
        changes.push(format!("First was: {}", clip(first, 120)));
    }
    for section in Section::all().filter(|section| section.is_carried()) {
        let mut own = draft.take(section);
        for old in parent.rows(section) {
            if is_among(old, &retired) {
                changes.push(format!(
                    "retired from {}: {}",
                    section.name(),
                    clip(&old.text, 120)
                ));
                continue;
            }
            let proved_now = own
                .iter()
                .position(|row| is_same(row, old))
                .map(|at| own.remove(at));
            let mut row = proved_now.unwrap_or_else(|| old.clone());
            row.stamp.id.clone_from(&old.stamp.id);
            draft.push(section, row);
            carried += 1;
        }
        changes.extend(
            own.iter()
                .map(|row| format!("new in {}: {}", section.name(), clip(&row.text, 80))),
        );
        own.into_iter().for_each(|row| draft.push(section, row));
    }
    let still_open = |old: &&Row| {
        draft
            .rows(Section::Open)
            .iter()
            .any(|row| is_same(row, old))
    };
    let closed = parent
        .rows(Section::Open)
        .iter()
        .filter(|old| !still_open(old));
    changes.extend(closed.map(|old| {
        format!(
            "no longer listed in Open: {}",
            clip(fields::split(&old.text)[0], 80)
        )
    }));
    if changes.is_empty() {
        changes.push("same objective, First and carried rows".to_owned());
    }
    draft.sections.insert(
        Section::SinceParent,
        changes.into_iter().map(Row::new).collect(),
    );
    carried
}

pub fn lasting(body: &Body) -> impl Iterator<Item = (Section, &Row)> {
    Section::all()
        .filter(|section| section.is_carried())
        .flat_map(|section| body.rows(section).iter().map(move |row| (section, row)))
}

fn is_same(row: &Row, other: &Row) -> bool {
    normalize(&row.text) == normalize(&other.text)
}

fn is_among(row: &Row, ids: &[String]) -> bool {
    row.stamp.id.as_ref().is_some_and(|id| ids.contains(id))
}

fn retired_ids(draft: &Body) -> Vec<String> {
    draft
        .rows(Section::Retired)
        .iter()
        .flat_map(ids_in)
        .collect()
}

fn ids_in(row: &Row) -> Vec<String> {
    words(fields::split(&row.text)[0]).collect()
}
