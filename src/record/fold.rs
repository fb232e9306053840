//! Folds events into a [`Record`] in one pass, redacting each text before any of it is cut.

use std::collections::{HashMap, VecDeque};

use super::queue::Queue;
use super::rewind::Ancestry;
use super::{
    Answer, CallResult, Edit, Ending, Event, Input, Kind, Lines, Position, QueueStep, Receipt,
    Record, Run, Said, Task, Todo,
};
use crate::secrets::Secrets;
use crate::text::{clip, head, tail};

/// Redacting every output would cost more than reading the transcript, so only this many are kept.
const OUTPUTS: usize = 500;
/// The host cuts output at 30,000 characters. Anything longer is redacted and cut at once.
const RAW_OUTPUT_BYTES: usize = 32 << 10;
const OUTPUT_CHARS: usize = 300;
const QUESTION_CHARS: usize = 500;
const ANSWER_CHARS: usize = 1200;

pub struct Fold<'a> {
    secrets: &'a Secrets,
    record: Record,
    queue: Queue<(Input, Position)>,
    tree: Ancestry<Prompt>,
    answer: Option<String>,
    open_calls: Vec<(String, String)>,
    edits: HashMap<String, usize>,
    tasks: Vec<(String, Todo)>,
    /// Runs whose output is still raw, as positions in `record.commands`: those that passed, then failed.
    raw: [VecDeque<usize>; 2],
}

struct Prompt {
    line: usize,
    question: Option<String>,
}

impl<'a> Fold<'a> {
    pub fn new(secrets: &'a Secrets) -> Self {
        Self {
            secrets,
            record: Record::default(),
            queue: Queue::default(),
            tree: Ancestry::default(),
            answer: None,
            open_calls: Vec::new(),
            edits: HashMap::new(),
            tasks: Vec::new(),
            raw: Default::default(),
        }
    }

    pub fn apply(&mut self, event: Event, position: Position) {
        self.record.started = self.record.started.or(position.at);
        match event {
            Event::Node { id, parent } => self.tree.node(id, parent),
            Event::Place {
                folder,
                branch,
                host_version,
            } => {
                self.record.folder = self.record.folder.take().or(folder);
                (self.record.branch, self.record.host_version) = (branch, host_version);
            }
            Event::Said(input) if input.is_turn || input.kind == Kind::Plan => {
                self.prompt(input, position)
            }
            Event::Said(input) => {
                self.queue.machine_arrived(&input.text);
                self.say(input, position);
            }
            Event::Machine(text) => self.queue.machine_arrived(&text),
            Event::PlanApproved(text) => {
                let plan = self.said(
                    Input {
                        kind: Kind::Plan,
                        text,
                        ..Input::default()
                    },
                    position,
                );
                self.record.approved_plans.push(plan);
            }
            Event::Queue(step) => self.step(step, position),
            Event::Answer(text) => {
                self.queue.settle();
                (self.answer, self.record.ending) = (Some(text), Ending::Answered);
            }
            Event::Interrupted => self.record.ending = Ending::Interrupted,
            Event::Failed(text) => {
                self.record.ending = Ending::Failed(clip(&self.secrets.redact(&text), 200))
            }
            Event::Usage { tokens, .. } => self.record.context_tokens = Some(tokens),
            Event::Called(call) => {
                self.queue.settle();
                self.record.ending = Ending::Working;
                if !call.ours {
                    self.record.calls += 1;
                    self.open_calls.push((call.id, call.summary));
                }
            }
            Event::Returned {
                outcome: CallResult::Lost,
                ..
            } => {}
            Event::Returned { id, outcome } => {
                self.open_calls.retain(|call| call.0 != id);
                self.outcome(outcome, position);
            }
            Event::TaskEnded(id) => self.record.background.retain(|task| task.id != id),
            Event::Compacted { .. } => {
                self.record.compactions += 1;
                self.tree.compacted();
            }
        }
    }

