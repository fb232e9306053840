//! A week of use: eleven handoffs on three threads in two worktrees, then what a person sees of them.

use crate::model::{bash, text};
use crate::rig::{Rig, Terminal};
use crate::world::Text;
use crate::{BRIEFING, save};

/// Says something, has the agent answer, and saves.
fn work(terminal: &mut Terminal, said: &str, flags: &str, draft: &str) {
    terminal.send(said, &[text("Done, as asked.")]);
    let sent = terminal.send("/handoff write", &[save(flags, draft)]);
    println!("{}", &sent[sent.rfind("Receipt: saved").expect("a save")..]);
}

/// Returns what the next context is given.
fn clear(terminal: &mut Terminal) -> String {
    terminal.send("/clear", &[]);
    terminal.send("go on", &[])
}

fn draft(title: &str, first: &str, rows: &str) -> String {
    format!("# {title}\n## First\n- {first}\n{rows}")
}

#[test]
#[ignore = "needs Claude Code"]
fn eleven_handoffs_on_three_threads_in_two_worktrees() {
    let rig = Rig::new();
    let world = &rig.world;
    let mut main = rig.open(&[]);
    let rule = "## Rules\n- Leave auth alone | \"Never touch the auth module\"";
    let first = draft("Add rate limiting", "Write the token bucket", rule);
    work(
        &mut main,
        "Add rate limiting. Never touch the auth module.",
        "",
        &first,
    );
    for (step, next) in [
        ("Write the token bucket", "Handle bursts"),
        ("Handle bursts", "Add the Retry-After header"),
        ("Add the Retry-After header", "Load-test it"),
        ("Load-test it", "Sort the keys in the metrics"),
    ] {
        clear(&mut main).has(&[BRIEFING, "Leave auth alone", step]);
        let rows = format!("## Progress\n- done: {step}\n## Findings\n- {step} took one commit");
        work(
            &mut main,
            step,
            "",
            &draft("Add rate limiting", next, &rows),
        );
    }
    clear(&mut main);
    main.send(
        "Do NOT sort the keys; the dashboard relies on their order.",
        &[],
    );
    main.exit();

    world.git("worktree add -q ../guide");
    let side = Rig {
        world: world.at("guide"),
        model: rig.model.clone(),
    };
    let mut guide = side.open(&[]);
    let rule = "## Rules\n- British spelling | \"Use British spelling throughout\"";
    let first = draft("Write the user guide", "Outline it", rule);
    work(
        &mut guide,
        "Write the guide. Use British spelling throughout.",
        "",
        &first,
    );
    for next in ["Write the install page", "Write the limits page"] {
        clear(&mut guide)
            .has(&["British spelling"])
            .lacks(&["Leave auth alone"]);
        work(
            &mut guide,
            "Do the next page.",
            "",
            &draft("Write the user guide", next, ""),
        );
    }
    guide.exit();

    world.git("checkout -q -b fix-upload");
    let mut upload = rig.open(&[]);
    let first = draft("Fix the stalled upload", "Raise the timeout", "");
    work(
        &mut upload,
        "Why does the upload stall?",
        "--thread upload",
        &first,
    );
    for next in ["Add a retry", "Open a pull request"] {
        work(
            &mut upload,
            "Take the next step.",
            "",
            &draft("Fix the stalled upload", next, ""),
        );
    }
    upload.exit();
    world.write("upload.py", "TIMEOUT = 30\n");
    world.commit("timeout");
    world.git("checkout -q main");
    world.git("merge -q fix-upload");

    let mut crashed = rig.open(&[]);
    crashed.send("hi", &[]);
    let replies = [
        bash("cat limit.py"),
        text("The limit of 10 is the bottleneck."),
    ];
    crashed.send("Find out why the nightly job is slow.", &replies);
    rig.await_transcript("the bottleneck");
    drop(crashed);

    let read = |line: &str| {
        let out = world.run(&line.split(' ').collect::<Vec<_>>());
        println!("$ handoff {line}\n{}{}", out.text, out.error);
        out.text
    };
    let wake = read("wake");
    wake.has(&[
        "unsaved turn",
        "in ../guide",
        "handoff archive --stale",
        "crashed",
        "nightly job",
    ]);
    assert!(wake.lines().count() < 15, "{wake}");
    assert_eq!(
        column(&world.json(&["wake"])["threads"], "branch"),
        ["main", "guide", "fix-upload"]
    );
    assert_eq!(read("list").matches(", earlier").count(), 8);
    read("recover --list").has(&["Find out why the nightly job is slow."]);
    read("rules").has(&["Leave auth alone", "British spelling"]);
    read("search bottleneck").has(&["--turn 2"]);
    read(&format!("show {} --turn 2", crashed_id(&rig))).has(&["LIMIT = 10"]);
    read("show").has(&["Sort the keys"]);
    println!("$ cat HANDOFF.md\n{}", side.world.read("HANDOFF.md"));
    read("resume").has(&["Leave auth alone", "Do NOT sort the keys"]);
    read("archive upload");
    read("wake").lacks(&["upload"]);
}

fn crashed_id(rig: &Rig) -> String {
    column(&rig.world.json(&["wake"])["crashed"], "session").concat()
}

/// One field of each object in a list.
fn column<'a>(list: &'a serde_json::Value, key: &str) -> Vec<&'a str> {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item[key].as_str().unwrap()).collect()
}
