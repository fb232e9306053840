//! At each compaction in a folder of transcripts: what share of the earlier prompts is in our briefing, and what
//! share in the host's summary? This is delivery, not recall: no model is measured.
//!
//!     cargo bench --bench delivery -- FOLDER

#![allow(clippy::disallowed_methods)]

mod common;

use std::path::Path;

use common::{BINARY, Scratch, output};
use serde_json::Value;

fn main() {
    let mut totals = [0; 3];
    println!(
        "{:>8} {:>8} {:>8}  compaction",
        "prompts", "handoff", "summary"
    );
    for path in common::transcripts() {
        let text = String::from_utf8_lossy(&std::fs::read(&path).expect("a readable transcript"))
            .into_owned();
        let lines: Vec<&str> = text.lines().collect();
        for (at, row) in lines
            .iter()
            .enumerate()
            .filter_map(|(at, line)| Some((at, summary_row(line)?)))
        {
            // The hook runs before the boundary and the summary are written.
            let boundary = (at.saturating_sub(20)..at)
                .rfind(|at| lines[*at].contains("\"compact_boundary\""))
                .unwrap_or(at);
            let counts = measure(&lines[..boundary], &row);
            println!(
                "{:>8} {:>8} {:>8}  {}:{}",
                counts[0],
                counts[1],
                counts[2],
                name(&path),
                boundary + 1
            );
            totals = [0, 1, 2].map(|column| totals[column] + counts[column]);
        }
    }
    let share = |count: usize| {
        format!(
            "{count}/{} ({:.0}%)",
            totals[0],
            100.0 * count as f64 / totals[0].max(1) as f64
        )
    };
    println!(
        "\nEarlier prompts delivered verbatim: handoff {}, the host's summary {}",
        share(totals[1]),
        share(totals[2])
    );
}

/// The number of earlier prompts, and how many are in the briefing and in the summary.
fn measure(earlier: &[&str], summary: &str) -> [usize; 3] {
    let scratch = Scratch::new();
    let path = scratch.path("cut.jsonl");
    // The last row keeps a file that begins with a compaction from being refused as no transcript.
    let padding = r#"{"type":"user","isSidechain":true,"message":{"content":""}}"#;
    std::fs::write(&path, format!("{}\n{padding}\n", earlier.join("\n")))
        .expect("room for the transcript");
    let json = |text: String| serde_json::from_str::<Value>(&text).unwrap_or_default();
    let record = json(output(
        scratch.command(BINARY, &["record", "--json"]).arg(&path),
        "",
    ));
    let reply = json(output(
        &mut scratch.command(BINARY, &["hook"]),
        &scratch.event("SessionStart", "compact", "s", &path),
    ));
    let is_prompt = |said: &&Value| {
        (said["kind"] == "typed" || said["kind"] == "queued") && said["rewound"] == false
    };
    let prompts: Vec<String> = record["said"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(is_prompt)
        .map(|said| spaced(said["text"].as_str()))
        .collect();
    let found_in = |text: String| {
        prompts
            .iter()
            .filter(|prompt| text.contains(*prompt))
            .count()
    };
    [
        prompts.len(),
        found_in(spaced(
            reply["hookSpecificOutput"]["additionalContext"].as_str(),
        )),
        found_in(spaced(Some(summary))),
    ]
}

fn summary_row(line: &str) -> Option<String> {
    let row: Value =
        serde_json::from_str(Some(line).filter(|line| line.contains("\"isCompactSummary\":true"))?)
            .ok()?;
    let content = &row["message"]["content"];
    content
        .as_str()
        .or(content[0]["text"].as_str())
        .filter(|_| row["isSidechain"] != true)
        .map(str::to_owned)
}

/// Verbatim means the same but for whitespace.
fn spaced(text: Option<&str>) -> String {
    text.unwrap_or("")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
