//! Looks up one handoff or one session, whole.

pub mod turn;

use anyhow::{Result, bail, ensure};
use serde::{Serialize, Serializer};

use crate::app::error::NotFound;
use crate::app::records::{self, Extent};
use crate::app::saving::write;
use crate::app::sessions::{self, Work, inherit};
use crate::app::threads::HandoffSummary;
use crate::app::workspace::Workspace;
use crate::app::{brief, threads};
use crate::briefing::Budget;
use crate::document::{Body, Handoff, Meta, Row, Section, markdown, share};
use crate::record::{Said, SessionId};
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
    /// Clean Markdown, for other people.
    Share,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum ShowOutcome {
    Handoff(Box<WholeHandoff>),
    Session(Box<WholeSession>),
    Words {
        id: String,
        said: Vec<Said>,
    },
    Briefing {
        id: String,
        text: String,
    },
    /// What a model was last given.
    Last {
        session: SessionId,
        time: jiff::Timestamp,
        text: String,
    },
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
    session: SessionId,
    snapshot: Snapshot,
    pub text: String,
}

/// Rows by section, the notes' own sections included, in order and under names in snake case.
struct NamedSections(Vec<(String, Vec<Row>)>);

pub fn show(workspace: &Workspace, name: Option<&str>, part: ShowPart) -> Result<ShowOutcome> {
    let stored = match name
        .map(|name| sessions::resolve(workspace, name))
        .transpose()?
    {
        Some(Work::Session(id)) if matches!(part, ShowPart::Share) => bail!(NotFound(format!(
            "only a handoff can be shared, and {id} is a session; pick it up, and {} saves one",
            workspace.caller.host.skill("handoff")
        ))),
        Some(Work::Session(id)) if matches!(part, ShowPart::Words) => {
            return words_of(workspace, id.to_string(), Some(id));
        }
        Some(Work::Session(id)) => return whole_session(workspace, id),
        Some(Work::Handoff(stored)) => *stored,
        None => threads::pick(workspace, None)?,
    };
    match part {
        ShowPart::Whole => whole_handoff(workspace, stored),
        ShowPart::Briefing => Ok(ShowOutcome::Briefing {
            id: stored.id().to_owned(),
            text: brief::of_handoff(
                workspace,
                &stored,
                &inherit::behind(workspace, &stored),
                "on request",
                Extent::Whole,
            )
            .render(Budget::UNLIMITED),
        }),
        ShowPart::Share => Ok(ShowOutcome::Briefing {
            id: stored.id().to_owned(),
            text: shared(workspace, &stored),
        }),
        ShowPart::Words => words_of(workspace, stored.id().to_owned(), stored.saver()),
    }
}

/// Exactly what a model was last given: in the session that is named or running, or else in any of this project's.
pub fn last(workspace: &Workspace, name: Option<&str>) -> Result<ShowOutcome> {
    let ids = match name.or(workspace.caller.session.as_deref()) {
        Some(name) => vec![sessions::find(workspace, name)?],
        None => {
            let mut all = workspace
                .state
                .sessions_of(&workspace.project, sessions::RECENT);
            all.retain(|session| brief::last_given(workspace, &session.id).is_some());
            let has_person = all.iter().any(|session| !session.is_script());
            all.retain(|session| !has_person || !session.is_script());
            all.into_iter().map(|session| session.id).collect()
        }
    };
    let given = ids
        .into_iter()
        .filter_map(|id| Some((brief::last_given(workspace, &id)?, id)));
    let Some((last, session)) = given.max_by_key(|(last, _)| last.time) else {
        bail!(NotFound(
            "no briefing has been given there yet; one comes with a compaction, or when work is picked up".to_owned()
        ));
    };
    let (time, text) = (last.time, last.text);
    Ok(ShowOutcome::Last {
        session,
        time,
        text,
    })
}

fn shared(workspace: &Workspace, stored: &StoredHandoff) -> String {
    let handoff = Handoff {
        body: threads::rows(workspace, stored),
        ..stored.handoff.clone()
    };
    let plan = workspace.store.plan_followed_by(stored);
    let text = share::text(
        &handoff,
        plan.as_ref().map(|stored| (&stored.plan, &stored.done[..])),
    );
    // A secret that the user chose to keep in their own file is not for a colleague.
    write::without_home(&workspace.settings.secrets.redact(&text))
}

fn whole_handoff(workspace: &Workspace, stored: StoredHandoff) -> Result<ShowOutcome> {
    let store = &workspace.store;
    let secrets = &workspace.settings.secrets;
    let text = secrets.redact_patterns(&stored.text);
    Ok(ShowOutcome::Handoff(Box::new(WholeHandoff {
        summary: HandoffSummary::of(workspace, &stored),
        sections: NamedSections::of(&stored.handoff.body),
        plan: store
            .plan(&stored)
            .map(|plan| secrets.redact_patterns(&plan)),
        why: stored.handoff.body.why,
        meta: stored.handoff.meta,
        text,
    })))
}

fn whole_session(workspace: &Workspace, id: SessionId) -> Result<ShowOutcome> {
    let occasion = "on request, from a session's transcript and git";
    let briefing = brief::of_session(workspace, &id, occasion, Extent::Whole)?;
    Ok(ShowOutcome::Session(Box::new(WholeSession {
        session: id,
        text: briefing.render(Budget::UNLIMITED),
        snapshot: briefing.snapshot,
    })))
}

fn words_of(workspace: &Workspace, id: String, session: Option<SessionId>) -> Result<ShowOutcome> {
    let record = session
        .map(|session| records::load(workspace, &session, Extent::Whole))
        .unwrap_or_default();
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