    pub fn finish(mut self, lines: Lines) -> Record {
        for (input, position) in std::mem::take(&mut self.queue).into_waiting() {
            self.undelivered(input, position, true);
        }
        let (secrets, mut record) = (self.secrets, self.record);
        for at in self.raw.into_iter().flatten() {
            record.commands[at].output = output_end(secrets, &record.commands[at].output);
        }
        let commands = record.commands.iter_mut().map(|run| &mut run.command);
        let paths = record.files_edited.iter_mut().map(|edit| &mut edit.path);
        let todos = record.todos.iter_mut().map(|todo| &mut todo.content);
        for text in commands.chain(paths).chain(todos).chain(&mut record.branch) {
            *text = secrets.redact(text);
        }
        record.said.sort_by_key(|said| said.line);
        record.unreturned = self
            .open_calls
            .iter()
            .map(|call| clip(&secrets.redact(&call.1), 300))
            .collect();
        record.last_answer = self
            .answer
            .map(|text| tail(&secrets.redact(&text), ANSWER_CHARS));
        Record { lines, ..record }
    }

    fn prompt(&mut self, input: Input, position: Position) {
        for (dropped, position) in self.queue.prompt_arrived(&input.text) {
            self.undelivered(dropped, position, false);
        }
        let answer = self
            .answer
            .take()
            .filter(|_| self.record.ending == Ending::Answered);
        let mut question = answer.map(|text| tail(&self.secrets.redact(&text), QUESTION_CHARS));
        let replaced = self.tree.prompt(|replaced| {
            // After a rewind, the user is replying to what the first abandoned prompt replied to.
            question = replaced.map_or(question.take(), |prompt| prompt.question.clone());
            Prompt {
                line: position.line,
                question: question.clone(),
            }
        });
        if let Some(Prompt { line, .. }) = replaced {
            for list in [&mut self.record.said, &mut self.record.approved_plans] {
                list.iter_mut()
                    .rev()
                    .take_while(|said| said.line >= line)
                    .for_each(|said| said.rewound = true);
            }
        }
        let length = input.text.chars().count();
        let is_reply = |question: &String| {
            length <= 15 || (length <= 160 && tail(question, 200).contains(['?', '？']))
        };
        let asked = question.filter(|question| input.kind == Kind::Typed && is_reply(question));
        self.open_calls.clear();
        self.record.ending = Ending::Working;
        let said = self.say(input, position);
        (said.asked, said.opens_turn) = (asked, true);
    }

    fn step(&mut self, step: QueueStep, position: Position) {
        let delivered = match step {
            QueueStep::Add { text, input } => {
                return self.queue.add(text, input.map(|input| (input, position)));
            }
            QueueStep::Next => return self.queue.take_next(),
            QueueStep::TakenBack => return self.queue.clear(),
            QueueStep::Remove(text) => self
                .queue
                .remove(Some(text.as_str()).filter(|text| !text.is_empty()))
                .map(|item| item.0),
            QueueStep::Disowned(text) => return self.disown(text),
            QueueStep::Shown(input) => self.queue.shown(input.text.clone()).then_some(input),
        };
        if let Some(input) = delivered {
            self.say(input, position);
        }
    }

    fn disown(&mut self, text: String) {
        let redacted = self.secrets.redact(&text);
        if self.queue.disown(text)
            && let Some(at) = self
                .record
                .said
                .iter()
                .rposition(|said| said.text == redacted)
        {
            self.record.turns -= usize::from(self.record.said.remove(at).kind == Kind::Queued);
        }
    }

    fn undelivered(&mut self, input: Input, position: Position, waiting: bool) {
        if input.kind == Kind::Queued {
            let said = self.said(
                Input {
                    kind: Kind::Undelivered,
                    ..input
                },
                position,
            );
            self.record.said.push(Said { waiting, ..said });
        }
    }

