//! The part of the fold that follows tool calls. As with runs, redacting all their text would cost more than
//! reading the transcript, so only the latest steps keep any, and it stays raw until the fold is settled.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::record::{Action, Given, Outcome, Position, Ran, Step, Tool, changes, private};
use crate::secrets::Secrets;
use crate::shell;
use crate::text::{clip, ends, one_line};

/// How many steps are recent, and keep their detail and output.
pub const RECENT: usize = 300;
const SUBJECT_CHARS: usize = 300;
/// The most that a step keeps of its detail, and of its output.
const TEXT_CHARS: usize = 1200;
/// Longer text is redacted and cut at once, to bound the memory that raw text takes.
const RAW_BYTES: usize = 65 << 10;

#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Steps {
    recent: VecDeque<FoldedStep>,
    older: Vec<Step>,
}

#[derive(Clone, Serialize, Deserialize)]
struct FoldedStep {
    step: Step,
    /// The host's id for the call, until it has a result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    awaits: Option<String>,
    /// While this is there, the subject is not cut yet.
    #[serde(skip)]
    raw_given: Option<Given>,
    /// The subject is redacted, and `withheld` is decided.
    #[serde(skip)]
    is_screened: bool,
    #[serde(skip)]
    raw_output: Option<String>,
}

impl Steps {
    pub fn begin(&mut self, action: Action, position: Position, turn: usize, secrets: &Secrets) {
        let is_long = action.subject.len() + action.given.len() > RAW_BYTES;
        let mut entry = FoldedStep {
            step: Step {
                tool: action.tool,
                subject: action.subject,
                line: position.line,
                turn,
                at: position.at,
                ..Step::default()
            },
            awaits: Some(action.id),
            raw_given: Some(action.given),
            is_screened: false,
            raw_output: None,
        };
        if is_long {
            entry.settle(secrets);
        }
        self.recent.push_back(entry);
        if self.recent.len() > RECENT
            && let Some(entry) = self.recent.pop_front()
        {
            self.older.push(entry.without_text(secrets));
        }
    }

    /// Ends every step of the call `id`. The last of them gets the output.
    pub fn end(&mut self, id: &str, outcome: Outcome, mut output: String, secrets: &Secrets) {
        for entry in self.recent.iter_mut().rev() {
            if entry.awaits.as_deref() == Some(id) {
                entry.end(outcome, std::mem::take(&mut output), secrets);
            }
        }
    }

    /// Ends the first command that the call `id` began, or else adds a step for this one. `ran` is screened.
    pub fn ran(
        &mut self,
        id: &str,
        ran: &Ran,
        is_withheld: bool,
        position: Position,
        turn: usize,
        secrets: &Secrets,
    ) {
        let is_it = |entry: &FoldedStep| {
            entry.step.tool == Tool::Run && entry.awaits.as_deref() == Some(id)
        };
        let found = self.recent.iter().position(is_it);
        if found.is_none() {
            self.begin(
                Action::new(id, Tool::Run, &ran.command),
                position,
                turn,
                secrets,
            );
        }
        let at = found.unwrap_or(self.recent.len() - 1);
        let outcome = match ran {
            Ran { failed: true, .. } => Outcome::Failed,
            Ran {
                background: Some(_),
                ..
            } => Outcome::Started,
            _ => Outcome::Done,
        };
        let entry = &mut self.recent[at];
        entry.step.subject.clone_from(&ran.command);
        (entry.raw_given, entry.is_screened) = (Some(Given::Nothing), true);
        (entry.step.withheld, entry.step.exit_code) = (is_withheld, ran.exit_code);
        entry.end(outcome, ran.output.clone(), secrets);
    }

    pub fn settle(&mut self, secrets: &Secrets) {
        for entry in &mut self.recent {
            entry.settle(secrets);
        }
    }

    pub fn drop_turns(&mut self, is_dropped: &dyn Fn(usize) -> bool) {
        self.recent.retain(|entry| !is_dropped(entry.step.turn));
        self.older.retain(|step| !is_dropped(step.turn));
    }

    pub fn take_older(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.older)
    }

    pub fn into_list(self) -> Vec<Step> {
        let recent = self.recent.into_iter().map(|entry| entry.step);
        self.older.into_iter().chain(recent).collect()
    }
}

impl FoldedStep {
    fn end(&mut self, outcome: Outcome, output: String, secrets: &Secrets) {
        let is_long = output.len() > RAW_BYTES;
        self.awaits = None;
        self.step.outcome = outcome;
        self.raw_output = Some(output);
        if is_long {
            self.settle(secrets);
        }
    }

    fn without_text(mut self, secrets: &Secrets) -> Step {
        if self.raw_given.is_some() {
            self.settle_subject(secrets);
        }
        Step {
            detail: String::new(),
            output: String::new(),
            withheld: false,
            ..self.step
        }
    }

    fn settle(&mut self, secrets: &Secrets) {
        if let Some(given) = self.raw_given.take() {
            let whole_subject = self.settle_subject(secrets);
            let is_cut = |whole: &String| one_line(whole).len() > self.step.subject.len();
            let whole_subject = Some(whole_subject).filter(is_cut);
            if !self.step.withheld {
                let detail = detail(given, secrets).or(whole_subject);
                self.step.detail = ends(
                    &detail.unwrap_or_default(),
                    TEXT_CHARS * 3 / 4,
                    TEXT_CHARS / 4,
                );
            }
        }
        if let Some(raw) = self.raw_output.take()
            && !self.step.withheld
        {
            let text = private::without_hits(&secrets.redact(&raw));
            self.step.output = self.step.outcome.excerpt(&text, TEXT_CHARS);
        }
    }

    /// Redacts the subject and makes it one short line. Returns all of it.
    fn settle_subject(&mut self, secrets: &Secrets) -> String {
        let Step {
            tool,
            subject,
            withheld,
            ..
        } = &mut self.step;
        let mut whole = std::mem::take(subject);
        if !self.is_screened {
            let file = private::file_in(&whole);
            *withheld = file.is_some();
            whole = match (&tool, file) {
                (Tool::Run, _) => {
                    *withheld = private::may_print(&whole);
                    secrets.redact(&private::bare_command(&whole))
                }
                // Its other arguments can be the file's new text.
                (Tool::Other(_), Some(file)) => secrets.redact(file),
                _ => secrets.redact(&whole),
            };
        }
        *subject = match tool {
            Tool::Run => shell::gist(&whole, SUBJECT_CHARS),
            _ => clip(&whole, SUBJECT_CHARS),
        };
        whole
    }
}

fn detail(given: Given, secrets: &Secrets) -> Option<String> {
    match given {
        Given::Nothing => None,
        Given::Text(text) => Some(secrets.redact(&text)),
        Given::Replacements(pairs) => {
            let changed = |(old, new): &(String, String)| {
                changes::between(&secrets.redact(old), &secrets.redact(new))
            };
            Some(
                pairs
                    .iter()
                    .flat_map(changed)
                    .collect::<Vec<_>>()
                    .join("\n"),
            )
        }
    }
}
