//! The last steps of an unfinished turn, read from Claude Code's own rows and not from our record.

use std::collections::HashMap;

use serde_json::Value;

use super::{json, spaced};

/// How many of the last reads, edits and commands count.
const COUNTED: [usize; 3] = [20, 8, 5];
/// A shorter line could stand in a briefing by chance. Of a longer one than `LINE_CHARS`, the start is enough.
const LEAST_CHARS: usize = 12;
const LINE_CHARS: usize = 80;

/// For each read, edit and command: the texts of which one must be shown.
#[derive(Default)]
pub struct LastSteps([Vec<Vec<String>>; 3]);

impl LastSteps {
    pub fn of(lines: &[&str]) -> Self {
        let mut steps = Self::default();
        let mut calls = HashMap::new();
        for row in lines.iter().map(|line| json(line)) {
            let content = &row["message"]["content"];
            if row["isSidechain"] == true || row["isMeta"] == true {
                continue;
            }
            if row["type"] == "user" && !content.is_null() && content[0]["type"] != "tool_result" {
                steps = Self::default();
            }
            for block in content.as_array().into_iter().flatten() {
                if block["type"] == "tool_use" {
                    calls.insert(block["id"].to_string(), block.clone());
                } else if let Some(call) = calls.remove(&block["tool_use_id"].to_string()) {
                    steps.add(&call, block);
                }
            }
        }
        steps
    }

    /// Of each kind, how many are shown and how many count.
    pub fn shown_in(&self, context: &str) -> [(usize, usize); 3] {
        [0, 1, 2].map(|kind| {
            let last = self.0[kind].iter().rev().take(COUNTED[kind]);
            let last: Vec<_> = last.filter(|texts| !texts.is_empty()).collect();
            let shown = last
                .iter()
                .filter(|texts| texts.iter().any(|text| context.contains(text)));
            (shown.count(), last.len())
        })
    }

    fn add(&mut self, call: &Value, result: &Value) {
        let [reads, edits, commands] = &mut self.0;
        let input = &call["input"];
        match call["name"].as_str().unwrap_or("") {
            "Read" => {
                let path = input["file_path"].as_str().unwrap_or("");
                let name = Vec::from_iter(path.rsplit(['/', '\\']).next().map(str::to_owned));
                reads.retain(|earlier| *earlier != name);
                reads.push(name);
            }
            "Edit" | "MultiEdit" | "Write" => {
                let edit = input["edits"].get(0).unwrap_or(input);
                let old = lines(&edit["old_string"]);
                let new = [lines(&edit["new_string"]), lines(&edit["content"])].concat();
                let is_changed = |line: &&String| old.contains(line) != new.contains(line);
                edits.push(old.iter().chain(&new).filter(is_changed).cloned().collect());
            }
            "Bash" | "PowerShell" => commands.push(lines(&result["content"])),
            _ => {}
        }
    }
}

fn lines(text: &Value) -> Vec<String> {
    let lines = text.as_str().unwrap_or("").lines().map(spaced);
    let telling = lines.filter(|line| line.len() >= LEAST_CHARS && !line.starts_with("Exit code"));
    telling
        .map(|line| line.chars().take(LINE_CHARS).collect())
        .collect()
}
