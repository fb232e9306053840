//! At each compaction in a folder of transcripts: what share of the earlier prompts and turn-ending answers is in
//! our briefings, and what share in the host's summary? And in mid-turn, what share of the last steps? This is
//! delivery, not recall: no model is measured.
//!
//!     cargo bench --bench delivery -- FOLDER [--ends | --mid-turn] [--save=FOLDER]
//!
//! `--ends` measures at the end of each transcript instead, as after a crash, and `--mid-turn` at every 40th
//! tool result. `--save` keeps each briefing.

#![allow(clippy::disallowed_methods)]

mod common;
#[path = "delivery/last_steps.rs"]
mod last_steps;

use std::path::Path;

use common::{BINARY, Scratch, output};
use last_steps::LastSteps;
use serde_json::Value;

/// A text has arrived in part if so many characters from its start or its end have.
const PART_CHARS: usize = 40;
const CONTEXTS: [&str; 3] = ["full briefing", "plain hook", "host's summary"];

/// A place in a transcript where the context was lost.
struct Break {
    /// The number of lines before it.
    lines: usize,
    summary: String,
}

#[derive(Default, Clone, Copy)]
struct Tally {
    all: usize,
    whole: usize,
    in_part: usize,
}

/// What one kind of context held.
#[derive(Default, Clone, Copy)]
struct Delivery {
    prompts: Tally,
    answers: Tally,
    /// Of the last reads, edits and commands: how many are shown, and how many there are.
    steps: [(usize, usize); 3],
    chars: usize,
}

fn main() {
    let at_ends = std::env::args().any(|argument| argument == "--ends");
    let in_mid_turn = std::env::args().any(|argument| argument == "--mid-turn");
    let save =
        std::env::args().find_map(|argument| Some(argument.strip_prefix("--save=")?.to_owned()));
    let mut totals = [Delivery::default(); 3];
    let mut measured = 0;
    println!(
        "Whole prompts and answers: all, full briefing, plain hook, host's summary. Then the full briefing's last steps."
    );
    for path in common::transcripts() {
        let bytes = std::fs::read(&path).expect("a readable transcript");
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<&str> = text.lines().collect();
        let breaks = if at_ends {
            vec![Break {
                lines: lines.len(),
                summary: String::new(),
            }]
        } else if in_mid_turn {
            results(&lines)
        } else {
            compactions(&lines)
        };
        for Break {
            lines: before,
            summary,
        } in breaks
        {
            let name = format!(
                "{}-{}",
                path.file_stem().unwrap_or_default().display(),
                before + 1
            );
            let (record, [full, plain]) = brief(&lines[..before]);
            if let Some(folder) = &save {
                keep(Path::new(folder), &name, &full, &plain);
            }
            let steps = LastSteps::of(&lines[..before]);
            let deliveries =
                [full, plain, summary].map(|context| Delivery::of(&record, &steps, &context));
            let mut row = String::new();
            for tallies in [
                deliveries.map(|delivery| delivery.prompts),
                deliveries.map(|delivery| delivery.answers),
            ] {
                row += &format!(
                    "{:>5}{:>5}{:>5}{:>5}  |",
                    tallies[0].all, tallies[0].whole, tallies[1].whole, tallies[2].whole
                );
            }
            println!("{row} {:?} {name}", deliveries[0].steps);
            for (total, delivery) in totals.iter_mut().zip(deliveries) {
                total.add(delivery);
            }
            measured += 1;
        }
    }
    println!(
        "\n{:<16}{:>18}{:>18}{:>26}{:>18}{:>18}{:>18}{:>12}",
        format!("At {measured} breaks"),
        "prompts whole",
        "answers whole",
        "answers whole or in part",
        "last 20 reads",
        "last 8 edits",
        "last 5 outputs",
        "mean size"
    );
    for (name, total) in
        CONTEXTS
            .iter()
            .zip(totals)
            .take(if at_ends || in_mid_turn { 2 } else { 3 })
    {
        let Delivery {
            prompts,
            answers,
            steps,
            chars,
        } = total;
        let [reads, edits, outputs] = steps.map(|(shown, all)| share(shown, all));
        println!(
            "{name:<16}{:>18}{:>18}{:>26}{reads:>18}{edits:>18}{outputs:>18}{:>12}",
            share(prompts.whole, prompts.all),
            share(answers.whole, answers.all),
            share(answers.whole + answers.in_part, answers.all),
            chars / measured.max(1)
        );
    }
}

