//! A patch as steps, one for each file.

use serde_json::Value;

use crate::record::{Action, Given, Tool};
use crate::text::is_on_drive;

const HEADINGS: [(&str, Tool); 3] = [
    ("Add File: ", Tool::Write),
    ("Update File: ", Tool::Edit),
    ("Delete File: ", Tool::Delete),
];

/// From the patch as the model wrote it.
pub fn steps(id: &str, patch: &str, folder: Option<&str>) -> Vec<Action> {
    let mut steps: Vec<Action> = Vec::new();
    for section in patch.split("\n*** ") {
        let (heading, lines) = section.split_once('\n').unwrap_or((section, ""));
        for (mark, tool) in HEADINGS {
            if let Some(path) = heading.strip_prefix(mark) {
                steps.push(Action::new(id, tool, &within(folder, path.trim())));
            }
        }
        if let Some(step) = steps.last_mut() {
            if let Some(path) = heading.strip_prefix("Move to: ") {
                step.subject += &format!(" -> {}", path.trim());
            }
            add_hunks(step, lines);
        }
    }
    steps
}

pub fn first_file(patch: &str, folder: Option<&str>) -> Option<String> {
    let (_, rest) = patch.split_once(" File: ")?;
    Some(within(folder, rest.lines().next()?.trim()))
}

/// From Codex's account of what a patch did to one file.
pub fn step_of_change(id: &str, path: &str, change: &Value) -> Action {
    let text = |key: &str| change[key].as_str().unwrap_or("");
    let mut step = Action::new(id, Tool::Edit, path);
    match text("type") {
        "add" => {
            step.tool = Tool::Write;
            step.given = Given::Replacements(vec![(String::new(), text("content").to_owned())]);
        }
        "delete" => step.tool = Tool::Delete,
        _ => add_hunks(&mut step, text("unified_diff")),
    }
    step
}

/// The files in the output of a patch that applied.
pub fn edited<'a>(output: &'a str, folder: Option<&'a str>) -> impl Iterator<Item = String> {
    let listed = output.strip_prefix("Success. Updated the following files:\n");
    let lines = listed.unwrap_or("").lines();
    lines.filter_map(move |line| Some(within(folder, line.split_once(' ')?.1)))
}

/// Spelled as on the system that wrote the rollout, which need not be this one.
pub fn within(folder: Option<&str>, path: &str) -> String {
    let is_of_windows = |path: &str| path.starts_with('\\') || is_on_drive(path);
    let path = path.trim_start_matches("./");
    match folder.filter(|_| !path.starts_with('/') && !is_of_windows(path)) {
        None | Some("") => path.to_owned(),
        Some(folder) if is_of_windows(folder) => {
            format!("{}\\{path}", folder.trim_end_matches('\\')).replace('/', "\\")
        }
        Some(folder) => format!("{}/{path}", folder.trim_end_matches('/')),
    }
}

/// Unchanged lines are on both sides, since they can show that the line beside them is a secret.
fn add_hunks(step: &mut Action, diff: &str) {
    if diff.trim().is_empty() {
        return;
    }
    let mut hunks = Vec::new();
    for hunk in diff.split("\n@@") {
        let (mut old, mut new) = (String::new(), String::new());
        // The first line of a later hunk is the rest of its heading.
        for line in hunk.lines().skip(usize::from(!hunks.is_empty())) {
            for (side, signs) in [(&mut old, ['-', ' ']), (&mut new, ['+', ' '])] {
                if let Some(text) = line.strip_prefix(signs) {
                    side.extend([text, "\n"]);
                }
            }
        }
        hunks.push((old, new));
    }
    step.given = Given::Replacements(hunks);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_joined_in_the_way_of_its_folder() {
        for (folder, path, expected) in [
            ("/p", "./src/a.py", "/p/src/a.py"),
            ("/", "a.py", "/a.py"),
            ("/p", "/a.py", "/a.py"),
            ("", "a.py", "a.py"),
            (r"C:\p", "src/a.py", r"C:\p\src\a.py"),
            (r"C:\p", r"D:\a.py", r"D:\a.py"),
        ] {
            assert_eq!(within(Some(folder), path), expected);
        }
    }
}
