//! The part of the fold that follows what each side said.

use super::Fold;
use crate::record::rewind::Prompt;
use crate::record::turns::Delivery;
use crate::record::{
    AgentText, Answer, Ending, Event, Image, Input, Kind, Position, QueueStep, Said,
    SubagentReport, Trigger, TriggerKind,
};
use crate::secrets::Secrets;
use crate::text::{clip, head, one_line, tail};

const QUESTION_CHARS: usize = 500;
/// How many of the latest entries are searched for another telling of the same thing.
const LOOK_BACK: usize = 20;
const FORK_LOOK_BACK: usize = 100;

/// What it means when one of the user's messages leaves the queue at an event.
#[derive(PartialEq)]
pub enum Departure {
    /// The event says what became of the message.
    Explained,
    /// The message may have arrived in another form, or may have been dropped.
    Unexplained,
}

impl Departure {
    pub fn at(event: &Event) -> Self {
        match event {
            Event::Queue(QueueStep::Add { .. }) => Departure::Unexplained,
            Event::Queue(_) | Event::Machine(_) => Departure::Explained,
            _ => Departure::Unexplained,
        }
    }
}

impl Fold {
    pub(super) fn prompt(&mut self, input: Input, position: Position, secrets: &Secrets) {
        let mut prompt = Prompt {
            line: position.line,
            ..Prompt::default()
        };
        if let Some(abandoned) = self.tree.rewind(position.line) {
            // After a rewind, the user is replying to what the first abandoned prompt replied to.
            (prompt.question, prompt.asked_in) = (abandoned.question, abandoned.asked_in);
        } else if let Some(reply) = self.record.replies.last()
            && self.has_answered
            && self.record.ending == Ending::Answered
        {
            (prompt.question, prompt.asked_in) =
                (Some(tail(&reply.text, QUESTION_CHARS)), reply.turn);
        }
        let asked = prompt
            .question
            .clone()
            .filter(|question| is_reply(&input, question));
        self.tree.add(prompt);
        let said = Said {
            asked,
            opens_turn: true,
            ..self.said(input, position, secrets)
        };
        // A forked transcript starts with its newest prompt in the queue, before the history that it copies.
        if let Some(at) = self
            .record
            .said
            .iter()
            .rev()
            .take(FORK_LOOK_BACK)
            .position(|old| old.kind == Kind::Undelivered && old.text == said.text)
        {
            self.record.said.remove(self.record.said.len() - 1 - at);
        }
        self.record.said.push(said);
        self.has_answered = false;
        self.dropped_question.clear();
        self.start_work();
    }

    pub(super) fn say(&mut self, input: Input, position: Position, secrets: &Secrets) {
        self.record.said.push(self.said(input, position, secrets));
    }

    pub(super) fn approve_plan(&mut self, text: String, position: Position, secrets: &Secrets) {
        let plan = Input {
            kind: Kind::Plan,
            text,
            ..Input::default()
        };
        let plan = self.said(plan, position, secrets);
        // In some hosts the plan was the agent's answer, and its approval starts the work again.
        self.cut_short(Ending::Working);
        let replies = &mut self.record.replies;
        let latest = replies.len().saturating_sub(3)..;
        replies
            .extract_if(latest, |reply| reply.text == plan.text)
            .for_each(drop);
        self.record.approved_plans.push(plan);
    }

    pub(super) fn name_image(&mut self, path: String) {
        if let Some(said) = self.record.said.last_mut()
            && let Some(image) = said.images.iter_mut().find(|image| image.path.is_none())
        {
            image.path = Some(path);
        }
    }

    pub(super) fn trigger(
        &mut self,
        kind: TriggerKind,
        text: String,
        opens_turn: bool,
        position: Position,
    ) {
        if opens_turn {
            self.start_work();
        }
        self.record.triggers.push(Trigger {
            kind,
            text,
            line: position.line,
            turn: self.record.turns,
            at: position.at,
            opens_turn,
            rewound: false,
        });
    }

    pub(super) fn reply(&mut self, text: String, position: Position) {
        self.record.replies.push(AgentText {
            text,
            line: position.line,
            turn: self.record.turns,
            at: position.at,
            ends_turn: true,
            rewound: false,
        });
        self.record.ending = Ending::Answered;
        self.has_answered = true;
        self.open_replies = (self.open_replies + 1).min(LOOK_BACK);
    }

    pub(super) fn report(
        &mut self,
        agent: &str,
        task: &str,
        text: &str,
        position: Position,
        secrets: &Secrets,
    ) {
        let (agent, text) = (head(agent, 40), secrets.redact(text));
        let mut latest = self.record.reports.iter().rev().take(LOOK_BACK);
        if !agent.is_empty() && latest.any(|known| known.agent == agent && known.text == text) {
            return;
        }
        self.record.reports.push(SubagentReport {
            agent,
            task: clip(&secrets.redact(task), 200),
            text,
            line: position.line,
            turn: self.record.turns,
            at: position.at,
            rewound: false,
        });
    }

