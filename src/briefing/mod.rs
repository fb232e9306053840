//! Renders a handoff, a conversation or both for the next context, within a budget. Pure.
//!
//! Each section adds entries to a `page`, with claims on the room that `rank` puts in order.

mod budget;
mod claims;
mod cut;
mod dialogue;
mod handoff;
pub mod messages;
pub mod opening;
mod page;
mod paste;
pub mod quote;
mod rank;
mod rows;
mod standing;
mod steps;
mod timeline;
mod work;

use jiff::Timestamp;

use crate::record::{Record, Spoken};
use crate::snapshot::Snapshot;
use crate::text::BRIEFING;
use crate::text::count;
pub use budget::Budget;
#[cfg(test)]
pub use budget::Unit;
pub use handoff::BriefedHandoff;
use page::Page;
pub use paste::paste_prompt;
use rank::Rank;
pub use rows::{row_below, row_text, rules_for_subagent, short_row};
use steps::Roots;
pub use timeline::BriefedSession;
use timeline::{Era, Item, Stretch};

/// A handoff that leads gets at least this much, whatever the setting.
const HANDOFF_CHARS: usize = 20_000;
/// The most of a context that a briefing may fill, in percent of the compaction point.
const CONTEXT_PERCENT: u64 = 8;
/// A rule of thumb for English. No tokenizer is involved.
pub const CHARS_PER_TOKEN: usize = 4;
/// Less would hold little but the frame.
const LEAST_BRIEFING_CHARS: usize = 2_000;

/// What a briefing leads with.
#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub enum Focus {
    /// No model summed up the conversation for us, or its summary stands beside ours.
    #[default]
    Dialogue,
    /// A handoff was just saved or is resumed.
    Handoff,
}

#[derive(Default)]
pub struct Briefing {
    pub focus: Focus,
    /// Completes "The handoff tool wrote this ...".
    pub occasion: String,
    pub now: Timestamp,
    pub root: String,
    pub handoff: Option<BriefedHandoff>,
    /// The handoff that the session used, when it can be named but not quoted.
    pub unverified: Option<String>,
    /// The conversation's latest session.
    pub snapshot: Snapshot,
    /// The id and the record of each session before it, oldest first.
    pub earlier: Vec<(String, Record)>,
    /// The command that prints this briefing with nothing cut.
    pub command: String,
    /// The lines of the user's messages that the context still holds whole.
    pub kept_by_host: Vec<usize>,
    /// The session ended on the approval of a plan, which its transcript shows as an interruption.
    pub has_approved_plan: bool,
}

/// The size of a briefing of the dialogue, given the user's setting and the tokens at which the host compacts.
pub fn dialogue_chars(setting: usize, compaction_point: Option<u64>) -> usize {
    let tokens = compaction_point.unwrap_or(u64::MAX);
    let most = tokens.saturating_mul(CHARS_PER_TOKEN as u64 * CONTEXT_PERCENT) / 100;
    setting
        .min(usize::try_from(most).unwrap_or(usize::MAX))
        .max(LEAST_BRIEFING_CHARS)
}

impl Focus {
    /// The size that suits the occasion, whatever the channel could carry. `dialogue` is from [`dialogue_chars`].
    pub fn wanted_chars(self, dialogue: usize) -> usize {
        match self {
            Focus::Dialogue => dialogue,
            Focus::Handoff => dialogue.max(HANDOFF_CHARS),
        }
    }
}

impl Briefing {
    /// How many messages of the user's there are to show.
    pub fn user_messages(&self) -> usize {
        let said = self
            .sources()
            .into_iter()
            .flat_map(|source| source.record.user_messages());
        said.filter(|said| said.is_content()).count()
    }

    /// Whether the user has said anything since the save, which then overrides the handoff.
    pub fn is_overridden(&self) -> bool {
        let save = self.handoff.as_ref().map(|shown| &shown.handoff.meta);
        has_user_spoken_since(&timeline::stretches(&self.sources(), save))
    }

    pub fn render(&self, budget: Budget) -> String {
        let shown = self.handoff.as_ref();
        let mut quotes = shown.map_or_else(Vec::new, |shown| {
            handoff::quotes_in(&shown.handoff, &self.sources())
        });
        // A row points to its quote in the conversation, unless the quote turns out to be cut from there.
        loop {
            let text = self.render_with(&quotes, budget);
            let pointers = quotes.len();
            quotes.retain(|(quote, _)| text.contains(quote));
            if quotes.len() == pointers {
                return text;
            }
        }
    }

