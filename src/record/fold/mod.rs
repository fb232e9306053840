//! Folds events into a [`Record`], redacting each text before any of it is cut. A fold can be stored
//! between any two lines, and go on later to the same result.

mod dialogue;
mod runs;
mod steps;
mod todos;

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::rewind::Ancestry;
use super::{
    CallResult, Copied, Edit, Ending, Event, Halt, Omitted, Place, Position, Predecessor, Receipt,
    Record, Said, SessionId, Task, Turns, private,
};
use crate::secrets::{Secrets, stand_in};
use crate::text::{clip, head, tail};
use runs::Runs;
pub(super) use steps::RECENT as RECENT_STEPS;
use steps::Steps;
use todos::Todos;

const ANSWER_CHARS: usize = 1200;
/// The most calls or background tasks that count as under way. Beyond it, the oldest has surely ended.
const UNDER_WAY: usize = 100;

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Fold {
    record: Record,
    turns: Turns,
    /// The line on which each turn began.
    #[serde(default)]
    turn_starts: Vec<usize>,
    /// The user's messages in the queue.
    queued: Vec<Said>,
    tree: Ancestry,
    /// Whether the agent has said anything since the user's last prompt.
    has_answered: bool,
    /// Stands for an answer that was dropped, so that a secret in the reply to it is still found.
    #[serde(default)]
    dropped_question: String,
    /// How many of the last replies will turn out to be remarks, should a tool call follow.
    open_replies: usize,
    open_calls: Vec<OpenCall>,
    runs: Runs,
    #[serde(default)]
    steps: Steps,
    todos: Todos,
    receipts: Vec<Receipt>,
    /// Where each path is in `record.files_edited`. Rebuilt whenever it falls out of step.
    #[serde(skip)]
    edited: HashMap<String, usize>,
}

#[derive(Clone, Serialize, Deserialize)]
struct OpenCall {
    id: String,
    summary: String,
    #[serde(default)]
    turn: usize,
    /// Most calls return at once, so a summary is redacted only when it is about to be kept.
    #[serde(skip)]
    is_raw: bool,
}

impl Fold {
    pub fn apply(&mut self, event: Event, position: Position, secrets: &Secrets) {
        self.record.started = self.record.started.or(position.at);
        let delivery = self.turns.apply(&event, position.line);
        self.record.turns = self.turns.count();
        self.turn_starts.resize(self.record.turns, position.line);
        let departure = dialogue::Departure::at(&event);
        match event {
            Event::Node { id, parent } => self.tree.node(id, parent),
            Event::Place {
                folder,
                branch,
                host_version,
            } => {
                self.record.folder = self.record.folder.take().or(folder);
                self.record.branch = branch.map(|name| secrets.redact(&name));
                self.record.host_version = host_version;
            }
            Event::Follows(predecessor) => {
                Predecessor::note(&mut self.record.predecessor, predecessor)
            }
            Event::Said(input) if input.opens_turn() => self.prompt(input, position, secrets),
            Event::Said(input) => self.say(input, position, secrets),
            Event::ImagePath(path) => self.name_image(secrets.redact(&path)),
            Event::Machine(_) => self.open_replies = 0,
            Event::Trigger {
                kind,
                text,
                opens_turn,
            } => self.trigger(kind, secrets.redact(&text), opens_turn, position),
            Event::PlanApproved(text) => self.approve_plan(text, position, secrets),
            Event::Queue(step) => self.step(step, delivery, position, secrets),
            Event::Answer(text) => self.reply(secrets.redact(text.trim()), position),
            Event::Report { agent, task, text } => {
                self.report(&agent, &task, &text, position, secrets)
            }
            Event::Rewound { line } if line < position.line => {
                self.tree.take_back(line..position.line);
                self.open_calls.clear();
                // The last answer, or the error that ended the last turn, is among what was taken back.
                self.has_answered = false;
                self.record.ending = Ending::Interrupted;
            }
            Event::Rewound { .. } => {}
            Event::TurnGoesOn => self.cut_short(Ending::Working),
            Event::TurnEnded => self.end_turn(),
            Event::KeptByHost(lines) => self.record.kept_by_host = lines,
            Event::Interrupted => self.cut_short(Ending::Interrupted),
            Event::Failed { text, halt } => {
                self.cut_short(Ending::Failed(clip(&secrets.redact(&text), 200)));
                self.record.usage_limit = halt == Halt::UsageLimit;
            }
            Event::Usage { tokens, .. } => self.record.context_tokens = Some(tokens),
            Event::Called(call) => {
                self.cut_short(Ending::Working);
                if !call.ours {
                    self.record.calls += 1;
                    let call = OpenCall {
                        id: call.id,
                        summary: call.summary,
                        turn: self.record.turns,
                        is_raw: true,
                    };
                    push_under_way(&mut self.open_calls, call);
                }
            }
            Event::Began(action) => self
                .steps
                .begin(action, position, self.record.turns, secrets),
            Event::Ended {
                id,
                outcome,
                output,
            } => self.steps.end(&id, outcome, output, secrets),
            Event::Returned {
                outcome: CallResult::Lost,
                ..
            }
            | Event::Output { .. }
            | Event::Limits { .. }
            | Event::Copied { .. }
            | Event::Scripted => {}
            Event::Returned { id, outcome } => {
                self.open_calls.retain(|call| call.id != id);
                self.outcome(&id, outcome, position, secrets);
            }
            Event::TaskEnded(id) => self.record.background.retain(|task| task.id != id),
            Event::Compacted { .. } => {
                self.record.compactions += 1;
                self.tree.compacted();
            }
        }
        self.follow_queue(departure);
    }

