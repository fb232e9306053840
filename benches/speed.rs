//! Times whole processes side by side, in turns, and prints medians and their ratios.
//!
//!     cargo bench --bench speed -- FOLDER_OF_TRANSCRIPTS
//!
//! It needs git, rustc, python3 and 1 GB of temporary space.

#![allow(clippy::disallowed_methods)]

mod common;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use common::{BINARY, Scratch, output};

const PYTHON_LOOP: &str = "import json, sys\nfor line in open(sys.argv[1], 'rb'):\n    try: json.loads(line)\n    except ValueError: pass";
const TURN: &str = concat!(
    r#"{"type":"user","message":{"role":"user","content":"Rename it."}}"#,
    "\n",
    r#"{"type":"assistant","message":{"model":"m","content":[{"type":"text","text":"Done."}],"usage":{"input_tokens":50000}}}"#,
    "\n"
);

fn main() {
    let read = |path: &PathBuf| {
        String::from_utf8_lossy(&fs::read(path).expect("a readable transcript"))
            .trim_end()
            .to_owned()
            + "\n"
    };
    let rows: Vec<String> = common::transcripts().iter().map(read).collect();
    println!(
        "Release binary: {:.2} MB",
        fs::metadata(BINARY).expect("the binary").len() as f64 / 1e6
    );
    first_sight(&rows);
    every_prompt(&rows);
    many_handoffs();
}

fn first_sight(rows: &[String]) {
    let scratch = repository();
    let path = transcript(&scratch, rows, 200_000_000);
    // Asked for its real path, since a version manager's shim would add its own time.
    let python = output(
        Command::new("python3")
            .args(["-c", "import sys; print(sys.executable)"])
            .stdout(std::process::Stdio::piped()),
        "",
    );
    let hook = |name: &str, round: usize| {
        let session = format!("{name}{round}");
        let time = timed(
            &mut scratch.command(BINARY, &["hook"]),
            &scratch.event(name, "compact", &session, &path),
        );
        assert!(
            scratch
                .path(&format!("HANDOFF_STATE_DIR/snapshots/{session}.json"))
                .exists(),
            "the hook gave up"
        );
        time
    };
    hook("SessionStart", 99);
    let memory = peak_memory().map_or("not measured here".to_owned(), |bytes| {
        format!("{:.0} MB", bytes / 1e6)
    });
    let [baseline, before, after] = medians(5, |round| {
        [
            timed(
                scratch
                    .command(python.trim(), &["-c", PYTHON_LOOP])
                    .arg(&path),
                "",
            ),
            hook("PreCompact", round),
            hook("SessionStart", round),
        ]
    });
    println!(
        "\nFirst sight of 200 MB (peak memory: {memory})\n  Python json.loads loop {baseline:8.0} ms"
    );
    for (name, time) in [("PreCompact", before), ("the briefing", after)] {
        println!(
            "  {name:22} {time:8.0} ms  {:.1} times faster",
            baseline / time
        );
    }
}

fn every_prompt(rows: &[String]) {
    let scratch = repository();
    fs::write(scratch.path("nothing.rs"), "fn main() {}").expect("room");
    let nothing = scratch.path("nothing");
    assert!(
        Command::new("rustc")
            .args(["-O", "-Cstrip=symbols", "-o"])
            .arg(&nothing)
            .arg(scratch.path("nothing.rs"))
            .status()
            .expect("rustc")
            .success()
    );
    println!("\nEvery turn, against a Rust program that does nothing");
    for size in [100_000, 500_000_000] {
        let path = transcript(&scratch, rows, size);
        let [prompt, stop] = ["UserPromptSubmit", "Stop"]
            .map(|name| scratch.event(name, "", &size.to_string(), &path));
        let mut file = File::options()
            .append(true)
            .open(&path)
            .expect("the transcript");
        // Hooks catch up on a transcript that they have never seen in steps of under a second.
        for _ in 0..10 {
            timed(&mut scratch.command(BINARY, &["hook"]), &prompt);
        }
        let [baseline, on_prompt, on_stop] = medians(501, |_| {
            let mut turn = |event: &str| {
                file.write_all(TURN.as_bytes())
                    .map(|()| timed(&mut scratch.command(BINARY, &["hook"]), event))
                    .expect("room")
            };
            [
                timed(&mut scratch.command(&nothing, &[]), &prompt),
                turn(&prompt),
                turn(&stop),
            ]
        });
        let against = |time: f64| format!("{time:.2} ms ({:.2} times)", time / baseline);
        println!(
            "  {:5.1} MB: nothing {baseline:.2} ms, UserPromptSubmit {}, Stop {}",
            size as f64 / 1e6,
            against(on_prompt),
            against(on_stop)
        );
    }
    assert!(
        !scratch.path("HANDOFF_STATE_DIR/errors.log").exists(),
        "a hook failed"
    );
}

