//! Decides whose words a row under the user's role holds. The host's mark on the row counts first. Only in a
//! transcript that has no marks does the text decide, and then what looks like nobody else's is the user's.

use serde::{Deserialize, Serialize};

use super::machine_text;
use crate::host::claude::prompt;
use crate::host::claude::rows::{Content, Raw, TranscriptRow, decode, text_of};
use crate::record::tagged;
use crate::record::{
    Event, IMAGE_ONLY, Image, Input, Kind, PASTE, Predecessor, QueueStep, TriggerKind,
};

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Authorship {
    /// The transcript has marked a row as a person's, so it would mark the others too.
    marks_humans: bool,
}

/// What the host says of a row's author.
#[derive(Clone, Copy, PartialEq)]
enum Mark<'a> {
    /// Typed at the host's own prompt.
    Keyboard,
    /// A person's, perhaps through an app that adds text of its own.
    Human,
    /// Nothing, and that is usual for such a row.
    Absent,
    /// Nothing, where a person's row would have been marked.
    Missing,
    /// The host's own aside to the model.
    Aside,
    /// A machine's, of this kind.
    Machine(&'a str),
}

impl Authorship {
    /// Reads the text of a user row. `about` is the call whose result shares the row.
    pub fn user_row(
        &mut self,
        row: &TranscriptRow,
        content: &Content,
        text: &str,
        about: Option<String>,
        emit: &mut dyn FnMut(Event),
    ) {
        self.marks_humans |= row.is_marked_human();
        let images = content.blocks_of("image").count();
        let text = prompt::without_preface(text);
        if text.is_empty() && (images == 0 || about.is_some()) {
            return;
        }
        let mut mark = self.mark_of(row);
        // The host marks neither commands nor notes on a call.
        if mark == Mark::Missing && (about.is_some() || prompt::is_command(text)) {
            mark = Mark::Absent;
        }
        if text.starts_with(prompt::INTERRUPT) && mark != Mark::Keyboard {
            emit(Event::Interrupted);
        } else if row.plan_content.is_some()
            || (text.starts_with(prompt::PLAN)
                && matches!(mark, Mark::Absent | Mark::Machine("auto-continuation")))
        {
            plan(row, text, emit);
        } else if let Some((input, attached)) = read(text, images, mark) {
            emit(Event::Said(match about {
                Some(about) => Input {
                    kind: Kind::ApprovalNote,
                    about: Some(about),
                    is_turn: false,
                    ..input
                },
                None => input,
            }));
            tell_attached(attached, emit);
        } else {
            emit(Event::Machine(
                queue_text(machine_text::without_wrapping(text)).to_owned(),
            ));
            tell_machine_text(text, mark, about.is_none(), emit);
        }
    }

    /// Reads an attachment, if it is a message that was shown to the model in mid-turn.
    pub fn attachment(&self, row: &TranscriptRow, emit: &mut dyn FnMut(Event)) {
        let Some(attachment) = row.queued_command() else {
            return;
        };
        let mark = match (
            attachment.origin.as_ref().and_then(|origin| origin.kind),
            attachment.command_mode,
        ) {
            (Some(kind), _) if kind != "human" => Mark::Machine(kind),
            (_, Some(mode)) if mode != "prompt" => Mark::Machine(mode),
            _ if attachment.is_meta == Some(true) => Mark::Aside,
            (Some(_), _) => Mark::Human,
            (None, _) if self.marks_humans => Mark::Missing,
            (None, _) => Mark::Absent,
        };
        let text = text_of(attachment.prompt);
        let text = prompt::without_preface(&text);
        if let Some((input, attached)) = read(text, count_images(attachment.prompt), mark)
            && let Some(input) = prompt::as_queued(input)
        {
            emit(Event::Queue(QueueStep::Shown(input)));
            tell_attached(attached, emit);
        } else {
            emit(Event::Queue(QueueStep::Disowned(
                queue_text(text).to_owned(),
            )));
            tell_machine_text(text, mark, false, emit);
        }
    }

    fn mark_of<'a>(&self, row: &TranscriptRow<'a>) -> Mark<'a> {
        match (row.origin_kind(), row.prompt_source) {
            (Some(kind), _) if kind != "human" => Mark::Machine(kind),
            _ if row.is_meta == Some(true) && row.prompt_source.is_none() => Mark::Aside,
            _ if row.row_source == Some("hook") => Mark::Aside,
            (_, Some("system")) => Mark::Machine("system"),
            _ if row.is_meta == Some(true) => Mark::Machine("system"),
            (_, Some("typed" | "queued")) => Mark::Keyboard,
            (Some(_), _) => Mark::Human,
            // A headless run has no origin, also when it resumes a session that had.
            (None, Some("sdk")) => Mark::Absent,
            (None, source)
                if source.is_some() || self.marks_humans || row.row_source == Some("recorded") =>
            {
                Mark::Missing
            }
            (None, _) => Mark::Absent,
        }
    }
}