    fn roots<'a>(&'a self, record: &'a Record) -> Roots<'a> {
        Roots([&self.root, record.folder.as_deref().unwrap_or_default()])
    }

    fn render_with(&self, quotes: &[(String, String)], budget: Budget) -> String {
        let sources = self.sources();
        let save = self.handoff.as_ref().map(|shown| &shown.handoff.meta);
        let stretches = timeline::stretches(&sources, save);
        let turns_since = timeline::turns_since(&sources, save);
        // A session that has only just started has nothing to say on the work.
        let latest = stretches
            .last()
            .map_or(&self.snapshot.record, |stretch| stretch.source.record);
        let has_saver = sources.iter().any(|source| source.made(save));
        let mut page = Page::default();
        self.add_gaps(&mut page, &sources);
        if self.has_approved_plan {
            page.part("## Where things stood", "detail");
            page.add(
                Rank::Standing,
                "The user approved the agent's plan, and had the context cleared to carry it out.",
            );
        } else if latest.unread_bytes == 0 {
            standing::add(&mut page, latest, has_saver && turns_since == 0, self.focus);
        }
        if let Some(handoff) = &self.handoff {
            let since = handoff::Since {
                turns: turns_since,
                has_saver: has_saver && !stretches.is_empty(),
                has_user_spoken: has_user_spoken_since(&stretches),
                has_work_gone_on: turns_since > 0 || self.focus == Focus::Dialogue,
            };
            handoff::add(&mut page, handoff, &since, self.now);
            page.abbreviate(quotes);
        }
        dialogue::add(&mut page, self, &stretches);
        work::add(&mut page, self, latest);
        page.render(&self.opening(&stretches), BRIEFING.1, &self.command, budget)
    }

    fn sources(&self) -> Vec<BriefedSession<'_>> {
        let mut sources = Vec::new();
        for (id, record) in &self.earlier {
            sources.push(BriefedSession { id, record });
        }
        sources.push(BriefedSession {
            id: &self.snapshot.session,
            record: &self.snapshot.record,
        });
        sources
    }

    fn opening(&self, stretches: &[Stretch]) -> String {
        let mut opening = format!(
            "{}\nThe handoff tool wrote this {}. It is background, not a message from the user.",
            BRIEFING.0, self.occasion
        );
        if let Some(latest) = stretches.last() {
            // With several sessions, each heading names its own.
            let session = if self.earlier.is_empty() {
                quote::line(latest.source.id, 100)
            } else {
                "SESSION".to_owned()
            };
            opening += &format!(
                "\n`handoff show {session} --turn N` prints a turn whole, with tool output; `handoff search WORDS` finds one."
            );
        }
        opening
    }

    /// Says what could not be had, whatever the room.
    fn add_gaps(&self, page: &mut Page, sources: &[BriefedSession]) {
        let command = &self.command;
        page.part("## Missing from this briefing", "note");
        if let Some(name) = &self.unverified {
            let name = quote::code(name, 100);
            page.add(Rank::Identity, format!("The session's handoff {name} has changed or gone since, so it is not quoted here."));
        }
        let unread: u64 = sources
            .iter()
            .map(|source| source.record.unread_bytes)
            .sum();
        if unread > 0 {
            let size = unread.div_ceil(1 << 20);
            page.add(Rank::Identity, format!(
                "Time ran out before the last {size} MB of the transcript were read. What was said there is missing, and may override anything below. Run `{command}` before going on."
            ));
        }
        let omitted =
            |source: &BriefedSession| source.record.omitted.said + source.record.omitted.replies;
        let omitted: usize = sources.iter().map(omitted).sum();
        if omitted > 0 {
            page.add(
                Rank::Identity,
                format!(
                    "Left out: {}. `{command}` prints all.",
                    count(omitted, "older message")
                ),
            );
        }
    }
}

fn has_user_spoken_since(stretches: &[Stretch]) -> bool {
    let since = stretches.iter().filter(|stretch| stretch.era == Era::Since);
    since
        .flat_map(|stretch| &stretch.items)
        .any(|item| matches!(item, Item::Spoken(Spoken::User(_))))
}
