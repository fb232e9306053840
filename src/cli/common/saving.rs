//! The flags and the report that `save` and `sleep` share.

use super::{Report, findings_text, receipt_lines};
use crate::app::saving::OnSecret;
use crate::app::saving::ThreadChoice;
use crate::app::saving::{Onward, SaveOptions, SaveOutcome, SavedHandoff, SwapOutlook};
use crate::host::Host;
use crate::record::TurnSet;
use crate::text::count;

#[derive(clap::Args)]
pub struct ThreadFlags {
    /// Start a thread, for unrelated work
    #[arg(long)]
    new: bool,
    /// Continue this thread or handoff; a new name starts a thread
    #[arg(long, value_name = "NAME")]
    thread: Option<String>,
}

#[derive(clap::Args)]
pub struct SaveFlags {
    #[command(flatten)]
    thread: ThreadFlags,
    /// What to do about a secret in the draft
    #[arg(long, value_name = "WHAT")]
    secrets: Option<SecretsFlag>,
    /// Keep only the last N turns of the session's record; 0 keeps none
    #[arg(long, value_name = "N")]
    last_turns: Option<usize>,
    /// Erase these turns from the session's record, such as 4-6,9; `handoff draft` numbers them
    #[arg(long, value_name = "TURNS")]
    omit: Option<TurnSet>,
    /// A label for the area of work, shown in lists
    #[arg(long, value_name = "LABEL")]
    context: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SecretsFlag {
    Redact,
    Keep,
}

impl ThreadFlags {
    pub fn choice(&self) -> ThreadChoice {
        match self.thread.clone() {
            name if self.new => ThreadChoice::New { name },
            Some(name) => ThreadChoice::Named(name),
            None => ThreadChoice::Own,
        }
    }
}

impl SaveFlags {
    pub fn options(self) -> SaveOptions {
        SaveOptions {
            thread: self.thread.choice(),
            on_secret: match self.secrets {
                Some(SecretsFlag::Redact) => OnSecret::Redact,
                Some(SecretsFlag::Keep) => OnSecret::Keep,
                None => OnSecret::Refuse,
            },
            last_turns: self.last_turns,
            omit: self.omit.unwrap_or_default(),
            context: self.context,
            feeling: None,
            swap: false,
        }
    }
}

impl Report for SaveOutcome<SavedHandoff> {
    fn text(&self) -> String {
        match self {
            SaveOutcome::Stored(saved) => saved_text(saved),
            SaveOutcome::Refused(findings) => {
                findings_text(findings) + "Nothing was saved. Fix these and save again."
            }
        }
    }

    fn is_flagged(&self) -> bool {
        matches!(self, SaveOutcome::Refused(_))
    }
}

/// The last lines of a save's output: what happens to the conversation, or else the paste prompt.
pub fn onward_text(onward: &Onward) -> String {
    match onward.swap {
        SwapOutlook::NotAsked => format!(
            "\nPaste prompt, for a chat without the hooks:\n{}",
            onward.paste_prompt
        ),
        SwapOutlook::Expected => "End the turn now, telling the user in one line that the handoff \
                                  will replace the conversation."
            .to_owned(),
        SwapOutlook::Blocked(blocker) => format!(
            "End the turn now, telling the user: {blocker} allows no swap, so type /clear, which \
             gives the same result."
        ),
        SwapOutlook::Uncertain => "End the turn now, telling the user: if the conversation is not \
                                   replaced automatically, type /clear, which gives the same result."
            .to_owned(),
    }
}

fn saved_text(saved: &SavedHandoff) -> String {
    let mut text = receipt_lines([&saved.receipt].into_iter().chain(&saved.links));
    let place = match saved.supersedes {
        Some(_) => format!("number {} of", saved.seq),
        None => "starting".to_owned(),
    };
    let is_for_model = Host::enclosing().is_some();
    text += &if is_for_model {
        format!(
            "Saved {}, {place} thread {}.\n",
            saved.short_path, saved.thread
        )
    } else {
        format!("Saved \"{}\" as {}.\n", saved.title, saved.short_path)
    };
    if saved.sealed.proved > 0 {
        let quotes = count(saved.sealed.proved, "quote");
        text += &format!("{quotes} found in the user's words.\n");
    }
    if saved.sealed.carried > 0 {
        let items = count(saved.sealed.carried, "item");
        text += &format!("{items} passed on from the thread's last handoff.\n");
    }
    if saved.sealed.unchecked > 0 {
        let items = count(saved.sealed.unchecked, "item");
        text += &format!(
            "{items} marked unchecked, as only a running session's own words can be checked.\n"
        );
    }
    for moved in &saved.sealed.moved {
        text += &format!("Moved from {moved}\n");
    }
    for retired in &saved.sealed.retired {
        text += &format!("Retired: {retired}\n");
    }
    for kept in &saved.sealed.kept {
        text += &format!("Kept: {kept}\n");
    }
    for words in &saved.sealed.widened {
        text += &format!("Widened: the file is in a tracked folder, and also quotes \"{words}\"\n");
    }
    if let Some(progress) = &saved.plan {
        text += &format!("Plan: {progress}\n");
    }
    for note in &saved.notes {
        text += &format!("Note: {note}\n");
    }
    if !is_for_model {
        return text + &format!("To pick it up: {}", saved.command);
    }
    text + &onward_text(&saved.onward)
}
