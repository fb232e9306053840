//! A briefing after one more turn, with much of the transcript already read and with little.

use std::fs::File;
use std::io::Write;

use crate::common::output;
use crate::first_sight::{peak_memory, write_transcript};
use crate::{assert_no_hook_failed, binary, medians, repository, settle, timed};

const SIZES: [usize; 2] = [10_000_000, 1_000_000_000];

pub fn run() {
    let scratch = repository();
    let path = |size: usize| scratch.path(&format!("{size}.jsonl"));
    for size in SIZES {
        write_transcript(&path(size), size);
    }
    settle();
    let hook = || scratch.command(binary(), &["hook"]);
    // Adds a turn and has the host announce a compaction. Returns the event that asks for the briefing.
    let prepare = |size: usize, prompt: &str| {
        let row = serde_json::json!({ "type": "user", "origin": { "kind": "human" }, "message": { "content": prompt } });
        let mut file = File::options()
            .append(true)
            .open(path(size))
            .expect("the transcript");
        let event = |name| scratch.event(name, "compact", &size.to_string(), &path(size));
        output(&mut hook(), &event("PreCompact"));
        writeln!(file, "{row}").expect("room");
        event("SessionStart")
    };
    for size in SIZES {
        // Each hook reads for a few seconds, and the next goes on from there.
        let is_read = (0..50).any(|_| {
            output(&mut hook(), &prepare(size, "The last prompt.")).contains("The last prompt.")
        });
        assert!(is_read, "no briefing reached the end of {size} bytes");
    }
    let [little, much] = medians(21, |round| {
        SIZES.map(|size| timed(&mut hook(), &prepare(size, &format!("Step {round}."))))
    });
    assert_no_hook_failed(&scratch.path("HANDOFF_STATE_DIR"));
    println!(
        "\nA briefing after one more turn (peak memory, first sight included: {})",
        peak_memory()
    );
    println!("  10 MB already read {little:6.1} ms");
    println!(
        "   1 GB already read {much:6.1} ms  {:.2} times as long",
        much / little
    );
}
