//! Sizes a briefing for the way it travels: a hook's output, the mod, or a command's output.

use super::conversation::Conversation;
use super::workspace::Workspace;
use crate::briefing::{self, Briefing, Budget};
use crate::host::ContextUse;
use crate::nudge::CompactionPoint;
use crate::state::Session;

impl Conversation<'_> {
    /// The briefing, within the `cap` of a hook's output. If the mod is waiting, it is left the full text.
    pub fn for_hook(&self, briefing: &Briefing, cap: Budget) -> String {
        let state = &self.workspace.state;
        if self.host.lifts_hook_cap(&self.workspace.project.main) {
            return self.within(briefing, Budget::UNLIMITED);
        }
        let text = self.within(briefing, cap);
        if let Some(id) = &self.session
            && state.spool(id).is_open()
        {
            state.or_log(state.spool(id).put(&self.for_mod(briefing)));
        }
        text
    }

    pub fn for_mod(&self, briefing: &Briefing) -> String {
        self.within(briefing, Budget::UNLIMITED)
    }

    /// For another agent, whose context we know nothing of.
    pub fn for_file(&self, briefing: &Briefing) -> String {
        let chars = briefing::dialogue_chars(self.workspace.settings.briefing_chars, None);
        // Agents cut a command's output at a round size, such as 40,000. The file's last lines and the
        // agent's own must fit in that too.
        briefing.render(Budget::utf16(chars - chars / 40))
    }

    pub fn for_command(&self, briefing: &Briefing) -> String {
        self.within(briefing, self.host.facts().command_budget)
    }

    fn within(&self, briefing: &Briefing, cap: Budget) -> String {
        let workspace = self.workspace;
        let session = self
            .session
            .as_ref()
            .and_then(|id| workspace.state.session(id));
        let point = session.and_then(|session| workspace.compaction_point(&session));
        let point = workspace
            .settings
            .compact_at
            .or(point.map(|point| point.tokens));
        let dialogue = briefing::dialogue_chars(workspace.settings.briefing_chars, point);
        briefing.render(Budget {
            limit: cap.limit.min(briefing.wanted_chars(dialogue)),
            ..cap
        })
    }
}

impl Workspace {
    /// The context size at which the host will compact a session. `None` if it never will.
    pub fn compaction_point(&self, session: &Session) -> Option<CompactionPoint> {
        if let Some(tokens) = self.settings.compact_at.or(session.swap.threshold) {
            return Some(CompactionPoint {
                tokens,
                is_estimate: false,
            });
        }
        let usage = ContextUse {
            tokens: session.meter.tokens.unwrap_or(0),
            window: session.window.or(session.meter.window),
            model: session.meter.model.as_deref(),
            last_seen: self.state.last_compaction(session),
        };
        session.host.compaction_point(&usage, &self.project.root)
    }
}
