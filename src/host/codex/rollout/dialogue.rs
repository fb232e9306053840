//! Decides whose words a message holds, and follows the turns, plans and goals that it belongs to.
//!
//! What each side said comes from Codex's own events: "items" in the newer shape, `user_message` and
//! `agent_message` in the older. The messages that were sent to the model are not used for that, since
//! Codex files its own instructions there under the user's role.

use serde::{Deserialize, Serialize};

use super::{Reader, trigger};
use crate::host::codex::calls::ended;
use crate::host::codex::prompt::{self, Approval, UserEntry};
use crate::host::codex::rows::{Payload, parts, string, tag, text_of};
use crate::host::codex::subagents;
use crate::record::{
    Action, Event, Halt, Input, Kind, Outcome, PASTE, Predecessor, QueueStep, Tool, TriggerKind,
};
use crate::text::hash;

const REWINDABLE_PROMPTS: usize = 100;
/// More prompts than a briefing shows.
const KEEPABLE_PROMPTS: usize = 600;

/// How the turn stands, which says who the next message under the user's role is from.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    #[default]
    #[serde(alias = "sent_by_program")]
    Idle,
    /// The agent is working, so a message steers it.
    Prompted,
    /// The user asked for a review, whose turn is yet to start.
    ReviewAsked,
    /// Codex writes the reviewer's prompt itself.
    Reviewing,
    /// Another agent's turn began this one.
    Delegated,
    /// The turn was copied from another agent's chat, where much besides prompts has the user's role.
    Imported,
}

impl Reader {
    pub(super) fn turn_started(&mut self, event: &Payload, emit: &mut dyn FnMut(Event)) {
        let cause = event.turn_attribution.value();
        self.is_planning = event.collaboration_mode_kind.text() == "plan";
        self.skills.clear();
        self.turn = match self.turn {
            Turn::ReviewAsked => Turn::Reviewing,
            _ if event.turn_id.text().starts_with("external-import-") => Turn::Imported,
            _ if cause["parent_turn_id"].is_string() => Turn::Delegated,
            _ => Turn::Idle,
        };
        // A compaction can come before any other row of the turn.
        if cause["turn_trigger"] == "goal" {
            self.pursue_goal(None, emit);
        }
    }

    pub(super) fn turn_ended(&mut self, event: &Payload, emit: &mut dyn FnMut(Event)) {
        let (turn, error) = (std::mem::take(&mut self.turn), event.error.value());
        if let Some(text) = string(&error["message"]) {
            let halt = match error["codex_error_info"].as_str() {
                Some("usage_limit_exceeded") => Halt::UsageLimit,
                _ => Halt::Error,
            };
            emit(Event::Failed { text, halt });
        } else if turn != Turn::Idle {
            // A `/compact` is a turn too, and says nothing of the work before it.
            emit(Event::TurnEnded);
        }
    }

    pub(super) fn user(&mut self, message: UserEntry, thread: &str, emit: &mut dyn FnMut(Event)) {
        self.lines.messages += 1;
        let author = match self.turn {
            Turn::ReviewAsked | Turn::Reviewing => return self.turn = Turn::Reviewing,
            _ if self.is_subagent || !self.is_own_thread(thread) => Some(TriggerKind::Teammate),
            Turn::Delegated => Some(TriggerKind::Teammate),
            Turn::Imported => Some(TriggerKind::Imported),
            Turn::Idle | Turn::Prompted => None,
        };
        let is_steer = self.turn == Turn::Prompted;
        if !is_steer {
            self.count_prompt();
        }
        if !is_steer && self.turn != Turn::Imported {
            self.turn = Turn::Prompted;
        }
        if let Some(kind) = author {
            return emit(trigger(kind, message.text, !is_steer));
        }
        let proposed = self.plan.take_if(|_| !is_steer);
        if let Some(approval) = Approval::of(&message.text)
            && self.approve(&approval, proposed, &message.text, emit)
        {
            return;
        }
        let Some(input) = message.input(|answer| self.calls.was_offered(answer)) else {
            return emit(trigger(TriggerKind::Unrecognised, message.text, !is_steer));
        };
        if is_steer && input.kind == Kind::Typed {
            let kind = Kind::Queued;
            emit(Event::Queue(QueueStep::Shown(Input { kind, ..input })));
        } else {
            emit(Event::Said(input));
        }
        let (attached, _) = prompt::split_request(&message.text);
        if !attached.is_empty() {
            emit(trigger(TriggerKind::Attached, attached.to_owned(), false));
        }
        for (_, path) in &message.skills {
            self.skill(path, emit);
        }
        if self.keepable.len() == KEEPABLE_PROMPTS {
            self.keepable.remove(0);
        }
        self.keepable.push((self.lines.total, hash(message.text)));
    }

    pub(super) fn agent(&mut self, message: &Payload, emit: &mut dyn FnMut(Event)) {
        self.lines.messages += 1;
        let text = text_of(&message.content.value()) + &message.message.text();
        let text = prompt::without_directives(&text);
        if !text.is_empty() {
            emit(Event::Answer(text));
            if matches!(&*message.phase.text(), "commentary" | "partial_answer") {
                emit(Event::TurnGoesOn);
            }
        }
    }

