//! What many saves cost in room and in time, in one long session and in a chain that is cleared after each.

use std::fs::{self, File};
use std::io::Write;

use serde_json::{Value, json};

use crate::common::{Scratch, output};
use crate::history::{command, event, files_under, transcript};
use crate::{assert_no_hook_failed, medians, repository, settle, timed};

const TURNS_PER_SAVE: usize = 10;
const DRAFT: &str = "# Rewrite the parser\n## First\n- Fix test_tokens\n\
    ## Rules\n- Keep the interface | \"keep its interface as it is\"\n\
    ## Progress\n- done: the lexer\n- doing: the error messages\n## Next\n- Run `cargo test`\n";

struct Work {
    home: Scratch,
    session: String,
    rows: usize,
}

pub fn run() {
    for clears in [false, true] {
        let works = [10, 100].map(|saves| Work::with(saves, clears));
        settle();
        let layout = if clears {
            "a chain of sessions"
        } else {
            "one session"
        };
        println!("\nWith 10 saves in 100 turns, and with 100 in 1,000, in {layout}");
        let megabytes = |folder: &str| {
            let files = files_under(&works[1].home.path(folder)).into_iter();
            files
                .map(|file| file.metadata().expect("a file").len())
                .sum::<u64>() as f64
                / 1e6
        };
        let stored = megabytes("HANDOFF_STATE_DIR") + megabytes("project/.handoff");
        let written = megabytes("CLAUDE_CONFIG_DIR");
        println!(
            "  stored {stored:.1} MB, for {written:.1} MB of transcript: {:.2} times",
            stored / written
        );
        let compare = |name: &str, time: fn(&Work) -> f64| {
            let [few, many] = medians(11, |_| works.each_ref().map(time));
            println!(
                "  {name:28} {few:6.1} ms {many:7.1} ms  {:.1} times",
                many / few
            );
        };
        compare("briefing after a compaction", Work::brief);
        compare("resume", |work| {
            timed(&mut command(&work.home, "project", &["resume"]), "")
        });
        compare("save with a quote", |work| timed(&mut work.save(), DRAFT));
        for work in &works {
            assert_no_hook_failed(&work.home.path("HANDOFF_STATE_DIR"));
        }
    }
}

impl Work {
    fn with(saves: usize, clears: bool) -> Self {
        let mut work = Self {
            home: repository(),
            session: "session-0".into(),
            rows: 0,
        };
        work.hook("SessionStart", "startup");
        for save in 0..saves {
            if clears && save > 0 {
                work.hook("SessionEnd", "clear");
                work.session = format!("session-{save}");
                assert!(
                    work.hook("SessionStart", "clear")
                        .contains("Fix test_tokens")
                );
                work.hook("UserPromptSubmit", "");
            }
            for turn in 0..TURNS_PER_SAVE {
                work.turn(save * TURNS_PER_SAVE + turn);
            }
            let saved = output(&mut work.save(), DRAFT);
            let line = format!("handoff save <<'HANDOFF_END'\n{DRAFT}HANDOFF_END");
            work.call("Bash", json!({ "command": line }), &saved);
            work.hook("Stop", "");
        }
        work
    }

    /// A prompt, four calls and an answer.
    fn turn(&mut self, number: usize) {
        let file = self
            .home
            .path(&format!("project/src/part_{}.rs", number % 40));
        let code = format!("    let token_{number} = lexer.next_token(&mut input)?;\n");
        let prompt =
            format!("Now tidy part {number} of the parser, and keep its interface as it is.");
        self.row("user", json!(prompt));
        self.call(
            "Grep",
            json!({ "pattern": format!("token_{number}") }),
            &code.repeat(8),
        );
        self.call("Read", json!({ "file_path": file }), &code.repeat(80));
        let edit = json!({ "file_path": file, "old_string": code.repeat(4), "new_string": code.repeat(6) });
        self.call("Edit", edit, "The file has been updated.");
        let tests = format!("test parser::part_{number}::reads_a_token ... ok\n").repeat(20);
        self.call(
            "Bash",
            json!({ "command": format!("cargo test part_{number}") }),
            &tests,
        );
        let answer = format!("Part {number} now reads each token once, and its tests pass. ");
        self.row(
            "assistant",
            json!([{ "type": "text", "text": answer.repeat(10) }]),
        );
    }

    fn call(&mut self, name: &str, input: Value, result: &str) {
        let id = format!("toolu_{}", self.rows);
        self.row(
            "assistant",
            json!([{ "type": "tool_use", "id": id, "name": name, "input": input }]),
        );
        self.row(
            "user",
            json!([{ "type": "tool_result", "tool_use_id": id, "content": result }]),
        );
    }

    fn row(&mut self, kind: &str, content: Value) {
        self.rows += 1;
        let row = json!({
            "type": kind, "uuid": format!("{:036}", self.rows), "parentUuid": format!("{:036}", self.rows - 1),
            "timestamp": jiff::Timestamp::now(), "cwd": self.home.path("project"), "gitBranch": "main",
            "sessionId": self.session, "message": { "role": kind, "content": content },
        });
        let path = transcript(&self.home, "project", &self.session);
        fs::create_dir_all(path.parent().expect("a folder")).expect("room");
        let file = File::options().create(true).append(true).open(path);
        file.and_then(|mut file| file.write_all(format!("{row}\n").as_bytes()))
            .expect("room");
    }

    fn save(&self) -> std::process::Command {
        let mut save = command(&self.home, "project", &["save"]);
        save.env("CLAUDE_CODE_SESSION_ID", &self.session);
        save
    }

    fn hook(&self, name: &str, source: &str) -> String {
        let mut hook = command(&self.home, "project", &["hook"]);
        hook.env("CLAUDE_PID", std::process::id().to_string());
        output(
            &mut hook,
            &event(&self.home, "project", name, source, &self.session),
        )
    }

    fn brief(&self) -> f64 {
        self.hook("PreCompact", "");
        let start = std::time::Instant::now();
        assert!(
            self.hook("SessionStart", "compact")
                .contains("Fix test_tokens")
        );
        start.elapsed().as_secs_f64() * 1e3
    }
}