fn many_handoffs() {
    println!("\nMilliseconds with N handoffs and N sessions (and the growth from the row before)");
    let scratch = repository();
    let none = scratch.path("none.jsonl");
    output(
        &mut scratch.command(BINARY, &["hook"]),
        &scratch.event("UserPromptSubmit", "", "seed", &none),
    );
    output(
        &mut scratch.command(BINARY, &["save"]),
        include_str!("../skills/handoff/references/example.md"),
    );
    let saved = fs::read_dir(scratch.path("project/.handoff"))
        .expect("the store")
        .flatten()
        .map(|entry| entry.path())
        .find(|path| path.extension().is_some())
        .expect("a handoff");
    let (id, handoff) = (
        saved.file_stem().unwrap_or_default().to_string_lossy(),
        fs::read_to_string(&saved).expect("a handoff"),
    );
    let session = fs::read_to_string(scratch.path("HANDOFF_STATE_DIR/sessions/seed.json"))
        .expect("a session");
    let mut previous: Option<[f64; 4]> = None;
    for count in [100, 1000, 10_000] {
        for number in 1..count {
            // Threads of five. The tail is in both the id and the thread's name.
            let parent = if number % 5 == 0 {
                String::new()
            } else {
                format!("\nsupersedes: {id}-{}", number - 1)
            };
            let text = handoff.replace(
                &format!("id: {id}\nthread: "),
                &format!("id: {id}-{number}{parent}\nthread: t{}-", number / 5),
            );
            fs::write(saved.with_file_name(format!("{id}-{number}.md")), text).expect("room");
            fs::write(
                scratch.path(&format!("HANDOFF_STATE_DIR/sessions/s{number}.json")),
                session.replace("seed", &format!("s{number}")),
            )
            .expect("room");
        }
        let times = medians(3, |round| {
            let run = |arguments: &[&str]| timed(&mut scratch.command(BINARY, arguments), "");
            let start = scratch.event(
                "SessionStart",
                "startup",
                &format!("new-{count}-{round}"),
                &none,
            );
            [
                run(&["status"]),
                run(&["list"]),
                run(&["search", "redis"]),
                timed(&mut scratch.command(BINARY, &["hook"]), &start),
            ]
        });
        let cell = |(at, name): (usize, &&str)| {
            format!(
                "{name} {:.0}{}",
                times[at],
                previous.map_or(String::new(), |before| format!(
                    " (x{:.1})",
                    times[at] / before[at]
                ))
            )
        };
        println!(
            "  {count:6}: {}",
            ["status", "list", "search", "SessionStart"]
                .iter()
                .enumerate()
                .map(cell)
                .collect::<Vec<_>>()
                .join(", ")
        );
        previous = Some(times);
    }
    assert!(
        !scratch.path("HANDOFF_STATE_DIR/errors.log").exists(),
        "a hook failed"
    );
}

fn repository() -> Scratch {
    let scratch = Scratch::new();
    output(
        &mut scratch.command("git", &["init", "-q", "-b", "main"]),
        "",
    );
    scratch
}

/// The rows over and over, each time with new ids, so that none is skipped as a repeat.
fn transcript(scratch: &Scratch, rows: &[String], size: usize) -> PathBuf {
    let path = scratch.path(&format!("{size}.jsonl"));
    let mut file = BufWriter::new(File::create(&path).expect("room"));
    let mut written = 0;
    for (copy, line) in rows
        .iter()
        .cycle()
        .enumerate()
        .flat_map(|(copy, rows)| rows.split_inclusive('\n').map(move |line| (copy, line)))
    {
        if written >= size {
            break;
        }
        let line = line.replace("uid\":\"", &format!("uid\":\"{copy}-"));
        file.write_all(line.as_bytes()).expect("room");
        written += line.len();
    }
    file.flush()
        .and_then(|()| File::open(Path::new(&path))?.sync_all())
        .expect("room");
    path
}

/// In milliseconds.
fn timed(command: &mut Command, input: &str) -> f64 {
    let start = Instant::now();
    output(command, input);
    start.elapsed().as_secs_f64() * 1e3
}

fn medians<const N: usize>(rounds: usize, round: impl FnMut(usize) -> [f64; N]) -> [f64; N] {
    let samples: Vec<[f64; N]> = (0..rounds).map(round).collect();
    std::array::from_fn(|column| {
        let mut times: Vec<f64> = samples.iter().map(|sample| sample[column]).collect();
        times.sort_by(f64::total_cmp);
        times[rounds / 2]
    })
}

/// The most memory, in bytes, that any child process has held so far. It can include what this one held at the fork.
fn peak_memory() -> Option<f64> {
    #[cfg(unix)]
    {
        // SAFETY: all zeroes is a valid `rusage`, and the call only writes into it.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        let is_read = unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) } == 0;
        is_read.then_some(
            usage.ru_maxrss as f64
                * if cfg!(target_os = "macos") {
                    1.0
                } else {
                    1024.0
                },
        )
    }
    #[cfg(not(unix))]
    None
}