    /// The agent's last words did not end its turn: it went on working, or was stopped.
    pub(super) fn cut_short(&mut self, ending: Ending) {
        let count = std::mem::take(&mut self.open_replies);
        for reply in self.record.replies.iter_mut().rev().take(count) {
            reply.ends_turn = false;
        }
        self.record.ending = ending;
    }

    pub(super) fn end_turn(&mut self) {
        if self.has_answered
            && self.record.ending == Ending::Working
            && let Some(last) = self.record.replies.last_mut()
        {
            last.ends_turn = true;
            self.record.ending = Ending::Answered;
        }
    }

    pub(super) fn step(
        &mut self,
        step: QueueStep,
        delivery: Delivery,
        position: Position,
        secrets: &Secrets,
    ) {
        match (step, delivery) {
            (
                QueueStep::Add {
                    input: Some(input), ..
                },
                _,
            ) => self.queued.push(self.said(input, position, secrets)),
            (QueueStep::Shown(input), Delivery::Shown) => self.say(input, position, secrets),
            (QueueStep::Shown(input), _) => self.add_images(&input, position, secrets),
            (_, Delivery::Queued(line)) => self.deliver(line, position),
            (QueueStep::Disowned(text), Delivery::Retracted) => {
                let text = secrets.redact(&text);
                if let Some(at) = self.record.said.iter().rposition(|said| said.text == text) {
                    self.record.said.remove(at);
                }
            }
            _ => {}
        }
    }

    /// Drops the messages that have left the queue. One that vanished is kept, as undelivered.
    pub(super) fn follow_queue(&mut self, departure: Departure) {
        if self.queued.is_empty() {
            return;
        }
        let left: Vec<Said> = self
            .queued
            .extract_if(.., |said| self.turns.queued(said.line).is_none())
            .collect();
        if departure == Departure::Unexplained {
            for said in left {
                self.undelivered(said);
            }
        }
    }

    /// Files what is in the queue where the transcript ends.
    pub(super) fn give_up_queue(&mut self) {
        for mut said in std::mem::take(&mut self.queued) {
            said.waiting = self
                .turns
                .queued(said.line)
                .is_some_and(|message| !message.overtaken);
            self.undelivered(said);
        }
    }

    fn start_work(&mut self) {
        self.open_calls.clear();
        self.open_replies = 0;
        self.record.ending = Ending::Working;
    }

    /// Moves the message that was queued on `line` into the dialogue.
    fn deliver(&mut self, line: usize, position: Position) {
        let Some(at) = self.queued.iter().position(|said| said.line == line) else {
            return;
        };
        self.record.said.push(Said {
            line: position.line,
            at: position.at,
            turn: self.record.turns,
            epoch: self.record.compactions,
            ..self.queued.remove(at)
        });
    }

    /// The queue may hold only a message's text, while the message as shown has its images too.
    fn add_images(&mut self, input: &Input, position: Position, secrets: &Secrets) {
        let shown = self.said(input.clone(), position, secrets);
        let mut latest = self.record.said.iter_mut().rev().take(LOOK_BACK);
        if let Some(said) = latest.find(|said| said.text == shown.text) {
            said.images = shown.images;
        }
    }

    fn undelivered(&mut self, said: Said) {
        if said.kind != Kind::Queued {
            return;
        }
        // The host can join several queued messages into one prompt.
        let text = one_line(&said.text);
        let mut latest = self.record.said.iter().rev().take(LOOK_BACK);
        let has_arrived = latest.any(|later| {
            later.line > said.line
                && later.kind != Kind::Undelivered
                && one_line(&later.text).contains(&text)
        });
        if !has_arrived {
            self.record.said.push(Said {
                kind: Kind::Undelivered,
                epoch: self.record.compactions,
                ..said
            });
        }
    }

    fn said(&self, input: Input, position: Position, secrets: &Secrets) -> Said {
        let asked = match self.record.replies.last() {
            Some(reply) if self.has_answered => reply.text.as_str(),
            _ => &self.dropped_question,
        };
        let mut said = Said {
            kind: input.kind,
            text: secrets.redact_reply(asked, &input.text),
            line: position.line,
            turn: self.record.turns,
            at: position.at,
            epoch: self.record.compactions,
            typed: input.typed.map(|typed| secrets.redact_reply(asked, &typed)),
            asked: input.about.map(|call| clip(&secrets.redact(&call), 160)),
            spent: input.spent,
            ..Said::default()
        };
        for Answer {
            question,
            answer,
            picked,
        } in input.answers
        {
            let clean = secrets.redact_reply(&question, &answer);
            if clean != answer {
                // The host's wording of the answers, in the text, holds the same secret.
                said.text = said.text.replace(&answer, &clean);
            }
            said.answers.push(Answer {
                question: secrets.redact(&question),
                answer: clean,
                picked,
            });
        }
        for image in input.images {
            said.images.push(Image {
                path: image.path.map(|path| secrets.redact(&path)),
            });
        }
        said
    }
}

/// Whether a prompt is so short that it means little without the words that it followed.
fn is_reply(input: &Input, question: &str) -> bool {
    let length = input.text.chars().take(161).count();
    let was_asked = tail(question, 200).contains(['?', '？']);
    input.kind == Kind::Typed && (length <= 15 || (length <= 160 && was_asked))
}
