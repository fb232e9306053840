//! What a person's message holds, once Codex's own wrapping is taken off.

use serde_json::Value;

use crate::record::{Answer, Image, Input, Kind, tagged};

const ANSWERS: (&str, &str) = (
    "<send_user_message_question_reply>",
    "</send_user_message_question_reply>",
);
/// The editor extension puts open files and selections in front, and then this heading.
const EDITOR_CONTEXT: (&str, &str) = ("# Context from my IDE setup:", "## My request for Codex:");

/// A message as either shape of rollout has it.
#[derive(Default)]
pub struct UserEntry {
    pub text: String,
    pub images: Vec<Image>,
    /// The skills that Codex found named in the text.
    skills: Vec<String>,
}

impl UserEntry {
    pub fn of_item(item: &Value) -> Self {
        let mut message = Self::default();
        let mut texts = Vec::new();
        for part in list(&item["content"]) {
            match part["type"].as_str().unwrap_or("") {
                "text" => texts.extend(part["text"].as_str()),
                "skill" => message.skills.extend(string(&part["name"])),
                "image" | "local_image" => message.images.push(image(&part["path"])),
                _ => {}
            }
        }
        message.text = texts.join("\n");
        message
    }

    pub fn of_event(event: &Value) -> Self {
        let pasted = list(&event["images"]).iter().map(|_| Image { path: None });
        let files = list(&event["local_images"]).iter().map(image);
        Self {
            text: string(&event["message"]).unwrap_or_default(),
            images: pasted.chain(files).collect(),
            skills: Vec::new(),
        }
    }

    /// Whether it is all tagged blocks, which apps write and people do not.
    pub fn is_only_blocks(&self) -> bool {
        let text = self.text.trim();
        !is_answer(text) && self.images.is_empty() && tagged::split_preface(text).1.is_empty()
    }

    /// `was_offered` says whether the model itself worded an answer, as one of its options.
    pub fn into_input(self, was_offered: impl Fn(&str) -> bool) -> Input {
        let text = without_editor_context(&self.text);
        if let Some(answers) = answers(text, was_offered) {
            return answered(answers);
        }
        let first_word = text.split_whitespace().next().unwrap_or("");
        let calls_skill = first_word.strip_prefix('$').is_some_and(|name| {
            name.contains("handoff") || self.skills.iter().any(|skill| skill == name)
        });
        Input {
            kind: if calls_skill {
                Kind::Slash
            } else {
                Kind::Typed
            },
            typed: Some(tagged::mask(text)).filter(|typed| typed != text),
            text: text.to_owned(),
            images: self.images,
            is_turn: true,
            ..Input::default()
        }
    }
}

/// The words of a prompt, as the rollout will have them, if it counts as a turn of the user's.
pub fn as_turn(prompt: &str) -> Option<String> {
    let words = without_editor_context(prompt);
    (!tagged::split_preface(words).1.is_empty()).then(|| words.to_owned())
}

fn without_editor_context(text: &str) -> &str {
    let text = text.trim();
    if !text.starts_with(EDITOR_CONTEXT.0) {
        return text;
    }
    // The last such heading, since a selected file could hold one too.
    match text.rsplit_once(EDITOR_CONTEXT.1) {
        Some((_, request)) => request.trim(),
        None => text,
    }
}

fn is_answer(text: &str) -> bool {
    text.starts_with(ANSWERS.0)
}

pub fn answered(answers: Vec<Answer>) -> Input {
    let line = |answer: &Answer| format!("\"{}\"=\"{}\"", answer.question, answer.answer);
    Input {
        kind: Kind::Answer,
        text: answers.iter().map(line).collect::<Vec<_>>().join(", "),
        answers,
        ..Input::default()
    }
}

/// The questions in a reply are the model's words, so even a reply that cannot be read is no prompt.
fn answers(text: &str, was_offered: impl Fn(&str) -> bool) -> Option<Vec<Answer>> {
    let json = text.strip_prefix(ANSWERS.0)?.trim_end_matches(ANSWERS.1);
    let replies: Value = serde_json::from_str(json).unwrap_or_default();
    let mut answers = Vec::new();
    for reply in list(&replies) {
        let answer = string(&reply["answer"]).unwrap_or_default();
        answers.push(Answer {
            question: string(&reply["question"]).unwrap_or_default(),
            picked: was_offered(&answer),
            answer,
        });
    }
    Some(answers)
}

fn image(path: &Value) -> Image {
    Image { path: string(path) }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}