fn compactions(lines: &[&str]) -> Vec<Break> {
    let mut breaks = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let Some(summary) = summary_row(line) else {
            continue;
        };
        // The hook runs before the boundary and the summary are written.
        let boundary =
            (at.saturating_sub(20)..at).rfind(|at| lines[*at].contains("\"compact_boundary\""));
        breaks.push(Break {
            lines: boundary.unwrap_or(at),
            summary,
        });
    }
    breaks
}

fn results(lines: &[&str]) -> Vec<Break> {
    let results = (0..lines.len()).filter(|at| lines[*at].contains("\"tool_use_id\""));
    let after = |at: usize| Break {
        lines: at + 1,
        summary: String::new(),
    };
    results.skip(39).step_by(40).map(after).collect()
}

fn summary_row(line: &str) -> Option<String> {
    if !line.contains("isCompactSummary") {
        return None;
    }
    let row = json(line);
    if row["isCompactSummary"] != true || row["isSidechain"] == true {
        return None;
    }
    let content = &row["message"]["content"];
    Some(content.as_str().or(content[0]["text"].as_str())?.to_owned())
}

/// The record of these lines, and the briefing that follows them with the mod and without it.
fn brief(lines: &[&str]) -> (Value, [String; 2]) {
    let scratch = Scratch::new();
    let path = scratch.path("cut.jsonl");
    // The last row keeps a file that begins with a compaction from being refused as no transcript.
    let padding = r#"{"type":"user","isSidechain":true,"message":{"content":""}}"#;
    std::fs::write(&path, format!("{}\n{padding}\n", lines.join("\n")))
        .expect("room for the transcript");
    let record = json(&output(
        scratch.command(BINARY, &["record", "--json"]).arg(&path),
        "",
    ));
    let ask = |step| {
        json(&output(
            &mut scratch.command(BINARY, &["swap", step, "--session", "s"]),
            "",
        ))
    };
    ask("open");
    let event = scratch.event("SessionStart", "compact", "s", &path);
    let reply = json(&output(&mut scratch.command(BINARY, &["hook"]), &event));
    let plain = reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap_or("")
        .to_owned();
    let full = ask("take")["text"].as_str().unwrap_or(&plain).to_owned();
    (record, [full, plain])
}

fn keep(folder: &Path, name: &str, full: &str, plain: &str) {
    std::fs::create_dir_all(folder).expect("a folder for the briefings");
    for (kind, text) in [("full", full), ("plain", plain)] {
        std::fs::write(folder.join(format!("{name}.{kind}.md")), text)
            .expect("room for a briefing");
    }
}

impl Delivery {
    fn of(record: &Value, steps: &LastSteps, context: &str) -> Self {
        let mut delivery = Self {
            chars: context.chars().count(),
            ..Self::default()
        };
        let context = spaced(context);
        delivery.steps = steps.shown_in(&context);
        let standing = |list: &str| {
            record[list]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|entry| entry["rewound"] != true)
        };
        for said in standing("said") {
            if said["kind"] == "typed" || said["kind"] == "queued" {
                delivery.prompts.count(&said["text"], &context);
            }
        }
        for reply in standing("replies") {
            if reply["ends_turn"] == true {
                delivery.answers.count(&reply["text"], &context);
            }
        }
        delivery
    }

    fn add(&mut self, other: Self) {
        self.prompts.add(other.prompts);
        self.answers.add(other.answers);
        for (total, (shown, all)) in self.steps.iter_mut().zip(other.steps) {
            *total = (total.0 + shown, total.1 + all);
        }
        self.chars += other.chars;
    }
}

impl Tally {
    fn count(&mut self, text: &Value, context: &str) {
        let text: Vec<char> = spaced(text.as_str().unwrap_or("")).chars().collect();
        let has = |part: &[char]| context.contains(&String::from_iter(part));
        let part = PART_CHARS.min(text.len());
        self.all += 1;
        if has(&text) {
            self.whole += 1;
        } else if has(&text[..part]) || has(&text[text.len() - part..]) {
            self.in_part += 1;
        }
    }

    fn add(&mut self, other: Self) {
        self.all += other.all;
        self.whole += other.whole;
        self.in_part += other.in_part;
    }
}

fn share(count: usize, all: usize) -> String {
    format!(
        "{count}/{all} ({:.1}%)",
        100.0 * count as f64 / all.max(1) as f64
    )
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

/// Verbatim means the same but for whitespace, and for the `&lt;` that disarms a tag.
fn spaced(text: &str) -> String {
    text.replace("&lt;", "<")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}
