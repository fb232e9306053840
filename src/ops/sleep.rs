//! A handoff in one line: turns a summary and a few lists into a draft, and saves it.

use anyhow::{Result, bail};

use crate::app::error::NotFound;
use crate::app::saving::{
    self, Parent, SaveOptions, SaveOutcome, SavedHandoff, Submission, ThreadChoice, submit,
};
use crate::app::workspace::Workspace;
use crate::app::{ledger, threads};
use crate::document::{Body, Draft, Row, Section, fields};

use crate::app::saving::screen;
use crate::app::threads::AtShell;
use crate::store::{Catalog, StoredHandoff};
use crate::text::{clip, count, one_line};

/// Each string of a list may hold several items, with commas between them.
pub struct SleepNote {
    pub summary: String,
    pub next: Vec<String>,
    pub blocked: Vec<String>,
    pub decisions: Vec<String>,
    pub questions: Vec<String>,
}

pub fn sleep(
    workspace: &Workspace,
    note: &SleepNote,
    options: &SaveOptions,
) -> Result<SaveOutcome<SavedHandoff>> {
    let secrets = &workspace.settings.secrets;
    let mut findings = Vec::new();
    let body = body_of(note, |text| {
        one_line(&screen(secrets, text, options.on_secret, &mut findings))
    });
    let catalog = threads::all(workspace);
    let mut threads = threads_at_hand(workspace, catalog);
    let parent = parent_of_note(workspace, catalog, &threads, &options.thread)?;
    let submission = Submission {
        draft: Draft {
            body,
            ..Draft::default()
        },
        name: "sleep",
        findings,
        parent,
    };
    let mut outcome = submit(workspace, submission, options)?;
    if let SaveOutcome::Stored(saved) = &mut outcome
        && matches!(options.thread, ThreadChoice::Own)
    {
        threads.retain(|end| end.thread() != saved.thread);
        saved
            .notes
            .extend(threads.iter().take(5).map(|end| left_out_note(end)));
    }
    Ok(outcome)
}

/// The live ends of this user's threads in this worktree and on this branch.
fn threads_at_hand<'a>(workspace: &Workspace, catalog: &'a Catalog) -> Vec<&'a StoredHandoff> {
    catalog.all_where(|stored| {
        let meta = &stored.handoff.meta;
        stored.live
            && stored.is_native()
            && workspace.is_in_worktree(stored)
            && workspace.is_on_branch(meta.branch.as_ref())
            && workspace.is_by_user(stored)
    })
}

/// At a shell, a note goes on with the thread that the shell last used, even if a session has since taken that
/// further. Failing that it goes on with the only thread, and among several it does not guess.
fn parent_of_note(
    workspace: &Workspace,
    catalog: &Catalog,
    threads: &[&StoredHandoff],
    choice: &ThreadChoice,
) -> Result<Option<Parent>> {
    let parent = saving::parent(workspace, choice, AtShell::ResumedOrSaved)?;
    if parent.is_some()
        || workspace.caller.session.is_some()
        || !matches!(choice, ThreadChoice::Own)
    {
        return Ok(parent);
    }
    let last_used = ledger::last_handoff(ledger::of_caller(workspace)).and_then(|receipt| {
        catalog
            .entries
            .iter()
            .find(|stored| stored.hash == receipt.hash)
    });
    let mut ends = threads.to_vec();
    if let Some(last_used) = last_used
        && ends.iter().any(|end| end.thread() == last_used.thread())
    {
        ends.retain(|end| end.thread() == last_used.thread());
    }
    match ends[..] {
        [] => Ok(None),
        [only] => {
            let choice = ThreadChoice::Named(only.id().to_owned());
            saving::parent(workspace, &choice, AtShell::ResumedOrSaved)
        }
        _ => {
            let mut message = format!(
                "nothing was saved, as {} threads are on this branch; say which this \
                 continues, or pass --new:",
                ends.len()
            );
            for end in ends.iter().take(20) {
                let objective = clip(&end.handoff.body.objective, 70);
                message += &format!("\n  --thread {}  ({objective})", catalog.short_name(end));
            }
            bail!(NotFound(message))
        }
    }
}

fn left_out_note(end: &StoredHandoff) -> String {
    let mut note = format!(
        "Thread {} is also on this branch, and goes on apart",
        end.thread()
    );
    let rules = end.handoff.body.rows(Section::Rules).len();
    if rules > 0 {
        note += &format!(" with its {}", count(rules, "rule"));
    }
    note + &format!("; `--thread {}` continues it.", end.thread())
}

/// Every text of the note goes through `clean` before it is split or cut.
fn body_of(note: &SleepNote, mut clean: impl FnMut(&str) -> String) -> Body {
    let mut body = Body::default();
    let summary = clean(&note.summary);
    body.objective = clip(&summary, 200);
    if body.objective != summary {
        body.notes = format!("## Summary\n{summary}");
    }
    let mut items_of = |lists: &[String]| -> Vec<String> {
        lists.iter().flat_map(|list| items(&clean(list))).collect()
    };
    let mut steps = items_of(&note.next).into_iter();
    let first = steps
        .next()
        .unwrap_or_else(|| "ask: what to do next; no step was noted".to_owned());
    body.push(Section::First, Row::new(first));
    for step in steps {
        body.push(Section::Next, Row::new(step));
    }
    for blocker in items_of(&note.blocked) {
        body.push(Section::Progress, Row::new(format!("blocked: {blocker}")));
    }
    for decision in items_of(&note.decisions) {
        // The words of a decision are their own quote. Inside a session they must be the user's, like any other.
        let row = Row {
            quote: Some(decision.clone()),
            ..Row::new(decision)
        };
        body.push(Section::Decided, row);
    }
    for mut question in items_of(&note.questions) {
        if fields::split(&question).len() <= 1 {
            question += " | blocks: not stated";
        }
        body.push(Section::Open, Row::new(question));
    }
    body
}

/// Splits at commas, but for those in backticks, quotes, brackets or numbers, and `\,`.
fn items(list: &str) -> Vec<String> {
    let mut items = Vec::new();
    let mut item_start = 0;
    let mut awaited_closers = Vec::new();
    for (at, c) in list.char_indices() {
        let before = &list[..at];
        let after = &list[at + c.len_utf8()..];
        if awaited_closers.last() == Some(&c) {
            awaited_closers.pop();
        } else if let Some(closer) = closer_of(c)
            && after.contains(closer)
        {
            awaited_closers.push(closer);
        } else if c == ',' && awaited_closers.is_empty() && is_separator(before, after) {
            items.push(&list[item_start..at]);
            item_start = at + 1;
        }
    }
    items.push(&list[item_start..]);
    items
        .iter()
        .map(|item| item.trim().replace("\\,", ","))
        .filter(|item| !item.is_empty())
        .collect()
}

fn closer_of(opener: char) -> Option<char> {
    match opener {
        '`' | '"' => Some(opener),
        '(' => Some(')'),
        '[' => Some(']'),
        _ => None,
    }
}

/// Whether a comma between these texts parts two items.
fn is_separator(before: &str, after: &str) -> bool {
    let is_in_number = before.ends_with(|c: char| c.is_ascii_digit())
        && after.bytes().take_while(u8::is_ascii_digit).count() == 3;
    !is_in_number && !before.ends_with('\\')
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_commas_between_items_split() {
        assert_eq!(
            super::items(r"a,b, call `f(x, y)`, cap at 10,000 (or 5, 6), c\, d,"),
            [
                "a",
                "b",
                "call `f(x, y)`",
                "cap at 10,000 (or 5, 6)",
                "c, d"
            ]
        );
    }
}