/// The queue's rows rarely name an author, so the text decides until the message is delivered.
pub fn queue_operation(row: &TranscriptRow, emit: &mut dyn FnMut(Event)) {
    let text = text_of(row.content);
    let text = prompt::without_preface(&text);
    let step = match row.operation {
        // Older hosts queue a note of each background task, and may never take it out. Counting it would
        // give the next removal to the wrong message.
        Some("enqueue") if text.starts_with(prompt::TASK_NOTE) => None,
        Some("enqueue") => {
            let mark = match row.origin_kind() {
                Some("human") => Mark::Human,
                Some(kind) => Mark::Machine(kind),
                None => Mark::Absent,
            };
            let input = read(text, count_images(row.content), mark)
                .and_then(|(input, _)| prompt::as_queued(input));
            let text = input
                .as_ref()
                .map_or(queue_text(text), |input| &input.text)
                .to_owned();
            Some(QueueStep::Add { text, input })
        }
        Some("dequeue") => Some(QueueStep::Next),
        Some("remove") if text.is_empty() => Some(QueueStep::Remove(None)),
        Some("remove") => Some(QueueStep::Remove(Some(queue_text(text).to_owned()))),
        Some("popAll") => Some(QueueStep::TakenBack),
        _ => None,
    };
    machine_text::tell_of_tasks(text, emit);
    if let Some(step) = step {
        emit(Event::Queue(step));
    }
}

/// The user's input in a message, and the tagged blocks that an app put before it. `None` if it has none.
fn read<'a>(text: &'a str, images: usize, mark: Mark) -> Option<(Input, &'a str)> {
    let is_persons = match mark {
        Mark::Keyboard | Mark::Human => true,
        Mark::Absent => !prompt::is_machines(text),
        Mark::Missing | Mark::Aside | Mark::Machine(_) => false,
    };
    if !is_persons {
        return None;
    }
    let is_command = match mark {
        Mark::Keyboard | Mark::Human => prompt::is_whole_command(text),
        _ => prompt::is_command(text),
    };
    if is_command {
        return Some((prompt::command(text)?, ""));
    }
    let (attached, words) = match mark {
        Mark::Keyboard => ("", text),
        _ => tagged::split_preface(text),
    };
    let (words, paths) = prompt::without_image_paths(words);
    let mut input = match (words.is_empty(), images) {
        (true, 0) => return None,
        (true, _) => Input {
            typed: Some(PASTE.to_string()),
            ..prompt::input(Kind::Typed, IMAGE_ONLY)
        },
        (false, _) => prompt::input(Kind::Typed, words),
    };
    input.is_turn = true;
    input.images = paths
        .into_iter()
        .map(|path| Image { path: Some(path) })
        .collect();
    input
        .images
        .resize_with(images.max(input.images.len()), Image::default);
    Some((input, attached))
}

/// The text by which a message is known in the queue.
fn queue_text(text: &str) -> &str {
    match tagged::split_preface(text) {
        (_, "") => text,
        (_, words) => words,
    }
}

fn tell_attached(attached: &str, emit: &mut dyn FnMut(Event)) {
    if !attached.is_empty() {
        emit(Event::Trigger {
            kind: TriggerKind::Attached,
            text: attached.to_owned(),
            opens_turn: false,
        });
    }
}

fn tell_machine_text(text: &str, mark: Mark, opens_turn: bool, emit: &mut dyn FnMut(Event)) {
    if let ("", paths) = prompt::without_image_paths(text) {
        for path in paths {
            emit(Event::ImagePath(path));
        }
        return;
    }
    let origin = match mark {
        Mark::Machine(kind) => Some(kind),
        _ => None,
    };
    match machine_text::trigger(text, origin) {
        // An aside is a skill's body or a reminder, unless it is plainly something else.
        Some((TriggerKind::Unrecognised, _)) if mark == Mark::Aside => {}
        Some((kind, text)) => emit(Event::Trigger {
            kind,
            text,
            opens_turn,
        }),
        None => {}
    }
    machine_text::tell_of_tasks(text, emit);
}

/// A plan that was approved with "clear context" is the next session's first prompt.
fn plan(row: &TranscriptRow, text: &str, emit: &mut dyn FnMut(Event)) {
    let (plan, postscript) = text.rsplit_once(prompt::AFTER_PLAN).unwrap_or((text, ""));
    let session = prompt::session_named(postscript).map(str::to_owned);
    emit(Event::Follows(Predecessor::Plan { session }));
    let approved = plan.strip_prefix(prompt::PLAN).unwrap_or(plan).trim();
    emit(Event::Said(Input {
        typed: Some(approved.to_owned()),
        ..prompt::input(Kind::Plan, text)
    }));
    let note: String = decode(row.plan_feedback).unwrap_or_default();
    if !note.trim().is_empty() {
        let about = Some("the plan".to_owned());
        emit(Event::Said(Input {
            about,
            ..prompt::input(Kind::ApprovalNote, note.trim())
        }));
    }
}

fn count_images(content: Raw) -> usize {
    match content.map(|raw| serde_json::from_str::<Content>(raw.get())) {
        Some(Ok(content)) => content.blocks_of("image").count(),
        _ => 0,
    }
}
