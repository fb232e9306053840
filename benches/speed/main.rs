//! Times whole processes side by side, in turns, and prints medians and their ratios.
//!
//!     scripts/benchmark.sh FOLDER_OF_TRANSCRIPTS
//!
//! `HANDOFF_BENCH_BINARY` names the binary to time, and `HANDOFF_BENCH_ONLY` one part. It needs git,
//! python3 and 2 GB of temporary space. With a binary at hand, run `cargo bench --profile dev --bench speed -- FOLDER`.

#![allow(clippy::disallowed_methods)]

#[path = "../common/mod.rs"]
mod common;
mod every_turn;
mod first_sight;
mod history;
mod kept;
mod saves;
mod search;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use common::{Scratch, output};

/// The parts that report peak memory come first, as it is that of all children so far.
const PARTS: [(&str, fn()); 6] = [
    ("first-sight", first_sight::run),
    ("kept", kept::run),
    ("every-turn", every_turn::run),
    ("saves", saves::run),
    ("search", search::run),
    ("history", history::run),
];

fn main() {
    let size = binary().metadata().expect("the binary").len();
    println!("{}: {:.2} MB", binary().display(), size as f64 / 1e6);
    let only = std::env::var("HANDOFF_BENCH_ONLY").ok();
    let names = PARTS.map(|(name, _)| name);
    assert!(
        only.as_deref().is_none_or(|only| names.contains(&only)),
        "HANDOFF_BENCH_ONLY must be one of {names:?}"
    );
    for (name, run) in PARTS {
        if only.as_deref().is_none_or(|only| only == name) {
            run();
        }
    }
}

fn binary() -> PathBuf {
    let named = std::env::var_os("HANDOFF_BENCH_BINARY");
    std::path::absolute(named.unwrap_or(common::BINARY.into())).expect("a path")
}

fn repository() -> Scratch {
    let scratch = Scratch::new();
    init_git(&scratch, &scratch.path("project"));
    scratch
}

fn init_git(scratch: &Scratch, folder: &Path) {
    let mut init = scratch.command("git", &["init", "-q", "-b", "main"]);
    output(init.arg(folder), "");
}

/// A hook that fails exits 0, and quickly.
fn assert_no_hook_failed(state: &Path) {
    let log = std::fs::read_to_string(state.join("errors.log"));
    assert_eq!(log.unwrap_or_default(), "", "a hook failed");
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

/// Waits until what was prepared is on the disk, so that writing it out slows nothing that is timed.
fn settle() {
    // SAFETY: the call takes and returns nothing.
    #[cfg(unix)]
    unsafe {
        libc::sync();
    }
}
