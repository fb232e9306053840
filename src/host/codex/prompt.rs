//! What a message holds, once the wrapping of Codex and its apps is taken off.

use std::path::Path;

use serde_json::Value;

use super::rows::{Payload, list, string};
use crate::record::{Answer, IMAGE_ONLY, Image, Input, Kind, PASTE, tagged};
use crate::sys::files;
use crate::text::is_our_skill;

const ANSWERS: (&str, &str) = (
    "<send_user_message_question_reply>",
    "</send_user_message_question_reply>",
);
/// How the prompt starts that Codex sends for `/init`, and that the rollout does not mark.
const INIT: &str = "Generate a file named AGENTS.md that serves as a contributor guide";

/// A message as either shape of rollout has it.
#[derive(Default)]
pub struct UserEntry {
    pub text: String,
    images: Vec<Image>,
    /// The name and path of each skill that the user picked.
    pub skills: Vec<(String, String)>,
}

/// A prompt that Codex writes when the user approves a plan.
pub enum Approval<'a> {
    /// Of the plan that was just proposed.
    Latest,
    Quoted(&'a str),
    InFile(&'a Path),
}

impl UserEntry {
    pub fn of(message: &Payload) -> Self {
        let image = |path: &Value| Image { path: string(path) };
        let mut entry = Self::default();
        entry
            .images
            .resize_with(list(&message.images.value()).len(), Image::default);
        entry
            .images
            .extend(list(&message.local_images.value()).iter().map(image));
        let content = message.content.value();
        let mut texts = Vec::new();
        for part in list(&content) {
            match part["type"].as_str().unwrap_or("") {
                "text" => texts.extend(part["text"].as_str()),
                "image" | "local_image" => entry.images.push(image(&part["path"])),
                "skill" => {
                    let [name, path] = ["name", "path"].map(|key| string(&part[key]));
                    entry.skills.extend(name.zip(path.or(Some(String::new()))));
                }
                _ => {}
            }
        }
        entry.text = texts.join("\n") + &message.message.text();
        entry
    }

    /// `None` if it is all an app's, with no words or image of the user's. `was_offered` says whether the model
    /// itself worded an answer, as one of its options.
    pub fn input(&self, was_offered: impl Fn(&str) -> bool) -> Option<Input> {
        let (_, request) = split_request(&self.text);
        if let Some(answers) = answers(request, was_offered) {
            return Some(answered(answers));
        }
        if self.images.is_empty() && tagged::split_preface(request).1.is_empty() {
            return None;
        }
        let init = request.starts_with(INIT).then(|| "/init".to_owned());
        let linked = without_skill_link(request).or(init);
        let is_skill =
            |name: &str| is_our_skill(name) || self.skills.iter().any(|(skill, _)| skill == name);
        let first_word = request.split_whitespace().next().unwrap_or("");
        let kind = if linked.is_some() || first_word.strip_prefix('$').is_some_and(is_skill) {
            Kind::Slash
        } else {
            Kind::Typed
        };
        let (text, typed) = match linked.as_deref().unwrap_or(request) {
            "" => (IMAGE_ONLY, PASTE.to_string()),
            text => (text, typed_part(text)),
        };
        Some(Input {
            kind,
            typed: (typed != text).then_some(typed),
            text: text.to_owned(),
            images: self.images.clone(),
            is_turn: true,
            ..Input::default()
        })
    }
}

impl<'a> Approval<'a> {
    pub fn of(message: &'a str) -> Option<Self> {
        // A plan can hold a request heading of its own.
        Self::of_request(message.trim()).or_else(|| Self::of_request(split_request(message).1))
    }

    fn of_request(text: &'a str) -> Option<Self> {
        if text == "Implement the plan." {
            return Some(Self::Latest);
        }
        if let Some(plan) = text.strip_prefix("PLEASE IMPLEMENT THIS PLAN:") {
            return Some(Self::Quoted(plan.trim()));
        }
        if text.starts_with("A previous agent produced the plan below") {
            return Some(Self::Quoted(text.split_once("\n\n")?.1.trim()));
        }
        let path = text.strip_prefix("Read the approved plan at ")?;
        let path = Path::new(path.strip_suffix(" and implement it.")?);
        path.ends_with("approved-plan.md")
            .then_some(Self::InFile(path))
    }

    /// The plan, if the prompt holds it or names a file that does.
    pub fn plan(&self) -> Option<String> {
        match self {
            Self::Latest => None,
            Self::Quoted(plan) => Some((*plan).to_owned()),
            Self::InFile(path) => {
                let plan = files::read_text(path, files::DRAFT_BYTES).ok()??;
                Some(plan.trim().to_owned())
            }
        }
    }
}

/// The words of a prompt, as the rollout will have them, if it counts as a turn of the user's.
pub fn as_turn(prompt: &str) -> Option<String> {
    let entry = UserEntry {
        text: prompt.to_owned(),
        ..UserEntry::default()
    };
    let input = entry.input(|_| false)?;
    input.is_turn.then_some(input.text)
}

/// What an app put in front, such as open files and selections, and the request. The last heading counts, since a
/// selected file can hold one too, but none in a fence, which the user pasted.
pub fn split_request(message: &str) -> (&str, &str) {
    let has_open_fence = |text: &str| text.lines().filter(|line| is_fence(line)).count() % 2 == 1;
    let mut start = message.len();
    for line in message.split_inclusive('\n').rev() {
        start -= line.len();
        if let Some(length) = request_heading(line) {
            let (before, request) = (&message[..start], &message[start + length..]);
            if !(has_open_fence(before) && has_open_fence(request)) {
                return (before.trim(), request.trim());
            }
        }
    }
    ("", message.trim())
}

/// A request with [`PASTE`] for what was not typed. A heading that is still in it stands in a fence, which may as
/// well have been left open by an app's selection. So nothing up to the end of that fence counts.
fn typed_part(request: &str) -> String {
    let (mut at, mut start, mut is_in_doubt) = (0, 0, false);
    for line in request.split_inclusive('\n') {
        at += line.len();
        is_in_doubt |= request_heading(line).is_some();
        if is_in_doubt {
            (start, is_in_doubt) = (at, !is_fence(line));
        }
    }
    match start {
        0 => tagged::mask(request),
        _ => format!("{PASTE}{}", tagged::mask(&request[start..])),
    }
}

fn is_fence(line: &str) -> bool {
    let rest = line.trim_start().strip_prefix("```");
    rest.is_some_and(|rest| !rest.trim_start_matches('`').contains('`'))
}

/// The length of a line's `## My request:` or `## My request for Codex:`, at any level and for any name.
fn request_heading(line: &str) -> Option<usize> {
    let (heading, length) = match line.split_once(':') {
        Some((heading, _)) => (heading, heading.len() + 1),
        None => (line, line.len()),
    };
    let title = heading
        .trim()
        .strip_prefix('#')?
        .trim_start_matches('#')
        .to_lowercase();
    match title.split_whitespace().collect::<Vec<_>>()[..] {
        ["my", "request"] if length > heading.len() => Some(length),
        ["my", "request", "for", _] => Some(length),
        _ => None,
    }
}

/// The app writes `$name` as `[$name](/path/SKILL.md)`.
fn without_skill_link(text: &str) -> Option<String> {
    let (name, rest) = text.strip_prefix("[$")?.split_once("](")?;
    let (path, arguments) = rest.split_once("SKILL.md")?;
    let arguments = arguments.trim_start_matches('>').strip_prefix(')')?;
    let is_one_link = !name.contains(char::is_whitespace) && !path.contains(['\n', ']']);
    is_one_link.then(|| format!("${name} {}", arguments.trim()).trim().to_owned())
}

/// The agent's text without its orders to the app, such as `::git-push{cwd="…"}`. One with a body is a comment
/// for the user, and stays.
pub fn without_directives(text: &str) -> String {
    let is_directive = |rest: &str| {
        let Some((name, attributes)) = rest.trim_end().split_once('{') else {
            return false;
        };
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        let is_closed =
            attributes == "}" || (attributes.contains('=') && attributes.ends_with('}'));
        is_name && is_closed && !attributes.contains("body=")
    };
    let (mut kept, mut is_code) = (String::new(), false);
    for line in text.split_inclusive('\n') {
        is_code ^= line.trim_start().starts_with("```");
        let start = memchr::memmem::find_iter(line.as_bytes(), "::")
            .filter(|at| !is_code && (*at == 0 || line[..*at].ends_with(' ')))
            .take(3)
            .find(|at| is_directive(&line[at + 2..]));
        match start.map(|at| line[..at].trim_end()) {
            None => kept += line,
            Some("") => {}
            Some(words) => kept += &format!("{words}\n"),
        }
    }
    kept.truncate(kept.trim_end().len());
    kept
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
