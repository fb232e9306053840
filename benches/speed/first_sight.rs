//! Hooks that must read a long transcript from its first byte, against Python's JSON parser.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::common::{self, output};
use crate::{assert_no_hook_failed, binary, medians, repository, settle, timed};

const BYTES: usize = 200_000_000;
const PYTHON_LOOP: &str = "import json, sys
for line in open(sys.argv[1], 'rb'):
    try: json.loads(line)
    except ValueError: pass";

pub fn run() {
    measure("claude", |path| write_transcript(path, BYTES));
    match &common::jsonl_files(true)[..] {
        [] => println!("\nThe folder has no rollouts of Codex's."),
        rollouts => measure("codex", |path| write_rollout(path, rollouts)),
    }
}

fn measure(host: &str, write: impl Fn(&Path)) {
    let scratch = repository();
    let path = scratch.path("long.jsonl");
    write(&path);
    settle();
    // Asked for its real path, since a version manager's shim would add its own time.
    let mut python = std::process::Command::new("python3");
    python.args(["-c", "import sys; print(sys.executable)"]);
    let python = output(python.stdout(std::process::Stdio::piped()), "");
    let hook = |name: &str| {
        let state = scratch.path("HANDOFF_STATE_DIR");
        let _ = fs::remove_dir_all(&state);
        let event = scratch.event(name, "compact", "long", &path);
        let time = timed(&mut scratch.command(binary(), &["hook", host]), &event);
        assert_no_hook_failed(&state);
        time
    };
    let event = scratch.event("SessionStart", "compact", "long", &path);
    let briefing = output(&mut scratch.command(binary(), &["hook", host]), &event);
    // A hook that stops at its deadline would seem quick.
    if briefing.contains("ime ran out") {
        return println!("\nThe hook did not reach the end of 200 MB from {host} in time.");
    }
    let memory = peak_memory();
    let [baseline, before, after] = medians(5, |_| {
        let mut python = scratch.command(python.trim(), &["-c", PYTHON_LOOP]);
        let baseline = timed(python.arg(&path), "");
        [baseline, hook("PreCompact"), hook("SessionStart")]
    });
    println!("\nFirst sight of 200 MB from {host} (peak memory so far: {memory})");
    println!("  Python json.loads loop {baseline:6.0} ms");
    for (name, time) in [("PreCompact", before), ("the briefing", after)] {
        let ratio = baseline / time;
        println!("  {name:22} {time:6.0} ms  {ratio:.1} times faster");
    }
}

/// The folder's transcripts over and over, each time with new ids, so that no row is skipped as a repeat.
pub fn write_transcript(path: &Path, size: usize) {
    let mut file = BufWriter::new(File::create(path).expect("room"));
    let mut written = 0;
    for (copy, source) in common::transcripts().iter().cycle().enumerate() {
        let bytes = fs::read(source).expect("a readable transcript");
        let rows = String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned() + "\n";
        let ids = memchr::memmem::find_iter(rows.as_bytes(), b"uid\":\"");
        let mut done = 0;
        for end in ids.map(|start| start + "uid\":\"".len()) {
            write!(file, "{}{copy}-", &rows[done..end]).expect("room");
            done = end;
        }
        write!(file, "{}", &rows[done..]).expect("room");
        written += rows.len();
        if written >= size {
            break;
        }
    }
    file.flush().expect("room");
}

/// The rollouts over and over, as one session: only the first keeps its header.
fn write_rollout(path: &Path, rollouts: &[PathBuf]) {
    let mut file = BufWriter::new(File::create(path).expect("room"));
    let mut written = 0;
    for source in rollouts.iter().cycle() {
        let rows = fs::read_to_string(source).expect("a readable rollout");
        let (header, rest) = rows.split_once('\n').expect("more than a header");
        if written == 0 {
            writeln!(file, "{header}").expect("room");
        }
        // An item with another thread's id would be no prompt.
        let rest = rest.trim_end().replace("\"thread_id\":", "\"thread_no\":");
        writeln!(file, "{rest}").expect("room");
        written += rest.len();
        if written >= BYTES {
            break;
        }
    }
    file.flush().expect("room");
}

pub fn peak_memory() -> String {
    match peak_bytes() {
        Some(bytes) => format!("{:.0} MB", bytes / 1e6),
        None => "not measured here".to_owned(),
    }
}

/// The most memory, in bytes, that any child has held so far. It can include what this one held at the fork.
#[cfg(unix)]
fn peak_bytes() -> Option<f64> {
    // SAFETY: all zeroes is a valid `rusage`, and the call only writes into it.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    if unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) } != 0 {
        return None;
    }
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    Some((usage.ru_maxrss * unit) as f64)
}

#[cfg(not(unix))]
fn peak_bytes() -> Option<f64> {
    None
}
