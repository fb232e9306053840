//! Evidence is called fresh only if it was run on the present content.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use crate::chat::Chat;
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World, tree};

/// Each of these changes what a test would see, in the project that [`project`] makes.
const CHANGES: [&str; 21] = [
    "echo 1 >> limit.py",
    "echo 2 >> limit.py && git commit -qam edit",
    "echo 3 >> limit.py && touch -r ../old.py limit.py",
    "cp -p ../old.py limit.py",
    "echo 4 > new.py",
    "mkdir -p fresh && echo 5 > fresh/new.py",
    "rm limit.py",
    "rm notes/only.py",
    "rm -r src",
    "rm loose.py && echo x > late.log",
    "git rm -q src/a.py && git commit -qm remove",
    "git mv src/a.py src/b.py",
    "mv notes moved",
    "git stash -q",
    "git clean -fdq",
    "git checkout -q -- .",
    "git checkout -q other",
    "git merge -q --no-edit other",
    "echo 6 >> lib/lib.py",
    "git -C lib checkout -q HEAD~1",
    "git update-index --assume-unchanged src/a.py && echo 7 >> src/a.py",
];
/// And none of these does.
const NO_CHANGES: [&str; 5] = [
    "true",
    "git add -A && git commit -qm all",
    "git status && git diff && git checkout -qb topic",
    "echo x > build/out && rm build/old",
    "echo x >> run.log",
];

pub fn sh(world: &World, line: &str) -> bool {
    let mut command = world.command("sh");
    command
        .args(["-c", line])
        .output()
        .unwrap()
        .status
        .success()
}

/// A repository with a submodule, a second branch, ignored files and uncommitted work.
pub fn project() -> World {
    let world = World::new();
    let made = sh(
        &world,
        "set -e; echo old > ../old.py; mkdir src build notes
         git init -q lib; for n in 1 2; do echo $n > lib/lib.py; git -C lib add .; git -C lib commit -qm $n; done
         printf 'build/\\n*.log\\n' > .gitignore; echo a > src/a.py; echo w > wip.py; git add -A; git commit -qm files
         git checkout -qb other; echo o > src/other.py; git add src; git commit -qm other; git checkout -q main
         echo w2 >> wip.py; echo l > loose.py; echo n > notes/only.py; echo o > build/old; echo r > run.log",
    );
    assert!(made);
    world
}

/// Quicker than making another project.
pub fn copy_of(project: &World) -> World {
    let world = World::without_git();
    assert!(sh(
        &world.with("FROM", &project.home),
        "cp -a \"$FROM/.\" .."
    ));
    world
}

/// A file's time comes from a clock that ticks every few milliseconds, which any real run outlasts.
fn tick() {
    std::thread::sleep(Duration::from_millis(15));
}

/// Records a run, during which `line` changes the project.
fn run(chat: &Chat, command: &str, line: &str) {
    tick();
    let id = chat.call("Bash", json!({ "command": command }));
    tick();
    assert!(sh(&chat.world, line));
    tick();
    let result = json!({ "type": "tool_result", "tool_use_id": id, "content": "3 passed" });
    chat.row("user", json!({ "message": { "content": [result] } }));
    tick();
}

fn tested(world: &World) -> Chat {
    let chat = Chat::new(world, "s");
    run(chat.say("go"), "pytest", "true");
    chat
}

fn draft() -> String {
    format!("{DRAFT}## Evidence\n- 3 pass | `pytest`\n")
}

fn freshness(chat: &Chat) -> String {
    let saved = chat.save(&draft());
    let freshness = &saved["sections"]["evidence"][0]["run"]["freshness"];
    freshness.as_str().unwrap().to_owned()
}

/// What a test would see, read without the product's help.
fn content(world: &World) -> BTreeMap<PathBuf, String> {
    let mut files = tree(&world.project);
    files.retain(|path, _| {
        let name = path.strip_prefix(&world.project).unwrap().to_str().unwrap();
        ![".git/", ".handoff/", "HANDOFF.md", "build/", ".log"]
            .iter()
            .any(|part| name.contains(part))
    });
    files
}

