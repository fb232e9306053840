//! How a start and the commands that list grow with the number of old handoffs and sessions.
//!
//! One session is really run, and saves a handoff. Every file that it leaves is then copied under new names and an
//! earlier date, as 10,000 real sessions would take too long.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::common::{Scratch, output};
use crate::{assert_no_hook_failed, binary, init_git, medians, repository, settle, timed};

const SESSION: &str = "seed-session";
const THREAD: &str = "seed-topic";
const DRAFT: &str = "# Seed topic\n## First\n- Fix the parser\n## Next\n- Release it\n";
const COUNTS: [usize; 2] = [100, 10_000];

pub fn run() {
    // A start announces no handoff that is older than 15 days.
    for newest in [16, 1] {
        measure(newest);
    }
}

fn measure(newest: usize) {
    let homes = COUNTS.map(|count| home_with(count, newest));
    settle();
    let start = |home: &Scratch, project: &str, round: usize| {
        let session = format!("{project}-{round}");
        let event = event(home, project, "SessionStart", "startup", &session);
        timed(&mut command(home, project, &["hook"]), &event)
    };
    println!("\nWith 100 handoffs and sessions from {newest} to 28 days ago, and with 10,000");
    let compare = |name: &str, rounds: usize, time: &dyn Fn(&Scratch, usize) -> f64| {
        // The first run fills the file cache.
        for home in &homes {
            time(home, rounds);
        }
        let [few, many] = medians(rounds, |round| {
            homes.each_ref().map(|home| time(home, round))
        });
        let ratio = many / few;
        println!("  {name:32} {few:6.1} ms {many:7.1} ms  {ratio:.1} times");
    };
    let run =
        |home: &Scratch, arguments: &[&str]| timed(&mut command(home, "project", arguments), "");
    compare("SessionStart", 11, &|home, round| {
        start(home, "project", round)
    });
    compare("SessionStart in another project", 11, &|home, round| {
        start(home, "other", round)
    });
    if newest == 1 {
        compare("wake", 3, &|home, _| run(home, &["wake"]));
        compare("list", 3, &|home, _| run(home, &["list"]));
        compare("search", 3, &|home, _| run(home, &["search", "parser"]));
    }
    for home in &homes {
        assert_no_hook_failed(&home.path("HANDOFF_STATE_DIR"));
    }
}

pub fn command(home: &Scratch, project: &str, arguments: &[&str]) -> Command {
    let mut command = home.command(binary(), arguments);
    command.current_dir(home.path(project));
    command
}

pub fn transcript(home: &Scratch, project: &str, session: &str) -> PathBuf {
    let folder = home.path(project).display().to_string();
    let folder = folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    home.path(&format!(
        "CLAUDE_CONFIG_DIR/projects/{folder}/{session}.jsonl"
    ))
}

pub fn event(home: &Scratch, project: &str, name: &str, source: &str, session: &str) -> String {
    let event = json!({
        "hook_event_name": name, "source": source, "reason": source, "session_id": session, "prompt": "Go on.",
        "transcript_path": transcript(home, project, session), "cwd": home.path(project),
    });
    event.to_string()
}

/// The copies are from 28 days ago up to `newest` days ago, as a session that has been silent for 30 is not listed.
fn home_with(count: usize, newest: usize) -> Scratch {
    let home = repository();
    init_git(&home, &home.path("other"));
    run_seed_session(&home);
    let seed = seed_files(&home.path(""));
    let (_, handoff) = seed
        .iter()
        .find(|(path, _)| path.ends_with(".md"))
        .expect("a handoff");
    let is_hash_known = seed.iter().any(|(path, _)| path.contains(&hash(handoff)));
    assert!(is_hash_known, "no receipt is named by the handoff's hash");
    let today = Timestamp::now().strftime("%F").to_string();
    let mut index = String::new();
    for number in 1..count {
        let days = 28 - (29 - newest) * number / count;
        let time = Timestamp::now() - SignedDuration::from_hours(24 * days as i64);
        let rename = |text: &str| {
            text.replace(SESSION, &format!("session-{number}"))
                .replace(THREAD, &format!("topic-{number}"))
                .replace(&today, &time.strftime("%F").to_string())
        };
        let modified = SystemTime::try_from(time).expect("a recent time");
        let hashes = [hash(handoff), hash(&rename(handoff))];
        let convert = |text: &str| rename(text).replace(&hashes[0], &hashes[1]);
        for (path, text) in &seed {
            write_dated(convert(path).as_ref(), &convert(text), modified);
        }
        index += &format!("\nsession-{number}");
    }
    let list = files_under(&home.path("HANDOFF_STATE_DIR/projects"))
        .into_iter()
        .find(|path| path.ends_with("sessions.txt"))
        .expect("the project's list of sessions");
    // Its first line holds its length.
    let lines = format!("{index}\n{SESSION}");
    fs::write(list, format!("#{:012}{lines}", lines.len() + 13)).expect("room");
    home
}

fn run_seed_session(home: &Scratch) {
    let hook = |name: &str| {
        let event = event(home, "project", name, "startup", SESSION);
        output(&mut command(home, "project", &["hook"]), &event);
    };
    hook("SessionStart");
    let row = json!({
        "type": "user", "uuid": "u1", "timestamp": Timestamp::now(), "cwd": home.path("project"),
        "message": { "content": "Carry on with the parser." },
    });
    let path = transcript(home, "project", SESSION);
    write_dated(&path, &format!("{row}\n"), SystemTime::now());
    let mut save = command(home, "project", &["save"]);
    output(save.env("CLAUDE_CODE_SESSION_ID", SESSION), DRAFT);
    hook("Stop");
    hook("SessionEnd");
}

/// The path and text of each file that is named after the seed's session or handoff.
fn seed_files(home: &Path) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for path in files_under(home) {
        let name = path.display().to_string();
        if name.contains(SESSION) || name.contains(THREAD) {
            found.push((name, fs::read_to_string(path).expect("text")));
        }
    }
    found
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).expect("a folder").flatten() {
        if entry.path().is_dir() {
            files.extend(files_under(&entry.path()));
        } else {
            files.push(entry.path());
        }
    }
    files
}

fn write_dated(path: &Path, text: &str, time: SystemTime) {
    fs::create_dir_all(path.parent().expect("a folder")).expect("room");
    let mut file = File::create(path).expect("room");
    file.write_all(text.as_bytes()).expect("room");
    file.set_modified(time).expect("a file of ours");
}

/// As the binary names a handoff's content in its receipts.
fn hash(text: &str) -> String {
    let digest = Sha256::digest(text);
    digest[..16]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
