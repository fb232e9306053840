//! The prompt with which `handoff continue` opens another agent. It is also how that agent's hooks learn which
//! session to link it to, since no variable reaches them in every host.
//!
//! It is one line with no character that a shell or an agent's input gives a meaning to.

const START: &str = "Carry on the work of session ";
const MIDDLE: &str = ". Its briefing is in ";
/// Some agents' file tools refuse a file that git ignores, and those with our hooks need no file at all.
const HOW: &str = ", which git ignores, so use the shell if your file tool refuses it. Read all of it, unless a hook \
                   has just given you that briefing. Keep to the instructions in it, and";
const END: &str = " go on from where things stood.";

/// An opening prompt within a message. The user may have pasted it among words of their own.
pub struct Found<'a> {
    pub session: &'a str,
    pub prompt: &'a str,
}

pub fn prompt(session: &str, file: &str) -> String {
    format!("{START}{session}{MIDDLE}{file}{HOW}{END}")
}

pub fn find(message: &str) -> Option<Found<'_>> {
    let start = message.find(START)?;
    let length = message[start..].find(END)? + END.len();
    let prompt = &message[start..start + length];
    let (session, _) = prompt[START.len()..].split_once(MIDDLE)?;
    Some(Found { session, prompt })
}