    /// Takes a subagent's edits and runs. `position` has the line that the main transcript has reached.
    pub fn apply_subagent(
        &mut self,
        agent: &str,
        event: Event,
        position: Position,
        secrets: &Secrets,
    ) {
        match event {
            Event::Returned {
                outcome: CallResult::Ran(mut ran),
                ..
            } => {
                runs::screen(&mut ran, secrets);
                self.runs
                    .add(ran, Some(agent), position, self.record.turns, secrets);
            }
            Event::Returned {
                outcome: CallResult::Edited(path),
                ..
            } => self.edit(path, position.line, secrets),
            _ => {}
        }
    }

    /// Redacts what was left raw to save time. Call it before storing the fold.
    pub fn settle(&mut self, secrets: &Secrets) {
        self.runs.settle(secrets);
        self.steps.settle(secrets);
        for call in &mut self.open_calls {
            if std::mem::take(&mut call.is_raw) {
                call.summary = clip(&secrets.redact(&private::bare_command(&call.summary)), 300);
            }
        }
    }

    /// The session that this one is a fork of, as far as the transcript has told.
    pub fn parent(&self) -> Option<SessionId> {
        let fork = self.record.predecessor.as_ref();
        fork.filter(|found| matches!(found, Predecessor::Fork { .. }))?
            .session()
    }

    pub fn turn(&self) -> usize {
        self.record.turns
    }

    pub fn copied(&self) -> Option<Copied> {
        self.record.copied
    }

    /// Leaves all that was folded so far, up to and with `line`, to the parent's record.
    pub fn leave_to_parent(&mut self, line: usize, stamp: Option<Timestamp>) {
        self.drop_turns(|_| true);
        let turn = self.record.turns;
        let end = Place { turn, line };
        self.record.copied = Some(Copied { end, stamp });
        self.record.omitted = Omitted::default();
    }

    /// Erases every text of these turns. Counts, lines and the numbers of runs go on as they would have.
    pub fn drop_turns(&mut self, is_dropped: impl Fn(usize) -> bool) {
        if let Some(reply) = self.record.replies.last()
            && self.has_answered
            && is_dropped(reply.turn)
        {
            self.dropped_question = stand_in(&reply.text).to_owned();
        }
        self.record.drop_turns(&is_dropped);
        self.runs.drop_turns(&is_dropped);
        self.steps.drop_turns(&is_dropped);
        self.todos.drop_turns(&is_dropped);
        self.tree.drop_turns(&is_dropped);
        self.receipts.retain(|receipt| !is_dropped(receipt.turn));
        self.queued.retain(|said| !is_dropped(said.turn));
        self.open_calls.retain(|call| !is_dropped(call.turn));
        self.edited.clear();
        // An older answer must not be taken for the one that went.
        if is_dropped(self.record.turns) {
            self.has_answered = false;
            self.open_replies = 0;
        }
    }

    /// Gives up the entries that are not recent. `finish` can join them again.
    pub fn take_older(&mut self) -> Record {
        let mut older = self.record.split_older();
        older.commands = self.runs.take_older();
        self.record.omitted.commands += older.commands.len();
        older.steps = self.steps.take_older();
        self.record.omitted.steps += older.steps.len();
        self.edited.clear();
        older
    }

