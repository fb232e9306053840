//! Folds events into a [`Record`] in one pass, redacting each text before any of it is cut.

use std::collections::{HashMap, VecDeque};

use super::rewind::{Ancestry, Prompt};
use super::turns::{Delivery, Turns};
use super::{
    Answer, CallResult, Edit, Ending, Event, Input, Kind, Lines, Position, QueueStep, Receipt,
    Record, Run, Said, Task, Todo, TodoStatus,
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
    turns: Turns,
    /// The user's messages in the queue.
    queued: Vec<Said>,
    tree: Ancestry,
    answer: Option<String>,
    open_calls: Vec<(String, String)>,
    edits: HashMap<String, usize>,
    tasks: Vec<(String, Todo)>,
    /// Runs whose output is still raw, as positions in `record.commands`: those that passed, then failed.
    raw: [VecDeque<usize>; 2],
}

impl<'a> Fold<'a> {
    pub fn new(secrets: &'a Secrets) -> Self {
        Self {
            secrets,
            record: Record::default(),
            turns: Turns::default(),
            queued: Vec::new(),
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
        let delivery = self.turns.apply(&event, position.line);
        self.record.turns = self.turns.count();
        match event {
            Event::Node { id, parent } => self.tree.node(id, parent),
            Event::Place {
                folder,
                branch,
                host_version,
            } => {
                self.record.folder = self.record.folder.take().or(folder);
                self.record.branch = branch;
                self.record.host_version = host_version;
            }
            Event::Said(input) => match delivery {
                Delivery::Overtaking(lines) => {
                    self.give_up(&lines);
                    self.prompt(input, position);
                }
                _ => self.record.said.push(self.said(input, position)),
            },
            Event::Machine(_) => {}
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
            Event::Queue(step) => self.step(step, delivery, position),
            Event::Answer(text) => {
                self.answer = Some(text);
                self.record.ending = Ending::Answered;
            }
            Event::Interrupted => self.record.ending = Ending::Interrupted,
            Event::Failed(text) => {
                self.record.ending = Ending::Failed(clip(&self.secrets.redact(&text), 200))
            }
            Event::Usage { tokens, .. } => self.record.context_tokens = Some(tokens),
            Event::Called(call) => {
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
        self.queued.retain(|said| self.turns.is_waiting(said.line));
    }

    pub fn finish(mut self, lines: Lines) -> Record {
        for said in std::mem::take(&mut self.queued) {
            self.undelivered(Said {
                waiting: true,
                ..said
            });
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
        let mut question = match self.answer.take() {
            Some(text) if self.record.ending == Ending::Answered => {
                Some(tail(&self.secrets.redact(&text), QUESTION_CHARS))
            }
            _ => None,
        };
        if let Some(abandoned) = self.tree.rewind() {
            // After a rewind, the user is replying to what the first abandoned prompt replied to.
            question = abandoned.question;
            for said in self
                .record
                .said
                .iter_mut()
                .chain(&mut self.record.approved_plans)
            {
                said.rewound |= said.line >= abandoned.line;
            }
        }
        self.tree.add(Prompt {
            line: position.line,
            question: question.clone(),
        });
        let asked = question.filter(|question| is_reply(&input, question));
        self.open_calls.clear();
        self.record.ending = Ending::Working;
        let said = Said {
            asked,
            opens_turn: true,
            ..self.said(input, position)
        };
        self.record.said.push(said);
    }

    fn step(&mut self, step: QueueStep, delivery: Delivery, position: Position) {
        match (step, delivery) {
            (
                QueueStep::Add {
                    input: Some(input), ..
                },
                _,
            ) => self.queued.push(self.said(input, position)),
            (QueueStep::Shown(input), Delivery::This) => {
                self.record.said.push(self.said(input, position))
            }
            (_, Delivery::Queued(line)) => {
                if let Some(said) = self.take_queued(line) {
                    self.record.said.push(Said {
                        line: position.line,
                        at: position.at,
                        turn: self.record.turns,
                        epoch: self.record.compactions,
                        ..said
                    });
                }
            }
            (QueueStep::Disowned(text), Delivery::Retracted) => {
                let text = self.secrets.redact(&text);
                if let Some(at) = self.record.said.iter().rposition(|said| said.text == text) {
                    self.record.said.remove(at);
                }
            }
            _ => {}
        }
    }

    fn take_queued(&mut self, line: usize) -> Option<Said> {
        let at = self.queued.iter().position(|said| said.line == line)?;
        Some(self.queued.remove(at))
    }

    /// Files the messages queued on these lines under the turn that has just ended.
    fn give_up(&mut self, lines: &[usize]) {
        for line in lines {
            if let Some(said) = self.take_queued(*line) {
                self.undelivered(said);
            }
        }
    }

    fn undelivered(&mut self, said: Said) {
        if said.kind == Kind::Queued {
            let turn = self.record.said.last().map_or(0, |last| last.turn);
            self.record.said.push(Said {
                kind: Kind::Undelivered,
                turn,
                epoch: self.record.compactions,
                ..said
            });
        }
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
                if let Some(task) = background {
                    self.launch(task);
                }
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
                if raw.len() > OUTPUTS
                    && let Some(old) = raw.pop_front()
                {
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
            CallResult::TodoAdded { id, content } => {
                match self.tasks.iter_mut().find(|task| task.0 == id) {
                    Some((_, todo)) => todo.content = content,
                    None => self.tasks.push((
                        id,
                        Todo {
                            content,
                            status: TodoStatus::Pending,
                        },
                    )),
                }
                self.list_todos();
            }
            CallResult::TodoChanged {
                id,
                content,
                status,
            } => {
                if let Some((_, todo)) = self.tasks.iter_mut().find(|task| task.0 == id) {
                    todo.content = content.unwrap_or(todo.content.clone());
                    todo.status = status.unwrap_or(todo.status.clone());
                }
                self.list_todos();
            }
            CallResult::TodoRemoved(id) => {
                self.tasks.retain(|task| task.0 != id);
                self.list_todos();
            }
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

    fn list_todos(&mut self) {
        self.record.todos = self.tasks.iter().map(|task| task.1.clone()).collect();
    }
}

/// Whether a prompt is so short that it means little without the words that it followed.
fn is_reply(input: &Input, question: &str) -> bool {
    let length = input.text.chars().count();
    let was_asked = tail(question, 200).contains(['?', '？']);
    input.kind == Kind::Typed && (length <= 15 || (length <= 160 && was_asked))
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
