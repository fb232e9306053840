//! `search` for a rare word, beside `grep -rli` over the same transcripts.

use std::fs::{self, File};
use std::io::Write;

use serde_json::json;

use crate::common::output;
use crate::first_sight::write_transcript;
use crate::{binary, medians, repository, settle, timed};

const SESSIONS: usize = 40;
const BYTES_OF_EACH: usize = 5_000_000;
const WORD: &str = "quokka";

pub fn run() {
    let scratch = repository();
    let project = scratch.path("project");
    let name = project.display().to_string();
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let folder = scratch.path(&format!("CLAUDE_CONFIG_DIR/projects/{name}"));
    fs::create_dir_all(&folder).expect("room");
    let sample = scratch.path("sample.jsonl");
    write_transcript(&sample, BYTES_OF_EACH);
    let sample = fs::read(sample).expect("the sample");
    for number in 0..SESSIONS {
        let text = if number == 0 { WORD } else { "Carry on." };
        let row = json!({ "type": "user", "cwd": project, "message": { "content": text } });
        let mut file = File::create(folder.join(format!("session-{number}.jsonl"))).expect("room");
        writeln!(file, "{row}")
            .and_then(|()| file.write_all(&sample))
            .expect("room");
    }
    settle();
    let search = || scratch.command(binary(), &["search", WORD]);
    assert!(
        output(&mut search(), "").contains("session-0"),
        "the word was not found"
    );
    let [grep, ours] = medians(5, |_| {
        let mut grep = scratch.command("grep", &["-rli", WORD]);
        [timed(grep.arg(&folder), ""), timed(&mut search(), "")]
    });
    println!(
        "\nA rare word in {} MB of transcripts",
        SESSIONS * sample.len() / 1_000_000
    );
    println!("  grep -rli       {grep:6.0} ms");
    println!(
        "  handoff search  {ours:6.0} ms  {:.1} times as long",
        ours / grep
    );
}