    /// Like `take_older`, for when the reading stops: it takes more, which costs redacting their output.
    pub fn take_all_older(&mut self, secrets: &Secrets) -> Record {
        self.runs.shrink(secrets);
        self.take_older()
    }

    /// Puts dialogue that the transcript has lost before all the rest.
    pub fn restore(&mut self, mut lost: Record) {
        lost.append(&mut self.record);
        self.record.append(&mut lost);
    }

    /// The record so far: whole if `older` is all that was taken, and else the recent part.
    pub fn finish(mut self, older: Option<Vec<Record>>, secrets: &Secrets) -> Record {
        self.settle(secrets);
        self.give_up_queue();
        let mut record = self.record;
        if self.has_answered {
            record.last_answer = record
                .replies
                .last()
                .map(|reply| tail(&reply.text, ANSWER_CHARS));
        }
        record.usage_limit &= matches!(record.ending, Ending::Failed(_));
        record.unreturned = self
            .open_calls
            .into_iter()
            .map(|call| call.summary)
            .collect();
        record.commands = self.runs.into_list();
        record.steps = self.steps.into_list();
        record.receipts = self.receipts;
        match older {
            Some(parts) => {
                record.join_older(parts);
                runs::review(&mut record.commands);
            }
            None => record.said.sort_by_key(|said| said.line),
        }
        self.tree.mark_rewound(&mut record, &self.turn_starts);
        self.todos.list_in(&mut record);
        record
    }

    fn outcome(&mut self, id: &str, outcome: CallResult, position: Position, secrets: &Secrets) {
        let turn = self.record.turns;
        match outcome {
            CallResult::Ran(mut ran) => {
                self.receipts
                    .extend(Receipt::from_run(&ran.command, &ran.output, turn));
                let is_withheld = runs::screen(&mut ran, secrets);
                self.steps
                    .ran(id, &ran, is_withheld, position, turn, secrets);
                if let Some(task) = ran.background.take() {
                    self.launch(task, secrets);
                }
                self.runs.add(ran, None, position, turn, secrets);
            }
            CallResult::Edited(path) => self.edit(path, position.line, secrets),
            CallResult::Todos(todos) => self.todos.replace(todos, turn, secrets),
            CallResult::TodoAdded { id, content } => {
                self.todos.add(id, secrets.redact(&content), turn)
            }
            CallResult::TodoChanged {
                id,
                content,
                status,
            } => {
                let content = content.map(|content| secrets.redact(&content));
                self.todos.change(&id, content, status, turn);
            }
            CallResult::TodoRemoved(id) => self.todos.remove(&id),
            CallResult::Launched(task) => self.launch(task, secrets),
            CallResult::Stopped(id) => self.record.background.retain(|task| task.id != id),
            CallResult::Lost | CallResult::Other => {}
        }
    }

    fn edit(&mut self, mut path: String, line: usize, secrets: &Secrets) {
        let (edits, turn) = (&mut self.record.files_edited, self.record.turns);
        if self.edited.len() != edits.len() {
            self.edited = edits
                .iter()
                .map(|edit| edit.path.clone())
                .zip(0..)
                .collect();
        }
        // A path that is in the record is redacted already.
        if !self.edited.contains_key(&path) {
            path = secrets.redact(&path);
        }
        match self.edited.get(&path) {
            Some(&at) => (edits[at].last_line, edits[at].turn) = (line, turn),
            None => {
                self.edited.insert(path.clone(), edits.len());
                edits.push(Edit {
                    path,
                    line,
                    last_line: line,
                    turn,
                });
            }
        }
    }

    fn launch(&mut self, task: Task, secrets: &Secrets) {
        let task = Task {
            id: head(&task.id, 40),
            what: clip(&secrets.redact(&private::bare_command(&task.what)), 200),
        };
        let Record {
            background,
            background_turns,
            turns,
            ..
        } = &mut self.record;
        background_turns.insert(task.id.clone(), *turns);
        push_under_way(background, task);
        background_turns.retain(|id, _| background.iter().any(|task| task.id == *id));
    }
}

impl Predecessor {
    /// A fork of a session that began with a plan copies that plan too, and follows the forked session.
    pub(super) fn note(known: &mut Option<Predecessor>, found: Predecessor) {
        if known.is_none() || matches!(found, Predecessor::Fork { .. }) {
            *known = Some(found);
        }
    }
}

fn push_under_way<T>(list: &mut Vec<T>, entry: T) {
    if list.len() == UNDER_WAY {
        list.remove(0);
    }
    list.push(entry);
}
