//! A save whose turn the user rewound. The words on which it added and retired rows may be gone with it.

use super::{Body, Proof, Section};

/// Lets the rows from `before` it stand as they were, and leaves its own quotes unchecked.
pub fn take_back(body: &mut Body, before: Body) {
    body.take(Section::Retired);
    body.take(Section::SinceParent);
    for row in body.sections.values_mut().flatten() {
        if row.quote.is_some() {
            row.stamp.proof = Some(Proof::Unchecked);
        }
    }
    for section in Section::all().filter(|section| section.is_carried()) {
        let old = before.rows(section);
        let mut rows = body.take(section);
        rows.retain(|row| old.iter().all(|old| old.stamp.id != row.stamp.id));
        for row in old.iter().cloned().chain(rows) {
            body.push(section, row);
        }
    }
    body.withdrawals = before.withdrawals;
}