    fn say(&mut self, input: Input, position: Position) -> &mut Said {
        self.record.turns += usize::from(input.is_turn);
        let said = self.said(input, position);
        self.record.said.push_mut(said)
    }

    fn said(&self, input: Input, position: Position) -> Said {
        let redact = |text: &str| self.secrets.redact(text);
        let answer = |Answer {
                          question,
                          answer,
                          picked,
                      }| Answer {
            question: redact(&question),
            answer: redact(&answer),
            picked,
        };
        Said {
            kind: input.kind,
            text: redact(&input.text),
            line: position.line,
            turn: self.record.turns,
            at: position.at,
            epoch: self.record.compactions,
            typed: input.typed.as_deref().map(redact),
            asked: input.about.map(|call| clip(&redact(&call), 160)),
            answers: input.answers.into_iter().map(answer).collect(),
            ..Said::default()
        }
    }

    fn outcome(&mut self, outcome: CallResult, Position { line, at }: Position) {
        match outcome {
            CallResult::Ran {
                command,
                failed,
                exit_code,
                mut output,
                background,
            } => {
                let turn = self.record.turns;
                self.record
                    .receipts
                    .extend(Receipt::from_run(&command, &output, turn));
                background.into_iter().for_each(|task| self.launch(task));
                if output.len() > RAW_OUTPUT_BYTES {
                    output = output_end(self.secrets, &output);
                }
                let raw = &mut self.raw[usize::from(failed)];
                raw.push_back(self.record.commands.len());
                self.record.commands.push(Run {
                    command,
                    failed,
                    exit_code,
                    line,
                    turn,
                    at,
                    output,
                });
                if let Some(old) = (raw.len() > OUTPUTS).then(|| raw.pop_front()).flatten() {
                    self.record.commands[old].output = String::new();
                }
            }
            CallResult::Edited(path) => {
                let edits = &mut self.record.files_edited;
                let at = *self.edits.entry(path.clone()).or_insert(edits.len());
                match edits.get_mut(at) {
                    Some(edit) => edit.last_line = line,
                    None => edits.push(Edit {
                        path,
                        line,
                        last_line: line,
                    }),
                }
            }
            CallResult::Todos(todos) => self.record.todos = todos,
            CallResult::TodoChanged {
                id,
                content,
                status,
            } => self.change_todo(id, content, status),
            CallResult::Launched(task) => self.launch(task),
            CallResult::Stopped(id) => self.record.background.retain(|task| task.id != id),
            CallResult::Lost | CallResult::Other => {}
        }
    }

    fn launch(&mut self, task: Task) {
        self.record.background.push(Task {
            id: head(&task.id, 40),
            what: clip(&self.secrets.redact(&task.what), 200),
        });
    }

    fn change_todo(&mut self, id: String, content: Option<String>, status: Option<String>) {
        match (
            self.tasks.iter_mut().find(|task| task.0 == id),
            content,
            status,
        ) {
            (Some((_, todo)), content, status) => {
                todo.content = content.unwrap_or(std::mem::take(&mut todo.content));
                todo.status = status.unwrap_or(std::mem::take(&mut todo.status));
            }
            (None, Some(content), None) => self.tasks.push((
                id,
                Todo {
                    content,
                    status: "pending".into(),
                },
            )),
            (None, ..) => {}
        }
        self.tasks.retain(|task| task.1.status != "deleted");
        self.record.todos = self.tasks.iter().map(|task| task.1.clone()).collect();
    }
}

/// Test runners draw rules across the screen, which would take the room of the lines that matter.
fn output_end(secrets: &Secrets, output: &str) -> String {
    let mut end = String::new();
    for c in tail(&secrets.redact(output), 3 * OUTPUT_CHARS).chars() {
        if !"-=_^~*─━".contains(c) || end.chars().rev().take_while(|last| *last == c).count() < 3
        {
            end.push(c);
        }
    }
    tail(&end, OUTPUT_CHARS)
}
