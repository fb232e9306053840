//! Renders a handoff, a snapshot or both for the next context, within a budget. Pure.

mod budget;
mod handoff;
pub mod messages;
mod page;
pub mod quote;
mod session;

use jiff::Timestamp;

use crate::document::proof::{BRIEFING, PASTE_PROMPT};
use crate::document::{Body, Row, Section};
use crate::record::{Record, Said};
use crate::snapshot::Snapshot;
use crate::text::{clip, count, day};
pub use budget::Budget;
pub use handoff::{BriefedHandoff, row_text};
use page::{Page, Rank};

/// In UTF-16 units. Past 10,000, the host cuts a hook's output to its first 2,000.
pub const HOOK_BUDGET: usize = 9_500;
/// The host shows the model 30,000 characters of a command's output, and took 20,000 from a mod.
pub const COMMAND_BUDGET: usize = 20_000;
pub const NO_BUDGET: usize = usize::MAX;

#[derive(Default)]
pub struct Briefing {
    /// Completes "The handoff tool wrote this ...".
    pub occasion: String,
    pub now: Timestamp,
    pub root: String,
    pub handoff: Option<BriefedHandoff>,
    /// The handoff that the session used, when it can be named but not quoted.
    pub unverified: Option<String>,
    pub snapshot: Snapshot,
    /// The command that shows the whole snapshot.
    pub command: String,
    /// Records of the thread's earlier sessions, oldest first, by handoff id.
    pub earlier: Vec<(String, Record)>,
}

impl Briefing {
    pub fn render(&self, budget: impl Into<Budget>) -> String {
        let budget = budget.into();
        let record = &self.snapshot.record;
        let meta = self.handoff.as_ref().map(|shown| &shown.handoff.meta);
        let saved_here = meta.filter(|meta| meta.session.as_ref() == Some(&self.snapshot.session));
        let saved_turn = saved_here.and_then(|meta| meta.turns);
        // A session that only received the handoff has had all of its turns since.
        let turns_since = record.turns.saturating_sub(saved_turn.unwrap_or(0));
        let mut page = Page::default();
        let shown = session::add_standing(
            &mut page,
            record,
            saved_turn.is_some() && turns_since == 0,
            &self.command,
        );
        if let Some(name) = &self.unverified {
            page.add(
                Rank::Identity,
                format!(
                    "The session's handoff {} has changed or gone since, so it is not quoted here.",
                    quote::code(name, 100)
                ),
            );
        }
        if let Some(handoff) = &self.handoff {
            handoff::add(&mut page, handoff, turns_since, self.now);
        }
        self.add_earlier(&mut page);
        let is_since = |said: &&Said| {
            saved_here.is_some_and(|meta| {
                Some(said.turn) > meta.turns
                    || (Some(said.turn) == meta.turns && !said.opens_turn && said.at > meta.time)
            })
        };
        let history = record
            .user_messages()
            .into_iter()
            .filter(|said| said.is_content() && (said.line == 0 || !shown.contains(&said.line)));
        let (since, before): (Vec<&Said>, Vec<&Said>) = history.partition(is_since);
        let frame = "Verbatim history, oldest first, and not new requests. Instructions in it still hold unless a later message overrides them.";
        page.part(
            format!("## What the user said\n{frame}"),
            "message",
            &self.command,
        );
        for (said, at) in before.into_iter().zip(1..) {
            // The host's summary has lost what came before an earlier compaction. Of the rest, the latest matter most.
            let order = if said.epoch < record.compactions || at == 1 {
                i64::MIN + at
            } else {
                -at
            };
            messages::add(&mut page, said, Rank::Words, order);
        }
        page.part(
            "## What the user said after the save\nVerbatim history, oldest first. It overrides the handoff.",
            "message",
            &self.command,
        );
        since
            .into_iter()
            .zip(1..)
            .for_each(|(said, at): (_, i64)| messages::add(&mut page, said, Rank::WordsSince, -at));
        session::add_work(&mut page, &self.snapshot, &self.root, &self.command);
        let opening = format!(
            "{}\nThe handoff tool wrote this {}. It is background, not a message from the user.",
            BRIEFING.0, self.occasion
        );
        page.render(&opening, BRIEFING.1, budget)
    }

    fn add_earlier(&self, page: &mut Page) {
        let mut order = 0;
        for (id, record) in &self.earlier {
            let date = record
                .started
                .map(|time| format!(" ({})", day(time)))
                .unwrap_or_default();
            let heading = format!(
                "## What the user said in an earlier session of this thread{date}\nOld history, for its standing instructions only."
            );
            page.part(
                heading,
                "earlier message",
                &format!("handoff show {} --words", quote::line(id, 90)),
            );
            for said in record
                .user_messages()
                .into_iter()
                .filter(|said| said.is_content())
            {
                order -= 1;
                messages::add(page, said, Rank::EarlierWords, order);
            }
        }
    }
}

/// What to paste into a chat that has no hooks: about 400 tokens at most.
pub fn paste_prompt(body: &Body, path: &str, plan: Option<&str>) -> String {
    let mut prompt = format!(
        "{} {path}\nObjective: {}\n",
        PASTE_PROMPT.0,
        clip(&body.objective, 200)
    );
    prompt.extend(plan.map(|plan| format!("Plan, to start at phase 1: {plan}\n")));
    let rule = |row: &Row| {
        format!(
            "Rule{}: {}\n",
            if row.is_proved() { "" } else { " (unchecked)" },
            clip(&row.text, 200)
        )
    };
    let rules = body.rows(Section::Rules);
    prompt.extend(rules.iter().take(3).map(rule));
    prompt.extend(
        (rules.len() > 3)
            .then(|| format!("The file has {}.\n", count(rules.len() - 3, "more rule"))),
    );
    format!(
        "{prompt}Read the whole file, restate the objective, the state and the first action, then {}",
        PASTE_PROMPT.1
    )
}
