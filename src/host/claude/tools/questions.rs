//! Reads what the user answered when the agent asked through the host's question tool.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::host::claude::prompt;
use crate::host::claude::rows::TranscriptRow;
use crate::record::{Answer, Event, Input, Kind, TriggerKind};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Asked {
    questions: Vec<Value>,
    answers: Map<String, Value>,
    annotations: Value,
}

/// `text` is what the host told the model, and `row` has its own record of the exchange.
pub fn read(text: &str, row: &TranscriptRow) -> Event {
    let asked: Asked = row.details();
    let mut answers = asked.answers();
    if answers.is_empty() && text.starts_with("User has answered") {
        answers = answers_in(text);
    }
    if answers.is_empty() {
        let questions: Vec<&str> = asked
            .questions
            .iter()
            .filter_map(|asked| asked["question"].as_str())
            .collect();
        let text = format!(
            "The user did not answer the agent's question. {}",
            questions.join(" ")
        );
        return Event::Trigger {
            kind: TriggerKind::Notification,
            text: text.trim().to_owned(),
            opens_turn: false,
        };
    }
    Event::Said(Input {
        answers,
        ..prompt::input(Kind::Answer, text)
    })
}

impl Asked {
    fn answers(&self) -> Vec<Answer> {
        let mut answers = Vec::new();
        for (question, answer) in &self.answers {
            let answer = answer
                .as_str()
                .map_or_else(|| answer.to_string(), str::to_owned);
            let note = self.annotations[question]["notes"]
                .as_str()
                .unwrap_or_default()
                .trim();
            // Words typed in place of an option come as both the answer and its note.
            let is_note_new = !note.is_empty() && note != answer.trim();
            if !answer.trim().is_empty() {
                answers.push(Answer {
                    question: question.clone(),
                    picked: self.has_option(question, &answer),
                    answer,
                });
            }
            if is_note_new {
                answers.push(Answer {
                    question: question.clone(),
                    answer: note.to_owned(),
                    picked: false,
                });
            }
        }
        answers
    }

    /// Several picks arrive joined by commas. With any option in it, the answer is not all the user's wording.
    fn has_option(&self, question: &str, answer: &str) -> bool {
        let asked = self
            .questions
            .iter()
            .find(|asked| asked["question"] == question);
        let Some(options) = asked.and_then(|asked| asked["options"].as_array()) else {
            return true;
        };
        let picks = format!(", {answer}, ");
        let mut labels = options.iter().filter_map(|option| option["label"].as_str());
        labels.any(|label| picks.contains(&format!(", {label}, ")))
    }
}

/// Older hosts have only their wording: `"question"="answer", "question"="answer"`.
fn answers_in(text: &str) -> Vec<Answer> {
    let list = text
        .split_once('"')
        .and_then(|(_, rest)| rest.rsplit_once('"'))
        .map_or("", |(list, _)| list);
    let pairs = list
        .split("\", \"")
        .filter_map(|pair| pair.split_once("\"=\""));
    pairs
        .map(|(question, answer)| Answer {
            question: question.into(),
            answer: answer.into(),
            picked: true,
        })
        .collect()
}
