//! How a step is written: a line that says what it was, and under it as much of its text as there is room for.

use super::page::{Entry, WHOLE};
use super::{cut, quote};
use crate::record::{Outcome, Step, Tool};
use crate::text::{ends, is_on_drive};

/// How much of a command or of a call's arguments is shown before any of its text.
const SUBJECT_CHARS: usize = 140;

/// The folders that paths are given from.
#[derive(Clone, Copy)]
pub struct Roots<'a>(pub [&'a str; 2]);

/// `steps` is one step, or several that share a line. `is_repeat` says that a later step has the same text.
pub fn entry<'a>(steps: &'a [Step], is_repeat: bool, roots: Roots) -> Entry<'a> {
    let step = &steps[0];
    let mut subjects: Vec<String> = steps.iter().map(|step| subject(step, roots)).collect();
    subjects.dedup();
    let subject = subjects.join(", ");
    let label = label(step);
    let note = match step {
        Step { withheld: true, .. } if step.tool != Tool::Read => " (its text is not kept)",
        Step {
            tool: Tool::Skill, ..
        } => " (its text is not in this briefing)",
        _ if is_repeat => " (the same again below)",
        _ => "",
    };
    let (detail, output) = match step.tool {
        _ if is_repeat => ("", String::new()),
        Tool::Search => {
            let hits = step
                .output
                .lines()
                .map(|hit| roots.within(hit).unwrap_or(hit));
            (step.detail.as_str(), Vec::from_iter(hits).join("\n"))
        }
        _ => (step.detail.as_str(), step.output.clone()),
    };
    let is_cuttable = matches!(step.tool, Tool::Run | Tool::Other(_));
    let subject_chars = if is_cuttable { SUBJECT_CHARS } else { WHOLE };
    let (detail_length, output_length) = (cut::length(detail), cut::length(&output));
    let length =
        (detail_length + output_length).max(cut::length(&subject).saturating_sub(subject_chars));
    Entry::new(length, move |chars| {
        // The detail of a command is all of it, so its line need not grow.
        let subject = quote::line(
            &subject,
            subject_chars.saturating_add(if detail.is_empty() { chars } else { 0 }),
        );
        let mut text = format!("[{label}] {subject}{note}").trim_end().to_owned();
        // What came of a step counts for more than what it was given.
        let for_output =
            output_length.min((chars * 2 / 3).max(chars.saturating_sub(detail_length)));
        let mark = if step.tool.changes_a_file() { "" } else { "> " };
        if chars > for_output {
            text += &quote::indented(&ends(detail, chars - for_output, 0), mark);
        }
        if for_output > 0 {
            text += &quote::indented(&step.outcome.excerpt(&output, for_output), "");
        }
        text
    })
}

/// Whether two steps in a row can share a line.
pub fn share_a_line(step: &Step, next: &Step) -> bool {
    let is_bare = |step: &Step| {
        step.outcome == Outcome::Done && step.detail.is_empty() && step.output.is_empty()
    };
    step.tool == next.tool
        && matches!(step.tool, Tool::Read | Tool::Skill)
        && is_bare(step)
        && is_bare(next)
}

fn label(step: &Step) -> String {
    let tool = match &step.tool {
        Tool::Read => "read",
        Tool::Search => "search",
        Tool::Edit => "edit",
        Tool::Write => "write",
        Tool::Delete => "delete",
        Tool::Run => "ran",
        Tool::Subagent => "subagent",
        Tool::Skill => "skill",
        Tool::Web => "web",
        // The name is not ours, and must not pass for another label.
        Tool::Other(name) => &format!("tool {}", quote::line(name, 80).replace(']', "")),
    };
    match (step.outcome, step.exit_code) {
        (Outcome::NoResult, _) => format!("{tool}, no result"),
        (Outcome::Started, _) => format!("{tool}, in the background"),
        (_, Some(code)) => format!("{tool}, exit {code}"),
        (Outcome::Failed, None) => format!("{tool}, failed"),
        (Outcome::Done, None) => tool.to_owned(),
    }
}

fn subject(step: &Step, roots: Roots) -> String {
    let subject = step.subject.as_str();
    if step.tool != Tool::Run {
        return roots
            .within(subject)
            .map_or_else(|| roots.strip(subject), str::to_owned);
    }
    match subject
        .strip_prefix("cd ")
        .and_then(|rest| rest.split_once(" && "))
    {
        Some((folder, rest)) if roots.0.contains(&folder.trim_matches(['"', '\''])) => rest,
        _ => subject,
    }
    .to_owned()
}

impl Roots<'_> {
    /// The rest of `path` after a root.
    pub fn within(self, path: &str) -> Option<&str> {
        self.0.iter().find_map(|root| within(path, root))
    }

    /// A text in which each later word that starts with a root is given from there.
    fn strip(self, text: &str) -> String {
        let mut text = text.to_owned();
        for root in self.0.iter().filter(|root| root.len() > 1) {
            text = text
                .replace(&format!(" {root}/"), " ")
                .replace(&format!(" {root}\\"), " ");
        }
        text
    }
}

/// The rest of `path` after `folder`. On a Windows drive, neither letter case nor the kind of slash matters.
pub fn within<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let (start, rest) = path.split_at_checked(folder.len())?;
    let plain = |path: &str| path.replace('\\', "/").to_lowercase();
    if !folder.is_empty()
        && (start == folder || (is_on_drive(folder) && plain(start) == plain(folder)))
    {
        rest.strip_prefix(['/', '\\'])
    } else {
        None
    }
}