#[test]
fn evidence_is_fresh_exactly_when_nothing_changed_between_run_and_save() {
    let mut table = String::new();
    let project = project();
    for line in CHANGES.into_iter().chain(NO_CHANGES) {
        let world = copy_of(&project);
        let chat = tested(&world);
        let before = content(&world);
        assert!(sh(&world, line), "{line}");
        let freshness = freshness(&chat);
        assert_eq!(
            content(&world) == before,
            freshness == "fresh",
            "{line}: {freshness}"
        );
        table += &format!("{freshness:8}{line}\n");
    }
    crate::screen::pin(&World::without_git(), "evidence-after-each-change", &table);
}

#[test]
fn after_any_operations_fresh_evidence_was_run_on_the_present_content() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut times_fresh = 0;
    let project = project();
    for _ in 0..16 {
        let world = copy_of(&project);
        let mut history = Vec::new();
        // An operation can fail halfway, which is part of the test.
        let mut operate = |most: usize| {
            for _ in 0..random.usize(0..=most) {
                let list: &[&str] = if random.bool() { &CHANGES } else { &NO_CHANGES };
                let line = list[random.usize(..list.len())];
                sh(&world, line);
                history.push(line);
            }
            history.push("--");
        };
        operate(4);
        let chat = tested(&world);
        let at_run = content(&world);
        operate(2);
        let at_save = (freshness(&chat) == "fresh", content(&world));
        operate(2);
        let is_fresh = world.run(&["resume"]).ok().text.contains("exit 0; fresh");
        assert!(!at_save.0 || at_save.1 == at_run, "{history:#?}");
        assert!(!is_fresh || content(&world) == at_run, "{history:#?}");
        let is_untouched = at_save.0 && content(&world) == at_run;
        assert!(is_fresh || !is_untouched, "{history:#?}");
        times_fresh += usize::from(is_fresh);
    }
    assert!(times_fresh > 0);
}

#[test]
fn our_own_save_does_not_cast_doubt_on_the_next_and_hides_no_removal() {
    let world = project();
    let chat = tested(&world);
    chat.handoff(&["draft"], "").ok();
    assert_eq!([freshness(&chat), freshness(&chat)], ["fresh", "fresh"]);
    tick();
    sh(&world, "rm loose.py");
    assert_eq!([freshness(&chat), freshness(&chat)], ["unknown", "unknown"]);
}

#[test]
fn a_run_may_make_caches_but_not_change_the_project() {
    let project = project();
    for (command, line, expected) in [
        (
            "pytest | tail -3",
            "mkdir src/__pycache__; echo x > new.log",
            "fresh",
        ),
        ("pytest", "echo x >> limit.py", "unknown"),
        ("pytest && rm loose.py", "rm loose.py", "unknown"),
        ("cd src && pytest", "true", "fresh"),
        ("cd .. && pytest", "true", "unknown"),
        ("cd $OTHER && pytest", "true", "unknown"),
    ] {
        let chat = Chat::new(&copy_of(&project), "s");
        run(chat.say("go"), command, line);
        assert_eq!(freshness(&chat), expected, "{command}: {line}");
    }
}

#[test]
fn outside_git_every_file_counts() {
    for (line, expected) in [
        ("true", "fresh"),
        ("echo 2 > a.py", "stale"),
        ("rm a.py", "unknown"),
    ] {
        let world = World::without_git();
        world.write("a.py", "1");
        let chat = tested(&world);
        sh(&world, line);
        assert_eq!(freshness(&chat), expected, "{line}");
    }
}

#[test]
fn the_reader_is_told_each_answer() {
    let world = project();
    let chat = tested(&world);
    let mut screen = Screen::default();
    screen.pipe(&chat.world, &["save"], &draft());
    let failing = project();
    let unsure = tested(&failing);
    failing.program("git", "exit 128");
    assert_eq!(freshness(&unsure), "unknown");
    failing
        .run(&["resume"])
        .ok()
        .text
        .has(&["exit 0; unknown whether it still holds, as git"]);

    screen.run(&world, "check");
    world.run(&["resume"]).ok().text.has(&["exit 0; fresh"]);
    let git = world.program("git", "exit 128");
    screen.run(&world, "check");
    let unknown = "exit 0; unknown whether it still holds, as files were not compared";
    world.run(&["resume"]).ok().text.has(&[unknown]);
    std::fs::remove_file(git).unwrap();
    tick();
    sh(&world, "rm loose.py");
    screen.run(&world, "check");
    screen.pipe(&chat.world, &["save"], &draft());
    screen.pin(&world, "evidence-three-answers");
}
