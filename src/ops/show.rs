//! Looks up one handoff or one session, whole.

use anyhow::{Result, ensure};
use serde::{Serialize, Serializer};

use super::chain::Purpose;
use super::conversation::Conversation;
use super::error::NotFound;
use super::summary::HandoffSummary;
use super::{recover, select, sessions};
use crate::briefing::Budget;
use crate::document::{Body, Meta, Row, Section, markdown};
use crate::record::Said;
use crate::snapshot::Snapshot;
use crate::store::StoredHandoff;
use crate::text::words;

#[derive(Clone, Copy)]
pub enum ShowPart {
    Whole,
    /// What the user said in the session that saved a handoff.
    Words,
    /// What `resume` would print, with nothing cut.
    Briefing,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum ShowOutcome {
    Handoff(Box<WholeHandoff>),
    Session(Box<WholeSession>),
    Words { id: String, said: Vec<Said> },
    Briefing { id: String, text: String },
}

#[derive(Serialize)]
pub struct WholeHandoff {
    #[serde(flatten)]
    summary: HandoffSummary,
    why: String,
    sections: NamedSections,
    meta: Meta,
    pub plan: Option<String>,
    pub text: String,
}

#[derive(Serialize)]
pub struct WholeSession {
    session: String,
    snapshot: Snapshot,
    pub text: String,
}

/// Rows by section, the notes' own sections included, in order and under names in snake case.
struct NamedSections(Vec<(String, Vec<Row>)>);

pub fn show(
    conversation: &Conversation,
    name: Option<&str>,
    part: ShowPart,
) -> Result<ShowOutcome> {
    let catalog = conversation.workspace.store.everything();
    if let Some(name) = name
        && let Some(id) = sessions::meant_by(conversation, &catalog, name)
    {
        return whole_session(conversation, id);
    }
    let stored = match (select::pick(conversation, &catalog, name), name) {
        (Ok(stored), _) => stored,
        (Err(error), Some(name)) if error.is::<NotFound>() => {
            let id = sessions::find(conversation, name).ok_or(error)?;
            return whole_session(conversation, id);
        }
        (Err(error), _) => return Err(error),
    };
    match part {
        ShowPart::Whole => whole_handoff(conversation, stored),
        ShowPart::Briefing => Ok(ShowOutcome::Briefing {
            id: stored.id().to_owned(),
            text: conversation
                .brief_handoff(&stored, "on request", Purpose::Reading)
                .render(Budget::UNLIMITED),
        }),
        ShowPart::Words => words_of(conversation, &stored),
    }
}

fn whole_handoff(conversation: &Conversation, stored: StoredHandoff) -> Result<ShowOutcome> {
    let store = &conversation.workspace.store;
    let secrets = &conversation.workspace.settings.secrets;
    let text = secrets.redact_patterns(&store.read(&stored.path)?.1);
    Ok(ShowOutcome::Handoff(Box::new(WholeHandoff {
        summary: HandoffSummary::of(conversation, &stored),
        sections: NamedSections::of(&stored.handoff.body),
        plan: store
            .plan(&stored)
            .map(|plan| secrets.redact_patterns(&plan)),
        why: stored.handoff.body.why,
        meta: stored.handoff.meta,
        text,
    })))
}

fn whole_session(conversation: &Conversation, id: String) -> Result<ShowOutcome> {
    let occasion = "on request, from a session's transcript and git";
    let (briefing, _) = recover::briefing(conversation, &id, occasion, Purpose::Reading)?;
    Ok(ShowOutcome::Session(Box::new(WholeSession {
        session: id,
        text: briefing.render(Budget::UNLIMITED),
        snapshot: briefing.snapshot,
    })))
}

fn words_of(conversation: &Conversation, stored: &StoredHandoff) -> Result<ShowOutcome> {
    let id = stored.id().to_owned();
    let record = conversation.record_of(stored);
    let said: Vec<Said> = record.user_messages().into_iter().cloned().collect();
    ensure!(
        !said.is_empty(),
        NotFound(format!("no words of this user's were kept with {id}"))
    );
    Ok(ShowOutcome::Words { id, said })
}

impl NamedSections {
    fn of(body: &Body) -> Self {
        let mut sections = Self(Vec::new());
        for (section, rows) in &body.sections {
            sections.add(snake_case(section.name()), rows.clone());
        }
        sections.add_notes(&body.notes);
        sections
    }

    /// Each of the notes' highest headings starts a section, and lower ones stay within it.
    fn add_notes(&mut self, notes: &str) {
        let lines: Vec<&str> = notes.lines().collect();
        let parts = markdown::chapters(notes);
        let levels = parts.iter().skip(1).map(|part| part.level);
        let top_level = levels.min().unwrap_or(0);
        let mut name = String::new();
        for part in parts.iter().filter(|part| !part.lines.is_empty()) {
            let is_top = part.level <= top_level;
            if is_top || name.is_empty() {
                name = snake_case(&part.heading);
            }
            if name.is_empty() {
                name = "notes".to_owned();
            }
            // Free text never joins the rows of a checked section.
            if Section::named(&name).is_some() && self.0.iter().any(|(known, _)| *known == name) {
                name = format!("notes_{name}");
            }
            let start = if is_top {
                part.body_from
            } else {
                part.lines.start
            };
            self.add(
                name.clone(),
                markdown::rows(&lines[start..part.lines.end], 0),
            );
        }
    }

    fn add(&mut self, name: String, rows: Vec<Row>) {
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, earlier)) => earlier.extend(rows),
            None => self.0.push((name, rows)),
        }
    }
}

impl Serialize for NamedSections {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, rows)| (name, rows)))
    }
}

fn snake_case(name: &str) -> String {
    words(name).collect::<Vec<_>>().join("_")
}
