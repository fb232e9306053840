//! A stored handoff's rows as they stand for this user. Briefings, saves and `rules` all start from these.

use super::conversation::Conversation;
use crate::document::{Body, carry};
use crate::record::ReceiptKind;
use crate::store::StoredHandoff;

impl Conversation<'_> {
    /// The body without the rows that the user dropped, and unchecked unless this user saved it.
    pub fn standing_body(&self, stored: &StoredHandoff) -> Body {
        let workspace = self.workspace;
        let mut body = stored.handoff.body.clone();
        if !self.vouches(&stored.hash, ReceiptKind::Saved) {
            body.distrust();
            // Nobody has said to keep a secret that a stranger's file holds.
            for text in body.texts_mut() {
                *text = workspace.settings.secrets.redact(text);
            }
        }
        carry::number(&mut body);
        let dropped = workspace.state.dropped_rows(stored.thread(), stored.id());
        for row in workspace.state.or_log(dropped).unwrap_or_default() {
            body.withdraw(&row.id, row.at);
        }
        body
    }
}
