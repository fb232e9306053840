//! `handoff show`: one handoff or one session, whole.

use anyhow::Result;
use serde_json::{Map, json};

use super::{Untyped, list, recover};
use crate::briefing::{NO_BUDGET, messages};
use crate::document::{Body, markdown};
use crate::ops::conversation::Conversation;
use crate::ops::error::NotFound;
use crate::ops::select;
use crate::store::StoredHandoff;
use crate::sys::files;

#[derive(clap::Args)]
pub struct Args {
    /// A handoff's id or file, or a session's id [default: this session's handoff, else the only candidate]
    id: Option<String>,
    /// Print what the user said in the session that saved the handoff
    #[arg(long)]
    words: bool,
}

pub fn run(conversation: &Conversation, args: &Args) -> Result<Untyped> {
    let workspace = conversation.workspace;
    let entry = match (
        select::pick(
            conversation,
            &workspace.store.everything(),
            args.id.as_deref(),
        ),
        &args.id,
    ) {
        (Err(error), Some(name)) if error.is::<NotFound>() => {
            return session(
                conversation,
                &recover::find(conversation, name).ok_or(error)?,
            );
        }
        (entry, _) => entry?,
    };
    if args.words {
        let record = conversation.record_of(&entry);
        let lines: Vec<String> = record
            .user_messages()
            .into_iter()
            .map(messages::whole)
            .collect();
        anyhow::ensure!(
            !lines.is_empty(),
            NotFound(format!(
                "no words of this user's were kept with {}",
                entry.id()
            ))
        );
        return Ok(Untyped::lines(
            &lines,
            json!({ "id": entry.id(), "said": record.user_messages() }),
        ));
    }
    handoff(conversation, &entry)
}

fn handoff(conversation: &Conversation, entry: &StoredHandoff) -> Result<Untyped> {
    let store = &conversation.workspace.store;
    let text = store.read(&entry.path)?.1;
    let plan = files::read_text(&entry.plan_file(), files::HANDOFF_BYTES)
        .ok()
        .flatten()
        .filter(|_| store.is_safe(&entry.plan_file()));
    let mut json = list::summary(conversation, entry);
    let details = json!({ "why": entry.handoff.body.why, "sections": sections(&entry.handoff.body), "meta": entry.handoff.meta, "plan": plan, "text": text });
    json.as_object_mut()
        .into_iter()
        .for_each(|json| json.extend(details.as_object().cloned().unwrap_or_default()));
    Ok(Untyped::new(
        plan.map_or_else(|| text.clone(), |plan| format!("{text}\n{plan}")),
        json,
    ))
}

fn session(conversation: &Conversation, id: &str) -> Result<Untyped> {
    let briefing = recover::briefing(
        conversation,
        id,
        "on request, from a session's transcript and git",
    )?
    .0;
    let text = briefing.render(NO_BUDGET);
    Ok(Untyped::new(
        text.clone(),
        json!({ "session": id, "snapshot": briefing.snapshot, "text": text }),
    ))
}

/// Rows by section, the notes' own sections included, under names in snake case.
fn sections(body: &Body) -> Map<String, serde_json::Value> {
    let key = |name: &str| crate::text::words(name).collect::<Vec<_>>().join("_");
    let mut sections: Vec<(String, Vec<_>)> = body
        .sections
        .iter()
        .map(|(section, rows)| (key(section.name()), rows.clone()))
        .collect();
    let lines: Vec<&str> = body.notes.lines().collect();
    let parts = markdown::parts(&body.notes);
    let top = parts
        .iter()
        .skip(1)
        .map(|part| part.level)
        .min()
        .unwrap_or(0);
    let mut name = String::new();
    for part in parts.iter().filter(|part| !part.lines.is_empty()) {
        let from = if part.level > top {
            part.lines.start
        } else {
            part.body_from
        };
        if part.level <= top || name.is_empty() {
            name = Some(key(&part.heading))
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| "notes".to_owned());
        }
        let mut rows = markdown::rows(&lines[from..part.lines.end], 0);
        match sections.iter_mut().find(|section| section.0 == name) {
            // Free text never joins the rows of a checked section.
            Some(_) if crate::document::Section::named(&name).is_some() => {
                sections.push((format!("notes_{name}"), rows))
            }
            Some(section) => section.1.append(&mut rows),
            None => sections.push((name.clone(), rows)),
        }
    }
    sections
        .into_iter()
        .map(|(name, rows)| (name, json!(rows)))
        .collect()
}