    pub(super) fn propose(&mut self, plan: &str, emit: &mut dyn FnMut(Event)) {
        self.lines.messages += 1;
        if !plan.is_empty() {
            (self.plan, self.is_plan_handed) = (Some(plan.to_owned()), false);
            emit(Event::Answer(plan.to_owned()));
        }
    }

    /// Only instructions that the user gave `/review` are theirs.
    pub(super) fn review(&mut self, event: &Payload, emit: &mut dyn FnMut(Event)) {
        let instructions = string(&event.target.value()["instructions"]).unwrap_or_default();
        self.count_prompt();
        self.turn = Turn::ReviewAsked;
        emit(Event::Said(command("/review", &instructions)));
    }

    /// Each of a goal's turns starts with no prompt, and several rows may tell of it.
    pub(super) fn pursue_goal(&mut self, objective: Option<&str>, emit: &mut dyn FnMut(Event)) {
        let is_new = objective.is_some_and(|objective| objective != self.goal);
        if let Some(objective) = objective {
            objective.clone_into(&mut self.goal);
        }
        if !self.goal.is_empty() && (is_new || self.turn != Turn::Prompted) {
            emit(trigger(TriggerKind::Goal, self.goal.clone(), true));
            self.turn = Turn::Prompted;
        }
    }

    /// Reads what Codex itself tells the model under the user's role.
    pub(super) fn injected(&mut self, text: &str, emit: &mut dyn FnMut(Event)) {
        let Some((opening, rest)) = text.split_once('>') else {
            return;
        };
        match opening {
            "<skill" => self.skill(tag("path", rest).unwrap_or(""), emit),
            "<subagent_notification" => {
                subagents::notification(tag("subagent_notification", text).unwrap_or(""), emit);
            }
            "<goal_context" | "<codex_internal_context source=\"goal\"" => {
                let objective = tag("objective", rest).filter(|_| self.goal.is_empty());
                self.pursue_goal(objective, emit);
            }
            "<codex_internal_context source=\"user_goal\"" => {
                let mut lines = rest.lines();
                let quoted = lines.find_map(|line| line.strip_prefix("User set the goal: "));
                if let Some(Ok(goal)) = quoted.map(serde_json::from_str::<String>) {
                    emit(Event::Said(command("/goal", &goal)));
                }
            }
            _ => {}
        }
    }

    pub(super) fn compacted(&self, row: &Payload, emit: &mut dyn FnMut(Event)) {
        let mut held = Vec::new();
        for message in row.replacement_history.iter().flatten() {
            if message.role.text() == "user" && !self.keepable.is_empty() {
                held.extend(parts(&message.content.value()).map(hash));
            }
        }
        let kept = self.keepable.iter().filter(|(_, text)| held.contains(text));
        emit(Event::Compacted { automatic_at: None });
        emit(Event::KeptByHost(kept.map(|(line, _)| *line).collect()));
    }

    /// In the older shape, a rewind is a count of prompts.
    pub(super) fn roll_back(&mut self, count: usize, emit: &mut dyn FnMut(Event)) {
        let kept = self.prompts.len().saturating_sub(count);
        self.plan = None;
        if let Some(line) = self.prompts.drain(kept..).next() {
            emit(Event::Rewound { line });
        }
    }

    /// Returns false if there is no plan to approve, so that the user must have typed these words.
    fn approve(
        &self,
        approval: &Approval,
        proposed: Option<String>,
        prompt: &str,
        emit: &mut dyn FnMut(Event),
    ) -> bool {
        match (approval, proposed) {
            (Approval::Latest, None) => return false,
            (Approval::Latest, _) if self.is_planning => return false,
            (_, Some(proposed)) if !self.is_plan_handed => {
                emit(Event::PlanApproved(approval.plan().unwrap_or(proposed)));
            }
            (_, handed) => {
                let plan = approval.plan().or(handed);
                emit(Event::Follows(Predecessor::Plan { session: None }));
                emit(Event::Said(Input {
                    kind: Kind::Plan,
                    typed: plan.is_none().then(|| PASTE.to_string()),
                    text: plan.unwrap_or_else(|| prompt.to_owned()),
                    ..Input::default()
                }));
            }
        }
        true
    }

    /// Both the prompt that picks a skill and the skill's own text name its file.
    fn skill(&mut self, path: &str, emit: &mut dyn FnMut(Event)) {
        let key = hash(path);
        if !path.is_empty() && !self.skims && !self.skills.contains(&key) {
            self.skills.push(key);
            emit(Event::Began(Action::new("", Tool::Skill, path)));
            emit(ended("", Outcome::Done, ""));
        }
    }

    fn is_own_thread(&self, thread: &str) -> bool {
        thread.is_empty()
            || self.session.is_empty()
            || self
                .threads
                .iter()
                .chain([&self.session])
                .any(|id| id == thread)
    }

    fn count_prompt(&mut self) {
        if !self.has_items {
            if self.prompts.len() == REWINDABLE_PROMPTS {
                self.prompts.remove(0);
            }
            self.prompts.push(self.lines.total);
        }
    }
}

fn command(name: &str, arguments: &str) -> Input {
    Input {
        kind: Kind::Slash,
        text: format!("{name} {}", arguments.trim()).trim().to_owned(),
        is_turn: true,
        ..Input::default()
    }
}
